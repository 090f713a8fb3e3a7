"""Time and memory to read made-up proteins, from the file to the table `transcripts`."""

import resource
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchmarks.stopwatch import now, since
from cgassets.config.labels import LabelSource
from cgassets.inputs.labels.audit import audit
from cgassets.inputs.labels.sources import read_labels
from cgassets.inputs.references.carried import transcripts_from_labels
from cgassets.inputs.references.fasta import transcripts_from_fasta

SIZES = (25_000, 100_000)
RESIDUES = 300
FILES = {  # the heading, and each row
    "table.csv": ("id,label,sequence\n", "P{n:06},{label},{protein}\n"),
    "labelled.fasta": ("", ">P{n:06}|label={label}\n{protein}\n"),
    "uniprot.fasta": ("", ">sp|P{n:06}|G{n}_HUMAN Made up OS=Homo sapiens GN=G{n}\n{protein}\n"),
}


def write(path, count):
    heading, row = FILES[path.name]
    generator, letters = np.random.default_rng(0), np.frombuffer(b"ACDEFGHIKLMNPQRSTVWY", "u1")
    with path.open("w") as file:
        file.write(heading)
        for n in range(count):
            protein = generator.choice(letters, RESIDUES).tobytes().decode()
            file.write(row.format(n=n, label=n % 2, protein=protein))
    labels = "".join(f"G{n},{n % 2}\n" for n in range(count))
    path.with_name("labels.csv").write_text("symbol,label\n" + labels)


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10


def read(path):
    """Return the genes read, the CPU seconds, and the memory beyond that of the imports."""
    before, start = peak_megabytes(), now()
    carried = path.name != "uniprot.fasta"
    labels = path if carried else path.with_name("labels.csv")
    source = LabelSource(format="fasta" if labels.suffix == ".fasta" else "table", path=labels)
    records, sources = read_labels([(source, labels)], "1", with_sequences=carried)
    cohort = audit(records, sources)
    if carried:
        kept = transcripts_from_labels(cohort, records, "protein")
    else:
        kept = transcripts_from_fasta(cohort, {"protein": path}, must_match=True)
    return len(kept.table), since(start).cpu, peak_megabytes() - before


def main():
    with tempfile.TemporaryDirectory() as folder:
        for path in (Path(folder, name) for name in FILES):
            for count in SIZES:
                write(path, count)
                with ProcessPoolExecutor(1, get_context("spawn")) as process:
                    genes, seconds, megabytes = process.submit(read, path).result()
                assert genes == count
                size = path.stat().st_size / 2**20
                print(
                    f"{path.name}, {count:,} ({size:.0f} MB): {seconds:.1f} s, {megabytes:.0f} MB"
                )


if __name__ == "__main__":
    main()
