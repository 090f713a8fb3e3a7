import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline

from cgassets.api import InputError, RelativesKFold

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"


def drawn(count, letters=AMINO_ACIDS, length=60):
    random = np.random.default_rng(0)
    return ["".join(random.choice(list(letters), length)) for _ in range(count)]


def folds(splitter, *data, **keys):
    return [(train.tolist(), test.tolist()) for train, test in splitter.split(*data, **keys)]


def test_a_chain_of_shared_domains_is_cut_and_no_training_row_shares_one_with_a_test_row():
    domains = drawn(61)
    links = np.random.default_rng(1).permutation(60)  # row i has the domains links[i] and the next
    proteins = pd.Series([domains[n] + domains[n + 1] for n in links], index=range(100, 160))
    found = folds(RelativesKFold(3), proteins, links % 2)
    assert sorted(row for _, test in found for row in test) == list(range(60))
    for train, test in found:
        assert len(test) >= 15
        apart = np.abs(links[:, None] - links[test]).min(axis=1) > 1
        assert train == np.flatnonzero(apart).tolist()


def test_copies_stay_together_however_they_are_written():
    genes = drawn(10, "ACGT")
    turned = [gene[::-1].translate(str.maketrans("ACGT", "ugca")) for gene in genes]
    for _, test in folds(RelativesKFold(5), genes + turned):
        assert [row + 10 for row in test[:2]] == test[2:]
    odd = [protein + "UOJBZX*" for protein in drawn(4)]
    assert sorted(test for _, test in folds(RelativesKFold(4), odd + odd)) == [[n, n + 4] for n in range(4)]  # fmt: skip


def test_it_serves_scikit_learn_with_classes_or_numbers_and_with_features():
    proteins, splitter = drawn(60), RelativesKFold(3)
    share = np.array([protein.count("A") / 60 for protein in proteins]) + np.arange(60) / 1e4
    rare, words = np.arange(60) < 6, CountVectorizer(analyzer="char")
    assert [rare[test].sum() for _, test in folds(splitter, proteins, rare)] == [2, 2, 2]
    upper = share > np.median(share)
    assert [upper[test].sum() for _, test in folds(splitter, proteins, share)] == [10, 10, 10]

    search = GridSearchCV(make_pipeline(words, Ridge()), {"ridge__alpha": [1e6, 1]}, cv=splitter)
    assert search.fit(proteins, share).best_params_ == {"ridge__alpha": 1}
    by_sequence = cross_validate(make_pipeline(words, RidgeClassifier()), proteins, upper, cv=splitter)  # fmt: skip
    counts = words.fit_transform(proteins)
    by_features = cross_validate(RidgeClassifier(), counts, upper, groups=proteins, cv=splitter)
    assert list(by_features["test_score"]) == list(by_sequence["test_score"])
    frame = pd.DataFrame({"size": 1, "sequence": proteins})
    assert folds(splitter, frame, upper) == folds(splitter, proteins, upper)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([np.ones((9, 4))], "pass the sequences as groups"),
        ([[*drawn(3), np.nan]], "X, row 3: nan is not a sequence"),
        ([drawn(4), [0, 1]], "y has 2 labels, but there are 4"),
        ([drawn(1) * 9], "the 9 sequences make 1"),
    ],
)
def test_wrong_input_is_named(data, message):
    with pytest.raises(InputError, match=message):
        folds(RelativesKFold(2), *data)
