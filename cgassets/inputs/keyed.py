"""The one reader of tables that say something about a study's genes.

Features, predictions, groups and pinned folds are such tables. Each row is matched to its gene by
the same columns and the same rules, which edges, clusters and arrays use for their bare names too.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from cgassets.core.alphabets import normalize
from cgassets.core.errors import InputError
from cgassets.inputs.fasta import Entry, accessions
from cgassets.inputs.grids import PARQUET, SEPARATORS, as_text, format_suffix, read_parquet
from cgassets.inputs.headers import names_in
from cgassets.inputs.headings import (
    ENDS_AS_AN_ID,
    GENE_HEADINGS,
    INDEX_HEADINGS,
    SEQUENCE_HEADINGS,
    headed,
    id_headings,
)
from cgassets.inputs.names import BLANK, GeneIndex, ensembl_id, entrez_id, name_of_sequence
from cgassets.inputs.numbering import are_row_numbers
from cgassets.inputs.sheets import Layout, stream_sheet
from cgassets.inputs.spellings import plain_sequences

# How a gene is found, the surest way first. P04637 is a part of sp|P04637|P53_HUMAN, and is derived
# from its isoform P04637-2.
OWN_NAME, SEQUENCE, PART_OF_NAME, DERIVED_NAME = range(4)
SUFFIX = re.compile(r"@[\w.]+$")  # tells apart the genes that have one name
LAYOUT = Layout(
    {},
    required=[],
    reads_every_column=True,
    accepts=lambda header, _: _names_genes(header),
    advice='It needs a column of names, headed "id" or "gene", or one headed "sequence".',
)


class GeneFinder:
    """Finds the genes that a name or a sequence in another file means.

    `genes` has gene_id and names as in `cohort`, and may have symbol, sequence and cds. `written`
    is all the names in the other file.
    """

    def __init__(self, genes: pd.DataFrame, written: Iterable[str]) -> None:
        self._derived = {name: _names_within(name) for name in set(written) if name}
        within = (name for names in self._derived.values() for name in names)
        self._index = GeneIndex(genes, [*self._derived, *within])
        self.sequences: dict[str, set[str]] = defaultdict(set)
        self._by_sequence: dict[str, list[str]] = defaultdict(list)
        self._by_sequence_name: dict[str, list[str]] = defaultdict(list)
        for column in genes.columns.intersection(["sequence", "cds"]):
            for gene, sequence in genes[["gene_id", column]].dropna().to_numpy():
                self.sequences[gene].add(comparable(sequence))
                self._by_sequence[comparable(sequence)].append(gene)
                self._by_sequence_name[name_of_sequence(sequence)].append(gene)
        self._by_alias = defaultdict(list)
        for gene in genes["gene_id"]:
            for alias in _aliases(gene):
                self._by_alias[alias].append(gene)

    def named(self, name: str) -> tuple[int, list[str]]:
        """Return how surely the name finds genes, and those genes. Several may share a name."""
        if genes := self._index.find_all(name):
            return OWN_NAME, genes
        if genes := self._by_sequence_name.get(SUFFIX.sub("", name)) or self.with_sequence(name):
            return SEQUENCE, genes
        for within, way in self._derived.get(name, {}).items():
            if genes := self._index.find_all(within):
                return way, genes
        return DERIVED_NAME, self._by_alias.get(name, [])

    def find(self, name: str) -> str | None:
        """Return the one gene that has this name, or None."""
        genes = self.named(name)[1]
        return genes[0] if len(genes) == 1 else None

    def with_sequence(self, sequence: str) -> list[str]:
        """Return the genes that have this very sequence."""
        return self._by_sequence.get(comparable(sequence), [])

    def are_copies(self, genes: Sequence[str]) -> bool:
        """Return whether these are one gene, or its copies on the sides of a published split."""
        if all(gene in self.sequences for gene in genes):
            return bool(set.intersection(*(self.sequences[gene] for gene in genes)))
        return len({SUFFIX.sub("", gene) for gene in genes}) == 1


def comparable(sequence: str) -> str:
    """Return one spelling for a sequence however it is stored, as RNA or DNA, with * or X."""
    return normalize(sequence, "dna").replace("*", "X")


def _names_within(name: str) -> dict[str, int]:
    """Return the names in a text such as a FASTA header, each with how surely it finds a gene."""
    if name.replace("_", "").isalnum():
        return {}
    entry = Entry(name.split()[0], 0, "", name)
    parts = dict.fromkeys([entry.name, *accessions(entry.name)], PART_OF_NAME)
    return parts | {other: DERIVED_NAME for other in names_in(entry) if other not in parts}


def _aliases(gene: str) -> set[str]:
    """Return what other programs make of an id.

    MMseqs2 cuts it to a field or at a space, and ProtTrans writes _ for . and /.
    """
    fields = [field for field in re.split(r"[|\s]", gene) if not field.isdigit()]
    return {*fields, re.sub(r"[./]", "_", gene)} - {gene, ""}


@dataclass(frozen=True)
class KeyedTable:
    """A user's table, and which of its rows are about which gene."""

    path: Path
    cells: pd.DataFrame  # by place, such as "line 7"; all text, unless the format has types
    keys: list[str]  # the headings of the columns that name its rows
    rows: dict[str, list[str]]  # by gene_id, the places of the rows that name it most surely
    finder: GeneFinder

    def headed(self, *names: str) -> list[str]:
        """Return those of its headings that spell one of `names`."""
        return headed(list(self.cells.columns), names)

    def text(self, heading: str) -> pd.Series:
        """Return a column's cells as stripped text."""
        return _text(self.cells[heading])

    def error(self, place: str, message: str) -> InputError:
        """Return an error that names the file and one of its rows."""
        return InputError(f"{self.path}, {place}: {message}")

    def whole_numbers(self, heading: str, places: Sequence[str]) -> list[int]:
        """Return the cells of these rows as whole numbers, or refuse the first that is none."""
        cells = self.text(heading).loc[list(places)].str.replace(r"[.,]0{1,2}$", "", regex=True)
        for place, cell in cells[~cells.str.fullmatch(r"-?\d{1,18}")].items():
            raise self.error(
                str(place), f'{heading} is "{cell}", not a whole number. Fix the cell.'
            )
        return [int(cell) for cell in cells]

    def row_of_each_gene(self, headings: Sequence[str]) -> dict[str, str]:
        """Return one place by gene_id. A gene may have more rows only if `headings` agree in them.

        Where rows with different ids share a gene's symbol, none is picked.
        """
        found = {}
        for gene, places in sorted(self.rows.items()):
            if len(places) == 1 or len(self.cells.loc[places, headings].drop_duplicates()) == 1:
                found[gene] = places[0]
            elif self.cells.loc[places, self.keys].duplicated().any() or self._is_first_key(gene):
                raise self.error(
                    places[1], f"{gene} is already on {places[0]}. Keep one row per gene."
                )
        return found

    def _is_first_key(self, gene: str) -> bool:
        """Return whether the gene's rows were found by the first column that names them."""
        name = as_text(self.cells.loc[self.rows[gene][0], self.keys[0]]).strip()
        return gene in self.finder.named(name)[1]

    def advice_on_names(self, example: str) -> str:
        """Return how the rows should be named, for an error on genes that have none."""
        first = self.text(self.keys[0])
        if first.str.fullmatch(r"\d+").all():
            return (
                f'"{self.keys[0]}" only numbers the rows, and the labels do not name theirs so. '
                'Add a column "sequence", or have the labels use those numbers, with '
                f'`columns = {{ id = "{self.keys[0]}" }}` (for evaluate, --id {self.keys[0]}).'
            )
        if first.str.fullmatch(r".+\.\w+:\d+").all():
            return 'Rows are no longer named by their file and line. Add a column "sequence".'
        return f'A row needs an id as the labels have it, such as "{example}", or its "sequence".'


