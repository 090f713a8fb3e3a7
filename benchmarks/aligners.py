"""The aligners on real sequences: false relatives, published edges, peptides, RNAs and variants."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from benchmarks.rnas import close_pairs, read_nrc, shuffled
from benchmarks.searching import align_all, search
from benchmarks.standin import SHARED, sequences
from benchmarks.stopwatch import timed
from cgassets.config.folds import Arm
from cgassets.config.protocol import Homology, Splits
from cgassets.folds.drawing import draw_splits
from cgassets.models.letters import RESIDUES
from cgassets.relatives import graph
from cgassets.relatives.search import ALIGNERS
from cgassets.targets.two_classes import TwoClasses


def grouped_edges(alignments, proteins, rule, alphabet="protein"):
    identified = proteins.assign(sha256=proteins["sequence"])
    return graph.edges_from_alignments(
        alignments, identified, rule.min_identity, rule.min_coverage, alphabet
    )


def pairs(table):
    return set(map(frozenset, table.iloc[:, :2].to_numpy()))


def report_proteins(rule):
    proteins = sequences("real/proteins809.fasta")
    published = pairs(pd.read_csv(SHARED / "paper/homology_edges.tsv", sep="\t"))
    seconds, alignments = timed(align_all, proteins, rule)
    significant = pairs(alignments[alignments["evalue"] <= rule.max_evalue])
    grouped = grouped_edges(alignments, proteins, rule)
    domain = graph.components_of(proteins["gene_id"], graph.every_alignment(alignments, grouped))
    queries, backwards = proteins[::4], proteins.assign(sequence=proteins["sequence"].str[::-1])
    false_hits = search(queries, backwards, rule)
    print(
        f"  {len(proteins)} proteins: {seconds.cpu:.0f} CPU s\n"
        f"    hits of {len(queries)} queries to reversed proteins: {len(false_hits)}\n"
        f"    of {len(published)} published edges: {len(published & significant)} significant, "
        f"{len(published & pairs(grouped))} edges; other edges: {len(pairs(grouped) - published)}\n"
        f"    largest domain component: {domain['component'].value_counts().max()}"
    )


def report_peptides(rule):
    files = sorted((SHARED / "published/peptides").glob("*.xlsx"))
    peptides = pd.concat(map(pd.read_excel, files), ignore_index=True)
    peptides = peptides.assign(
        gene_id=peptides.index.map("p{:04}".format), label=peptides["label"].astype(str)
    )
    seconds, alignments = timed(align_all, peptides, rule)
    members = graph.components_of(peptides["gene_id"], grouped_edges(alignments, peptides, rule))
    splits = draw_splits(peptides.merge(members), Arm("grouped"), Splits(), TwoClasses())
    long = peptides[peptides["sequence"].str.len() >= 8]
    fold = long["gene_id"].map(splits.query("role == 'test'").set_index("gene_id")["fold"]).values
    distances = cdist(list(long["sequence"]), list(long["sequence"]), scorer=Levenshtein.distance)
    a, b = np.nonzero(np.triu(distances <= 1, 1))
    print(
        f"  {len(peptides)} peptides: {seconds.cpu:.0f} CPU s\n"
        f"    of {len(a)} pairs of 8 residues or more within one edit, in different grouped "
        f"folds: {(fold[a] != fold[b]).sum()}"
    )
    generator = np.random.default_rng(0)
    residues = np.array(list("".join(peptides["sequence"])))
    for name, draw in {
        "random": lambda peptide: generator.choice(residues, len(peptide)),
        "shuffled": lambda peptide: generator.permutation(list(peptide)),
    }.items():
        decoys = peptides.assign(sequence=["".join(draw(p)) for p in peptides["sequence"]])
        linked = search(decoys, peptides, rule)["query"].nunique()
        print(f"    {name} peptides linked to any: {linked / len(decoys):.2%}")


def report_rnas(rule, rnas, close):
    seconds, alignments = timed(align_all, rnas, rule, alphabet="dna")
    members = graph.components_of(rnas["gene_id"], grouped_edges(alignments, rnas, rule, "dna"))
    component = members.set_index("gene_id")["component"]
    apart = close["query"].map(component) != close["target"].map(component)
    print(
        f"  {len(rnas)} RNAs: {seconds.cpu:.0f} CPU s\n"
        f"    components: {component.nunique()}, the largest of {component.value_counts().max()}"
    )
    for coverage in (0.8, 0.5):
        covered = close["coverage"] >= coverage
        print(
            f"    of {covered.sum()} sampled pairs with 80% identity over {coverage:.0%} of both, "
            f"in different components: {apart[covered].sum()}"
        )
    linked = search(shuffled(rnas), rnas, rule, alphabet="dna")["query"].nunique()
    print(f"    shuffled RNAs linked to any: {linked}")


def report_variants(rule):
    variants = pd.read_csv(SHARED / "published/gb1/three_vs_rest.csv.gz")
    variants["gene_id"] = variants.index.map("v{:04}".format)
    train = variants.loc[variants["set"] == "train", "gene_id"]
    seconds, alignments = timed(align_all, variants, rule, train=train)
    members = graph.components_of(variants["gene_id"], grouped_edges(alignments, variants, rule))
    print(
        f"  {len(variants)} variants of GB1: {seconds.cpu:.0f} CPU s, {len(alignments)} hits, "
        f"{members['component'].nunique()} components"
    )


def family(size, length, changed, indels=0):
    """Return copies of a real protein's start, each with this share of its residues drawn anew."""
    parent = next(p for p in sequences("real/proteins809.fasta")["sequence"] if len(p) >= length)
    generator, members = np.random.default_rng(0), []
    for _ in range(size):
        drawn = generator.choice(list(RESIDUES), length)
        member = np.where(generator.random(length) < changed, drawn, list(parent[:length]))
        members.append("".join(np.delete(member, generator.choice(length, indels))))
    return pd.DataFrame({"gene_id": [f"m{n:04}" for n in range(size)], "sequence": members})


