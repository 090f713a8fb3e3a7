"""Materialize what the planner asks for, in this process, on the instance that the UI reads."""

from collections.abc import Collection

import dagster as dg

from cgassets.defs.assets import Watch, study_assets
from cgassets.defs.instance import open_instance
from cgassets.defs.partitions import partition_key
from cgassets.defs.warehouse import Warehouse
from cgassets.errors import CheckFailed, InputError
from cgassets.store.home import Home
from cgassets.store.planner import Task, make_plan
from cgassets.study import Study

QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def run_study(home: Home, study: Study, models: Collection[str], watch: Watch) -> list[InputError]:
    """The shared steps and baselines, each of `models`, then the results.

    A model of the user's that cannot run, say for want of its encoder, stays pending and its
    error is returned. Anything else that fails stops the run.
    """
    assets, warehouse = study_assets(study, watch), Warehouse(root=str(home.root))

    def owner(task: Task) -> str | None:
        own = task.step.model if task.step.model in study.models else None
        return ":results" if task.step.group == "results" else own

    def materialize(part: str | None) -> None:
        for per_fold in (False, True):
            # Planned anew, since a step that gave the same result again leaves later ones current.
            tasks = [
                t
                for t in make_plan(home, study).tasks
                if owner(t) == part and t.status != "current"
            ]
            for fold in study.folds if per_fold else [None]:
                if selection := [assets[task.step.name] for task in tasks if task.fold == fold]:
                    _raise_failure(
                        dg.materialize(
                            assets=selection,
                            partition_key=partition_key(fold) if fold else None,
                            instance=instance,
                            resources={"warehouse": warehouse},
                            run_config=QUIET,
                            tags={"study": study.name},
                            raise_on_error=False,
                        )
                    )

    faults = []
    with open_instance(home) as instance:
        materialize(None)
        for model in models:
            try:
                materialize(model)
            except CheckFailed:
                raise
            except InputError as fault:
                faults.append(InputError(f"The model {model} did not run. {fault}"))
        materialize(":results")
    return faults


def _raise_failure(result: dg.ExecuteInProcessResult) -> None:
    if result.success:
        return
    for check in result.get_asset_check_evaluations():
        if not check.passed:
            asset = check.asset_key.to_user_string()
            raise CheckFailed(
                check.check_name,
                f"{check.description}\nThe check {check.check_name} failed, so {asset} was not "
                "published.",
            )
    for event in result.get_step_failure_events():
        failure = event.step_failure_data
        if failure.user_failure_data:
            raise InputError(failure.user_failure_data.description)
        if failure.error and failure.error.cls_name != "DagsterExecutionInterruptedError":
            raise RuntimeError(failure.error.to_string())
    raise KeyboardInterrupt
