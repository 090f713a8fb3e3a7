"""The columns that several tables share."""

from cgassets.tables.schema import Column, by_class, count, number, optional, sparse, text

GENE = text("gene_id", "ncbigene:ID, else ensembl:ID, else the user's own id, else symbol:SYMBOL.")
SYMBOL = Column("symbol", "VARCHAR", "The symbol shown for the gene.", nullable=True)
LABEL = text("label", "The gene's class, or its number as text.")
MODEL = text("model", "The model's name.")
INPUT = text("input", "cds, protein, dna, promoter or genomic.")
REGION = count("region", "The region's number within the gene's input, from 0.")
SETTING = text(
    "setting", "stratified, grouped, domain, position, published, or the user's own groups."
)
SUBSET = text("subset", "The genes evaluated: all, paired, consensus or budget.")
ARM = (SETTING, SUBSET, count("repeat", "0 is the paper's."))
FOLD = (*ARM, count("fold", "The outer fold, from 0."))
INNER_FOLD = count("inner_fold", "The inner fold, from 0; NULL for an outer-test gene or a refit.")
COMPONENT = text("component", "homology: and a hash of the component's members.")
# Each target fills its own of these, and leaves the others NULL.
PROBABILITY, CALIBRATED, THRESHOLD, PREDICTED = optional(
    number("probability", "Two classes: the positive one's probability, not calibrated."),
    number("calibrated_probability", "The same, calibrated on the inner predictions."),
    number("threshold", "Two classes: the lowest probability that is called positive."),
    text("predicted", "The class that is called."),
)
OTHER_OUTPUTS = sparse(
    by_class("probabilities", "More classes: each one's probability, not calibrated."),
    number("predicted_value", "Numbers: the prediction."),
)
OTHER_PREDICTIONS = OTHER_OUTPUTS + sparse(
    by_class("calibrated_probabilities", "More classes: calibrated on the inner predictions.")
)
LEARNED = (
    THRESHOLD,
    *optional(
        number("calibration_slope", "The calibrated logit is slope x logit + intercept."),
        number("calibration_intercept", "Two classes: that intercept."),
    ),
    *sparse(
        by_class("thresholds", "More classes: the highest probability / threshold is called."),
        by_class("calibration_intercepts", "More classes: the intercepts, for log probabilities."),
    ),
)
READS = text("subset", "all for the whole input, or budget for its cut in budget_regions.")
CLOSEST = optional(
    text("hit_gene_id", "The training gene that aligns best; NULL if none is a hit."),
    text("hit_label", "That gene's label."),
    number("bits", "The alignment's bit score."),
    number("evalue", "Its E-value."),
)
POOLED_SCORE = (
    count("genes", "Genes scored."),
    *optional(count("positives", "Two classes: how many of them are positive.")),
    text("metric", "As in summary. Only the primary one is taken fold by fold, where it can be."),
    *optional(
        number("estimate", "NULL if a class has fewer than ten of them, or numbers twenty."),
        number("low", "Bootstrap interval, conditional on the fits, if the genes support one."),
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
    text("metric", "mean_fold_balanced_accuracy or mean_fold_spearman is primary. No percent."),
    number("estimate", "The value on the observed genes."),
    *optional(
        number(
            "low", "Bootstrap interval, given the fits; NULL for counts, fold_sd, or too few units."
        ),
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
