"""DIAMOND from PATH. It aligns only proteins that share a seed, so it suits a whole proteome."""

import tempfile
from pathlib import Path

import numpy as np

from cgassets.config.protocol import Homology
from cgassets.core.progress import Progress, silent
from cgassets.core.resources import cores
from cgassets.relatives.finders.base import Finder
from cgassets.relatives.finders.programs import (
    REPORTED,
    read_report,
    reported_links,
    run_program,
    write_numbered,
)
from cgassets.relatives.links import TRACE, Links, Sequences, lengths_of
from cgassets.relatives.masking import alignable
from cgassets.relatives.tracing import traces_of

# What DIAMOND calls the columns of REPORTED.
FIELDS = "qseqid sseqid evalue bitscore nident length qstart qend qlen sstart send slen"
OPTIONS = (
    "--very-sensitive",
    # Keep every hit. The ranking would give up on a query's targets once some have failed.
    *("--max-target-seqs", 0, "--no-ranking"),
    *("--algo", 0),  # else the way of seeding would change with the number of queries
    "--ignore-warnings",  # a peptide of only A, C, G, T and N is no DNA
)
# DIAMOND prints three digits of an E-value. Against a database of one fixed size, they are the
# same digits whichever other proteins there are.
LETTERS = 10**6
ROUNDING = 1.01
# As shares of `min_coverage`: the coverage, and the ratio of lengths, of a hit that is retraced.
# Retracing hits of any coverage would take as long as DIAMOND, nearly all of it for zinc fingers.
NEAR_MISS, LENGTH_RATIO = 0.625, 0.875


def software() -> dict[str, str]:
    """Return the program that aligns, with its version."""
    return {"diamond": _run_diamond("version").split()[-1]}


class Diamond(Finder):
    """Links proteins that align significantly. It does not say how far it is."""

    def __init__(self, rule: Homology, progress: Progress = silent) -> None:
        self._rule = rule

    def find(self, queries: Sequences, targets: Sequences, limit: float) -> Links:
        """DIAMOND ends an alignment at a masked or biased stretch, and so may part close relatives.

        So a near miss takes the identity and coverage of the whole proteins, if these cover enough.
        """
        found, rule = self.within(_hits(queries, targets, limit), limit), self._rule
        lengths = lengths_of(queries)[found["query"]], lengths_of(targets)[found["target"]]
        coverage = np.minimum(found["query_coverage"], found["target_coverage"])
        near = found[
            (found["identity"] >= rule.lowest_identity)
            & coverage.between(NEAR_MISS * rule.min_coverage, rule.min_coverage, inclusive="left")
            & (np.minimum(*lengths) >= LENGTH_RATIO * rule.min_coverage * np.maximum(*lengths))
            # A protein's link with itself shows how much of it DIAMOND sees.
            & (queries[found["query"]] != targets[found["target"]])
        ]
        traces = traces_of(near, queries, targets, rule.min_coverage)
        covers = traces[:, 1:].min(axis=1) >= rule.min_coverage
        found.loc[near.index[covers], TRACE] = traces[covers]
        return found


def _hits(queries: Sequences, targets: Sequences, limit: float) -> Links:
    """Run the search, and return what DIAMOND reports."""
    with tempfile.TemporaryDirectory() as folder:
        asked, known, result = (Path(folder, name) for name in ("q.fasta", "t.fasta", "hits.tsv"))
        for fasta, proteins in ((asked, queries), (known, targets)):
            write_numbered(fasta, (alignable(protein, "protein") for protein in proteins))
        _run_diamond(
            "blastp", "--query", asked, "--db", known, "--out", result, "--tmpdir", folder,
            *OPTIONS, "--dbsize", LETTERS, "--evalue", ROUNDING * limit * LETTERS,
            "--threads", cores(), "--quiet", "--outfmt", 6, *FIELDS.split(),
        )  # fmt: skip
        hits = read_report(result, REPORTED)
    return reported_links(hits, LETTERS)


def _run_diamond(*arguments: object) -> str:
    """Run `diamond` with these arguments, and return what it prints."""
    install = "DIAMOND 2.1 or later (Debian's diamond-aligner, or Bioconda's diamond)"
    return run_program("diamond", *arguments, aligner="diamond", install=install)
