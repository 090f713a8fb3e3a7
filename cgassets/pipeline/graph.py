"""All the steps of a study, in order."""

from cgassets.pipeline.declaring import with_target
from cgassets.pipeline.fitting import evaluation_steps, final_steps
from cgassets.pipeline.labels import label_steps
from cgassets.pipeline.outside_genes import external_steps, set_aside_steps
from cgassets.pipeline.reading import reading_steps
from cgassets.pipeline.relatives import relative_steps
from cgassets.pipeline.report import report_step
from cgassets.pipeline.results import result_steps
from cgassets.pipeline.sequences import sequence_steps
from cgassets.pipeline.splits import split_steps
from cgassets.steps.step import Stage, Step
from cgassets.study import Study

TOPICS = (label_steps, sequence_steps, reading_steps, relative_steps, split_steps, evaluation_steps)


def steps_of(study: Study) -> dict[str, Step]:
    """Return every step by name, each after those that it reads."""
    steps = [step for topic in TOPICS for step in topic(study)]
    steps.sort(key=lambda step: step.stage)  # a model's own file is checked before any work
    if study.external:  # then the results need the final models
        steps += [*final_steps(study, Stage.EVALUATION), *external_steps(study)]
    steps += result_steps(study, steps)
    if not study.external:
        steps += final_steps(study, Stage.PREDICTION)
    if study.score_set_aside:
        steps += set_aside_steps(study)
    steps.append(report_step(study, steps))
    return {step.name: with_target(step, study) for step in steps}
