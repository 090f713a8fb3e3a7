import numpy as np
import pytest
from sklearn.model_selection import StratifiedGroupKFold

from cgassets.folds.dealing import QuickStratifiedGroupKFold


@pytest.mark.parametrize("seed", range(12))
def test_the_quick_folds_are_those_of_scikit_learn(seed, monkeypatch):
    # It overrides a private method, which a later scikit-learn might no longer call.
    calls, override = [], QuickStratifiedGroupKFold._find_best_fold
    monkeypatch.setattr(QuickStratifiedGroupKFold, "_find_best_fold", lambda *a, **k: calls.append(1) or override(*a, **k))  # fmt: skip
    generator = np.random.default_rng(seed)
    classes, folds = [2, 3, 10][seed % 3], [2, 3, 5, 20][seed % 4]
    labels, groups = generator.integers(classes, size=400), generator.zipf(1.2, 400) % 300
    ours, theirs = (
        [list(test) for _, test in splitter(folds, shuffle=True, random_state=seed).split(labels, labels, groups)]
        for splitter in (QuickStratifiedGroupKFold, StratifiedGroupKFold)
    )  # fmt: skip
    assert ours == theirs
    assert len(calls) == len(set(groups))
