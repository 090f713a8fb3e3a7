"""Each table's schema and meaning, once. Parquet, checks, the UI, SQL and the docs all read it."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Column:
    name: str
    type: str  # as DuckDB spells it
    meaning: str
    nullable: bool = False
    volatile: bool = False  # differs between equal runs, so it is no part of the content hash


@dataclass(frozen=True)
class Table:
    name: str
    meaning: str
    own_columns: tuple[Column, ...]
    key: tuple[str, ...]

    @property
    def columns(self) -> tuple[Column, ...]:
        return (text("study", "The study's name."), *self.own_columns)


ALL: dict[str, Table] = {}


def _table(name: str, meaning: str, key: str, *columns: Column) -> Table:
    ALL[name] = Table(name, meaning, columns, tuple(key.split()))
    return ALL[name]


def text(name: str, meaning: str) -> Column:
    return Column(name, "VARCHAR", meaning)


def count(name: str, meaning: str) -> Column:
    return Column(name, "BIGINT", meaning)


def number(name: str, meaning: str) -> Column:
    return Column(name, "DOUBLE", meaning)


def flag(name: str, meaning: str) -> Column:
    return Column(name, "BOOLEAN", meaning)


def optional(*columns: Column, volatile: bool = False) -> list[Column]:
    return [replace(column, nullable=True, volatile=volatile) for column in columns]


GENE = text("gene_id", "ncbigene:ID, else ensembl:ID, else the user's own id, else symbol:SYMBOL.")
SYMBOL = Column("symbol", "VARCHAR", "The symbol shown for the gene.", nullable=True)
LABEL = text("label", "The gene's class.")
MODEL = text("model", "The model's name.")
INPUT = text("input", "cds, protein, promoter or genomic.")
REGION = count("region", "The region's number within the gene's input, from 0.")
SETTING = text("setting", "stratified, or grouped by homology.")
ARM = (SETTING, text("subset", "The genes evaluated: all."), count("repeat", "0 is the paper's."))
FOLD = (*ARM, count("fold", "The outer fold, from 0."))
INNER_FOLD = count("inner_fold", "The inner fold, from 0; NULL for an outer-test gene or a refit.")
COMPONENT = text("component", "homology: and a hash of the component's members.")
PROBABILITY = number("probability", "Probability of the positive class; not calibrated.")
THRESHOLD = number("threshold", "Chosen on the inner predictions; 0.5 for the prior.")
CANDIDATE = text("candidate", "A setting that was tried, such as C=0.1 or epochs=2.")
SPAN = (count("start", "0-based start."), count("stop", "Exclusive end."))
PLACE = (text("chrom", "Chromosome, without chr."), *SPAN, text("strand", "+ or -."))
WEIGHT = number("weight", "The window's share of its gene; a gene's weights sum to 1.")
SEQUENCE = text("sequence", "Upper case, in the gene's orientation.")
SHA256 = text("sha256", "SHA-256 of the sequence.")
DEVICE = (text("device", "Where it ran."), text("precision", "The arithmetic's precision."))
INTERVAL = (
    text("metric", "mean_fold_balanced_accuracy is primary. Metrics are fractions."),
    number("estimate", "The value on the observed genes."),
    *optional(
        number("low", "Bootstrap interval, conditional on the fits; NULL for counts and fold_sd."),
        number("high", "Its upper end."),
    ),
)
SEQUENCE_COLUMNS = (
    GENE,
    SYMBOL,
    text("transcript_id", "The selected transcript, or the FASTA header's first word."),
    count("length", "Bases with the stop codon, or residues without it."),
    SEQUENCE,
    SHA256,
)
IDS = optional(text("entrez_id", "NCBI gene id."), text("ensembl_id", "Unversioned gene id."))
IN_FOLD = "setting subset repeat fold"

LABEL_SOURCES = _table(
    "label_sources",
    "One row per label file.",
    "source",
    text("source", "The source's name."),
    text("format", "Its layout."),
    text("sha256", "SHA-256 of the file's bytes."),
    count("records", "Rows read."),
)
LABEL_RECORDS = _table(
    "label_records",
    "One row per row of a label file, as parsed and as written.",
    "source row",
    text("source", "The source's name."),
    count("row", "The line of the file, from 1."),
    SYMBOL,
    *optional(GENE),
    *IDS,
    *optional(text("own_id", "An id of the user's own.")),
    text("role", "A class name, or else the annotation."),
    text("annotation", "exclusive, dual, none or unresolved."),
    *optional(text("note", "Why the row gives no exclusive role.")),
    flag("needs_id", "Whether the source must give a stable id."),
    text("raw", "The whole row as JSON."),
)
COHORT = _table(
    "cohort",
    "One row per identity group: the records that share a symbol or an id.",
    "group_id",
    text("group_id", "group: and a hash of the group's names."),
    GENE,
    SYMBOL,
    *IDS,
    Column("names", "VARCHAR[]", "Every id and upper-cased symbol that the records give."),
    *optional(text("label", "The class, if the gene is eligible.")),
    text("status", "eligible, dual, unresolved or unannotated."),
    text("reason", "Why it has that status."),
    text("support", "The sources that give the label, joined by +."),
    flag("consensus", "Whether every source gives the label."),
)
EXCLUSIONS = _table(
    "exclusions",
    "One row per gene lost at any stage. Stages promoter and genomic lose it for that input only.",
    "",
    GENE,
    SYMBOL,
    text("stage", "labels, reference, quality, promoter or genomic."),
    text("reason", "Why."),
)
TRANSCRIPTS = _table(
    "transcripts",
    "One row per candidate transcript of an eligible gene, before quality control.",
    "gene_id transcript_id",
    GENE,
    SYMBOL,
    text("transcript_id", "Versioned id, or the FASTA header's first word."),
    flag("selected", "Whether the transcript policy chose it."),
    *optional(
        text("locus_id", "The versioned Ensembl gene."),
        *PLACE,
        count("gene_start", "0-based start of the gene."),
        count("gene_stop", "Exclusive end of the gene."),
        flag("mane_select", "Tagged MANE Select."),
        flag("canonical", "Tagged Ensembl Canonical."),
        count("translation_length", "Annotated residues, without the stop."),
        text("cds", "The spliced coding sequence, if selected."),
        text("protein", "The reference's own translation, if it has one."),
    ),
)
CDS = _table("cds", "One row per retained gene: its coding sequence.", "gene_id", *SEQUENCE_COLUMNS)
PROTEINS = _table(
    "proteins", "One row per retained gene: its protein.", "gene_id", *SEQUENCE_COLUMNS
)
FLAGS = _table(
    "flags",
    "One row per oddity of a retained gene. A flag excludes nothing.",
    "gene_id flag",
    GENE,
    text(
        "flag",
        "non_atg_start, no_terminal_stop, internal_stop, identical_cds or partial_self_alignment.",
    ),
    text("detail", "What was seen."),
)
REGIONS = _table(
    "regions",
    "One row per promoter or sampled genomic region.",
    "gene_id input region",
    GENE,
    SYMBOL,
    INPUT,
    REGION,
    *PLACE,
    SEQUENCE,
    SHA256,
)
WINDOWS = _table(
    "windows",
    "One row per model window; together they cover each base or residue exactly once.",
    "gene_id input region max_length start",
    GENE,
    INPUT,
    REGION,
    count("max_length", "The limit for which the windows were cut."),
    *SPAN,
    WEIGHT,
)
ALIGNMENTS = _table(
    "alignments",
    "One row per ordered pair of proteins that align significantly.",
    "query target",
    text("query", "The query's gene_id."),
    text("target", "The target's gene_id."),
    number("evalue", "Against all of the study's proteins."),
    number("bits", "Bit score."),
    *optional(
        number("identity", "Identical columns over all columns; NULL where no edge is possible."),
        number("query_coverage", "Aligned span over the query's length."),
        number("target_coverage", "Aligned span over the target's length."),
    ),
)
HOMOLOGY_EDGES = _table(
    "homology_edges",
    "One row per undirected edge between related genes.",
    "setting gene_a gene_b",
    text("setting", "The setting that keeps these genes together."),
    text("gene_a", "The smaller gene_id."),
    text("gene_b", "The larger gene_id."),
)
HOMOLOGY_COMPONENTS = _table(
    "homology_components",
    "One row per gene: its connected component in the homology graph.",
    "setting gene_id",
    text("setting", "The setting that keeps these genes together."),
    GENE,
    COMPONENT,
)
HOMOLOGY_DIAGNOSTICS = _table(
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
SPLITS = _table(
    "splits",
    "One row per gene and outer fold: the split manifest that every model shares.",
    f"{IN_FOLD} gene_id",
    *FOLD,
    GENE,
    LABEL,
    COMPONENT,
    text("role", "train or test."),
    *optional(INNER_FOLD),
)
SPLIT_DIAGNOSTICS = _table(
    "split_diagnostics",
    "One row per arm: how many homology edges join genes of different outer folds.",
    "setting subset repeat",
    *ARM,
    count("edges", "All edges."),
    count("crossing_edges", "Edges across outer folds."),
)
CHECKPOINTS = _table(
    "checkpoints",
    "One row per file of a model's pretrained encoder.",
    "model file",
    MODEL,
    *optional(
        text("repository", "The Hub id; NULL for a folder."),
        text("revision", "The Hub commit; NULL for a folder."),
    ),
    text("file", "The file's name."),
    text("sha256", "SHA-256 of its bytes."),
)
TOKENS = _table(
    "tokens",
    "One row per window of an encoder: exactly what it reads.",
    "model gene_id region start",
    MODEL,
    GENE,
    REGION,
    *SPAN,
    WEIGHT,
    Column("ids", "INTEGER[]", "Token ids, special tokens included."),
    count("real_start", "Index of the first token that is not special."),
    count("real_stop", "Index after the last one."),
)
EMBEDDINGS = _table(
    "embeddings",
    "One row per gene: a frozen encoder's mean vector, shared by all folds.",
    "model gene_id",
    MODEL,
    GENE,
    Column("vector", "FLOAT[]", "Window means, weighted by length."),
    *optional(*DEVICE, volatile=True),
)
FOLD_PREDICTIONS = _table(
    "fold_predictions",
    "One row per outer-test gene: the prediction of a model that never saw its label.",
    f"model {IN_FOLD} gene_id",
    MODEL,
    *FOLD,
    GENE,
    LABEL,
    PROBABILITY,
    THRESHOLD,
    text("predicted", "The positive class where probability >= threshold."),
)
INNER_PREDICTIONS = _table(
    "inner_predictions",
    "One row per outer-training gene and candidate: the evidence for selection and threshold.",
    f"model {IN_FOLD} candidate gene_id",
    MODEL,
    *FOLD,
    INNER_FOLD,
    CANDIDATE,
    flag("selected", "Whether the threshold was chosen on this row."),
    GENE,
    LABEL,
    PROBABILITY,
)
FITS = _table(
    "fits",
    "One row per fit, inner or refit.",
    f"model {IN_FOLD} inner_fold candidate",
    MODEL,
    *FOLD,
    *optional(INNER_FOLD),
    CANDIDATE,
    count("positives", "Positive training genes."),
    count("negatives", "Negative training genes."),
    number("positive_weight", "Class weight: genes / (2 x positives)."),
    number("negative_weight", "Class weight: genes / (2 x negatives)."),
    text("genes_sha256", "SHA-256 of the training gene ids, sorted and joined by newlines."),
    *optional(
        count("seed", "A neural fit's seed."),
        text("encoder_sha256_before", "Hash of the encoder's tensors before a neural fit."),
        text("encoder_sha256_after", "The same after it."),
        text("checkpoint", "A neural refit's safetensors file, relative to the home."),
    ),
    *optional(
        count("iterations", "Newton or optimizer steps."),
        number("seconds", "Wall-clock time."),
        count("peak_memory_bytes", "On CUDA, the fit's peak; on a CPU, the process's so far."),
        *DEVICE,
        volatile=True,
    ),
)
FOLD_SCORES = _table(
    "fold_scores",
    "One row per model and outer fold: what was selected, and how it scored (Tables S1 and S5).",
    f"model {IN_FOLD}",
    MODEL,
    *FOLD,
    text("candidate", "What was refitted."),
    THRESHOLD,
    count("test_positives", "Positive outer-test genes."),
    count("test_negatives", "Negative outer-test genes."),
    number("balanced_accuracy", "On the outer-test genes."),
)
SUMMARY = _table(
    "summary",
    "One row per model, arm and metric, for the models whose folds are all current.",
    "model setting subset repeat metric",
    MODEL,
    *ARM,
    *INTERVAL,
    count("genes", "Genes scored."),
    flag("synthetic", "Whether the study is marked as made up."),
)
COMPARISONS = _table(
    "comparisons",
    "One row per metric and pair of models that scored the same genes: the first minus the second.",
    "model_a model_b setting subset repeat metric",
    text("model_a", "The first model."),
    text("model_b", "The model subtracted."),
    *ARM,
    *INTERVAL,
)
PAPER_COMPARISON = _table(
    "paper_comparison",
    "One row per figure that the paper prints, beside this study's.",
    "paper_table figure",
    text("paper_table", "Where the paper prints it."),
    text("figure", "What it is."),
    text("published", "As printed."),
    *optional(
        number("observed", "This study's, on the paper's scale; NULL if it has none."),
        flag("agrees", "Whether it rounds to the printed digits."),
    ),
)
MANIFEST = _table(
    "manifest",
    "One row per source, artifact and software version behind the summary.",
    "kind name value",
    text("kind", "source, artifact, software or pending (a model that the summary lacks)."),
    text("name", "What it is."),
    text("value", "Its SHA-256 or version."),
    text("identity", "One SHA-256 over the sources, artifacts and software."),
)
