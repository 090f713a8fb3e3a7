"""The order in which a run takes a study's tasks, and what it goes on without."""

from collections.abc import Callable, Collection, Iterator

from cgassets.core.errors import InputError, StepCrashed
from cgassets.engine.executors import Executor
from cgassets.engine.listing import refresh
from cgassets.steps.step import Stage
from cgassets.steps.task import Task
from cgassets.tables import FINAL_MODELS, SET_ASIDE_PREDICTIONS


class Scheduler:
    """Runs what is due for `models`. `perform` does one task, and tells whoever is watching."""

    def __init__(
        self, executor: Executor, models: Collection[str], perform: Callable[[Task], None]
    ) -> None:
        self._executor, self._models, self._perform = executor, models, perform
        self._study = executor.study
        self._plan = refresh(executor.home, self._study)

    def run(self) -> list[InputError]:
        """Run the stages in turn: in each, the shared steps and baselines, then each model.

        A model of the user's that fails once its inputs are read stays pending, and its error is
        returned. So is an error in a final model or its predictions. Any other stops the run.
        """
        faults: dict[str, InputError] = {}
        self._require_suitable_models()
        for stage, model in self._parts():
            if stage is Stage.PREDICTION and "" in faults:
                continue
            if stage is Stage.RESULTS and not model:
                self._start_results()
            try:
                if model and (lacking := faults.keys() & self._study.with_dependencies([model])):
                    raise InputError(f"It builds on {min(lacking)}.")
                self._run_part(stage, model)
            except (InputError, StepCrashed) as fault:
                if stage is Stage.INPUTS or (not model and stage is not Stage.PREDICTION):
                    raise
                what = f"The model {model} did not run" if model else "Only the report is done"
                faults.setdefault(model or "", InputError(f"{what}. {fault}"))
        return list(faults.values())

    def _require_suitable_models(self) -> None:
        """Refuse a model that cannot serve the study, if one of its kind's own steps is due."""
        due = self._plan.due(self._models)
        preparing = {t.step.model for t in due if t.step.stage <= Stage.EVALUATION and not t.fold}
        for name, model in self._study.declared_models.items():
            if name in preparing:
                model.require_suitable(name)

    def _parts(self) -> Iterator[tuple[Stage, str | None]]:
        """Yield each stage with None for its shared part, and then with each model."""
        at_risk = {
            (task.step.stage, task.step.model)
            for task in self._plan.due(self._models)
            if task.step.uses_accelerator and task.step.writes[0] is not SET_ASIDE_PREDICTIONS
        }
        for stage in Stage:
            yield stage, None
            first = next((model for model in self._models if (stage, model) in at_risk), None)
            for model in self._models:
                if model == first:  # an encoder can have the process killed for memory
                    yield from ((Stage.RESULTS, None), (Stage.REPORT, None))
                yield stage, model

    def _run_part(self, stage: Stage, owner: str | None) -> None:
        """Run one of the user's models, or else all that is none of them."""
        for in_folds in (False, True):
            tasks = [
                task
                for task in self._plan.due([owner] if owner else [])
                if task.step.stage is stage
                and owner in (None, task.step.model)
                and bool(task.fold) == in_folds
            ]
            if not tasks:
                continue
            try:
                self._executor.start_ready([task for task in tasks if task.fold])
                for task in tasks:
                    self._perform(task)
            finally:
                # Planned anew, since a step that gave the same result leaves later ones current.
                self._plan = refresh(self._executor.home, self._study)

    def _start_results(self) -> None:
        """Give any workers the results, and after them the final models, which so delay nothing."""
        due = [t for t in self._plan.due(self._models) if not self._plan.is_pending(t.step.model)]
        self._executor.start_ready([task for task in due if task.step.stage is Stage.RESULTS])
        finals = (task for task in due if task.step.writes[0] is FINAL_MODELS)
        self._executor.start_ready([task for task in finals if not task.step.uses_accelerator])
