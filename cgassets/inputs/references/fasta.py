"""Sequences from FASTA files whose headers name the genes."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

import pandas as pd

from cgassets.core.alphabets import is_dna, normalize, share_of_dna
from cgassets.core.errors import InputError
from cgassets.inputs import headers
from cgassets.inputs.fasta import Entry, parse_fasta
from cgassets.inputs.names import GeneIndex, canonical, ensembl_id, entrez_id
from cgassets.inputs.spellings import plain_sequences
from cgassets.sequences.attrition import Kept, exclusions
from cgassets.sequences.quality import has_open_frame

Isoforms = dict[str, list[Entry]]  # by gene_id, the best first


def read_fasta(path: Path) -> list[Entry]:
    """Return the file's entries, upper-cased. A placeholder counts as an empty sequence."""
    parsed = parse_fasta(path)
    sequences = plain_sequences(path, [entry.sequence for entry in parsed]).sequences
    entries: dict[str, Entry] = {}
    for entry, sequence in zip(parsed, sequences, strict=True):
        first = entries.setdefault(entry.name, entry._replace(sequence=sequence))
        if first.sequence != sequence:
            raise InputError(
                f'{path}, line {entry.line}: the id "{entry.name}" is already on line '
                f"{first.line}. Keep one sequence per id."
            )
    return list(entries.values())


def as_input(entries: Collection[Entry], input: str) -> list[Entry]:
    """Return the entries with their sequences as the input "protein", "cds" or "dna" holds them."""
    plain = [entry._replace(sequence=normalize(entry.sequence, input)) for entry in entries]
    return [e._replace(sequence=headers.coding_part(e)) for e in plain] if input == "cds" else plain


def transcripts_from_fasta(
    genes: pd.DataFrame, files: dict[str, Path], *, must_match: bool
) -> Kept:
    """Return `transcripts` and `exclusions` for `genes`, which are rows of `cohort`.

    `files` has any of "cds", "protein" and "dna", the main one first. With `must_match`, the genes
    are a study's whole cohort, so a file that has none of them, or mostly mRNAs, is refused.
    """
    found = {input: _isoforms(path, input, genes, must_match) for input, path in files.items()}
    for input, by_gene in found.items():
        chosen = [entries[0] for entries in by_gene.values()]
        share = share_of_dna([entry.sequence for entry in chosen])
        if input == "protein" and share == 1:
            raise InputError(
                f"{files[input]}: these sequences are DNA. Name the file under cds or dna."
            )
        if input == "dna" and must_match and share < 0.5:
            raise InputError(
                f"{files[input]}: these sequences are not DNA. Name proteins under protein."
            )
        if input == "cds" and must_match:
            require_coding(files[input], chosen)
    main, *others = files
    rows, lost = [], {}
    for gene, symbol in zip(genes["gene_id"], genes["symbol"], strict=True):
        isoforms = found[main].get(gene, [])
        if fault := _ambiguity(isoforms) if isoforms else "not in the FASTA file":
            lost[gene] = fault
            continue
        best, *rest = isoforms
        sequences = {main: best.sequence}
        for input in others:
            entries = found[input].get(gene, [])
            if (main, input) == ("cds", "protein") and (rest or entries[1:]):
                entries = _translations(best, entries)
            if entries and not _ambiguity(entries):
                sequences[input] = entries[0].sequence
        named = {"gene_id": gene, "symbol": symbol}
        rows.append(named | {"transcript_id": best.name, "selected": True} | sequences)
        rows += [named | {"transcript_id": entry.name, "selected": False} for entry in rest]
    return Kept(pd.DataFrame(rows), exclusions(genes, "reference", lost))


def require_coding(
    path: Path | str,
    entries: Collection[Entry],
    advice: str = "Give coding sequences, from start codon to stop, or use these as the input dna.",
) -> None:
    """Refuse DNA of which most has no open frame. The rest would have one only by chance."""
    dna = [entry for entry in entries if entry.sequence and is_dna(entry.sequence)]
    closed = [entry for entry in dna if not has_open_frame(entry.sequence)]
    if 2 * len(closed) > len(dna):
        raise InputError(
            f'{path}, line {closed[0].line}: "{closed[0].name}" has stop codons inside, as do '
            f"{len(closed):,} of the {len(dna):,} sequences. They look like mRNAs with their UTRs, "
            f"promoters or other genomic DNA. {advice}"
        )


