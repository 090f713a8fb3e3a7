"""Read the user's own table of numbers per gene."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cgassets.core.errors import InputError
from cgassets.inputs.feature_arrays import ARRAY_SUFFIXES, open_vectors, require_few_columns
from cgassets.inputs.headings import heading_key
from cgassets.inputs.keyed import GeneFinder, KeyedTable, match_rows, read_keyed_table
from cgassets.inputs.number_cells import read_numbers
from cgassets.inputs.numbering import FEWEST_ROWS, numbering_kind

PICKLE_SUFFIXES = (".pkl", ".pickle", ".pt", ".pth", ".joblib")
# Never features unless named, each with the reason.
NOT_FEATURES = {
    **dict.fromkeys(("chromosome", "chrom", "chr"), "the chromosome"),
    "id": "an id",
    "unnamed0": "a row number",
    "label": "the label",
}


class Numbers(NamedTuple):
    """The user's features, with a row for each gene that their table lists."""

    genes: list[str]
    matrix: NDArray[np.float64]  # NaN where a value is missing
    names: list[str]


def read_features(
    path: Path,
    genes: pd.DataFrame,
    columns: Sequence[str] | None = None,
    ids: Path | None = None,
    *,
    must_match: bool = False,
) -> tuple[Numbers, dict[str, str]]:
    """Return the features of `genes`, and by heading why each other column is left out.

    `genes` are as `GeneFinder` takes them. `ids` names the rows of a bare matrix.
    """
    refuse_pickles(path)
    if path.suffix.lower() in ARRAY_SUFFIXES:
        table = _read_array_table(path, ids, genes)
    else:
        table = read_keyed_table(path, genes)
        require_few_columns(path, len(table.cells.columns))
    if must_match and not table.rows:
        advice = table.advice_on_names(genes["gene_id"].iloc[0])
        raise InputError(f"{path}: the table and the labels share no gene. {advice}")
    candidates, left_out = _candidate_columns(table, columns)
    values, not_numbers = read_numbers(path, table.cells[candidates], text_allowed=not columns)
    rows = table.row_of_each_gene(candidates)
    numberings = {}
    for name in values.columns:
        if kind := numbering_kind(name, values[name].to_numpy()):
            numberings[name] = kind
        elif not columns and _holds_entrez_ids(values[name], rows, table.finder):
            numberings[name] = "an id"
    numberings |= dict.fromkeys(values.columns.intersection(table.keys), "an id")
    if columns and numberings:
        name, kind = next(iter(numberings.items()))
        raise InputError(
            f'{path}: the column "{name}" looks like {kind}, which can give the class away. Remove '
            "it from `columns`. If it is a rank, give the score behind it; if it is a count by "
            "which the table is sorted, sort the table by gene."
        )
    values = values.drop(columns=list(numberings))
    if values.columns.empty:
        raise InputError(f"{path}: no column holds numbers, other than row numbers and ids.")
    matrix = values.loc[list(rows.values())].to_numpy(float)
    return Numbers(list(rows), matrix, list(values.columns)), left_out | not_numbers | numberings


def refuse_pickles(path: Path) -> None:
    """Refuse a pickle, or a folder, which is how ESM's script leaves a pickle for each gene."""
    if path.is_dir() or path.suffix.lower() in PICKLE_SUFFIXES:
        raise InputError(
            f"{path}: {'this is a folder, and ' * path.is_dir()}a pickle is never loaded, such as "
            "a .pt file, since that can run code. Load the vectors yourself, save them as one file "
            'with np.savez("vectors.npz", ids=np.array(ids, dtype=str), features=matrix), and name '
            "that file."
        )


def _candidate_columns(
    table: KeyedTable, columns: Sequence[str] | None
) -> tuple[list[str], dict[str, str]]:
    """Return the headings that may be features, and why each other one may not."""
    path, headings = table.path, list(table.cells.columns)
    reasons = {name: NOT_FEATURES.get(heading_key(name)) for name in headings}
    for heading in table.keys:
        is_id = table.text(heading).str.isdigit().all()
        reasons[heading] = "an id" if is_id else "the gene's name"
    if "" in reasons:
        reasons[""] = "no heading"
    if not columns:
        left_out = {name: reason for name, reason in reasons.items() if reason}
        return [name for name in headings if name not in left_out], left_out
    spellings = {heading.casefold(): heading for heading in headings}
    if absent := [name for name in columns if name.casefold() not in spellings]:
        shown = ", ".join(headings[:30])
        raise InputError(f'{path}: no column is headed "{absent[0]}". The headings are {shown}.')
    named = dict.fromkeys(
        name if name in reasons else spellings[name.casefold()] for name in columns
    )
    others = [name for name in headings if name not in named]
    return list(named), {name: reasons[name] or "not listed under columns" for name in others}


def _holds_entrez_ids(column: pd.Series, rows: dict[str, str], index: GeneFinder) -> bool:
    """Return whether most of the first genes have their own Entrez id in this column."""
    first = islice(rows.items(), 2 * FEWEST_ROWS)
    return sum(index.find(str(column[place])) == gene for gene, place in first) >= FEWEST_ROWS


def _read_array_table(path: Path, ids: Path | None, genes: pd.DataFrame) -> KeyedTable:
    """Return the vectors of `genes` alone, since a file may hold a proteome's.

    The columns are gene_id and then 0, 1 and so on.
    """
    with open_vectors(path, ids) as vectors:
        places = {f"entry {number + 1}": number for number in range(len(vectors.names))}
        table = match_rows(path, pd.DataFrame({"gene_id": vectors.names}, list(places)), genes)
        wanted = sorted({p for own in table.rows.values() for p in own}, key=places.__getitem__)
        cells = pd.DataFrame(vectors.read([places[place] for place in wanted]), wanted)
    return replace(table, cells=table.cells.loc[wanted].join(cells.rename(columns=str)))
