"""The rows of a GTF or GFF3 file that tell of genes, transcripts and coding sequences."""

import io
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from Bio.Data.CodonTable import unambiguous_dna_by_id
from Bio.SeqUtils import seq1

from cgassets.core.errors import InputError
from cgassets.core.files import opened_text
from cgassets.inputs.references.transcripts import (
    HUMAN_ACCESSIONS,
    Locus,
    Span,
    Transcript,
    chromosome,
    unversioned,
)

GENES = frozenset({"gene", "protein_coding_gene", "ncRNA_gene", "pseudogene"})
TRANSCRIPTS = frozenset({"transcript", "mRNA"})
CODING = frozenset({"CDS", "stop_codon"})  # a GTF's CDS rows leave the stop codon out
WANTED = GENES | TRANSCRIPTS | CODING
CODING_BIOTYPES = ("protein_coding", "mRNA", "")  # many annotations give none
GFF3_START = re.compile(r"\s*[\w.-]+=")
GTF_PAIR = re.compile(r'(\w+)\s+"([^"]*)"')
GFF3_PAIR = re.compile(r"(\w+)=([^;\n]*)")
CODING_PARENT = re.compile(r'\btranscript_id\s+"([^"]+)"|Parent=([^;\n]+)')
STAND_IN_ID = re.compile(r'(?<=transcript_id ")un(?:known|assigned)_transcript_\d+')
PROTEIN = re.compile(r"\bprotein_id=([^;\n]+)")
HUMAN_ASSEMBLY = re.compile(r"\b(?:GRCh3\d|hg19|hg38|CHM13|Homo[ _]sapiens)", re.IGNORECASE)
TRANS_SPLICED = re.compile(r"trans[-_ ]splic")
RANK = re.compile(r'\b(?:exon_number|part)[ ="]+(\d+)')
ENTREZ = re.compile(r"\b(?:GeneID|EntrezGene):(\d+)")
GENETIC_CODE = re.compile(r'\btransl_table[ ="]+(\d+)')
# Such as (pos:complement(4085235..4085237),aa:Sec)
EXCEPTION = re.compile(r"\(pos:[a-z(]*(\d+)[^:]*,\s*aa:(\w+)\)")

Key = tuple[str, str]  # chromosome and id: GENCODE repeats the ids of X on Y


class Piece(NamedTuple):
    """One exon's part of a CDS, 0-based and half-open, with its GFF phase."""

    start: int
    stop: int
    phase: int


