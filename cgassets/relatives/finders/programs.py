"""Run an aligner that is a program on PATH."""

import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

from cgassets.core.errors import InputError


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


def write_numbered(path: Path, sequences: Iterable[str]) -> None:
    """Write a FASTA file that names each sequence by its position, since programs rewrite names."""
    path.write_text("".join(f">{place}\n{text}\n" for place, text in enumerate(sequences)))
