"""Write the two reference pages from the code: `make docs`."""

import json
from pathlib import Path

from cgassets import tables
from cgassets.config import inference, labels, operation, protocol, references
from cgassets.kinds import KINDS
from cgassets.steps.invariants import DESCRIPTIONS
from cgassets.store.analysis_views import ANALYSIS_VIEWS
from cgassets.study import Study

NOTE = "<!-- Written by `make docs`; change the code, not this page. -->"
SECTIONS = {
    "Top level": Study,
    "`[[labels]]`": labels.LabelSource,
    "`columns` of `[[labels]]`": labels.Columns,
    '`[reference]`, `kind = "labels"`': references.LabelsReference,
    '`[reference]`, `kind = "fasta"`': references.FastaReference,
    '`[reference]`, `kind = "genome"`': references.GenomeReference,
    '`[reference]`, `kind = "ensembl"`': references.EnsemblReference,
    "`[quality]`": references.Quality,
    "`[regions]`": references.Regions,
    "`[windows]`": protocol.Windows,
    "`[homology]`": protocol.Homology,
    "`[splits]`": protocol.Splits,
    "`[baselines]`": protocol.Baselines,
    "`[logistic]`": protocol.Logistic,
    "`[bootstrap]`": protocol.Bootstrap,
    "`[permutation]`": inference.Permutation,
    "`[verdicts]`": inference.Verdicts,
    "`[calibration]`": inference.Reliability,
    "`[external]`": labels.External,
    "`[slurm]`": operation.Slurm,
    **{f'`[models.NAME]`, `kind = "{name}"`': kind for name, kind in KINDS.items()},
}


def markdown_table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(line) + " |" for line in lines)


def default_of(field):
    if field.is_required():
        return "required"
    has_none = field.default in (None, labels.Columns()) or field.default_factory
    return "" if has_none else f"`{json.dumps(field.default)}`"


def study_page():
    parts = [
        NOTE,
        "# The study file",
        "Defaults are the paper's, unless a stricter one exists. An unknown key is an error.",
    ]
    for title, section in SECTIONS.items():
        fields = {name: f for name, f in section.model_fields.items() if f.description}
        parts += [f"## {title}", *([fields.pop("kind").description] if "kind" in fields else [])]
        rows = [[f"`{name}`", default_of(f), f.description] for name, f in fields.items()]
        parts.append(markdown_table(["Key", "Default", "Meaning"], rows))
    return "\n\n".join(parts) + "\n"


def tables_page():
    parts = [
        NOTE,
        "# Tables and checks",
        "The first ten are ready answers. Each other is a DuckDB view over the Parquet files in "
        "`tables/<name>/`. All also have a "
        "`study` column, and `earlier_release`, which is true [after an upgrade]"
        "(operating.md#after-an-upgrade) until the study is run. "
        "Coordinates are 0-based and half-open. A column with `?` may be NULL.",
    ]
    for table in (*ANALYSIS_VIEWS, *tables.ALL.values()):
        rows = [[f"`{c.name}`", c.type + "?" * c.nullable, c.meaning] for c in table.own_columns]
        parts += [f"## {table.name}", table.meaning]
        parts.append(markdown_table(["Column", "Type", "Meaning"], rows))
    checks = [[f"`{name}`", meaning] for name, meaning in DESCRIPTIONS.items()]
    parts += ["## Checks", "A step that fails one publishes nothing, and nothing after it runs."]
    return "\n\n".join([*parts, markdown_table(["Check", "What holds"], checks)]) + "\n"


PAGES = {"study-file.md": study_page, "tables.md": tables_page}

if __name__ == "__main__":
    for name, page in PAGES.items():
        Path(__file__).with_name(name).write_text(page(), encoding="utf-8")
