"""How much of a score is only a relative in training?"""

import numpy as np
import pandas as pd

from cgassets.config.folds import Arm
from cgassets.config.protocol import Bootstrap
from cgassets.folds.drawing import by_arm
from cgassets.folds.settings import PUBLISHED
from cgassets.relatives.closest import NO_HIT, Hits, nearest_synonyms
from cgassets.relatives.graph import components_of, identical_pairs, undirected
from cgassets.relatives.links import Alphabet, links
from cgassets.relatives.shared_by_all import SharedByAll
from cgassets.relatives.tracing import traces_of
from cgassets.statistics.bootstrap import pooled_scores
from cgassets.targets.base import Target

IDENTITY_BANDS = {0.0: "under 30%", 0.3: "30-50%", 0.5: "50-70%", 0.7: "70-90%", 0.9: "90-100%"}
NO_HIT_BAND = "no hit"


def closest_training_hits(
    splits: pd.DataFrame, alignments: pd.DataFrame, sequences: pd.DataFrame, alphabet: Alphabet
) -> pd.DataFrame:
    """Return the `leakage` table, from `splits`, `alignments` and the aligned sequences' table."""
    twins = undirected(identical_pairs(sequences, alphabet))
    twin_set = components_of(sequences["gene_id"], twins).set_index("gene_id")["component"]
    by_gene = sequences.set_index("gene_id", drop=False)
    same_text = by_gene["cds"] if "cds" in sequences else twin_set
    genes = splits["gene_id"].drop_duplicates()
    hits, found = Hits(alignments, genes.set_axis(genes)), []
    for _, rows in splits.groupby([*Arm._fields, "fold"], sort=False):
        train, test = rows[rows["role"] == "train"], rows[rows["role"] == "test"]
        row, place = hits.closest(list(test["gene_id"]), list(train["gene_id"]))
        best = hits.table.reindex(row).set_axis(test.index)
        place = nearest_synonyms(place, by_gene.loc[test["gene_id"]], by_gene.loc[train["gene_id"]])
        closest = train[["gene_id", "label"]].iloc[place].set_axis(test.index)[place != NO_HIT]
        identical, same_protein = (
            test["gene_id"].map(kind).isin(train["gene_id"].map(kind))
            for kind in (same_text, twin_set)
        )
        found.append(
            test[[*Arm._fields, "fold", "gene_id", "label"]].assign(
                hit_gene_id=closest["gene_id"],
                hit_label=closest["label"],
                bits=best["bits"],
                evalue=best["evalue"],
                identity=best["identity"],
                identical=identical,
                synonymous=same_protein & ~identical,
            )
        )
    table = pd.concat(found, ignore_index=True)
    # An aligner of proteins traces only the pairs that could be edges.
    untraced = table.loc[table["hit_gene_id"].notna() & table["identity"].isna()]
    place = pd.Index(sequences["gene_id"]).get_indexer
    pairs = links(place(pd.Index(untraced["gene_id"])), place(pd.Index(untraced["hit_gene_id"])))
    proteins = sequences["sequence"].to_numpy(object)
    if len(pairs):
        proteins = SharedByAll.among(proteins, alphabet).left_out_of(proteins)
    table.loc[untraced.index, "identity"] = traces_of(pairs, proteins, proteins)[:, 0]
    return table


def without_relatives(predictions: pd.DataFrame, leakage: pd.DataFrame) -> pd.DataFrame:
    """Return the published split's `fold_predictions` of genes with no hit in `leakage`."""
    published = leakage[(leakage["setting"] == PUBLISHED) & (leakage["subset"] == "all")]
    alone = published.loc[published["hit_gene_id"].isna(), "gene_id"]
    return predictions[(predictions["setting"] == PUBLISHED) & predictions["gene_id"].isin(alone)]


def scores_on_published_genes(
    predictions: pd.DataFrame, target: Target, config: Bootstrap
) -> pd.DataFrame:
    """Return `published_gene_scores`, from `fold_predictions` with `unit`."""
    tested = predictions.loc[predictions["setting"] == PUBLISHED, "gene_id"]
    same = predictions[predictions["gene_id"].isin(tested) & (predictions["subset"] == "all")]
    return pd.concat(
        pooled_scores(rows.assign(fold=0), target, config).assign(**arm._asdict())
        for arm, rows in by_arm(same).items()
    )


def scores_by_identity(
    predictions: pd.DataFrame, leakage: pd.DataFrame, target: Target, config: Bootstrap
) -> pd.DataFrame:
    """Return `similarity_scores`, from `fold_predictions` with `unit` and from `leakage`."""
    hits, starts, scores = by_arm(leakage), list(IDENTITY_BANDS), []
    for arm, rows in by_arm(predictions[predictions["subset"] == "all"]).items():
        closest = hits[arm].set_index("gene_id").dropna(subset="hit_gene_id")["identity"].fillna(0)
        start = pd.cut(closest, [*starts, np.inf], right=False, labels=starts).astype(float)
        for lowest, part in rows.groupby(rows["gene_id"].map(start), dropna=False):
            band = {"band": IDENTITY_BANDS.get(lowest, NO_HIT_BAND), "lowest_identity": lowest}
            scores.append(pooled_scores(part, target, config).assign(**arm._asdict(), **band))
    return pd.concat(scores, ignore_index=True)


def scores_by_hit(
    predictions: pd.DataFrame, leakage: pd.DataFrame, target: Target, config: Bootstrap
) -> pd.DataFrame:
    """Return the `leakage_scores` table, from `fold_predictions` with `unit` and `leakage`."""
    hits, scores = by_arm(leakage), []
    for arm, rows in by_arm(predictions).items():
        related = rows["gene_id"].isin(hits[arm].dropna(subset="hit_gene_id")["gene_id"])
        for has_hit, part in rows.groupby(related):
            pooled = pooled_scores(part, target, config)
            scores.append(pooled.assign(**arm._asdict(), has_hit=has_hit))
    return pd.concat(scores, ignore_index=True)


def external_scores(predictions: pd.DataFrame, target: Target, config: Bootstrap) -> pd.DataFrame:
    """Return the `external_summary` table, from `external_predictions`.

    Genes are resampled one by one, since their relations to each other are not known.
    """
    genes = predictions.assign(unit=predictions["gene_id"])
    parts = {"all": genes, "no_homolog": genes[genes["hit_gene_id"].isna()]}
    return pd.concat(
        pooled_scores(rows, target, config).assign(part=part) for part, rows in parts.items()
    )
