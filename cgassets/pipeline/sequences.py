"""From the cohort to its sequences and their windows."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from cgassets import tables
from cgassets.config.references import HUMAN
from cgassets.core.errors import InputError
from cgassets.pipeline.declaring import (
    carried_sequences,
    reference_reads,
)
from cgassets.steps.step import (
    Config,
    Stage,
    Step,
    main_tables,
    sequence_table,
)
from cgassets.study import Study

if TYPE_CHECKING:
    import pandas as pd

    from cgassets.inputs.references.transcripts import Reference
    from cgassets.sequences.attrition import Kept
    from cgassets.steps.context import Outputs, StepContext


def sequence_steps(study: Study) -> Iterator[Step]:
    """Yield the steps that give the cohort each of the study's inputs."""
    step = partial(Step, group="sequences", stage=Stage.INPUTS)
    chosen = main_tables(tables.TRANSCRIPTS)
    main = main_tables(sequence_table(study.main_input))
    yield step(
        (tables.TRANSCRIPTS, tables.EXCLUSIONS),
        transcripts,
        3,
        reads=main_tables(tables.COHORT) + reference_reads(study),
        config=Config(carried_sequences(study), reference=study.reference),
    )
    protein_step = partial(step, body=proteins, version=2)
    if study.main_input == "dna":
        config = Config(quality=study.quality)
        yield step((tables.DNA, tables.EXCLUSIONS), dna, 1, reads=chosen, config=config)
    elif study.main_input == "cds":
        written, config = (
            (tables.CDS, tables.EXCLUSIONS, tables.FLAGS),
            Config(quality=study.quality),
        )
        yield step(written, cds, 2, reads=chosen, config=config)
        yield protein_step((tables.PROTEINS,), reads=chosen + main)
    else:
        yield protein_step((tables.PROTEINS, tables.EXCLUSIONS), reads=chosen)
    if inputs := [i for i in study.inputs if sequence_table(i) is tables.REGIONS]:
        wanted = study.regions.model_copy(update={"inputs": inputs})
        yield step(
            (tables.REGIONS, tables.EXCLUSIONS),
            regions,
            2,
            reads=chosen + main,
            config=Config(reference=study.reference, quality=study.quality, regions=wanted),
        )
    if "budget" in study.subsets:
        yield step(
            (tables.BUDGET_REGIONS,),
            budget_regions,
            1,
            reads=main + main_tables(tables.REGIONS),
            config=Config(regions=study.regions.only("genomic_length", "seed")),
        )
    yield step(
        (tables.WINDOWS,),
        windows,
        1,
        reads=main_tables(*dict.fromkeys(map(sequence_table, study.inputs))),
        config=Config({input: study.windows.limit(input) for input in study.inputs}),
        own_checks=("window_coverage",),
    )


def transcripts(context: StepContext) -> Outputs:
    """One row per candidate transcript of each eligible gene, with the selected one's sequences."""
    from cgassets.sequences.attrition import require_survivors
    from cgassets.sequences.genetic_codes import with_genetic_codes

    cohort = context.read(tables.COHORT)
    if (genes := cohort[cohort["status"] == "eligible"]).empty:
        raise InputError(
            f"No gene is eligible. For the first, the reason is: {cohort['reason'].iloc[0]}."
        )
    kept = find_transcripts(context, genes, must_match=True)
    require_survivors(kept.exclusions, len(genes))
    table = with_genetic_codes(kept.table, context.config.reference.genetic_code)
    return {tables.TRANSCRIPTS: table, tables.EXCLUSIONS: kept.exclusions}


def cds(context: StepContext) -> Outputs:
    """One row per retained gene: a coding sequence that passes the paper's quality rules."""
    from cgassets.sequences import quality
    from cgassets.sequences.attrition import require_survivors

    chosen = context.read(tables.TRANSCRIPTS)
    kept = quality.retain_cds(chosen, context.config.quality.max_ambiguous_fraction)
    require_survivors(kept.exclusions, chosen["selected"].sum())
    _check_hashes(context, kept.table)
    flags = quality.flag_cds(kept.table, chosen)
    return {tables.CDS: kept.table, tables.EXCLUSIONS: kept.exclusions, tables.FLAGS: flags}


def proteins(context: StepContext) -> Outputs:
    """One row per retained gene: the reference's translation, or else that of its CDS."""
    from cgassets.sequences import quality
    from cgassets.sequences.attrition import require_survivors

    chosen = context.read(tables.TRANSCRIPTS)
    if context.reads(tables.CDS):
        outputs = {tables.PROTEINS: quality.proteins_of(context.read(tables.CDS), chosen)}
    else:
        kept = quality.retain_proteins(chosen)
        require_survivors(kept.exclusions, chosen["selected"].sum())
        outputs = {tables.PROTEINS: kept.table, tables.EXCLUSIONS: kept.exclusions}
    _check_hashes(context, outputs[tables.PROTEINS])
    return outputs


def dna(context: StepContext) -> Outputs:
    """One row per retained gene: its non-coding DNA or RNA, if that passes the quality rules."""
    from cgassets.sequences import quality
    from cgassets.sequences.attrition import require_survivors

    chosen = context.read(tables.TRANSCRIPTS)
    kept = quality.retain_dna(chosen, context.config.quality.max_ambiguous_fraction)
    require_survivors(kept.exclusions, chosen["selected"].sum())
    _check_hashes(context, kept.table)
    return {tables.DNA: kept.table, tables.EXCLUSIONS: kept.exclusions}


