"""Ready views for the usual questions."""

from cgassets.tables import (
    ARM,
    GENE,
    LABEL,
    MODEL,
    SYMBOL,
    Column,
    Table,
    count,
    flag,
    number,
    text,
)

QUESTIONS: dict[Table, str] = {}


def _question(name: str, meaning: str, query: str, *columns: Column) -> None:
    QUESTIONS[Table(name, meaning, columns, key=())] = query


_question(
    "leaderboard",
    "One row per model and arm, the best first. A rank is a description, not a test.",
    """
    SELECT *, estimate AS balanced_accuracy,
        rank() OVER (PARTITION BY study, setting, subset, repeat ORDER BY estimate DESC) AS rank
    FROM summary WHERE metric = 'mean_fold_balanced_accuracy'
    ORDER BY study, setting, subset, repeat, rank, model
    """,
    *ARM,
    count("rank", "1 is the highest estimate."),
    MODEL,
    number("balanced_accuracy", "The mean over the outer folds."),
    number("low", "Bootstrap interval, conditional on the fits."),
    number("high", "Its upper end."),
    count("genes", "Genes scored."),
    flag("synthetic", "Whether the study is marked as made up."),
)
_question(
    "hardest_genes",
    "One row per gene, those most often predicted wrongly first. The prior does not count.",
    """
    SELECT study, gene_id, symbol, label, count(*) AS predictions,
        count(*) FILTER (predicted <> label) AS wrong, wrong / predictions AS error_rate
    FROM fold_predictions JOIN proteins USING (study, gene_id) WHERE model <> 'prior'
    GROUP BY study, gene_id, symbol, label ORDER BY study, error_rate DESC, gene_id
    """,
    GENE,
    SYMBOL,
    LABEL,
    count("predictions", "Over all models and arms."),
    count("wrong", "How many name the other class."),
    number("error_rate", "Their share."),
)
_question(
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
_question(
    "cost",
    "One row per model and device: what its fits took. Embedding is not a fit.",
    """
    SELECT study, model, device, precision, count(*) AS fits, sum(seconds) AS seconds,
        max(peak_memory_bytes) AS peak_memory_bytes
    FROM fits GROUP BY study, model, device, precision ORDER BY study, seconds DESC
    """,
    MODEL,
    text("device", "Where they ran."),
    text("precision", "The arithmetic's precision."),
    count("fits", "Inner fits and refits."),
    number("seconds", "Their wall-clock time."),
    count("peak_memory_bytes", "The largest peak."),
)
