"""A yes must be won against the strongest cheap baselines. All data here are made up."""

import shutil

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file

from cgassets import api
from cgassets.core.errors import InputError
from cgassets.study.built_in import find_study

SPLITS = {"settings": ["stratified"], "outer_folds": 3, "inner_folds": 2}


def windows(project, table, labels, **settings):
    """A study of 600 random windows. `table` and `labels` take their one-hot matrix."""
    letters = np.random.default_rng(0).integers(4, size=(600, 40))
    one_hot = np.eye(4)[letters].reshape(600, -1)
    genes = pd.DataFrame({"id": [f"g{n}" for n in range(600)]})
    sequences = ["".join(row) for row in np.array(list("ACGT"))[letters]]
    classes = np.where(labels(one_hot), "OG", "TSG")
    genes.assign(sequence=sequences, label=classes).to_csv(project.folder / "d.csv", index=False)
    pd.DataFrame(table(one_hot), genes["id"].rename("gene_id")).add_prefix("x").to_csv(project.folder / "x.csv")  # fmt: skip
    del project.settings["reference"]
    mine = {"mine": {"kind": "features", "path": "x.csv"}}
    usual = {"baselines": {}, "splits": SPLITS, "models": mine}
    return project.configure(input="dna", labels=[{"path": "d.csv"}], **usual | settings)


def answer(project):
    project.compute(until="answers")
    return project.values("SELECT answer, rival FROM answers WHERE model = 'mine'")[0]


@pytest.mark.slow
@pytest.mark.parametrize("positions", [3, 40])
def test_one_hot_regression_wins_only_without_the_strong_baselines(project, positions):
    weights = np.random.default_rng(1).normal(size=160) * (np.arange(160) < 4 * positions)
    windows(project, lambda one_hot: one_hot, lambda x: x @ weights > np.median(x @ weights))
    assert answer(project)[0] != "yes"
    project.configure(baselines={"strong": False}).compute(until=None)
    assert answer(project)[0] == "yes"
    assert "the strong baselines were left out" in project.plan().task("report").published.notes["answer"]  # fmt: skip


@pytest.mark.slow
def test_a_signal_that_no_sequence_shows_wins_until_a_baseline_has_it_too(project):
    hidden, noise = np.random.default_rng(1).normal(size=(2, 600))
    windows(project, lambda _: hidden + noise, lambda _: hidden > 0)
    assert answer(project)[0] == "yes"

    (mine,) = project.settings["models"].values()
    project.configure(models={"mine": mine, "copy": mine})
    project.compute()
    project.configure(models={"mine": mine, "copy": mine | {"baseline": True}})
    assert not any(step.startswith("fold_predictions") for step in project.compute(until=None))
    assert project.values("SELECT model, answer, rival FROM answers") == [["mine", "no", "copy"]]
    assert "<dt>copy</dt><dd>A baseline:" in project.home.report("mine").read_text()


@pytest.mark.slow
def test_a_band_of_lengths_earns_no_yes(project, shared):
    folder = shutil.copytree(shared / "cases/baselines/length-band", project.folder / "case")
    project.path = folder / "s.toml"
    project.compute(until="answers")
    assert set(project.sql("FROM answers")["answer"]) <= {"no", "undecided"}
    assert project.values("SELECT min(rival_score) > 0.8 FROM answers") == [[True]]


@pytest.mark.slow
def test_the_report_names_what_the_trees_use_and_what_a_model_adds(project):
    hidden = np.random.default_rng(1).random(600) < 0.5
    joined = {"kind": "stack", "models": ["mine", "blend"]}
    windows(project, lambda _: hidden + np.arange(600) % 7 / 20, lambda x: hidden & (x[:, 4 * 6 + 2] + x[:, 4 * 6] > 0))  # fmt: skip
    project.configure(models=project.settings["models"] | {"joined": joined}).compute(until=None)
    (top,) = project.values("SELECT feature FROM final_weights ORDER BY importance DESC LIMIT 1")[0]
    page = project.home.report("mine").read_text()
    assert top.endswith(" at 7") and f">{top}<" in page
    assert "So mine knows something that the baselines do not." in page


def test_each_fold_of_a_stack_reads_its_own_predictions(project):
    """Features are kept from one fold to the next. Another fold's would have seen the test genes."""
    project.configure(models={"both": {"kind": "stack", "models": ["kmer3"]}}).compute()
    both = "FROM fold_predictions AS a JOIN fold_predictions AS b USING (fold, gene_id)"
    query = f"SELECT abs(corr(ln(a.probability / (1 - a.probability)), ln(b.probability / (1 - b.probability)))) {both} WHERE a.model = 'both' AND b.model = 'kmer3' GROUP BY fold"
    assert np.ravel(project.values(query)) == pytest.approx([1, 1])


@pytest.mark.slow
def test_an_untrained_twin_has_other_weights_and_is_named_as_such(project):
    (frozen,) = project.with_encoders("frozen").settings["models"].values()
    twin = frozen | {"pretrained": False, "baseline": True}
    project.configure(models={"frozen": frozen, "twin": twin})
    printed, error = project.run()
    assert error is None and "twin (random weights)" in printed
    assert "The encoder of twin has random weights" in project.home.report("mine").read_text()
    assert project.values("SELECT DISTINCT model FROM summary WHERE synthetic") == [["twin"]]
    given, drawn = (load_file(project.home.copies("mine", name) / "model.safetensors") for name in ("frozen", "twin"))  # fmt: skip
    words = "embeddings.word_embeddings.weight"
    assert given[words].shape == drawn[words].shape
    assert abs(np.corrcoef(given[words].ravel(), drawn[words].ravel())[0, 1]) < 0.02
    shutil.rmtree(project.folder / "encoder")
    assert api.load("mine").predict("twin", "SYN1")["probability"].notna().all()


def test_a_model_of_the_users_keeps_its_name(project):
    project.configure(baselines={}, models={"trees": {"kind": "kmer", "k": 2}})
    study = project.plan().study
    assert list(study.own_models) == ["trees"]
    assert "trees_baseline" in study.baselines["blend"].models


def test_a_baseline_cannot_build_on_a_model_that_it_judges(project):
    stack = {"kind": "stack", "models": ["k2"], "baseline": True}
    with pytest.raises(InputError, match="so k2 must be one too"):
        project.configure(models={"k2": {"kind": "kmer", "k": 2}, "stack": stack}).plan()


def test_the_papers_study_keeps_its_baselines_and_its_linear_head(project):
    study = find_study(project.home, "paper")
    assert list(study.baselines) == ["prior", "length_gc", "kmer3", "kmer6", "best_hit"]
    assert study.own_models["dnabert_frozen"].heads == ("linear",)
    assert study.settings == ["stratified", "grouped"]
