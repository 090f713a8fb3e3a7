"""What must hold of a study's tables. Each function returns what is wrong, or None."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from cgassets.config.folds import Scope
from cgassets.core.files import file_sha256, text_sha256
from cgassets.folds.checks import ARM, FOLD
from cgassets.tables import OTHER_OUTPUTS, PROBABILITY, REGIONS, Table

DESCRIPTIONS = {
    "hashes": "Every input is current and has its recorded hash, as has every pinned file.",
    "schema": "Each table has its declared columns and types, no stray NULL and no repeated key.",
    "window_coverage": "The windows cover each base or residue exactly once.",
    "genes_disjoint": "A gene has one place per fold, and is tested in one fold only.",
    "components_disjoint": "Under grouping, no component spans two partitions, outer or inner.",
    "both_classes": "Each test set and inner fold has every class, or two different numbers.",
    "relatives_dropped": "No fit trains on a gene that was cut from one that it scores.",
    "one_prediction_per_gene": "Each model predicts each gene once per arm, in its own fold.",
    "no_unknown_tokens": "No window has an unknown token.",
    "token_identities": "Each window's tokens spell exactly its sequence.",
    "encoded_length": "Each window has as many tokens as its letters call for.",
    "no_truncation": "Each window fits the encoder's positions whole.",
    "replayed_gradients": "On this device, replayed gradients equal those of direct autograd.",
    "padding_invariance": "On this device, a window's vector does not depend on its batch.",
    "checkpoint_round_trip": "A saved and reloaded model has the same weights and probabilities.",
    "encoder_moved": "Every fit starts from the pretrained encoder, and changes it.",
}


def file_has_hash(path: Path, expected: str | None) -> str | None:
    if expected and path.is_file() and (found := file_sha256(path)) != expected:
        return (
            f"{path}: its SHA-256 is {found}, but the study expects {expected}. Use the intended "
            "file, or change sha256 in the study."
        )
    return None


def sequences_match_hashes(table: pd.DataFrame) -> str | None:
    wrong = table.loc[table["sequence"].map(text_sha256) != table["sha256"], "gene_id"]
    return (
        f"The sequence of {wrong.iloc[0]} does not have its recorded hash." if len(wrong) else None
    )


def covers_every_base(windows: pd.DataFrame, regions: pd.DataFrame) -> str | None:
    """Each region's windows follow one another from its start to its end, within their limit."""
    key = ["gene_id", "region"]
    ordered = windows.sort_values([*key, "start"])
    sizes, grouped = ordered["stop"] - ordered["start"], ordered.groupby(key)
    follows = ordered["start"] == grouped["stop"].shift(fill_value=0)
    broken = ordered.loc[~(follows & (sizes > 0) & (sizes <= ordered["max_length"])), "gene_id"]
    uncovered = regions.set_index(key)["sequence"].str.len().sub(grouped["stop"].max()).ne(0)
    weights = ordered.groupby("gene_id")["weight"].sum()
    genes = [
        *broken,
        *uncovered[uncovered].index.get_level_values("gene_id"),
        *weights.index[~np.isclose(weights, 1)],
    ]
    return f"The windows of {genes[0]} do not cover it exactly once." if genes else None


def genes_to_predict(
    splits: pd.DataFrame, scope: Scope, read: Callable[[Table], pd.DataFrame]
) -> pd.DataFrame:
    """Return the test rows of `splits` that a model must predict. `read` gives `regions`."""
    tested = splits[splits["role"] == "test"]
    tested = tested[pd.MultiIndex.from_frame(tested[ARM]).isin(scope.arms)]
    return with_inputs(tested, scope, read)


def with_inputs(
    rows: pd.DataFrame, scope: Scope, read: Callable[[Table], pd.DataFrame]
) -> pd.DataFrame:
    """Return the `rows` whose gene has a model's inputs. One with a bad region lacks that input."""
    for input in scope.region_inputs:
        regions = read(REGIONS)
        rows = rows[rows["gene_id"].isin(regions.loc[regions["input"] == input, "gene_id"])]
    return rows


def one_prediction_per_gene(predictions: pd.DataFrame, tested: pd.DataFrame) -> str | None:
    """Each model predicts each of the `tested` genes once, in its own fold, with an output."""
    key = [*FOLD, "gene_id", "label"]
    expected = set(tested[key].itertuples(index=False, name=None))
    for model, rows in predictions.groupby("model"):
        found = list(rows[key].itertuples(index=False, name=None))
        repeated = rows.loc[rows.duplicated([*ARM, "gene_id"]), "gene_id"]
        if genes := [*repeated, *sorted(row[-2] for row in expected.symmetric_difference(found))]:
            return f"{model} does not predict {genes[0]} exactly once, in the fold that tests it."
        outputs = rows.filter([PROBABILITY.name, *(column.name for column in OTHER_OUTPUTS)])
        if outputs.isna().all(axis="columns").any():
            return f"{model} leaves a gene without a probability or a value."
        if "probability" in rows and not rows["probability"].dropna().between(0, 1).all():
            return f"{model} gives a probability outside [0, 1]."
    return "There are no predictions." if predictions.empty else None


def encoder_moved(fits: pd.DataFrame) -> str | None:
    before, after = fits["encoder_sha256_before"], fits["encoder_sha256_after"]
    if before.nunique() != 1:
        return "The fits did not all start from the same pretrained encoder."
    return (
        "A fit left the encoder unchanged. Raise learning_rate."
        if (before == after).any()
        else None
    )
