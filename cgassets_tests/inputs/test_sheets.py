import gzip
import io
import zipfile

import numpy as np
import openpyxl
import pytest
import xlwt

from cgassets.core.errors import InputError
from cgassets.core.files import opened_text
from cgassets.inputs.sheets import Layout, read_sheet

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
        f"```\n{CLEAN}Total,,2\n```\n",
        'My "best" genes, 2026\n\n' + CLEAN,
        CLEAN.replace("\n", "\n,,\n\n"),
        CLEAN.replace("symbol", " Gene_Name ").replace("label", "LABEL"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("BBB", "symbol,note,label\n# a remark\nBBB"),
        gzip.compress(CLEAN.encode(), mtime=0),
        '"symbol"\t"label"\n"1"\t"AAA"\t"OG"\n"2"\t"BBB"\t"TSG"\n',  # R's row names
        '"symbol" "label"\n"x" "AAA" "OG"\n"y" "BBB" "TSG"\n',
        "symbol,label\nAAA,OG,\nBBB,TSG,\n",
        ",symbol,label\n0,AAA,OG\n1,BBB,TSG\n",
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
        ("\n", "the file is empty"),
        ("symbol,label,Label\nAAA,OG,TSG\n", 'line 1: two columns are headed "label"'),
        ("symbol,label\nAAA,x,OG\n", "line 2: 3 cells under 2 headings"),
        ("symbol,label\nAAA,x,OG\nBBB,TSG\n", "line 2: 3 cells under 2 headings"),
        ('symbol,label\nAAA,OG\n"BBB,TSG\nCCC,OG\n', "after line 2: a quote is out of place"),
        ("symbol,label\nÄ,OG\n".encode("latin-1"), "line 2: this is not UTF-8"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "cannot be read"),
    ],
)
def test_an_ambiguous_file_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=f"labels.csv.*{message}"):
        read(tmp_path, content)


def saved(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def write_zip(file):
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("labels.csv", CLEAN)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.encode("utf-16"), "UTF-16 text. Save it as UTF-8"),
        (CLEAN.encode("utf-16-be"), "UTF-16 text"),
        (b"\x89HDF\r\n\x1a\n\0\0", 'an HDF5 file.*kind = "features"'),
        (saved(lambda file: np.save(file, [1])), "a NumPy file"),
        (saved(lambda file: np.savez(file, x=[1])), "a NumPy file"),
        (saved(write_zip), "an archive. Unpack it"),
        (saved(openpyxl.Workbook().save), "an Office file.*must end in .xlsx"),
        (b"\x80\x04\x95\x07\0\0\0", "a binary file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_advice_on_a_file_that_is_no_text_fits_it(tmp_path, content, message):
    with pytest.raises(InputError, match=f"labels.csv: this is {message}"):
        read(tmp_path, content)
    with pytest.raises(InputError, match=message), opened_text(tmp_path / "labels.csv"):
        pass


@pytest.mark.parametrize("name", ["labels", "labels.xlsx"])
def test_a_folder_is_called_a_folder(tmp_path, name):
    (tmp_path / name).mkdir()
    with pytest.raises(InputError, match="this is a folder"):
        read_sheet(tmp_path / name, LAYOUT)


def test_a_cell_may_hold_a_long_sequence(tmp_path):
    assert len(read(tmp_path, f"symbol,label\n{'A' * 200_000},OG\n")[0]["symbol"]) == 200_000


def test_an_xls_file_is_a_workbook_or_else_text(tmp_path):
    book = xlwt.Workbook()
    for title, hidden in [("draft", 1), ("final", 0)]:
        sheet = book.add_sheet(title)
        sheet.visibility = hidden
        for line, row in enumerate([["symbol", "label"], [title, 1], [7, 0.5]], start=2):
            sheet.write(line, 1, row[0])
            sheet.write(line, 2, row[1])
    rows = read(tmp_path, saved(book.save), "labels.xls")
    assert [(r.line, r["symbol"], r["label"]) for r in rows] == [(4, "final", "1"), (5, "7", "0.5")]
    assert [row.cells for row in read(tmp_path, CLEAN, "labels.xls")] == EXPECTED
    with pytest.raises(InputError, match="not a readable workbook"):
        read(tmp_path, saved(book.save)[:600], "labels.xls")


def workbook(tmp_path, **states):
    """Each worksheet lists one gene, which is named after it."""
    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    for title, state in states.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = state
        sheet.append(["symbol", "label"])
        sheet.append([title, "OG"])
    book.save(tmp_path / "labels.xlsx")
    return tmp_path / "labels.xlsx"


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_worksheet_is_read_only_by_its_name(tmp_path, state):
    path = workbook(tmp_path, draft=state, final="visible")
    assert [row["symbol"] for row in read_sheet(path, LAYOUT)] == ["final"]
    assert [row["symbol"] for row in read_sheet(path, LAYOUT, "draft")] == ["draft"]
    with pytest.raises(InputError, match=r"no header .* of a visible worksheet"):
        read_sheet(workbook(tmp_path, draft=state), LAYOUT)


def test_the_study_says_which_of_two_worksheets_is_meant(project):
    path = workbook(project.folder, one="visible", two="visible")
    book = openpyxl.load_workbook(path)
    book["two"].append(["three", "TSG"])
    book.save(path)
    for source, message in [
        ({"path": path}, '"one" and "two" each have the columns.*`sheet = "one"`'),
        ({"path": path, "sheet": "tow"}, 'no worksheet is called "tow".*"one", "two"'),
        ({"path": "labels.tsv", "sheet": "two"}, "only an xlsx workbook has worksheets"),
    ]:
        with pytest.raises(InputError, match=message):
            project.configure(labels=[source]).compute(until="cohort")
    project.configure(labels=[{"path": path, "sheet": "two"}]).compute(until="cohort")
    assert project.values("SELECT symbol FROM cohort ORDER BY 1") == [["three"], ["two"]]