class Attributes:
    """The ninth cell of a row."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.is_gff3 = bool(GFF3_START.match(text))
        pairs = (GFF3_PAIR if self.is_gff3 else GTF_PAIR).findall(text)
        self._values: dict[str, str] = dict(pairs)
        self.tags = {
            tag.replace(" ", "_")
            for name, tags in pairs
            if name == "tag"
            for tag in tags.split(",")
        }

    def first(self, *names: str) -> str:
        """Return the value of the first of these attributes that has one, or an empty text."""
        return next(filter(None, map(self._values.get, names)), "")

    def versioned_id(self, level: str, *others: str) -> str:
        """Return the id of a gene or a transcript, as `level` says, with its version."""
        stable_id = self.first(f"{level}_id", *others).removesuffix("_PAR_Y")
        version = self.first(f"{level}_version", "version")
        return f"{stable_id}.{version}" if version and "." not in stable_id else stable_id

    def biotype(self, level: str) -> str:
        """Return the biotype of a gene or a transcript, which is empty if the row gives none."""
        stated = self.first(f"{level}_biotype", f"{level}_type", "biotype")
        is_pseudo = self.first("pseudo").lower() == "true" or self.first("pseudogene")
        return stated or ("pseudogene" if is_pseudo else "")

    def locus(self, span: Span, *, from_cds: bool = False) -> Locus:
        """Return the gene that the row describes. The Name of a CDS is that of its product."""
        name = "" if from_cds else self.first("Name")
        symbol = self.first("gene_name", "gene_symbol", "gene", "locus") or name
        locus = Locus(
            self.versioned_id("gene", "locus_tag", "ID"),
            unquote(symbol),
            span,
            self.biotype("gene"),
        )
        tags = unquote(f"{self.first('locus_tag')},{self.first('old_locus_tag')}").split(",")
        locus.other_ids = tuple(sorted({*tags, unquote(name)} - {"", locus.id, locus.symbol}))
        if entrez := ENTREZ.search(self.text):
            locus.entrez_id = entrez[1]
        return locus


class TranscriptRow(NamedTuple):
    """A transcript that may code for a protein."""

    gene: str  # the id under which its gene's row is filed
    transcript: Transcript
    tags: set[str]


@dataclass(slots=True)
class CodingRows:
    """The rows of one CDS."""

    pieces: list[Piece] = field(default_factory=list)
    strands: set[str] = field(default_factory=set)
    ranks: list[tuple[int, int]] = field(default_factory=list)  # start, exon number
    declared_trans_spliced: bool = False
    lacks_start: bool = False
    genetic_code: int | None = None
    exceptions: dict[int, str] = field(default_factory=dict)  # residues, by a base of their codon
    text: str = ""  # the first row's attributes, unless the rows of its gene came before

    def absorb(self, other: CodingRows) -> None:
        """Take the pieces of other rows of the same CDS."""
        self.pieces += other.pieces
        self.strands |= other.strands
        self.ranks += other.ranks

    def add(self, piece: Piece, strand: str, text: str) -> None:
        """Take one row. Raise LookupError if it names an unknown genetic code."""
        self.pieces.append(piece)
        self.strands.add(strand)
        if rank := RANK.search(text):
            self.ranks.append((piece.start, int(rank[1])))
        self.declared_trans_spliced |= bool(TRANS_SPLICED.search(text))
        self.lacks_start |= ("end_range=" if strand == "-" else "start_range=") in text
        if "transl_" in text:
            if code := GENETIC_CODE.search(text):
                self.genetic_code = unambiguous_dna_by_id[int(code[1])].id
            for base, residue in EXCEPTION.findall(unquote(text)):
                self.exceptions[int(base) - 1] = "*" if residue == "TERM" else seq1(residue)


class Rows:
    """Collects the rows, which may come in any order."""

    def __init__(self) -> None:
        self.loci: dict[Key, Locus] = {}
        self.transcripts: dict[Key, TranscriptRow | None] = {}  # None if it codes for nothing
        # By parent, and then by protein, since a bacterial gene's row is the parent of all its CDS.
        self.coding: defaultdict[Key, dict[str, CodingRows]] = defaultdict(dict)
        self.lengths: dict[str, int] = {}  # of chromosomes, where the file says
        self.circular: set[str] = set()
        self.names_human_assembly = False

    def add_comment(self, line: str) -> None:
        """Take a line that starts with #."""
        self.names_human_assembly |= bool(HUMAN_ASSEMBLY.search(line))
        if line.startswith("##sequence-region"):
            _, name, first, last = line.split()
            if first == "1":  # Ensembl has given only the part of Y that X lacks
                self.lengths[chromosome(name)] = int(last)

    def add(self, cells: list[str]) -> None:
        """Take the nine cells of one row. Raise ValueError if they are malformed."""
        name, _, kind, first, last, _, strand, phase, text = cells
        text = _with_own_transcript_id(text.rstrip())
        span = Span(chromosome(name), int(first) - 1, int(last), strand)
        if not 0 <= span.start < span.stop or strand not in ("+", "-", ".", "?"):
            raise ValueError
        if kind in CODING:
            self._add_coding(span, int(phase.strip(".") or 0), text)
        elif kind in GENES:
            self.names_human_assembly |= unversioned(name) in HUMAN_ACCESSIONS
            self._add_gene(kind, span, Attributes(text))
        elif kind in TRANSCRIPTS:
            self._add_transcript(span, Attributes(text))
        elif span.start == 0:
            self.circular.add(span.chrom)
            self.lengths.setdefault(span.chrom, span.stop)

    def _add_gene(self, kind: str, span: Span, about: Attributes) -> None:
        """Take a gene's row."""
        locus = about.locus(span)
        if kind == "pseudogene":
            locus.biotype = locus.biotype or kind
        self.loci[span.chrom, about.first("ID", "gene_id")] = locus

    def _add_transcript(self, span: Span, about: Attributes) -> None:
        """Take a transcript's row."""
        key = span.chrom, about.first("ID", "transcript_id")
        if about.biotype("transcript") not in CODING_BIOTYPES:
            self.transcripts[key] = None
            return
        transcript = Transcript(
            about.versioned_id("transcript", "ID"),
            span,
            mane_select="MANE_Select" in about.tags,
            canonical=bool(about.tags & {"Ensembl_canonical", "RefSeq_Select"}),
            translation_length=0,
        )
        ends = about.tags & {"cds_start_NF", "cds_end_NF"}
        self.transcripts[key] = TranscriptRow(about.first("Parent", "gene_id"), transcript, ends)

    def _add_coding(self, span: Span, phase: int, text: str) -> None:
        """Take a row of a CDS. One without a parent is filed under its own id."""
        if parent := CODING_PARENT.search(text):
            parents = (parent[1] or parent[2]).split(",")
        elif own := Attributes(text).first("locus_tag", "ID", "gene_id"):
            parents = [own]
        else:
            raise ValueError
        protein = PROTEIN.search(text)
        for name in parents:
            key = span.chrom, name
            by_protein, label = self.coding[key], protein[1] if protein else ""
            if label not in by_protein:
                by_protein[label] = CodingRows(text="" if self._is_described(key) else text)
            by_protein[label].add(Piece(span.start, span.stop, phase), span.strand, text)

    def _is_described(self, key: Key) -> bool:
        """Return whether the rows so far say all that a CDS needs of this transcript."""
        row = self.transcripts.get(key)
        return (key[0], row.gene) in self.loci if row else key in self.transcripts


