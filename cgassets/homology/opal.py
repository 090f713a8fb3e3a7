"""The embedded aligner: exact Smith-Waterman on every pair of proteins."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import numpy as np
import pandas as pd
import pyopal
from joblib import cpu_count

from cgassets.homology.traceback import FIRST_GAP, NEXT_GAP, RARE_RESIDUES, Trace, trace
from cgassets.progress import Progress, silent
from cgassets.study.protocol import Homology

# Karlin-Altschul parameters of gapped BLOSUM62 11/1, as BLAST tabulates them.
LAMBDA, K = 0.267, 0.041
# Equally good alignments may end a little apart, and tracing may pick another one.
SLACK = 0.02
UNTRACED = Trace(math.nan, math.nan, math.nan)
COLUMNS = ["query", "target", "evalue", "bits", *Trace._fields]

Hit = tuple[str, str, float, float, float, float, float]


def align_all(proteins: pd.DataFrame, rule: Homology, progress: Progress = silent) -> pd.DataFrame:
    """Every significant ordered pair. Scores are symmetric, so each pair is aligned once."""
    ordered = proteins.sort_values(["length", "gene_id"], ascending=[False, True])
    genes, sequences = (
        list(ordered["gene_id"]),
        [s.translate(RARE_RESIDUES) for s in ordered["sequence"]],
    )
    lengths = ordered["length"].to_numpy()
    residues = int(lengths.sum())
    database = pyopal.Database(sequences)
    aligner = _aligner()

    def hits_of(index: int) -> Iterator[Hit]:
        query = sequences[index]
        results = aligner.align(query, database, overflow="simple", start=index + 1)
        scores = np.array([_self_score(aligner, query), *(result.score for result in results)])
        bits = _bits(scores)
        per_query_residue = residues * np.exp2(-bits)
        significant = np.flatnonzero(per_query_residue * lengths[index:] <= rule.max_evalue)
        possible = _possible_edges(
            aligner, query, {sequences[index + i] for i in significant}, rule
        )
        for offset in significant:
            other, target = index + offset, sequences[index + offset]
            traced = trace(query, target) if target in possible else UNTRACED
            evalue, score = per_query_residue[offset], bits[offset]
            mirrored = Trace(traced.identity, traced.target_coverage, traced.query_coverage)
            yield genes[other], genes[index], evalue * len(target), score, *mirrored
            if offset and evalue * len(query) <= rule.max_evalue:
                yield genes[index], genes[other], evalue * len(query), score, *traced

    work = np.cumsum(lengths * np.cumsum(lengths[::-1], dtype=float)[::-1])
    hits: list[Hit] = []
    with ThreadPoolExecutor(cpu_count()) as threads:
        searches = threads.map(lambda index: list(hits_of(index)), range(len(genes)))
        for done, found in zip(work / work[-1], searches, strict=True):
            hits += found
            progress(done)
    return pd.DataFrame(sorted(hits), columns=COLUMNS)


def search(queries: pd.DataFrame, targets: pd.DataFrame, rule: Homology) -> pd.DataFrame:
    """Each query's significant hits among the targets, scored but not traced."""
    database = pyopal.Database(
        [protein.translate(RARE_RESIDUES) for protein in targets["sequence"]]
    )
    aligner, genes, residues = _aligner(), list(targets["gene_id"]), targets["length"].sum()

    def hits_of(gene: str, protein: str) -> list[tuple[str, str, float, float]]:
        results = aligner.align(protein.translate(RARE_RESIDUES), database, overflow="simple")
        bits = _bits(np.array([result.score for result in results]))
        evalues = residues * len(protein) * np.exp2(-bits)
        significant = np.flatnonzero(evalues <= rule.max_evalue)
        return [(gene, genes[i], evalues[i], bits[i]) for i in significant]

    with ThreadPoolExecutor(cpu_count()) as threads:
        found = threads.map(hits_of, queries["gene_id"], queries["sequence"])
        return pd.DataFrame(chain.from_iterable(found), columns=COLUMNS[:4])


def _aligner() -> pyopal.Aligner:
    return pyopal.Aligner("BLOSUM62", gap_open=FIRST_GAP, gap_extend=NEXT_GAP)


def _bits(scores: np.ndarray) -> np.ndarray:
    return np.asarray((LAMBDA * scores - math.log(K)) / math.log(2))


def _self_score(aligner: pyopal.Aligner, protein: str) -> int:
    matrix = aligner.scoring_matrix
    return int(sum(matrix[residue, residue] * protein.count(residue) for residue in set(protein)))


def _possible_edges(
    aligner: pyopal.Aligner, query: str, shorter: set[str], rule: Homology
) -> set[str]:
    """Tracing is slow, and most pairs are ruled out by their lengths, or by where their alignment
    ends and starts. Its start is the end of the reversed proteins' alignment."""
    shortest = rule.lowest_identity * rule.min_coverage * len(query)
    spans = {target: np.ones(2) for target in sorted(shorter - {query}) if len(target) >= shortest}
    for step in (1, -1):
        targets = pyopal.Database([target[::step] for target in spans])
        ends = aligner.align(query[::step], targets, mode="end", overflow="simple") if spans else []
        for target, end in zip(spans, ends, strict=True):
            spans[target] -= 1 - np.array([end.query_end + 1, end.target_end + 1]) / [
                len(query),
                len(target),
            ]
        spans = {t: span for t, span in spans.items() if span.min() >= rule.min_coverage - SLACK}
    return {query, *spans}
