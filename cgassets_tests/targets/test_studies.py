"""Whole studies with more than two classes, and with numbers."""

import io

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks import plain
from cgassets import api
from cgassets.core.errors import CheckFailed, InputError
from cgassets.study.built_in.demo import make_genes
from cgassets.study.registry import register
from cgassets.study.study import RIDGE_C
from cgassets_tests.project import TARGETS, relabelled


def with_labels(project, target, **keys):
    project.genes = relabelled(project.genes, target)
    project.write_labels({gene.symbol: gene.label for gene in project.genes})
    return project.configure(**{"target": "number"} if target == "number" else {}, **keys)


@pytest.mark.slow
@pytest.mark.parametrize("target", TARGETS[1:])
@pytest.mark.usefixtures("small_trees")
def test_every_kind_of_model_is_evaluated_reported_verified_and_used(project, target):
    project.with_everything(target)
    estimator = make_pipeline(
        StandardScaler(), Ridge() if target == "number" else LogisticRegression()
    )
    own = {"own": api.describe("own", api.Estimator(estimator, on="length_gc"))}
    study = register(project.home, project.path, own)
    project.compute(until=None, study=study)
    results = api.Results(project.home, study)

    assert set(results["answers"]["model"]) == {"frozen", "finetuned", "table", "stack", "own"}
    board = results["leaderboard"].set_index("model")["score"]
    assert board["prior"] == pytest.approx(0 if target == "number" else 1 / 3)
    assert min(board["length_gc"], board["own"]) > 0.45
    for table in ("permutation_tests", "external_summary", "leakage_scores", "hardest_genes"):
        assert len(results[table])
    assert project.cli("verify", "mine")[1] is None

    # The stored model gives a gene what the run gave it.
    stored = results["set_aside_predictions"].set_index("model")
    for model in study.all_models:
        (row,) = results.predict(model, "SYN1").to_dict("records")
        if target == "number":
            assert row["predicted_value"] == pytest.approx(stored["predicted_value"][model])
            assert 0.2 < row["predicted_value"] < 0.9  # on the labels' scale
        else:
            assert row["probability_neither"] == pytest.approx(stored["probabilities"][model]["neither"])  # fmt: skip
    printed, error = project.cli("predict", "mine", "--model", "length_gc", "SYN1", "NOPE")
    assert error is None
    assert ("chance is 0.000" if target == "number" else "chance is 33.3%") in printed
    printed, _ = project.cli("predict", "mine", "--model", "length_gc", "SYN1", "NOPE", "--csv")
    assert list(pd.read_csv(io.StringIO(printed))["not_scored"].isna()) == [True, False]


@pytest.mark.parametrize("target", TARGETS[1:])
def test_predictions_are_those_of_plain_scikit_learn_on_the_same_folds(project, target):
    with_labels(project, target).compute(until="fold_predictions.kmer3")
    rows = project.sql("FROM splits JOIN cds USING (gene_id) WHERE fold = 1 ORDER BY gene_id")
    matrix = np.array([plain.features("kmer3", sequence) for sequence in rows["sequence"]])
    train = (rows["role"] == "train").to_numpy()
    how, labels = (plain.multinomial, plain.likeliest_class_score, plain.STRENGTHS), rows["label"]
    if target == "number":
        how, labels = (plain.ridge, plain.negative_squared_error, RIDGE_C), labels.astype(float)
    inner = rows["inner_fold"][train].to_numpy(int)
    c, expected = plain.nested_outputs(*how, matrix[train], labels.to_numpy()[train], inner, matrix[~train])  # fmt: skip

    own = "WHERE model = 'kmer3' AND fold = 1"
    assert float(project.values(f"SELECT candidate FROM fold_scores {own}")[0][0][2:]) == c
    found = project.sql(f"FROM fold_predictions {own} ORDER BY gene_id")
    if target == "number":
        np.testing.assert_allclose(found["predicted_value"], expected, atol=1e-8)
        assert list(found["value"]) == list(labels[~train])
        prior = project.values("SELECT DISTINCT predicted_value FROM fold_predictions WHERE model = 'prior' AND fold = 1")  # fmt: skip
        assert prior == [[pytest.approx(labels[train].mean())]]
    else:
        np.testing.assert_allclose(pd.DataFrame(list(found["probabilities"])), expected, atol=1e-3)
        assert list(found["predicted"]) == list(np.unique(labels)[expected.argmax(axis=1)])


