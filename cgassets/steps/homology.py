from importlib.metadata import version

import pandas as pd

from cgassets import tables
from cgassets.homology import edges, mmseqs, opal
from cgassets.steps.job import Job, Outputs


def alignments(job: Job) -> Outputs:
    """One row per ordered pair of proteins that align significantly."""
    proteins, rule = job.read(tables.PROTEINS), job.study.homology
    if rule.aligner == "opal":
        job.software["pyopal"] = version("pyopal")
        table = opal.align_all(proteins, rule, job.progress)
    else:
        job.software["mmseqs2"] = mmseqs.version()
        table = mmseqs.align_all(proteins, rule)
    return {
        tables.ALIGNMENTS: table,
        tables.FLAGS: edges.flag_partial_self_alignments(table, proteins),
    }


def homology_components(job: Job) -> Outputs:
    """One row per gene: the component of related genes that a grouped fold never divides."""
    genes, rule = job.read(tables.PROTEINS)["gene_id"], job.study.homology
    if rule.edges:
        graph = edges.read_edges(job.file(rule.edges), job.read(tables.COHORT), set(genes))
    else:
        graph = _edges_at(job, rule.min_identity)
    members = edges.components_of(genes, graph)
    job.notes |= {"edges": len(graph), "components": members["component"].nunique()}
    return {
        tables.HOMOLOGY_COMPONENTS: members.assign(setting="grouped"),
        tables.HOMOLOGY_EDGES: graph.assign(setting="grouped"),
    }


def homology_diagnostics(job: Job) -> Outputs:
    """One row per identity threshold: the graph that it would give, as in the paper's Table S2."""
    genes, rule = labelled_genes(job), job.study.homology
    labels = dict(zip(genes["gene_id"], genes["label"], strict=True))
    if rule.edges:
        table = pd.DataFrame([edges.describe_graph(job.read(tables.HOMOLOGY_EDGES), labels)])
    else:
        thresholds = sorted({rule.min_identity, *rule.diagnostic_identities})
        rows = [edges.describe_graph(_edges_at(job, identity), labels) for identity in thresholds]
        table = pd.DataFrame(rows).assign(min_identity=thresholds)
    return {tables.HOMOLOGY_DIAGNOSTICS: table}


def labelled_genes(job: Job) -> pd.DataFrame:
    """The retained genes with their label and component."""
    cohort = job.read(tables.COHORT)
    labels = cohort.loc[cohort["status"] == "eligible", ["gene_id", "label"]]
    return job.read(tables.HOMOLOGY_COMPONENTS)[["gene_id", "component"]].merge(
        labels, on="gene_id"
    )


def _edges_at(job: Job, identity: float) -> pd.DataFrame:
    evidence = job.read(tables.ALIGNMENTS), job.read(tables.PROTEINS)
    return edges.edges_from_alignments(*evidence, identity, job.study.homology.min_coverage)