def read_keyed_table(path: Path, genes: pd.DataFrame) -> KeyedTable:
    """Return a table of any format, matched to `genes`, which are as `GeneFinder` takes them."""
    if format_suffix(path) in PARQUET:
        return match_rows(path, _parquet_cells(path), genes)
    rows = {f"line {row.line}": row.raw for row in stream_sheet(path, LAYOUT)}
    if not rows:
        raise InputError(f"{path}: there are no rows below the header.")
    return match_rows(path, pd.DataFrame(list(rows.values()), list(rows), dtype=str), genes)


def match_rows(path: Path, cells: pd.DataFrame, genes: pd.DataFrame) -> KeyedTable:
    """Return the table of these cells. An id outranks a symbol, and both a sequence."""
    names = _name_columns(cells, genes)
    written = [h for h in headed(list(cells.columns), SEQUENCE_HEADINGS) if _is_text(cells[h])][:1]
    if not (names or written):
        raise InputError(f"{path}: no column names the rows. {LAYOUT.advice}")
    finder = GeneFinder(genes, (name for column in names.values() for name in column))
    sequences = [""] * len(cells)
    if written and finder.sequences:
        sequences = plain_sequences(path, _text(cells[written[0]]).to_list()).sequences
    claims: dict[str, dict[tuple[int, bool], list[str]]] = defaultdict(lambda: defaultdict(list))
    for place, sequence, *own in zip(cells.index, sequences, *names.values(), strict=True):
        ranks = dict.fromkeys(finder.with_sequence(sequence), (SEQUENCE, False))
        options = []
        for name in filter(None, own):
            way, found = finder.named(name)
            found = [gene for gene in found if gene in ranks] or found
            if found and finder.are_copies(found):
                options.append(((way, not (entrez_id(name) or ensembl_id(name))), found))
        if options:
            rank, found = min(options, key=lambda option: option[0])
            ranks |= {gene: min(rank, ranks.get(gene, rank)) for gene in found}
        for gene, rank in ranks.items():
            claims[gene][rank].append(place)
    rows = {gene: by_rank[min(by_rank)] for gene, by_rank in claims.items()}
    table = KeyedTable(path, cells, [*names, *written], rows, finder)
    return _with_agreeing_rows(table, dict(zip(cells.index, sequences, strict=True)))


