"""`cgassets verify`."""

from collections import defaultdict

from cgassets.commands.status import earlier_release_notice, refresh_all
from cgassets.core.errors import InputError
from cgassets.engine.planner import Plan
from cgassets.pipeline.verification import Evidence, verify
from cgassets.steps.step import Stage
from cgassets.store import parquet
from cgassets.store.home import Home
from cgassets.study.built_in import find_study


def verify_and_show(home: Home, name: str) -> None:
    study = find_study(home, name)
    plan = refresh_all(home, study)[study.name]
    if notice := earlier_release_notice(home, study.name):
        raise InputError(notice)
    for audit, problem in verify(study, read_evidence(home, plan)):
        if problem:  # later audits would build on what is wrong
            raise InputError(f"{study.name} fails the audit of {audit}. {problem}")
        print(f"ok  {audit}")
    pending = (
        f" Pending, and so not audited: {', '.join(plan.pending_models)}."
        if plan.pending_models
        else ""
    )
    print(f"{study.name} is consistent with its evidence.{pending}")


def read_evidence(home: Home, plan: Plan) -> Evidence:
    """The tables behind the manifest. The planner has checked each file against its hash."""
    paths = defaultdict(list)
    for task in plan.tasks:
        if task.step.stage in (Stage.PREDICTION, Stage.REPORT):
            continue
        if (
            task.status != "current" and not plan.is_pending(task.step.model)
        ) or task.status == "damaged":
            raise InputError(
                f"{task.id} is {task.status}. Mend it with: cgassets run {plan.study.name}"
            )
        if not plan.is_pending(task.step.model):
            for table in task.step.writes:
                paths[table].append(home.tables / task.artifact(table).file)
    return {table: parquet.read(files) for table, files in paths.items()}
