"""What the UI shows of an asset: its description and schema, and each result's size and preview."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import dagster as dg
import pandas as pd

from cgassets import tables
from cgassets.defs.catalog import Asset
from cgassets.defs.lineage import column_sources
from cgassets.kinds.base import ModelKind
from cgassets.report.evidence import Evidence
from cgassets.steps.task import Task
from cgassets.store import parquet
from cgassets.store.database import connect_to
from cgassets.store.home import Home
from cgassets.study import Study

PREVIEW_ROWS = 5
PREVIEW_WIDTH = 60
NO_EVIDENCE = "Not shown: the release that computed this result kept no evidence of its checks."


def report_url(study: Study) -> str:
    """Return where `cgassets ui` serves the report."""
    return f"/reports/{study.name}.html"


def description(study: Study, asset: Asset) -> str:
    """Return Markdown whose first words tell the asset from the others of its model."""
    if asset.table is tables.REPORT:
        return f"[Open the report]({report_url(study)}). Its answer is below, once it has run."
    if not asset.step:
        steps = ", ".join(dict.fromkeys(f"`{step.writes[0].name}`" for step in asset.writers))
        return f"{asset.table.meaning}\n\nIt is written together with {steps}."
    if not asset.step.model:
        return asset.table.meaning
    what, _, name = asset.name.partition(".")
    model = _model_in_words(study.all_models[name])
    return f"{what.replace('_', ' ').capitalize()} of `{name}`. {model}\n\n{asset.table.meaning}"


def _model_in_words(model: ModelKind) -> str:
    """Return what the model's kind says of itself, and the keys that were set for it."""
    kind = type(model).model_fields["kind"].description or type(model).__doc__ or ""
    keys = [
        f"`{key} = {value.name if isinstance(value, Path) else value}`"
        for key, value in model.hashed().items()
        if key in model.model_fields_set | {"kind"}
    ]
    return f"{kind} Its settings: {', '.join(keys)}.".strip()


def definition_metadata(study: Study, assets: dict[str, Asset], asset: Asset) -> dict[str, Any]:
    if asset.table is tables.REPORT:  # its columns would push the answer off the screen
        return {}
    columns = [
        dg.TableColumn(c.name, c.type, c.meaning, dg.TableColumnConstraints(nullable=c.nullable))
        for c in asset.table.columns
    ]
    return {
        "view": asset.table.name,
        "dagster/column_schema": dg.TableSchema(columns),
        **_lineage(study, assets, asset),
    }


def _lineage(study: Study, assets: dict[str, Asset], asset: Asset) -> dict[str, Any]:
    sources = {
        column: [dg.TableColumnDep(dg.AssetKey(a.path(study.name)), name) for a, name in found]
        for column, found in column_sources(study, assets, asset).items()
    }
    return {"dagster/column_lineage": dg.TableColumnLineage(sources)} if sources else {}


def result_metadata(
    home: Home, study: Study, assets: dict[str, Asset], asset: Asset, tasks: Sequence[Task]
) -> dict[str, Any]:
    """Return what a materialization shows. `tasks` are the current ones behind it."""
    artifacts = [task.artifact(asset.table) for task in tasks]
    first = next((artifact for artifact in artifacts if artifact.rows), artifacts[0])
    rows = "dagster/partition_row_count" if asset.folds else "dagster/row_count"
    shown: dict[str, Any] = {"data": "synthetic"} if study.synthetic else {}
    if asset.step:
        receipt = tasks[0].published
        shown |= receipt.notes | _results(home, study, asset, first.file)
        if not receipt.checks:
            shown["checks"] = NO_EVIDENCE
    shown[rows] = sum(artifact.rows for artifact in artifacts)
    if asset.table is tables.REPORT:  # a wide value would push the answer's end off the screen
        return shown
    if len(artifacts) == 1:
        shown["sha256"] = first.content_sha256
        shown["path"] = dg.MetadataValue.path(home.tables / first.file)
    if preview := parquet.head(home.tables / first.file, PREVIEW_ROWS):
        shown["preview"] = _table(preview, PREVIEW_WIDTH)
    return shown | _lineage(study, assets, asset)


def _table(rows: Sequence[dict[Any, Any]], width: int | None = None) -> dg.MetadataValue[Any]:
    """Return a table of plain cells, not Markdown, so that the user's text stays text."""
    records = [{str(name): str(value)[:width] for name, value in row.items()} for row in rows]
    return dg.MetadataValue.table([dg.TableRecord(record) for record in records])


def _results(home: Home, study: Study, asset: Asset, file: str) -> dict[str, Any]:
    """Return the scores, the answers or the link, for the three assets that have them."""
    if asset.table is tables.REPORT:
        return {"report": dg.MetadataValue.url(report_url(study))}
    if asset.table not in (tables.SUMMARY, tables.ANSWERS):
        return {}
    from cgassets.report import tabulate  # by the report's own code, so that the two agree

    def query(sql: str) -> pd.DataFrame:
        with connect_to(home, [file], sql) as database:
            return database.sql(sql).df()

    evidence = Evidence(study, query)
    if asset.table is tables.ANSWERS:
        rows = tabulate.answers(evidence).to_dict("records")
        return {"answers": _table(rows)} if rows else {}
    repeats = study.splits.repeats
    spread = f"the mean of {repeats} repeats ± their standard deviation, " if repeats > 1 else ""
    return {
        "scores": f"{study.wording.title}, as in the report: {spread}"
        "with any interval in brackets.",
        study.wording.name: _table(tabulate.scores(evidence).to_dict("records")),
        "plot": _plot(evidence),
    }


def _plot(evidence: Evidence) -> dg.MetadataValue[Any]:
    """Return the report's figure of the scores in the main setting."""
    from cgassets.report import figures

    study = evidence.study
    rows = evidence.scores_in(evidence.main_setting)
    frame = figures.Frame(
        evidence.main_setting, list(rows[["low", "mean", "high"]].stack().dropna())
    )
    figure = figures.scores(rows, study.own_models, study.wording, frame)
    picture = base64.b64encode(figures.rendered(figure, "png", synthetic=study.synthetic)).decode()
    return dg.MetadataValue.md(f"![{study.wording.name}](data:image/png;base64,{picture})")
