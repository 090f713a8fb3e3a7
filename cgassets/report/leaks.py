"""What the report says of relatives in training, and of how much they raise a score."""

from collections.abc import Iterator

import pandas as pd

from cgassets.folds.settings import POSITION, PUBLISHED, setting_named
from cgassets.report.evidence import Evidence

WORTH_MENTIONING = 0.05  # a fall in the score
NOTICEABLY_EASIER = 0.03  # the score of some genes, over that of all


def leaks(evidence: Evidence, setting: str) -> bool:
    """Return whether a test gene of this setting is known to have a relative in training."""
    return bool(evidence.relatives.loc[setting, ["crossing_edges", "related"]].any())


def loose_setting(evidence: Evidence) -> str | None:
    """Return the setting that ignores relatives, to set beside the main one, if there is one."""
    others = [name for name in evidence.settings if name != evidence.main_setting]
    return next((name for name in ("stratified", PUBLISHED) if name in others), None)


def leakage(evidence: Evidence) -> list[str]:
    """Return the few sentences on how much of the scores is owed to relatives in training."""
    parts = _fall, _published_leak, _omitted, _relatives_left
    return [sentence for part in parts for sentence in part(evidence)]


def further_leakage(evidence: Evidence) -> Iterator[str]:
    """Yield a larger fall than the leader's, and whether a published test set is easy."""
    if (scores := _with_and_without(evidence)).empty:
        return
    wording, leader = evidence.wording, evidence.leader
    falls = scores["before"] - scores["after"]
    if falls.max() > WORTH_MENTIONING and (worst := str(falls.idxmax())) != leader:
        before, after = map(wording.say, scores.loc[worst])
        yield f"{evidence.label(worst)} loses most without relatives: from {before} to {after}."
    if PUBLISHED not in evidence.settings:
        return
    of_all = evidence.scores_in(evidence.main_setting).set_index("model")["mean"][leader]
    of_test = _on_published_genes(evidence)[leader]
    if abs(of_test - of_all) > NOTICEABLY_EASIER:
        yield (
            f"The published test set is {'easier' if of_test > of_all else 'harder'} than the "
            f"other {evidence.noun}s, which is no leak. {evidence.label(leader)} scores "
            f"{wording.say(of_test)} on it and {wording.say(of_all)} on all {evidence.noun}s, "
            f"both {evidence.clause(evidence.main_setting)}."
        )


def _with_and_without(evidence: Evidence) -> pd.DataFrame:
    """Return by model the scores `before` and `after` relatives are kept apart.

    Both are of the same test genes. Otherwise an easy test set would look like a leak.
    """
    loose, main = loose_setting(evidence), evidence.main_setting
    if not loose or main in (PUBLISHED, "stratified"):
        return pd.DataFrame()
    before, after = (evidence.scores_in(s).set_index("model")["mean"] for s in (loose, main))
    if loose == PUBLISHED:
        after = _on_published_genes(evidence)
    return pd.DataFrame({"before": before, "after": after}).dropna()


def _on_published_genes(evidence: Evidence) -> pd.Series:
    """Return each model's score in the main setting, on the published split's test genes."""
    rows = evidence.over_repeats("published_gene_scores", ["model"])
    return rows[rows["setting"] == evidence.main_setting].set_index("model")["estimate"]


def _fall(evidence: Evidence) -> Iterator[str]:
    """Yield the leader's fall from a split that ignores relatives."""
    scores, wording, loose = _with_and_without(evidence), evidence.wording, loose_setting(evidence)
    if not loose or evidence.leader not in scores.index:
        return
    before, after = scores.loc[evidence.leader]
    model, split = evidence.label(evidence.leader), setting_named(loose).heading.lower()
    split = f"the {split}" if loose == PUBLISHED else f"a {split}"
    fall = wording.show(abs(before - after))
    if before <= after or not float(fall):
        yield f"{model} scores no higher on {split}, which does not keep relatives apart."
    elif evidence.main_setting == POSITION:
        gain = wording.with_unit(fall)
        yield f"{model} scores {gain} more on {split}, which does not keep positions apart."
    elif not leaks(evidence, loose):
        yield f"{model} scores {wording.with_unit(fall)} more on {split}, but not by any relative."
    else:
        same = f", on the same test {evidence.noun}s" if loose == PUBLISHED else ""
        yield (
            f"With relatives in training, as on {split}, {model} scores {wording.with_unit(fall)} "
            f"more{same}."
        )


def _published_leak(evidence: Evidence) -> Iterator[str]:
    """Yield how many of a published split's test genes have a relative in training."""
    if PUBLISHED not in evidence.settings:
        return
    counts, noun = evidence.relatives.loc[PUBLISHED], evidence.noun
    if not counts["genes"]:  # nothing was aligned
        yield (
            f"The published split parts {counts['crossing_edges']:,} of the {counts['edges']:,} "
            "given pairs of relatives."
        )
        return
    if not counts["related"]:
        yield f"None of the {counts['genes']:,} published test {noun}s has a relative in training."
        return
    yield (
        f"Of the {counts['genes']:,} published test {noun}s, {counts['related']:,} "
        f"({counts['related'] / counts['genes']:.0%}) have a relative in training, and "
        f"{counts['identical']:,} {'is' if counts['identical'] == 1 else 'are'} identical to "
        f"a training {noun}."
    )
    if counts["synonymous"]:
        yield (
            f"{counts['synonymous']:,} have the very protein of a training {noun}, but their "
            "coding sequences differ."
        )


def _omitted(evidence: Evidence) -> Iterator[str]:
    """Yield why each omitted setting has no folds."""
    for row in evidence.query("FROM omitted_settings").to_dict("records"):
        reason = evidence.reworded(row["reason"])
        yield f"There is no score {evidence.clause(row['setting'])}, because {reason}."


def _relatives_left(evidence: Evidence) -> Iterator[str]:
    """Yield how many test genes still have a relative in training, and the scores either way."""
    rows, main = evidence.by_hit, evidence.main_setting
    if rows.empty:
        yield "The pairs of relatives were given, and no others were sought."
        return
    own = (rows["setting"] == main) & (rows["model"] == evidence.leader)
    parts = rows[own].set_index("has_hit")
    if True not in parts.index:
        return
    sentences = []
    if main != PUBLISHED:  # whose count is already said
        related = f"{parts['genes'][True]:,} test {evidence.noun}s"
        sentences.append(f"{related} still have a relative in training {evidence.clause(main)}.")
    if len(parts) == 2 and parts["estimate"].notna().all():
        those, rest = parts["estimate"].map(evidence.wording.say)
        sentences.append(
            f"{evidence.label(evidence.leader)} scores {those} on those with a relative, and "
            f"{rest} on the rest."
        )
    if sentences:
        yield " ".join(sentences)
