"""Spearman's correlation on ProteinGym's assays and folds, through the product's own run.

    python -m benchmarks.proteingym [--assay BLAT] [--folds modulo] [--encoder ID] [--vectors mean]

Each flag may recur. The studies are kept in the home, so that a second call only prints them. The
models' recipes were settled on the training rows of the first random and the first modulo fold.
"""

import argparse
import json
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.standin import SHARED
from cgassets import api

FOLDER = SHARED / "published" / "proteingym"
PUBLISHED_FOLDS = ("random", "modulo", "contiguous")
PUBLISHED_MODELS = ["One-Hot Encodings", "ESM-1v Embeddings", "ProteinNPT", "Kermut"]
# The mean of the folds' correlations, and one correlation over all the held-out predictions.
METRICS = ("mean_fold_spearman", "spearman")


def study_text(name, assay, folds, encoders, vectors):
    """Return a study of one assay in one kind of folds: ProteinGym's, or our own `position`."""
    is_published = folds in PUBLISHED_FOLDS
    split = f', split = "fold_{folds}_5"' if is_published else ""
    columns = f'id = "mutant", sequence = "mutated_sequence", label = "DMS_score"{split}'
    lines = [
        f'name = "{name}"\ntarget = "number"\nvariants = true\nscore_set_aside = false',
        f"[[labels]]\npath = {json.dumps(str(assay))}\ncolumns = {{ {columns} }}",
        '[splits]\nsettings = ["published"]\npublished_folds = 5'
        if is_published
        else f'[splits]\nsettings = ["{folds}"]',
        "[bootstrap]\ndraws = 100",
    ]
    for encoder in encoders:
        model, source = Path(encoder).name, f"encoder = {json.dumps(encoder)}"
        frozen = f'kind = "frozen"\nvectors = {json.dumps(vectors)}'
        lines.append(f"[models.{model}-{'-'.join(vectors)}]\n{source}\n{frozen}")
        lines.append(f'[models.{model}-zero_shot]\n{source}\nkind = "zero_shot"')
    return "\n".join(lines) + "\n"


def our_scores(assay, folds, options):
    """Return each model's rows of `summary`, after running the study."""
    name = f"{assay.name.split('_')[0]}-{folds}"
    with tempfile.TemporaryDirectory() as scratch:
        study = Path(scratch) / f"{name}.toml"
        vectors = options.vectors or ["mean", "position"]
        study.write_text(study_text(name, assay, folds, options.encoder, vectors))
        summary = api.run(study, jobs=options.jobs)["summary"]
    return summary.loc[summary["metric"].isin(METRICS), ["model", "metric", "estimate"]]


def published_scores(folds):
    """Return ProteinGym's scores by model and assay."""
    table = pd.read_csv(FOLDER / f"spearman_{folds}.csv", index_col="DMS_id")
    return table[PUBLISHED_MODELS].rename(lambda assay: assay.split("_")[0]).T


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for flag in ("--assay", "--folds", "--encoder", "--vectors"):
        parser.add_argument(flag, action="append", default=[])
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    files = sorted((FOLDER / "singles").glob("*.csv.gz"))
    assays = [file for file in files if file.name.startswith(tuple(options.assay) or "")]
    for folds in options.folds or PUBLISHED_FOLDS:
        rows = pd.concat(
            our_scores(assay, folds, options).assign(assay=assay.name.split("_")[0])
            for assay in assays
        )
        for metric, own in rows.groupby("metric"):
            table = own.pivot(index="model", columns="assay", values="estimate")
            if folds in PUBLISHED_FOLDS:
                table = pd.concat([table, published_scores(folds)[table.columns]])
            table["mean"] = table.mean(axis=1)
            print(f"\n{folds} folds, {metric}\n{table.round(3).to_string()}", flush=True)


if __name__ == "__main__":
    main()
