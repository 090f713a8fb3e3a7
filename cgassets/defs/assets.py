"""A study's assets as Dagster defines them, with its invariants as asset checks."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import dagster as dg

from cgassets import tables
from cgassets.config.fields import identifier
from cgassets.config.folds import Fold
from cgassets.defs.catalog import UP_TO_DATE, Asset, assets_of, partition_key
from cgassets.defs.metadata import definition_metadata, description
from cgassets.defs.work import fail_on, working
from cgassets.pipeline.graph import steps_of
from cgassets.steps.invariants import DESCRIPTIONS
from cgassets.store.home import Home
from cgassets.study import Study

# Each run imports the libraries and loads the encoders anew, which takes longer than a small fold.
FOLDS_PER_RUN = 10
CHECKS = DESCRIPTIONS | {UP_TO_DATE: "The result follows from the study and its files as they are."}


def op_name(study: str) -> str:
    return f"compute_{identifier(study)}"


def study_assets(home: Home, study: Study) -> dg.AssetsDefinition:
    """Return them as one op, which computes any selection and records each fold on its own."""
    assets = assets_of(steps_of(study))
    groups = _groups(study, assets)
    keys = {name: dg.AssetKey(asset.path(study.name)) for name, asset in assets.items()}
    specs = [
        dg.AssetSpec(
            keys[name],
            deps=[keys[parent] for parent in asset.parents],
            description=description(study, asset),
            group_name=groups[name],
            kinds={"html"} if asset.table is tables.REPORT else {"parquet", "duckdb"},
            code_version=asset.code_version,
            metadata=definition_metadata(study, assets, asset),
            partitions_def=_partitions(asset),
            skippable=True,
        )
        for name, asset in assets.items()
    ]
    with warnings.catch_warnings():
        # Without partitions on the checks, a passing fold would hide one that failed.
        warnings.filterwarnings("ignore", "Specifying a partitions_def", dg.PreviewWarning)
        checks = [
            dg.AssetCheckSpec(
                check,
                asset=keys[name],
                description=CHECKS[check],
                blocking=check != UP_TO_DATE,
                partitions_def=_partitions(asset),
            )
            for name, asset in assets.items()
            for check in asset.checks
        ]

    @dg.multi_asset(
        name=op_name(study.name),
        specs=specs,
        check_specs=checks,
        can_subset=True,
        backfill_policy=dg.BackfillPolicy.multi_run(FOLDS_PER_RUN),
    )
    def compute(context: dg.AssetExecutionContext) -> Iterator[Any]:
        checked = {check.asset_key for check in context.selected_asset_check_keys}
        wanted = {
            name: _selected_folds(context, asset)
            for name, asset in assets.items()
            if keys[name] in context.selected_asset_keys or keys[name] in checked
        }
        with working(context.op_execution_context, home, study) as work:
            fail_on(work.selection(wanted))
        yield from ()  # the results are recorded already

    return compute


def _partitions(asset: Asset) -> dg.StaticPartitionsDefinition | None:
    """Return a plain list, since settings need not have the same number of folds."""
    keys = [str(partition_key(fold)) for fold in asset.folds]
    return dg.StaticPartitionsDefinition(keys) if keys else None


def _selected_folds(context: dg.AssetExecutionContext, asset: Asset) -> Sequence[Fold | None]:
    if not asset.folds:
        return [None]
    if not (context.has_partition_key or context.has_partition_key_range):
        return asset.folds  # as when "Execute all" is pressed among its checks
    keys = set(context.partition_keys)
    return [fold for fold in asset.folds if partition_key(fold) in keys]


def _groups(study: Study, assets: dict[str, Asset]) -> dict[str, str]:
    """Return each asset's group: its stage, numbered since the UI sorts them by name.

    The UI titles a model's box by the model alone, so that lies in a group named after its step.
    A table that several stages write lies in the last, or else the groups would form a circle.
    """
    last_first = dict.fromkeys(
        asset.writers[0].group for asset in reversed(assets.values()) if asset.step
    )
    numbers = {group: number for number, group in enumerate(reversed(last_first), start=1)}
    groups = {}
    for name, asset in assets.items():
        group = max((step.group for step in asset.writers), key=numbers.__getitem__)
        groups[name] = f"{identifier(study.name)}/{numbers[group]}_{group}"
        if asset.step and asset.step.model:
            groups[name] += f"/{name.partition('.')[0]}"
    return groups
