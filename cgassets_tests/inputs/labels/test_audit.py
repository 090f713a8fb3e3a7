"""The genes here are made up."""

import json
import os
from collections import Counter
from datetime import datetime
from pathlib import Path

import openpyxl
import pytest

from cgassets.config.labels import LabelSource
from cgassets.core.errors import InputError
from cgassets.inputs.labels.audit import audit
from cgassets.inputs.labels.classes import LabelRules
from cgassets.inputs.labels.sources import read_labels
from cgassets.inputs.names import GeneIndex

COSMIC = "Gene Symbol,Entrez GeneId,Role in Cancer,Synonyms\n"
ONCOKB = "Hugo Symbol\tEntrez Gene ID\tIs Oncogene\tIs Tumor Suppressor Gene\n"


def read(positive="OG", **paths):
    return read_labels(
        [(LabelSource(format=f, path=p), p) for f, p in paths.items()], LabelRules(positive)
    )


def cohort_of(tmp_path, positive="OG", **texts):
    for format, text in texts.items():
        (tmp_path / format).write_text(text, newline="")
    return audit(*read(positive, **{format: tmp_path / format for format in texts}))


def outcomes(cohort):
    return Counter(cohort["label"].fillna(cohort["status"]))


@pytest.mark.parametrize(
    ("cosmic", "oncokb", "status", "reason"),
    [
        ('A,1,"fusion, oncogene",', "A\t1\tYes\tNo", "eligible", "one exclusive"),
        ("A,1,TSG,", "A\t1\tNo\tNo", "eligible", "one exclusive"),
        ("A,1,oncogene,", "A\t2\tYes\tNo", "unresolved", "conflicting Entrez ids 1, 2"),
        ('A,1,TSG,"ENSG01.1,ENSG02"', "A\t1\tNo\tYes", "unresolved", "two ids of one kind"),
        ("A,1,,", "A\t1\tYes\tYes", "unresolved", "blank role (cosmic, line 2)"),
        ("A,1,proto-oncogene,", "A\t1\tYes\tNo", "unresolved", "unknown role"),
        ("A,1,oncogene,", "A\t1\tYes\t", "unresolved", "blank yes/no"),
        ("A,1,oncogene,", "a\t\tNo\tYes", "unresolved", "opposing roles"),
        ('A,1,"oncogene, TSG",', "A\t1\tYes\tNo", "dual", "both roles"),
        ("A,,fusion,", "A\t\tNo\tNo", "unannotated", "neither role"),
        ("A,,oncogene,", "A\t-1\tYes\tNo", "unresolved", "no Entrez or Ensembl id"),
    ],
)
def test_a_group_takes_the_first_status_that_applies(tmp_path, cosmic, oncokb, status, reason):
    cohort = cohort_of(
        tmp_path, cosmic=f"{COSMIC}{cosmic}\nY,8,TSG,\nZ,9,oncogene,", oncokb=ONCOKB + oncokb
    )
    (group,) = cohort[~cohort["symbol"].isin(["Y", "Z"])].itertuples()
    assert group.status == status
    assert reason in group.reason


def test_records_join_through_ids_and_symbols_but_never_aliases(tmp_path):
    cohort = cohort_of(
        tmp_path,
        cosmic=COSMIC + 'OLD,1,oncogene,"B,ENSG07.3"\nOLDER,,oncogene,ENSG07.1\nC,,TSG,ENSG09.1\n',
        oncokb=ONCOKB + "NEW\t1\tYes\tNo\nB\t2\tNo\tYes\n",
    )
    assert cohort[["gene_id", "symbol", "label", "consensus"]].to_numpy().tolist() == [
        ["ensembl:ENSG09", "C", "TSG", False],
        ["ncbigene:1", "NEW", "OG", True],
        ["ncbigene:2", "B", "TSG", False],
    ]


