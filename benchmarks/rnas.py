"""The RNAs of nRC, and their close pairs by a computation that shares no code with the aligners."""

import gzip

import numpy as np
import pandas as pd
import pyopal
from Bio import SeqIO
from Bio.Align import PairwiseAligner
from Bio.Seq import reverse_complement
from scoring_matrices import ScoringMatrix


def read_nrc(shared):
    with gzip.open(shared / "published/graphpart/nRC_all.fasta.gz", "rt") as file:
        rnas = [str(record.seq).upper().replace("U", "T") for record in SeqIO.parse(file, "fasta")]
    return pd.DataFrame({"gene_id": [f"r{i:04}" for i in range(len(rnas))], "sequence": rnas})


def shuffled(rnas):
    generator = np.random.default_rng(0)
    mixed = ["".join(generator.permutation(list(rna))) for rna in rnas["sequence"]]
    return pd.DataFrame({"gene_id": "shuffled " + rnas["gene_id"], "sequence": mixed})


def close_pairs(queries, rnas):
    """Return query, target and coverage (of both) of the local alignments of 80% identity or more.

    Every pair is tried on both strands, without seeds or masks and with other costs than ours.
    """
    matrix = ScoringMatrix.from_match_mismatch(1, -1, alphabet="ACGTNRYWMKSBDHV")
    scorer = pyopal.Aligner(matrix, gap_open=2, gap_extend=1)
    tracer = PairwiseAligner(
        mode="local", match_score=1, mismatch_score=-1, open_gap_score=-2, extend_gap_score=-1
    )
    genes, texts = rnas["gene_id"].to_numpy(), rnas["sequence"].to_numpy()
    lengths = rnas["sequence"].str.len().to_numpy()
    database, rows = pyopal.Database(texts, alphabet=scorer.alphabet), []
    for gene, rna in zip(queries["gene_id"], queries["sequence"], strict=True):
        for strand in (rna, reverse_complement(rna)):
            scores = np.array([result.score for result in scorer.align(strand, database)])
            # At 80% identity a column earns at least 0.4, so these may cover half of both.
            for i in np.flatnonzero(
                (scores >= 0.2 * np.maximum(lengths, len(rna))) & (genes != gene)
            ):
                best = tracer.align(strand, texts[i])[0]
                spans = best.coordinates[:, -1] - best.coordinates[:, 0]
                if best.counts().identities >= 0.8 * best.length:
                    rows.append((gene, genes[i], min(spans / [len(rna), lengths[i]])))
    return pd.DataFrame(rows, columns=["query", "target", "coverage"])
