"""Keep each study's list of the files that SQL may show."""

from contextlib import suppress

from cgassets.core.files import stamp, write_text
from cgassets.engine.planner import Plan, make_plan
from cgassets.steps.task import Task
from cgassets.store.home import Home
from cgassets.store.receipts import Receipt, write_receipt
from cgassets.store.report_banner import EARLIER_RELEASE, OUTDATED, set_banner
from cgassets.study import Study


def refresh(home: Home, study: Study) -> Plan:
    """Return the study's plan, and let SQL see exactly the files that are current.

    An earlier release's results are the exception. They all stay in view, marked, until the study
    is run, since only a run can tell which of them this release would compute differently.
    """
    if home.is_read_only:
        return make_plan(home, study)
    with home.lock(study.name):
        plan = make_plan(home, study)
        listed, mark = home.listed_files(study.name), home.earlier_release_mark(study.name)
        for task in plan.tasks:
            if task.status == "current":
                _restamp(home, study, task)
            elif task.receipt:
                _set_damaged_aside(home, task.receipt)
                _remember_edits(home, study, task, task.receipt)
        if is_earlier := _lists_an_earlier_release(plan, set(listed)):
            _write_listing(home, study, [file for file in listed if (home.tables / file).exists()])
            mark.touch()
        else:
            _write_listing(home, study, plan.current_files)
            mark.unlink(missing_ok=True)
        restored = _mark_report(plan, is_earlier=is_earlier)
    return refresh(home, study) if restored else plan


def files_in_view(home: Home, name: str, plan: Plan | None) -> list[str]:
    """Return the files that SQL may show of a study. `plan` is None if it does not load.

    The list of a read-only home cannot follow an edit, so there the plan itself decides.
    """
    if plan and home.is_read_only and not home.earlier_release_mark(name).exists():
        return plan.current_files
    return home.listed_files(name)


def _mark_report(plan: Plan, *, is_earlier: bool) -> bool:
    """Give an outdated report a banner. Return whether an undone edit took one off."""
    task, path = plan.task("report"), plan.home.report(plan.study.name)
    with suppress(OSError):  # a full disk stops no query
        if is_earlier or task.status in ("outdated", "missing"):
            set_banner(path, EARLIER_RELEASE if is_earlier else OUTDATED)
        elif task.status == "damaged":
            return set_banner(path, None)
    return False


def show_new_result(home: Home, study: Study, task: Task, replaced: Receipt | None) -> None:
    """Let SQL see a task that was just published, and no longer what that outdates."""
    with home.lock(study.name):
        listed = home.listed_files(study.name)
        if home.earlier_release_mark(study.name).exists():
            _write_listing(home, study, [])  # the run has begun, and the releases must not mix
        elif task.fold and listed and not (replaced and set(replaced.tables) & set(listed)):
            # Planning the whole study after each new fold would take quadratic time.
            _write_listing(home, study, [*listed, *task.published.tables])
            return
    refresh(home, study)


def _write_listing(home: Home, study: Study, files: list[str]) -> None:
    # Only if it changes, so that a full disk stops no query.
    if not home.listing(study.name).exists() or files != home.listed_files(study.name):
        write_text(home.listing(study.name), "\n".join(files))


def _lists_an_earlier_release(plan: Plan, listed: set[str]) -> bool:
    return any(
        task.receipt.version != task.step.version and not listed.isdisjoint(task.receipt.tables)
        for task in plan.tasks
        if task.receipt
    )


def _set_damaged_aside(home: Home, receipt: Receipt) -> None:
    """DuckDB opens every file under a view's glob, and one that is cut short fails the query."""
    for artifact in receipt.artifacts.values():
        path = home.tables / artifact.file
        if path.exists() and not artifact.is_intact(home.tables):
            path.replace(path.with_suffix(".damaged"))


def _restamp(home: Home, study: Study, task: Task) -> None:
    """Record where a current task's files now are, so that a moved one is hashed only once."""
    receipt = task.published
    files = {
        name: was.model_copy(update={"stamp": stamp(home.root / name)})
        for name, was in receipt.files.items()
    }
    _amend_receipt(home, study, task, sources=task.sources, files=files, edited={})


def _remember_edits(home: Home, study: Study, task: Task, receipt: Receipt) -> None:
    """Record which of a task's files have other content now, in case they go out of reach."""
    edited = {
        key: now
        for key, now in (receipt.edited | (task.sources or {})).items()
        if key in receipt.sources and now.sha256 != receipt.sources[key].sha256
    }
    _amend_receipt(home, study, task, edited=edited)


def _amend_receipt(home: Home, study: Study, task: Task, **fields: object) -> None:
    if task.receipt and any(getattr(task.receipt, name) != fields[name] for name in fields):
        task.receipt = task.receipt.model_copy(update=fields)
        with suppress(OSError):  # a full disk stops no query
            write_receipt(home.receipt(study.name, task.id), task.receipt)
