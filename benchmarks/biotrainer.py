"""A whole study with frozen ESM-2 8M, beside biotrainer's five-fold run on the same proteins.

    python -m benchmarks.biotrainer /path/to/another/venv/bin/biotrainer

Both start cold but for the downloaded encoder, and both are counted in CPU seconds, children
included. Ours has its defaults: baselines, alignment, nested folds, final models and the report.
biotrainer trains its default network on five folds. It needs a test set too, and gets every sixth
protein as one.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.embedding import ENCODER
from benchmarks.standin import SHARED, sequences
from benchmarks.stopwatch import now, since
from cgassets.encoders.checkpoint import pin

STUDY = f"""
name = "proteins"
labels = [{{ path = "labels.tsv" }}]
reference = {{ kind = "fasta", protein = "proteins.fasta" }}
models.esm2 = {{ kind = "frozen", encoder = "{ENCODER}", device = "cpu" }}
"""
THEIR_CONFIG = {
    "input_file": "proteins.fasta",
    "protocol": "sequence_to_class",
    "model_choice": "FNN",
    "embedder_name": ENCODER,
    "device": "cpu",
    "cross_validation_config": {"method": "k_fold", "k": 5, "stratified": True},
}


def cpu_seconds(command, folder):
    """Run the command in `folder`, and return its user and system time."""
    start = now()
    environment = os.environ | {"CGASSETS_HOME": str(folder / "home")}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return since(start).cpu


def ours(genes, folder):
    genes[["gene_id", "label"]].to_csv(folder / "labels.tsv", sep="\t", index=False)
    records = (f">{gene.gene_id}\n{gene.sequence}\n" for gene in genes.itertuples())
    (folder / "proteins.fasta").write_text("".join(records))
    (folder / "study.toml").write_text(STUDY)
    return cpu_seconds([sys.executable, "-m", "cgassets", "run", "study.toml"], folder)


def theirs(genes, folder, executable):
    records = (
        f">{gene.gene_id} TARGET={gene.label} SET={'train' if place % 6 else 'test'}\n"
        f"{gene.sequence}\n"
        for place, gene in enumerate(genes.itertuples())
    )
    (folder / "proteins.fasta").write_text("".join(records))
    (folder / "config.yml").write_text(json.dumps(THEIR_CONFIG))
    return cpu_seconds([executable.absolute(), "train", "--config", "config.yml"], folder)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("biotrainer", type=Path, help="its executable")
    parser.add_argument("--proteins", type=int, default=240)
    arguments = parser.parse_args()
    cohort = pd.read_csv(SHARED / "paper/cohort.tsv", sep="\t")[["gene_id", "label"]]
    genes = sequences("real/proteins809.fasta").merge(cohort)
    genes = genes.sample(arguments.proteins, random_state=0)
    pin(ENCODER, None)  # so that neither pays for the download
    print(f"{len(genes)} proteins, {genes['sequence'].str.len().sum()} residues", flush=True)
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        slow = theirs(genes, Path(other), arguments.biotrainer)
        print(f"biotrainer: {slow:.0f} CPU s", flush=True)
        fast = ours(genes, Path(one))
    print(f"cgassets: {fast:.0f} CPU s, {fast / slow:.2f} of biotrainer's")


if __name__ == "__main__":
    main()
