"""The identity of pairs that the aligners did not trace."""

import numpy as np
import pytest
from Bio.Seq import reverse_complement

from cgassets.config.protocol import Homology
from cgassets.relatives import tracing
from cgassets.relatives.links import links
from cgassets.relatives.masking import alignable
from cgassets.relatives.tracing import trace
from cgassets_tests.relatives.proteins import align_all, mutated, random_protein, table_of


def identity(query, target):
    proteins = np.array([query, target], dtype=object)
    there, back = tracing.traces_of(links([0, 1], [1, 0]), proteins, proteins)
    np.testing.assert_array_equal(there, back[[0, 2, 1]])
    return there[0]


def test_a_shared_domain_has_the_identity_that_tracing_gives():
    for seed in range(20):
        domain = random_protein(seed, 150)
        a = random_protein(100 + seed, 30 * seed) + domain + "UX"
        b = mutated(domain[:70] + domain[75:], 2 + seed % 4) + random_protein(200 + seed, 300)
        assert identity(a, b) == pytest.approx(trace(alignable(a, "protein"), b).identity, abs=0.02)


def test_a_long_alignment_keeps_its_identity_in_less_memory(monkeypatch):
    protein = random_protein(0, 900)
    other = random_protein(1, 200) + mutated(protein[:300] + protein[320:], 3)
    whole = identity(protein, other)
    monkeypatch.setattr(tracing, "MOST_CELLS", 100_000)
    assert identity(protein, other) == pytest.approx(whole, abs=0.02)
    assert 0.6 < whole < 0.7


@pytest.mark.parametrize("length", [100, 20_000])
def test_dna_is_compared_on_its_better_strand(length):
    dna = random_protein(0, length, "ACGT")
    other = "".join(reverse_complement(base) if i % 10 == 5 else base for i, base in enumerate(dna))
    for strand in (other, reverse_complement(other)):
        pair = table_of(a=dna, b=random_protein(1, 50, "ACGT") + strand)
        hits = align_all(pair, Homology(), alphabet="dna").query("query != target")
        assert list(hits["identity"]) == pytest.approx([0.9, 0.9], abs=0.04)  # fmt: skip


def test_a_pair_with_nothing_to_align_has_no_identity():
    assert np.isnan(identity("WWW", "DDD"))
    nothing = np.array([], dtype=object)
    assert tracing.traces_of(links(), nothing, nothing).shape == (0, 3)


def test_tracing_many_targets_agrees_with_biopython(monkeypatch):
    core = random_protein(0, 200)
    targets = [
        random_protein(n, n % 7) + mutated(core, 3 + n % 5)[: 120 - n % 3 * 4] + core[120 : 200 - n]
        for n in range(30)
    ]
    found = tracing.traces(core, [*targets, core[:90], core[110:]], 0.8)
    monkeypatch.setattr(tracing, "MOST_CELLS", 0)
    assert {t for t, traced in found.items() if traced.query_coverage >= 0.8} == set(targets)
    for target in targets:
        assert found[target] == pytest.approx(trace(core, target), abs=0.01)
