from itertools import combinations

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from cgassets.relatives.graph import components_of, undirected
from cgassets.relatives.overlaps import overlapping_genes

COLUMNS = ["gene_id", "input", "chrom", "start", "stop", "strand", "sha256"]


def test_one_shared_base_or_an_equal_sequence_joins_two_genes():
    rows = [
        ("a", "promoter", "1", 0, 100, "+", "A"),
        ("a", "genomic", "1", 50, 90, "+", "B"),
        ("other_strand", "genomic", "1", 99, 200, "-", "C"),
        ("touching", "promoter", "1", 200, 300, "-", "D"),
        ("other_chromosome", "promoter", "2", 0, 100, "+", "E"),
        ("copy", "genomic", "3", 0, 100, "+", "A"),
    ]
    regions = pd.DataFrame(rows, columns=COLUMNS)
    assert overlapping_genes(regions).to_numpy().tolist() == [["a", "copy"], ["a", "other_strand"]]
    assert overlapping_genes(regions[:0]).empty


@given(st.lists(st.tuples(st.sampled_from("abcdefghij"), st.sampled_from("12"), st.integers(0, 60), st.integers(1, 20)), max_size=14))  # fmt: skip
def test_the_sweep_gives_the_components_of_all_overlapping_pairs(places):
    rows = [(gene, "genomic", chrom, start, start + size, "+", str(i)) for i, (gene, chrom, start, size) in enumerate(places)]  # fmt: skip
    regions = pd.DataFrame(rows, columns=COLUMNS)
    every_pair = undirected(
        (a.gene_id, b.gene_id)
        for a, b in combinations(regions.itertuples(), 2)
        if a.chrom == b.chrom and a.start < b.stop and b.start < a.stop
    )
    swept = overlapping_genes(regions)
    assert set(map(tuple, swept.to_numpy())) <= set(map(tuple, every_pair.to_numpy()))
    assert components_of("abcdefghij", swept).equals(components_of("abcdefghij", every_pair))
