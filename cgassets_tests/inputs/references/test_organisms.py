"""Annotations and genetic codes other than those of the human nucleus."""

import gzip

import pandas as pd
import pytest
from Bio import SeqIO
from Bio.Seq import reverse_complement

from cgassets import tables
from cgassets.core.errors import InputError
from cgassets.inputs.names import genes_named
from cgassets.inputs.references.annotation import read_annotation
from cgassets.inputs.references.genome import Genome
from cgassets.inputs.references.transcripts import select_transcripts
from cgassets.sequences import quality
from cgassets.sequences.genetic_codes import translate, with_genetic_codes
from cgassets.store.parquet import as_stored

NO_COHORT = pd.DataFrame(columns=["gene_id", "symbol", "entrez_id", "ensembl_id", "names"])
MAKW = "ATGGCCAAATGGTAA"


def proteins(transcripts, code=None):
    chosen = as_stored(tables.TRANSCRIPTS, with_genetic_codes(transcripts, code))
    kept = quality.retain_cds(chosen, 0)
    found = quality.proteins_of(kept.table, chosen).set_index("gene_id")["sequence"].to_dict()
    return found | kept.exclusions.set_index("gene_id")["reason"].to_dict()


def look_up(reference, names, code=None):
    """Each name's protein, or why it has none."""
    genes = genes_named(names, NO_COHORT)
    kept = select_transcripts(genes, reference, None, None)
    found = proteins(kept.table, code) if len(kept.table) else {}
    found |= kept.exclusions.set_index("gene_id")["reason"].to_dict()
    return [found[gene] for gene in genes["gene_id"]]


def annotate(folder, bases, rows, chrom="c", comment=""):
    """A row is "kind first last strand phase attributes". The genome ends the same file."""
    lines = ["\t".join([chrom, ".", *(c := row.split(" ", 5))[:3], ".", *c[3:]]) for row in rows]
    (folder / "a.gff").write_text("\n".join([comment, *lines, "##FASTA", f">{chrom}", bases]))
    return Genome(folder / "a.gff", folder / "a.gff")


DIALECTS = {
    "refseq bacterium": (
        ["abc", "b01", "OLD1", "77"],
        "gene 1 15 + . ID=gene-b01;Dbxref=X:1,GeneID:77;Name=abc;gene_biotype=protein_coding;locus_tag=b01;old_locus_tag=OLD0%2COLD1",
        "CDS 1 15 + 0 ID=cds-NP_1.1;Parent=gene-b01;protein_id=NP_1.1;transl_table=11",
    ),
    "refseq eukaryote": (
        ["abc", "77"],
        "gene 1 15 + . ID=gene-abc;Dbxref=GeneID:77;Name=abc;gene_biotype=protein_coding",
        "mRNA 1 15 + . ID=rna-XM_1.1;Parent=gene-abc;transcript_id=XM_1.1",
        "CDS 1 3 + 0 Parent=rna-XM_1.1;protein_id=XP_1.1",
        "mRNA 1 15 + . ID=rna-NM_2.1;Parent=gene-abc;transcript_id=NM_2.1",
        "CDS 1 15 + 0 Parent=rna-NM_2.1;protein_id=NP_2.1",
    ),
    "refseq gtf": (
        ["abc", "b01", "77"],
        'gene 1 15 + . gene_id "b01"; transcript_id ""; db_xref "GeneID:77"; gene "abc"; gene_biotype "protein_coding";',
        'CDS 1 12 + 0 gene_id "b01"; transcript_id "unassigned_transcript_1"; protein_id "NP_1.1";',
        'stop_codon 13 15 + 0 gene_id "b01"; transcript_id "unassigned_transcript_1";',
    ),
    "prokka": (["abc", "P_01"], "CDS 1 15 + 0 ID=P_01;Name=abc;gene=abc;locus_tag=P_01"),
    "prokka with genes": (
        ["abc", "P_01"],
        "gene 1 15 + . ID=P_01_gene;Name=abc;gene=abc;locus_tag=P_01",
        "mRNA 1 15 + . ID=P_01_mRNA;Name=abc;gene=abc;locus_tag=P_01",
        "CDS 1 15 + 0 ID=P_01;Parent=P_01_gene,P_01_mRNA;gene=abc;locus_tag=P_01",
    ),
    "flybase": (
        ["nan", "FBgn01", "77"],
        "gene 1 15 + . ID=FBgn01;Name=nan;Dbxref=EntrezGene:77",
        "mRNA 1 15 + . ID=FBtr01;Name=nan-RA;Parent=FBgn01",
        "mRNA 1 15 + . ID=FBtr02;Name=nan-RB;Parent=FBgn01",
        "CDS 1 6 + 0 Name=nan-cds;Parent=FBtr01,FBtr02",
        "CDS 7 15 + 0 Name=nan-cds;Parent=FBtr02",
    ),
    "flybase gtf": (
        ["nan", "FBgn01"],
        'gene 1 15 + . gene_id "FBgn01"; gene_symbol "nan";',
        'mRNA 1 15 + . gene_id "FBgn01"; transcript_id "FBtr01";',
        'CDS 1 15 + 0 gene_id "FBgn01"; transcript_id "FBtr01";',
    ),
    "gtf of CDS alone": (
        ["abc", "g1"],
        'CDS 1 6 + 0 gene_id "g1"; transcript_id "t1"; gene_name "abc";',
        'CDS 7 15 + 0 gene_id "g1"; transcript_id "t1"; gene_name "abc";',
    ),
}


