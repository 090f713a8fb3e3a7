"""The split manifest: outer folds, and inner folds within each outer training set."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from cgassets.errors import InputError
from cgassets.labels.names import GeneIndex
from cgassets.sheets import Layout, Row, read_sheet
from cgassets.study import Arm, Fold
from cgassets.study.protocol import Splits

TEST = -1  # the inner fold of an outer-test gene
Assignment = NDArray[np.int64]


def draw_splits(genes: pd.DataFrame, arms: Sequence[Arm], plan: Splits) -> pd.DataFrame:
    """`genes` has gene_id, label and component."""
    genes = genes.sort_values("gene_id", ignore_index=True)
    manifest = []
    for arm in arms:
        outer = _assign(genes, arm, plan.outer_folds, plan.seed, "outer folds")
        for fold in range(plan.outer_folds):
            inner, train = np.full(len(genes), TEST), outer != fold
            seed, what = plan.seed + plan.inner_seed_offset + fold, f"inner folds of fold {fold}"
            inner[train] = _assign(genes[train], arm, plan.inner_folds, seed, what)
            manifest.append(_fold_rows(genes, Fold(arm, fold), inner))
    return pd.concat(manifest, ignore_index=True)


def _assign(genes: pd.DataFrame, arm: Arm, folds: int, seed: int, what: str) -> Assignment:
    grouped = arm.setting != "stratified"
    units = genes.groupby("label")["component" if grouped else "gene_id"].nunique()
    if len(units) < 2 or units.min() < folds:
        found = " and ".join(f"{count} with {label}" for label, count in units.items())
        raise InputError(
            f"Too few {'homology components' if grouped else 'genes'} for the {folds} "
            f"{arm.setting} {what}: each class needs {folds}, and there are {found}. Add genes, or "
            "lower the folds under [splits]; the exclusions table says which genes were lost."
        )
    splitter = StratifiedGroupKFold if grouped else StratifiedKFold
    labels, groups = genes["label"].to_numpy(str), genes["component"].to_numpy(str)
    parts = splitter(folds, shuffle=True, random_state=seed).split(
        labels, labels, groups if grouped else None
    )
    assignment = np.empty(len(genes), dtype=np.int64)
    for fold, (_, held_out) in enumerate(parts):
        assignment[held_out] = fold
    return assignment


def read_splits(
    path: Path, genes: pd.DataFrame, cohort: pd.DataFrame, arms: Sequence[Arm], plan: Splits
) -> pd.DataFrame:
    """The user's folds: `<setting>_outer`, and `<setting>_inner_of_<fold>` with -1 if tested."""
    genes = genes.sort_values("gene_id", ignore_index=True)
    folds = range(plan.outer_folds)
    endings = ["outer", *(f"inner_of_{fold}" for fold in folds)]
    headings = [f"{arm.setting}_{ending}" for arm in arms for ending in endings]
    columns = {"gene_id": ("symbol", "gene"), **dict.fromkeys(headings, ())}
    sheet = read_sheet(path, Layout(columns, required=[[column] for column in columns]))
    rows = _in_order(sheet, list(genes["gene_id"]), GeneIndex(cohort), path)
    manifest = []
    for arm in arms:
        outer = [_fold_number(row, f"{arm.setting}_outer", folds) for row in rows]
        for fold in folds:
            column = f"{arm.setting}_inner_of_{fold}"
            allowed = [[TEST] if own == fold else range(plan.inner_folds) for own in outer]
            inner = [_fold_number(row, column, ok) for row, ok in zip(rows, allowed, strict=True)]
            manifest.append(_fold_rows(genes, Fold(arm, fold), np.array(inner)))
    return pd.concat(manifest, ignore_index=True)


def _in_order(sheet: list[Row], genes: list[str], index: GeneIndex, path: Path) -> list[Row]:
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
        expected = f"from 0 to {allowed[-1]}" if len(allowed) > 1 else "-1 for a test gene"
        raise row.error(f"{column} is {number}, but must be {expected}.")
    return number


def _fold_rows(genes: pd.DataFrame, fold: Fold, inner: Assignment) -> pd.DataFrame:
    return genes[["gene_id", "label", "component"]].assign(
        **fold.columns,
        role=np.where(inner == TEST, "test", "train"),
        inner_fold=pd.arrays.IntegerArray(inner, mask=inner == TEST),
    )


def rows_of(table: pd.DataFrame, part: Arm | Fold) -> pd.DataFrame:
    wanted = part.columns if isinstance(part, Fold) else part._asdict()
    return table[np.logical_and.reduce([table[name] == value for name, value in wanted.items()])]


def count_crossing_edges(splits: pd.DataFrame, edges: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for arm, tested in splits[splits["role"] == "test"].groupby(list(Arm._fields), sort=False):
        fold = tested.set_index("gene_id")["fold"]
        crossing = edges["gene_a"].map(fold) != edges["gene_b"].map(fold)
        rows.append((*arm, len(edges), int(crossing.sum())))
    return pd.DataFrame(rows, columns=[*Arm._fields, "edges", "crossing_edges"])