LAYOUTS = {
    "table": ("table", "gene_id,symbol,label\nncbigene:1,AAA,OG\n2,BBB,TSG\n"),
    "census export": ("cosmic", COSMIC + 'AAA,1,"oncogene, fusion",\nBBB,2,TSG,\n'),
    "census download": ("cosmic", 'GENE_SYMBOL,ROLE_IN_CANCER,SYNONYMS\nAAA,oncogene,"X1,1"\nBBB,TSG,"2,ENSG05.1"\n'),
    "oncokb yes/no": ("oncokb", ONCOKB.replace("\t", ",") + "AAA,1,Yes,No\nBBB,2,No,Yes\n"),
    "oncokb gene type": ("oncokb", "Hugo Symbol,Entrez Gene ID,Gene Type\nAAA,1,ONCOGENE\nBBB,2,TSG\n"),
    "cancermine": (
        "cancermine",
        "role,gene_entrez_id,gene_normalized,citation_count\nOncogene,1,AAA,5\nOncogene,1,AAA,7\n"
        "Tumor_Suppressor,1,AAA,3\nDriver,2,BBB,99\nTumor_Suppressor,2,BBB,10\n",
    ),
    "intogen": ("intogen", "SYMBOL,ROLE\nAAA,Act\nAAA,Act\nBBB,LoF\n"),
}  # fmt: skip


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    "saved",
    [
        str,
        str.lower,
        lambda text: (
            "\ufeffExported today\r\n\r\n" + text.replace(",", ";").replace("\n", "\r\n;;\r\n")
        ),
    ],
)
def test_the_same_genes_in_each_layout_give_the_same_cohort(tmp_path, layout, saved):
    format, text = LAYOUTS[layout]
    cohort = cohort_of(tmp_path, **{format: saved(text)})
    assert list(cohort["symbol"].str.upper()) == ["AAA", "BBB"]
    assert list(cohort["label"]) == ["OG", "TSG"]
    ids = ["symbol:AAA", "symbol:BBB"] if format == "intogen" else ["ncbigene:1", "ncbigene:2"]
    assert list(cohort["gene_id"]) == ids


def test_a_table_may_use_any_two_classes_and_any_kind_of_name(tmp_path):
    table = (
        "gene_id,label\n7.0,Intolerant\nENSG03.2,tolerant\nmy-gene,TOLERANT\nother,\nx,tolerant\n"
    )
    cohort = cohort_of(tmp_path, positive="intolerant", table=table)
    assert dict(zip(cohort["gene_id"], cohort["label"].fillna(cohort["status"]), strict=True)) == {
        "ensembl:ENSG03": "tolerant",
        "my-gene": "tolerant",
        "ncbigene:7": "intolerant",
        "other": "unannotated",
        "x": "tolerant",
    }


@pytest.mark.parametrize(
    "date", ["1-Mar", "Sep-05", "2024-03-01", "3/1/2024", "45352", datetime(2024, 3, 1)]
)
def test_a_symbol_turned_into_a_date_joins_by_its_id_or_is_set_aside(tmp_path, date):
    book = openpyxl.Workbook()
    rows = [["MARCHF1", 1, "OG"], [date, 1, "OG"], [date, 2, "TSG"], [date, None, "TSG"]]
    for row in [["symbol", "entrez_id", "label"], *rows]:
        book.active.append(row)
    book.save(tmp_path / "labels.xlsx")
    aside, first, second = audit(*read(table=tmp_path / "labels.xlsx")).itertuples()
    assert (first.symbol, first.label, second.gene_id, second.label) == (
        "MARCHF1",
        "OG",
        "ncbigene:2",
        "TSG",
    )
    assert aside.status == "unresolved"
    assert "date" in aside.reason


def test_a_date_in_the_id_column_names_no_gene_either(tmp_path):
    cohort = cohort_of(tmp_path, table="gene_id,label\n1-Mar,OG\n45352,OG\nBBB,TSG\n")
    assert list(cohort["status"]) == ["eligible", "unresolved", "eligible"]


