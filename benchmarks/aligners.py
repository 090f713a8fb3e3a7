"""The embedded aligner beside exhaustive MMseqs2, on 694 real proteins."""

from functools import partial

import pandas as pd

from benchmarks.standin import SHARED, sequences, timed
from cgassets.homology import mmseqs, opal
from cgassets.homology.edges import edges_from_alignments
from cgassets.study.protocol import Homology


def main():
    proteins = sequences("real/proteins694.fasta")
    proteins = proteins.assign(length=proteins["sequence"].str.len(), sha256=proteins["sequence"])
    published = set(
        map(frozenset, pd.read_csv(SHARED / "paper/homology_edges.tsv", sep="\t").values)
    )
    name = f"MMseqs2 {mmseqs.version()}"
    for title, align in {
        "opal": partial(opal.align_all, proteins, Homology()),
        name: partial(mmseqs.align_all, proteins, Homology()),
        f"{name}, prefilter": partial(mmseqs.align_all, proteins, Homology(prefilter=True)),
    }.items():
        seconds, alignments = timed(align)
        found = set(map(frozenset, edges_from_alignments(alignments, proteins, 0.3, 0.8).values))
        print(
            f"{title}: {seconds:.1f} s, "
            f"{len(found & published)} published edges, {len(found - published)} others"
        )


if __name__ == "__main__":
    main()
