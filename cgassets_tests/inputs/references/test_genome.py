import gzip
import re
import textwrap

import pandas as pd
import pytest
from Bio.Seq import reverse_complement

from cgassets.core.errors import InputError
from cgassets.inputs.references import genome
from cgassets.inputs.references.annotation import read_annotation
from cgassets.inputs.references.transcripts import Span, Transcript, preference
from cgassets.study.built_in.demo import write_genome

REFERENCE = {"kind": "genome", "annotation": "annotation.gtf", "genome": "genome.fa"}
BOTH_INPUTS = {"inputs": ["promoter", "genomic"]}


@pytest.fixture
def annotated(project):
    write_genome(project.folder, project.genes)
    return project.configure(reference=REFERENCE)


def rewrite(project, name, change):
    project.write(name, change((project.folder / name).read_text()))


def as_gencode_gtf(gtf):
    text = re.sub(r'"; \w+_version "', ".", gtf).replace("_biotype", "_type")
    return re.sub(r"(?m)^(?=[\dX])", "chr", text)


def as_ensembl_gff3(gtf):
    lines = ["##gff-version 3"]
    for line in gtf.splitlines()[1:]:
        *cells, text = line.split("\t")
        about = dict(re.findall(r'(\w+) "(.*?)"', text))
        gene, transcript, common = (
            about["gene_id"],
            about.get("transcript_id"),
            "biotype=protein_coding;version=1",
        )
        cells[2], attributes = {
            "gene": ("gene", f"ID=gene:{gene};Name={about['gene_name']};gene_id={gene};{common}"),
            "transcript": (
                "mRNA",
                f"ID=transcript:{transcript};Parent=gene:{gene};transcript_id={transcript};{common}",
            ),
        }.get(cells[2], ("CDS", f"ID=CDS:x;Parent=transcript:{transcript}"))
        lines.append("\t".join([*cells, attributes]))
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize(
    "dialect",
    [
        str,
        as_gencode_gtf,
        as_ensembl_gff3,
        lambda gtf: as_ensembl_gff3(gtf).replace("\n", " \n"),
        lambda gtf: "\ufeff" + "\r\n\r\n".join(reversed(gtf.splitlines())),
    ],
)
def test_each_dialect_gives_the_genes_that_were_planted(annotated, dialect, monkeypatch):
    monkeypatch.setattr(genome, "BLOCK_BYTES", 1000)
    rewrite(annotated, "annotation.gtf", dialect)
    wrapped = [
        textwrap.fill(line, 60)
        for line in (annotated.folder / "genome.fa").read_text().lower().split()
    ]
    saved = (
        "\r\n".join(wrapped).replace(">x", ">X").replace(">", ">chr").replace("chr1", "chr1 5->3")
    )
    (annotated.folder / "genome.fa").write_bytes(gzip.compress(saved.encode()))
    annotated.compute(until="cds")
    found = {
        symbol: rest
        for symbol, *rest in annotated.values("SELECT symbol, transcript_id, sequence FROM cds")
    }
    assert found == {g.symbol: [f"ENSSYNT{g.number:011}.1", g.cds] for g in annotated.genes}


def test_the_policy_ranks_mane_then_canonical_then_length_then_id():
    span = Span("1", 0, 9, "+")
    ranked = [
        Transcript("T9.1", span, True, False, 1),
        Transcript("T8.1", span, False, True, 2),
        Transcript("T7.1", span, False, False, 9),
        Transcript("T1.1", span, False, False, 3),
        Transcript("T2.1", span, False, False, 3),
    ]
    assert sorted([*ranked[4:1:-1], ranked[1], ranked[0]], key=preference) == ranked


