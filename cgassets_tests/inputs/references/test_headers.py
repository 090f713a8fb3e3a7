"""FASTA files as databases publish them. The ids and sequences here are made up."""

import pytest

from cgassets.config.labels import LabelSource
from cgassets.core.alphabets import normalize
from cgassets.inputs.labels.audit import audit
from cgassets.inputs.labels.classes import LabelRules
from cgassets.inputs.labels.sources import read_labels
from cgassets.inputs.references.fasta import transcripts_from_fasta

UNIPROT = "sp|Q9Z100|ABC_HUMAN A protein OS=Homo sapiens OX=9606 GN=ABC PE=1 SV=1"
ENSEMBL = (
    "ENSP00001.1 pep chromosome:GRCh38:1:1:9:1 gene:ENSG00001.7 transcript:ENST00001.2 "
    "transcript_biotype:protein_coding gene_symbol:ABC description:opposite ENSG00002"
)
GENCODE = "ENST00001.4|ENSG00001.6|-|-|ABC-201|ABC|15|UTR5:1-2|CDS:3-11|UTR3:12-15|"
REFSEQ = (
    "lcl|NC_000001.3_prot_NP_000001.1_1 [gene=abc] [locus_tag=b0001] "
    "[db_xref=UniProtKB/Swiss-Prot:Q9Z100,GeneID:77] [protein_id=NP_000001.1]"
)
DATASETS = "NM_000001.6:143-1324 ABC [organism=Homo sapiens] [GeneID=77] [transcript=1]"
WORMBASE = "2X.1a wormpep=CE00001 gene=WBGene00000001 locus=abc-9 status=Confirmed uniprot=Q9Z100"


@pytest.fixture
def find(tmp_path):
    """`row` has a gene's id and symbol. A second gene, OTHER, is never in the files."""

    def find(row, split=False, **texts):
        labels = tmp_path / "labels.csv"
        labels.write_text(f"gene_id,symbol,label\n{row},1\n,OTHER,0\n")
        sides = ["train", "test"] if split else [None]
        cohort = audit(*read_labels([(LabelSource(path=labels, split=s), labels) for s in sides], LabelRules("1")))  # fmt: skip
        for input, text in texts.items():
            (tmp_path / input).write_text(text)
        return transcripts_from_fasta(cohort, {i: tmp_path / i for i in texts}, must_match=False)

    return find


@pytest.mark.parametrize(
    ("header", "found", "not_found"),
    [
        (UNIPROT, ["Q9Z100,", "ABC_HUMAN,", ",abc"], ["9606,", ",sp", ",protein"]),
        (ENSEMBL, ["ENSG00001,", "ENST00001,", "ENSP00001,", ",ABC"], ["ENSG00002,", "ENSG00003,ABC"]),
        (GENCODE, ["ENSG00001,", "ENST00001.4,", ",ABC"], ["15,"]),
        (REFSEQ, ["77,", "b0001,", "NP_000001,", "Q9Z100,", ",abc"], ["78,abc"]),
        (DATASETS, ["77,", "NM_000001,", "NM_000001.6,", ",ABC"], ["1,"]),
        (WORMBASE, ["WBGene00000001,", "CE00001,", "Q9Z100,", ",abc-9"], [",Confirmed"]),
        ("gi|55|ref|NP_000001.1| A protein", ["NP_000001.1,"], ["55,"]),
    ],
    ids=lambda value: value[:9] if isinstance(value, str) else "",
)  # fmt: skip
def test_any_id_or_symbol_in_the_header_finds_its_gene(find, header, found, not_found):
    matched = [row for row in found + not_found if len(find(row, protein=f">{header}\nMKLE\n").table)]  # fmt: skip
    assert matched == found


def selection(kept):
    return dict(zip(kept.table["transcript_id"], kept.table["selected"], strict=True))


def test_the_policy_picks_one_isoform_and_records_the_rest(find):
    text = ">c gene=ABC\nMKLE\n>b gene=ABC\nMKLE\n>a gene=ABC\nMK\n"
    text += ">d gene=ABC transcript_biotype:nonsense_mediated_decay\nMKLEEE\n"
    assert selection(find(",ABC", protein=text)) == {"b": True, "c": False, "a": False, "d": False}
    text = ">sp|Q9Z100-2|A GN=ABC\nMKLEE\n>tr|Q9Z101|A GN=ABC\nMKLEE\n>sp|Q9Z100|A GN=ABC\nMKL\n"
    for row in (",ABC", "Q9Z100,"):
        assert list(find(row, protein=text).table.query("selected")["protein"]) == ["MKL"]
    assert selection(find("Q9Z100-2,ABC", protein=text)) == {"sp|Q9Z100-2|A": True}


def test_the_protein_is_that_of_the_chosen_transcript(find):
    cds = ">T1 gene=ABC\nATGAAATAA\n>T2 gene=ABC\nATGGAAGAATAA\n"
    protein = ">P1 gene=ABC transcript=T1\nMKLEE\n>P2 gene=ABC\nMFF\n>P3 gene=ABC transcript=T2\nMEE\n"  # fmt: skip
    chosen = find(",ABC", cds=cds, protein=protein).table.query("selected")
    assert chosen[["transcript_id", "protein"]].to_numpy().tolist() == [["T2", "MEE"]]


def test_a_symbol_of_two_genes_is_ambiguous_unless_one_is_on_a_patch(find):
    second = ENSEMBL.replace("00001", "00009")
    for other in (second, UNIPROT.replace("Homo", "Pan") + f"\nMK\n>tr{UNIPROT[2:]}"):
        kept = find(",ABC", protein=f">{ENSEMBL}\nMKL\n>{other}\nMKLE\n")
        assert kept.table.empty and kept.exclusions["reason"].iloc[0].startswith("ambiguous")
    patch = second.replace("chromosome:GRCh38:1", "scaffold:GRCh38:HG1_PATCH")
    assert selection(find(",ABC", protein=f">{ENSEMBL}\nMKL\n>{patch}\nMKLE\n")) == {"ENSP00001.1": True}  # fmt: skip


@pytest.mark.parametrize("bases", ["CCATGAAATAAGGGG", "ATGAAATAA", "ccaugaaauaagggg"])
def test_a_gencode_transcript_is_cut_to_its_cds(find, bases):
    assert list(find(",ABC", cds=f">{GENCODE}\n{bases}\n").table["cds"]) == ["ATGAAATAA"]


def test_dna_needs_no_frame_and_serves_both_sides_of_a_split(find):
    table = find(",ABC", split=True, dna=">ABC\nuaa-uaac\n").table
    assert dict(zip(table["gene_id"], table["dna"], strict=True)) == {
        "symbol:ABC@test": "TAATAAC",
        "symbol:ABC@train": "TAATAAC",
    }


@pytest.mark.parametrize(
    ("written", "input", "plain"),
    [("mk-u..L*", "protein", "MKUL"), ("MK*L.", "protein", "MK*L"), ("aug-u", "cds", "ATGT")],
)
def test_gaps_case_and_a_final_stop_make_no_difference(written, input, plain):
    assert normalize(written, input) == plain == normalize(plain, input)
