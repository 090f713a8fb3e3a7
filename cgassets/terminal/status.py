"""`cgassets status`, and the refresh with which every command starts."""

import sys
from collections import Counter

from rich.console import Console
from rich.table import Table

from cgassets.store.database import write_views
from cgassets.store.home import Home
from cgassets.store.listing import refresh
from cgassets.store.planner import Plan
from cgassets.studies import find_study

COLOURS = {"current": "green", "missing": "yellow", "outdated": "yellow", "damaged": "red"}


def refresh_all(home: Home) -> dict[str, Plan]:
    """Bring SQL's idea of what is current up to date, for every study that loads."""
    studies, faults = home.load_studies()
    for fault in faults:
        print(
            f"warning: a study keeps its last results, as it does not load. {fault}",
            file=sys.stderr,
        )
    plans = {name: refresh(home, study) for name, study in studies.items()}
    if plans:
        write_views(home)
    return plans


def show_status(home: Home, name: str | None) -> None:
    chosen = find_study(home, name).name if name else None
    plans, console = refresh_all(home), Console(highlight=False)
    if not plans:
        console.print(f"No study in {home.root} yet. Try: cgassets run demo", markup=False)
    for plan in [plans[chosen]] if chosen else plans.values():
        title = plan.study.name + (" (synthetic)" if plan.study.synthetic else "")
        table = Table(title, "state", box=None, pad_edge=False)
        for step, tasks in plan.by_step.items():
            counts = Counter(task.status for task in tasks)
            states = [
                f"[{COLOURS[state]}]{f'{count} ' if len(tasks) > 1 else ''}{state}[/]"
                for state, count in counts.items()
            ]
            table.add_row(step.replace(".", "/"), ", ".join(states))
        console.print(table)
        left = len(plan.due(plan.study.runnable_models))
        console.print(f"To compute {left} more: cgassets run {plan.study.name}\n" if left else "")
