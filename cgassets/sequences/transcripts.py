"""One locus and one transcript per gene, by one policy whatever the reference."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import pandas as pd

from cgassets.sequences.attrition import Kept, exclusions
from cgassets.sequences.quality import STOP_CODONS


class Span(NamedTuple):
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
    id: str  # with its version
    symbol: str
    span: Span
    biotype: str
    transcripts: list[Transcript] = field(default_factory=list)


class Coding(NamedTuple):
    cds: str
    protein: str | None


class Reference(Protocol):
    def by_id(self, ids: Collection[str]) -> Mapping[str, list[Locus]]:
        """The loci of unversioned Ensembl gene ids."""

    def by_symbol(self, symbols: Collection[str]) -> Mapping[str, list[Locus]]:
        """The loci that have exactly these upper-cased symbols."""

    def coding(self, transcripts: Sequence[Transcript]) -> list[Coding]: ...

    def regions(self, spans: Sequence[Span]) -> list[str | None]:
        """In the strand's orientation; None for a span that runs off its chromosome."""


def unversioned(stable_id: str) -> str:
    return stable_id.partition(".")[0]


def chromosome(name: str) -> str:
    plain = name[3:] if name.lower().startswith("chr") else name
    return "MT" if plain == "M" else plain


def preference(transcript: Transcript) -> tuple[bool, bool, int, str]:
    """MANE Select, then Ensembl Canonical, then the longest translation, then the smallest id."""
    t = transcript
    return not t.mane_select, not t.canonical, -t.translation_length, unversioned(t.id)


def select_transcripts(
    genes: pd.DataFrame,
    reference: Reference,
    entrez: Mapping[str, set[str]] | None,
    chromosomes: Collection[str],
) -> Kept:
    """Every candidate, and the sequences of the one that is chosen before any is inspected."""
    primary, loci, lost = set(map(chromosome, chromosomes)), {}, {}
    for gene, found in _map_genes(genes, reference, entrez).items():
        outcome = _one_locus(found, primary) if isinstance(found, list) else found
        if isinstance(outcome, Locus):
            loci[gene] = outcome
        else:
            lost[gene] = outcome
    claims = Counter(locus.id for locus in loci.values())
    lost |= {g: f"another gene maps to {at.id} too" for g, at in loci.items() if claims[at.id] > 1}
    excluded = exclusions(genes, "reference", lost)

    chosen = {g: min(at.transcripts, key=preference) for g, at in loci.items() if g not in lost}
    sequences = dict(zip(chosen, reference.coding(list(chosen.values())), strict=True))
    symbols = dict(zip(genes["gene_id"], genes["symbol"].fillna(""), strict=True))
    rows = [
        {"gene_id": gene, "symbol": symbols[gene] or loci[gene].symbol or None}
        | _evidence(loci[gene], transcript, sequences[gene] if transcript is best else None)
        for gene, best in chosen.items()
        for transcript in sorted(loci[gene].transcripts, key=preference)
    ]
    return Kept(pd.DataFrame(rows), excluded)


def _map_genes(
    genes: pd.DataFrame, reference: Reference, entrez: Mapping[str, set[str]] | None
) -> dict[str, list[Locus] | str]:
    """Each gene's loci, or why it has none. A symbol counts only where no id can be looked up."""
    ids, symbols, mapped = {}, {}, dict[str, list[Locus] | str]()
    named = genes[["gene_id", "entrez_id", "ensembl_id", "symbol"]].fillna("")
    for gene, entrez_id, ensembl_id, symbol in named.itertuples(index=False):
        if ensembl_id or (entrez_id and entrez is not None):
            ids[gene] = sorted(({ensembl_id} | (entrez or {}).get(entrez_id, set())) - {""})
        elif symbol or not entrez_id:
            symbols[gene] = (symbol or gene).upper()
        else:
            mapped[gene] = "unmapped: an Entrez id needs the table `ids` under [reference]"
    by_id = reference.by_id(sorted({name for names in ids.values() for name in names}))
    by_symbol = reference.by_symbol(sorted(set(symbols.values())))
    mapped |= {
        gene: [at for name in names for at in by_id.get(name, [])] for gene, names in ids.items()
    }
    mapped |= {gene: by_symbol.get(symbol, []) for gene, symbol in symbols.items()}
    return dict(sorted(mapped.items()))


def _one_locus(found: list[Locus], primary: set[str]) -> Locus | str:
    placed = [locus for locus in found if locus.span.chrom in primary]
    coding = [locus for locus in placed if locus.biotype == "protein_coding"]
    if not found:
        return "unmapped: the reference has no such gene"
    if not coding:
        return "not protein-coding" if placed else "not on a primary chromosome"
    if len(coding) > 1:
        return "ambiguous: " + ", ".join(sorted(f"{at.id} on {at.span.chrom}" for at in coding))
    return coding[0] if coding[0].transcripts else "no protein-coding transcript"


def _evidence(locus: Locus, transcript: Transcript, coding: Coding | None) -> dict[str, object]:
    residues = transcript.translation_length
    if coding and coding.protein is None:  # only the bases tell whether the last codon is a stop
        residues = len(coding.cds) // 3 - coding.cds.endswith(STOP_CODONS)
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
        **(coding._asdict() if coding else {}),
    }