def regions(context: StepContext) -> Outputs:
    """One row per promoter or sampled genomic region of a retained gene."""
    from cgassets.sequences.attrition import require_survivors

    chosen = context.read(tables.TRANSCRIPTS)
    genes = chosen[chosen["selected"] & chosen["gene_id"].isin(context.read(tables.CDS)["gene_id"])]
    kept = find_regions(context, genes, context.config.regions.inputs)
    require_survivors(kept.exclusions, len(genes))
    _check_hashes(context, kept.table)
    return {tables.REGIONS: kept.table, tables.EXCLUSIONS: kept.exclusions}


def budget_regions(context: StepContext) -> Outputs:
    """One row per input of each gene that is long enough: an equal number of bases from each."""
    from cgassets.inputs.references.regions import cut_to_budget

    table = cut_to_budget(
        context.read(tables.CDS), context.read(tables.REGIONS), context.config.regions
    )
    return {tables.BUDGET_REGIONS: table}


def windows(context: StepContext) -> Outputs:
    """One row per model window; together they cover each base exactly once."""
    import pandas as pd

    from cgassets.sequences.windows import cut_windows
    from cgassets.steps import invariants

    parts = []
    for input, limit in context.config.items():
        sequences = context.read_input(input)
        parts.append(cut_windows(sequences, input, limit))
        context.check(
            "window_coverage",
            invariants.covers_every_base(parts[-1], sequences),
            windows=len(parts[-1]),
        )
    return {tables.WINDOWS: pd.concat(parts, ignore_index=True)}


def find_transcripts(
    context: StepContext,
    genes: pd.DataFrame,
    *,
    must_match: bool,
    records: pd.DataFrame | None = None,
) -> Kept:
    """Return the rows of `transcripts` for `genes`, which are named as in `cohort`.

    Where labels carry the sequences, they come from `records`, or else from `label_records`.
    """
    from cgassets.core.downloads import discarding_refused
    from cgassets.inputs.references.both_sides import on_each_side
    from cgassets.inputs.references.carried import transcripts_from_labels
    from cgassets.inputs.references.ensembl import Ensembl
    from cgassets.inputs.references.fasta import transcripts_from_fasta
    from cgassets.inputs.references.id_table import read_id_table
    from cgassets.inputs.references.transcripts import select_transcripts

    source = context.config.reference
    if source.kind == "labels":
        records = context.read(tables.LABEL_RECORDS) if records is None else records
        return transcripts_from_labels(
            genes, records, context.config.carried, must_match=must_match
        )
    with discarding_refused(context.downloads):
        if source.kind == "fasta":
            named = {"cds": source.cds, "protein": source.protein, "dna": source.dna}
            files = {kind: context.file(file) for kind, file in named.items() if file}
            return transcripts_from_fasta(genes, files, must_match=must_match)
        reference, entrez = _reference(context), None
        if genes["entrez_id"].notna().any():
            ids = source.ids
            if not ids and isinstance(reference, Ensembl):
                ids = reference.entrez_dump_url(source.release)
            entrez = read_id_table(context.file(ids)) if ids else None
        return on_each_side(
            genes, lambda side: select_transcripts(side, reference, entrez, source.chromosomes)
        )


def names_in_reference(context: StepContext, names: Sequence[str]) -> list[str]:
    """Return names as the reference spells them, among which are any twins of `names`."""
    from cgassets.inputs.headers import names_in
    from cgassets.inputs.references.fasta import read_fasta

    source = context.config.reference
    if not names or (source.kind == "ensembl" and source.species == HUMAN):  # those have no twins
        return []
    if source.kind == "labels":
        return []
    if source.kind == "fasta":
        main = source.cds or source.protein or source.dna
        assert main
        entries = read_fasta(context.file(main))
        return [name for entry in entries for name in (entry.name, *names_in(entry))]
    loci = _reference(context).by_symbol(names)
    return [locus.symbol for name in names for locus in loci.get(name.upper(), [])]


def find_regions(context: StepContext, transcripts: pd.DataFrame, inputs: Sequence[str]) -> Kept:
    from cgassets.core.downloads import discarding_refused
    from cgassets.inputs.references.regions import extract_regions

    ambiguous = context.config.quality.max_ambiguous_fraction
    with discarding_refused(context.downloads):
        return extract_regions(
            transcripts, inputs, _reference(context), context.config.regions, ambiguous
        )


def _reference(context: StepContext) -> Reference:
    from cgassets.inputs.references.ensembl import Ensembl
    from cgassets.inputs.references.genome import Genome
    from cgassets.inputs.references.rest import Client

    source = context.config.reference
    if source.kind == "genome":
        genome = context.file(source.genome or source.annotation)
        return Genome(context.file(source.annotation), genome, source.genetic_code)
    assert source.kind == "ensembl"
    return Ensembl(Client(source, context.home.ensembl_replies), context.progress, source.species)


def _check_hashes(context: StepContext, table: pd.DataFrame) -> None:
    from cgassets.steps import invariants

    context.check("hashes", invariants.sequences_match_hashes(table), sequences=len(table))
