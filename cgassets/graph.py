"""A study's steps: what each writes, what it depends on and what guards it.

This is data, light to import, so that the planner can judge freshness without Dagster. The work
itself is in `steps/`, and `defs/` turns each step into an asset.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cgassets import tables
from cgassets.study import Study
from cgassets.study.fields import Section
from cgassets.study.models import EncoderModel, Finetuned, Frozen, Model
from cgassets.tables import Table

# Raise a step's version whenever its output changes for the same inputs.
CODE_VERSIONS = {
    "label_records": 1,
    "cohort": 1,
    "transcripts": 1,
    "cds": 1,
    "proteins": 1,
    "regions": 1,
    "windows": 1,
    "alignments": 1,
    "homology_components": 1,
    "homology_diagnostics": 1,
    "splits": 1,
    "checkpoints": 1,
    "tokens": 1,
    "embeddings": 1,
    "fold_predictions": 1,
    "summary": 1,
    "paper_comparison": 1,
    "manifest": 1,
}
SPLIT_CHECKS = ("genes_disjoint", "components_disjoint", "both_classes")
TOKEN_CHECKS = ("no_unknown_tokens", "token_identities", "encoded_length", "no_truncation")
DEVICE_CHECKS = ("replayed_gradients", "padding_invariance", "checkpoint_round_trip")
ENCODER_FILES = ("*.json", "*.txt", "*.model", "*.safetensors", "pytorch_model*.bin")


@dataclass(frozen=True)
class Step:
    writes: tuple[Table, ...]  # the first names the step
    group: str
    reads: list[tuple[str, Table]] = field(default_factory=list)  # (step name, table)
    settings: dict[str, Any] = field(default_factory=dict)  # its own part of the study
    own_checks: tuple[str, ...] = ()
    model: str | None = None
    uses_accelerator: bool = False

    @property
    def kind(self) -> str:
        return self.writes[0].name

    @property
    def name(self) -> str:
        return f"{self.kind}.{self.model}" if self.model else self.kind

    @property
    def per_fold(self) -> bool:
        return self.kind == "fold_predictions"

    @property
    def checks(self) -> tuple[str, ...]:
        return ("hashes", *self.own_checks, "schema")


def sequence_table(input: str) -> Table:
    return {"cds": tables.CDS, "protein": tables.PROTEINS}.get(input, tables.REGIONS)


def encoder_files(folder: Path) -> list[Path]:
    """The files that define an encoder. Pickled weights count only where there are no others."""
    files = {file for pattern in ENCODER_FILES for file in folder.glob(pattern)}
    safe = any(file.suffix == ".safetensors" for file in files)
    return sorted(file for file in files if not (safe and file.name.startswith("pytorch_model")))


def steps_of(study: Study) -> dict[str, Step]:
    """Every step, each after those that it reads."""
    steps = [*_cohort(study), *_sequences(study), *_splits(study)]
    for name, model in study.all_models.items():
        steps += _model(study, name, model)
    steps += _results(study, steps)
    return {step.name: step for step in steps}


def _from(*read: Table, model: str | None = None) -> list[tuple[str, Table]]:
    """Tables that are read from the steps named after them."""
    return [(f"{table.name}.{model}" if model else table.name, table) for table in read]


def _fields(section: Section, *only: str, without: tuple[str, ...] = ()) -> dict[str, Any]:
    return {name: getattr(section, name) for name in only or type(section).model_fields
            if name not in without}  # fmt: skip


def _cohort(study: Study) -> Iterator[Step]:
    settings = _fields(study, "positive", "negative") | {"labels": list(map(_fields, study.labels))}
    written = (tables.LABEL_RECORDS, tables.LABEL_SOURCES)
    yield Step(written, "labels", settings=settings)
    yield Step(
        (tables.COHORT, tables.EXCLUSIONS), "labels", [("label_records", t) for t in written]
    )


def _sequences(study: Study) -> Iterator[Step]:
    reference = _fields(study.reference, without=("timeout", "attempts"))
    quality = _fields(study.quality)
    transcripts, main = _from(tables.TRANSCRIPTS), _from(sequence_table(study.main_input))
    yield Step(
        (tables.TRANSCRIPTS, tables.EXCLUSIONS), "sequences", _from(tables.COHORT), reference
    )
    if study.main_input == "cds":
        yield Step((tables.CDS, tables.EXCLUSIONS, tables.FLAGS), "sequences", transcripts, quality)
        yield Step((tables.PROTEINS,), "sequences", transcripts + main)
    else:
        yield Step((tables.PROTEINS, tables.EXCLUSIONS), "sequences", transcripts)
    if inputs := [i for i in study.inputs if sequence_table(i) is tables.REGIONS]:
        settings = {"reference": reference, **quality, **_fields(study.regions), "inputs": inputs}
        yield Step((tables.REGIONS, tables.EXCLUSIONS), "sequences", transcripts + main, settings)
    yield Step(
        (tables.WINDOWS,),
        "sequences",
        _from(*dict.fromkeys(map(sequence_table, study.inputs))),
        {input: study.windows.limit(input) for input in study.inputs},
        ("window_coverage",),
    )


def _splits(study: Study) -> Iterator[Step]:
    homology = study.homology
    rule = _fields(homology, "min_identity", "min_coverage")
    graph = (tables.HOMOLOGY_COMPONENTS, tables.HOMOLOGY_EDGES)
    components = [("homology_components", table) for table in graph]
    if homology.edges:
        evidence = []
        yield Step(
            graph, "homology", _from(tables.PROTEINS, tables.COHORT), _fields(homology, "edges")
        )
    else:
        evidence = _from(tables.ALIGNMENTS, tables.PROTEINS)
        search = _fields(homology, "aligner", "prefilter", "max_evalue", "min_coverage")
        search["lowest_identity"] = homology.lowest_identity
        yield Step((tables.ALIGNMENTS, tables.FLAGS), "homology", _from(tables.PROTEINS), search)
        yield Step(graph, "homology", evidence, rule)
    labelled = components + _from(tables.COHORT)
    thresholds = rule | _fields(homology, "diagnostic_identities")
    yield Step((tables.HOMOLOGY_DIAGNOSTICS,), "homology", labelled + evidence, thresholds)
    written = (tables.SPLITS, tables.SPLIT_DIAGNOSTICS)
    yield Step(written, "splits", labelled, _fields(study.splits), SPLIT_CHECKS)


def _model(study: Study, name: str, model: Model) -> Iterator[Step]:
    source = _from(sequence_table(model.input))
    settings = _fields(study, "positive") | _fields(
        model, without=("encoder", "revision", "device")
    )
    checks: tuple[str, ...] = (*SPLIT_CHECKS, "one_prediction_per_gene")
    if isinstance(model, EncoderModel):
        origin = _fields(model, "encoder", "revision")
        yield Step((tables.CHECKPOINTS,), "encoders", settings=origin, model=name)
        checkpoint = _from(tables.CHECKPOINTS, model=name)
        yield Step(
            (tables.TOKENS, tables.WINDOWS),
            "encoders",
            checkpoint + source + _from(tables.WINDOWS),
            _fields(model, "input", "window"),
            ("window_coverage", *TOKEN_CHECKS),
            name,
        )
        source = checkpoint + _from(tables.TOKENS, model=name)
    if isinstance(model, Frozen):
        precision = _fields(model, "precision")
        yield Step((tables.EMBEDDINGS,), "encoders", source, precision, (), name, True)
        source = _from(tables.EMBEDDINGS, model=name)
    if isinstance(model, Finetuned):
        checks += (*DEVICE_CHECKS, "encoder_moved")
    elif model.kind != "prior":
        settings |= _fields(study.logistic)
    yield Step(
        (tables.FOLD_PREDICTIONS, tables.INNER_PREDICTIONS, tables.FITS, tables.FOLD_SCORES),
        "models",
        _from(tables.SPLITS) + source,
        settings,
        checks,
        name,
        isinstance(model, Finetuned),
    )


def _results(study: Study, earlier: list[Step]) -> list[Step]:
    folds = [(step.name, tables.FOLD_PREDICTIONS) for step in earlier if step.per_fold]
    settings = _fields(study, "positive", "synthetic") | _fields(study.bootstrap)
    written = (tables.SUMMARY, tables.COMPARISONS)
    reads = _from(tables.SPLITS) + folds
    results = [Step(written, "results", reads, settings, ("one_prediction_per_gene",))]

    def everything() -> list[tuple[str, Table]]:
        return [(step.name, table) for step in earlier + results for table in step.writes]

    if study.compare_with_paper:
        results.append(Step((tables.PAPER_COMPARISON,), "results", everything()))
    return [
        *results,
        Step((tables.MANIFEST,), "results", everything(), {"models": [*study.models]}),
    ]
