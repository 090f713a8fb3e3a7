"""The answer in plain words. Every claim in it is a verdict's or a test's, or a bare figure."""

from typing import NamedTuple

import pandas as pd

from cgassets.report.caveats import caveats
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
        _certainty(evidence, duels),
        *caveats(evidence),
        *(f"For the setting {s}, the answer is “{_headline(evidence, s)}”" for s in others),
    ]
    if pending := [name for name in study.own_models if name not in evidence.models]:
        context.append(f"Not yet evaluated, and so no part of this answer: {listed(pending)}.")
    sentences = [_duel_in_words(evidence, name, duel) for name, duel in duels.items()]
    return Answer(_headline(evidence, study.main_setting), sentences, context)


def _duels(evidence: Evidence, setting: str) -> dict[str, pd.Series | None]:
    """Each of the user's models against the best-scoring baseline that it is not shown to beat, or
    else the best of all. None if it lacks genes that the baselines have."""
    verdicts, baselines = evidence.verdicts, list(evidence.study.baselines)
    against = verdicts[(verdicts["setting"] == setting) & verdicts["model_b"].isin(baselines)]
    duels: dict[str, pd.Series | None] = {}
    for name in (name for name in evidence.models if name not in baselines):
        own = against[against["model_a"] == name]
        subsets = (own[own["subset"] == subset] for subset in ("all", "paired"))
        rivals = max(subsets, key=lambda rows: "prior" in set(rows["model_b"]))
        rivals = rivals.assign(
            won=rivals["verdict"] == "better", whole=len(rivals) == len(baselines)
        )
        comparable = "prior" in set(rivals["model_b"])
        duels[name] = rivals.sort_values(["won", "difference"]).iloc[0] if comparable else None
    return duels


def _headline(evidence: Evidence, setting: str) -> str:
    duels, when = _duels(evidence, setting), kept_apart(setting)
    if not duels:
        scores = evidence.scores_in(setting)
        best = scores.loc[scores["mean"].idxmax()]
        score = f"{best['model']} scores highest, {percent(best['mean'])}%"
        return f"Only baselines were evaluated: {score}, {when}."
    judged = {name: duel for name, duel in duels.items() if duel is not None}
    verdicts = {duel["verdict"] for duel in judged.values()}
    if winners := [name for name, duel in judged.items() if duel["won"]]:
        scope = "" if all(judged[name]["whole"] for name in winners) else " on the same genes"
        beat = "beat" if len(winners) > 1 else "beats"
        return f"Yes: {listed(winners)} {beat} every baseline{scope}, {when}."
    model = "model" if len(duels) == len(evidence.study.own_models) else "evaluated model"
    if len(judged) < len(duels) or "undecided" in verdicts:
        return f"Undecided: no {model} is shown to beat the best baseline, {when}."
    margin = f" by more than {percent(evidence.study.verdicts.margin)} points"
    return f"No: no {model} beats the best baseline{margin * ('equivalent' in verdicts)}, {when}."


def _duel_in_words(evidence: Evidence, name: str, duel: pd.Series | None) -> str:
    if duel is None:
        return (
            f"{name} lacks some genes, and so cannot be set against the main baselines. The "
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
        + " Baselines that lack some genes were not compared with it."
        * (not duel["whole"])
    )


def _certainty(evidence: Evidence, duels: dict[str, pd.Series | None]) -> str:
    study, judged = evidence.study, [duel for duel in duels.values() if duel is not None]
    text = "Scores are balanced accuracies on held-out genes, where chance is 50%."
    if judged:
        text += (
            f" The ranges are {100 * (1 - study.verdicts.alpha):g}% intervals that allow for "
            f"overlapping training sets and for comparing {judged[0]['pairs']} pairs of models."
        )
    if study.splits.repeats == 1 and any(duel["verdict"] == "undecided" for duel in judged):
        text += " More repeats would narrow them somewhat, and more genes would too."
    return text
