"""The steps from the label files to the folds."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from cgassets import tables
from cgassets.folds.settings import PUBLISHED, setting_named
from cgassets.steps.step import (
    SPLIT_CHECKS,
    Config,
    Reads,
    Step,
    main_tables,
    outputs_of,
    sequence_table,
)
from cgassets.study import Study

BODIES = "cgassets.pipeline.bodies"


def data_steps(study: Study) -> Iterator[Step]:
    for stage in (_labels, _sequences, _homology, _splits):
        yield from stage(study)


def with_target(step: Step, study: Study) -> Step:
    """Return the step declaring the kind of target, unless that is the usual one or beside it."""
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


def _labels(study: Study) -> Iterator[Step]:
    step, read = partial(Step, group="labels"), (tables.LABEL_RECORDS, tables.LABEL_SOURCES)
    config = Config(positive=study.positive, negative=study.negative, labels=study.labels)
    config |= carried_sequences(study) | kept_classes(study)
    yield step(read, f"{BODIES}.labels:label_records", 3, config=config)
    yield step(
        (tables.COHORT, tables.EXCLUSIONS), f"{BODIES}.labels:cohort", 2, reads=outputs_of(*read)
    )


def _sequences(study: Study) -> Iterator[Step]:
    step, bodies = partial(Step, group="sequences"), f"{BODIES}.sequences"
    transcripts = main_tables(tables.TRANSCRIPTS)
    main = main_tables(sequence_table(study.main_input))
    yield step(
        (tables.TRANSCRIPTS, tables.EXCLUSIONS),
        f"{bodies}:transcripts",
        2,
        reads=main_tables(tables.COHORT) + reference_reads(study),
        config=Config(carried_sequences(study), reference=study.reference),
    )
    proteins = partial(step, body=f"{bodies}:proteins", version=2)
    if study.main_input == "dna":
        config = Config(quality=study.quality)
        yield step(
            (tables.DNA, tables.EXCLUSIONS), f"{bodies}:dna", 1, reads=transcripts, config=config
        )
    elif study.main_input == "cds":
        written, config = (
            (tables.CDS, tables.EXCLUSIONS, tables.FLAGS),
            Config(quality=study.quality),
        )
        yield step(written, f"{bodies}:cds", 2, reads=transcripts, config=config)
        yield proteins((tables.PROTEINS,), reads=transcripts + main)
    else:
        yield proteins((tables.PROTEINS, tables.EXCLUSIONS), reads=transcripts)
    if inputs := [i for i in study.inputs if sequence_table(i) is tables.REGIONS]:
        regions = study.regions.model_copy(update={"inputs": inputs})
        yield step(
            (tables.REGIONS, tables.EXCLUSIONS),
            f"{bodies}:regions",
            2,
            reads=transcripts + main,
            config=Config(reference=study.reference, quality=study.quality, regions=regions),
        )
    if "budget" in study.subsets:
        yield step(
            (tables.BUDGET_REGIONS,),
            f"{bodies}:budget_regions",
            1,
            reads=main + main_tables(tables.REGIONS),
            config=Config(regions=study.regions.only("genomic_length", "seed")),
        )
    yield step(
        (tables.WINDOWS,),
        f"{bodies}:windows",
        1,
        reads=main_tables(*dict.fromkeys(map(sequence_table, study.inputs))),
        config=Config({input: study.windows.limit(input) for input in study.inputs}),
        own_checks=("window_coverage",),
    )


def _homology(study: Study) -> Iterator[Step]:
    step, bodies, rule = partial(Step, group="homology"), f"{BODIES}.homology", study.homology
    evidence = main_tables(study.retained_table, tables.COHORT)
    if not rule.edges:
        search = rule.only("aligner", "prefilter", "max_evalue", "min_coverage", "lowest_identity")
        yield step(
            (tables.ALIGNMENTS, tables.SHARED_STRETCHES, tables.FLAGS),
            f"{bodies}:alignments",
            4,
            reads=list(evidence)
            if PUBLISHED in study.settings
            else main_tables(study.retained_table),
            config=Config(homology=search),
        )
        evidence += main_tables(tables.ALIGNMENTS)
    groupings = sorted(setting_named(name).grouping for name in study.settings)
    graph = (tables.HOMOLOGY_COMPONENTS, tables.HOMOLOGY_EDGES)
    config = Config(
        homology=rule.only("edges", "min_identity", "min_coverage"),
        groupings=list(dict.fromkeys(["grouped", *groupings])),
        groups=study.groups,
    )
    yield step(graph, f"{bodies}:homology_components", 3, reads=evidence, config=config)
    yield step(
        (tables.HOMOLOGY_DIAGNOSTICS,),
        f"{bodies}:homology_diagnostics",
        2,
        reads=outputs_of(*graph) + evidence,
        config=Config(homology=rule.only("min_identity", "min_coverage", "diagnostic_identities")),
    )


def _splits(study: Study) -> Iterator[Step]:
    step = partial(
        Step,
        group="splits",
        config=Config(splits=study.splits.model_copy(update={"settings": study.settings})),
        implied={"subsets": study.subsets, "folds": study.folds},
        own_checks=SPLIT_CHECKS,
    )
    reads = outputs_of(tables.HOMOLOGY_COMPONENTS, tables.HOMOLOGY_EDGES) + main_tables(
        tables.COHORT
    )
    regions = main_tables(tables.REGIONS)
    if "budget" in study.subsets:
        regions += main_tables(tables.BUDGET_REGIONS)
    compares_inputs = {"paired", "budget"} & set(study.subsets)
    yield step(
        (tables.SPLITS, tables.SPLIT_DIAGNOSTICS, tables.OMITTED_SETTINGS, tables.DROPPED_GENES),
        f"{BODIES}.splits:splits",
        5,
        reads=reads + regions if compares_inputs else reads,
    )
    if study.region_models:
        reads = [*reads, ("splits", tables.OMITTED_SETTINGS)]
        yield step(
            (tables.REGION_SPLITS,), f"{BODIES}.splits:region_splits", 2, reads=reads + regions
        )
