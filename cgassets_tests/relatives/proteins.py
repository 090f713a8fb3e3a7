"""Made-up proteins, and the edges that an aligner finds among them."""

import shutil

import numpy as np
import pytest

from benchmarks.searching import align_all as align_all
from benchmarks.searching import search as search
from benchmarks.searching import table_of as table_of
from cgassets.config.protocol import Homology
from cgassets.models.letters import RESIDUES
from cgassets.relatives import graph
from cgassets.relatives.search import find_relatives

needs_mmseqs = pytest.mark.skipif(not shutil.which("mmseqs"), reason="needs mmseqs on PATH")
both_aligners = pytest.mark.parametrize(
    "aligner", ["opal", pytest.param("mmseqs2", marks=needs_mmseqs)]
)
needs_diamond = pytest.mark.skipif(not shutil.which("diamond"), reason="needs diamond on PATH")
DIAMOND = pytest.param("diamond", marks=needs_diamond)
protein_aligners = pytest.mark.parametrize(
    "aligner", ["opal", pytest.param("mmseqs2", marks=needs_mmseqs), DIAMOND]
)


def random_protein(seed, length, letters=RESIDUES):
    return "".join(np.random.default_rng(seed).choice(list(letters), length))


def mutated(protein, every):
    """Substitute at random, since one residue at even intervals would be a repeat."""
    others = random_protein(1000 + every, len(protein))
    return "".join(others[i] if i % every == 1 else residue for i, residue in enumerate(protein))


def found_by(finder, sequences, alphabet="protein"):
    """The pairs of different genes that one finder links."""
    hits = find_relatives(sequences, sequences, Homology(), alphabet, finders=[("one", finder)])
    return {(a, b) for a, b in hits[["query", "target"]].to_numpy() if a != b}


def edges_of(aligner, proteins):
    alignments = align_all(proteins, Homology(aligner=aligner))
    found = graph.edges_from_alignments(alignments, proteins, 0.3, 0.8)
    return alignments, found.to_numpy().tolist()
