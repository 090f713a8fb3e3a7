"""Each step's declaration. They are light to import, so that the planner needs no pandas."""

from cgassets.pipeline.graph.data import data_steps, with_target
from cgassets.pipeline.graph.evaluation import evaluation_steps, final_steps
from cgassets.pipeline.graph.prediction import external_steps, set_aside_steps
from cgassets.pipeline.graph.results import report_step, result_steps
from cgassets.steps.step import Stage, Step
from cgassets.study import Study


def steps_of(study: Study) -> dict[str, Step]:
    """Return every step by name, each after those that it reads."""
    steps = [*data_steps(study), *evaluation_steps(study)]
    if study.external:  # then the results need the final models
        steps += [*final_steps(study, Stage.EVALUATION), *external_steps(study)]
    steps += result_steps(study, steps)
    if not study.external:
        steps += final_steps(study, Stage.PREDICTION)
    if study.score_set_aside:
        steps += set_aside_steps(study)
    steps.append(report_step(study, steps))
    return {step.name: with_target(step, study) for step in steps}
