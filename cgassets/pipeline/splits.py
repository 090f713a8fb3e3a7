"""From the components to the folds."""

from collections.abc import Collection, Iterator
from functools import cache, partial
from typing import TYPE_CHECKING

from cgassets import tables
from cgassets.config.folds import Arm, Fold
from cgassets.folds.settings import BUILT_IN_SETTINGS, setting_named
from cgassets.folds.settings.base import Setting
from cgassets.pipeline.relatives import labelled_genes
from cgassets.steps.step import (
    SPLIT_CHECKS,
    Config,
    Step,
    main_tables,
    outputs_of,
)
from cgassets.study import Study

if TYPE_CHECKING:
    import pandas as pd

    from cgassets.folds.drawing import TooFewGenes
    from cgassets.steps.context import Outputs, StepContext


def split_steps(study: Study) -> Iterator[Step]:
    """Yield the steps that draw the folds."""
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
    if study.variants:
        reads += main_tables(tables.MUTATIONS)
    if study.splits.path:
        reads += main_tables(*study.identity_tables)
    regions = main_tables(tables.REGIONS)
    if "budget" in study.subsets:
        regions += main_tables(tables.BUDGET_REGIONS)
    compares_inputs = {"paired", "budget"} & set(study.subsets)
    yield step(
        (tables.SPLITS, tables.SPLIT_DIAGNOSTICS, tables.OMITTED_SETTINGS, tables.DROPPED_GENES),
        splits,
        5,
        reads=reads + regions if compares_inputs else reads,
    )
    if study.region_models:
        reads = [*reads, ("splits", tables.OMITTED_SETTINGS)]
        yield step((tables.REGION_SPLITS,), region_splits, 2, reads=reads + regions)


def splits(context: StepContext) -> Outputs:
    """One row per gene and outer fold, with its inner fold: the folds that the models share."""
    import pandas as pd

    from cgassets.folds.drawing import TooFewGenes, describe_arms
    from cgassets.folds.dropping import describe_drops
    from cgassets.relatives.graph import graphs_by_setting

    settings = [setting_named(name) for name in context.config.splits.settings]
    parts, failed = {}, {}
    for setting in settings:
        try:
            # These two subsets compare inputs on equal terms, so all their models get joined folds.
            parts[setting] = _folds(context, setting, joined_subsets=("paired", "budget"))
        except TooFewGenes as error:
            failed[setting] = error
    # A study goes on without a setting only if more than random folds are left. For variants at
    # a few positions, as in a combinatorial library, those are all that there can be.
    has_enough = any(other.keeps_components or context.reads(tables.MUTATIONS) for other in parts)
    for setting, reason in failed.items():
        if not setting.tests_every_gene or not has_enough:
            context.check("both_classes", _one_family_advice(context, setting) or str(reason))
    table = _checked(context, parts)
    arms = describe_arms(table, graphs_by_setting(context.read(tables.HOMOLOGY_EDGES))["grouped"])
    for arm in arms.query("subset == 'all' and repeat == 0").to_dict("records"):
        crossing = {f"edges crossing {arm['setting']} folds": arm["crossing_edges"]}
        context.notes |= crossing
        context.checks["components_disjoint"] |= crossing
    omitted = [(one.name, _why_no_folds(context, one, error)) for one, error in failed.items()]
    return {
        tables.SPLITS: table,
        tables.SPLIT_DIAGNOSTICS: arms,
        tables.OMITTED_SETTINGS: pd.DataFrame(omitted, columns=["setting", "reason"]),
        tables.DROPPED_GENES: describe_drops(table),
    }


def region_splits(context: StepContext) -> Outputs:
    """The folds of models that read regions, in which genes that overlap stay together too."""
    config, omitted = context.config, set(context.read(tables.OMITTED_SETTINGS)["setting"])
    settings = [setting_named(name) for name in config.splits.settings if name not in omitted]
    parts = {setting: _folds(context, setting, config.subsets) for setting in settings}
    return {tables.REGION_SPLITS: _checked(context, parts)}


def _folds(context: StepContext, setting: Setting, joined_subsets: Collection[str]) -> pd.DataFrame:
    """Return one setting's rows of `splits`, or raise TooFewGenes if they cannot be drawn.

    In `joined_subsets`, overlapping genes are joined.
    """
    import pandas as pd

    from cgassets.folds import checks
    from cgassets.folds.drawing import TEST, TooFewGenes
    from cgassets.folds.pinned import read_splits

    config, cohort, parts = context.config, context.read(tables.COHORT), []
    subsets = {subset: _genes_of(context, subset, cohort) for subset in config.subsets}
    genes_in = cache(lambda joined: _genes_to_split(context, setting, joined=joined))

    @cache
    def folds_of(arm: Arm, *, joined: bool) -> pd.DataFrame:
        genes = genes_in(joined)
        if config.splits.path:
            path = context.file(config.splits.path)
            return read_splits(path, genes, context.read_identities(), arm, config.splits)
        return setting.split(genes, arm, config.splits, context.target)

    for repeat in range(config.splits.repeats):
        # A subset keeps its genes' folds, so that its results can be set beside the others.
        for subset, genes in subsets.items():
            rows = folds_of(Arm(setting.name, repeat=repeat), joined=subset in joined_subsets)
            parts.append(rows[rows["gene_id"].isin(genes)].assign(subset=subset))
    table = pd.concat(parts, ignore_index=True)
    if not config.splits.path:  # given folds are no attempt that may fail, and are only checked
        drawn = [fold for fold in _folds_of(context, setting) if fold.arm.subset == "all"]
        places = range(TEST, config.splits.inner_folds)
        if problem := checks.both_classes(table, drawn, places, context.target):
            raise TooFewGenes(problem)
    return table


