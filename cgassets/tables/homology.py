"""Alignments, the graph of related genes, and the folds drawn from it."""

from cgassets.tables.columns import ARM, COMPONENT, FOLD, GENE, IN_FOLD, INNER_FOLD, LABEL, SETTING
from cgassets.tables.schema import Column, count, declare, flag, number, optional, sparse, text

WILD_TYPE = declare(
    "wild_type",
    "One row, in a study of variants: the sequence that they are variants of.",
    "sequence",
    text("sequence", "Its letters. For coding sequences, it is the protein."),
    flag("given", "Whether it was given. Otherwise it is the variants' consensus."),
)
MUTATIONS = declare(
    "mutations",
    "One row per variant and position at which it differs from the wild type.",
    "gene_id position",
    GENE,
    count("position", "The position in the wild type, from 1."),
    text("wild_type", "The wild type's letter."),
    text("mutant", "The variant's letter."),
)
ALIGNMENTS = declare(
    "alignments",
    "One row per ordered pair of relatives, with the rule that linked them.",
    "query target",
    text("query", "The query's gene_id."),
    text("target", "The target's gene_id."),
    number("evalue", "Against the whole cohort. It can be large unless method is the aligner."),
    number("bits", "Bit score."),
    *optional(
        number("identity", "Identical columns over all columns; NULL where no edge is possible."),
        number("query_coverage", "Aligned span over the query's length."),
        number("target_coverage", "Aligned span over the target's length."),
    ),
    *sparse(
        text(
            "method",
            "The first rule that links them: the aligner, repeats, edits, stretch; or position.",
        )
    ),
)
SHARED_STRETCHES = declare(
    "shared_stretches",
    "One row per stretch that nearly all sequences have, and that makes no relatives.",
    "stretch",
    text("stretch", "Its letters, such as those of an adapter or a tag."),
)
HOMOLOGY_EDGES = declare(
    "homology_edges",
    "One row per setting and undirected edge. One's own groups link each gene to the next.",
    "setting gene_a gene_b",
    text("setting", "The setting that keeps these genes together."),
    text("gene_a", "The smaller gene_id."),
    text("gene_b", "The larger gene_id."),
)
HOMOLOGY_COMPONENTS = declare(
    "homology_components",
    "One row per gene and grouping: its connected component. grouped is always there.",
    "setting gene_id",
    text("setting", "The setting that keeps these genes together."),
    GENE,
    COMPONENT,
)
HOMOLOGY_DIAGNOSTICS = declare(
    "homology_diagnostics",
    "One row per identity threshold: the graph that it would give (the paper's Table S2).",
    "min_identity",
    *optional(number("min_identity", "The threshold; NULL for given edges.")),
    count("edges", "Undirected edges."),
    count("components", "Connected components."),
    count("singletons", "Components of one gene."),
    count("mixed_label", "Components with both classes."),
    count("largest", "Genes in the largest component."),
)
SPLITS = declare(
    "splits",
    "One row per gene and outer fold that uses it: the folds of every model that reads no region.",
    f"{IN_FOLD} gene_id",
    *FOLD,
    GENE,
    LABEL,
    COMPONENT,
    text("role", "train or test."),
    *optional(INNER_FOLD),
    *sparse(
        Column(
            "cut_relatives",
            "VARCHAR[]",
            "Where a component was cut: the genes of other pieces that this one aligns with.",
        ),
        Column(
            "cut_positions",
            "BIGINT[]",
            "In position folds: the variant's mutated positions that other pieces have too.",
        ),
    ),
)
DROPPED_GENES = declare(
    "dropped_genes",
    "One row per gene and fit of splits that may not train on it, as it scores a relative.",
    f"{IN_FOLD} inner_fold gene_id",
    *FOLD,
    *optional(count("inner_fold", "The inner fit; NULL for every fit of the outer fold.")),
    GENE,
    *optional(text("relative", "A scored gene that it aligns with, unless that left the subset.")),
)
REGION_SPLITS = declare(
    "region_splits",
    "As splits, for models that read promoters or genomic regions: genes that overlap are joined.",
    " ".join(SPLITS.key),
    *SPLITS.own_columns,
)
OMITTED_SETTINGS = declare(
    "omitted_settings",
    "One row per setting whose folds cannot be drawn, in a study that goes on without it.",
    "setting",
    SETTING,
    text("reason", "Why there can be none."),
)
SPLIT_DIAGNOSTICS = declare(
    "split_diagnostics",
    "One row per arm: the homology edges that cross its outer folds, and its largest component.",
    "setting subset repeat",
    *ARM,
    count("edges", "The grouped setting's edges among the arm's genes."),
    count("crossing_edges", "Those between a test gene and a gene that trains its fold."),
    count("components", "Units that the folds keep whole; genes, if stratified."),
    count("largest_component", "Genes in the largest."),
    number("largest_share", "Its share of the outer fold that tests it."),
)
