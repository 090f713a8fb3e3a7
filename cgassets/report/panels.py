"""Which figures a study gets, each as panels by file name."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from cgassets.folds.settings import PUBLISHED, setting_named
from cgassets.report import diagrams, figures, outcomes, variants
from cgassets.report.evidence import Evidence
from cgassets.report.leaks import leaks, loose_setting


class Panel(NamedTuple):
    """One figure, with its file's name and the text that stands in for it."""

    file: str
    description: str
    figure: Figure


def plates(evidence: Evidence) -> dict[str, list[Panel]]:
    """Return the panels of each of the report's figures, by the name that the page uses."""
    drawn = (
        answer,
        cohort,
        scores,
        differences,
        against_truth,
        by_position,
        recall_by_hit,
        similarity,
        curves,
    )
    return {plate.__name__: list(plate(evidence)) for plate in drawn}


def _where(setting: object) -> str:
    """Return a setting's name as a title has it."""
    return setting_named(str(setting)).heading.lower()


def answer(evidence: Evidence) -> Iterator[Panel]:
    """Yield the opening figure: the models with relatives and without, and the score to beat."""
    main, loose, best = evidence.main_setting, loose_setting(evidence), evidence.best_baseline
    by_setting = {
        setting_named(name).heading: evidence.scores_in(name).set_index("model")["mean"]
        for name in filter(None, (main, loose))
    }
    table = pd.DataFrame(by_setting).reindex(evidence.telling_models).dropna(how="all")
    lines = {f"Best baseline, {_where(main)}": table.iloc[:, 0][best], "Guessing": evidence.chance}
    own = [evidence.label(name) for name in evidence.study.own_models]
    title = f"Scores on {evidence.noun}s held out of training"
    if loose and not leaks(evidence, main):
        title = "With and without relatives in training"
    table = table.rename(evidence.label)
    yield Panel(
        "answer", title, figures.with_and_without(table, own, lines, evidence.wording, title)
    )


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
    stages = [(evidence.reworded(text), lost) for text, lost in stages]
    yield Panel("cohort", "; ".join(text for text, _ in stages), diagrams.cohort_flow(stages))
    if evidence.settings != [PUBLISHED]:
        folds = diagrams.nested_folds(
            study.splits.outer_folds, study.splits.inner_folds, evidence.noun
        )
        yield Panel("nested_folds", "Outer folds, and the inner folds of a training set", folds)


def scores(evidence: Evidence) -> Iterator[Panel]:
    """Yield every model's score in the main setting, with its bootstrap interval."""
    setting = evidence.main_setting
    rows = evidence.scores_in(setting)
    span = list(rows[["mean", "low", "high"]].to_numpy().flat)
    frame = figures.Frame(f"Held-out scores, {_where(setting)}", span)
    figure = figures.scores(rows, evidence.study.own_models, evidence.wording, frame)
    yield Panel(f"scores_{setting}", frame.title, figure)


def differences(evidence: Evidence) -> Iterator[Panel]:
    """Yield the leads that `answers` judges in the main setting."""
    setting = evidence.main_setting
    if len(rows := evidence.answers_in(setting)):
        span = list(rows[["difference", "low", "high"]].to_numpy(float).flat)
        frame = figures.Frame(f"Each model minus its rival, {_where(setting)}", span)
        rivals = rows["rival"].where(rows["metric"].isna(), rows["rival"] + ", in AUROC")
        rows = rows.assign(model=rows["model"].map(evidence.label), rival=rivals)
        figure = figures.differences(rows, evidence.wording, frame)
        yield Panel(f"differences_{setting}", frame.title, figure)


