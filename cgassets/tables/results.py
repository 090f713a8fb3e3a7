"""What sums up all models and folds."""

from cgassets.tables.columns import (
    ARM,
    CLOSEST,
    FOLD,
    GENE,
    IN_FOLD,
    INTERVAL,
    LABEL,
    MODEL,
    PAIR,
    POOLED_SCORE,
    SETTING,
    SUBSET,
)
from cgassets.tables.schema import Column, count, declare, flag, number, optional, sparse, text

SUMMARY = declare(
    "summary",
    "One row per model, arm and metric, for the models whose folds are all current.",
    "model setting subset repeat metric",
    MODEL,
    *ARM,
    *INTERVAL,
    count("genes", "Genes scored."),
    flag("synthetic", "Whether the study is made up, or the model has random weights."),
)
COMPARISONS = declare(
    "comparisons",
    "One row per metric and pair of models with the same genes and folds: first minus second.",
    "model_a model_b setting subset repeat metric",
    *PAIR,
    *ARM,
    *INTERVAL,
)
FEATURE_LEAKS = declare(
    "feature_leaks",
    "One row per way in which a model's table of features gives the label away.",
    "",
    MODEL,
    text("reason", "The column that is the label, or the gaps that follow it."),
    Column("fair_genes", "VARCHAR[]", "The genes that it spares. A yes must hold on them too."),
)
ANSWERS = declare(
    "answers",
    "One row per setting and model of the user's: does it beat every baseline?",
    "setting model",
    SETTING,
    MODEL,
    text("answer", "yes, no (a lead beyond the margin is ruled out) or undecided."),
    text("rival", "The baseline that decides it: the strongest that gives this answer."),
    *optional(
        number("difference", "score minus rival_score; NULL if they share too few genes."),
        number("low", "Above 0 for a yes. NULL if components are too few, or a leak is at fault."),
        number("high", "Below the margin for a no."),
        count("genes_needed", "If undecided, about how many genes would decide this difference."),
        text("reason", "The leak that withholds a yes, or why no test is possible."),
        number("score", "The model's primary metric, averaged over all folds and repeats."),
        number("rival_score", "The rival's, on the same genes."),
        number("p_value", "One-sided, the largest over the baselines, for this model alone."),
    ),
    count("genes", "Genes that both the model and the rival scored."),
    *sparse(
        text("metric", "auroc for scores that came with no threshold; else NULL, the primary.")
    ),
    flag("in_headline", "Whether the model is one of [verdicts] models."),
)
UNRELATED_ANSWERS = declare(
    "unrelated_answers",
    "As answers, for the published split's test genes that have no relative in training.",
    " ".join(ANSWERS.key),
    *ANSWERS.own_columns,
)
VERDICTS = declare(
    "verdicts",
    "One row per ordered pair of models with the same genes and folds: is the first better?",
    "model_a model_b setting subset",
    *PAIR,
    SETTING,
    SUBSET,
    text("verdict", "better, worse, equivalent or undecided."),
    number("difference", "In the primary metric, averaged over all folds and repeats."),
    *optional(
        number("low", "Interval that allows for all the pairs; NULL if components are too few."),
        number("high", "Its upper end."),
        number("p_value", "Two-sided, of the corrected t-test for this pair alone."),
        number("p_adjusted", "The same, times the number of pairs."),
    ),
    number("margin", "Equivalent means that the interval lies within this of 0."),
    count("pairs", "Unordered pairs in this setting and subset."),
    count("folds", "Outer folds over all repeats."),
)
PERMUTATION_TESTS = declare(
    "permutation_tests",
    "One row per tested model and setting, on all genes in repeat 0: is it above chance?",
    "model setting subset repeat",
    MODEL,
    *ARM,
    number("estimate", "The primary metric."),
    number("null_mean", "Its mean with shuffled labels."),
    count("permutations", "Shuffles."),
    number("p_value", "(1 + shuffles that score as high) / (1 + shuffles)."),
    number("p_adjusted", "The same against each shuffle's best score among the tested models."),
    flag("above_chance", "Whether p_adjusted is at most alpha."),
)
RELIABILITY = declare(
    "reliability",
    "One row per range of predicted probability that holds a gene. Numbers have none.",
    "model setting subset repeat calibrated bin",
    MODEL,
    *ARM,
    flag("calibrated", "Whether the curve is of calibrated_probability."),
    count("bin", "The range, from 0."),
    count("genes", "Outer-test genes in it."),
    number("mean_probability", "Their mean probability; with more classes, of the likeliest."),
    number("positive_share", "The share of them that is positive, or of that class."),
)
LEAKAGE = declare(
    "leakage",
    "One row per outer-test gene: its closest relative among that fold's training genes.",
    f"{IN_FOLD} gene_id",
    *FOLD,
    GENE,
    LABEL,
    *CLOSEST,
    *optional(number("identity", "Identical columns over all columns of that alignment.")),
    flag("identical", "Whether a training gene has the very same sequence."),
    *sparse(flag("synonymous", "Whether one has its very protein, but none its coding sequence.")),
)
SIMILARITY_SCORES = declare(
    "similarity_scores",
    "One row per model, arm and metric, for the test genes by the identity of their closest hit.",
    "model setting subset repeat band metric",
    MODEL,
    *ARM,
    text("band", "The range of identities, such as 30-50%, or no hit."),
    *optional(number("lowest_identity", "Where the range starts; NULL for no hit.")),
    *POOLED_SCORE,
)
LEAKAGE_SCORES = declare(
    "leakage_scores",
    "One row per model, arm and metric, for the test genes with a training hit and those without.",
    "model setting subset repeat has_hit metric",
    MODEL,
    *ARM,
    flag("has_hit", "Whether these genes align with a training gene."),
    *POOLED_SCORE,
)
PUBLISHED_GENE_SCORES = declare(
    "published_gene_scores",
    "One row per model, arm and metric, on the published split's test genes alone.",
    "model setting subset repeat metric",
    MODEL,
    *ARM,
    *POOLED_SCORE,
)
PAPER_COMPARISON = declare(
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
MANIFEST = declare(
    "manifest",
    "One row per source, artifact and software version behind the summary.",
    "kind name value",
    text("kind", "source, artifact, software or pending (a model that the summary lacks)."),
    text("name", "What it is."),
    text("value", "Its SHA-256 or version."),
    text("identity", "One SHA-256 over the sources, artifacts and software."),
)
REPORT = declare(
    "report",
    "One row per file of the study's report.",
    "file",
    text("file", "Relative to the home."),
    text("sha256", "SHA-256 of its bytes."),
)
