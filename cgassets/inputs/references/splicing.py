"""Cut an annotated coding sequence from its chromosome."""

from itertools import accumulate

from Bio.Seq import reverse_complement

from cgassets.inputs.references.annotation import Cds
from cgassets.inputs.references.transcripts import Coding
from cgassets.sequences.genetic_codes import internal_stops, stop_codons, translate
from cgassets.sequences.quality import IUPAC_DNA, START_CODONS, has_open_frame


def read_on_strand(bases: bytes | bytearray, strand: str) -> str:
    """Return the bases upper-cased, and reverse-complemented for the minus strand."""
    text = bases.decode("latin-1").upper()
    return str(reverse_complement(text)) if strand == "-" else text


def cut_coding(cds: Cds, strand: str, chromosome: bytearray, usual_code: int) -> Coding:
    """Return the CDS's bases, and its protein where the annotation overrules the genetic code."""
    length, code = len(chromosome), cds.genetic_code or usual_code
    # What lies beyond the end of a circular chromosome is its beginning.
    spliced = b"".join(
        chromosome[start:stop] + chromosome[max(0, start - length) : max(0, stop - length)]
        for start, stop, _ in cds.pieces
    )
    bases = "N" * -cds.shift + read_on_strand(spliced, strand)[max(0, cds.shift) :]
    protein = None
    has_false_start = cds.lacks_start and bases.startswith(START_CODONS)
    if (cds.exceptions or has_false_start) and set(bases) <= IUPAC_DNA:
        residues = list(translate(bases, code, has_start=not cds.lacks_start))
        for base, residue in cds.exceptions.items():
            if (codon := _codon_at(cds, strand, base, length)) in range(len(residues)):
                residues[codon] = residue
        protein = "".join(residues).removesuffix("*")
    return Coding(bases, protein, _splicing_fault(cds, strand, bases, code), cds.genetic_code)


def _codon_at(cds: Cds, strand: str, base: int, chromosome_length: int) -> int:
    """Return the number, from 0, of the codon that holds a base of the chromosome, or else -1."""
    before = -cds.shift
    for start, stop, _ in cds.pieces[:: -1 if strand == "-" else 1]:
        for place in (base, base + chromosome_length):
            if start <= place < stop:
                return (before + (stop - 1 - place if strand == "-" else place - start)) // 3
        before += stop - start
    return -1


def _splicing_fault(cds: Cds, strand: str, bases: str, code: int) -> str | None:
    """Return why the pieces, joined in the genome's order as `bases`, are not the real CDS."""
    if cds.trans_spliced:
        return "trans-spliced: its CDS is not on one strand in the genome's order"
    # Where the annotation does not say so, a last exon that comes too early shows in the bases.
    pieces = cds.pieces[:: -1 if strand == "-" else 1]
    ends = set(accumulate(piece.stop - piece.start for piece in pieces))
    stops_early = any(start + 3 in ends for start in internal_stops(bases, code))
    if len(pieces) > 1 and (
        not has_open_frame(bases, code) or (stops_early and not bases.endswith(stop_codons(code)))
    ):
        return "its CDS has no open frame in the genome's order; it may be trans-spliced"
    return None
