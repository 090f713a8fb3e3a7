"""Read the user's own table of numbers per gene."""

from collections.abc import Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from cgassets.core.errors import InputError
from cgassets.inputs.fasta import Entry, accessions
from cgassets.inputs.feature_arrays import ARRAY_SUFFIXES, open_vectors, require_few_columns
from cgassets.inputs.headers import names_in
from cgassets.inputs.names import GENE_COLUMNS, GENE_HEADINGS, GeneIndex, ensembl_id, entrez_id
from cgassets.inputs.number_cells import read_numbers
from cgassets.inputs.numbering import FEWEST_ROWS, numbering_kind
from cgassets.inputs.sheets import Layout, normalize_heading, stream_sheet
from cgassets.models.features import Features

PICKLE_SUFFIXES = (".pkl", ".pickle", ".pt", ".pth", ".joblib")
# Never features unless named, each with the reason.
NOT_FEATURES = {
    **dict.fromkeys(GENE_HEADINGS, "the gene's name"),
    **dict.fromkeys(("chromosome", "chrom", "chr"), "the chromosome"),
    "id": "an id",
    "unnamed0": "a row number",
    "label": "the label",
}
LAYOUT = Layout(GENE_COLUMNS, [list(GENE_COLUMNS)], reads_every_column=True)


def read_features(
    path: Path, genes: pd.DataFrame, columns: Sequence[str] | None = None, ids: Path | None = None
) -> tuple[Features, dict[str, str]]:
    """Return the values of those `genes` (gene_id, names) that the table lists, and by heading
    why each of its other columns is left out. `ids` names the rows of a bare matrix."""
    suffix = path.suffix.lower()
    if suffix in PICKLE_SUFFIXES:
        raise InputError(
            f"{path}: a pickle is never loaded, since that can run code. Save the vectors with "
            "np.savez(path, ids=np.array(ids, dtype=str), features=matrix)."
        )
    if suffix in ARRAY_SUFFIXES:
        table = _read_array_table(path, ids, genes)
    else:
        table = _read_parquet_table(path) if suffix == ".parquet" else _read_sheet_table(path)
        require_few_columns(path, len(table.columns))
    candidates, left_out = _candidate_columns(path, list(table.columns), columns)
    values, not_numbers = read_numbers(path, table[candidates], text_allowed=not columns)
    naming = table[
        [heading for heading in table.columns if normalize_heading(heading) in GENE_HEADINGS]
    ]
    naming = naming.astype(str).fillna("").map(str.strip)
    index = GeneIndex(genes, naming.to_numpy().ravel())
    rows = _row_of_each_gene(path, table, naming, index)
    numberings = {}
    for name in values.columns:
        if kind := numbering_kind(name, values[name].to_numpy()):
            numberings[name] = kind
        elif not columns and _holds_entrez_ids(values[name], rows, index):
            numberings[name] = "an id"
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
    features = Features(list(rows), matrix, list(values.columns), has_gaps=True)
    return features, left_out | not_numbers | numberings


def _candidate_columns(
    path: Path, headings: list[str], columns: Sequence[str] | None
) -> tuple[list[str], dict[str, str]]:
    """Return the headings that may be features, and why each other one may not."""
    reasons = {
        name: NOT_FEATURES.get(normalize_heading(name)) if name else "no heading"
        for name in headings
    }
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


def _holds_entrez_ids(column: pd.Series, rows: dict[str, str], index: GeneIndex) -> bool:
    """Return whether most of the first genes have their own Entrez id in this column."""
    first = islice(rows.items(), 2 * FEWEST_ROWS)
    return sum(index.find(str(column[place])) == gene for gene, place in first) >= FEWEST_ROWS


