from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import plain
from cgassets.config.protocol import Logistic
from cgassets.core.errors import InputError
from cgassets.models.features import Features, kmer_features
from cgassets.models.learner import Request
from cgassets.models.logistic import LogisticLearner
from cgassets.targets.class_scores import exact_score
from cgassets.targets.two_classes import TwoClasses, best_threshold


@given(st.text("ACGTN", min_size=3, max_size=200))
def test_kmer_frequencies_equal_plain_counting(sequence):
    regions = pd.DataFrame({"gene_id": ["a", "b"], "sequence": ["ACGTA", sequence]})
    assert list(kmer_features(regions, 3, "ACGT").dense[1]) == plain.features("kmer3", sequence)


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 8)), max_size=30))
def test_the_threshold_equals_an_exhaustive_search(genes):
    positive, eighths = map(np.array, zip(*genes, (True, 1), (False, 7), strict=True))
    probability = eighths / 8
    expected = min(
        [*probability, 0, 0.5, 1, np.nextafter(1, 2)],
        key=lambda t: (-exact_score(positive, probability >= t, 2), abs(t - 0.5), t),
    )
    assert best_threshold(positive, probability) == expected


def learner_and_request(width, **settings):
    generator = np.random.default_rng(width)
    matrix, positive = generator.normal(3, 2, (80, width)), np.arange(60) % 3 == 0
    matrix[:60, 0] = 0.1  # constant in training only
    matrix[1] = matrix[0]  # identical genes of opposite classes
    matrix[:60, 1] += positive
    genes = [f"g{i}" for i in range(80)]
    learner = LogisticLearner([Features(genes, matrix)], Logistic(**settings))
    return (
        matrix,
        learner,
        Request(genes[:60], positive, genes[60:], learner.candidates, 0, TwoClasses()),
    )


@pytest.mark.parametrize("width", [2, 40, 59, 60, 500])
def test_probabilities_equal_liblinears(width):
    matrix, learner, request = learner_and_request(width)
    for c, fit in zip(plain.STRENGTHS, learner.fit(request), strict=True):
        expected = plain.liblinear(c, matrix[:60], request.labels, matrix[60:])
        np.testing.assert_allclose(fit.outputs[f"C={c}"], expected, atol=1e-4)


def test_a_fit_that_does_not_converge_is_an_error():
    _, learner, request = learner_and_request(40, max_iterations=1)
    with pytest.raises(InputError, match="did not converge"):
        learner.fit(request)


def test_an_exact_tie_goes_to_the_lower_c():
    _, learner, _ = learner_and_request(2, c=(1, 0.1))
    tenths = [
        {"C=0.1": Fraction(a, 10), "C=1": Fraction(b, 10)} for a, b in ((3, 1), (2, 2), (1, 3))
    ]
    assert learner.rules.choose(tenths).refit == "C=0.1"


@pytest.mark.slow
def test_outer_test_labels_move_no_selection_threshold_or_probability(project):
    project.with_encoders("frozen", "finetuned").compute(until="splits")
    folds = project.sql("SELECT * FROM splits").fillna({"inner_fold": -1})
    given_folds = folds.pivot(index="gene_id", columns="fold", values="inner_fold").add_prefix(
        "grouped_inner_of_"
    )
    given_folds["grouped_outer"] = (given_folds["grouped_inner_of_1"] == -1).astype(int)
    given_folds.to_csv(project.folder / "splits.csv")
    project.configure(splits=project.settings["splits"] | {"path": "splits.csv"}).compute()
    queries = [
        "SELECT * EXCLUDE (label) FROM fold_predictions WHERE fold = {} ORDER BY ALL",
        "SELECT * FROM inner_predictions WHERE fold = {} ORDER BY ALL",
        "SELECT model, candidate, threshold FROM fold_scores WHERE fold = {} ORDER BY ALL",
    ]
    before = {
        (query, fold): project.sql(query.format(fold)) for query in queries for fold in (0, 1)
    }

    tested = set(given_folds.index[given_folds["grouped_outer"] == 0])
    swap = {"OG": "TSG", "TSG": "OG"}
    project.write_labels(
        {
            g.symbol: swap[g.label] if f"symbol:{g.symbol}" in tested else g.label
            for g in project.genes
        }
    )
    assert sum(step.startswith("fold_predictions") for step in project.compute()) == 7

    for query in queries:
        pd.testing.assert_frame_equal(
            project.sql(query.format(0)), before[query, 0], check_exact=True
        )
    assert not project.sql(queries[0].format(1)).equals(
        before[queries[0], 1]
    )  # which trains on them
