"""From the sequences to the components of related genes."""

import sys
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from cgassets import tables
from cgassets.config.protocol import Homology
from cgassets.core.errors import InputError
from cgassets.core.files import json_sha256
from cgassets.folds.settings import PUBLISHED, setting_named
from cgassets.folds.settings.base import Relations
from cgassets.steps.step import (
    WILD_TYPE_READS,
    Config,
    Step,
    main_tables,
    outputs_of,
)
from cgassets.study import Study

if TYPE_CHECKING:
    import pandas as pd

    from cgassets.relatives.links import Alphabet
    from cgassets.steps.context import Outputs, StepContext


def relative_steps(study: Study) -> Iterator[Step]:
    """Yield the steps that find relatives and join them into components."""
    step, rule = partial(Step, group="homology"), study.homology
    evidence = main_tables(study.retained_table, tables.COHORT)
    if study.variants:
        # A given wild type of coding sequences is not the protein that the positions count in.
        sources = [] if study.main_input == "cds" else [tables.LABEL_SOURCES]
        reads = [("label_records", table) for table in sources] + main_tables(study.retained_table)
        yield step((tables.MUTATIONS, tables.WILD_TYPE), mutations, 1, reads=reads)
        reads = evidence + WILD_TYPE_READS
        yield step((tables.ALIGNMENTS,), shared_positions, 1, reads=reads)
        evidence = evidence + main_tables(tables.ALIGNMENTS)
    elif not rule.edges:
        search = rule.only("aligner", "prefilter", "max_evalue", "min_coverage", "lowest_identity")
        yield step(
            (tables.ALIGNMENTS, tables.SHARED_STRETCHES, tables.FLAGS),
            alignments,
            4,
            reads=list(evidence)
            if PUBLISHED in study.settings
            else main_tables(study.retained_table),
            config=Config(homology=search),
        )
        evidence += main_tables(tables.ALIGNMENTS)
    groupings = sorted(setting_named(name).grouping for name in study.settings)
    graph = (tables.HOMOLOGY_COMPONENTS, tables.HOMOLOGY_EDGES)
    config = Config(
        homology=rule.only("edges", "min_identity", "min_coverage"),
        groupings=list(dict.fromkeys(["grouped", *groupings])),
        groups=study.groups,
    )
    reads = evidence + main_tables(*study.identity_tables[1:] if study.groups else [])
    yield step(graph, homology_components, 4, reads=reads, config=config)
    yield step(
        (tables.HOMOLOGY_DIAGNOSTICS,),
        homology_diagnostics,
        2,
        reads=outputs_of(*graph) + evidence,
        config=Config(homology=rule.only("min_identity", "min_coverage", "diagnostic_identities")),
    )


def mutations(context: StepContext) -> Outputs:
    """One row per variant and position at which it differs from the wild type."""
    import pandas as pd

    from cgassets.sequences.mutations import consensus, mutations_table

    variants, given = context.read_retained(), []
    if context.reads(tables.LABEL_SOURCES):
        given = context.read(tables.LABEL_SOURCES).get("wild_type", pd.Series()).dropna().to_list()
    length = len(given[0]) if given else variants["length"].mode()[0]
    if len(odd := variants[variants["length"] != length]):
        raise InputError(
            f"variants = true is for substitutions in one sequence, but {len(odd):,} of the "
            f"{len(variants):,} rows do not have its length of {length:,}, such as "
            f"{odd['gene_id'].iloc[0]}. Remove those rows, or remove variants from the study."
        )
    wild_type = given[0] if given else consensus(variants["sequence"])
    table = mutations_table(variants, wild_type)
    context.notes["mutated positions"] = table["position"].nunique()
    return {
        tables.MUTATIONS: table,
        tables.WILD_TYPE: pd.DataFrame({"sequence": [wild_type], "given": bool(given)}),
    }


def shared_positions(context: StepContext) -> Outputs:
    """One row per variant and some of the variants that share a mutated position with it."""
    from cgassets.relatives.search import find_relatives

    variants, wild_type = context.read_retained(), context.read(tables.WILD_TYPE)["sequence"][0]
    train = context.read(tables.COHORT).query("split == 'train'")["gene_id"].to_list()
    found = find_relatives(
        variants, variants, Homology(), context.alphabet, train=train, wild_type=wild_type
    )
    return {tables.ALIGNMENTS: found}


