"""Folds as Dagster partitions: setting x fold."""

import dagster as dg

from cgassets.study import Fold, Study


def fold_partitions(study: Study) -> dg.MultiPartitionsDefinition:
    numbers = [str(number) for number in range(study.splits.outer_folds)]
    return dg.MultiPartitionsDefinition(
        {
            "setting": dg.StaticPartitionsDefinition([arm.key for arm in study.arms]),
            "fold": dg.StaticPartitionsDefinition(numbers),
        }
    )


def partition_key(fold: Fold) -> dg.MultiPartitionKey:
    return dg.MultiPartitionKey({"setting": fold.arm.key, "fold": str(fold.number)})


def fold_of(study: Study, key: str) -> Fold:
    return next(fold for fold in study.folds if partition_key(fold) == key)
