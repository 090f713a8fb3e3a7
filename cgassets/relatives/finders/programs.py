"""Run an aligner that is a program on PATH."""

import shutil
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from cgassets.core.errors import InputError
from cgassets.relatives.links import Links, links

# What a link needs of a program's report, by MMseqs2's names. Places count from 1.
REPORTED = (
    *("query", "target", "evalue", "bits", "nident", "alnlen"),
    *("qstart", "qend", "qlen", "tstart", "tend", "tlen"),
)


def run_program(program: str, *arguments: object, aligner: str, install: str) -> str:
    """Run the program of the study's `aligner`, and return what it prints.

    `install` says what to install if it is missing.
    """
    if not shutil.which(program):
        raise InputError(
            f'The study sets aligner = "{aligner}", but there is no `{program}` on PATH. Install '
            f'{install}, or use aligner = "opal", which gives a slightly different graph.'
        )
    done = subprocess.run(
        [program, *map(str, arguments)], capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise InputError(f"{program} {arguments[0]} failed: {(done.stderr or done.stdout)[-2000:]}")
    return done.stdout


def read_report(path: Path, columns: Sequence[str]) -> pd.DataFrame:
    """Return a program's table of alignments, which has these columns and no header."""
    types = {name: float if name in ("evalue", "bits") else int for name in columns}
    return pd.read_csv(path, sep="\t", names=list(types), dtype=types)


def reported_links(hits: pd.DataFrame, letters: float) -> Links:
    """Return the links in a report (REPORTED) whose E-values are against so many letters."""
    return links(
        hits["query"],
        hits["target"],
        evalue=hits["evalue"] / letters,
        bits=hits["bits"],
        identity=hits["nident"] / hits["alnlen"],
        query_coverage=(hits["qend"] - hits["qstart"] + 1) / hits["qlen"],
        target_coverage=(hits["tend"] - hits["tstart"] + 1) / hits["tlen"],
    )


def write_numbered(path: Path, sequences: Iterable[str]) -> None:
    """Write a FASTA file that names each sequence by its position, since programs rewrite names."""
    path.write_text("".join(f">{place}\n{text}\n" for place, text in enumerate(sequences)))