def against_truth(evidence: Evidence) -> Iterator[Panel]:
    """Yield the leader's and the best baseline's predictions against the labels."""
    classes, setting = list(evidence.target.classes), evidence.main_setting
    for model in dict.fromkeys([evidence.leader, evidence.best_baseline]):
        own = f"WHERE model = '{model}' AND setting = '{setting}' AND subset = 'all'"
        title = f"{evidence.label(model)}, {_where(setting)}"
        if not classes:
            rows = evidence.query(
                f"SELECT value, predicted_value FROM fold_predictions {own} AND repeat = 0"
            )
            figure = outcomes.predicted_against_true(title, rows, evidence.quantity, evidence.noun)
            yield Panel(f"predicted_{model}", title, figure)
        elif len(classes) > 2:  # for two, the classes' recalls say it all
            rows = evidence.query(f"FROM confusion {own}")
            genes = rows.pivot_table("genes", "label", "predicted", "sum", fill_value=0)
            shares = genes.reindex(columns=classes, fill_value=0).div(genes.sum(axis=1), axis=0)
            yield Panel(f"confusion_{model}", title, outcomes.confusion(title, shares))


def by_position(evidence: Evidence) -> Iterator[Panel]:
    """Yield a scan's measured effects by position, above the leader's predictions of them."""
    model = evidence.leader
    if len(effects := variants.effects_by_position(evidence, model)):
        title = f"{evidence.label(model)}, {_where(evidence.main_setting)}"
        is_share = bool(evidence.target.classes)
        quantity = f"Share of “{evidence.study.positive}”" if is_share else evidence.quantity
        yield Panel(f"positions_{model}", title, variants.effect_maps(title, effects, quantity))


def recall_by_hit(evidence: Evidence) -> Iterator[Panel]:
    """Yield the leader's recall of each of three or more classes, with a relative and without.

    One rare class leaves a part of the genes without a score, but the other classes still tell.
    """
    classes = evidence.target.classes
    if len(classes) < 3:
        return
    rows = evidence.in_order(
        evidence.query(f"FROM leakage_recall WHERE model = '{evidence.leader}'")
    )
    for setting, own in rows.groupby("setting", sort=False):
        if own["has_hit"].nunique() < 2:
            continue
        recall, genes = (
            own.pivot(index="label", columns="has_hit", values=c) for c in ("recall", "genes")
        )
        recall.index = pd.Index(
            f"{figures.shortened(str(label), 24)} ({without:,.0f} and {related:,.0f})"
            for label, (without, related) in genes.fillna(0).iterrows()
        )
        recall.columns = pd.Index(["No relative in training", "A relative in training"])
        title = f"{evidence.label(evidence.leader)}, {_where(setting)}"
        wording = evidence.wording._replace(name="share called rightly")
        figure = figures.with_and_without(
            recall, (), {"Guessing": 1 / len(classes)}, wording, title
        )
        yield Panel(f"recall_{setting}", title, figure)


def similarity(evidence: Evidence) -> Iterator[Panel]:
    """Yield a panel of scores by the closest hit's identity, for each setting that has hits."""
    own = [evidence.label(name) for name in evidence.study.own_models]
    for setting, rows in evidence.by_identity.groupby("setting", sort=False):
        shown = rows[rows["model"].isin(evidence.telling_models)]
        if shown.dropna(subset="estimate")["band"].nunique() > 1:
            title = f"Score against similarity, {_where(setting)}"
            shown = shown.assign(model=shown["model"].map(evidence.label))
            figure = figures.similarity(title, shown, own, evidence.wording, evidence.chance)
            yield Panel(f"similarity_{setting}", title, figure)


def curves(evidence: Evidence) -> Iterator[Panel]:
    """Yield the leader's and the best baseline's reliability curves, and for two classes ROC."""
    main, predictions = evidence.main_setting, None
    reliability = evidence.first_repeat("reliability")
    for model in dict.fromkeys([evidence.leader, evidence.best_baseline]):
        rows = reliability[(reliability["model"] == model) & (reliability["setting"] == main)]
        if rows.empty or model == "prior":
            continue
        if len(evidence.target.classes) == 2:
            predictions = evidence.query(f"""
                SELECT setting, fold, label, probability FROM fold_predictions
                WHERE model = '{model}' AND subset = 'all' AND repeat = 0
                ORDER BY setting <> '{main}', setting
            """)
            predictions["positive"] = predictions["label"] == evidence.study.positive
        figure = outcomes.curves(evidence.label(model), predictions, rows)
        yield Panel(f"curves_{model}", f"Curves of {model}", figure)
