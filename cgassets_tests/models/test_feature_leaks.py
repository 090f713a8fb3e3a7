"""On simulated tables."""

import numpy as np
import pandas as pd
import pytest

from cgassets.inputs.feature_table import read_features
from cgassets.models.feature_leaks import find_leaks
from cgassets.models.features import Features

CLASSES = np.arange(200) % 2


def noise(seed=0, genes=200, columns=20):
    return np.random.default_rng(seed).normal(size=(genes, columns))


def leaks(matrix, classes=CLASSES):
    """Each reason, with the numbers of its fair genes."""
    genes, names = list(map(str, range(len(matrix)))), [f"x{n}" for n in range(matrix.shape[1])]
    labels = {gene: f"class {number}" for gene, number in zip(genes, classes, strict=True)}
    found = find_leaks(Features(genes, matrix, names), labels)
    return [(reason, sorted(map(int, fair))) for reason, fair in found]


@pytest.mark.parametrize(
    ("filler", "columns"),
    [
        (np.nan, slice(None)),
        (0, slice(None)),
        (-999, slice(None)),
        (np.nan, 3),
        (-999, 3),
        (1.1, 3),
    ],
)
def test_the_fair_genes_are_those_without_the_telling_gaps(filler, columns):
    matrix, lacking = np.exp(noise()), (np.arange(200) < 100) & (CLASSES == 1)
    matrix[lacking, columns] = filler
    ((reason, fair),) = leaks(matrix)
    assert ('"x3"' if columns == 3 else "no values at all (50 of 200)") in reason
    assert fair == list(np.flatnonzero(~lacking))


def test_a_column_that_few_genes_have_costs_only_those():
    matrix = noise()
    matrix[(np.arange(200) >= 40) | (CLASSES == 0), 3] = np.nan
    assert leaks(matrix)[0][1] == list(np.flatnonzero(np.isnan(matrix[:, 3])))


def test_slight_gaps_in_many_columns_add_up():
    matrix = noise(columns=300)
    matrix[noise(1, columns=300) + 0.15 * np.outer(CLASSES, [1, -1] * 150) > 1] = np.nan
    ((_, fair),) = leaks(matrix)
    assert len(np.unique(np.isnan(matrix[fair]), axis=0)) <= 1


@pytest.mark.parametrize(
    ("column", "classes"),
    [
        (7 - 5 * CLASSES, CLASSES),
        (CLASSES ^ (np.arange(200) < 8), CLASSES),
        (np.arange(200) % 4, CLASSES),
        (noise(1)[:, 0] - 6 * CLASSES, CLASSES),
        (np.arange(200) % 3, np.arange(200) % 3),
        (CLASSES[:24], CLASSES[:24]),
    ],
)
def test_the_label_under_another_name_is_named_and_leaves_no_gene(column, classes):
    matrix = noise(genes=len(classes))
    matrix[:, 5] = column
    ((reason, fair),) = leaks(matrix, classes)
    assert 'the column "x5" is the label' in reason
    assert fair == []


@pytest.mark.parametrize(("genes", "columns"), [(12, 200), (30, 20), (200, 20), (200, 1280)])
def test_strong_honest_features_are_no_leak(genes, columns):
    for seed in range(3):
        matrix = noise(seed, genes, columns) + 2 * CLASSES[:genes, None]
        matrix[:, 0] = matrix[:, 0] > 1
        matrix[:, 1:4] = np.maximum(matrix[:, 1:4], 0)  # true zeros, mostly in one class
        assert leaks(matrix, CLASSES[:genes]) == []


def test_gaps_at_random_seldom_raise_an_alarm():
    tables = (np.where(noise(seed + 100) > 1.5, np.nan, noise(seed)) for seed in range(60))
    assert sum(bool(leaks(matrix)) for matrix in tables) <= 9


def test_where_only_one_class_has_rows_no_fair_comparison_is_left(shared):
    case = shared / "cases/trust/features-one-class"
    labels = pd.read_csv(case / "labels.tsv", sep="\t").set_index("symbol")["label"].to_dict()
    genes = pd.DataFrame({"gene_id": list(labels), "names": [[gene] for gene in labels]})
    ((_, fair),) = find_leaks(read_features(case / "f.tsv", genes)[0], labels)
    assert {labels[gene] for gene in fair} == {"OG"}
