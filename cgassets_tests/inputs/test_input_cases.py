"""The made-up inputs in ../shared/cases/inputs. Where one is refused, its advice is followed."""

import re
import shlex
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cgassets.commands import evaluating
from cgassets.report.evidence import Evidence
from cgassets.report.given import remarks


@pytest.fixture
def case(shared, project, monkeypatch):
    """Opens a copy of a case's folder. `evaluate` then writes its study, and does not run it."""

    def open_case(name):
        folder = shared / "cases" / (name if "/" in name else f"inputs/{name}")
        monkeypatch.chdir(shutil.copytree(folder, project.folder / "case"))
        project.path = Path("s.toml")
        return [shlex.split(line)[1:] for line in Path("command.txt").read_text().splitlines()]

    monkeypatch.setattr(
        evaluating, "run_and_show", lambda _, file, *__: setattr(project, "path", Path(file))
    )
    return open_case


def read(project, command, *more):
    """Return what the study that this command writes says of its reading."""
    assert project.cli(*command, *more)[1] is None
    project.compute(until="reading")
    return " ".join(project.sql("FROM reading ORDER BY position")["sentence"])


def refused(project, command):
    studies, error = set(Path().glob("*.toml")), project.cli(*command)[1]
    assert set(Path().glob("*.toml")) == studies and not (project.home.tables / "fits").exists()
    return error


def answers(project, settings=None):
    """Evaluate the study against the weak baselines alone, which is much quicker."""
    project.settings = tomllib.loads(project.path.read_text())
    project.settings["splits"] |= {"settings": settings} if settings else {}
    project.configure(baselines={"strong": False}, bootstrap={"draws": 100}).compute(
        until="answers"
    )
    return project.sql("FROM answers").set_index("model")


@pytest.mark.parametrize(
    ("name", "answer", "said"),
    [
        ("esm-header-values", 60, "Predicting a number"),
        ("modified-peptides", 0, "end groups were taken off"),
        ("no-header-row", 30, 'from the column "column 1"'),
        ("pos-neg-fasta", 100, "50 negative, 50 positive"),
        ("same-id-several-labels", 20, "Set aside 20 of 100: two or more different labels"),
        ("signalp-three-line", 70, "a line of annotation after each sequence was left out"),
        ("tape-json", 30, 'Predicting "stability_score"'),
        ("three-files", 30, "90 for training and 30 for testing"),
    ],
)
def test_an_ordinary_input_is_read_and_the_reading_is_told(case, project, name, answer, said):
    command = case(name)[0]
    assert said in read(project, command)
    query = re.search("Query: (.*)", Path("expected.txt").read_text())[1]
    query = query.replace("splits WHERE setting = 'published' AND role", "cohort WHERE split")
    assert project.values(query) == [[answer]]


def test_a_folder_is_read_as_its_files_are(case, project):
    assert "90 for training and 30 for testing" in read(project, case("three-files")[1])


def test_structure_letters_are_left_out(case, project):
    assert "70 residues" in read(project, case("saprot-hash-masked")[0])


def test_two_chains_are_refused_and_one_can_be_named(case, project):
    plain, twice = case("antibody-two-chains")
    assert "pairs of sequences are not supported" in refused(project, twice)
    flags = re.search(
        r'"heavy", "light" each hold.*for evaluate, (.*?)\)', refused(project, plain)
    )[1]
    assert 'no model reads the sequences in "light"' in read(project, plain, *flags.split())


def test_two_chains_in_a_cell_are_refused_and_can_be_joined(case, project):
    (command,) = case("tdc-list-of-chains")
    assert "the two joined with nothing between them" in refused(project, command)
    Path("antibodies.tab").write_text(
        re.sub(r"\['|', '|'\]", "", Path("antibodies.tab").read_text())
    )
    assert "Read 100 proteins" in read(project, command)


def test_several_labels_a_row_are_refused_and_single_ones_can_be_kept(case, project):
    (command,) = case("multi-label-cell")
    flags = re.search(r"lists several labels.*for evaluate, (.*?)\)", refused(project, command))[1]
    assert "a class that is not kept" in read(project, command, *shlex.split(flags))
    assert project.values("SELECT count(DISTINCT label) FROM cohort") == [[3]]


def test_a_folder_of_pickles_is_refused_with_how_to_make_one_file(case, project):
    assert "np.savez(" in project.cli(*case("esm-header-values")[1])[1]
    ids = re.findall(r"\|(\w+)\|", Path("variants.fasta").read_text())
    np.savez(
        "vectors.npz", ids=np.array(ids, dtype=str), features=np.sin(np.arange(120)).reshape(60, 2)
    )
    project.path = Path("with_vectors.toml")
    project.path.write_text(project.path.read_text().replace("reprs", "vectors.npz"))
    project.settings = tomllib.loads(project.path.read_text())
    project.configure(variants=True, baselines={"strong": False}).compute(until="features.esm")
    assert project.values("SELECT missing FROM feature_columns") == [[0], [0]]