@pytest.mark.parametrize("order", [list, reversed])
@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_dialect_finds_its_gene_by_each_name(tmp_path, dialect, order):
    names, *rows = DIALECTS[dialect]
    reference = annotate(tmp_path, MAKW, order(rows))
    assert [look_up(reference, [name]) for name in names] == [["MAKW"]] * len(names)


@pytest.mark.parametrize(
    ("bases", "rows", "expected"),
    [
        (MAKW, ["CDS 1 15 + 0 ID=h", "CDS 1 15 + 0 ID=g;pseudo=true"], "not protein-coding"),
        (MAKW + "C", ["CDS 1 15 + 0 ID=h", "pseudogene 1 15 + . ID=g", "CDS 1 15 + 0 Parent=g"], "not protein-coding"),
        ("GTGTGAAAATAA", ["CDS 1 12 + 0 ID=g;transl_table=4"], "MWK"),
        ("ATGTAGAAATGA", ["CDS 1 12 + 0 ID=g;transl_table=6"], "MQK"),
        ("GTGAAATAA", ["CDS 1 9 + 0 ID=g;transl_table=11;partial=true;start_range=.,1"], "VK"),
        ("CTTGAAATAA", ["CDS 1 10 + 1 ID=g"], "LK"),
        (reverse_complement("CC" + MAKW), ["CDS 1 17 - 2 ID=g"], "MAKW"),
        ("ATGTGAAAATAA", ["CDS 1 12 + 0 ID=g;transl_except=(pos:4..6%2Caa:Sec)"], "MUK"),
        (reverse_complement("ATGAAACCTAGTAA"), ["CDS 9 14 - 0 ID=g;transl_except=(pos:complement(4..6)%2Caa:Pyl)", "CDS 1 6 - 0 ID=g"], "MKO"),
        ("ATATGAAAAT", ["CDS 1 10 + 0 ID=g;transl_except=(pos:10..10%2Caa:TERM);transl_table=2"], "MWK"),
        ("ATGAAAGGTAA", ["CDS 1 6 + 0 ID=g;exception=ribosomal slippage", "CDS 6 11 + 0 ID=g"], "MKR"),
        ("TGGTAACCCCCATGGCCAAA", ["region 1 20 + . Is_circular=true", "CDS 12 26 + 0 ID=g"], "MAKW"),
        ("TGGTAACCCCCATGGCCAAA", ["region 1 20 + . Is_circular=true", "CDS 12 20 + 0 ID=g;part=1", "CDS 1 6 + 0 ID=g;part=2"], "MAKW"),
        (reverse_complement("TGGTAACCCCCATGGCCAAA"), ["region 1 20 + . Is_circular=true", "CDS 1 9 - 0 ID=g", "CDS 15 20 - 0 ID=g"], "MAKW"),
    ],
)  # fmt: skip
def test_what_an_annotation_says_of_a_cds_is_followed(tmp_path, bases, rows, expected):
    assert look_up(annotate(tmp_path, bases, rows), ["g"]) == [expected]


def test_an_unknown_genetic_code_is_named(tmp_path):
    with pytest.raises(InputError, match="line 2: transl_table is 99"):
        look_up(annotate(tmp_path, MAKW, ["CDS 1 15 + 0 ID=g;transl_table=99"]), ["g"])


