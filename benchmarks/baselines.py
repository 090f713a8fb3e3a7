"""The baselines on the stand-in: fits, bootstrap and cold runs, beside plain scikit-learn."""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import plain
from benchmarks.standin import SHARED, folds, paper_splits, sequences
from benchmarks.stopwatch import timed
from cgassets.config.protocol import Bootstrap, Logistic
from cgassets.models.features import kmer_features, length_features
from cgassets.models.letters import BASES
from cgassets.models.logistic import LogisticLearner
from cgassets.models.nested import Training, evaluate_fold
from cgassets.statistics.bootstrap import summarize
from cgassets.statistics.units import with_units
from cgassets.targets.two_classes import TwoClasses

STUDY = f"""
name = "standin"
synthetic = true
labels = [{{path = "{SHARED}/paper/cohort.tsv"}}]
reference = {{kind = "fasta", cds = "{SHARED}/standin/cds809.fasta"}}
homology = {{edges = "{SHARED}/paper/homology_edges.tsv"}}
baselines = {{strong = false}}
"""


def compare(what, ours, theirs):
    for unit, a, b in zip(("s", "CPU s"), ours, theirs, strict=True):
        print(f"{what}: {a:.2f} {unit} against {b:.1f}, {b / a:.1f}x", flush=True)


def cold_run(repeats=1):
    with tempfile.TemporaryDirectory() as home:
        Path(home, "study.toml").write_text(STUDY + f"splits = {{repeats = {repeats}}}")
        command = [sys.executable, "-m", "cgassets", "run", f"{home}/study.toml"]
        options = {"env": os.environ | {"CGASSETS_HOME": home}, "capture_output": True}
        seconds, _ = timed(lambda: subprocess.run(command, check=True, **options))
        files = Path(home).glob("tables/fold_predictions/standin.*.parquet")
        return seconds, pd.concat(map(pd.read_parquet, files))


def our_fits(features, splits):
    return [
        evaluate_fold(
            LogisticLearner([f], Logistic()),
            Training.of(train, TwoClasses("OG")),
            list(test["gene_id"]),
        ).outputs
        for f in features
        for *_, train, test in folds(splits)
    ]


def plain_fits(features, splits):
    tables = [pd.DataFrame(f.matrix, index=f.genes) for f in features]
    return [
        plain.nested_fold(
            table.loc[train["gene_id"]].to_numpy(),
            (train["label"] == "OG").to_numpy(),
            train["inner_fold"].to_numpy(int),
            table.loc[test["gene_id"]].to_numpy(),
        )[2]
        for table in tables
        for *_, train, test in folds(splits)
    ]


def plain_bootstrap(predictions, splits):
    genes = splits.drop_duplicates("gene_id").set_index("gene_id", drop=False)
    for (setting, _), rows in predictions.groupby(["setting", "model"]):
        plain.bootstrap(rows, genes["component" if setting == "grouped" else "gene_id"], 2000)


def main():
    run, predictions = cold_run()
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20
    splits, regions = paper_splits(), sequences("standin/cds809.fasta")
    features = [length_features(regions, with_gc=True)]
    features += [kmer_features(regions, k, BASES) for k in (3, 6)]
    fits, ours = timed(lambda: our_fits(features, splits))
    liblinear, theirs = timed(lambda: plain_fits(features, splits))
    gap = np.abs(np.concatenate(ours) - np.concatenate(theirs)).max()
    compare("fits", fits, liblinear)
    print(f"largest gap between their probabilities: {gap:.1e}")
    resampling, _ = timed(
        lambda: summarize(with_units(predictions, splits), TwoClasses("OG"), Bootstrap())
    )
    loop, _ = timed(lambda: plain_bootstrap(predictions, splits))
    compare("bootstrap", resampling, loop)
    compare(f"cold run, in {peak:.2f} GB", run, np.add(liblinear, loop))
    compare("one repeat against ten", run, cold_run(repeats=10)[0])


if __name__ == "__main__":
    main()