def test_every_raw_row_is_kept(tmp_path):
    (tmp_path / "l.csv").write_text('symbol,label,why\nA,OG,"x, y"\n\nA,OG,again\nB,TSG,\n')
    records, _ = read(table=tmp_path / "l.csv")
    assert list(records["row"]) == [2, 4, 5]
    assert json.loads(records["raw"][0]) == {"symbol": "A", "label": "OG", "why": "x, y"}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("A,OG\nB,Oncogen\nC,TSG\n", 'line 3: the label "Oncogen" is neither "OG" nor "TSG"'),
        ("A,yes\nB,no\n", 'no gene has the positive label "OG"; the labels are "yes", "no"'),
        ("A,OG\nB,OG\n", "a study needs two classes"),
        ("A,OG\n,TSG\n", "line 3: this row names no gene"),
        ("", "no rows below the header"),
    ],
)
def test_a_faulty_table_is_refused(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        cohort_of(tmp_path, table="symbol,label\n" + rows)


@pytest.mark.parametrize(
    ("format", "file", "oncogenes", "suppressors"),
    [
        ("cancermine", "cancermine_collated.tsv", 453, 230),
        ("intogen", "intogen_2020.tsv.gz", 223, 231),
        ("intogen", "intogen_2023.tsv.gz", 168, 163),
    ],
)
def test_real_label_files(shared, format, file, oncogenes, suppressors):
    found = outcomes(audit(*read(**{format: shared / "real" / file})))
    assert (found["OG"], found["TSG"]) == (oncogenes, suppressors)


def test_the_papers_exports_give_its_audit():
    if not (folder := os.environ.get("CGASSETS_PAPER_EXPORTS")):
        pytest.skip("set CGASSETS_PAPER_EXPORTS to a folder with cosmic.csv and oncokb.tsv")
    cohort = audit(*read(cosmic=Path(folder, "cosmic.csv"), oncokb=Path(folder, "oncokb.tsv")))
    assert outcomes(cohort) == {
        "OG": 447,
        "TSG": 369,
        "dual": 125,
        "unresolved": 64,
        "unannotated": 287,
    }
    assert Counter(cohort["support"]) == {
        "cosmic+oncokb": 303,
        "cosmic": 167,
        "oncokb": 346,
        "": 476,
    }


@pytest.mark.parametrize(
    ("positive", "labels"), [(1, ["1.0", "0", "NA"]), (True, ["TRUE", "false", "nan"])]
)
def test_numbers_and_truth_values_serve_as_classes(project, positive, labels):
    project.write_labels(dict(zip("ABC", labels, strict=True)))
    project.configure(positive=positive).compute(until="cohort")
    found = project.values(
        f"SELECT status, label = '{positive}' FROM cohort WHERE label IS NOT NULL ORDER BY symbol"
    )
    assert found == [["eligible", True], ["eligible", False]]


@pytest.mark.parametrize("column", ["symbol", "gene", "gene_id"])
@pytest.mark.parametrize("twins", [("ABX4", "abx4"), ("007", "7")])
def test_two_spellings_in_one_file_are_two_genes(tmp_path, column, twins):
    cohort = cohort_of(tmp_path, table=f"{column},label\n{twins[0]},OG\n{twins[1]},TSG\n")
    assert dict(zip(cohort["gene_id"], cohort["label"], strict=True)) == {
        twins[0]: "OG",
        twins[1]: "TSG",
    }
    assert tuple(map(GeneIndex(cohort).find, twins)) == twins
    assert GeneIndex(cohort[:1]).find(twins[1]) is None
    assert GeneIndex(cohort[1:]).find(twins[0]) is None


def test_spellings_join_across_files_and_beside_one_id(tmp_path):
    table = "symbol,entrez_id,label\nTP53,7157,TSG\ntp53,7157,TSG\nKras,,OG\n"
    cohort = cohort_of(tmp_path, table=table, intogen="SYMBOL,ROLE\nTp53,LoF\nKRAS,Act\n")
    assert list(cohort["gene_id"]) == ["ncbigene:7157", "symbol:KRAS"]
    assert list(cohort["names"]) == [["TP53", "ncbigene:7157"], ["KRAS"]]
    assert cohort["consensus"].all()
    assert GeneIndex(cohort).find("kras") == "symbol:KRAS"
    index = GeneIndex(cohort, written=["Kras", "KRAS"])
    assert (index.find("Kras"), index.find("KRAS")) == ("symbol:KRAS", None)


def test_own_ids_that_share_a_symbol_are_two_genes(tmp_path):
    table = "gene_id,symbol,label\nAT1G1,PAP1,OG\nAT2G2,PAP1,TSG\n,PAP1,OG\nAT3G3,B,OG\n,B,OG\n"
    cohort = cohort_of(tmp_path, table=table)
    assert dict(zip(cohort["gene_id"], cohort["label"].fillna(cohort["reason"]), strict=True)) == {
        "AT1G1": "OG",
        "AT2G2": "TSG",
        "AT3G3": "OG",
        "symbol:PAP1": "no id, and its symbol is that of AT1G1 and AT2G2",
    }