def test_best_hit_predicts_the_closest_relatives_value(project):
    splits = project.settings["splits"] | {"settings": ["stratified"]}
    with_labels(project, "number", splits=splits).compute(until="leakage")
    copied = project.sql("""
        SELECT predicted_value, hit_label::DOUBLE AS relative FROM fold_predictions
        JOIN leakage USING (gene_id) WHERE model = 'best_hit' AND hit_label IS NOT NULL
    """)
    assert len(copied) > 10
    assert list(copied["predicted_value"]) == list(copied["relative"])


def test_two_of_three_classes_can_be_picked(project):
    with_labels(project, "three classes", classes=["neither", "tsg"]).compute(until="summary")
    counts = dict(project.values("SELECT coalesce(label, reason[:24]), count(*) FROM cohort GROUP BY 1"))  # fmt: skip
    assert set(counts) == {"neither", "tsg", "a class that is not kept"}
    assert project.values("SELECT DISTINCT probability IS NULL FROM fold_predictions") == [[False]]
    assert project.values("SELECT sum(test_positives) FROM fold_scores WHERE model = 'prior'") == [[counts["neither"]]]  # fmt: skip


def test_a_class_too_small_for_the_folds_is_named(project):
    labels = {g.symbol: g.label for g in relabelled(project.genes, "three classes")}
    project.write_labels(labels | dict.fromkeys(["SYN1", "SYN9", "SYN20"], "rare"))
    project.configure(splits={"settings": ["stratified"]})
    with pytest.raises(InputError, match=r"there are 3 with rare\. List the classes to keep under `classes`"):  # fmt: skip
        project.compute(until="splits")
    assert "splits" in project.configure(classes=["OG", "TSG", "neither"]).compute(until="splits")


def test_a_class_that_the_published_test_rows_lack_is_named(project):
    genes = relabelled(project.genes, "three classes")
    rows = (f"{g.symbol},{g.label},{'train' if g.number % 3 or g.label == 'OG' else 'test'}\n" for g in genes)  # fmt: skip
    project.write("labels.csv", "symbol,label,set\n" + "".join(rows))
    project.configure(labels=[{"path": "labels.csv", "columns": {"split": "set"}}])
    with pytest.raises(CheckFailed, match=r'the test set lacks the class "OG".*`classes`'):
        project.compute(until="splits")


def test_a_change_of_target_outdates_the_folds_but_not_the_alignments(project):
    project.write_labels({gene.symbol: gene.number % 3 for gene in project.genes})
    project.compute(until="fold_predictions.prior")
    worked = project.configure(target="number").compute(until="fold_predictions.prior")
    assert {"splits", "fold_predictions.prior"} <= worked and "alignments" not in worked


@pytest.mark.parametrize(
    ("target", "heading", "cells"),
    [
        ("number", "predicted", lambda label: label.replace(".", ",")),
        ("three classes", "predicted", str.upper),
        ("three classes", "p_neither;TSG;P(OG)", lambda label: ";".join("0.8" if label == c else "0.1" for c in ("neither", "TSG", "OG"))),
    ],
)  # fmt: skip
@pytest.mark.slow
def test_predictions_made_elsewhere_are_judged(project, target, heading, cells):
    genes = relabelled(make_genes(families=16), target)
    rows = (f"{g.symbol},{g.label},{'train' if g.number % 3 else 'test'}\n" for g in genes)
    project.write("labels.csv", "symbol,label,set\n" + "".join(rows))
    project.write("theirs.csv", f"id;{heading}\n" + "".join(f"{g.symbol};{cells(g.label)}\n" for g in genes))  # fmt: skip
    with_labels(project, target).configure(
        labels=[{"path": "labels.csv", "columns": {"split": "set"}}],
        splits={"settings": ["published"], "inner_folds": 2},
        models={"theirs": {"kind": "predictions", "path": "theirs.csv"}},
    ).compute(until="report")
    assert project.values("SELECT score FROM leaderboard WHERE model = 'theirs'") == [
        [pytest.approx(1)]
    ]
    assert project.cli("verify", "mine")[1] is None


def test_a_column_that_is_the_number_earns_no_yes(project):
    with_labels(project, "number", models={"mine": {"kind": "features", "path": "x.csv"}})
    project.write("x.csv", "gene,logged\n" + "".join(f"{g.symbol},{np.log(float(g.label))}\n" for g in project.genes))  # fmt: skip
    project.compute(until="feature_leaks")
    ((reason,),) = project.values("SELECT reason FROM feature_leaks")
    assert reason.startswith('the column "logged" is the label')


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.slow
def test_a_stack_copes_with_having_no_gene_to_score(project, target):
    stack = {"kind": "stack", "models": ["best_hit", "length_gc"]}
    with_labels(project, target, score_set_aside=True, models={"both": stack})
    assert "set_aside_predictions.both" in project.compute(until="set_aside_predictions.both")
    assert project.sql("FROM set_aside_predictions").empty