def _read_sheet_table(path: Path) -> pd.DataFrame:
    """Return the user's CSV, TSV or xlsx table as text, indexed by "line N" for errors."""
    rows = {f"line {row.line}": row.raw for row in stream_sheet(path, LAYOUT)}
    if not rows:
        raise InputError(f"{path}: there are no rows below the header.")
    return pd.DataFrame(list(rows.values()), index=list(rows), dtype=str)


def _read_array_table(path: Path, ids: Path | None, genes: pd.DataFrame) -> pd.DataFrame:
    """Return the vectors of `genes` (gene_id, names) alone, since a file may hold a proteome's.

    The columns are gene_id and then 0, 1 and so on, and the index is "entry N" for errors.
    """
    with open_vectors(path, ids) as vectors:
        found = _names_of_genes(vectors.names, genes)
        table = pd.DataFrame(vectors.read(list(found)), [f"entry {n + 1}" for n in found])
    table = table.rename(columns=str)
    table.insert(0, "gene_id", list(found.values()))
    return table


def _names_of_genes(keys: list[str], genes: pd.DataFrame) -> dict[int, str]:
    """Return, by place in `keys`, the name in that key which means one of `genes` (gene_id, names).

    A key is read as a FASTA header is. A gene's own name outranks one that is derived from another,
    as P12345 is from its isoform P12345-2.
    """
    entries = [Entry("".join(key.split()[:1]), 0, "", key) for key in keys]
    plain = [[entry.header, entry.name, *accessions(entry.name)] for entry in entries]
    derived = [names_in(entry) for entry in entries]
    index = GeneIndex(genes, chain.from_iterable(plain + derived))
    found: dict[int, str] = {}
    for names_of_keys in (plain, derived):
        taken = set(map(index.find, found.values()))
        for place, names in enumerate(names_of_keys):
            if (name := next(filter(index.find, names), None)) and index.find(name) not in taken:
                found.setdefault(place, name)
    return dict(sorted(found.items()))


def _read_parquet_table(path: Path) -> pd.DataFrame:
    """Return the user's Parquet table, indexed by "row N" for errors.

    A column of lists, such as embeddings, becomes the columns name_0, name_1 and so on.
    """
    try:
        stored = pd.read_parquet(path)
        stored = stored.reset_index(drop=stored.index.name is None).rename(columns=str)
        parts = [
            pd.DataFrame(np.stack(cells)).add_prefix(f"{name}_")
            if len(cells) and isinstance(cells.iloc[0], np.ndarray)
            else cells
            for name, cells in stored.items()
        ]
    except (OSError, ValueError, pa.ArrowException) as error:
        raise InputError(
            f"{path}: not Parquet, or its lists differ in length ({error})."
        ) from error
    if not LAYOUT.find(list(stored.columns)):
        raise InputError(f'{path}: no column is headed "gene_id" or "symbol".')
    return pd.concat(parts, axis=1).rename(index=lambda number: f"row {number + 1}")


def _row_of_each_gene(
    path: Path, table: pd.DataFrame, naming: pd.DataFrame, index: GeneIndex
) -> dict[str, str]:
    """Return, by gene id, the index of its row in `table`, whose gene columns `naming` has.

    An id outranks a symbol. Where rows with different ids share a gene's symbol, none is picked,
    and the gene's values are missing.
    """
    claims: dict[str, dict[bool, list[str]]] = {}
    for place, *names in naming.itertuples():
        found = [(not (entrez_id(n) or ensembl_id(n)), g) for n in names if (g := index.find(n))]
        if found:
            by_symbol, gene = min(found)
            claims.setdefault(gene, {}).setdefault(by_symbol, []).append(place)
    rows = {}
    for gene, ways in sorted(claims.items()):
        first, *others = places = ways[min(ways)]
        if not others or table.loc[places].duplicated().sum() == len(others):
            rows[gene] = first
        elif not min(ways) or naming.loc[places].duplicated().any():
            raise InputError(
                f"{path}, {others[0]}: {gene} is already on {first}. Keep one row per gene."
            )
    return rows
