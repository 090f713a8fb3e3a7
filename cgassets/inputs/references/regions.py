"""The paper's other inputs: promoters, and regions sampled from inside each gene."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cgassets.config.references import Regions
from cgassets.core.files import text_sha256
from cgassets.inputs.references.transcripts import Reference, Span
from cgassets.sequences.attrition import Kept, exclusions
from cgassets.sequences.quality import dna_fault

SAMPLING_POLICY = "genomic-regions-v1"
BUDGET_POLICY = "budget-v1"


def promoter(transcript: Span, settings: Regions) -> Span:
    """Return the span around a transcript's start, on its strand."""
    if transcript.strand == "-":
        start, stop = transcript.stop - settings.downstream, transcript.stop + settings.upstream
    else:
        start, stop = transcript.start - settings.upstream, transcript.start + settings.downstream
    return transcript._replace(start=start, stop=stop)


def _random_generator(policy: str, gene_id: str, settings: Regions) -> np.random.Generator:
    """Return a generator seeded by the gene alone, so that nothing else moves its regions."""
    return np.random.default_rng(int(text_sha256(f"{policy}:{settings.seed}:{gene_id}"), 16))


def genomic_sample(gene_id: str, gene: Span, settings: Regions) -> list[Span]:
    """Return spans at distinct random starts inside the gene; none if it is too short."""
    places = max(0, gene.stop - gene.start - settings.genomic_length + 1)
    offsets = _random_generator(SAMPLING_POLICY, gene_id, settings).choice(
        places, min(places, settings.genomic_count), replace=False
    )
    starts = sorted(gene.start + int(offset) for offset in offsets)
    return [gene._replace(start=start, stop=start + settings.genomic_length) for start in starts]


def extract_regions(
    genes: pd.DataFrame,
    inputs: Sequence[str],
    reference: Reference,
    settings: Regions,
    max_ambiguous_fraction: float,
) -> Kept:
    """Return `regions` and `exclusions`, for the retained genes' selected rows of `transcripts`.

    A bad region costs its gene that input only.
    """
    rows, faults = [], {input: dict[str, str]() for input in inputs}
    for gene in genes.to_dict("records"):
        name = gene["gene_id"]
        transcript = Span(gene["chrom"], int(gene["start"]), int(gene["stop"]), gene["strand"])
        locus = transcript._replace(start=int(gene["gene_start"]), stop=int(gene["gene_stop"]))
        for input in inputs:
            spans = (
                [promoter(transcript, settings)]
                if input == "promoter"
                else genomic_sample(name, locus, settings)
            )
            rows += [
                (name, gene["symbol"], input, region, span) for region, span in enumerate(spans)
            ]
            if not spans:
                faults[input][name] = f"the gene is shorter than {settings.genomic_length} bases"
    sequences = reference.regions([span for *_, span in rows])
    for (name, _, input, _, _), sequence in zip(rows, sequences, strict=True):
        if (
            fault := dna_fault(sequence, max_ambiguous_fraction)
            if sequence
            else "runs off the chromosome"
        ):
            faults[input].setdefault(name, fault)
    kept = [
        (name, symbol, input, region, *span, sequence, text_sha256(sequence))
        for (name, symbol, input, region, span), sequence in zip(rows, sequences, strict=True)
        if sequence and name not in faults[input]
    ]
    columns = ["gene_id", "symbol", "input", "region", *Span._fields, "sequence", "sha256"]
    lost = pd.concat([exclusions(genes, input, faults[input]) for input in inputs])
    return Kept(pd.DataFrame(kept, columns=columns), lost)


def paired_genes(regions: pd.DataFrame) -> set[str]:
    """Return the genes that have both a promoter and a genomic region in the table `regions`."""
    inputs = regions.groupby("gene_id")["input"].nunique()
    return set(inputs.index[inputs == 2])


def cut_to_budget(cds: pd.DataFrame, regions: pd.DataFrame, settings: Regions) -> pd.DataFrame:
    """Return `budget_regions`, from the tables `cds` and `regions`.

    It has as many bases of each input: a stretch of the CDS, the promoter, and one genomic region.
    """
    budget, rows = settings.genomic_length, []
    choices = regions.groupby(["gene_id", "input"])["sequence"].agg(list).to_dict()
    genes = cds[cds["gene_id"].isin(paired_genes(regions)) & (cds["length"] >= budget)]
    for gene, sequence in zip(genes["gene_id"], genes["sequence"], strict=True):
        generator, genomic = (
            _random_generator(BUDGET_POLICY, gene, settings),
            choices[gene, "genomic"],
        )
        start, region = generator.integers([len(sequence) - budget + 1, len(genomic)])
        rows += [
            (gene, "cds", 0, start, sequence[start : start + budget]),
            (gene, "promoter", 0, 0, *choices[gene, "promoter"]),
            (gene, "genomic", region, 0, genomic[region]),
        ]
    return pd.DataFrame(rows, columns=["gene_id", "input", "region", "start", "sequence"])