def alignments(context: StepContext) -> Outputs:
    """One row per ordered pair of relatives, with the rule that linked them."""
    import pandas as pd

    from cgassets.relatives import graph, search
    from cgassets.relatives.shared_by_all import SharedByAll

    sequences, rule, train = context.read_retained(), context.config.homology, []
    if context.reads(tables.COHORT):  # even in a huge family, keep each gene's closest in training
        train = context.read(tables.COHORT).query("split == 'train'")["gene_id"].to_list()
    context.software.update(search.software(rule))
    step, alphabet = context.task.step, context.alphabet
    identity = json_sha256([step.version, step.hashed_config, context.software, alphabet])
    announce = partial(print, file=sys.stderr, flush=True)
    cache = context.home.alignment_cache(identity)
    finders = search.finders_for(rule, alphabet, context.progress, cache, announce)
    shared = SharedByAll.among(sequences["sequence"].to_numpy(object), alphabet)
    table = search.find_relatives(
        sequences, sequences, rule, alphabet, finders=finders, train=train, shared=shared
    )
    return {
        tables.ALIGNMENTS: table,
        tables.SHARED_STRETCHES: pd.DataFrame({"stretch": shared.stretches}),
        tables.FLAGS: graph.flag_partial_self_alignments(table, sequences),
    }


def homology_components(context: StepContext) -> Outputs:
    """One row per gene and grouping: the component of related genes that a fold never divides."""
    import pandas as pd

    from cgassets.relatives import graph
    from cgassets.relatives.given.edges import read_edges
    from cgassets.relatives.given.groups import read_groups

    sequences, cohort, config = context.read_retained(), context.read(tables.COHORT), context.config
    genes, twins = sequences["gene_id"], graph.identical_pairs(sequences, context.alphabet)

    def own_groups(name: str) -> pd.DataFrame:
        path = context.file(config.groups[name])
        given = read_groups(path, name, context.read_identities(), set(genes))
        return graph.connecting(given, twins, genes)

    if config.homology.edges:
        given = read_edges(context.file(config.homology.edges), cohort, set(genes))
        copies = _near_identical_pairs(sequences, context.alphabet)
        homologs = graph.connecting(given, twins + copies, genes)
    else:
        homologs = _edges_at(context, config.homology.min_identity)
    relations = Relations(homologs, partial(context.read, tables.ALIGNMENTS), own_groups)
    graphs = {name: setting_named(name).graph(relations) for name in config.groupings}
    members = {setting: graph.components_of(genes, edges) for setting, edges in graphs.items()}
    for setting, edges in graphs.items():
        context.notes[f"{setting} edges"] = len(edges)
        context.notes[f"{setting} components"] = members[setting]["component"].nunique()
    return {
        table: pd.concat([rows.assign(setting=setting) for setting, rows in parts.items()])
        for table, parts in ((tables.HOMOLOGY_COMPONENTS, members), (tables.HOMOLOGY_EDGES, graphs))
    }


def _near_identical_pairs(sequences: pd.DataFrame, alphabet: Alphabet) -> list[tuple[str, str]]:
    """Return the pairs that are 90% identical from end to end, which given edges must not part."""
    from cgassets.relatives import search
    from cgassets.relatives.finders.edits import Edits

    finders = [("edits", Edits(alphabet, near_identical=True))]
    hits = search.find_relatives(sequences, sequences, Homology(), alphabet, finders=finders)
    return list(zip(hits["query"], hits["target"], strict=True))


def homology_diagnostics(context: StepContext) -> Outputs:
    """One row per identity threshold: the graph that it would give, as in the paper's Table S2."""
    import pandas as pd

    from cgassets.relatives import graph

    genes, rule = labelled_genes(context, "grouped"), context.config.homology
    labels = dict(zip(genes["gene_id"], genes["label"], strict=True))
    if not context.reads(tables.ALIGNMENTS):
        homologs = graph.graphs_by_setting(context.read(tables.HOMOLOGY_EDGES))["grouped"]
        table = pd.DataFrame([graph.describe_graph(homologs, labels)])
    else:
        thresholds = sorted({rule.min_identity, *rule.diagnostic_identities})
        rows = [
            graph.describe_graph(_edges_at(context, identity), labels) for identity in thresholds
        ]
        table = pd.DataFrame(rows).assign(min_identity=thresholds)
    return {tables.HOMOLOGY_DIAGNOSTICS: table}


def labelled_genes(context: StepContext, grouping: str) -> pd.DataFrame:
    """Return each retained gene's gene_id, label, split, and component in this grouping."""
    cohort, members = context.read(tables.COHORT), context.read(tables.HOMOLOGY_COMPONENTS)
    labels = cohort.loc[cohort["status"] == "eligible", ["gene_id", "label", "split"]]
    own = members[members["setting"] == grouping]
    return own[["gene_id", "component"]].merge(labels, on="gene_id")


def _edges_at(context: StepContext, identity: float) -> pd.DataFrame:
    from cgassets.relatives import graph

    evidence = context.read(tables.ALIGNMENTS), context.read_retained()
    return graph.edges_from_alignments(
        *evidence, identity, context.config.homology.min_coverage, context.alphabet
    )
