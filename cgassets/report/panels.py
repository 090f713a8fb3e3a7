"""Which figures a study gets, each as panels by file name."""

from collections.abc import Iterator
from typing import NamedTuple

from matplotlib.figure import Figure

from cgassets.folds.settings import PUBLISHED, setting_named
from cgassets.report import diagrams, figures, outcomes
from cgassets.report.evidence import Evidence


class Panel(NamedTuple):
    """One figure, with its file's name and the text that stands in for it."""

    file: str
    description: str
    figure: Figure


def plates(evidence: Evidence) -> dict[str, list[Panel]]:
    """Return the panels of each of the report's figures, by the name that the page uses."""
    drawn = (cohort, scores, differences, against_truth, similarity, curves)
    return {plate.__name__: list(plate(evidence)) for plate in drawn}


def _where(setting: object) -> str:
    """Return a setting's name as a title has it."""
    return setting_named(str(setting)).title


def cohort(evidence: Evidence) -> Iterator[Panel]:
    """Yield the cohort's flow chart, and the diagram of its folds."""
    query, study = evidence.query, evidence.study
    records = query("FROM label_sources")["records"]
    status = query("SELECT status FROM cohort")["status"].value_counts()
    retained = evidence.labels
    aside = ", ".join(f"{n:,} {name}" for name, n in status.drop("eligible").items()) or "none"
    sources = len(records)
    stages = [
        (f"{records.sum():,} records in {sources} label source{'s' if sources > 1 else ''}", ""),
        (f"{status.sum():,} genes", "joined by id and symbol"),
        (f"{status['eligible']:,} genes with one label", f"set aside: {aside}"),
        (
            f"{len(retained):,} retained",
            f"lost for want of a usable sequence: {status['eligible'] - len(retained):,}",
        ),
    ]
    yield Panel("cohort", "; ".join(text for text, _ in stages), diagrams.cohort_flow(stages))
    if evidence.settings != [PUBLISHED]:
        folds = diagrams.nested_folds(study.splits.outer_folds, study.splits.inner_folds)
        yield Panel("nested_folds", "Outer folds, and the inner folds of a training set", folds)


def scores(evidence: Evidence) -> Iterator[Panel]:
    """Yield each setting's panel of scores, all on one scale."""
    everyone = evidence.scores[evidence.scores["subset"] == "all"]
    span = list(everyone[["mean", "low", "high"]].to_numpy().flat)
    for setting, rows in everyone.groupby("setting", sort=False):
        frame = figures.Frame(f"Held-out scores, {_where(setting)}", span)
        figure = figures.scores(rows, evidence.study.own_models, evidence.wording, frame)
        yield Panel(f"scores_{setting}", frame.title, figure)


def differences(evidence: Evidence) -> Iterator[Panel]:
    """Yield each setting's panel of the leads that `answers` judges, all on one scale."""
    span = list(evidence.answers[["difference", "low", "high"]].to_numpy(float).flat)
    for setting, rows in evidence.answers.groupby("setting", sort=False):
        frame = figures.Frame(f"Each model minus its rival, {_where(setting)}", span)
        figure = figures.differences(rows, evidence.wording, frame)
        yield Panel(f"differences_{setting}", frame.title, figure)


def against_truth(evidence: Evidence) -> Iterator[Panel]:
    """Yield the leader's and the best baseline's predictions against the labels."""
    classes, setting = list(evidence.target.classes), evidence.main_setting
    for model in dict.fromkeys([evidence.leader, evidence.best_baseline]):
        own = f"WHERE model = '{model}' AND setting = '{setting}' AND subset = 'all'"
        title = f"{model}, {_where(setting)}"
        if not classes:
            rows = evidence.query(
                f"SELECT value, predicted_value FROM fold_predictions {own} AND repeat = 0"
            )
            yield Panel(f"predicted_{model}", title, outcomes.predicted_against_true(title, rows))
        elif len(classes) > 2:  # for two, the classes' recalls say it all
            rows = evidence.query(f"FROM confusion {own}")
            genes = rows.pivot_table("genes", "label", "predicted", "sum", fill_value=0)
            shares = genes.reindex(columns=classes, fill_value=0).div(genes.sum(axis=1), axis=0)
            yield Panel(f"confusion_{model}", title, outcomes.confusion(title, shares))


def similarity(evidence: Evidence) -> Iterator[Panel]:
    """Yield a panel of scores by the closest hit's identity, for each setting that has hits."""
    own = evidence.study.own_models
    for setting, rows in evidence.by_identity.groupby("setting", sort=False):
        if rows["band"].nunique() > 1 and rows["estimate"].notna().any():
            title = f"Score against similarity, {_where(setting)}"
            shown = rows.query("model != 'prior'")
            figure = figures.similarity(title, shown, own, evidence.wording, evidence.chance)
            yield Panel(f"similarity_{setting}", title, figure)


def curves(evidence: Evidence) -> Iterator[Panel]:
    """Yield the reliability curves of each model but the prior, and for two classes its ROC."""
    main, predictions = evidence.main_setting, None
    if len(evidence.target.classes) == 2:
        predictions = evidence.query(f"""
            SELECT model, setting, fold, label, probability FROM fold_predictions
            WHERE subset = 'all' AND repeat = 0 ORDER BY setting <> '{main}', setting
        """)
        predictions["positive"] = predictions["label"] == evidence.study.positive
    reliability = evidence.first_repeat("reliability").query(f"setting == '{main}'")
    for model, rows in reliability[reliability["model"] != "prior"].groupby("model", sort=False):
        own = None if predictions is None else predictions[predictions["model"] == model]
        yield Panel(f"curves_{model}", f"Curves of {model}", outcomes.curves(str(model), own, rows))