def _folds_of(context: StepContext, setting: Setting) -> list[Fold]:
    """Return the study's folds in this setting."""
    return [fold for fold in context.config.folds if fold.arm.setting == setting.name]


def _checked(context: StepContext, parts: dict[Setting, pd.DataFrame]) -> pd.DataFrame:
    """Return the settings' rows of `splits` as one table, once each has passed its checks."""
    import pandas as pd

    from cgassets.folds.cutting import cut_edges
    from cgassets.folds.drawing import TEST
    from cgassets.relatives.graph import graphs_by_setting

    graphs = graphs_by_setting(context.read(tables.HOMOLOGY_EDGES))
    places = range(TEST, context.config.splits.inner_folds)
    # `_folds` has checked the classes of the folds that it drew, but not those of a subset.
    has_classes = not context.config.splits.path and context.config.subsets == ["all"]
    for setting, rows in parts.items():
        check_splits(context, rows, _folds_of(context, setting), places, has_classes=has_classes)
        for name, problem in setting.checks(rows, graphs):
            context.check(name, problem)
        cut = cut_edges(rows, graphs[setting.grouping]) if setting.drops_relatives else ()
        context.check("relatives_dropped", None, **{"cut edges": len(cut)})
    return pd.concat(parts.values()).sort_values("repeat", kind="stable", ignore_index=True)


def _why_no_folds(context: StepContext, setting: Setting, error: TooFewGenes) -> str:
    """Return why a setting's folds could not be drawn, as a clause."""
    from cgassets.folds.drawing import NoFolds

    if isinstance(error, NoFolds):
        return error.reason
    too_few = f"there are too few genes or components ({str(error).partition('. ')[0]})"
    return _one_family(context, setting) or too_few


def _one_family(context: StepContext, setting: Setting) -> str | None:
    """Return a clause that says so, if most genes are one component of this setting."""
    sizes = labelled_genes(context, setting.grouping)["component"].value_counts()
    if setting.keeps_components and 2 * sizes.max() > sizes.sum():
        return f"{sizes.max():,} of the {sizes.sum():,} genes are one family of relatives"
    return None


def _one_family_advice(context: StepContext, setting: Setting) -> str | None:
    """Return what to do if a setting fails because its genes may be variants of one sequence."""
    is_by_homology = setting.tests_every_gene and setting.name in BUILT_IN_SETTINGS
    if context.reads(tables.MUTATIONS) or not is_by_homology:
        return None
    return (reason := _one_family(context, setting)) and (
        f"There can be no {setting.name} folds, because {reason}. If they are variants of one "
        "sequence, write `variants = true` at the top of the study and remove any `settings`, to "
        'split them by position. For random folds alone, write settings = ["stratified"] under '
        "[splits]."
    )


def _genes_to_split(context: StepContext, setting: Setting, *, joined: bool) -> pd.DataFrame:
    """Return `labelled_genes` in the setting's pieces. If `joined`, overlapping genes share one."""
    from cgassets.folds.pinned import read_pieces
    from cgassets.folds.positions import POSITIONS, positions_by_variant
    from cgassets.relatives.graph import graphs_by_setting
    from cgassets.relatives.overlaps import overlapping_genes

    genes, plan, pinned = labelled_genes(context, setting.grouping), context.config.splits, None
    graphs = graphs_by_setting(context.read(tables.HOMOLOGY_EDGES))
    if context.reads(tables.MUTATIONS):
        genes[POSITIONS] = positions_by_variant(genes["gene_id"], context.read(tables.MUTATIONS))
    if plan.path and setting.drops_relatives:
        path = context.file(plan.path)
        pinned = read_pieces(path, genes, context.read_identities(), setting.name)
    overlaps = overlapping_genes(context.read(tables.REGIONS)) if joined else None
    return setting.in_pieces(genes, graphs, plan, pinned, overlaps)


def _genes_of(context: StepContext, subset: str, cohort: pd.DataFrame) -> set[str]:
    from cgassets.inputs.references.regions import paired_genes

    if subset == "paired":
        return paired_genes(context.read(tables.REGIONS))
    if subset == "budget":
        return set(context.read(tables.BUDGET_REGIONS)["gene_id"])
    return set(cohort.loc[cohort["consensus"] | (subset == "all"), "gene_id"])


def check_splits(
    context: StepContext,
    rows: pd.DataFrame,
    folds: list[Fold],
    parts: range,
    *,
    has_classes: bool = False,
) -> None:
    """Check `rows` of `splits`. Each of `folds` must have `parts`: TEST, inner folds.

    `has_classes` says that these parts are already known to have every class.
    """
    from cgassets.folds import checks

    given = f"{context.config.splits.path}: " if context.config.splits.path else ""
    examined = {"folds": len(folds), "genes placed": len(rows)}
    for name, problem in {
        "genes_disjoint": checks.genes_disjoint(rows),
        "components_disjoint": checks.components_disjoint(rows),
        "both_classes": None
        if has_classes
        else checks.both_classes(rows, folds, parts, context.target),
    }.items():
        context.check(name, problem and given + problem, **examined)
