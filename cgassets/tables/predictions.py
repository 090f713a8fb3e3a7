"""The final models, and the genes outside the cohort that they score."""

from cgassets.tables.columns import (
    CALIBRATED,
    CANDIDATE,
    CLOSEST,
    GENE,
    INPUT,
    LABEL,
    LEARNED,
    MODEL,
    OTHER_OUTPUTS,
    OTHER_PREDICTIONS,
    POOLED_SCORE,
    PREDICTED,
    PROBABILITY,
    REGION,
    SEQUENCE,
    SYMBOL,
)
from cgassets.tables.schema import Column, count, declare, number, optional, sparse, text

FINAL_MODELS = declare(
    "final_models",
    "One row per model: its fit on the whole cohort, which scores other genes.",
    "model",
    MODEL,
    text("setting", "The setting of the inner folds that selected it."),
    CANDIDATE,
    *LEARNED,
    count("genes", "Training genes."),
    *optional(text("checkpoint", "A non-linear model's safetensors file, relative to the home.")),
)
FINAL_WEIGHTS = declare(
    "final_weights",
    "One row per feature of a final model. A linear one's logit or value sums feature x weight.",
    "",
    MODEL,
    text(
        "feature", "Its name. The last row is the intercept; best_hit's is for a gene with no hit."
    ),
    *optional(
        number("weight", "Per unit of the feature, not standardized; NULL for trees."),
        number("fill", "What stands in for a missing value."),
    ),
    *sparse(
        number(
            "standardized_weight", "Per standard deviation of the feature; NULL for the intercept."
        ),
        text("class", "More classes: the one whose logit the row belongs to."),
        number("importance", "Trees: the feature's share of all that their splits gained."),
    ),
)
FINAL_INNER_PREDICTIONS = declare(
    "final_inner_predictions",
    "One row per gene: the evidence for a final model's threshold and calibration.",
    "model gene_id",
    MODEL,
    count("inner_fold", "The inner fold, from 0."),
    GENE,
    LABEL,
    PROBABILITY,
    *OTHER_OUTPUTS,
)
OF_A_FINAL_MODEL = (FINAL_MODELS, FINAL_WEIGHTS, FINAL_INNER_PREDICTIONS)
OUTSIDER = (
    GENE,
    SYMBOL,
    Column("names", "VARCHAR[]", "Every id and upper-cased symbol known for it."),
    *optional(text("not_scored", "Why no model scores it; NULL if they do.")),
    *CLOSEST,
)
SCORED = (PROBABILITY, CALIBRATED, PREDICTED, *OTHER_PREDICTIONS, *CLOSEST)
EXTERNAL_GENES = declare(
    "external_genes",
    "One row per gene to which the external sources give one label.",
    "gene_id",
    *OUTSIDER,
    LABEL,
)
SET_ASIDE_GENES = declare(
    "set_aside_genes",
    "One row per dual-role, unresolved or unannotated gene.",
    "gene_id",
    *OUTSIDER,
    text("status", "As in cohort."),
)
OUTSIDE_SEQUENCES = declare(
    "outside_sequences",
    "One row per sequence of an external or set-aside gene.",
    "origin gene_id input region",
    text("origin", "external_genes or set_aside_genes."),
    GENE,
    INPUT,
    REGION,
    SEQUENCE,
)
EXTERNAL_PREDICTIONS = declare(
    "external_predictions",
    "One row per model and external gene outside the cohort: the final model's prediction.",
    "model gene_id",
    MODEL,
    GENE,
    SYMBOL,
    LABEL,
    *SCORED,
)
SET_ASIDE_PREDICTIONS = declare(
    "set_aside_predictions",
    "One row per model and set-aside gene. A predicted role is a hypothesis.",
    "model gene_id",
    MODEL,
    GENE,
    SYMBOL,
    text("status", "As in cohort."),
    *SCORED,
)
EXTERNAL_SUMMARY = declare(
    "external_summary",
    "One row per model and metric, for all external genes and for those with no homolog.",
    "model part metric",
    MODEL,
    text("part", "all, or no_homolog: those that align with no gene of the cohort."),
    *POOLED_SCORE,
)
