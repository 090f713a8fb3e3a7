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
SETTING = text("setting", "stratified, grouped, domain, or the name of the user's own groups.")
SUBSET = text("subset", "The genes evaluated: all, paired, consensus or budget.")
ARM = (SETTING, SUBSET, count("repeat", "0 is the paper's."))
FOLD = (*ARM, count("fold", "The outer fold, from 0."))
INNER_FOLD = count("inner_fold", "The inner fold, from 0; NULL for an outer-test gene or a refit.")
COMPONENT = text("component", "homology: and a hash of the component's members.")
PROBABILITY = number("probability", "Probability of the positive class; not calibrated.")
CALIBRATED = number("calibrated_probability", "The same, calibrated on the inner predictions.")
THRESHOLD = number("threshold", "Chosen on the training genes alone; 0.5 for the prior.")
PREDICTED = text("predicted", "The positive class where probability >= threshold.")
CALIBRATION = (
    number("calibration_slope", "The calibrated logit is slope x logit + intercept."),
    number("calibration_intercept", "See calibration_slope."),
)
READS = text("subset", "all for the whole input, or budget for its cut in budget_regions.")
CLOSEST = optional(
    text("hit_gene_id", "The training gene that aligns best; NULL if none does significantly."),
    text("hit_label", "That gene's class."),
    number("bits", "The alignment's bit score."),
    number("evalue", "Its E-value."),
)
POOLED_SCORE = (
    count("genes", "Genes scored."),
    count("positives", "How many of them are positive."),
    text("metric", "balanced_accuracy or auroc, over these genes together."),
    *optional(
        number("estimate", "NULL if the genes lack a class."),
        number("low", "Bootstrap interval, conditional on the fits."),
        number("high", "Its upper end."),
    ),
)
PAIR = (text("model_a", "The first model."), text("model_b", "The model subtracted."))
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
BUDGET_REGIONS = _table(
    "budget_regions",
    "One row per input of a gene in the subset budget: the equal stretch that models read of it.",
    "gene_id input",
    GENE,
    INPUT,
    count("region", "The promoter or genomic region that it is; 0 for a CDS."),
    count("start", "Its 0-based start within that region or CDS."),
    SEQUENCE,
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
    "One row per setting and undirected edge. One's own groups link each gene to the next.",
    "setting gene_a gene_b",
    text("setting", "The setting that keeps these genes together."),
    text("gene_a", "The smaller gene_id."),
    text("gene_b", "The larger gene_id."),
)
HOMOLOGY_COMPONENTS = _table(
    "homology_components",
    "One row per gene and grouping: its connected component. grouped is always there.",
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
    "One row per arm: the homology edges that cross its outer folds, and its largest component.",
    "setting subset repeat",
    *ARM,
    count("edges", "The grouped setting's edges among the arm's genes."),
    count("crossing_edges", "Those across outer folds."),
    count("components", "Units that the folds keep whole; genes, if stratified."),
    count("largest_component", "Genes in the largest."),
    number("largest_share", "Its share of the outer fold that tests it."),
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
    READS,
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
    "One row per gene and candidate layer: a frozen encoder's mean vector, shared by all folds.",
    "model layer gene_id",
    MODEL,
    READS,
    count("layer", "The layer's number; 0 is the input embedding."),
    GENE,
    Column("vector", "FLOAT[]", "Window means, weighted by length."),
    *optional(
        number("seconds", "Its share of the time that embedding took, when first done."),
        count("peak_memory_bytes", "As in fits."),
        *DEVICE,
        volatile=True,
    ),
)
FEATURES = _table(
    "features",
    "One row per gene: its numbers in the user's own table.",
    "model gene_id",
    MODEL,
    GENE,
    Column("vector", "DOUBLE[]", "In the order of feature_columns; NULL where one is missing."),
)
FEATURE_COLUMNS = _table(
    "feature_columns",
    "One row per column that a model takes from the user's own table.",
    "model position",
    MODEL,
    count("position", "Its place in the vector, from 0."),
    text("name", "Its heading."),
    count("missing", "Retained genes without a value."),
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
    CALIBRATED,
    THRESHOLD,
    PREDICTED,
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
    *CALIBRATION,
    count("test_positives", "Positive outer-test genes."),
    count("test_negatives", "Negative outer-test genes."),
    number("balanced_accuracy", "On the outer-test genes."),
)
PERMUTATIONS = _table(
    "permutations",
    "One row per outer fold and shuffle of the labels: the nested procedure's score on it.",
    f"model {IN_FOLD} permutation",
    MODEL,
    *FOLD,
    count("permutation", "The shuffle, from 0."),
    number("balanced_accuracy", "On the outer-test genes' shuffled labels."),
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
    *PAIR,
    *ARM,
    *INTERVAL,
)
VERDICTS = _table(
    "verdicts",
    "One row per ordered pair of models that scored the same genes: is the first one better?",
    "model_a model_b setting subset",
    *PAIR,
    SETTING,
    SUBSET,
    text("verdict", "better, worse, equivalent or undecided."),
    number("difference", "In balanced accuracy, averaged over all folds and repeats."),
    number("low", "Interval that allows for overlapping training sets and for all the pairs."),
    number("high", "Its upper end."),
    number("p_value", "Two-sided, of the corrected t-test for this pair alone."),
    number("p_adjusted", "The same, times the number of pairs."),
    number("margin", "Equivalent means that the interval lies within this of 0."),
    count("pairs", "Unordered pairs in this setting and subset."),
    count("folds", "Outer folds over all repeats."),
)
PERMUTATION_TESTS = _table(
    "permutation_tests",
    "One row per tested model and setting, on all genes in repeat 0: is it above chance?",
    "model setting subset repeat",
    MODEL,
    *ARM,
    number("estimate", "The mean outer-fold balanced accuracy."),
    number("null_mean", "Its mean with shuffled labels."),
    count("permutations", "Shuffles."),
    number("p_value", "(1 + shuffles that score as high) / (1 + shuffles)."),
    number("p_adjusted", "The same against each shuffle's best score among the tested models."),
    flag("above_chance", "Whether p_adjusted is at most alpha."),
)
RELIABILITY = _table(
    "reliability",
    "One row per range of predicted probability that holds a gene: the reliability curves.",
    "model setting subset repeat calibrated bin",
    MODEL,
    *ARM,
    flag("calibrated", "Whether the curve is of calibrated_probability."),
    count("bin", "The range, from 0."),
    count("genes", "Outer-test genes in it."),
    number("mean_probability", "Their mean probability."),
    number("positive_share", "The share of them that is positive."),
)
LEAKAGE = _table(
    "leakage",
    "One row per outer-test gene: its closest relative among that fold's training genes.",
    f"{IN_FOLD} gene_id",
    *FOLD,
    GENE,
    LABEL,
    *CLOSEST,
)
LEAKAGE_SCORES = _table(
    "leakage_scores",
    "One row per model, arm and metric, for the test genes with a training hit and those without.",
    "model setting subset repeat has_hit metric",
    MODEL,
    *ARM,
    flag("has_hit", "Whether these genes align with a training gene."),
    *POOLED_SCORE,
)
FINAL_MODELS = _table(
    "final_models",
    "One row per model: its fit on the whole cohort, which scores other genes.",
    "model",
    MODEL,
    text("setting", "The setting of the inner folds that selected it."),
    CANDIDATE,
    THRESHOLD,
    *CALIBRATION,
    count("genes", "Training genes."),
    *optional(text("checkpoint", "A neural model's safetensors file, relative to the home.")),
)
FINAL_WEIGHTS = _table(
    "final_weights",
    "One row per feature of a final model: its logit is the sum of feature x weight.",
    "",
    MODEL,
    text(
        "feature", "Its name. The last row is the intercept; best_hit's is for a gene with no hit."
    ),
    number("weight", "Per unit of the feature, not standardized."),
    number("fill", "What stands in for a missing value."),
)
FINAL_INNER_PREDICTIONS = _table(
    "final_inner_predictions",
    "One row per gene: the evidence for a final model's threshold and calibration.",
    "model gene_id",
    MODEL,
    count("inner_fold", "The inner fold, from 0."),
    GENE,
    LABEL,
    PROBABILITY,
)
OUTSIDER = (
    GENE,
    SYMBOL,
    Column("names", "VARCHAR[]", "Every id and upper-cased symbol known for it."),
    *optional(text("not_scored", "Why no model scores it; NULL if they do.")),
    *CLOSEST,
)
SCORED = (PROBABILITY, CALIBRATED, PREDICTED, *CLOSEST)
EXTERNAL_GENES = _table(
    "external_genes",
    "One row per gene to which the external sources give one class.",
    "gene_id",
    *OUTSIDER,
    LABEL,
)
SET_ASIDE_GENES = _table(
    "set_aside_genes",
    "One row per dual-role, unresolved or unannotated gene.",
    "gene_id",
    *OUTSIDER,
    text("status", "As in cohort."),
)
OUTSIDE_SEQUENCES = _table(
    "outside_sequences",
    "One row per sequence of an external or set-aside gene.",
    "origin gene_id input region",
    text("origin", "external_genes or set_aside_genes."),
    GENE,
    INPUT,
    REGION,
    SEQUENCE,
)
EXTERNAL_PREDICTIONS = _table(
    "external_predictions",
    "One row per model and external gene outside the cohort: the final model's prediction.",
    "model gene_id",
    MODEL,
    GENE,
    SYMBOL,
    LABEL,
    *SCORED,
)
SET_ASIDE_PREDICTIONS = _table(
    "set_aside_predictions",
    "One row per model and set-aside gene. A predicted role is a hypothesis.",
    "model gene_id",
    MODEL,
    GENE,
    SYMBOL,
    text("status", "As in cohort."),
    *SCORED,
)
EXTERNAL_SUMMARY = _table(
    "external_summary",
    "One row per model and metric, for all external genes and for those with no homolog.",
    "model part metric",
    MODEL,
    text("part", "all, or no_homolog: those that align with no gene of the cohort."),
    *POOLED_SCORE,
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
REPORT = _table(
    "report",
    "One row per file of the study's report.",
    "file",
    text("file", "Relative to the home."),
    text("sha256", "SHA-256 of its bytes."),
)