def _with_own_transcript_id(text: str) -> str:
    """Return a GTF row's attributes, with its gene's id in a transcript id that only stands in.

    Older RefSeq files give many genes the one id "unknown_transcript_1".
    """
    if "_transcript_" in text and (gene := Attributes(text).first("gene_id")):
        return STAND_IN_ID.sub(lambda stand_in: f"{gene}:{stand_in[0]}", text)
    return text


def read_rows(path: Path) -> Rows:
    """Read a GTF or GFF3 file, up to any sequences at its end."""
    rows, number = Rows(), 0
    with opened_text(path) as file:
        try:
            for number, line in enumerate(io.TextIOWrapper(file, encoding="utf-8-sig"), start=1):  # noqa: B007
                if line.startswith(("##FASTA", ">")):
                    break
                if line.startswith("#"):
                    rows.add_comment(line)
                elif not line.isspace():
                    cells = line.split("\t", 8)
                    if len(cells) < 9 or cells[2] in WANTED or "Is_circular=true" in cells[8]:
                        rows.add(cells)
        except UnicodeDecodeError as error:
            raise InputError(f"{path}: this is not UTF-8 text. Save it as UTF-8.") from error
        except LookupError as error:
            raise InputError(
                f"{path}, line {number}: transl_table is {error}, which is none of NCBI's genetic "
                "codes. Correct the row."
            ) from error
        except ValueError as error:
            raise InputError(
                f"{path}, line {number}: not a GTF or GFF3 row, which has nine cells between tabs, "
                "start <= end, a strand, and the id or the parent of a CDS."
            ) from error
    return rows
