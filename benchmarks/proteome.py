"""A baseline study of the human proteome with DIAMOND, from its files to each command.

A gene is constrained if gnomAD v2.1.1 gives it a LOEUF below 0.35. All others, including those
that gnomAD lacks, are the other class. Give a number n to take every n-th gene alone.
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

from benchmarks.standin import SHARED
from benchmarks.stopwatch import now, since
from cgassets.store.home import Home

STUDY = """
name = "proteome"
positive = "constrained"
labels = [{path = "genes.csv"}]
homology = {aligner = "diamond"}
splits = {settings = ["grouped", "domain"]}
baselines = {strong = false}
"""
# Stands before DIAMOND on PATH, to note the CPU time that is DIAMOND's own.
STOPWATCH = """#!/bin/bash
TIMEFORMAT='%U %S %R'
{{ time {diamond} "$@" 2>&3; }} 3>&2 2>>{log}
"""
QUERIES = {
    "genes, and the largest test fold over the mean": """
        SELECT setting, sum(n), round(max(n) / avg(n), 3)
        FROM (SELECT setting, count(*) AS n FROM splits WHERE role = 'test' GROUP BY setting, fold)
        GROUP BY setting ORDER BY setting""",
    "test genes with a hit in training, in either direction": """
        SELECT a.setting, count(DISTINCT a.gene_id) FILTER (b.gene_id IS NOT NULL)
        FROM splits a
        LEFT JOIN (SELECT query, target FROM alignments UNION SELECT target, query FROM alignments)
            ON query = a.gene_id
        LEFT JOIN (FROM splits WHERE role = 'train') b
            ON (b.setting, b.fold, b.gene_id) = (a.setting, a.fold, target)
        WHERE a.role = 'test' GROUP BY 1 ORDER BY 1""",
    "largest component": "SELECT setting, largest_component FROM split_diagnostics",
    "genes dropped from each outer fold's training": """
        SELECT fold, count(*) FROM dropped_genes WHERE inner_fold IS NULL GROUP BY 1 ORDER BY 1""",
    "genes dropped from an inner fit besides: mean and most": """
        SELECT round(avg(n)), max(n) FROM (
            SELECT count(*) AS n FROM dropped_genes WHERE inner_fold IS NOT NULL
            GROUP BY fold, inner_fold)""",
}


def write_study(folder, every):
    genes = pd.read_csv(SHARED / "real/human_proteins.tsv.gz", sep="\t")[::every]
    gnomad = pd.read_csv(SHARED / "real/gnomad_v2_constraint.tsv.gz", sep="\t")
    constrained = gnomad.loc[gnomad["oe_lof_upper"] < 0.35, "gene_id"]
    is_constrained = genes["ensg"].str.partition(".")[0].isin(constrained)
    genes["label"] = np.where(is_constrained, "constrained", "other")
    genes[["gene_id", "label", "sequence"]].to_csv(folder / "genes.csv", index=False)
    (folder / "study.toml").write_text(STUDY)
    (folder / "new.fasta").write_text(f">new\n{genes['sequence'][0][20:]}\n")


def measured(line, **environment):
    """Return a program's CPU seconds, wall seconds and its largest process's peak GB."""
    began, quiet = now(), dict.fromkeys(["stdout", "stderr"], subprocess.DEVNULL)
    with subprocess.Popen(list(map(str, line)), env=os.environ | environment, **quiet) as run:
        _, status, usage = os.wait4(run.pid, 0)
    assert status == 0, line
    return usage.ru_utime + usage.ru_stime, since(began).wall, usage.ru_maxrss / 2**20


def main(folder, every):
    write_study(folder, every)
    log, stopwatch = folder / "diamond.log", folder / "bin/diamond"
    stopwatch.parent.mkdir(exist_ok=True)
    paths = {"diamond": shutil.which("diamond"), "log": str(log)}
    stopwatch.write_text(STOPWATCH.format(**{k: shlex.quote(v) for k, v in paths.items()}))
    stopwatch.chmod(0o755)
    path = f"{stopwatch.parent}{os.pathsep}{os.environ['PATH']}"
    for title, arguments in {
        "cold run": ("run", folder / "study.toml"),
        "run with nothing to do": ("run", "proteome"),
        "status": ("status",),
        "sql": ("sql", "FROM leaderboard"),
        "verify": ("verify", "proteome"),
        "predict 1": ("predict", "proteome", "--model", "length", "--fasta", folder / "new.fasta"),
    }.items():
        log.write_text("")
        line = [sys.executable, "-m", "cgassets", *arguments]
        cpu, wall, peak = measured(line, CGASSETS_HOME=str(folder / "home"), PATH=path)
        user, system, real = np.array(log.read_text().split(), float).reshape(-1, 3).sum(axis=0)
        own = user + system
        share = f", {cpu / own:.2f} times DIAMOND's {own:.0f}" if own > 0.5 else ""
        clock = f", {wall / real:.2f} times DIAMOND's {real:.0f}" if own > 0.5 else ""
        print(f"{title}: {cpu:.1f} CPU s{share}; {wall:.0f} s{clock}, {peak:.2f} GB", flush=True)
    with duckdb.connect(Home(folder / "home").database, read_only=True) as database:
        for title, query in QUERIES.items():
            print(f"{title}: {database.sql(query).fetchall()}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch).resolve(), int(sys.argv[1]) if sys.argv[1:] else 1)
