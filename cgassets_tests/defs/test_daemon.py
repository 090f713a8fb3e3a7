"""The daemon's look at backfills."""

from types import SimpleNamespace

from cgassets.defs.adapter import daemon


def test_the_definitions_are_fetched_before_each_new_backfill_and_only_then(monkeypatch):
    done = []
    monkeypatch.setattr(daemon, "_seen_backfills", set())
    monkeypatch.setattr(daemon, "execute_backfill_jobs", lambda *_: done.append("advance"))
    workspace = SimpleNamespace(refresh_workspace=lambda: done.append("fetch"))
    for names in ("a", "a", "ab"):
        jobs = [SimpleNamespace(backfill_id=name) for name in names]
        daemon.execute_with_current_assets(workspace, None, jobs)
    assert done == ["fetch", "advance", "advance", "fetch", "advance"]