def _ambiguity(isoforms: list[Entry]) -> str | None:
    """Return why the entries that one name found cannot be isoforms of one gene, or None."""
    if len(isoforms) == 1:
        return None
    for parts in zip(*map(headers.locus_of, isoforms), strict=True):
        if len(distinct := set(parts) - {""}) > 1:
            return f"ambiguous: the FASTA file has it for {', '.join(sorted(distinct))}"
    return None


def _translations(cds: Entry, proteins: list[Entry]) -> list[Entry]:
    """Return the proteins as long as the CDS codes for, first those whose header names it."""
    codons, names = len(cds.sequence) // 3, {cds.name, *headers.names_in(cds)}
    fitting = [entry for entry in proteins if len(entry.sequence) in (codons, codons - 1)]
    return sorted(fitting, key=lambda entry: -len(names & {entry.name, *headers.names_in(entry)}))


def _isoforms(path: Path, input: str, genes: pd.DataFrame, must_match: bool) -> Isoforms:
    """Return the entries of each gene that the file has, with the transcript policy's first."""
    entries = as_input(read_fasta(path), input)
    found: Isoforms = {}
    # A gene on both sides of a published split is two rows with the same names.
    for _, side in genes.groupby(genes.reindex(columns=["split"])["split"], dropna=False):
        for gene, own in _entries_by_gene(path, entries, side).items():
            primary = list(filter(headers.on_primary_assembly, own))
            found[gene] = sorted(primary or own, key=headers.isoform_preference)
    if must_match and not found:
        raise InputError(
            f"{path}: the labels and the sequences share no gene. Line {entries[0].line} names "
            f'"{entries[0].name}"; the labels name genes such as "{genes["gene_id"].iloc[0]}". '
            "A header must hold the gene's id or symbol."
        )
    return found


def _entries_by_gene(path: Path, entries: list[Entry], genes: pd.DataFrame) -> Isoforms:
    """Return each gene's entries: those that name it in the surest way in which any does.

    An id is surer than a symbol, and a header's whole first word than a name elsewhere in it.
    """
    other_names = [headers.names_in(entry) for entry in entries]
    first_words = GeneIndex(genes, [entry.name for entry in entries])
    elsewhere = GeneIndex(genes, [name for names in other_names for name in names])
    columns = genes[["gene_id", "symbol", "entrez_id", "ensembl_id"]].fillna("")
    known = {gene.gene_id: gene for gene in columns.itertuples()}

    def claims(entry: Entry, names: list[str]) -> Iterator[tuple[str, tuple[bool, bool]]]:
        """Yield each gene that the header names, whether by symbol, and whether further in."""
        if gene := first_words.find(entry.name):
            yield gene, (canonical(entry.name) == canonical(known[gene].symbol), False)
        for name in names:
            if gene := elsewhere.find(name):
                by_symbol = canonical(name) == canonical(known[gene].symbol)
                own_ids = known[gene].entrez_id, known[gene].ensembl_id
                if not (by_symbol and _has_another_id(names, *own_ids)):
                    yield gene, (by_symbol, True)

    ranked: defaultdict[str, dict[tuple[bool, bool], list[Entry]]] = defaultdict(dict)
    for entry, names in zip(entries, other_names, strict=True):
        ranks: dict[str, tuple[bool, bool]] = {}
        for gene, rank in claims(entry, names):
            ranks[gene] = min(rank, ranks.get(gene, rank))
        for gene, rank in ranks.items():
            same = ranked[gene].setdefault(rank, [])
            if same and not rank[1]:
                raise InputError(
                    f'{path}, line {entry.line}: "{entry.name}" is the same gene as '
                    f'"{same[0].name}" on line {same[0].line}. Keep one sequence per gene.'
                )
            same.append(entry)
    return {gene: by_rank[min(by_rank)] for gene, by_rank in ranked.items()}


def _has_another_id(names: list[str], entrez: str, ensembl: str) -> bool:
    """Return whether a header's names include an id of the same kind as the gene's, but not it."""
    for own, read in ((entrez, entrez_id), (ensembl, ensembl_id)):
        if own and (ids := set(map(read, names)) - {None}) and own not in ids:
            return True
    return False
