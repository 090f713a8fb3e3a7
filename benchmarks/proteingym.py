"""Spearman's correlation on ProteinGym's assays and folds, through the product's own steps.

    python -m benchmarks.proteingym [--assay BLAT] [--folds modulo] [--encoder ID] [--vectors mean]

Each flag may recur. Only the outer folds are run, one after another, and they are kept in the home.
The recipes were settled on the training rows of the first random and the first modulo fold.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.standin import SHARED
from cgassets import api
from cgassets.core.progress import silent
from cgassets.engine.runner import run_task
from cgassets.pipeline.graph import steps_of
from cgassets.steps.step import Stage
from cgassets.store.upgrade import open_home
from cgassets.study.registry import register

FOLDER = SHARED / "published" / "proteingym"
PUBLISHED_FOLDS = ("random", "modulo", "contiguous")
PUBLISHED_MODELS = ["One-Hot Encodings", "ESM-1v Embeddings", "ProteinNPT", "Kermut"]


def study_text(name, assay, folds, encoders, vectors):
    """Return a study of one assay in one kind of folds: ProteinGym's, or our own `position`."""
    is_published = folds in PUBLISHED_FOLDS
    split = f', split = "fold_{folds}_5"' if is_published else ""
    columns = f'id = "mutant", sequence = "mutated_sequence", label = "DMS_score"{split}'
    lines = [
        f'name = "{name}"\ntarget = "number"\nvariants = true',
        f"[[labels]]\npath = {json.dumps(str(assay))}\ncolumns = {{ {columns} }}",
        '[splits]\nsettings = ["published"]\npublished_folds = 5'
        if is_published
        else f'[splits]\nsettings = ["{folds}"]',
    ]
    for encoder in encoders:
        model, source = Path(encoder).name, f"encoder = {json.dumps(encoder)}"
        frozen = f'kind = "frozen"\nvectors = {json.dumps(vectors)}'
        lines.append(f"[models.{model}-{'-'.join(vectors)}]\n{source}\n{frozen}")
        lines.append(f'[models.{model}-zero_shot]\n{source}\nkind = "zero_shot"')
    return "\n".join(lines) + "\n"


def our_scores(assay, folds, options):
    """Return by model the mean of the folds' correlations, and one over all its predictions."""
    name, home = f"{assay.name.split('_')[0]}-{folds}", open_home()
    with tempfile.TemporaryDirectory() as scratch:
        path, vectors = Path(scratch) / f"{name}.toml", options.vectors or ["mean", "position"]
        path.write_text(study_text(name, assay, folds, options.encoder, vectors))
        study = register(home, path)
        for step in steps_of(study).values():
            for fold in (step.folds or [None]) if step.stage <= Stage.EVALUATION else ():
                run_task(home, study, step.name, fold, silent)
        results = api.load(path)
        by_fold, predictions = results["fold_scores"], results["fold_predictions"]
    ranks = predictions.groupby("model")[["value", "predicted_value"]].rank()
    pooled = ranks.groupby(predictions["model"]).corr().xs("value", level=1)["predicted_value"]
    scores = {"mean of the folds": by_fold.groupby("model")["spearman"].mean(), "pooled": pooled}
    print(f"{name} is done", file=sys.stderr, flush=True)
    return pd.DataFrame(scores).melt(var_name="metric", ignore_index=False).reset_index()


def published_scores(folds):
    """Return ProteinGym's scores by model and assay."""
    table = pd.read_csv(FOLDER / f"spearman_{folds}.csv", index_col="DMS_id")
    return table[PUBLISHED_MODELS].rename(lambda assay: assay.split("_")[0]).T


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for flag in ("--assay", "--folds", "--encoder", "--vectors"):
        parser.add_argument(flag, action="append", default=[])
    options = parser.parse_args()
    files = sorted((FOLDER / "singles").glob("*.csv.gz"))
    assays = [file for file in files if file.name.startswith(tuple(options.assay) or "")]
    for folds in options.folds or PUBLISHED_FOLDS:
        rows = pd.concat(
            our_scores(assay, folds, options).assign(assay=assay.name.split("_")[0])
            for assay in assays
        )
        for metric, own in rows.groupby("metric"):
            table = own.pivot(index="model", columns="assay", values="value")
            if folds in PUBLISHED_FOLDS:
                table = pd.concat([table, published_scores(folds)[table.columns]])
            table["mean"] = table.mean(axis=1)
            print(f"\n{folds} folds, {metric}\n{table.round(3).to_string()}", flush=True)


if __name__ == "__main__":
    main()
