"""Ready views for the usual questions."""

from cgassets.tables import (
    ARM,
    GENE,
    LABEL,
    MODEL,
    SETTING,
    SUBSET,
    SYMBOL,
    Column,
    Table,
    count,
    flag,
    number,
    optional,
    text,
)

ANALYSIS_VIEWS: dict[Table, str] = {}


def _declare_view(name: str, meaning: str, query: str, *columns: Column) -> None:
    ANALYSIS_VIEWS[Table(name, meaning, columns, key=())] = query


_declare_view(
    "leaderboard",
    "One row per model and arm, the best first. A rank is a description, not a test.",
    """
    SELECT *, estimate AS score,
        if(metric = 'mean_fold_balanced_accuracy', estimate, NULL) AS balanced_accuracy,
        avg(estimate) OVER (PARTITION BY study, setting, subset, model) AS mean_score,
        rank() OVER (PARTITION BY study, setting, subset, repeat ORDER BY estimate DESC) AS rank
    FROM summary WHERE metric IN ('mean_fold_balanced_accuracy', 'mean_fold_spearman')
    ORDER BY study, setting, subset, repeat, rank, model
    """,
    *ARM,
    count("rank", "1 is the highest estimate."),
    MODEL,
    number("score", "The primary metric: the mean over this repeat's outer folds."),
    number("mean_score", "Its mean over the repeats, which the report and `answers` give."),
    text("metric", "Its name."),
    *optional(
        number("balanced_accuracy", "The score, if the labels are classes."),
        number("low", "Bootstrap interval, conditional on the fits; NULL if unsupported."),
        number("high", "Its upper end."),
    ),
    count("genes", "Genes scored."),
    flag("synthetic", "Whether the study is made up, or the model has random weights."),
)
_declare_view(
    "retained_genes",
    "One row per gene that has a label and a usable sequence.",
    """
    SELECT study, gene_id, symbol, 'protein' AS input, length FROM proteins
    UNION ALL SELECT study, gene_id, symbol, 'dna', length FROM dna
    """,
    GENE,
    SYMBOL,
    text("input", "protein or dna: the sequence by which its relatives are found."),
    count("length", "That sequence's length."),
)
_declare_view(
    "hardest_genes",
    "One row per gene, those that all models but the prior get wrong most often first.",
    """
    SELECT study, gene_id, symbol, label, count(*) AS predictions,
        sum((predicted <> label)::INTEGER)::BIGINT AS wrong, wrong / predictions AS error_rate,
        avg(abs(predicted_value - value)) AS mean_error
    FROM fold_predictions JOIN (FROM proteins UNION ALL FROM dna) USING (study, gene_id)
    WHERE model <> 'prior'
    GROUP BY study, gene_id, symbol, label
    ORDER BY study, error_rate DESC, mean_error DESC, gene_id
    """,
    GENE,
    SYMBOL,
    LABEL,
    count("predictions", "Over all models and arms."),
    *optional(
        count("wrong", "Classes: how many name another class."),
        number("error_rate", "Their share."),
        number("mean_error", "Numbers: how far off they are, on average."),
    ),
)
_declare_view(
    "ranked_errors",
    "One row per model, arm and test gene: that model's prediction, its worst errors first.",
    """
    SELECT study, model, setting, subset, repeat, gene_id, label, predicted, predicted_value,
        predicted <> label AS is_wrong,
        coalesce(
            calibrated_probabilities[predicted],
            if(probability >= threshold, calibrated_probability, 1 - calibrated_probability)
        ) AS chance,
        abs(predicted_value - value) AS error,
        row_number() OVER (
            PARTITION BY study, model, setting, subset, repeat
            ORDER BY coalesce(error, if(is_wrong, chance, -1 - chance)) DESC, gene_id
        ) AS rank
    FROM fold_predictions ORDER BY study, model, setting, subset, repeat, rank
    """,
    MODEL,
    *ARM,
    count("rank", "1 is the surest wrong call, or the number that is furthest off."),
    GENE,
    LABEL,
    *optional(
        text("predicted", "Classes: the one that is called."),
        number("chance", "Its calibrated probability."),
        flag("is_wrong", "Whether it is another class than the label."),
        number("predicted_value", "Numbers: the prediction."),
        number("error", "How far off it is."),
    ),
)
_declare_view(
    "best_tenth",
    "One row per model and arm, for numbers: how many of the highest tenth it ranks there too.",
    """
    SELECT study, model, setting, subset, repeat, count(*) AS best,
        count(*) FILTER (10 * guess < tested + 10) AS found, found / best AS share
    FROM (
        SELECT *, count(*) OVER in_fold AS tested,
            row_number() OVER (in_fold ORDER BY value DESC, gene_id) AS place,
            row_number() OVER (in_fold ORDER BY predicted_value DESC, md5(gene_id)) AS guess
        FROM fold_predictions WHERE value IS NOT NULL
        WINDOW in_fold AS (PARTITION BY study, model, setting, subset, repeat, fold)
    )
    WHERE 10 * place < tested + 10 GROUP BY study, model, setting, subset, repeat ORDER BY ALL
    """,
    MODEL,
    *ARM,
    count("best", "Genes in the highest tenth of their outer fold, rounded up."),
    count("found", "Those that are also in the highest tenth of that fold's predictions."),
    number("share", "Their share, which guessing would make 0.1."),
)
_declare_view(
    "leakage_recall",
    "One row per model, setting and class, for test genes with a training hit and those without.",
    """
    SELECT study, model, setting, p.label, hit_gene_id IS NOT NULL AS has_hit,
        count(DISTINCT gene_id) AS genes, avg((predicted = p.label)::INTEGER) AS recall
    FROM fold_predictions AS p JOIN leakage USING (study, setting, subset, repeat, gene_id)
    WHERE subset = 'all' AND predicted IS NOT NULL
    GROUP BY study, model, setting, p.label, has_hit ORDER BY ALL
    """,
    MODEL,
    SETTING,
    text("label", "The true class."),
    flag("has_hit", "Whether these genes have a relative in training."),
    count("genes", "Test genes for which that is so in some repeat."),
    number("recall", "The share of their predictions that is right, over all folds and repeats."),
)
_declare_view(
    "confusion",
    "One row per model, arm, true class and predicted class that occur together.",
    """
    SELECT study, model, setting, subset, repeat, label, predicted, count(*) AS genes,
        genes / sum(genes) OVER (PARTITION BY study, model, setting, subset, repeat, label) AS share
    FROM fold_predictions WHERE predicted IS NOT NULL
    GROUP BY study, model, setting, subset, repeat, label, predicted ORDER BY ALL
    """,
    MODEL,
    *ARM,
    text("label", "The true class."),
    text("predicted", "The class that was called."),
    count("genes", "Outer-test genes."),
    number("share", "Of that true class. Where the two classes are one, this is its recall."),
)
_declare_view(
    "attrition",
    "One row per stage and kind of reason: how many genes it lost.",
    r"""
    SELECT study, stage,
        trim(regexp_replace(regexp_extract(reason, '^[^:(]*'), '\b\d+\b', 'N', 'g')) AS cause,
        count(*) AS genes
    FROM exclusions GROUP BY study, stage, cause
    ORDER BY study, list_position(['labels', 'reference', 'quality'], stage), stage, genes DESC
    """,
    text("stage", "As in exclusions."),
    text("cause", "The reason, without its particulars."),
    count("genes", "Genes lost."),
)
_declare_view(
    "repeat_summary",
    "One row per model, setting, subset and metric: the spread between repeats, and the interval.",
    """
    SELECT study, model, setting, subset, metric, count(*) AS repeats, avg(estimate) AS mean,
        stddev_samp(estimate) AS sd, min(estimate) AS lowest, max(estimate) AS highest,
        if(count(low) = count(*), avg(low), NULL) AS low,
        if(count(high) = count(*), avg(high), NULL) AS high, max(genes) AS genes, synthetic
    FROM summary GROUP BY study, model, setting, subset, metric, synthetic
    ORDER BY study, setting, subset, metric, mean DESC, model
    """,
    MODEL,
    SETTING,
    SUBSET,
    text("metric", "As in summary."),
    count("repeats", "Repeats of the evaluation."),
    number("mean", "Of their estimates."),
    *optional(number("sd", "Their standard deviation; NULL for one repeat.")),
    number("lowest", "The lowest estimate."),
    number("highest", "The highest."),
    *optional(
        number("low", "The mean of the repeats' intervals' lower ends, if all have one."),
        number("high", "The same for their upper ends."),
    ),
    count("genes", "Genes scored."),
    flag("synthetic", "Whether the study is made up, or the model has random weights."),
)
_declare_view(
    "cost",
    "One row per model and device: what evaluating it took. Alignment is shared, and not counted.",
    """
    SELECT study, model, device, count(*) FILTER (is_fit) AS fits,
        string_agg(DISTINCT precision, ', ' ORDER BY precision) AS precision,
        coalesce(sum(w.seconds) FILTER (is_fit), 0) AS fit_seconds,
        coalesce(sum(w.seconds) FILTER (NOT is_fit), 0) AS embedding_seconds,
        fit_seconds + embedding_seconds AS seconds, max(peak_memory_bytes) AS peak_memory_bytes
    FROM (
        SELECT study, model, device, precision, seconds, peak_memory_bytes, true AS is_fit FROM fits
        UNION ALL
        SELECT study, model, device, precision, seconds, peak_memory_bytes, false FROM embeddings
        UNION ALL
        SELECT study, model, device, precision, seconds, NULL, false FROM masked_positions
    ) AS w
    GROUP BY study, model, device ORDER BY study, fit_seconds + embedding_seconds DESC
    """,
    MODEL,
    text("device", "Where it ran."),
    text("precision", "The arithmetic's precisions."),
    count("fits", "Inner fits and refits, over all arms."),
    number("fit_seconds", "Their wall-clock time."),
    number("embedding_seconds", "A frozen encoder's, even if a cache spared this study the wait."),
    number("seconds", "The two together."),
    count("peak_memory_bytes", "The largest peak."),
)
