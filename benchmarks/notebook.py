"""Time `RelativesKFold` and `evaluate` on real peptides, each in a process of its own.

The rows are drawn from the eight AutoPeptideML sets, with each set's own label. So the labels mean
nothing together, and only the times count.

python -m benchmarks.notebook [--rows 1000 30000] [--only splitter]
"""

import argparse
import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.proteome import measured
from benchmarks.standin import SHARED

START = "import sys, pandas as pd; from cgassets import api; frame = pd.read_csv(sys.argv[1]); "
CALLS = {
    "splitter": "list(api.RelativesKFold(5).split(frame['sequence'], frame['Y']))",
    "evaluate": "api.evaluate(frame, label='Y')",
}


def peptides(rows):
    files = sorted(SHARED.glob("published/autopeptideml/*/*.csv.gz"))
    every = pd.concat(map(pd.read_csv, files))[["sequence", "Y"]].dropna()
    every = every.sample(frac=1, random_state=0)
    # The different sequences come first. Any further rows repeat some, under the same label.
    every["Y"] = every.groupby("sequence")["Y"].transform("first")
    is_repeat = every["sequence"].duplicated().to_numpy()
    return pd.concat([every[~is_repeat], every[is_repeat]])[:rows]


def main(folder, sizes, calls):
    for size in sizes:
        (frame := peptides(size)).to_csv(file := folder / f"{size}.csv", index=False)
        print(f"{len(frame):,} rows, {frame['sequence'].nunique():,} different")
        for call in calls:
            line = [sys.executable, "-c", START + CALLS[call], file]
            cpu, wall, peak = measured(line, CGASSETS_HOME=str(folder / f"home{size}"))
            print(f"  {call}: {wall:.0f} s, {cpu:.0f} CPU s, {peak:.2f} GB", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="+", type=int, default=[1000, 30_000])
    parser.add_argument("--only", nargs="+", choices=CALLS, default=list(CALLS))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), options.rows, options.only)
