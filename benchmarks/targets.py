"""More classes and numbers: the nested fits and the bootstrap, beside plain scikit-learn.

The data are DeepSecE's six classes and eSol's solubilities, in five stratified folds. The features
are length, composition and pairs of residues. Times are CPU seconds, on one thread.
"""

from itertools import product

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks import plain
from benchmarks.standin import SHARED, folds, sequences
from benchmarks.stopwatch import timed
from cgassets.config.folds import Arm
from cgassets.config.protocol import Bootstrap, Logistic, Splits
from cgassets.folds.drawing import draw_splits
from cgassets.models.features import kmer_features, length_features
from cgassets.models.letters import RESIDUES
from cgassets.models.logistic import LogisticLearner
from cgassets.models.nested import Training, evaluate_fold
from cgassets.statistics.bootstrap import summarize
from cgassets.study.study import RIDGE_C
from cgassets.targets.base import Predictions
from cgassets.targets.choice import target_for

DRAWS = {"classes": 200, "number": 2000}  # the default is 2,000, which would take long for classes
PLAIN = {
    "classes": (plain.multinomial, plain.likeliest_class_score, plain.STRENGTHS),
    "number": (plain.ridge, plain.negative_squared_error, RIDGE_C),
}


def published_genes(kind):
    if kind == "classes":
        genes = sequences("published/deepsece/Train-2918.fasta.gz")
        return genes.assign(label=genes["gene_id"].str.rpartition("-")[0])
    table = pd.read_csv(SHARED / "published/esol/eSol_train.csv.gz", dtype=str)
    return table.rename(columns={"gene": "gene_id", "solubility": "label"})


def our_fits(kind, target, features, splits):
    return [
        evaluate_fold(
            LogisticLearner([one], Logistic(c=PLAIN[kind][2])),
            Training.of(train, target),
            list(test["gene_id"]),
        )
        for one in features
        for *_, train, test in folds(splits)
    ]


def plain_fits(kind, target, features, splits):
    return [
        plain.nested_outputs(
            *PLAIN[kind],
            table.loc[train["gene_id"]].to_numpy(),
            target.encode(train["label"]),
            train["inner_fold"].to_numpy(int),
            table.loc[test["gene_id"]].to_numpy(),
        )[1]
        for table in (pd.DataFrame(one.matrix, index=one.genes) for one in features)
        for *_, train, test in folds(splits)
    ]


def plain_bootstrap(target, rows, draws):
    for _, own in rows.groupby("model"):
        genes, generator = target.codec.predictions(own), np.random.default_rng(0)
        for _ in range(draws):
            drawn = generator.integers(len(own), size=len(own))
            target.scorer.reference_metrics(Predictions(*(column[drawn] for column in genes)))


def compare(kind):
    genes = published_genes(kind)
    target = target_for(kind, None, genes["label"])
    splits = draw_splits(genes.assign(component=""), Arm("stratified"), Splits(), target)
    features = [length_features(genes, with_gc=False)]
    features += [kmer_features(genes, k, RESIDUES) for k in (1, 2)]
    (_, ours), outcomes = timed(our_fits, kind, target, features, splits)
    (_, theirs), outputs = timed(plain_fits, kind, target, features, splits)
    gap = max(np.abs(a.outputs - b).max() for a, b in zip(outcomes, outputs, strict=True))
    print(f"{kind}, fits: {ours:.2f} s, plain {theirs:.1f} s, {theirs / ours:.1f}x; gap {gap:.1e}")

    rows = pd.concat(
        test.assign(
            model=model, **target.codec.prediction_columns(outcome.outputs, outcome.learned())
        )
        for (model, (*_, test)), outcome in zip(
            product("abc", folds(splits)), outcomes, strict=True
        )
    )
    rows["unit"] = rows["gene_id"]
    (_, ours), _ = timed(summarize, rows, target, Bootstrap(draws=DRAWS[kind]))
    (_, theirs), _ = timed(plain_bootstrap, target, rows, DRAWS[kind])
    print(
        f"{kind}, bootstrap: {ours:.2f} s, plain {theirs:.1f} s, {theirs / ours:.0f}x", flush=True
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        for kind in PLAIN:
            compare(kind)
