"""The split manifest: outer folds, and inner folds within each outer training set."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cgassets.config.folds import Arm, Fold
from cgassets.config.protocol import Splits
from cgassets.core.errors import InputError
from cgassets.folds.dropping import CUT, CUT_POSITIONS, relative_among
from cgassets.folds.settings import setting_named
from cgassets.targets.base import Target

TEST = -1  # the inner fold of an outer-test gene
DROPPED = -2  # that of a gene which aligns with one, and so has no row in that outer fold
TEST_SIDE = ":test"  # ends the component of a published test gene
SEEDS_PER_REPEAT = 1000
Assignment = NDArray[np.int64]


class TooFewGenes(InputError):
    """A setting's folds cannot be drawn, since some part would lack a class."""


class NoFolds(TooFewGenes):
    """A setting does not suit these genes. `reason` says why, as a clause."""

    def __init__(self, arm: Arm, reason: str) -> None:
        super().__init__(f"There can be no {arm.setting} folds, because {reason}.")
        self.reason = reason


def draw_splits(genes: pd.DataFrame, arm: Arm, plan: Splits, target: Target) -> pd.DataFrame:
    """Return one arm's rows of `splits`.

    `genes` has gene_id, label and component, and cut_relatives if components were cut.
    """
    genes, seed = genes.sort_values("gene_id", ignore_index=True), _seed(arm, plan)
    outer, manifest = _assign(genes, arm, plan.outer_folds, seed, target, "outer folds"), []
    for number in range(plan.outer_folds):
        inner, fold = with_drops(genes, np.where(outer == number, TEST, 0)), Fold(arm, number)
        train = inner >= 0
        inner[train] = inner_folds(
            genes[train], fold, plan, target, f"inner folds of fold {number}"
        )
        manifest.append(fold_rows(genes, fold, inner))
    return pd.concat(manifest, ignore_index=True)


def with_drops(genes: pd.DataFrame, inner: Assignment) -> Assignment:
    """Return each gene's inner fold or TEST, or DROPPED if it was cut from a test gene."""
    is_related = relative_among(genes, genes["gene_id"][inner == TEST]).notna()
    return np.where(is_related & (inner != TEST), DROPPED, inner)


def draw_final_folds(genes: pd.DataFrame, fold: Fold, plan: Splits, target: Target) -> pd.DataFrame:
    """Return inner folds over all genes, for a final model."""
    genes = genes.sort_values("gene_id", ignore_index=True)
    genes["component"] = genes["component"].str.removesuffix(TEST_SIDE)
    inner = inner_folds(genes, fold, plan, target, "inner folds of a final model")
    return fold_rows(genes, fold, inner)


def _seed(arm: Arm, plan: Splits) -> int:
    return plan.seed + SEEDS_PER_REPEAT * arm.repeat


def inner_folds(
    genes: pd.DataFrame, fold: Fold, plan: Splits, target: Target, what: str
) -> Assignment:
    """Return each training gene's inner fold. An error calls these folds `what`."""
    seed = _seed(fold.arm, plan) + plan.inner_seed_offset + fold.number
    return _assign(genes, fold.arm, plan.inner_folds, seed, target, what)


def _assign(
    genes: pd.DataFrame, arm: Arm, folds: int, seed: int, target: Target, what: str
) -> Assignment:
    setting = setting_named(arm.setting)
    grouped = setting.keeps_components
    strata = target.name_strata(genes["label"])
    units = genes.groupby(strata)["component" if grouped else "gene_id"].nunique()
    units = units.reindex(units.index.union(target.classes), fill_value=0)
    if len(units) < target.stratum_count or units.min() < folds:
        named = units[units < folds] if len(units) > 2 else units
        found = " and ".join(f"{count} with {label}" for label, count in named.items())
        raise TooFewGenes(
            f"Too few {'components' if grouped else 'genes'} for the {folds} {arm.setting} {what}: "
            f"each {target.wording.stratum} needs {folds}, and there are {found}. "
            f"{ways_out(target)}; the exclusions table says which genes were lost."
        )
    return setting.deal(genes["component"], target.bins(genes["label"], folds), folds, seed)


def ways_out(target: Target) -> str:
    """Return what to do about a stratum that is too small for the folds, without a full stop."""
    if len(target.classes) > 2:
        return (
            "List the classes to keep under `classes`, add genes, or lower the folds under [splits]"
        )
    return "Add genes, or lower the folds under [splits]"


def fold_rows(genes: pd.DataFrame, fold: Fold, inner: Assignment) -> pd.DataFrame:
    """Return one outer fold's rows of `splits`, from each gene's inner fold, TEST or DROPPED."""
    rows = genes.filter(["gene_id", "label", "component", CUT, CUT_POSITIONS]).assign(
        **fold.columns,
        role=np.where(inner == TEST, "test", "train"),
        inner_fold=pd.arrays.IntegerArray(inner, mask=inner == TEST),
    )
    return rows[inner != DROPPED]


def places_by_fold(arm: pd.DataFrame) -> pd.DataFrame:
    """Return by gene_id, with a column per outer fold, the inner fold, TEST or DROPPED."""
    rows = arm.assign(inner_fold=arm["inner_fold"].fillna(TEST))
    places = rows.pivot(index="gene_id", columns="fold", values="inner_fold")
    return places.fillna(DROPPED).astype(int)


def by_arm(table: pd.DataFrame) -> dict[Arm, pd.DataFrame]:
    """Return the rows of a table that has setting, subset and repeat, by arm."""
    return {Arm(*arm): rows for arm, rows in table.groupby(list(Arm._fields), sort=False)}


def resampling_groups(arm: pd.DataFrame) -> pd.Series:
    """Return, by gene, what one arm's rows of `splits` keep whole: its component, or itself."""
    genes = arm.drop_duplicates("gene_id").set_index("gene_id", drop=False)
    grouped = setting_named(arm["setting"].iloc[0]).keeps_components
    return genes["component" if grouped else "gene_id"]


def describe_arms(splits: pd.DataFrame, edges: pd.DataFrame) -> pd.DataFrame:
    """Return the `split_diagnostics` table, from `splits` and the homologs' edges."""
    rows = []
    for arm, own in by_arm(splits).items():
        tested = own[own["role"] == "test"]
        fold, units = tested.set_index("gene_id")["fold"], resampling_groups(tested)
        place = fold.reindex(own["gene_id"].unique(), fill_value=-1)  # some are never tested
        ends = edges.loc[edges[["gene_a", "gene_b"]].isin(place.index).all(axis=1)]
        # An edge crosses where one end trains the other's fold, and so not if it was dropped there.
        trains = pd.MultiIndex.from_frame(own.loc[own["role"] == "train", ["gene_id", "fold"]])
        a_trains, b_trains = (
            pd.MultiIndex.from_arrays([ends[one], place[ends[other]].to_numpy()]).isin(trains)
            for one, other in (("gene_a", "gene_b"), ("gene_b", "gene_a"))
        )
        largest = fold[units == units.mode()[0]]
        rows.append(
            arm._asdict()
            | {"edges": len(ends), "crossing_edges": int((a_trains | b_trains).sum())}
            | {"components": units.nunique(), "largest_component": len(largest)}
            | {"largest_share": len(largest) / (fold == largest.iloc[0]).sum()}
        )
    return pd.DataFrame(rows)
