"""Materialize what the planner asks for, in this process, on the instance that the UI reads."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

import dagster as dg

from cgassets.defs.assets import Watch, study_assets
from cgassets.defs.instance import open_instance
from cgassets.defs.partitions import partition_key
from cgassets.defs.warehouse import Warehouse
from cgassets.errors import CheckFailed, InputError
from cgassets.graph import Stage
from cgassets.steps.workers import Workers, workers_for
from cgassets.store.home import Home
from cgassets.store.listing import refresh
from cgassets.store.planner import Task
from cgassets.study import Study

QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def run_study(
    home: Home, study: Study, models: Collection[str], watch: Watch, jobs: int
) -> list[InputError]:
    """Stage by stage: the shared steps and the baselines, then each of `models`.

    A model of the user's that cannot run, say for want of its encoder, stays pending and its
    error is returned, as is one that comes after the report. Any other stops the run.
    """
    faults: dict[str, InputError] = {}
    with open_instance(home) as instance, workers_for(home, study, jobs) as workers:
        run = _Run(home, study, instance, workers, study_assets(study, watch, workers))
        for stage in Stage:
            for model in (None, *models):
                try:
                    if model and (lacking := faults.keys() & study.with_foundations([model])):
                        raise InputError(f"It builds on {min(lacking)}.")
                    run.part(stage, model)
                except InputError as fault:
                    if isinstance(fault, CheckFailed) or not (model or stage is Stage.PREDICTION):
                        raise
                    what = f"The model {model} did not run" if model else "Only the report is done"
                    faults.setdefault(model or "", InputError(f"{what}. {fault}"))
                    if not model:
                        break
    return list(faults.values())


@dataclass
class _Run:
    home: Home
    study: Study
    instance: dg.DagsterInstance
    workers: Workers
    assets: dict[str, dg.AssetsDefinition]

    def __post_init__(self) -> None:
        self._plan = refresh(self.home, self.study)

    def part(self, stage: Stage, owner: str | None) -> None:
        """One of the user's models, or else all that is none of them."""

        def due() -> list[Task]:
            tasks = self._plan.due([owner] if owner else [])
            return [t for t in tasks if t.step.stage is stage and owner in (None, t.step.model)]

        self._materialize([[task for task in due() if not task.fold]])
        # Planned anew, since a step that gave the same result again leaves later ones current.
        folds = defaultdict(list)
        for task in due():
            self.workers.start(task.step, task.fold)
            folds[task.fold, tuple(task.step.folds)].append(task)  # a run has one set of partitions
        self._materialize(list(folds.values()))

    def _materialize(self, runs: list[list[Task]]) -> None:
        if not any(runs):
            return
        try:
            for tasks in runs:
                result = dg.materialize(
                    assets=[self.assets[task.step.name] for task in tasks],
                    partition_key=tasks[0].fold and partition_key(tasks[0].fold),
                    instance=self.instance,
                    resources={"warehouse": Warehouse(root=str(self.home.root))},
                    run_config=QUIET,
                    tags={"study": self.study.name},
                    raise_on_error=False,
                )
                _raise_failure(result)
        finally:
            self._plan = refresh(self.home, self.study)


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
