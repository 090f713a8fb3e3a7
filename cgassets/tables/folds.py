"""What each model did in each outer fold."""

from cgassets.tables.columns import (
    CALIBRATED,
    CANDIDATE,
    DEVICE,
    FOLD,
    GENE,
    IN_FOLD,
    INNER_FOLD,
    LABEL,
    LEARNED,
    MODEL,
    OTHER_OUTPUTS,
    OTHER_PREDICTIONS,
    PREDICTED,
    PROBABILITY,
    THRESHOLD,
)
from cgassets.tables.schema import by_class, count, declare, flag, number, optional, sparse, text

FOLD_PREDICTIONS = declare(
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
    *OTHER_PREDICTIONS,
    *sparse(
        number("value", "Numbers: the true one."),
        flag("only_ranks", "True for scores that were made elsewhere and came with no threshold."),
    ),
)
INNER_PREDICTIONS = declare(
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
    *OTHER_OUTPUTS,
)
FITS = declare(
    "fits",
    "One row per fit, inner or refit.",
    f"model {IN_FOLD} inner_fold candidate",
    MODEL,
    *FOLD,
    *optional(INNER_FOLD),
    CANDIDATE,
    *optional(
        count("positives", "Two classes: positive training genes."),
        count("negatives", "Negative training genes."),
        number("positive_weight", "Class weight: genes / (2 x positives)."),
        number("negative_weight", "Class weight: genes / (2 x negatives)."),
    ),
    *sparse(
        count("genes", "More classes, or numbers: training genes."),
        by_class("class_weights", "More classes: genes / (classes x genes in the class)."),
        number("mean_value", "Numbers: the training genes' mean."),
    ),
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
FOLD_SCORES = declare(
    "fold_scores",
    "One row per model and outer fold: what was selected, and how it scored (Tables S1 and S5).",
    f"model {IN_FOLD}",
    MODEL,
    *FOLD,
    text("candidate", "What was refitted."),
    *LEARNED,
    *optional(
        count("test_positives", "Two classes: positive outer-test genes."),
        count("test_negatives", "Negative outer-test genes."),
        number("balanced_accuracy", "Classes: on the outer-test genes."),
    ),
    *sparse(
        count("test_genes", "More classes, or numbers: outer-test genes."),
        number("spearman", "Numbers: on the outer-test genes; 0 for a constant prediction."),
    ),
)
PERMUTATIONS = declare(
    "permutations",
    "One row per outer fold and shuffle of the labels: the nested procedure's score on it.",
    f"model {IN_FOLD} permutation",
    MODEL,
    *FOLD,
    count("permutation", "The shuffle, from 0."),
    *optional(number("balanced_accuracy", "Classes: on the outer-test genes' shuffled labels.")),
    *sparse(number("spearman", "Numbers: the same.")),
)
OF_A_FOLD = (FOLD_PREDICTIONS, INNER_PREDICTIONS, FITS, FOLD_SCORES)