def test_genes_without_one_coding_locus_of_their_own_are_excluded(annotated):
    def change(gtf):
        on_x = [line for line in gtf.splitlines(True) if '"SYN2"' in line]
        gtf = re.sub(r'("SYN3"; gene_biotype) "protein_coding"', r'\1 "lncRNA"', gtf)
        gtf = re.sub(r'(?m)^2(?=\t.*"SYN4")', "KI270728.1", gtf)
        return gtf + "".join("Y" + line[1:] for line in on_x)

    rewrite(annotated, "annotation.gtf", change)
    annotated.append("labels.tsv", f"NOWHERE\tOG\n{annotated.genes[4].ensembl_id}\tOG\n")
    annotated.compute(until="cds")
    reasons = dict(annotated.values("SELECT gene_id, reason[:16] FROM exclusions"))
    assert reasons == {
        "symbol:SYN2": "ambiguous: ENSSY",
        "symbol:SYN3": "not protein-codi",
        "symbol:SYN4": "not on a primary",
        "symbol:SYN5": "another gene map",
        f"ensembl:{annotated.genes[4].ensembl_id}": "another gene map",
        "symbol:NOWHERE": "unmapped: the re",
    }


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("genome.fa", lambda fa: fa.replace(">2\n", ">2\n" + "A" * 700), "does not fit.*on 2 have no open frame"),
        ("genome.fa", lambda fa: fa[:-9000], "does not fit.*beyond the end of chromosome X"),
        ("genome.fa", lambda fa: fa.replace(">X", ">Z"), "does not fit.*no chromosome X"),
        ("genome.fa", lambda fa: fa.replace(">", ""), "genome.fa: not FASTA"),
        ("annotation.gtf", lambda gtf: "##sequence-region 1 1 99\n" + gtf, "does not fit.*not 99"),
        ("annotation.gtf", lambda gtf: gtf.replace("\t", " "), "annotation.gtf, line 2: not a GTF"),
        ("annotation.gtf", lambda gtf: gtf.replace("\tCDS", "\texon").replace("stop_codon", "UTR"), "no protein-coding gene"),
    ],
)  # fmt: skip
def test_an_annotation_that_does_not_fit_is_refused(annotated, file, change, message):
    rewrite(annotated, file, change)
    with pytest.raises(InputError, match=message):
        annotated.compute(until="cds")


@pytest.mark.slow
def test_regions_feed_the_models_and_a_bad_one_costs_only_its_input(annotated):
    start = 1600 - 1536  # of the first promoter on chromosome X, that of SYN2
    rewrite(annotated, "genome.fa", lambda fa: re.sub(f"(?<=>X\n.{{{start}}}).", "N", fa))
    annotated.with_encoders("frozen", input="genomic").configure(
        regions={**BOTH_INPUTS, "genomic_length": 2400},
        splits=annotated.settings["splits"] | {"settings": ["stratified"]},  # the genes are packed
    )
    annotated.compute()
    genes = annotated.sql("SELECT * FROM transcripts").set_index("gene_id")
    short = genes.index[genes["gene_stop"] - genes["gene_start"] < 2400]
    lost = annotated.values("SELECT stage, gene_id FROM exclusions ORDER BY ALL")
    assert len(short) > 0
    assert lost == [*(["genomic", gene] for gene in short), ["promoter", "symbol:SYN2"]]

    words = (annotated.folder / "genome.fa").read_text().split()
    for region in annotated.sql("SELECT * FROM regions WHERE input = 'genomic'").itertuples():
        bases, gene = (
            words[words.index(f">{region.chrom}") + 1][region.start : region.stop],
            genes.loc[region.gene_id],
        )
        assert region.sequence == (bases if gene["strand"] == "+" else reverse_complement(bases))
        assert gene["gene_start"] <= region.start == region.stop - 2400 <= gene["gene_stop"] - 2400

    scored = dict(annotated.values("SELECT DISTINCT model, genes FROM summary"))
    assert (scored["kmer3"], scored["kmer3_promoter"]) == (len(genes), len(genes) - 1)
    assert scored["frozen"] == scored["kmer6_genomic"] == len(genes) - len(short)
    rivals = annotated.values(
        "SELECT DISTINCT model_a FROM comparisons WHERE model_b = 'frozen' ORDER BY 1"
    )
    assert rivals == [["kmer3_genomic"], ["kmer6_genomic"], ["length_gc_genomic"]]


