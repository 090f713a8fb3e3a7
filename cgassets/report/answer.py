"""The answer in plain words. Every claim in it is a verdict's or a test's, or a bare figure."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from cgassets.report.evidence import Evidence, kept_apart, listed, percent, points

MEANINGS = {
    "better": "so it is better",
    "worse": "so it is worse",
    "equivalent": "so the two are equivalent, within {margin} points",
    "undecided": "which leaves open which is better",
}


class Answer(NamedTuple):
    headline: str
    duels: list[str]  # one per model of the user's
    context: list[str]


def answer(evidence: Evidence) -> Answer:
    study = evidence.study
    duels = _duels(evidence, study.main_setting)
    others = [s for s in study.settings if s not in (study.main_setting, "stratified")]
    context = [
        *_certainty(evidence, duels),
        *_chance(evidence),
        *_leakage(evidence),
        *(f"For the setting {s}, the answer is “{_headline(evidence, s)}”" for s in others),
    ]
    if pending := [name for name in study.own_models if name not in evidence.models]:
        context.append(f"Not yet evaluated, and so no part of this answer: {listed(pending)}.")
    sentences = [_duel_in_words(evidence, name, duel) for name, duel in duels.items()]
    return Answer(_headline(evidence, study.main_setting), sentences, context)


def _duels(evidence: Evidence, setting: str) -> dict[str, pd.Series | None]:
    """Each of the user's models against the best baseline, on genes that every baseline scored.
    None if there are no such results."""
    verdicts, baselines = evidence.verdicts, list(evidence.study.baselines)
    against = verdicts[(verdicts["setting"] == setting) & verdicts["model_b"].isin(baselines)]
    duels: dict[str, pd.Series | None] = {}
    for name in (name for name in evidence.models if name not in baselines):
        own = (
            against[(against["model_a"] == name) & (against["subset"] == s)]
            for s in ("all", "paired")
        )
        whole = next((rows for rows in own if len(rows) == len(baselines)), None)
        duels[name] = None if whole is None else whole.loc[whole["difference"].idxmin()]
    return duels


def _headline(evidence: Evidence, setting: str) -> str:
    duels, when = _duels(evidence, setting), kept_apart(setting)
    verdicts = {name: duel["verdict"] for name, duel in duels.items() if duel is not None}
    if not duels:
        scores = evidence.scores_in(setting)
        best = scores.loc[scores["mean"].idxmax()]
        score = f"{best['model']} scores highest, {percent(best['mean'])}%"
        return f"Only baselines were evaluated: {score}, {when}."
    if winners := [name for name, verdict in verdicts.items() if verdict == "better"]:
        start, claim = "Yes", f"{listed(winners)} beat{'s' * (len(winners) == 1)} the best baseline"
    elif len(verdicts) == len(duels) and set(verdicts.values()) <= {"worse", "equivalent"}:
        margin = f" by more than {percent(evidence.study.verdicts.margin)} points"
        start, claim = (
            "No",
            "no model beats the best baseline" + margin * ("equivalent" in verdicts.values()),
        )
    else:
        start, claim = "Undecided", "no model is shown to beat the best baseline"
    return f"{start}: {claim}, {when}."


def _duel_in_words(evidence: Evidence, name: str, duel: pd.Series | None) -> str:
    if duel is None:
        return (
            f"{name} cannot be set against every baseline, as they scored different genes. The "
            "subset paired would compare them."
        )
    means = evidence.scores_in(duel["setting"], duel["subset"]).set_index("model")["mean"]
    rival = duel["model_b"]
    genes = " on the genes that have every input" * (duel["subset"] == "paired")
    return (
        f"{name} scores {percent(means[name])}%{genes}, against {percent(means[rival])}% for "
        f"{rival}. The difference is {points(duel['difference'])} points, and could be "
        f"from {points(duel['low'])} to {points(duel['high'])}, "
        f"{MEANINGS[duel['verdict']].format(margin=percent(duel['margin']))}."
    )


def _certainty(evidence: Evidence, duels: dict[str, pd.Series | None]) -> Iterator[str]:
    study, judged = evidence.study, [duel for duel in duels.values() if duel is not None]
    text = "Scores are balanced accuracies on held-out genes, where chance is 50%."
    if judged:
        text += (
            f" The ranges are {100 * (1 - study.verdicts.alpha):g}% intervals that allow for "
            f"overlapping training sets and for comparing {judged[0]['pairs']} pairs of models."
        )
    if study.splits.repeats == 1 and any(duel["verdict"] == "undecided" for duel in judged):
        text += " More repeats would narrow them somewhat, and more genes would too."
    yield text


def _chance(evidence: Evidence) -> Iterator[str]:
    tests = evidence.first_repeat("permutation_tests")
    tests = tests[tests["setting"] == evidence.study.main_setting]
    if tests.empty:
        yield "No permutation test was run."
        return
    above, rest = (tests.loc[tests["above_chance"] == found, "model"] for found in (True, False))
    parts = [f"above chance: {listed(above)}"] if len(above) else []
    parts += [f"not shown to be above chance: {listed(rest)}"] if len(rest) else []
    yield f"Against {tests['permutations'].iloc[0]} shuffles of the labels, {'; '.join(parts)}."


def _leakage(evidence: Evidence) -> Iterator[str]:
    scores, study = evidence.query("FROM leakage_scores"), evidence.study
    if scores.empty:
        yield "Homologs were given, not aligned, so other relatives across folds were not sought."
        return
    own = scores.query(
        f"setting == '{study.main_setting}' and subset == 'all' and model == '{evidence.leader}' "
        "and metric == 'balanced_accuracy'"
    )
    related, total = (
        rows["genes"].sum() / study.splits.repeats for rows in (own[own["has_hit"]], own)
    )
    if not related:
        yield "No test gene aligns with one of its training genes."
        return
    text = f"Of {total:,.0f} test genes, {'on average ' * (study.splits.repeats > 1)}"
    text += f"{related:,.0f} still align with one of their training genes"
    if own["has_hit"].nunique() == 2 and own["estimate"].notna().all():
        on_rest, on_those = own.groupby("has_hit")["estimate"].mean().map(percent)
        text += f"; {evidence.leader} scores {on_those}% on those, and {on_rest}% on the rest"
    yield f"{text}."
