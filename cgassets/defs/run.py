"""Materialize what the planner asks for, in this process, on the instance that the UI reads."""

from collections.abc import Collection
from functools import partial

import dagster as dg

from cgassets.defs.assets import Watch, study_assets
from cgassets.defs.instance import open_instance
from cgassets.defs.partitions import partition_key
from cgassets.defs.warehouse import Warehouse
from cgassets.errors import CheckFailed, InputError
from cgassets.steps.workers import workers_for
from cgassets.store.home import Home
from cgassets.store.planner import Task, make_plan
from cgassets.study import Fold, Study

RESULTS = ":results"  # a part that no model can be named
QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def run_study(
    home: Home, study: Study, models: Collection[str], watch: Watch, jobs: int
) -> list[InputError]:
    """The shared steps and baselines, each of `models`, then the results.

    A model of the user's that cannot run, say for want of its encoder, stays pending and its
    error is returned. Anything else that fails stops the run.
    """
    faults = []
    with open_instance(home) as instance:
        run_part = partial(_run_part, home, study, instance, watch, jobs)
        run_part(None)
        for model in models:
            try:
                run_part(model)
            except CheckFailed:
                raise
            except InputError as fault:
                faults.append(InputError(f"The model {model} did not run. {fault}"))
        run_part(RESULTS)
    return faults


def _run_part(
    home: Home,
    study: Study,
    instance: dg.DagsterInstance,
    watch: Watch,
    jobs: int,
    part: str | None,
) -> None:
    def is_due(task: Task) -> bool:
        owner = task.step.model if task.step.model in study.models else None
        return task.status != "current" and part == (
            RESULTS if task.step.group == "results" else owner
        )

    with workers_for(home, study, jobs) as workers:
        assets = study_assets(study, watch, workers)

        def materialize(tasks: list[Task], fold: Fold | None) -> None:
            if selection := [assets[task.step.name] for task in tasks if task.fold == fold]:
                result = dg.materialize(
                    assets=selection,
                    partition_key=partition_key(fold) if fold else None,
                    instance=instance,
                    resources={"warehouse": Warehouse(root=str(home.root))},
                    run_config=QUIET,
                    tags={"study": study.name},
                    raise_on_error=False,
                )
                _raise_failure(result)

        materialize([*filter(is_due, make_plan(home, study).tasks)], None)
        # Planned anew, since a step that gave the same result again leaves later ones current.
        folds = [task for task in make_plan(home, study).tasks if task.fold and is_due(task)]
        for task in folds:
            workers.start(task.step, task.fold)
        for fold in study.folds:
            materialize(folds, fold)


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
