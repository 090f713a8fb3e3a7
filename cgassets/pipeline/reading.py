"""The step that says what was read."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cgassets import tables
from cgassets.pipeline.labels import label_steps
from cgassets.pipeline.sequences import sequence_steps
from cgassets.steps.step import Config, Stage, Step, main_tables, outputs_of, sequence_table
from cgassets.study import Study

if TYPE_CHECKING:
    from cgassets.steps.context import Outputs, StepContext


def reading_steps(study: Study) -> Iterator[Step]:
    """Yield the step that follows the labels and the sequences."""
    earlier = (*label_steps(study), *sequence_steps(study))
    reads = outputs_of(tables.LABEL_RECORDS, tables.LABEL_SOURCES)
    reads += main_tables(tables.COHORT, sequence_table(study.main_input))
    reads += [
        (step.name, tables.EXCLUSIONS) for step in earlier if tables.EXCLUSIONS in step.writes
    ]
    config = Config(input=study.main_input, variants=study.variants)
    yield Step((tables.READING,), reading, 1, "sequences", reads, config, stage=Stage.INPUTS)


def reading(context: StepContext) -> Outputs:
    """One row per sentence on the columns that were taken, the counts and what was set aside."""
    import pandas as pd

    from cgassets.inputs.reading import WhatWasRead

    read = WhatWasRead(
        records=context.read(tables.LABEL_RECORDS),
        sources=context.read(tables.LABEL_SOURCES),
        cohort=context.read(tables.COHORT),
        exclusions=context.read(tables.EXCLUSIONS),
        sequences=context.read_input(context.config.input),
        input=context.config.input,
        variants=context.config.variants,
    )
    return {
        tables.READING: pd.DataFrame(enumerate(read.sentences()), columns=["position", "sentence"])
    }
