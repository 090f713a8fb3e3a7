"""Read the user's own table of numbers per gene."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from cgassets.errors import InputError
from cgassets.labels.names import (
    BLANK,
    GENE_COLUMNS,
    GENE_HEADINGS,
    GeneIndex,
    ensembl_id,
    entrez_id,
)
from cgassets.models.features import Features
from cgassets.sheets import Layout, plain, stream_sheet

MOST_COLUMNS = 20_000
# Never features unless named: they identify or place a gene, or give its class away.
NOT_FEATURES = {*GENE_HEADINGS, "", "unnamed0", "id", "label", "chromosome", "chrom", "chr"}
LAYOUT = Layout(GENE_COLUMNS, [list(GENE_COLUMNS)], reads_every_column=True)
THOUSANDS = r"[+-]?[1-9]\d{0,2},\d{3}"


def read_features(
    path: Path, genes: pd.DataFrame, columns: Sequence[str] | None = None
) -> Features:
    """The values of those `genes` (gene_id, names) that the table lists."""
    table = _from_parquet(path) if path.suffix.lower() == ".parquet" else _from_sheet(path)
    if len(table.columns) > MOST_COLUMNS:
        raise InputError(f"{path}: {len(table.columns):,} columns; the limit is {MOST_COLUMNS:,}.")
    headings = {heading.casefold(): heading for heading in table.columns}
    if absent := [name for name in columns or () if name.casefold() not in headings]:
        shown = ", ".join(table.columns[:30])
        raise InputError(f'{path}: no column is headed "{absent[0]}". The headings are {shown}.')
    candidates = [heading for heading in table.columns if plain(heading) not in NOT_FEATURES]
    named = [headings[name.casefold()] for name in columns or ()]
    values = _numbers(path, table[named or candidates], text_allowed=not named)
    if values.columns.empty:
        raise InputError(f"{path}: no column holds numbers.")
    rows = _row_of_each_gene(path, table, GeneIndex(genes))
    matrix = values.loc[list(rows.values())].to_numpy(float)
    return Features(list(rows), matrix, list(values.columns), has_gaps=True)


def _from_sheet(path: Path) -> pd.DataFrame:
    """Indexed by each row's place in the file, as an error should name it."""
    rows = {f"line {row.line}": row.raw for row in stream_sheet(path, LAYOUT)}
    if not rows:
        raise InputError(f"{path}: there are no rows below the header.")
    return pd.DataFrame(list(rows.values()), index=list(rows), dtype=str)


def _from_parquet(path: Path) -> pd.DataFrame:
    """A column of lists, such as embeddings, becomes the columns name_0, name_1 and so on."""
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


def _numbers(path: Path, table: pd.DataFrame, *, text_allowed: bool) -> pd.DataFrame:
    """A column of text alone is no feature. One that mixes text with numbers is a mistake."""
    found, written = {}, {}
    for name, cells in table.items():
        if not pd.api.types.is_numeric_dtype(cells):
            text = cells.astype(str).fillna("").str.strip()
            text = text.mask(text.str.lower().isin(BLANK))
            cells = _parse(text.str.replace(",", ".").str.replace("\N{MINUS SIGN}", "-"))
            if text_allowed and cells.isna().all():
                continue
            if len(wrong := text[text.notna() & cells.isna()]):
                raise InputError(
                    f'{path}, {wrong.index[0]}: {name} is "{wrong.iloc[0]}", not a number. Fix the '
                    "cell, or list the features under `columns`."
                )
            written[name] = text
        found[name] = cells.astype(float).where(lambda values: values.abs() != np.inf)
    if written:
        _refuse_thousands(path, pd.concat(written))
    return pd.DataFrame(found, index=table.index)


def _refuse_thousands(path: Path, cells: pd.Series) -> None:
    """A comma is taken to mark decimals only if some comma must, and no cell has a point."""
    if (commas := cells[cells.str.contains(",", regex=False)]).empty:
        return
    doubtful = commas[commas.str.fullmatch(THOUSANDS)]
    if len(doubtful) < len(commas):
        doubtful = cells[cells.str.contains(".", regex=False)]
    for (name, place), cell in doubtful.items():
        raise InputError(
            f'{path}, {place}: {name} is "{cell}", which may have decimals or thousands. Save '
            "the numbers with a decimal point and no thousands separator."
        )


def _parse(text: pd.Series) -> pd.Series:
    try:
        return text.astype("float64[pyarrow]").astype(
            float
        )  # many times faster, if all are numbers
    except ValueError:
        return pd.to_numeric(text, errors="coerce")


def _row_of_each_gene(path: Path, table: pd.DataFrame, index: GeneIndex) -> dict[str, str]:
    """An id outranks a symbol. Where rows with different ids share a gene's symbol, none is
    picked, and the gene's values are missing."""
    naming = table[[heading for heading in table.columns if plain(heading) in GENE_HEADINGS]]
    claims: dict[str, dict[bool, list[str]]] = {}
    for place, *cells in naming.astype(str).fillna("").itertuples():
        names = [cell.strip() for cell in cells]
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
