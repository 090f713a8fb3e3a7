"""Genes and their coding transcripts, put together from the rows of a GTF or GFF3 file."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from cgassets.core.errors import InputError
from cgassets.inputs.references.annotation_rows import (
    CODING_BIOTYPES,
    Attributes,
    CodingRows,
    Key,
    Piece,
    Rows,
    TranscriptRow,
    read_rows,
)
from cgassets.inputs.references.transcripts import HUMAN_CHROMOSOMES, Locus, Span, Transcript

ENSEMBL_SPECIES = re.compile(r"ENS([A-Z]*)G\d")
HUMAN_SPECIES = frozenset({"", "SYN"})  # the demo's made-up genes stand in for human ones


class Cds(NamedTuple):
    """Where a coding sequence lies, and how it is read."""

    pieces: list[Piece]  # along the genome; on a circular one, they may run past its end
    shift: int  # bases to drop from its start, or if negative Ns to add, to reach a whole codon
    trans_spliced: bool  # so that `pieces` cannot spell it
    lacks_start: bool
    genetic_code: int | None
    exceptions: dict[int, str]  # residues that the code does not give, by a base of their codon


@dataclass
class Annotation:
    """What an annotation file says of its genes and coding sequences."""

    loci: list[Locus]
    lengths: dict[str, int]  # of chromosomes, where the file says
    circular: set[str]
    is_human: bool
    cds: dict[Key, Cds] = field(default_factory=dict)  # by chromosome and transcript


def read_annotation(path: Path) -> Annotation:
    """Read a GTF or GFF3 file, and refuse one that has no protein-coding gene."""
    rows = read_rows(path)
    # Rows on a chromosome that lacks their transcript belong to one on another chromosome.
    scattered = {name for _, name in rows.coding.keys() - rows.transcripts.keys()}
    named_transcripts = {name for _, name in rows.transcripts}
    found = []
    for (chrom, parent), by_protein in rows.coding.items():
        if (chrom, parent) in rows.transcripts and len(by_protein) > 1 and "" in by_protein:
            by_protein[max(by_protein)].absorb(by_protein.pop(""))  # a stop codon's row, say
        for protein, coding in by_protein.items():
            if chrom in rows.circular:
                _join_across_origin(coding, rows.lengths[chrom])
            if (chrom, parent) in rows.transcripts:
                row = rows.transcripts[chrom, parent]
                coding.declared_trans_spliced |= parent in scattered
            elif parent not in named_transcripts:
                row = _implied_transcript(rows, chrom, parent, protein, coding)
            else:
                continue
            if row and (locus := _locus_of(rows, row, coding)):
                found.append((locus, row, coding))
    loci = list(rows.loci.values())
    annotation = Annotation(loci, rows.lengths, rows.circular, _is_human(rows))
    for locus, row, coding in found:
        # The paper's rules exclude a human CDS that Ensembl has to pad, so it stays padded.
        padded = annotation.is_human and (rows.names_human_assembly or "cds_start_NF" in row.tags)
        transcript = row.transcript
        if (key := (locus.span.chrom, transcript.id)) not in annotation.cds:
            cds = annotation.cds[key] = _cds_of(coding, transcript.span.strand, padded)
            bases = sum(stop - start for start, stop, _ in cds.pieces) - cds.shift
            transcript.translation_length = bases // 3 - ("cds_end_NF" not in row.tags)
            locus.transcripts.append(transcript)
            locus.biotype = locus.biotype or "protein_coding"
    if not annotation.cds:
        raise InputError(
            f"{path}: no protein-coding gene with CDS rows. Use an annotation such as those of "
            "Ensembl, GENCODE, RefSeq, FlyBase or Prokka."
        )
    return annotation


def _is_human(rows: Rows) -> bool:
    """Tell by the Ensembl gene ids, or else by the named assembly or the set of chromosomes."""
    loci = rows.loci.values()
    if species := {match[1] for at in loci if (match := ENSEMBL_SPECIES.match(at.id))}:
        return species <= HUMAN_SPECIES
    found = {locus.span.chrom for locus in loci}
    return rows.names_human_assembly or (HUMAN_CHROMOSOMES - {"Y"} <= found and "23" not in found)


def _implied_transcript(
    rows: Rows, chrom: str, parent: str, protein: str, coding: CodingRows
) -> TranscriptRow | None:
    """Return the transcript of a CDS that has no row for one, as in bacteria, or None."""
    about = Attributes(coding.text)
    has_gene = (chrom, parent) in rows.loci
    # Any other parent is a kind of transcript that codes for no whole protein, as a V segment.
    if about.first("Parent") and not has_gene:
        return None
    # A pseudogene without a row of its own goes on, to become a locus that says what it is.
    biotype = about.biotype("transcript")
    if biotype not in CODING_BIOTYPES and (has_gene or biotype != "pseudogene"):
        return None
    start, stop = min(p.start for p in coding.pieces), max(p.stop for p in coding.pieces)
    span = Span(chrom, start, stop, "-" if coding.strands == {"-"} else "+")
    name = protein or about.first("protein_id") or about.versioned_id("transcript", "ID") or parent
    # RefSeq gives one protein id to the identical proteins of several genes.
    if name.startswith("WP_"):
        name = f"{about.first('locus_tag') or parent}:{name}"
    gene = parent if about.is_gff3 else about.first("gene_id") or parent
    return TranscriptRow(gene, Transcript(name, span, False, False, 0), about.tags)


def _locus_of(rows: Rows, row: TranscriptRow, coding: CodingRows) -> Locus | None:
    """Return a transcript's gene, wide enough to hold it. One without a row is added to `rows`."""
    span = row.transcript.span
    key = span.chrom, row.gene or row.transcript.id
    if key not in rows.loci:
        about = Attributes(coding.text)
        if not row.gene and "," in about.first("Parent"):  # its gene is the CDS's other parent
            return None
        rows.loci[key] = about.locus(span, from_cds=True)
        rows.loci[key].id = about.versioned_id("gene", "locus_tag") or key[1]
    locus = rows.loci[key]
    if span.chrom in rows.circular and span.stop > rows.lengths[span.chrom]:
        locus.span = span
    start, stop = min(locus.span.start, span.start), max(locus.span.stop, span.stop)
    locus.span = locus.span._replace(start=start, stop=stop)
    return locus


