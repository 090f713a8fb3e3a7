"""The demo's synthetic genes, genome and label files, generated from a seed.

Members of a family are near-copies with one label, so a model can look good under a stratified
split by recognising relatives. In the sequences, the only signal that carries over to new
families is a slight taste of "oncogenes" for codons that end in G or C. A table of made-up
measurements carries a strong one, so that one model truly wins.
"""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from Bio.Seq import reverse_complement

from cgassets.core.files import write_text
from cgassets.study.built_in.random_encoder import write_random_encoder

CODONS = [
    codon for codon in map("".join, product("ACGT", repeat=3)) if codon not in ("TAA", "TAG", "TGA")
]
ENDS_IN_GC = np.array([codon[2] in "GC" for codon in CODONS])
FAMILY_SIZES = (1, 1, 3, 4, 6)
CODONS_CHANGED = 0.15  # between a family's ancestor and each member
FAMILY_SPREAD = 0.3  # of the taste for G and C, in log odds
MEASUREMENTS = {"expression": 2.0, "constraint": -1.8, "interactions": 1.5, "noise": 0.0}  # in SDs
SET_ASIDE = (("oncogene, TSG", "Yes", "Yes"), ("fusion", "No", "No"), ("oncogene", "No", "Yes"))


class Gene(NamedTuple):
    number: int
    label: str
    cds: str

    @property
    def symbol(self) -> str:
        return f"SYN{self.number}"

    @property
    def entrez_id(self) -> int:
        return 900_000_000 + self.number

    @property
    def ensembl_id(self) -> str:
        return f"ENSSYNG{self.number:011}"


def make_genes(families: int = 60, signal: float = 0.3, seed: int = 42) -> list[Gene]:
    """`signal` is the classes' difference in the log odds of a codon that ends in G or C."""
    generator, genes = np.random.default_rng(seed), list[Gene]()
    for family in range(families):
        label = "OG" if family % 2 else "TSG"
        odds = np.exp(ENDS_IN_GC * generator.normal(signal * (label == "OG"), FAMILY_SPREAD))
        length = int(generator.integers(100, 260))
        ancestor = generator.choice(CODONS, length, p=odds / odds.sum())
        for _ in range(FAMILY_SIZES[family % len(FAMILY_SIZES)]):
            others = generator.choice(CODONS, length, p=odds / odds.sum())
            codons = np.where(generator.random(length) < CODONS_CHANGED, others, ancestor)
            genes.append(Gene(len(genes) + 1, label, f"ATG{''.join(codons)}TAA"))
    return genes


def write_demo(folder: Path) -> None:
    genes = make_genes()
    others = make_genes(families=len(SET_ASIDE), seed=43)[: len(SET_ASIDE)]
    extra = [gene._replace(number=len(genes) + gene.number) for gene in others]
    _write_labels(folder, genes, extra)
    _write_measurements(folder, genes + extra)
    write_genome(folder, genes + extra)
    write_random_encoder(folder / "random_encoder")


def _write_labels(folder: Path, genes: list[Gene], extra: list[Gene]) -> None:
    """In the layouts of COSMIC and OncoKB. The audit is to set the `extra` genes aside."""
    calls = [
        ("oncogene", "Yes", "No") if gene.label == "OG" else ("TSG", "No", "Yes") for gene in genes
    ]
    census = ["Gene Symbol,Entrez GeneId,Role in Cancer,Synonyms"]
    listed = ["Hugo Symbol\tEntrez Gene ID\tIs Oncogene\tIs Tumor Suppressor Gene"]
    for gene, (role, oncogene, suppressor) in zip(genes + extra, [*calls, *SET_ASIDE], strict=True):
        if gene.number % 4 != 1 or gene in extra:
            census.append(f'{gene.symbol},{gene.entrez_id},"{role}",{gene.ensembl_id}.1')
        if gene.number % 4 != 2 or gene in extra:
            listed.append(f"{gene.symbol}\t{gene.entrez_id}\t{oncogene}\t{suppressor}")
    write_text(folder / "census.csv", "\n".join(census) + "\n")
    write_text(folder / "gene_list.tsv", "\n".join(listed) + "\n")


def _write_measurements(folder: Path, genes: list[Gene], seed: int = 42) -> None:
    """Write a table of numbers, in which oncogenes are shifted by `MEASUREMENTS`."""
    shifts = np.outer([gene.label == "OG" for gene in genes], list(MEASUREMENTS.values()))
    rows = [
        ",".join([gene.symbol, *map("{:.3f}".format, values)])
        for gene, values in zip(genes, np.random.default_rng(seed).normal(shifts), strict=True)
    ]
    write_text(
        folder / "measurements.csv", "\n".join([",".join(["symbol", *MEASUREMENTS]), *rows, ""])
    )


def write_genome(folder: Path, genes: list[Gene], seed: int = 42) -> None:
    """Each gene gets two exons, on alternating strands of three chromosomes."""
    generator = np.random.default_rng(seed)
    chromosomes, rows = dict.fromkeys(("1", "2", "X"), ""), list[str]()

    def random_bases(count: int) -> str:
        return "".join(generator.choice(list("ACGT"), count))

    for gene in genes:
        chrom, strand = list(chromosomes)[gene.number % 3], "+-"[gene.number % 2]
        cut = int(generator.integers(10, len(gene.cds) - 10))
        intron = random_bases(int(generator.integers(1800, 2400)))
        body = gene.cds[:cut] + intron + gene.cds[cut:]
        chromosomes[chrom] += random_bases(1600)
        rows += _gtf_rows(gene, chrom, strand, len(chromosomes[chrom]), cut, len(body))
        chromosomes[chrom] += body if strand == "+" else reverse_complement(body)
    records = [f">{name}\n{bases}{random_bases(1600)}\n" for name, bases in chromosomes.items()]
    write_text(folder / "genome.fa", "".join(records))
    write_text(folder / "annotation.gtf", "#!genome-build synthetic\n" + "".join(rows))
    ids = "".join(f"{gene.entrez_id}\t{gene.ensembl_id}\n" for gene in genes)
    write_text(folder / "ids.tsv", "entrez_id\tensembl_id\n" + ids)


def _gtf_rows(
    gene: Gene, chrom: str, strand: str, offset: int, cut: int, size: int
) -> Iterator[str]:
    of_gene = (
        f'gene_id "{gene.ensembl_id}"; gene_version "1"; gene_name "{gene.symbol}"; '
        'gene_biotype "protein_coding";'
    )
    of_transcript = (
        f'{of_gene} transcript_id "ENSSYNT{gene.number:011}"; transcript_version "1"; '
        'transcript_biotype "protein_coding"; tag "MANE_Select";'
    )
    for kind, start, stop, phase in (
        ("gene", 0, size, "."),
        ("transcript", 0, size, "."),
        ("CDS", 0, cut, "0"),
        ("CDS", size - len(gene.cds) + cut, size - 3, str(-cut % 3)),
        ("stop_codon", size - 3, size, "0"),
    ):
        first, last = (start + 1, stop) if strand == "+" else (size - stop + 1, size - start)
        about = of_gene if kind == "gene" else of_transcript
        cells = (chrom, "synthetic", kind, offset + first, offset + last, ".", strand, phase, about)
        yield "\t".join(map(str, cells)) + "\n"
