"""The folds as one wide table: what `cgassets folds` writes and `[splits] path` reads."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from cgassets.config.folds import Arm, Fold
from cgassets.config.protocol import Splits
from cgassets.core.errors import InputError
from cgassets.folds.drawing import (
    DROPPED,
    TEST,
    by_arm,
    fold_rows,
    places_by_fold,
    with_drops,
)
from cgassets.folds.dropping import describe_drops, is_cut
from cgassets.folds.published import NEVER_TESTED, cut_by_published_folds, published_outer_folds
from cgassets.folds.settings import setting_named
from cgassets.inputs.names import GeneIndex
from cgassets.inputs.sheets import Layout, Row, read_sheet


def outer_heading(setting: str) -> str:
    return f"{setting}_outer"


def inner_heading(setting: str, fold: int) -> str:
    return f"{setting}_inner_of_{fold}"


def piece_heading(setting: str) -> str:
    return f"{setting}_piece"


def wide_folds(splits: pd.DataFrame) -> pd.DataFrame:
    """Return by gene_id each setting's outer fold and inner folds, for all genes in repeat 0.

    A setting whose components were cut also has the pieces, and each gene's drops from inner fits.
    """
    columns = {}
    for arm, rows in by_arm(splits.query("subset == 'all' and repeat == 0")).items():
        places = places_by_fold(rows)
        tested = rows[rows["role"] == "test"].set_index("gene_id")
        outer = tested["fold"].reindex(places.index, fill_value=NEVER_TESTED)
        columns[outer_heading(arm.setting)] = outer
        for fold, numbers in places.items():
            columns[inner_heading(arm.setting, fold)] = numbers
        if is_cut(rows):
            drops = describe_drops(rows).dropna(subset="inner_fold")
            for fold in places:
                own = drops[drops["fold"] == fold]
                fits = own["inner_fold"].astype(int).astype(str).groupby(own["gene_id"])
                columns[f"{arm.setting}_dropped_in_{fold}"] = fits.agg(" ".join)
            columns[piece_heading(arm.setting)] = tested["component"]
    return pd.DataFrame(columns)


def read_pieces(path: Path, genes: pd.DataFrame, cohort: pd.DataFrame, setting: str) -> pd.Series:
    """Return by gene_id the pieces that the file cuts components into. Without any, all are ""."""
    heading, names = piece_heading(setting), list(genes["gene_id"])
    rows = _rows_of(path, names, cohort, [], optional=[heading])
    return pd.Series([row[heading] for row in rows], names, dtype=str)


def read_splits(
    path: Path, genes: pd.DataFrame, cohort: pd.DataFrame, arm: Arm, plan: Splits
) -> pd.DataFrame:
    """Return one arm's rows of `splits` as the file gives them.

    `genes` has gene_id, label, component and split. The labels have the last word on which genes a
    published split tests, and on every label.
    """
    genes = genes.sort_values("gene_id", ignore_index=True)
    setting = setting_named(arm.setting)
    folds, outer_column = setting.outer_folds(plan), outer_heading(arm.setting)
    headings = [outer_column, *(inner_heading(arm.setting, fold) for fold in folds)]
    rows = _rows_of(path, list(genes["gene_id"]), cohort, headings)
    allowed: list[Sequence[int]] = [folds] * len(rows)
    if is_published := not setting.tests_every_gene:
        allowed = [[int(fold)] for fold in published_outer_folds(genes, plan)]
        genes = cut_by_published_folds(genes, plan)
    outer = [_fold_number(row, outer_column, ok) for row, ok in zip(rows, allowed, strict=True)]
    places, in_training = {}, list(range(plan.inner_folds))
    if setting.drops_relatives:  # a gene stays dropped even if its relative has gone
        in_training.insert(0, DROPPED)
    for fold, column in zip(folds, headings[1:], strict=True):
        allowed = [[TEST] if own == fold else in_training for own in outer]
        inner = [_fold_number(row, column, ok) for row, ok in zip(rows, allowed, strict=True)]
        if (
            is_published
            and genes.assign(inner=inner).groupby("component")["inner"].nunique().max() > 1
        ):
            genes["component"] = genes["gene_id"]  # as where its components were too few to draw
        places[Fold(arm, fold)] = with_drops(genes, np.array(inner))
    manifest = [fold_rows(genes, fold, inner) for fold, inner in places.items()]
    return pd.concat(manifest, ignore_index=True)


def _rows_of(
    path: Path,
    genes: list[str],
    cohort: pd.DataFrame,
    headings: Sequence[str],
    optional: Sequence[str] = (),
) -> list[Row]:
    """Return each gene's row of the file, which must have these `headings`."""
    columns = {"gene_id": ("symbol", "gene"), **dict.fromkeys([*headings, *optional], ())}
    sheet = read_sheet(path, Layout(columns, required=[[name] for name in ["gene_id", *headings]]))
    index = GeneIndex(cohort, [row["gene_id"] for row in sheet])
    rows: dict[str, Row] = {}
    for row in sheet:
        if (gene := index.find(row["gene_id"])) and rows.setdefault(gene, row) is not row:
            raise row.error(f"{gene} is already on line {rows[gene].line}. Keep one row per gene.")
    if absent := [gene for gene in genes if gene not in rows]:
        raise InputError(
            f"{path}: {len(absent)} retained gene(s) have no folds, such as {absent[0]}. Add them, "
            "or remove them from the labels."
        )
    return [rows[gene] for gene in genes]


def _fold_number(row: Row, column: str, allowed: Sequence[int]) -> int:
    if (number := row.integer(column)) not in allowed:
        expected = f"from 0 to {allowed[-1]}" if len(allowed) > 1 else f"{allowed[0]} for this gene"
        raise row.error(f"{column} is {number}, but must be {expected}.")
    return number
