"""Keep SQL and Dagster's record in step with each suite. Only a change imports Dagster."""

from collections.abc import Mapping
from pathlib import Path

from cgassets.engine.planner import Plan
from cgassets.engine.suites import Suite, refresh_suite, suites_among
from cgassets.store.home import Home


def note_file(home: Home, suite: str) -> Path:
    """Return the file that says which state of the suite Dagster was last given."""
    return home.dagster_notes / f"{suite}.suite"


def note_of(suite: Suite) -> str:
    return f"{suite.status} {suite.fingerprint}"


def update_suites(home: Home, plans: Mapping[str, Plan]) -> dict[str, Suite]:
    """Return the home's suites, given the plans of all its studies, and bring both up to date."""
    suites = suites_among(home, plans)
    for suite in suites.values():
        refresh_suite(suite)
    if home.is_read_only or not home.has_run_history:
        return suites
    noted = {file.stem: file.read_text() for file in home.dagster_notes.glob("*.suite")}
    behind = [
        suite
        for suite in ({name: Suite(home, name, {}) for name in noted} | suites).values()
        if noted.get(suite.name) != (note_of(suite) if suite.receipt else None)
        and not any(map(home.is_running, suite.plans))
    ]
    if behind:
        from cgassets.defs.instance import open_instance
        from cgassets.defs.suites import record_suite

        with open_instance(home) as instance:
            for suite in behind:
                record_suite(instance, suite)
    return suites