def _with_agreeing_rows(table: KeyedTable, sequences: dict[str, str]) -> KeyedTable:
    """Return the table without rows of another sequence, or refuse a gene that has only those."""
    rows = dict(table.rows)
    for gene, places in table.rows.items():
        if known := table.finder.sequences.get(gene):
            rows[gene] = [p for p in places if comparable(sequences[p]) in {"", *known}]
        if not rows[gene]:
            raise table.error(
                places[0],
                f'this row names {gene}, but has another sequence under "{table.keys[-1]}" than '
                "the study has for it. Make the file anew from these sequences, or remove "
                "whichever of the two columns is wrong.",
            )
    return replace(table, rows=rows)


def _name_columns(cells: pd.DataFrame, genes: pd.DataFrame) -> dict[str, list[str]]:
    """Return each column that names the rows, by heading.

    A row number names only a gene that the labels call by that number. It is never an Entrez id.
    """
    found, numbers = {}, {}
    for heading in id_headings(list(cells.columns)):
        names = _text(cells[heading])
        if headed([heading], GENE_HEADINGS) or _is_text(names):
            found[heading] = names.to_list()
        elif names.str.fullmatch(r"\d{1,15}").all():
            numbers[heading] = names
    for heading, names in numbers.items():
        is_id = ENDS_AS_AN_ID.search(heading)
        if is_id or (not found and heading in INDEX_HEADINGS):
            if are_row_numbers(heading, names.to_numpy(float)):
                own = set(genes["gene_id"].str.replace(SUFFIX.pattern, "", regex=True))
                names = names.where(names.isin(own), "")
            found[heading] = names.to_list()
    return found


def _text(column: pd.Series) -> pd.Series:
    """Return a column of any type as stripped text."""
    text = column if column.dtype == "str" else column.astype(object).map(as_text).astype(str)
    return text.fillna("").str.strip()


def _is_text(column: pd.Series) -> bool:
    """Return whether most of a column's filled cells are no numbers."""
    cells = _text(column)
    cells = cells[~cells.str.lower().isin(BLANK)]
    return bool(2 * cells.str.fullmatch(r"[-+]?[\d.,]+(?:[eE][-+]?\d+)?").sum() < len(cells))


def _names_genes(header: Sequence[str]) -> bool:
    """Return whether a line can be a keyed table's header, rather than a title above it."""
    named = [heading for heading in header if heading]
    has_unnamed_index = not header[0] and len(named) == len(header) - 1 > 0
    # Read by the wrong separator, a whole header is one heading.
    has_unnamed_index &= set(SEPARATORS).isdisjoint(header[-1])
    has_names = id_headings(named) or headed(named, SEQUENCE_HEADINGS)
    return has_unnamed_index or (len(named) > 1 and bool(has_names))


def _parquet_cells(path: Path) -> pd.DataFrame:
    """Return a Parquet table. A column of lists becomes the columns name_0, name_1 and so on."""
    stored = read_parquet(path).to_pandas(ignore_metadata=True)
    try:
        parts = [
            pd.DataFrame(np.stack(cells)).add_prefix(f"{name}_")
            if len(cells) and isinstance(cells.iloc[0], np.ndarray)
            else cells
            for name, cells in stored.items()
        ]
    except ValueError as error:
        raise InputError(f"{path}: its lists differ in length ({error}).") from error
    return pd.concat(parts, axis=1).rename(index=lambda number: f"row {number + 1}")
