"""From the label files to the audited cohort."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from cgassets import tables
from cgassets.config.labels import LabelSource
from cgassets.pipeline.declaring import (
    carried_sequences,
    kept_classes,
)
from cgassets.steps.step import (
    Config,
    Stage,
    Step,
    outputs_of,
)
from cgassets.study import Study

if TYPE_CHECKING:
    import pandas as pd

    from cgassets.inputs.labels.classes import LabelRules
    from cgassets.steps.context import Outputs, StepContext


def label_steps(study: Study) -> Iterator[Step]:
    """Yield the steps that read the labels and audit them."""
    step, read = (
        partial(Step, group="labels", stage=Stage.INPUTS),
        (tables.LABEL_RECORDS, tables.LABEL_SOURCES),
    )
    config = Config(positive=study.positive, negative=study.negative, labels=study.labels)
    config |= carried_sequences(study) | kept_classes(study)
    if study.splits.published_folds > 1:
        config["published_folds"] = study.splits.published_folds
    if study.variants:
        config["variants"] = True
    yield step(read, label_records, 4, config=config)
    yield step((tables.COHORT, tables.EXCLUSIONS), cohort, 3, reads=outputs_of(*read))


def label_records(context: StepContext) -> Outputs:
    """One row per row of the label files, as parsed and as written, and each file's hash."""
    records, sources = read_sources(context, context.config.labels, label_rules(context))
    return {tables.LABEL_RECORDS: records, tables.LABEL_SOURCES: sources}


def cohort(context: StepContext) -> Outputs:
    """One row per identity group. One with an exclusive role is eligible; others say why not."""
    from cgassets.inputs.labels.audit import audit, set_aside

    table = audit(context.read(tables.LABEL_RECORDS), context.read(tables.LABEL_SOURCES))
    counted = table["status"]
    if context.config.get("target") != "number":
        counted = table["label"].fillna(counted)
    context.notes |= {str(name): int(genes) for name, genes in counted.value_counts().items()}
    return {tables.COHORT: table, tables.EXCLUSIONS: set_aside(table)}


def label_rules(context: StepContext) -> LabelRules:
    """Return those of the step's keys that say what its labels may be."""
    from cgassets.inputs.labels.classes import LabelRules

    config = context.config
    return LabelRules(**{key: config[key] for key in LabelRules._fields if key in config})


def read_sources(
    context: StepContext, sources: Sequence[LabelSource], rules: LabelRules
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the tables `label_records` and `label_sources` of these sources."""
    from cgassets.inputs.labels.sources import read_labels
    from cgassets.steps import invariants

    files = [(source, context.file(source.path, source.sha256)) for source in sources]
    for source, path in files:
        pinned = {f"SHA-256 of {path.name}": source.sha256} if source.sha256 else {}
        context.check("hashes", invariants.file_has_hash(path, source.sha256), **pinned)
    return read_labels(files, rules, with_sequences="carried" in context.config)
