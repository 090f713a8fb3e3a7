import pytest

from cgassets import tables
from cgassets.commands.verifying import read_evidence
from cgassets.pipeline.verification import AUDITS, verify


def last_row(column, change):
    def alter(rows):
        rows = rows.copy()
        rows.loc[rows.index[-1], column] = change(rows[column].iloc[-1])
        return rows

    return alter


FORGERIES = [
    ("hashes", tables.CDS, last_row("sequence", lambda bases: bases[::-1])),
    ("hashes", tables.MANIFEST, last_row("value", lambda value: "0")),
    (
        "disjointness",
        tables.SPLITS,
        lambda rows: rows.assign(inner_fold=rows["inner_fold"] * 0 + rows.index % 2),
    ),
    ("disjointness", tables.FOLD_PREDICTIONS, last_row("fold", lambda fold: 1 - fold)),
    ("class weights", tables.FITS, last_row("positive_weight", lambda weight: weight + 0.1)),
    ("class weights", tables.FITS, last_row("genes_sha256", lambda digest: digest[::-1])),
    ("selections", tables.INNER_PREDICTIONS, last_row("selected", lambda selected: not selected)),
    ("selections", tables.FOLD_SCORES, last_row("candidate", lambda candidate: "epochs=9")),
    (
        "thresholds and calibration",
        tables.FOLD_PREDICTIONS,
        last_row("threshold", lambda threshold: threshold + 1e-9),
    ),
    (
        "thresholds and calibration",
        tables.FOLD_PREDICTIONS,
        last_row("predicted", {"OG": "TSG", "TSG": "OG"}.get),
    ),
    (
        "metrics against scikit-learn",
        tables.SUMMARY,
        lambda rows: rows.assign(estimate=rows["estimate"] + 0.01),
    ),
    ("bootstrap", tables.COMPARISONS, last_row("low", lambda low: low + 0.01)),
    (
        "thresholds and calibration",
        tables.FOLD_PREDICTIONS,
        last_row("calibrated_probability", lambda p: p / 2),
    ),
    ("tests", tables.ANSWERS, last_row("answer", lambda answer: "yes")),
    ("tests", tables.ANSWERS, last_row("reason", lambda reason: "None at all.")),
    ("tests", tables.VERDICTS, last_row("verdict", lambda verdict: "better")),
    ("tests", tables.PERMUTATION_TESTS, last_row("above_chance", lambda above: not above)),
]


@pytest.mark.slow
def test_a_finished_study_passes_and_each_forgery_is_found(project):
    assert "label_records is missing" in project.cli("verify", project.path)[1]
    project.with_encoders("frozen", "finetuned").configure(
        permutation={"count": 19, "models": ["kmer3"]}
    ).compute()
    (project.folder / "cds.fasta").unlink()  # the stored files are enough
    printed, error = project.cli("verify", "mine")
    assert (error, printed.count("ok  ")) == (None, len(AUDITS))

    plan = project.plan()
    evidence = read_evidence(project.home, plan)
    assert {audit for audit, *_ in FORGERIES} == set(AUDITS)
    for audit, table, forge in FORGERIES:
        findings = verify(plan.study, {**evidence, table: forge(evidence[table])})
        assert next(name for name, problem in findings if problem) == audit


@pytest.mark.parametrize("table", ["fits", "summary"])
def test_an_edited_file_fails(project, table):
    project.finished()
    path = next(project.home.tables.glob(f"{table}/mine.*"))
    path.write_bytes(path.read_bytes().replace(b"PAR1", b"PAR2", 1))
    assert "is damaged" in project.cli("verify", "mine")[1]
