"""The data beside the checkout."""

import os
from pathlib import Path

import pandas as pd

from cgassets.config.folds import Arm
from cgassets.config.protocol import Splits
from cgassets.folds.drawing import draw_splits
from cgassets.inputs.references.fasta import read_fasta
from cgassets.targets.two_classes import TwoClasses

SHARED = Path(os.environ.get("CGASSETS_SHARED") or Path(__file__).parents[2] / "shared")


def sequences(file: str) -> pd.DataFrame:
    entries = read_fasta(SHARED / file)
    return pd.DataFrame(
        {
            "gene_id": [e.name for e in entries],
            "region": 0,
            "sequence": [e.sequence for e in entries],
        }
    )


def paper_splits() -> pd.DataFrame:
    genes = pd.read_csv(SHARED / "paper/splits.tsv", sep="\t")
    return pd.concat(
        draw_splits(genes, Arm(s), Splits(), TwoClasses()) for s in ("stratified", "grouped")
    )


def folds(splits: pd.DataFrame) -> list[tuple[str, int, pd.DataFrame, pd.DataFrame]]:
    """Setting, fold, training rows and test rows."""
    return [
        (setting, fold, rows[rows["role"] == "train"], rows[rows["role"] == "test"])
        for (setting, fold), rows in splits.groupby(["setting", "fold"], sort=False)
    ]
