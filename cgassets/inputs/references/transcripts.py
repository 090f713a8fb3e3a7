"""One locus and one transcript per gene, by one policy whatever the reference."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import pandas as pd

from cgassets.inputs.names import EXACT, canonical, spelling
from cgassets.sequences.attrition import Kept, exclusions
from cgassets.sequences.genetic_codes import count_residues

HUMAN_CHROMOSOMES = frozenset({*map(str, range(1, 23)), "X", "Y"})
# RefSeq numbers the chromosomes of GRCh37 and GRCh38 from NC_000001, and CHM13's from NC_060925.
HUMAN_ACCESSIONS = {"NC_012920": "MT"} | {
    f"NC_{first + offset:06}": name
    for first in (1, 60925)
    for offset, name in enumerate([*map(str, range(1, 23)), "X", "Y"])
}


class Span(NamedTuple):
    """A stretch of a chromosome, 0-based and half-open."""

    chrom: str
    start: int
    stop: int
    strand: str


@dataclass(slots=True)
class Transcript:
    """A protein-coding transcript."""

    id: str  # with its version
    span: Span
    mane_select: bool
    canonical: bool
    translation_length: int


@dataclass(slots=True)
class Locus:
    """A gene as the reference has it, with its protein-coding transcripts."""

    id: str  # with its version
    symbol: str
    span: Span
    biotype: str
    transcripts: list[Transcript] = field(default_factory=list)
    other_species: str | None = None  # its species, if the reference serves another
    other_ids: tuple[str, ...] = ()  # such as locus tags
    entrez_id: str | None = None

    def ids(self) -> set[str]:
        """Return each id that names the gene, with and without a version."""
        return {*id_forms(self.id), *self.other_ids}


class Coding(NamedTuple):
    """A transcript's CDS, and the reference's own translation if it has one."""

    cds: str
    protein: str | None
    fault: str | None = None  # why the CDS cannot be trusted
    genetic_code: int | None = None  # if the reference names one


class Reference(Protocol):
    """Where genes and their sequences come from."""

    def primary_chromosomes(self) -> Collection[str]:
        """Return the chromosomes whose loci count, unless the study names others."""

    def id_kinds(self) -> Collection[str]:
        """Return which of "ensembl" and "entrez" are kinds of id that its genes have."""

    def by_id(self, ids: Collection[str]) -> Mapping[str, list[Locus]]:
        """Return the loci of unversioned Ensembl gene ids, and of Entrez ids after ncbigene:."""

    def by_own_id(self, ids: Collection[str]) -> Mapping[str, list[Locus]]:
        """Return the loci of other ids, such as FBgn0000008. An id of an unknown kind is absent."""

    def by_symbol(self, symbols: Collection[str]) -> Mapping[str, list[Locus]]:
        """Return, by the upper-cased name, the loci that have each as their symbol or their id."""

    def coding(self, transcripts: Sequence[Transcript]) -> list[Coding]:
        """Return each transcript's sequences, in order."""

    def regions(self, spans: Sequence[Span]) -> list[str | None]:
        """Return each span's bases on its strand, or None if it runs off its chromosome."""


def unversioned(stable_id: str) -> str:
    """Return an Ensembl id without its version."""
    return stable_id.partition(".")[0]


def id_forms(stable_id: str) -> set[str]:
    """Return the id with and without its version."""
    return {stable_id, re.sub(r"\.\d+$", "", stable_id)}


def chromosome(name: str) -> str:
    """Return a chromosome's name as Ensembl writes it: 18 for chr18 or NC_000018, MT for chrM."""
    if human := HUMAN_ACCESSIONS.get(unversioned(name)):
        return human
    plain = name[3:] if name.lower().startswith("chr") else name
    return "MT" if plain == "M" else plain


def preference(transcript: Transcript) -> tuple[bool, bool, int, str]:
    """Return the key that sorts the best transcript first.

    That is MANE Select, then Ensembl Canonical or RefSeq Select, then the longest translation,
    then the smallest id.
    """
    t = transcript
    return not t.mane_select, not t.canonical, -t.translation_length, unversioned(t.id)


def select_transcripts(
    genes: pd.DataFrame,
    reference: Reference,
    entrez: Mapping[str, set[str]] | None,
    chromosomes: Collection[str] | None,
) -> Kept:
    """Return `transcripts` and `exclusions` for `genes`, which are rows of `cohort`.

    Every candidate gets a row, and one is chosen before any sequence is inspected. `entrez` has the
    Ensembl ids of each Entrez id, if the study has such a table.
    """
    primary = set(map(chromosome, chromosomes)) if chromosomes else reference.primary_chromosomes()
    loci, lost = {}, {}
    for gene, found in _loci_of_genes(genes, reference, entrez).items():
        outcome = _sole_coding_locus(found, primary) if isinstance(found, list) else found
        if isinstance(outcome, Locus):
            loci[gene] = outcome
        else:
            lost[gene] = outcome
    claims = Counter(locus.id for locus in loci.values())
    lost |= {g: f"another gene maps to {at.id} too" for g, at in loci.items() if claims[at.id] > 1}

    chosen = {g: min(at.transcripts, key=preference) for g, at in loci.items() if g not in lost}
    sequences = dict(zip(chosen, reference.coding(list(chosen.values())), strict=True))
    lost |= {gene: coding.fault for gene, coding in sequences.items() if coding.fault}
    symbols = dict(zip(genes["gene_id"], genes["symbol"].fillna(""), strict=True))
    rows = [
        {"gene_id": gene, "symbol": symbols[gene] or loci[gene].symbol or None}
        | _transcript_row(loci[gene], transcript, sequences[gene] if transcript is best else None)
        for gene, best in chosen.items()
        if gene not in lost
        for transcript in sorted(loci[gene].transcripts, key=preference)
    ]
    return Kept(pd.DataFrame(rows), exclusions(genes, "reference", lost))


