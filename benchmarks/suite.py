"""AutoPeptideML's sets as one suite, beside one command for each, and beside its published scores.

Both ways start from an empty home. The folder keeps the homes and the suite's report.

python -m benchmarks.suite FOLDER [--sets AMAP BBP QS] [--encoder ID] [--suite-only]
"""

import argparse
import sys
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.proteome import measured
from benchmarks.standin import SHARED
from cgassets import api

DATA = SHARED / "published/autopeptideml"
MCC = "SELECT study, model, estimate FROM summary WHERE setting = 'published' AND metric = 'mcc'"


def timed(folder, *arguments):
    """Return the CPU seconds and wall seconds of one `cgassets evaluate` in this folder."""
    folder.mkdir(parents=True, exist_ok=True)
    with chdir(folder):
        line = [sys.executable, "-m", "cgassets", "evaluate", *arguments, "--label", "Y"]
        return np.array(measured(line, CGASSETS_HOME=str(folder / "home"))[:2])


def main(folder, sets, encoder, suite_only):
    assert not folder.exists(), "name a new folder, since earlier results would save time"
    model = ["--encoder", encoder] if encoder else []
    together = timed(folder / "suite", *(DATA / name for name in sets), "--suite", "apml", *model)
    print(f"One suite: {together[1]:.0f} s, {together[0]:.0f} CPU s")

    results = api.load("apml", home=folder / "suite/home")
    ours = results.sql(MCC).pivot(index="study", columns="model", values="estimate")
    published = pd.read_csv(DATA / "results.csv").query("Metric == 'MCC'").set_index("folder")
    table = ours.rename(index=lambda study: study.removeprefix("apml_"))
    table["published ESM-2 8M"] = published["ESM2 8M"].str.split().str[0].astype(float)
    table.loc["mean"] = table.mean()
    print(results, "MCC on the published splits:", table.T.round(3).to_string(), sep="\n\n")
    print(results["suite_answers"].round(3).to_string(), flush=True)
    if suite_only:
        return
    apart = np.zeros(2)
    for name in sets:
        apart += (one := timed(folder / "separate", DATA / name, "--name", name, *model))
        print(f"{name}: {one[1]:.0f} s, {one[0]:.0f} CPU s", flush=True)
    print(f"Separate commands: {apart[1]:.0f} s, {apart[0]:.0f} CPU s")
    print(f"The suite takes {together[1] / apart[1]:.0%} of their time.")


if __name__ == "__main__":
    every = sorted(path.name for path in DATA.iterdir() if path.is_dir())
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sets", nargs="+", choices=every, default=every)
    parser.add_argument("--encoder", default="facebook/esm2_t6_8M_UR50D", help='"" for none')
    parser.add_argument("--suite-only", action="store_true")
    options = parser.parse_args()
    main(options.folder.resolve(), options.sets, options.encoder, options.suite_only)
