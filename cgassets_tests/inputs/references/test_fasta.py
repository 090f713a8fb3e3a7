import gzip
import random
import textwrap

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cgassets.core.errors import InputError
from cgassets.inputs.references.fasta import read_fasta
from cgassets.sequences.quality import has_open_frame
from cgassets.sequences.windows import cut_windows
from cgassets.steps.invariants import covers_every_base
from cgassets.study.built_in.demo import make_genes


def test_lower_case_wrapped_crlf_and_gzip_are_ordinary(project):
    project.compute(until="cds")
    clean = project.values("SELECT gene_id, sequence FROM cds")
    records = [
        f">{g.symbol.lower()} a note\n{textwrap.fill(g.cds.lower(), 60)}\n\n" for g in project.genes
    ]
    saved = "\ufeff" + "".join(reversed(records)).replace("\n", "\r\n")
    (project.folder / "cds.fasta").write_bytes(gzip.compress(saved.encode()))
    assert "transcripts" in project.compute(until="cds")
    assert project.values("SELECT gene_id, sequence FROM cds") == clean


def test_quality_rules_exclude_and_flags_do_not(project):
    sequences = {
        "OK": "ATGGCCTAA", "TWIN": "ATGGCCTAA", "CTG": "CTGGCCTAG", "OPEN": "ATGGCCGCC",
        "SEC": "ATGTGAGCCTAA", "EMPTY": "", "ODD": "ATGGC!TAA", "N": "ATGGCNTAA", "FRAME": "ATGGCTAA",
        "SHORT": "ATGGCCGCATAA",
    }  # fmt: skip
    project.write_labels(dict.fromkeys(sequences, "OG") | {"ABSENT": "TSG"})
    project.write("cds.fasta", "".join(f">{name}\n{bases}\n" for name, bases in sequences.items()))
    project.write("proteins.fasta", ">SEC\nMUA*\n>SHORT\nMA\n")
    project.configure(reference={"kind": "fasta", "cds": "cds.fasta", "protein": "proteins.fasta"})
    project.compute(until="proteins")
    assert dict(project.values("SELECT symbol, reason FROM exclusions")) == {
        "ABSENT": "not in the FASTA file",
        "EMPTY": "empty sequence",
        "ODD": "not IUPAC DNA (!)",
        "N": "1 ambiguous bases",
        "FRAME": "length 8 is not divisible by three",
        "SHORT": "codes for 3 residues, but the translation has 2",
    }
    assert dict(project.values("SELECT symbol, flag FROM flags JOIN cds USING (gene_id)")) == {
        "OK": "identical_cds",
        "TWIN": "identical_cds",
        "CTG": "non_atg_start",
        "OPEN": "no_terminal_stop",
        "SEC": "internal_stop",
    }
    proteins = dict(project.values("SELECT symbol, sequence FROM proteins"))
    assert proteins == {"OK": "MA", "TWIN": "MA", "CTG": "MA", "OPEN": "MAA", "SEC": "MUA"}


@pytest.mark.parametrize(
    ("kind", "text", "message"),
    [
        (
            "cds",
            ">SYN1\nATG\n>symbol:SYN1\nATG\n",
            'line 3: "symbol:SYN1" is the same gene as "SYN1"',
        ),
        ("cds", "ATG\n", "line 1: not FASTA"),
        ("cds", ">SYN1\nATG>SYN2\nATG\n", "line 2: not FASTA"),
        ("cds", ">\nATG\n", "line 1: the header names no gene"),
        ("cds", "", "holds no sequence"),
        ("cds", ">SYN1\nMKLEE\n", "lost at the quality stage.*not IUPAC DNA"),
        ("cds", ">SYN1\n" + "GCC" * 50_001, "the limit is 50,000"),
        ("protein", ">SYN1\nATGGCC\n", "these sequences are DNA"),
    ],
    ids=lambda value: value[:20],
)
def test_a_faulty_file_is_refused(project, kind, text, message):
    project.write("cds.fasta", text)
    with pytest.raises(InputError, match=message):
        project.configure(reference={"kind": "fasta", kind: "cds.fasta"}).compute()


@given(st.lists(st.integers(1, 5000), min_size=1, max_size=3), st.integers(16, 1022))
def test_windows_are_fewest_and_balanced_and_regions_count_equally(lengths, limit):
    regions = pd.DataFrame(
        [("g", i, "A" * n) for i, n in enumerate(lengths)],
        columns=["gene_id", "region", "sequence"],
    )
    windows = cut_windows(regions, "genomic", limit)
    assert covers_every_base(windows, regions) is None
    for length, (_, own) in zip(lengths, windows.groupby("region"), strict=True):
        sizes = own["stop"] - own["start"]
        assert sizes.sum() == length > (len(own) - 1) * limit
        assert sizes.max() - sizes.min() <= 1
        assert list(own["weight"]) == pytest.approx(list(sizes / length / len(lengths)))


