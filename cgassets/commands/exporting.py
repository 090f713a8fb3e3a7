"""`cgassets export`."""

import shlex
from pathlib import Path

from cgassets.engine.exporting import export_study
from cgassets.store.database import write_views
from cgassets.store.home import Home
from cgassets.study.built_in import find_study


def export_and_show(home: Home, name: str, folder: Path) -> None:
    """Write a study as a home of its own, and say what it holds and how to use it."""
    plan = export_study(home, find_study(home, name), folder)
    write_views(plan.home)
    print(f"Wrote {plan.name} to {folder}: its sequences, labels, results, models and report.")
    if plan.pending_models:
        print(f"Pending, and so without results: {', '.join(plan.pending_models)}.")
    print(f"To use it: CGASSETS_HOME={shlex.quote(str(folder))} cgassets predict {plan.name} FILE")