def test_genes_that_share_a_stand_in_transcript_id_stay_apart(case, project):
    case("gtf-repeated-transcript-id")
    project.compute(until="cds")
    assert project.values("SELECT length, count(*) FROM cds GROUP BY 1") == [[246, 80]]


@pytest.mark.slow
def test_honest_features_pass(case, project):
    case("honest-features")
    assert answers(project).loc["honest", "answer"] == "yes"
    assert ["mass_da"] in project.values("SELECT name FROM feature_columns")


@pytest.mark.slow
def test_vectors_follow_their_sequences_after_a_row_is_deleted(case, project):
    case("row-deleted")
    assert answers(project).loc["mine", "score"] == pytest.approx(0.82, abs=0.03)


def add_sequences():
    rows = pd.read_csv("predictions.tsv", sep="\t").join(pd.read_csv("test.csv")["sequence"])
    rows.to_csv("predictions.tsv", sep="\t", index=False)


def write_classes():
    Path("predictions.csv").write_text(
        re.sub(r"tensor\((.)\)", r"\1", Path("predictions.csv").read_text())
    )


@pytest.mark.parametrize(
    ("name", "message", "way_out", "columns"),
    [
        ("prediction-beside-one-hot", "--prediction-column", ["--prediction-column", "predicted"], '"predicted"'),
        ("prediction-row-index", "only numbers the rows.*--id id", ["--id", "id"], '"prediction"'),
        ("prediction-no-ids", 'headed "sequence"', add_sequences, '"P0", "P1", "Predicted_Class"'),
        ("prediction-tensor-text", r'line 2: "prediction" is "tensor\(0\)"', write_classes, '"prediction"'),
    ],
)  # fmt: skip
def test_predictions_are_checked_before_the_study_is_written(
    case, project, name, message, way_out, columns
):
    (command,) = case(name)
    assert re.search(message, refused(project, command))
    flags = way_out() or [] if callable(way_out) else way_out
    assert project.cli(*command, *flags)[1] is None
    project.compute(until="given_predictions.theirs")
    assert columns in project.values("SELECT sentence FROM reading WHERE position = 100")[0][0]


def remarks_on(project):
    return list(remarks(Evidence(project.plan().study, project.sql)))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["prediction-logits", "prediction-low-threshold"])
def test_scores_without_a_threshold_are_compared_by_auroc(case, project, name):
    assert project.cli(*case(name)[0])[1] is None
    row = answers(project, ["published"]).loc["theirs"]
    assert (row["answer"], row["metric"]) == ("yes", "auroc") and row["score"] > 0.9


@pytest.mark.slow
def test_a_reversed_sign_is_named_and_a_papers_figure_is_placed(case, project):
    assert (
        project.cli(*case("prediction-opposite-sign")[0], "--reported", "spearman=90%")[1] is None
    )
    assert answers(project, ["published"]).loc["theirs", "score"] == pytest.approx(-0.958, abs=1e-3)
    sign, figure = remarks_on(project)
    assert "their sign may be reversed" in sign
    assert "0.9 is better than the best baseline" in figure and "4 of the 4" in figure


@pytest.mark.slow
def test_the_true_posterior_of_a_rare_class_is_no_loser(case, project):
    case("prediction-rare-class")
    Path("none.csv").write_text("gene_a,gene_b\n")  # which spares the alignment of 3,000 proteins
    project.path.write_text('homology={edges="none.csv"}\n' + project.path.read_text())
    assert answers(project).loc["theirs", "answer"] == "yes"
    (remark,) = remarks_on(project)
    assert "flipped are far below chance" in remark


def test_mutations_need_their_wild_type(case, project):
    (command,) = case("variants/mutant-notation")
    assert "--wild-type FILE" in refused(project, command)
    assert "Read 110 variants" in read(project, command, "--wild-type", "wild_type.fasta")


def test_mutations_beside_wild_types_are_applied(case, project):
    said = read(project, case("variants/wild-type-in-sequence-column")[0])
    assert (
        "Read 120 proteins (all different" in said
        and 'applied to the wild types in "sequence"' in said
    )


def test_a_scan_is_recognised_and_its_folds_are_read(case, project):
    said = read(project, case("variants/proteingym-folds")[1])
    assert "consensus" in said and 'from "fold_random_5", has 5 folds' in said