def _join_across_origin(coding: CodingRows, length: int) -> None:
    """Move the pieces that follow a circular chromosome's origin to beyond its end."""
    starts, stops = {p.start for p in coding.pieces}, {p.stop for p in coding.pieces}
    if len(coding.pieces) < 2 or 0 not in starts or length not in stops:
        return

    def moved(start: int) -> int:
        return start + length if 2 * start < length else start

    coding.pieces = [
        Piece(moved(start), moved(start) + stop - start, phase)
        for start, stop, phase in coding.pieces
    ]
    coding.ranks = [(moved(start), rank) for start, rank in coding.ranks]


def _cds_of(coding: CodingRows, strand: str, padded: bool) -> Cds:
    """Return the CDS of these rows. One that starts inside a codon is trimmed, unless `padded`."""
    pieces = _without_nested(coding.pieces)
    phase = pieces[-1 if strand == "-" else 0].phase
    return Cds(
        pieces,
        shift=-(-phase % 3) if padded else phase,
        trans_spliced=not _follows_genome(coding, "-" if strand == "-" else "+"),
        lacks_start=coding.lacks_start or phase > 0,
        genetic_code=coding.genetic_code,
        exceptions=coding.exceptions,
    )


def _follows_genome(coding: CodingRows, strand: str) -> bool:
    """Return whether the CDS's rows lie on the transcript's strand, in the genome's order."""
    ranks = [rank for _, rank in sorted(coding.ranks)]
    # Some programs number the exons along the genome, whatever the strand.
    in_order = ranks == sorted(ranks) or (strand == "-" and ranks == sorted(ranks)[::-1])
    return in_order and coding.strands <= {strand, "."} and not coding.declared_trans_spliced


def _without_nested(rows: list[Piece]) -> list[Piece]:
    """Return the pieces along the genome, without any that lies inside another.

    GENCODE's GFF3 has the stop codon both inside the CDS and in a row of its own. Pieces that only
    overlap are both kept: at a programmed frameshift, the ribosome reads a base twice.
    """
    pieces: list[Piece] = []
    for piece in sorted(rows, key=lambda row: (row.start, -row.stop)):
        if not pieces or piece.stop > pieces[-1].stop:
            pieces.append(piece)
    return pieces
