"""What the declarations of several steps share."""

from dataclasses import replace

from cgassets import tables
from cgassets.steps.step import Config, Reads, Step, main_tables
from cgassets.study import Study


def with_target(step: Step, study: Study) -> Step:
    """Return the step declaring a target other than classes, if the target can matter to it."""
    if study.target == "classes" or step.group in ("sequences", "homology", "encoders"):
        return step
    return replace(step, config=Config(step.config, target=study.target))


def kept_classes(study: Study) -> Config:
    """Return the setting that keeps only some classes, if the study has it."""
    return Config(classes=study.classes) if study.classes else Config()


def carried_sequences(study: Study) -> Config:
    """Return the setting that has label files read with their sequences, if they carry them."""
    return Config(carried=study.main_input) if study.reference.kind == "labels" else Config()


def reference_reads(study: Study) -> Reads:
    """Return the tables that stand in for a reference, where the labels carry the sequences."""
    return main_tables(tables.LABEL_RECORDS) if carried_sequences(study) else []
