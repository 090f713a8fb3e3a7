"""Coding sequences from chr18 beside a plain Biopython script, and a whole-genome annotation."""

import gzip
import re
import resource
import tempfile
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pandas as pd
from Bio import SeqIO
from Bio.Seq import Seq

from benchmarks.standin import SHARED
from benchmarks.stopwatch import timed
from cgassets.inputs.references.annotation import read_annotation
from cgassets.inputs.references.genome import Genome
from cgassets.inputs.references.transcripts import select_transcripts

ANNOTATION, GENOME = (SHARED / "real/chr18" / name for name in ("chr18.gff3.gz", "chr18.fa.gz"))
WHOLE_GENOME_ROWS = 4_000_000


def ours(ids):
    cohort = pd.DataFrame({"gene_id": ids, "ensembl_id": ids}).assign(entrez_id="", symbol="")
    table = select_transcripts(cohort, Genome(ANNOTATION, GENOME), None, ["18"]).table
    return table[table["selected"]]


def biopython(chosen):
    """It is spared the transcript policy, and told which transcript each gene has."""
    pieces = defaultdict(list)
    with gzip.open(ANNOTATION, "rt") as file:
        for cells in (line.rstrip().split("\t") for line in file if not line.startswith("#")):
            if cells[2] == "CDS":
                about = dict(pair.split("=") for pair in cells[8].split(";"))
                gene = about["gene_id"].split(".")[0]
                if gene in chosen and about["transcript_id"] == chosen[gene]:
                    pieces[gene, cells[0], cells[6]].append((int(cells[3]) - 1, int(cells[4])))
    with gzip.open(GENOME, "rt") as file:
        genome = SeqIO.to_dict(SeqIO.parse(file, "fasta"))
    found = {}
    for (gene, chrom, strand), spans in pieces.items():
        cds = Seq("").join([genome[chrom].seq[start:stop] for start, stop in sorted(spans)]).upper()
        found[gene] = str(cds if strand == "+" else cds.reverse_complement())
    return found


def read_alone(path):
    (seconds, _), annotation = timed(read_annotation, path)
    return seconds, len(annotation.loci), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def main():
    expected = pd.read_csv(SHARED / "real/chr18/expected.tsv.gz", sep="\t")
    ids = list(expected["ensg"].str.partition(".")[0])
    table = ours(ids)
    chosen = dict(zip(table["gene_id"], table["transcript_id"], strict=True))
    for found in (dict(zip(table["gene_id"], table["cds"], strict=True)), biopython(chosen)):
        assert [found[gene] for gene in ids] == list(expected["cds"])
    fast = min(timed(ours, ids)[0].wall for _ in range(3))
    slow = min(timed(biopython, chosen)[0].wall for _ in range(3))
    print(f"chr18: {fast:.2f} s, Biopython {slow:.2f} s, {slow / fast:.1f}x")

    text = re.sub(r"(?m)^#.*\n", "", gzip.decompress(ANNOTATION.read_bytes()).decode())
    copies = WHOLE_GENOME_ROWS // text.count("\n")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "whole.gff3.gz")
        with gzip.open(path, "wt", compresslevel=1) as file:
            file.writelines(text.replace("chr18", f"chr{copy}") for copy in range(copies))
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            seconds, genes, peak = process.submit(read_alone, path).result()
    rows = copies * text.count("\n")
    print(f"{rows:,} rows, {genes:,} genes: {seconds:.1f} s and {peak:.2f} GB")


if __name__ == "__main__":
    main()