def _loci_of_genes(
    genes: pd.DataFrame, reference: Reference, entrez: Mapping[str, set[str]] | None
) -> dict[str, list[Locus] | str]:
    """Return the loci of each row of `cohort`, or why it has none.

    A symbol counts only where no id can be looked up.
    """
    ids, own_ids, symbols, mapped = {}, {}, {}, dict[str, list[Locus] | str]()
    named = genes[["gene_id", "entrez_id", "ensembl_id", "symbol"]].fillna("")
    names = dict(zip(genes["gene_id"], genes["names"], strict=True))
    kinds = reference.id_kinds()
    for gene, entrez_id, ensembl_id, symbol in named.itertuples(index=False):
        if entrez_id and "entrez" in kinds:
            ids[gene] = [f"ncbigene:{entrez_id}"]
            continue
        if (ensembl_id and "ensembl" in kinds) or (entrez_id and entrez is not None):
            ids[gene] = sorted(({ensembl_id} | (entrez or {}).get(entrez_id, set())) - {""})
            continue
        # Beside an Entrez id, an id of the user's own is kept only among the names.
        others = [name.removeprefix(EXACT) for name in names[gene]] if entrez_id else [gene]
        own_ids[gene] = [
            name for name in others if spelling(name) and canonical(name) != canonical(symbol)
        ]
        if symbol or not entrez_id:
            symbols[gene] = symbol or gene
        else:
            mapped[gene] = "unmapped: an Entrez id needs the table `ids` under [reference]"

    by_id = reference.by_id(sorted({name for some in ids.values() for name in some}))
    for gene, some in ids.items():
        mapped[gene] = [locus for name in some for locus in by_id.get(name, [])]
    # A gene's only name may be an id or a symbol, and `by_symbol` tries it as both.
    own_ids = {gene: some for gene, some in own_ids.items() if some != [symbols.get(gene)]}
    by_own_id = reference.by_own_id(sorted({name for some in own_ids.values() for name in some}))
    for gene, some in own_ids.items():
        if known := [name for name in some if name in by_own_id]:
            distinct = {(at.id, at.span): at for name in known for at in by_own_id[name]}
            mapped[gene] = list(distinct.values())
            symbols.pop(gene, None)
    by_symbol = reference.by_symbol(sorted(set(symbols.values())))
    for gene, symbol in symbols.items():
        loci = by_symbol.get(symbol.upper(), [])
        mapped[gene] = _best_named(loci, symbol, gene == symbol, EXACT + symbol in names[gene])
    return dict(sorted(mapped.items()))


def _best_named(loci: list[Locus], name: str, is_id: bool, has_twin: bool) -> list[Locus]:
    """Return those of the loci that `name` means, all of which have it as their id or symbol.

    The kind of name that the labels call it comes first. Among twins, the spelling decides.
    """
    with_symbol = [locus for locus in loci if locus.symbol.upper() == name.upper()]
    with_id = [locus for locus in loci if name.upper() in map(str.upper, locus.ids())]
    loci = (with_id or with_symbol) if is_id else (with_symbol or with_id)
    spelled = [locus for locus in loci if name in (locus.symbol, *locus.ids())]
    return spelled if has_twin else spelled or loci


def _sole_coding_locus(found: list[Locus], primary: Collection[str]) -> Locus | str:
    """Return the one protein-coding locus on a primary chromosome, or why there is not one."""
    if foreign := next((locus for locus in found if locus.other_species), None):
        return (
            f"another species: {foreign.id} is a gene of {foreign.other_species}, but `species` "
            "under [reference] names another"
        )
    placed = [locus for locus in found if locus.span.chrom in primary]
    coding = [locus for locus in placed if locus.biotype == "protein_coding"]
    if not found:
        return "unmapped: the reference has no such gene"
    if not coding:
        return "not protein-coding" if placed else "not on a primary chromosome"
    if len(coding) > 1:
        return "ambiguous: " + ", ".join(sorted(f"{at.id} on {at.span.chrom}" for at in coding))
    return coding[0] if coding[0].transcripts else "no protein-coding transcript"


def _transcript_row(
    locus: Locus, transcript: Transcript, coding: Coding | None
) -> dict[str, object]:
    """Return a row of `transcripts` but for its gene. Only the selected one has `coding`."""
    residues = transcript.translation_length
    if coding:  # only the bases tell whether the last codon is a stop
        residues = len(coding.protein) if coding.protein else count_residues(coding.cds)
    return {
        "transcript_id": transcript.id,
        "selected": coding is not None,
        "locus_id": locus.id,
        **transcript.span._asdict(),
        "gene_start": locus.span.start,
        "gene_stop": locus.span.stop,
        "mane_select": transcript.mane_select,
        "canonical": transcript.canonical,
        "translation_length": residues,
        **({"cds": coding.cds, "protein": coding.protein} if coding else {}),
        "genetic_code": coding.genetic_code if coding else None,
    }
