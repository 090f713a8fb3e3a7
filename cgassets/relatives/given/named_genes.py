"""Tells a file that covers more genes than the study from one that spells its genes otherwise."""

import re
from collections.abc import Sequence
from pathlib import Path

from cgassets.core.errors import InputError
from cgassets.inputs.keyed import GeneFinder

# The share of the study's genes that a file of mostly unknown names must still name. A list of
# edges leaves out every gene without a relative, so even a genome-wide one names only some.
SHARE_IN_A_WIDE_FILE = 0.1  # one with more unknown names than the study has genes
SHARE_IN_ANY_OTHER = 0.2  # of the file's names, if those are fewer
SHARE_IN_EACH_COLUMN = 0.1  # of the genes named in any column


def refuse_unknown_genes(
    path: Path, rows: Sequence[Sequence[str]], index: GeneFinder, retained: set[str]
) -> None:
    """Raise an InputError if a file's `rows` of gene names mostly miss the genes that they mean.

    Most rows of a genome-wide file are unknown too. But that file still names a fair share of the
    study's genes, and its other names are not those genes with a prefix or a suffix.
    """
    genes = {name: index.find(name) for row in rows for name in row}
    unknown = [name for name, gene in genes.items() if not gene]
    unknown_rows = sum(not all(genes[name] for name in row) for row in rows)
    if 2 * unknown_rows <= len(rows):
        return
    named = retained.intersection(genes.values())
    share = SHARE_IN_A_WIDE_FILE if len(unknown) > len(retained) else SHARE_IN_ANY_OTHER
    too_few = len(named) < share * min(len(genes), len(retained))
    one_sided = any(
        len(named.intersection(map(genes.get, column))) < SHARE_IN_EACH_COLUMN * len(named)
        for column in zip(*rows, strict=True)
    )
    parts = {part for name in unknown for part in re.split(r"[\W_]+", name) if not part.isdigit()}
    respelled = retained.intersection(map(index.find, parts)) - named
    if too_few or one_sided or 2 * len(respelled) > len(named):
        raise InputError(
            f"{path}: {unknown_rows:,} of {len(rows):,} rows name a gene that the labels do not "
            f'know, such as "{unknown[0]}". The file names {len(named):,} of the study\'s '
            f'{len(retained):,} genes. Name genes as the labels do, such as "{min(retained)}", or '
            "remove the rows of genes that are not in the study."
        )
