"""The order in which a run takes a study's tasks, and what it goes on without."""

from collections.abc import Callable, Collection, Iterator, Mapping

from cgassets.core.errors import InputError, StepCrashed
from cgassets.engine.executors import Executor
from cgassets.engine.listing import refresh
from cgassets.engine.planner import Plan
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
        self.faults: dict[str, InputError] = {}  # by model, or by "" for the shared predictions

    def run(self) -> list[InputError]:
        """Run all of `turns`, and return the errors that the run went on without."""
        for _ in self.turns():
            pass
        return list(self.faults.values())

    def turns(self) -> Iterator[None]:
        """Run the stages in order: in each, the shared steps and baselines, then each model.

        It yields once the inputs are read, and whenever it has queued work that it would next
        wait for. Another study can then take a turn.

        A model of the user's that fails once its inputs are read stays pending, and its error is
        kept in `faults`, as is one in a final model or its predictions. Any other stops the run.
        """
        faults = self.faults
        self._require_suitable_models()
        for stage, model in self._parts():
            if stage is Stage.PREDICTION and "" in faults:
                continue
            if stage is Stage.EVALUATION and not model:
                yield  # the number of workers depends on the largest cohort
            if stage is Stage.RESULTS and not model:
                self._start_results()
                yield from self._give_way()
            try:
                if model and (lacking := faults.keys() & self._study.with_dependencies([model])):
                    raise InputError(f"It builds on {min(lacking)}.")
                yield from self._run_part(stage, model)
            except (InputError, StepCrashed) as fault:
                if stage is Stage.INPUTS or (not model and stage is not Stage.PREDICTION):
                    raise
                what = f"The model {model} did not run" if model else "Only the report is done"
                faults.setdefault(model or "", InputError(f"{what}. {fault}"))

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

    def _run_part(self, stage: Stage, owner: str | None) -> Iterator[None]:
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
                if in_folds:
                    yield from self._give_way()
                for task in tasks:
                    if task.step.uses_accelerator and not in_folds:  # a cluster takes it as a job
                        now = Plan(self._executor.home, self._study).task(task.step.name)
                        self._executor.start_ready([now])
                        yield from self._give_way()
                    self._perform(task)
            finally:
                # Planned anew, since a step that gave the same result leaves later ones current.
                self._plan = refresh(self._executor.home, self._study)

    def _give_way(self) -> Iterator[None]:
        """Yield if work is under way elsewhere."""
        if self._executor.is_busy:
            yield

    def _start_results(self) -> None:
        """Give any workers the results, and after them the final models, which so delay nothing."""
        due = [t for t in self._plan.due(self._models) if not self._plan.is_pending(t.step.model)]
        self._executor.start_ready([task for task in due if task.step.stage is Stage.RESULTS])
        finals = (task for task in due if task.step.writes[0] is FINAL_MODELS)
        self._executor.start_ready([task for task in finals if not task.step.uses_accelerator])


def take_turns(schedulers: Mapping[str, Scheduler]) -> dict[str, list[Exception]]:
    """Run several studies side by side, and return each one's errors. None stops another.

    Each queues its folds before any waits for its own, so the workers always have some to fit.
    """
    unfinished = {name: scheduler.turns() for name, scheduler in schedulers.items()}
    stopped: dict[str, list[Exception]] = {name: [] for name in schedulers}
    while unfinished:
        for name in list(unfinished):
            try:
                next(unfinished[name])
            except StopIteration:
                del unfinished[name]
            except (InputError, StepCrashed) as fault:
                del unfinished[name]
                stopped[name].append(fault)
    return {name: [*one.faults.values(), *stopped[name]] for name, one in schedulers.items()}
