"""Files of predictions, and the comparison of scores that have no threshold."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from cgassets.core.errors import InputError
from cgassets.inputs.predictions import Question, read_predictions
from cgassets.statistics.by_rank import ByRank
from cgassets.targets.choice import target_for

GENES = pd.DataFrame({"gene_id": list("abcd"), "names": list(map(list, "ABCD")), "label": list("0011"), "split": "test"})  # fmt: skip
CALLED = [0, 0, 0, 1]


def read(tmp_path, columns, settings=("published", "domain", "grouped"), **keys):
    pd.DataFrame({"id": list("abcd"), **columns}).to_csv(tmp_path / "p.csv", index=False)
    return read_predictions(tmp_path / "p.csv", GENES, Question(("0", "1"), "1", **keys), settings)


@pytest.mark.parametrize(
    ("columns", "keys"),
    [
        ({"predicted": CALLED}, {}),
        ({"predicted": CALLED, "probability": [0.1, 0.2, 0.3, 0.3]}, {}),
        ({"Predicted_Class": CALLED, "P0": [0.9, 0.8, 0.7, 0.6], "P1": [0.1, 0.2, 0.3, 0.4]}, {}),
        ({"predicted": CALLED, "confidence": [0.9, 0.8, 0.6, 0.7]}, {"column": "predicted"}),
        ({"logit": [-3, -2, -1.5, -1]}, {"threshold": -1.2}),
        ({"score": [100, 200, 300, 400]}, {"threshold": 400}),
    ],
)
def test_the_authors_own_cut_is_kept(tmp_path, columns, keys):
    reading = read(tmp_path, columns, **keys).reading
    assert list(reading.outputs >= reading.threshold) == CALLED and not reading.only_ranks


@pytest.mark.parametrize("scores", [[0.01, 0.02, 0.03, 0.04], [-9, -2, 0, 3], [50, 60, 700, 9000]])
def test_scores_alone_keep_their_order(tmp_path, scores):
    reading = read(tmp_path, {"prediction": scores}).reading
    assert reading.only_ranks and (np.diff([0, *reading.outputs, 1]) > 0).all()


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"predicted": CALLED, "probability": [0.9, 0.8, 0.6, 0.7]}, "predict different things"),
        ({"0": [1, 1, 0, 0], "1": [0, 0, 1, 1]}, "the labels themselves"),
        ({"predicted": [0.1, None, 0.3, 0.4]}, 'line 3: "predicted" is ""'),
        ({"predicted": CALLED, "domain_outer": 0, "grouped_outer": 0}, "domain and grouped"),
        ({"predicted": CALLED, "family_outer": 0}, "which this study lacks"),
        ({"output": CALLED}, "--prediction-column"),
    ],
)
def test_a_doubt_is_refused(tmp_path, columns, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, columns)


def test_a_file_with_folds_is_about_those_and_not_the_published_split(tmp_path):
    given = read(tmp_path, {"predicted": CALLED, "grouped_outer": [0, 1, 0, 1]})
    assert (given.setting, given.folds) == ("grouped", [0, 1, 0, 1])


def test_the_influences_give_the_aurocs_real_spread():
    generator, target = np.random.default_rng(0), ByRank(target_for("classes", "1", "01"))
    labels, found = (np.arange(200) < 40).astype(int), []
    for _ in range(300):
        scores = np.round(labels + generator.normal(size=200), 1)
        by_fold, influence, _ = target.scorer.influence(
            labels, np.c_[-scores, scores], np.zeros(200, int)
        )
        found.append((by_fold[0], np.sqrt((influence**2).sum())))
    areas, errors = np.transpose(found)
    assert areas[-1] == pytest.approx(roc_auc_score(labels, scores))
    assert errors.mean() == pytest.approx(areas.std(), rel=0.1)
