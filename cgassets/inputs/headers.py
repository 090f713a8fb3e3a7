"""What a FASTA header of UniProt, Ensembl, GENCODE, NCBI or WormBase says about its sequence."""

import re
from typing import NamedTuple

from cgassets.inputs.fasta import Entry, accessions, header_fields

# Written key:value by Ensembl and older WormBase, and key=value by the others.
NAMING_FIELD = re.compile(
    r"(?<![^\s\[])(?:gene|gene_symbol|GN|locus|locus_tag|protein_id|uniprot|insdc"
    r"|wormpep|parent|(?<!\[)transcript)[=:]([^\s\];]+)"  # NCBI's [transcript=X1] names no gene
)
GENE_ID = re.compile(r"\b(?:ENS[A-Z]*G|WBGene|FBgn)\d+|(?<=\bGeneID[=:])\d+")
# An accession's version, a UniProt isoform's number, or the range that NCBI cut out of it.
SUFFIX = re.compile(
    r"(?<=\d{4})\.\d+(?::c?\d+-\d+)?$"
    r"|(?:(?<=^[A-Z]\d[A-Z\d]{3}\d)|(?<=^[A-Z]\d[A-Z][A-Z\d]{2}\d[A-Z][A-Z\d]{2}\d))-\d+$"
)
RANGE = re.compile(r":c?\d+-\d+$")
SYMBOL_IS_SECOND = re.compile(r"\S+\s+([^\s\[]+)\s+(?:\[organism=|SGDID:)")
ALTERNATIVE_LOCUS = re.compile(r" scaffold:| chromosome:[^:]+:CHR_|_PAR_Y")
NOT_CODING = re.compile(r" transcript_biotype:(?!protein_coding\b)|\[pseudo=true\]")
SWISS_PROT_CANONICAL = re.compile(r"sp\|[^|-]+\|")
CODING_RANGE = re.compile(r"\|CDS:(\d+)-(\d+)(?:\||$)")


class Locus(NamedTuple):
    """The gene that a header says its sequence is of. Either part may be empty."""

    gene_id: str
    organism: str


def names_in(entry: Entry) -> list[str]:
    """Return the ids and symbols in the header, other than its first word as a whole."""
    header = _without_description(entry)
    names = [name for value in NAMING_FIELD.findall(header) for name in value.split(",")]
    names += SYMBOL_IS_SECOND.findall(header, endpos=200) + re.findall(r"Prot:(\w+)", header)
    # A number is an Entrez id only where the header says so.
    names = [*accessions(entry.name), *(name for name in names if not name.isdigit())]
    names += [pattern.sub("", name) for name in names for pattern in (RANGE, SUFFIX)]
    names += GENE_ID.findall(header)
    return [name for name in dict.fromkeys(names) if name != entry.name]


def locus_of(entry: Entry) -> Locus:
    """Return the gene id and the organism in the header."""
    gene_id, fields = GENE_ID.search(_without_description(entry)), header_fields(entry.header)
    organism = fields.get("OS") or fields.get("organism", "")
    return Locus(gene_id[0] if gene_id else fields.get("locus_tag", ""), organism)


def on_primary_assembly(entry: Entry) -> bool:
    """Return whether the header names no patch, alternative haplotype or copy on Y."""
    return not ALTERNATIVE_LOCUS.search(entry.header)


def isoform_preference(entry: Entry) -> tuple[bool, bool, int, str]:
    """Return the key that sorts a gene's best isoform first.

    This is the transcript policy, as far as a header can tell: protein-coding, then canonical
    (which only Swiss-Prot marks), then the longest, then the smallest id.
    """
    not_coding = bool(NOT_CODING.search(entry.header))
    return not_coding, not SWISS_PROT_CANONICAL.match(entry.name), -len(entry.sequence), entry.name


def coding_part(entry: Entry) -> str:
    """Return the sequence, cut to the CDS:a-b that GENCODE's header gives, from 1 and inclusive."""
    match = CODING_RANGE.search(entry.name)
    if not match or not 1 <= int(match[1]) <= int(match[2]) <= len(entry.sequence):
        return entry.sequence  # a file that was already cut keeps its headers
    return entry.sequence[int(match[1]) - 1 : int(match[2])]


def _without_description(entry: Entry) -> str:
    """Return the header without Ensembl's free text, which may name other genes."""
    return entry.header.partition(" description:")[0]
