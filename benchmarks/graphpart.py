"""`RelativesKFold` and a whole baseline study of NetGPI, beside GraphPart's split of it.

Install graph-part from PyPI in an environment of its own, put MMseqs2 on PATH, and run:
python -m benchmarks.graphpart PATH/TO/bin/graphpart
"""

import gzip
import os
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import duckdb
import pandas as pd

from benchmarks.proteome import measured
from benchmarks.standin import SHARED
from cgassets.store.home import Home

STUDY = """
name = "netgpi"
positive = "1"
labels = [{path = "netgpi.fasta", format = "fasta"}]
"""
SPLITTER = """
import pandas as pd
from Bio import SeqIO
from cgassets.api import RelativesKFold

rows = pd.DataFrame(
    (r.id.split("|")[0], r.id.partition("label=")[2].split("|")[0], str(r.seq))
    for r in SeqIO.parse("netgpi.fasta", "fasta")
).set_axis(["name", "label", "sequence"], axis="columns")
for number, (train, test) in enumerate(RelativesKFold(5).split(rows, rows["label"])):
    rows.loc[test, "fold"] = number
rows.to_csv("ours.csv", index=False)
"""
GRAPHPART = ("mmseqs2", "-ff", "netgpi.fasta", "-th", 0.3, "-pa", 5, "-ln", "label")


def crossing(pairs, fold):
    """Return how many pairs of names lie in different folds, among those that were kept."""
    a, b = (pairs[end].map(fold) for end in pairs.columns[:2])
    return int((a.notna() & b.notna() & (a != b)).sum())


def main(graphpart):
    text = gzip.decompress((SHARED / "published/graphpart/netgpi_dataset.fasta.gz").read_bytes())
    Path("netgpi.fasta").write_bytes(text)
    home, ours = Home(Path("home").resolve()), [sys.executable, "-m", "cgassets", "run", "s.toml"]
    Path("s.toml").write_text(STUDY)
    line = [graphpart, *GRAPHPART, "-of", "folds.csv", "-sc", "pairs.csv"]
    times = {
        "GraphPart": measured(line, PATH=f"{graphpart.parent}{os.pathsep}{os.environ['PATH']}"),
        "RelativesKFold": measured([sys.executable, "-c", SPLITTER]),
        "Our whole study": measured(ours, CGASSETS_HOME=str(home.root)),
    }
    for name, (cpu, wall, _) in times.items():
        print(f"{name}: {cpu:.0f} CPU s ({cpu / times['GraphPart'][0]:.0%}), {wall:.0f} s")

    Path("s.toml").write_text(STUDY + 'splits = {settings = ["grouped", "domain"]}\n')
    measured(ours, CGASSETS_HOME=str(home.root))
    with duckdb.connect(home.database, read_only=True) as database:
        edges, tested, dropped = (
            database.sql(query).df()
            for query in (
                "SELECT gene_a, gene_b, setting FROM homology_edges",
                "SELECT gene_id, fold, setting FROM splits WHERE role = 'test'",
                "SELECT count(*) FROM dropped_genes WHERE inner_fold IS NULL",
            )
        )
    folds = {"GraphPart": pd.read_csv("folds.csv", index_col=0)["cluster"]}
    folds["RelativesKFold"] = pd.read_csv("ours.csv", index_col=0)["fold"].dropna()
    for setting, rows in tested.groupby("setting"):
        folds[setting] = rows.set_index("gene_id")["fold"]
    related = {
        "our edges": edges[edges["setting"] == "grouped"],
        "our hits": edges[edges["setting"] == "domain"],
        "GraphPart's pairs": pd.read_csv("pairs.csv", header=None),
    }
    for name, fold in folds.items():
        print(f"{name}: {text.count(b'>') - len(fold)} sequences removed")
        for kind, pairs in related.items():
            assert pairs.iloc[:, 0].isin(fold.index).any(), "the two tools name genes differently"
            print(f"  of {len(pairs)} {kind}, across folds: {crossing(pairs, fold)}")
    print(f"Genes dropped from the training of domain folds: {dropped.iloc[0, 0]}")


if __name__ == "__main__":
    program = Path(sys.argv[1]).absolute()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        main(program)
