import gzip

import openpyxl
import pytest

from cgassets.errors import InputError
from cgassets.sheets import Layout, read_sheet

LAYOUT = Layout({"symbol": ("gene name",), "label": ()}, required=[["symbol"], ["label"]])
CLEAN = 'symbol,note,label\nAAA,"x, y",OG\nBBB,,TSG\n'
EXPECTED = [{"symbol": "AAA", "label": "OG"}, {"symbol": "BBB", "label": "TSG"}]


def read(tmp_path, content, name="labels.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_sheet(tmp_path / name, LAYOUT)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "\ufeff" + CLEAN,
        'My "best" genes, 2026\n\n' + CLEAN,
        CLEAN.replace("\n", "\n,,\n\n"),
        CLEAN.replace("symbol", " Gene_Name ").replace("label", "LABEL"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("BBB", "symbol,note,label\n# a remark\nBBB"),
        gzip.compress(CLEAN.encode()),
    ],
)
def test_files_as_people_save_them_read_alike(tmp_path, content):
    assert [row.cells for row in read(tmp_path, content)] == EXPECTED


def test_a_row_that_starts_with_a_spreadsheets_error_is_no_comment(tmp_path):
    (row,) = read(tmp_path, "note,symbol,label\n#N/A,AAA,OG\n")
    assert row.cells == EXPECTED[0]


def test_a_workbook_is_read_from_the_sheet_that_has_the_header(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    sheet = book.create_sheet()
    for row in (["Title"], [], ["symbol", "label"], ["AAA", "OG"], [None, None], ["BBB", "TSG"]):
        sheet.append(row)
    book.save(tmp_path / "labels.xlsx")
    rows = read_sheet(tmp_path / "labels.xlsx", LAYOUT)
    assert [row.cells for row in rows] == EXPECTED
    assert [row.line for row in rows] == [4, 6]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("gene,class\nAAA,OG\n", 'no header with the columns "symbol" and "label"'),
        ("symbol,label,Label\nAAA,OG,TSG\n", 'line 1: two columns are headed "label"'),
        ("symbol,label\nAAA,x,OG\n", "line 2: 3 cells under 2 headings"),
        ('symbol,label\nAAA,OG\n"BBB,TSG\nCCC,OG\n', "after line 2: a quote is out of place"),
        ("symbol,label\nÄ,OG\n".encode("latin-1"), "line 2: this is not UTF-8"),
        (gzip.compress(CLEAN.encode())[:-12], "cannot be read"),
    ],
)
def test_an_ambiguous_file_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=f"labels.csv.*{message}"):
        read(tmp_path, content)
