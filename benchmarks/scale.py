"""The baselines, and each command, at the paper's size and at ten times that.

The sequences are random, at the lengths of real genes, and the edges are given.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.standin import SHARED
from benchmarks.stopwatch import timed
from cgassets.study.built_in.demo import CODONS

STUDY = """
name = "random"
synthetic = true
labels = [{path = "labels.csv"}]
reference = {kind = "fasta", cds = "cds.fasta"}
homology = {edges = "edges.csv"}
baselines = {strong = false}
"""
PREDICT = ("predict", "random", "--model", "kmer6")


def write_study(folder, count):
    genes = pd.read_csv(SHARED / "real/mane_v1.4_genes.tsv.gz", sep="\t").drop_duplicates("gene_id")
    genes, generator = genes.sample(count, random_state=0), np.random.default_rng(0)
    labels = genes[["gene_id"]].assign(label=generator.choice(["OG", "TSG"], count))
    labels.to_csv(folder / "labels.csv", index=False)
    with (folder / "cds.fasta").open("w") as file:
        for gene, length in zip(genes["gene_id"], genes["cds_length"], strict=True):
            file.write(f">{gene}\nATG{''.join(generator.choice(CODONS, length // 3 - 2))}TAA\n")
    pairs = genes["gene_id"].to_numpy()[: count // 2].reshape(-1, 2)
    pd.DataFrame(pairs, columns=["gene_a", "gene_b"]).to_csv(folder / "edges.csv", index=False)
    for asked in (1, 100):
        records = (
            f">new{n}\nATG{''.join(generator.choice(CODONS, 550))}TAA\n" for n in range(asked)
        )
        (folder / f"{asked}.fasta").write_text("".join(records))
    (folder / "study.toml").write_text(STUDY)


def command(home, *arguments):
    """The largest process's peak memory, in GB."""
    line = [sys.executable, "-m", "cgassets", *map(str, arguments)]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(line, env=os.environ | {"CGASSETS_HOME": str(home)}, **quiet) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return usage.ru_maxrss / 2**20


def main():
    for count in (800, 8000):
        with tempfile.TemporaryDirectory() as name:
            write_study(folder := Path(name), count)
            for title, arguments in {
                "cold run": ("run", folder / "study.toml"),
                "run with nothing to do": ("run", "random"),
                "status": ("status",),
                "sql": ("sql", "FROM leaderboard"),
                "verify": ("verify", "random"),
                "predict 1": (*PREDICT, "--fasta", folder / "1.fasta"),
                "predict 100": (*PREDICT, "--fasta", folder / "100.fasta"),
                "help": ("--help",),
            }.items():
                (seconds, _), peak = timed(command, folder / "home", *arguments)
                print(f"{count} genes, {title}: {seconds:.2f} s, {peak:.2f} GB", flush=True)


if __name__ == "__main__":
    main()
