"""MMseqs2 from PATH, aligning every pair as in the paper, unless the study asks otherwise."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from cgassets.config.protocol import Homology
from cgassets.core.progress import Progress, silent
from cgassets.core.resources import cores
from cgassets.relatives import dna_scores
from cgassets.relatives.finders.base import Finder
from cgassets.relatives.finders.programs import (
    read_report,
    reported_links,
    run_program,
    write_numbered,
)
from cgassets.relatives.links import TRACE, Links, Sequences, lengths_of
from cgassets.relatives.tracing import traces_of

FIELDS = "query,target,evalue,bits,raw,nident,alnlen,qstart,qend,qlen,tstart,tend,tlen"
PREFILTER_TYPE = 7
CANDIDATES = 300  # per protein; without a cap, so sensitive a prefilter passes most long pairs
SENSITIVITY = 7.5  # its highest; the default loses 2 of the 166 edges that we can check
# MMseqs2 scores in 16 bits and cuts an alignment short near 32,767. Its raw score is rebuilt
# from rounded bits, so leave a margin.
NEARLY_SATURATED = 30_000
DNA_WORD_LENGTH = 10  # its default of 15 needs 8 GB, and misses many relatives of short RNAs


def software() -> dict[str, str]:
    """Return the program that aligns, with its version."""
    return {"mmseqs2": _run_mmseqs("version").strip()}


class Mmseqs(Finder):
    """Links proteins that align significantly. It does not say how far it is."""

    def __init__(self, rule: Homology, progress: Progress = silent) -> None:
        self._prefilter = rule.prefilter

    def find(self, queries: Sequences, targets: Sequences, limit: float) -> Links:
        letters = int(lengths_of(targets).sum())
        hits = _protein_hits(queries, targets, limit * letters, prefilter=self._prefilter)
        found = reported_links(hits, letters)
        # A cut self-alignment stays, to be flagged. That of two genes would lose an edge.
        is_own = (hits["query"] == hits["target"]) & (queries is targets)
        cut = (hits["raw"] >= NEARLY_SATURATED) & ~is_own
        found.loc[cut, TRACE] = traces_of(found[cut], queries, targets)
        return found


class MmseqsDna(Mmseqs):
    """Links DNA that aligns significantly on either strand.

    MMseqs2 aligns nucleotides only around a shared word, so its prefilter always runs. Its scores
    are those of `dna_scores`, whose bits also allow for the composition.
    """

    def find(self, queries: Sequences, targets: Sequences, limit: float) -> Links:
        asked, known = (list(map(dna_scores.oriented, side)) for side in (queries, targets))
        hits = self._hits(asked, known, limit * lengths_of(targets).sum())
        compositions = [
            np.array(list(map(dna_scores.composition, sequences)))[hits[side]]
            for side, sequences in (("query", asked), ("target", known))
        ]
        reverse = (hits["qstart"] > hits["qend"]) != (hits["tstart"] > hits["tend"])
        compositions[0][reverse] = compositions[0][reverse, ::-1]
        parts = hits[["query", "target"]].assign(
            reverse=reverse,
            bits=dna_scores.bit_scores(hits["raw"], np.multiply(*compositions).sum(axis=1)),
            identical=hits["nident"],
            columns=hits["alnlen"],
            query_start=hits[["qstart", "qend"]].min(axis=1) - 1,
            query_stop=hits[["qstart", "qend"]].max(axis=1),
            target_start=hits[["tstart", "tend"]].min(axis=1) - 1,
            target_stop=hits[["tstart", "tend"]].max(axis=1),
        )
        return self.within(dna_scores.joined_parts(parts, queries, targets), limit)

    def _hits(self, asked: list[str], known: list[str], max_evalue: float) -> pd.DataFrame:
        """Run the search, and return its hits with the columns of FIELDS."""
        with tempfile.TemporaryDirectory() as folder:
            *fastas, result, scratch = (Path(folder, n) for n in ("q.fa", "t.fa", "hits", "tmp"))
            for fasta, sequences in zip(fastas, (asked, known), strict=True):
                write_numbered(fasta, sequences)
            _run_mmseqs(
                "easy-search", *fastas, result, scratch, "--search-type", 3, "--dbtype", 2, "-a", 1,
                "--strand", 2, "-k", DNA_WORD_LENGTH, "-e", max_evalue, "--format-output", FIELDS,
                "--max-seqs", CANDIDATES if self._prefilter else 2**20,
                "--threads", 1,  # with more, version 14's alignments differ from run to run
            )  # fmt: skip
            return _read_hits(result)


def _protein_hits(
    asked: Sequences, known: Sequences, max_evalue: float, *, prefilter: bool
) -> pd.DataFrame:
    """Run the search, and return its hits with the columns of FIELDS."""
    with tempfile.TemporaryDirectory() as folder:
        names = ("proteins.fasta", "queries", "targets", "pairs", "aligned", "hits.tsv")
        fasta, queries, targets, pairs, aligned, result = (Path(folder, name) for name in names)
        # Two databases even for the same proteins: given one, it would assume each self-alignment.
        for database, proteins in ((queries, asked), (targets, known)):
            write_numbered(fasta, proteins)
            _run_mmseqs("createdb", fasta, database, "--dbtype", 1, "--shuffle", 0)
        threads = ("--threads", cores())
        if prefilter:
            limits = ("-s", SENSITIVITY, "--max-seqs", CANDIDATES)
            _run_mmseqs("prefilter", queries, targets, pairs, *limits, *threads)
        else:
            _write_all_pairs_prefilter(pairs, len(asked), len(known))
        _run_mmseqs(
            "align", queries, targets, pairs, aligned, "--alignment-mode", 3, "-a", 1,
            "--min-seq-id", 0, "-c", 0, "-e", max_evalue, *threads,
        )  # fmt: skip
        _run_mmseqs(
            "convertalis", queries, targets, aligned, result, "--format-output", FIELDS, *threads
        )
        return _read_hits(result)


def _read_hits(path: Path) -> pd.DataFrame:
    """Return a result of MMseqs2, with the columns of FIELDS."""
    hits = read_report(path, FIELDS.split(","))
    # Two peptides with nothing to align come back as an empty alignment with a stray E-value.
    return hits[hits["alnlen"] > 0].reset_index(drop=True)


def _write_all_pairs_prefilter(path: Path, queries: int, targets: int) -> None:
    """Write a prefilter result in which every query's entry is the one list of all targets.

    Version 14 has no switch that turns the prefilter off; this works in every version.
    """
    entry = "".join(f"{key}\t0\t0\n" for key in range(targets)) + "\0"
    path.write_text(entry)
    path.with_suffix(".index").write_text(
        "".join(f"{k}\t0\t{len(entry)}\n" for k in range(queries))
    )
    path.with_suffix(".dbtype").write_bytes(PREFILTER_TYPE.to_bytes(4, "little"))


def _run_mmseqs(*arguments: object) -> str:
    """Run `mmseqs` with these arguments, and return what it prints."""
    return run_program("mmseqs", *arguments, aligner="mmseqs2", install="MMseqs2")
