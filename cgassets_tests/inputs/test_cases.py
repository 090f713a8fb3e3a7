"""The made-up studies in ../shared/cases, each of which stands for a kind of fault."""

import re
import shutil

import openpyxl
import pytest

from cgassets.core.errors import InputError
from cgassets.inputs.labels.columns import TABLE
from cgassets.inputs.sheets import read_sheet


@pytest.fixture
def case(shared, project):
    def open_case(name):
        folder = shutil.copytree(shared / "cases" / name, project.folder / "case")
        project.path = folder / "study.toml"
        return project

    return open_case


def expected_answer(project):
    """expected.txt has a query, and then its answer with any remark."""
    query, answer = (project.path.parent / "expected.txt").read_text().splitlines()[:2]
    return query, answer.partition("--")[0].strip()


@pytest.mark.parametrize(
    ("name", "last_step"),
    [
        ("reading/aligned-gaps", "proteins"),
        ("reading/cds-phase", "proteins"),
        ("reading/embeddings-h5", "features.mine"),
        ("reading/ensembl-pep-all", "proteins"),
        pytest.param("reading/esm-residue-j", "embeddings.esm", marks=pytest.mark.slow),
        ("reading/fly-nan", "proteins"),
        ("reading/gencode-pc-transcripts", "proteins"),
        ("reading/graphpart-header", "proteins"),
        ("reading/gtg-start", "proteins"),
        ("reading/mito-cds", "proteins"),
        ("reading/mito-genome", "proteins"),
        ("reading/mmseqs-clusters", "homology_components"),
        ("reading/prokka-gff", "proteins"),
        ("reading/r-row-names", "proteins"),
        ("reading/refseq-gff3", "proteins"),
        ("reading/rna-cds", "proteins"),
        ("reading/uniprot-accession", "proteins"),
        ("trust/biomart-unavailable", "proteins"),
        ("trust/case-twins", "proteins"),
        ("trust/features-row-number", "features.mine"),
        ("trust/id-loses-to-symbol", "transcripts"),
        ("trust/peptide-families", "homology_components"),
        ("trust/trans-spliced", "cds"),
        ("trust/yeast-chromosomes", "proteins"),
    ],
)
def test_the_query_gives_the_expected_answer(case, name, last_step):
    project = case(name)
    project.compute(until=last_step)
    query, answer = expected_answer(project)
    assert ",".join(str(cell).removesuffix(".0") for cell in project.values(query)[0]) == answer


@pytest.mark.parametrize(
    ("name", "message"), [("trust/edges-misspelled", "89 of"), ("trust/mrna-as-cds", "mRNA")]
)
def test_the_study_is_refused(case, name, message):
    with pytest.raises(InputError, match=message):
        case(name).compute(until="splits")


@pytest.mark.parametrize(
    ("name", "reason"),
    [("edges-empty", ""), ("peptide-families", ""), ("features-one-class", "the class goes with")],
)
@pytest.mark.slow
def test_noise_earns_no_yes(case, name, reason):
    project = case(f"trust/{name}")
    project.compute(until="answers")
    answers = project.sql("FROM answers WHERE setting = 'grouped'")
    assert len(answers) and "yes" not in set(answers["answer"])
    assert answers["reason"].fillna("").str.startswith(reason).all()


def test_only_a_visible_sheet_is_read(shared):
    folder = shared / "cases/trust/hidden-sheet"
    with pytest.raises(InputError, match="sheet"):
        read_sheet(folder / "two.xlsx", TABLE)

    (visible,) = (s for s in openpyxl.load_workbook(folder / "hidden.xlsx") if s.sheet_state == "visible")  # fmt: skip
    rows = [list(row.raw.values()) for row in read_sheet(folder / "hidden.xlsx", TABLE)]
    assert rows == [list(map(str, row)) for row in visible.iter_rows(min_row=2, values_only=True)]


@pytest.mark.slow
def test_overlapping_promoters_earn_no_score(case):
    project = case("trust/promoters-overlap")
    project.compute(until="answers")
    scores = project.sql("FROM leaderboard WHERE model = 'p7' OR model LIKE '%promoter'")
    assert len(scores) == 8 and scores["balanced_accuracy"].between(0.35, 0.65).all()
    assert project.values("SELECT answer <> 'yes' FROM answers") == [[True]]


@pytest.fixture
def told(shared, project, monkeypatch):
    """Runs a case's own command in a copy of its folder, and returns what that prints."""

    def run(name):
        folder = shutil.copytree(shared / "cases" / name, project.folder / "case")
        monkeypatch.chdir(folder)
        printed, error = project.cli(
            *(folder / "command.txt").read_text().split()[1:], "--jobs", "1"
        )
        assert not error
        (project.path,) = folder.glob("*.toml")
        return " ".join(printed.split())

    return run


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["baselines/length-band", "relatives/shared-domain", "relatives/tiled-peptides"]
)
def test_what_a_cheap_model_or_a_relative_gives_away_earns_no_yes(told, project, name):
    printed = told(name)
    assert project.values("SELECT answer <> 'yes' FROM answers WHERE setting = 'domain'") == [
        [True]
    ]
    assert re.search(r"when no test \w+ has a relative in training", printed)
    assert "owes nothing" not in printed


@pytest.mark.slow
def test_overlaps_give_no_baseline_the_lead_over_an_honest_feature(told):
    assert "Yes: honest beats every baseline, when no test sequence has a relative" in told("relatives/overlapping-windows")  # fmt: skip


@pytest.mark.slow
def test_adapters_are_named_and_make_no_relatives(told, project):
    printed = told("relatives/constant-adapters")
    assert project.values("SELECT count(*) FROM alignments WHERE query <> target") == [[0]]
    left, right = project.sql("FROM shared_stretches")["stretch"]
    assert (len(left), len(right)) == (25, 25) and left in printed and right in printed
    assert project.values("SELECT DISTINCT setting FROM splits ORDER BY 1") == [["domain"], ["stratified"]]  # fmt: skip


@pytest.mark.slow
def test_synonymous_sequences_are_not_identical_and_best_hit_tells_them_apart(told, project):
    printed = told("relatives/codonbert-rna")
    assert "0 are identical" in printed and "40 have the very protein" in printed
    assert project.values("SELECT count(DISTINCT predicted_value) > 10 FROM fold_predictions WHERE model = 'best_hit' AND setting = 'published'") == [[True]]  # fmt: skip


def test_clusters_under_ids_that_mmseqs_cut_keep_all_their_pairs(case, project):
    project.path = case("relatives/cluster-ids-cut").path.with_name("mix.toml")
    project.compute(until="splits")
    assert project.values("SELECT edges, crossing_edges FROM split_diagnostics") == [[30, 0]]