def chr18_study(project, shared):
    expected = pd.read_csv(shared / "real/chr18/expected.tsv.gz", sep="\t").sort_values("gene_id")
    labels = expected[["gene_id"]].assign(label=["OG", "TSG"] * 64)
    labels.to_csv(project.folder / "labels.tsv", sep="\t", index=False)
    reference = {
        "kind": "genome",
        "annotation": shared / "real/chr18/chr18.gff3.gz",
        "genome": shared / "real/chr18/chr18.fa.gz",
        "ids": shared / "real/mane_v1.4_genes.tsv.gz",
    }
    project.configure(reference=reference, regions=BOTH_INPUTS).compute(until="windows")
    return expected


def test_chr18_gives_every_cds_and_promoter_base_for_base(project, shared):
    expected = chr18_study(project, shared)
    found = project.values("""
        SELECT gene_id, strand, cds.sequence, regions.sequence FROM cds JOIN regions USING (gene_id)
        WHERE input = 'promoter' ORDER BY gene_id
    """)
    assert found == expected[["gene_id", "strand", "cds", "promoter"]].to_numpy().tolist()
    assert set(expected["strand"]) == {"+", "-"}


@pytest.mark.parametrize("file", ["ensembl111.gtf", "ensembl_2022.gff3.gz"])
def test_ensembls_own_files_give_whole_codons(shared, file):
    annotation = read_annotation(shared / "samples/annotation" / file)
    best = [min(at.transcripts, key=preference) for at in annotation.loci if at.transcripts]
    assert best
    for transcript in best:
        pieces = annotation.cds[transcript.span.chrom, transcript.id].pieces
        assert re.fullmatch(r"ENST\d{11}\.\d+", transcript.id)
        assert (
            sum(stop - start for start, stop, _ in pieces) == 3 * transcript.translation_length + 3
        )


def test_an_own_id_outranks_a_symbol_and_twins_go_by_their_spelling(annotated):
    rewrite(
        annotated,
        "annotation.gtf",
        lambda gtf: gtf.replace("ENSSYNG0000000", "FBgn").replace('"SYN8"', '"syn7"'),
    )
    rows = ["FBgn0001,SYN2,", "FBgn9999,SYN3,", "mine,SYN4,", "FBgn0005,SYN9,55", "FBgn0006,,", ",syn7,"]  # fmt: skip
    labels = "".join(f"{row},{['OG', 'TSG'][i % 2]}\n" for i, row in enumerate(rows))
    annotated.write("labels.tsv", "gene_id,symbol,entrez_id,label\n" + labels)
    annotated.compute(until="transcripts")
    assert dict(annotated.values("SELECT gene_id, locus_id FROM transcripts")) == {
        "FBgn0001": "FBgn0001.1",
        "mine": "FBgn0004.1",
        "ncbigene:55": "FBgn0005.1",
        "FBgn0006": "FBgn0006.1",
        "symbol:SYN7": "FBgn0008.1",
    }


def write_annotation(folder, prefix, chromosomes, comment=""):
    """One gene on each chromosome."""
    rows = [comment]
    for number, chrom in enumerate(chromosomes):
        about = f'gene_id "{prefix}{number}"; transcript_id "T{number}"; '
        about += 'gene_biotype "protein_coding"; transcript_biotype "protein_coding";'
        rows += [
            f"{chrom}\t.\t{kind}\t1\t9\t.\t+\t0\t{about}" for kind in ("gene", "transcript", "CDS")
        ]
    (folder / "a.gtf").write_text("\n".join(rows))
    return genome.Genome(folder / "a.gtf", folder / "unread.fa")


