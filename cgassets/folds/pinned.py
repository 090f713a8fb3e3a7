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
from cgassets.inputs.keyed import KeyedTable, read_keyed_table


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
    table, rows = _rows_of(path, names := list(genes["gene_id"]), cohort)
    headings = table.headed(piece_heading(setting))
    return pd.Series(table.text(headings[0])[rows].to_list() if headings else "", names, dtype=str)


def read_splits(
    path: Path, genes: pd.DataFrame, cohort: pd.DataFrame, arm: Arm, plan: Splits
) -> pd.DataFrame:
    """Return one arm's rows of `splits` as the file gives them.

    `genes` has gene_id, label, component and split. The labels have the last word on which genes a
    published split tests, and on every label.
    """
    genes = genes.sort_values("gene_id", ignore_index=True)
    setting = setting_named(arm.setting)
    folds = setting.outer_folds(plan)
    table, rows = _rows_of(path, list(genes["gene_id"]), cohort)
    allowed: list[Sequence[int]] = [folds] * len(rows)
    if is_published := not setting.tests_every_gene:
        allowed = [[int(fold)] for fold in published_outer_folds(genes, plan)]
        genes = cut_by_published_folds(genes, plan)
    outer = _fold_numbers(table, rows, outer_heading(arm.setting), allowed)
    places, in_training = {}, list(range(plan.inner_folds))
    if setting.drops_relatives:  # a gene stays dropped even if its relative has gone
        in_training.insert(0, DROPPED)
    for fold in folds:
        allowed = [[TEST] if own == fold else in_training for own in outer]
        inner = _fold_numbers(table, rows, inner_heading(arm.setting, fold), allowed)
        if (
            is_published
            and genes.assign(inner=inner).groupby("component")["inner"].nunique().max() > 1
        ):
            genes["component"] = genes["gene_id"]  # as where its components were too few to draw
        places[Fold(arm, fold)] = with_drops(genes, np.array(inner))
    manifest = [fold_rows(genes, fold, inner) for fold, inner in places.items()]
    return pd.concat(manifest, ignore_index=True)


def _rows_of(path: Path, genes: list[str], cohort: pd.DataFrame) -> tuple[KeyedTable, list[str]]:
    """Return the file, and the place of each gene's row in it."""
    table = read_keyed_table(path, cohort)
    places = table.row_of_each_gene([h for h in table.cells.columns if h not in table.keys])
    if absent := [gene for gene in genes if gene not in places]:
        raise InputError(
            f"{path}: {len(absent)} retained gene(s) have no folds, such as {absent[0]}. Add them, "
            "or remove them from the labels."
        )
    return table, [places[gene] for gene in genes]


def _fold_numbers(
    table: KeyedTable, rows: list[str], column: str, allowed: list[Sequence[int]]
) -> list[int]:
    """Return a column's numbers in these rows. `allowed` has each row's possible numbers."""
    if not (headings := table.headed(column)):
        raise InputError(
            f'{table.path}: there is no column "{column}". `cgassets folds` writes such a file.'
        )
    numbers = table.whole_numbers(headings[0], rows)
    for row, number, ok in zip(rows, numbers, allowed, strict=True):
        if number not in ok:
            expected = f"from 0 to {ok[-1]}" if len(ok) > 1 else f"{ok[0]} for this gene"
            raise table.error(row, f"{column} is {number}, but must be {expected}.")
    return numbers
