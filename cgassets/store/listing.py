"""Keep each study's list of the files that SQL may show."""

from cgassets.files import write_text
from cgassets.store.home import Home
from cgassets.store.planner import Plan, Task, is_intact, make_plan
from cgassets.store.receipts import Receipt
from cgassets.study import Study


def refresh(home: Home, study: Study) -> Plan:
    """Plan, and let SQL see exactly the files that are current."""
    with home.lock(study.name):
        plan = make_plan(home, study)
        listing, files = home.listing(study.name), "\n".join(plan.current_files)
        if not listing.exists() or listing.read_text() != files:  # a full disk stops no query
            write_text(listing, files)
        for task in plan.tasks:
            if task.receipt and task.status != "current":
                _set_damaged_aside(home, task.receipt)
    return plan


def show_fold(home: Home, study: Study, task: Task, replaced: Receipt | None) -> None:
    """Let SQL see a new fold. Planning the whole study after each would take quadratic time, and is
    needed only if SQL still shows what the fold replaces."""
    with home.lock(study.name):
        listing = home.listing(study.name)
        listed = listing.read_text().split() if listing.exists() else []
        if listed and not (replaced and set(replaced.tables) & set(listed)):
            write_text(listing, "\n".join([*listed, *task.published.tables]))
            return
    refresh(home, study)


def _set_damaged_aside(home: Home, receipt: Receipt) -> None:
    """DuckDB opens every file under a view's glob, and one that is cut short fails the query."""
    for artifact in receipt.artifacts.values():
        path = home.tables / artifact.file
        if path.exists() and not is_intact(home, artifact):
            path.replace(path.with_suffix(".damaged"))