@pytest.mark.parametrize(
    ("prefix", "chromosomes"),
    [
        ("YAL", ["I", "IV", "X", "XVI", "Mito"]),
        ("FBgn", ["2L", "3R", "4", "X", "Y"]),
        ("WBGene", ["I", "V", "X", "MtDNA"]),
        ("AT1G", ["1", "5", "Mt", "Pt"]),
        ("ENSBTAG", [*range(1, 30), "X"]),
        ("cow", [*range(1, 30), "X"]),
        ("ENSGALG", [*range(1, 34), "Z", "W"]),
        ("ENSCJAG", [*range(1, 23), "X", "Y", "MT"]),
    ],
)
def test_another_species_keeps_every_chromosome(tmp_path, prefix, chromosomes):
    found = write_annotation(tmp_path, prefix, chromosomes).primary_chromosomes()
    assert found == set(map(str, chromosomes))


@pytest.mark.parametrize(
    ("prefix", "chromosomes", "comment"),
    [
        ("ENSG", ["chr18", "chrM"], ""),
        ("own", ["chr18", "chrM"], "#!genome-build GRCh38.p14"),
        ("own", [*range(1, 23), "X", "MT", "KI270728.1"], ""),
    ],
)
def test_a_human_genome_keeps_its_primary_chromosomes(tmp_path, prefix, chromosomes, comment):
    found = write_annotation(tmp_path, prefix, chromosomes, comment).primary_chromosomes()
    assert found == {*map(str, range(1, 23)), "X", "Y"}


@pytest.mark.parametrize(
    ("bases", "second_row", "notes", "reason"),
    [
        ("ATGGCC.AAAGGG.CCCTGA", "1\t+", ["exon_number=1", "exon_number=2", "exon_number=3"], None),
        ("ATGGCC.AAAGGG.CCCTGA", "1\t-", ["", "", ""], "not on one strand"),
        ("ATGGCC.AAAGGG.CCCTGA", "2\t+", ["", "", ""], "not on one strand"),
        ("ATGGCC.AAAGGG.CCCTGA", "1\t+", ["part=2", "part=1", "part=3"], "not on one strand"),
        ("ATGGCC.AAAGGG.CCCTGA", "1\t+", ["exception=trans-splicing"] * 3, "not on one strand"),
        ("CCCTAA.ATGGCC.AAAGGG", "1\t+", ["", "", ""], "no open frame"),
        ("CTGTGA.ATGGCC.AAAGGG", "1\t+", ["", "", ""], "no open frame"),
    ],
)
def test_a_trans_spliced_gene_is_excluded(project, bases, second_row, notes, reason):
    rows = []
    for gene, start in (("a", 1), ("b", 22)):
        place = f"{start}\t{start + 19}\t.\t+\t."
        rows += [
            f"1\t.\tgene\t{place}\tID={gene};biotype=protein_coding",
            f"1\t.\tmRNA\t{place}\tID=t{gene};Parent={gene};biotype=protein_coding",
        ]
    for start, row, note in zip((1, 8, 15), ("1\t+", second_row, "1\t+"), notes, strict=True):
        chrom, strand = row.split()
        rows.append(f"{chrom}\t.\tCDS\t{start}\t{start + 5}\t.\t{strand}\t0\tParent=ta;{note}")
    rows.append("1\t.\tCDS\t22\t30\t.\t+\t0\tParent=tb")
    project.write("annotation.gtf", "\n".join(rows))
    project.write("genome.fa", f">1\n{bases.replace('.', 'C')}CATGGCCTAA{'C' * 20}\n")
    project.write_labels({"a": "OG", "b": "TSG"})
    project.configure(reference=REFERENCE).compute(until="cds")
    kept = dict(project.values("SELECT symbol, sequence FROM cds"))
    assert kept == {"b": "ATGGCCTAA"} | ({} if reason else {"a": bases.replace(".", "")})
    assert all(reason in found for (found,) in project.values("SELECT reason FROM exclusions"))
