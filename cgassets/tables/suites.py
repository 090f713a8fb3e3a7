"""What sums up the studies of a suite."""

from cgassets.tables.columns import MODEL, SETTING
from cgassets.tables.schema import count, declare, flag, number, optional, text

SUITE = text("suite", "The suite's name.")
PRIMARY_METRIC = text("metric", "The primary metric. Studies with different ones are kept apart.")

SUITE_ANSWERS = declare(
    "suite_answers",
    "One row per suite, setting, metric and model of the user's: does it beat every baseline "
    "across the studies? The column study repeats the suite's name.",
    "setting metric model",
    SUITE,
    SETTING,
    PRIMARY_METRIC,
    MODEL,
    text("answer", "yes, no (a mean lead beyond the margin is ruled out) or undecided."),
    text("rival", "The baseline that decides it: the strongest that gives this answer."),
    number("difference", "The mean lead over the rival. Each study counts once."),
    *optional(
        number("low", "Above 0 for a yes. NULL if there is a reason."),
        number("high", "Below the margin for a no."),
        number("spread", "The standard deviation of the true lead from study to study."),
        number("p_value", "One-sided, the largest over the baselines, for this model alone."),
        text("reason", "The leak that withholds a yes, or why no test is possible."),
    ),
    count("studies", "Studies in which the model was evaluated in this setting."),
    number("independent_studies", "As many studies that share no sequence would tell as much."),
    count("wins", "Studies in which the model scores above the rival."),
    flag("in_headline", "Whether the model is one of [verdicts] models in any study."),
    flag("synthetic", "Whether a study is made up, or the model has random weights."),
)
SUITE_LEADS = declare(
    "suite_leads",
    "One row per study of a suite, setting, model of the user's and baseline: what is pooled.",
    "setting model baseline",
    SUITE,
    SETTING,
    PRIMARY_METRIC,
    MODEL,
    text("baseline", "A baseline of any of the pooled studies."),
    text("compared_with", "That baseline, or this study's strongest if the study lacks it."),
    number("difference", "The model's score minus that of compared_with."),
    *optional(
        number("error", "Its standard error; NULL if components are too few."),
        number("low", "Its two-sided interval, for this comparison alone."),
        number("high", "Its upper end."),
    ),
    count("genes", "Genes that both scored."),
)
OF_A_SUITE = (SUITE_ANSWERS, SUITE_LEADS)