def test_an_id_outranks_a_symbol_and_twins_keep_their_own_sequences(project):
    rows = ["FB1,old", ",abx4", ",ABX4", "007,", "7,", ",dl", ",Tp53", ",w"]
    labels = "".join(f"{row},{['OG', 'TSG'][i % 2]}\n" for i, row in enumerate(rows))
    project.write("labels.tsv", "gene_id,symbol,label\n" + labels)
    headers = ["old", "FB1", "ABX4", "abx4", "7", "007", "Dl", "dl", "TP53", "W"]
    project.write("p.fa", "".join(f">{name}\nMKLE\n" for name in headers))
    project.configure(reference={"kind": "fasta", "protein": "p.fa"}).compute(until="proteins")
    assert dict(project.values("SELECT gene_id, transcript_id FROM proteins")) == {
        **{name: name for name in ["FB1", "abx4", "ABX4", "007", "7"]},
        "symbol:DL": "dl",
        "symbol:TP53": "TP53",
        "symbol:W": "W",
    }


def random_bases(generator, count):
    return "".join(generator.choices("ACGT", k=count))


def as_mrna(generator, cds):
    """Its length is divisible by three, so only its frame can give it away."""
    before = generator.randrange(30, 150)
    return random_bases(generator, before) + cds + random_bases(generator, 300 - before)


@pytest.mark.parametrize("make", [as_mrna, lambda generator, _: random_bases(generator, 600)])
def test_mrnas_and_promoters_are_refused_and_a_lone_one_is_excluded(project, make):
    generator, clean = random.Random(0), (project.folder / "cds.fasta").read_text()
    wrong = [make(generator, gene.cds) for gene in project.genes]
    records = [f">{g.symbol}\n{bases}\n" for g, bases in zip(project.genes, wrong, strict=True)]
    project.write("cds.fasta", "".join(records))
    with pytest.raises(InputError, match=r"cds\.fasta, line 1.*look like mRNAs"):
        project.compute(until="proteins")
    project.write("cds.fasta", clean.replace(project.genes[0].cds, wrong[0]))
    project.compute(until="proteins")
    assert project.values("SELECT symbol, reason[:13] FROM exclusions") == [
        ["SYN1", "no open frame"]
    ]


def test_few_mrnas_have_an_open_frame_by_chance():
    generator, genes = random.Random(0), make_genes(families=20)
    passed = [has_open_frame(as_mrna(generator, gene.cds)) for gene in genes * 20]
    assert sum(passed) < 0.01 * len(passed)


@pytest.mark.parametrize(
    "cds",
    [
        "ATG" + "GCCTGA" * 10 + "TAA",  # a selenoprotein, or a mitochondrial gene
        "GCCTGA" * 3 + "GCCTAG",  # one that lacks its start
        "ATA" + "GCCTGA" * 10 + "AGA",  # a mitochondrial start and stop
        "GCCTGAGCC" * 60,  # a mitochondrial barcode
        "ATG" + "TAAGCCTAG" * 5 + "TGA",  # a ciliate's gene
        "ATGGCCTAGGCCTAA",  # a stop that is read through
        "GTGGCCTAA",
        "GCCGCCGCC",
    ],
    ids=lambda cds: cds[:18],
)
def test_unusual_coding_sequences_are_not_taken_for_mrnas(cds):
    assert has_open_frame(cds)


@pytest.mark.parametrize(
    "words",
    ["Sequence unavailable", "No UTR is annotated for this transcript", "not_found", "NA", "None"],
)
@pytest.mark.parametrize("kind", ["cds", "protein"])
def test_a_placeholder_is_no_sequence(project, kind, words):
    real = {"cds": "ATG" + "GCC" * 30, "protein": "MKLE" * 30}[kind]
    project.write_labels({"A": "OG", "B": "TSG", "C": "OG"})
    project.write("given.fa", f">A\n{words}\n>B\n{real}\n>C\n{real}\n")
    project.configure(reference={"kind": "fasta", kind: "given.fa"}).compute(until="proteins")
    assert project.values("SELECT symbol, reason FROM exclusions") == [["A", "empty sequence"]]


def test_among_peptides_na_is_a_peptide(tmp_path):
    (tmp_path / "p.fa").write_text(">a\nNA\n>b\nNAN\n>c\nIPP\n")
    assert [entry.sequence for entry in read_fasta(tmp_path / "p.fa")] == ["NA", "NAN", "IPP"]
