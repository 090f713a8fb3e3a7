"""Every default baseline on the test rows of published splits, through the product's own run.

    python -m benchmarks.strong_baselines [START_OF_A_NAME...]

All sets share one recipe, which was settled on training rows. GUE's dev rows are not used.
"""

import json
import sys
import tempfile
from pathlib import Path

import duckdb

from benchmarks.proteome import measured
from benchmarks.standin import SHARED
from cgassets.store.home import Home

PUBLISHED = SHARED / "published"
TWO_CLASSES = 'positive = "1"'
NUMBER = 'target = "number"'
FASTA = r"""format = "fasta", header = '(?P<label>.+)-\d+'"""


def sides(folder, train, test, keys=""):
    """Return the label sources of a split that comes as two files."""
    return [
        f'path = {json.dumps(str(PUBLISHED / folder / name))}, split = "{side}"'
        + (f", {keys}" if keys else "")
        for side, name in (("train", train), ("test", test))
    ]


def tables(folder, keys=""):
    return sides(folder, "train.csv.gz", "test.csv.gz", keys)


def columns(label):
    return f'columns = {{label = "{label}"}}'


PEPTIDES = ("AB", "ACP", "AMAP", "AOX", "AV", "BBP", "QS", "TTCA")
GUE = ("mouse_2", "mouse_3", "prom_core_tata", "tf_2", "prom_core_all")
ANTICP = sides("peptides", "main_ACP_train.xlsx", "main_ACP_test.xlsx")
DEEPSECE = sides("deepsece", "Train-2918.fasta.gz", "Test-260.fasta.gz", FASTA)
ESOL = sides("esol", "eSol_train.csv.gz", "eSol_test.csv.gz", columns("solubility"))
GB1 = [f'path = "{PUBLISHED}/gb1/three_vs_rest.csv.gz", columns = {{split = "set"}}']
# By name: the metric, the top of the study file, and its label sources.
SETS = {
    **{
        f"peptides/{name}": ("mcc", TWO_CLASSES, tables(f"autopeptideml/{name}", columns("Y")))
        for name in PEPTIDES
    },
    **{f"gue/{n}": ("mcc", f'{TWO_CLASSES}\ninput = "dna"', tables(f"gue/{n}")) for n in GUE},
    "anticp": ("balanced_accuracy", TWO_CLASSES, ANTICP),
    "deepsece": ("balanced_accuracy", "", DEEPSECE),
    "esol": ("r2", NUMBER, ESOL),
    "gb1": ("spearman", NUMBER, GB1),
}


def main():
    for name, (metric, top, sources) in SETS.items():
        if sys.argv[1:] and not name.startswith(tuple(sys.argv[1:])):
            continue
        with tempfile.TemporaryDirectory() as folder:
            labels = ", ".join(f"{{{keys}}}" for keys in sources)
            study = Path(folder, "study.toml")
            study.write_text(
                f'name = "set"\n{top}\nlabels = [{labels}]\nsplits = {{settings = ["published"]}}'
            )
            line = [sys.executable, "-m", "cgassets", "run", study]
            _, wall, peak = measured(line, CGASSETS_HOME=folder)
            with duckdb.connect(Home(Path(folder)).database, read_only=True) as database:
                query = "SELECT model, estimate FROM summary WHERE metric = ? ORDER BY model"
                scores = database.execute(query, [metric]).fetchall()
        found = "  ".join(f"{model} {score:.3f}" for model, score in scores if model != "prior")
        print(f"{name} ({metric}; {wall:.0f} s, {peak:.1f} GB): {found}", flush=True)


if __name__ == "__main__":
    main()
