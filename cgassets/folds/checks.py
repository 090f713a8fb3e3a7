"""What must hold of the folds. Each check returns what is wrong, or None."""

from collections.abc import Collection, Iterable, Iterator
from itertools import product
from typing import NamedTuple

import pandas as pd

from cgassets.config.folds import Arm, Fold
from cgassets.folds.drawing import TEST, ways_out
from cgassets.folds.dropping import cut_positions, dropped_from_inner_fits, is_cut
from cgassets.folds.settings import setting_named
from cgassets.relatives.graph import components_of
from cgassets.targets.base import Target

ARM = list(Arm._fields)
FOLD = [*ARM, "fold"]


class FitGenes(NamedTuple):
    """The genes that one fit trains on, and those that it scores."""

    fold: Fold
    inner_fold: int | None  # None for the refit
    train: Collection[str]
    scored: Collection[str]


def genes_disjoint(splits: pd.DataFrame) -> str | None:
    """A gene has one place in each fold, and is tested in only one."""
    tested = splits["role"] == "test"
    for fault, rows in {
        "is in two partitions of": splits[splits.duplicated([*FOLD, "gene_id"])],
        "is tested again in": splits[tested][splits[tested].duplicated([*ARM, "gene_id"])],
        "has a role at odds with its inner fold in": splits[tested != splits["inner_fold"].isna()],
    }.items():
        if len(rows):
            return f"{rows['gene_id'].iloc[0]} {fault} {_fold_of(rows.iloc[0])}."
    return None


def components_disjoint(splits: pd.DataFrame) -> str | None:
    """Under grouping, a component lies wholly in the outer test set or in one inner fold."""
    settings = [s for s in splits["setting"].unique() if setting_named(s).keeps_components]
    grouped = splits[splits["setting"].isin(settings)]
    places = grouped.drop_duplicates([*FOLD, "component", "inner_fold"])
    torn = places[places.duplicated([*FOLD, "component"], keep=False)]
    if torn.empty:
        return None
    a, b = (row for _, row in torn.sort_values([*FOLD, "component"]).head(2).iterrows())
    return (
        f"{a['gene_id']} and {b['gene_id']} are related, but in {_fold_of(a)} one is in "
        f"{_part_name(a['inner_fold'])} and the other in {_part_name(b['inner_fold'])}. "
        "Related genes must stay together."
    )


def graph_respected(splits: pd.DataFrame, edges: pd.DataFrame) -> str | None:
    """As `components_disjoint`, but for the components that `edges` (gene_a, gene_b) make anew."""
    genes = pd.concat([splits["gene_id"].drop_duplicates(), edges["gene_a"], edges["gene_b"]])
    component = components_of(genes, edges).set_index("gene_id")["component"]
    return components_disjoint(splits.assign(component=splits["gene_id"].map(component)))


def both_classes(
    splits: pd.DataFrame, folds: Iterable[Fold], parts: Iterable[int], target: Target
) -> str | None:
    """Check that each of `folds` can be scored in its `parts`: inner folds, and TEST."""
    rows = splits.assign(inner_fold=splits["inner_fold"].fillna(TEST))
    labels = rows.groupby([*FOLD, "inner_fold"])["label"].unique().to_dict()
    for fold, part in product(folds, parts):
        found = set(labels.get((*fold.arm, fold.number, part), ()))
        if len(found) < target.stratum_count:
            absent = [f'the class "{name}"' for name in target.classes if name not in found]
            lacked = " and ".join(absent) or "different labels"
            return (
                f"In {fold}, {_part_name(part)} lacks {lacked}: there are too few genes or "
                f"components for these folds. {ways_out(target)}"
                + (", or drop the subset." if fold.arm.subset != "all" else ".")
            )
    return _classes_survive_drops(splits, target) if is_cut(splits) else None


def fits_of(splits: pd.DataFrame) -> Iterator[FitGenes]:
    """Yield the genes of each fit, outer and inner, that these rows of `splits` call for."""
    for _, rows in splits.groupby(FOLD, sort=False):
        fold, train = _fold_of(rows.iloc[0]), rows[rows["role"] == "train"]
        genes, tested = train["gene_id"].to_numpy(), rows.loc[rows["role"] == "test", "gene_id"]
        yield FitGenes(fold, None, genes, tested.to_numpy())
        for inner, dropped in enumerate(dropped_from_inner_fits(train).T):
            held = (train["inner_fold"] == inner).to_numpy(bool)
            yield FitGenes(fold, inner, genes[~held & ~dropped], genes[held])


def relatives_dropped(fits: Iterable[FitGenes], edges: pd.DataFrame) -> str | None:
    """None of the `edges` (gene_a, gene_b) joins a fit's training gene to a gene that it scores."""
    if edges.empty:
        return None
    pairs = list(zip(edges["gene_a"].to_list(), edges["gene_b"].to_list(), strict=True))
    pairs += [(b, a) for a, b in pairs]
    for fold, inner_fold, trained_on, scored_on in fits:
        train, scored = set(trained_on), set(scored_on)
        for one, other in pairs:
            if other in scored and one in train:
                part = _part_name(TEST if inner_fold is None else inner_fold)
                return (
                    f"In {fold}, the fit that scores {part} trains on {one}, which aligns with "
                    f"{other} there."
                )
    return None


def positions_apart(fits: Iterable[FitGenes], rows: pd.DataFrame) -> str | None:
    """No fit trains on a position that it scores, of the cut_positions in `rows` of `splits`."""
    if not (positions := cut_positions(rows)):
        return None
    for fold, inner_fold, *sides in fits:
        train, scored = ({p for gene in side for p in positions.get(gene, ())} for side in sides)
        if both := train & scored:
            part = _part_name(TEST if inner_fold is None else inner_fold)
            return f"In {fold}, the fit that scores {part} trains on its position {min(both)}."
    return None


def _classes_survive_drops(splits: pd.DataFrame, target: Target) -> str | None:
    """Check that each fit still has every stratum to train on."""
    label = dict(zip(splits["gene_id"].to_list(), splits["label"].to_list(), strict=True))
    for fit in fits_of(splits):
        if len({label[gene] for gene in fit.train}) < target.stratum_count:
            return (
                f"In {fit.fold}, a fit has too few different labels left once the relatives of the "
                f"genes that it scores are dropped: most genes align with each other. "
                f"{ways_out(target)}, or leave out this setting."
            )
    return None


def _fold_of(row: pd.Series) -> Fold:
    return Fold(Arm(*row[ARM]), row["fold"])


def _part_name(inner_fold: float) -> str:
    return (
        "the test set"
        if pd.isna(inner_fold) or inner_fold == TEST
        else f"inner fold {inner_fold:.0f}"
    )