def test_a_human_cds_that_starts_inside_a_codon_stays_excluded(tmp_path):
    reference = annotate(tmp_path, "C" + MAKW, ["CDS 1 16 + 1 ID=g"], "1", "#!genome-build GRCh38")
    assert look_up(reference, ["g"]) == ["2 ambiguous bases"]


@pytest.mark.parametrize(
    ("chrom", "expected"),
    [("NC_000023.11", "MAKW"), ("NC_060947.1", "MAKW"), ("NW_0001.1", "not on a primary chromosome")],
)  # fmt: skip
def test_refseqs_human_chromosomes_are_primary_and_mane_select_wins(tmp_path, chrom, expected):
    rows = ["gene 1 30 + . ID=g", "mRNA 1 30 + . ID=a;Parent=g", "CDS 1 30 + 0 Parent=a"]
    rows += ["mRNA 16 30 + . ID=b;Parent=g;tag=MANE Select", "CDS 16 30 + 0 Parent=b"]
    reference = annotate(tmp_path, "ATG" * 5 + MAKW, rows, chrom, "#!genome-build GRCh38.p14")
    assert look_up(reference, ["g"]) == [expected]


@pytest.mark.parametrize(
    ("gene", "chrom", "expected"),
    [
        ("ENSMUSG01", "chrM", "MMWLK"),
        ("FBgn01", "mitochondrion_genome", "MMWLKS"),
        ("Q0045", "Mito", "MMWTKR"),
        ("ATMG01", "Mt", "MIXLKR"),
        ("ENSMUSG01", "1", "MIXLKR"),
    ],
)
def test_mitochondria_have_their_species_code(tmp_path, gene, chrom, expected):
    reference = annotate(tmp_path, "ATGATATGACTGAAAAGA", [f"CDS 1 18 + 0 ID={gene}"], chrom)
    assert look_up(reference, [gene]) == [expected]


def from_fasta(sequences, code=None):
    table = pd.DataFrame({"gene_id": list(sequences), "cds": list(sequences.values())})
    return proteins(table.assign(transcript_id=table["gene_id"], selected=True), code)


def test_a_mitochondrial_symbol_chooses_the_code_unless_the_bases_deny_it():
    found = from_fasta({"mt-Nd1": "ATTTGAATATA", "MT-MMP": "ATGAGAATATAA", "MT1A": "ATGATATAA"})
    assert found == {"mt-Nd1": "MWM", "MT-MMP": "MRI", "MT1A": "MI"}
    assert from_fasta({"MT-CO1": "ATGTGAAGA"}, code=5) == {"MT-CO1": "MWS"}


@pytest.mark.parametrize(
    ("name", "others", "code", "first"),
    [("g", 9, None, "M"), ("g", 200, None, "V"), ("ENST01", 9, None, "V"), ("g", 9, 1, "V"), ("g", 200, 11, "M")],
)  # fmt: skip
def test_gtg_is_a_start_in_bacteria_alone(name, others, code, first):
    sequences = {name: "GTGGTGTAA"} | {f"other{number}": MAKW for number in range(others)}
    assert from_fasta(sequences, code)[name] == first + "V"


def test_a_codon_that_is_both_a_stop_and_a_residue_stops_only_at_the_end():
    assert translate("ATGTGATAATGA", 28) == "MWQ*"


def test_e_colis_proteins_equal_refseqs_own(shared):
    files = f"{shared}/real/ecoli/GCF_000005845.2_ASM584v2"
    annotation, genome = (shared / f"{files}_genomic.{kind}.gz" for kind in ("gff", "fna"))
    with gzip.open(f"{files}_protein.faa.gz", "rt") as file:
        expected = {record.id: str(record.seq) for record in SeqIO.parse(file, "fasta")}
    isoforms = [t for locus in read_annotation(annotation).loci for t in locus.transcripts]
    isoforms = [transcript for transcript in isoforms if transcript.id in expected]
    table = pd.DataFrame(Genome(annotation, genome).coding(isoforms)).drop(columns="fault")
    names = [transcript.id for transcript in isoforms]
    found = proteins(table.assign(gene_id=names, transcript_id=names, selected=True))
    assert len(expected) > 4000
    assert found == expected
