"""`cgassets status`, and the refresh with which every command starts."""

import sys
from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from rich.console import Console
from rich.table import Table
from rich.text import Text

from cgassets.core.errors import InputError
from cgassets.defs.mirror import update_dagster
from cgassets.defs.suite_mirror import update_suites
from cgassets.engine.causes import why_outdated
from cgassets.engine.listing import refresh
from cgassets.engine.planner import Plan, local_files
from cgassets.engine.suites import suites_among
from cgassets.steps.task import Task
from cgassets.store.database import write_views
from cgassets.store.home import Home
from cgassets.store.receipts import Receipt
from cgassets.study import Study
from cgassets.study.built_in import find_study
from cgassets.study.registry import load_studies, study_file

MOST_CAUSES = 3


def refresh_all(home: Home, *given: Study) -> dict[str, Plan]:
    """Bring SQL and Dagster's record up to date. Return the plan of each study that loads.

    `given` are loaded already, perhaps from files that a read-only home cannot remember.
    """
    studies, faults = load_studies(home)
    studies |= {study.name: study for study in given}
    for name, fault in faults.items():
        print(
            f"warning: {name} keeps its last results, as it does not load. {fault}", file=sys.stderr
        )
    plans = {name: refresh(home, study) for name, study in studies.items()}
    if home.is_read_only:
        return plans
    try:
        if home.current.exists():
            write_views(home)
    except InputError as error:
        print(f"warning: {error}", file=sys.stderr)
    try:
        try:
            update_dagster(home, plans, faults)
        finally:  # SQL must not show an outdated suite, whatever became of the record
            update_suites(home, plans)
    except (InputError, OSError) as error:  # a full disk stops no query
        print(f"warning: the UI may show an earlier state. {error}", file=sys.stderr)
    return plans


def earlier_release_notice(home: Home, name: str) -> str | None:
    if not home.earlier_release_mark(name).exists():
        return None
    return (
        f"The results of {name} are from an earlier release, and this one may answer differently. "
        f"To redo only what changed: cgassets run {name}"
    )


def show_status(home: Home, name: str | None) -> None:
    """Print a line for each study and suite, or for each step of the named study."""
    is_suite = any(name == one.suite for one in load_studies(home)[0].values()) if name else False
    study = find_study(home, name) if name and not is_suite else None
    plans = refresh_all(home, study) if study else refresh_all(home)
    if study:
        Console(highlight=False, width=None if sys.stdout.isatty() else 10_000).print(
            _steps(plans[study.name])
        )
        print(f"\n{_in_one_line(plans[study.name])}")
        return
    suites = suites_among(home, plans)
    names = sorted({*plans, *suites, *home.listed_studies()})
    if name:
        names = [name, *suites[name].plans]
    if not names:
        print(f"No study in {home.root} yet. Try: cgassets run demo")
    for known in names:
        if known in plans:
            line = _in_one_line(plans[known])
        elif known in suites:
            line = suites[known].in_one_line()
        else:
            line = "Its last results are in SQL, but its study file does not load. "
            line += earlier_release_notice(home, known) or ""
        print(f"{known:{max(map(len, names))}}  {line.strip()}")


def _in_one_line(plan: Plan) -> str:
    """Return the report's date and answer if that is current, and what is left to do."""
    home, study, report = plan.home, plan.study, plan.task("report")
    parts = []
    if report.status == "current":
        synthetic = "(synthetic) " if study.synthetic else ""
        parts.append(
            f"{_date(home, report.published)}  {synthetic}{report.published.notes['answer']}"
        )
    if not study_file(home, study.name):
        parts.append(
            f"Its file is gone or renamed, so {study.name} is as that file last described it."
        )
    named = (path for step in plan.steps.values() for _, path in local_files(step.hashed_config))
    if absent := dict.fromkeys(path.name for path in named if not path.exists()):
        parts.append(f"Out of reach: {', '.join(absent)}.")
    if notice := earlier_release_notice(home, study.name):
        parts.append(notice)
    elif due := plan.due(study.runnable_models):
        if report.status != "current":
            parts.append("Its answer is outdated." if report.receipt else "No answer yet.")
        parts.append(f"To compute {_counts(due)}: cgassets run {study.name}")
    return " ".join(parts)


def _date(home: Home, receipt: Receipt) -> str:
    """Return the local day of a result. Without one in the receipt, it is that of its file."""
    time = receipt.written or datetime.fromtimestamp(
        (home.tables / receipt.tables[0]).stat().st_mtime
    )
    return f"{time.astimezone():%Y-%m-%d}"


def _counts(tasks: Sequence[Task]) -> str:
    """Return a text such as "2 missing, 1 outdated"."""
    counts = Counter(task.status for task in tasks)
    return ", ".join(f"{count} {status}" for status, count in counts.items())


def _steps(plan: Plan) -> Table:
    """Return a row per step, with its tasks' states and why any is outdated."""
    table = Table(plan.study.name, "state", "", box=None, pad_edge=False)
    for step, tasks in plan.by_step.items():
        statuses = {task.status for task in tasks}
        colour = (
            "red" if "damaged" in statuses else "green" if statuses == {"current"} else "yellow"
        )
        state = _counts(tasks) if len(tasks) > 1 else tasks[0].status
        causes = list(dict.fromkeys(cause for task in tasks for cause in why_outdated(task)))
        if len(causes) > MOST_CAUSES:
            causes[MOST_CAUSES:] = [f"and {len(causes) - MOST_CAUSES} more"]
        table.add_row(step.replace(".", "/"), Text(state, colour), Text("; ".join(causes)))
    return table
