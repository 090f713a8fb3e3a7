"""What a reader must know beside the answer."""

from collections.abc import Iterator

from cgassets.report.evidence import Evidence, listed

WORTH_MENTIONING = 0.05  # of the genes
TOO_GOOD = 0.97
MOST_STRETCHES = 4


def warnings(evidence: Evidence) -> Iterator[str]:
    """Yield what may make the answer misleading. The terminal gives these too."""
    for sentences in (_shared, _features, _made_elsewhere):
        yield from sentences(evidence)


def caveats(evidence: Evidence) -> Iterator[str]:
    """Yield the lesser facts that the report gives below its first screen."""
    for sentences in (_cohort, _chance, _own_groups, _untrained):
        yield from sentences(evidence)
    yield from evidence.dropped


def _cohort(evidence: Evidence) -> Iterator[str]:
    """Yield how many labelled genes lack a sequence."""
    if lost := len(evidence.query("FROM cohort WHERE status = 'eligible'")) - len(evidence.labels):
        yield f"{lost:,} more {evidence.noun}s have a label but no usable sequence."


def _shared(evidence: Evidence) -> Iterator[str]:
    """Yield what nearly all sequences have in common."""
    if len(stretches := evidence.query("FROM shared_stretches")["stretch"]):
        shown = [shorten(stretch) for stretch in stretches[:MOST_STRETCHES]]
        yield (
            f"Nearly every sequence has {listed(shown)}. The search for relatives left that out, "
            "as it does any adapter, tag or constant flank. The models still read it."
        )


def shorten(stretch: str) -> str:
    """Return a stretch of letters, without the middle of a long one."""
    return stretch if len(stretch) <= 60 else f"{stretch[:25]}…{stretch[-25:]}"


def _chance(evidence: Evidence) -> Iterator[str]:
    """Yield which models the permutation test shows to be above chance."""
    tests = evidence.first_repeat("permutation_tests")
    tests = tests[tests["setting"] == evidence.main_setting]
    if tests.empty:
        return
    above, rest = (tests.loc[tests["above_chance"] == found, "model"] for found in (True, False))
    parts = [f"above chance: {listed(above)}"] if len(above) else []
    parts += [f"not shown to be above chance: {listed(rest)}"] if len(rest) else []
    shuffles = tests["permutations"].iloc[0]
    yield f"Of the models tested against {shuffles} shuffles of the labels, {'; '.join(parts)}."


def _own_groups(evidence: Evidence) -> Iterator[str]:
    """Yield how many pairs of close relatives each of the user's own groupings splits."""
    for arm in evidence.first_repeat("split_diagnostics").to_dict("records"):
        if arm["setting"] in evidence.study.groups:
            yield (
                f"The {arm['setting']} groups gather {len(evidence.labels):,} {evidence.noun}s "
                f"into {arm['components']:,} sets, and split {arm['crossing_edges']:,} of "
                f"{arm['edges']:,} pairs of close relatives between training and test."
            )


def _features(evidence: Evidence) -> Iterator[str]:
    """Yield a warning for a table of features that is largely missing or gives the label away."""
    columns, genes = evidence.query("FROM feature_columns"), len(evidence.labels)
    for model, missing in columns.groupby("model")["missing"].min().items():
        if missing > WORTH_MENTIONING * genes:
            share = f"{missing:,} of {genes:,} {evidence.noun}s"
            yield f"Each feature of {model} is missing for at least {share}."
    said = " ".join(evidence.answers_in(evidence.main_setting)["reason"].dropna())
    for leak in evidence.query("FROM feature_leaks").itertuples():
        if leak.reason not in said and leak.model in evidence.models:
            yield f"The score of {leak.model} may be inflated, because {leak.reason}."
    scores = evidence.scores_in(evidence.main_setting).set_index("model")["mean"]
    for model in columns["model"].unique():
        if scores.get(model, 0) >= TOO_GOOD:
            yield f"{model} is almost never wrong: were the labels made from its columns?"


def _made_elsewhere(evidence: Evidence) -> Iterator[str]:
    """Yield a warning for each model that was not fitted here."""
    for name in evidence.models:
        if name not in evidence.study.fitted_models:
            yield (
                f"{name} was trained elsewhere, and its training is unknown to us: it may have "
                f"seen the test {evidence.noun}s or their relatives."
            )


def _untrained(evidence: Evidence) -> Iterator[str]:
    """Yield which models have an encoder with random weights."""
    if names := [name for name in evidence.study.random_weight_models if name in evidence.models]:
        yield f"The encoder of {listed(names)} has random weights: it was never pretrained."