def report_families(rule):
    for changed, indels in ((0.01, 0), (0.03, 2), (0.1, 0), (0.1, 2)):
        members = family(1000, 400, changed, indels)
        seconds, alignments = timed(align_all, members, rule)
        print(
            f"  1,000 copies of 400 residues, {changed:.0%} drawn anew and {indels} deleted: "
            f"{seconds.cpu:.0f} CPU s, {len(alignments)} hits"
        )


def report_added_genes(rule):
    proteins = sequences("real/proteins809.fasta")
    with tempfile.TemporaryDirectory() as folder:
        align = partial(align_all, rule=rule, cache=Path(folder))
        align(proteins.drop(proteins.index[::81]))
        seconds, alignments = timed(align, proteins)
    same = alignments.equals(align_all(proteins, rule))
    print(f"  10 proteins added to 799: {seconds.cpu:.1f} CPU s; equal to all at once: {same}")


def report_recall():
    """Print how many of the exhaustive searches' pairs DIAMOND finds."""
    proteins, found = sequences("real/proteins809.fasta"), {}
    for name in ALIGNERS:
        rule = Homology(aligner=name)
        hits = align_all(proteins, rule).query("query != target")
        found[name] = {
            "hits": pairs(hits),
            "hits at E <= 1e-10": pairs(hits[hits["evalue"] <= 1e-10]),
            "hits at E <= 1e-20": pairs(hits[hits["evalue"] <= 1e-20]),
            "edges": pairs(grouped_edges(hits, proteins, rule)),
        }
    ours = found.pop("diamond")
    for name, theirs in found.items():
        for what, wanted in theirs.items():
            kept = len(wanted & ours["hits"])
            print(f"Of {name}'s {len(wanted)} {what}, {kept} are hits of diamond")
        print(f"  and {len(theirs['edges'] & ours['edges'])} of its edges are edges")


def main():
    rnas = read_nrc(SHARED)
    close = close_pairs(rnas[::13], rnas)
    for name, aligner in ALIGNERS.items():
        print(aligner.title, aligner.software())
        rule = Homology(aligner=name)
        report_proteins(rule)
        report_peptides(rule)
        if "dna" in aligner.finders:
            report_rnas(rule, rnas, close)
        report_variants(rule)
        if "protein" in aligner.pairwise:
            report_added_genes(rule)
    print("The default aligner on made-up families")
    report_families(Homology())
    report_recall()


if __name__ == "__main__":
    main()
