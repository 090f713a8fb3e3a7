"""A new rule for relatives and a new setting each take one file and one registration."""

import numpy as np
import pytest

from cgassets import api
from cgassets.folds.settings import BUILT_IN_SETTINGS
from cgassets.relatives import search
from cgassets_tests.folds.toy_setting import Tails
from cgassets_tests.relatives.toy_finder import SameTail


@pytest.mark.slow
def test_a_toy_finder_links_and_a_toy_setting_splits_reports_and_verifies(project, monkeypatch):
    usual = search.finders_for
    monkeypatch.setattr(
        search, "finders_for", lambda *given: [*usual(*given), ("tail", SameTail())]
    )
    monkeypatch.setitem(BUILT_IN_SETTINGS, "tails", Tails())
    letters = np.random.default_rng(0).choice(list("ACDEFGHIKLMNPQRSTVWY"), (48, 60))
    letters[1::2, -5:] = letters[::2, -5:]
    rows = (
        f"p{n:02},{''.join(own)},{'OG' if n // 2 % 2 else 'TSG'}\n" for n, own in enumerate(letters)
    )
    project.write("proteins.csv", "id,sequence,label\n" + "".join(rows))
    del project.settings["reference"]
    splits = project.settings["splits"] | {"settings": ["grouped", "tails"]}
    project.configure(labels=[{"path": "proteins.csv"}], splits=splits).compute(until=None)

    results = api.load(project.path)
    linked = results["alignments"].query("query != target")
    assert len(linked) == 48 and set(linked["method"]) == {"tail"}
    leaking = results["leakage"].groupby("setting")["hit_gene_id"].count()
    assert leaking["tails"] == 0 < leaking["grouped"]
    assert "with one tail are kept in one fold" in results.report.read_text()
    assert project.cli("verify", "mine")[1] is None
