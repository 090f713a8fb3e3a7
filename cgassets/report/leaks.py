"""What the report says of relatives in training, and of how much they raise a score."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from cgassets.folds.settings import PUBLISHED, setting_named
from cgassets.report.evidence import Evidence, percent

WORTH_MENTIONING = 0.05  # a fall in the score
NOTICEABLY_EASIER = 0.03  # the score of some genes, over that of all


def leaks(evidence: Evidence, setting: str) -> bool:
    """Return whether a test gene of this setting is known to have a relative in training."""
    crossing = _diagnostics(evidence, setting)["crossing_edges"]
    return bool(crossing or _test_genes(evidence, setting)["related"])


def leakage(evidence: Evidence) -> str:
    """Return how much of the scores is owed to relatives in training."""
    parts = _published_leak, _omitted, _falls, _relatives_left
    return " ".join(sentence for part in parts for sentence in part(evidence))


def _published_leak(evidence: Evidence) -> Iterator[str]:
    """Yield how many of a published split's test genes have a relative in training."""
    if PUBLISHED not in evidence.settings:
        return
    counts, arm = _test_genes(evidence, PUBLISHED), _diagnostics(evidence, PUBLISHED)
    if not counts["genes"]:  # nothing was aligned
        yield (
            f"The published split parts {arm['crossing_edges']:,} of the {arm['edges']:,} given "
            "pairs of homologs."
        )
        return
    yield (
        f"Of the published split's {counts['genes']:,} test genes, {counts['identical']:,} are "
        f"identical to a training gene, and {counts['related']:,} "
        f"({percent(counts['related'] / counts['genes'])}%, those included) align with one."
    )
    if counts["synonymous"]:
        yield (
            f"{counts['synonymous']:,} have the very protein of a training gene, but their coding "
            "sequences differ."
        )


def _omitted(evidence: Evidence) -> Iterator[str]:
    """Yield why each omitted setting has no folds."""
    for row in evidence.query("FROM omitted_settings").itertuples():
        yield f"There are no {row.setting} folds, because {row.reason}."


def _falls(evidence: Evidence) -> Iterator[str]:
    """Yield the leader's fall from a split that ignores relatives, and any larger fall.

    Both scores are of the same test genes. Otherwise an easy test set would look like a leak.
    """
    wording, main = evidence.wording, evidence.main_setting
    loose = next((s for s in (PUBLISHED, "stratified") if s in evidence.settings), None)
    if not loose or main in (PUBLISHED, "stratified"):
        return
    before, of_all = (evidence.scores_in(s).set_index("model")["mean"] for s in (loose, main))
    after = of_all
    if loose == PUBLISHED:
        rows = evidence.over_repeats("published_gene_scores", ["model"])
        after = rows[rows["setting"] == main].set_index("model")["estimate"]
    falls, clause = (before - after).dropna(), setting_named(main).clause
    if (model := evidence.leader) in falls:
        change = wording.with_unit(wording.show(abs(falls[model])))
        yield (
            f"{model} scores {wording.say(before[model])} {setting_named(loose).clause}, and "
            f"{wording.say(after[model])} on the same genes {clause}: "
            + (f"a fall of {change}." if falls[model] > 0 else "no fall.")
        )
        if abs(ease := after[model] - of_all[model]) > NOTICEABLY_EASIER:
            yield (
                f"Leaks apart, the published test set is {'easy' if ease > 0 else 'hard'} for it: "
                f"on all genes it scores {wording.say(of_all[model])}."
            )
    own = falls[falls.index.isin(list(evidence.study.own_models)) & (falls > WORTH_MENTIONING)]
    if len(large := own if len(own) else falls[falls > WORTH_MENTIONING]):
        worst = str(large.idxmax())
        scores = f"{wording.say(before[worst])} to {wording.say(after[worst])}"
        if worst != model:
            yield f"{evidence.explained(worst)} falls from {scores}."


def _relatives_left(evidence: Evidence) -> Iterator[str]:
    """Yield how many test genes align with a training gene, and the leader's score without them."""
    if evidence.by_hit.empty:
        yield "Homologs were given, not aligned, so other relatives across folds were not sought."
        return
    parts, main = _leader_by_hit(evidence), evidence.main_setting
    if True not in parts.index:
        yield f"No test gene aligns with a training gene ({setting_named(main).title})."
        return
    if main != PUBLISHED:  # whose count is already said
        related, clause = parts["genes"][True], setting_named(main).clause
        yield f"{related:,} test genes still align with a training gene {clause}."
    if len(parts) == 2 and parts["estimate"].notna().all():
        those, rest = parts["estimate"].map(evidence.wording.say)
        yield f"{evidence.leader} scores {those} on those, and {rest} on the rest."


def _leader_by_hit(evidence: Evidence) -> pd.DataFrame:
    """Return the leader's rows of `by_hit` in the main setting, by has_hit."""
    rows = evidence.by_hit
    own = (rows["setting"] == evidence.main_setting) & (rows["model"] == evidence.leader)
    return rows[own].set_index("has_hit")


def _test_genes(evidence: Evidence, setting: str) -> dict[Any, Any]:
    """Return how many test genes there are, and how many are related, identical or synonymous."""
    counts = evidence.query("""
        SELECT setting, count(*) AS genes, count(hit_gene_id) AS related,
            count(*) FILTER (identical) AS identical, count(*) FILTER (synonymous) AS synonymous
        FROM leakage WHERE subset = 'all' AND repeat = 0 GROUP BY setting
    """)
    return dict(counts.set_index("setting").reindex([setting], fill_value=0).iloc[0])


def _diagnostics(evidence: Evidence, setting: str) -> dict[Any, Any]:
    """Return a setting's row of `split_diagnostics`."""
    arms = evidence.first_repeat("split_diagnostics")
    return dict(arms[arms["setting"] == setting].to_dict("records")[0])
