"""Read predictions that were made elsewhere, as their author meant them."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, softmax

from cgassets.config.fields import class_name
from cgassets.core.errors import InputError
from cgassets.inputs.headings import quoted
from cgassets.inputs.keyed import KeyedTable, read_keyed_table
from cgassets.inputs.number_cells import LARGEST, read_numbers

PREDICTION_HEADINGS = (
    "predicted", "prediction", "predictions", "pred", "y pred", "predicted value",
    "predicted class", "predicted label", "pred label",
)  # fmt: skip
SCORE_HEADINGS = ("probability", "prob", "proba", "score", "logit", "confidence")  # of classes
CLASS_PREFIXES = ("probability of ", "probability ", "prob ", "p ", "logit ", "score ", "")
FOLDS_SUFFIX = "_outer"
LARGEST_LOGIT = 30  # beyond it, different logits would give one probability
CHOOSE = "Name the one to judge as `column` (for evaluate, --prediction-column)."

Floats = NDArray[np.float64]


class Question(NamedTuple):
    """What the study predicts, and the model's keys on how to read its file."""

    classes: Sequence[str]  # none for a number
    positive: str
    column: str | None = None
    threshold: float | None = None


class Reading(NamedTuple):
    """The predictions in some columns, by gene."""

    headings: list[str]
    outputs: Floats  # numbers, the positive class's probabilities, or those of each class
    threshold: float | None = None  # of two classes, on the scale of `outputs`
    only_ranks: bool = False  # it has scores, and says nothing of which class to call


class Given(NamedTuple):
    """A file's predictions for the test genes of one setting."""

    setting: str
    genes: list[str]
    folds: list[int] | None  # in which the file says that they were made
    reading: Reading

    def in_words(self, model: str) -> str:
        """Return a sentence on what was read."""
        columns = f"column{'s' * (len(self.reading.headings) > 1)} {quoted(self.reading.headings)}"
        return f"Read {len(self.genes):,} predictions of {model} from the {columns}."


def read_predictions(
    path: Path, genes: pd.DataFrame, question: Question, settings: Collection[str]
) -> Given:
    """Return the file's predictions, or say why they cannot be judged.

    `genes` are the retained rows of `cohort`, with their sequences. `settings` are those that the
    file may be about.
    """
    table = read_keyed_table(path, genes)
    setting, folds_under = _setting_of(table, settings)
    if setting == "published" and (genes["split"] == "test").any():
        genes = genes[genes["split"] == "test"]
        table = read_keyed_table(path, genes)  # a training gene may have a test gene's id
    candidates = _candidates(table, question)
    rows = table.row_of_each_gene([heading for own in candidates for heading in own])
    if lacking := [gene for gene in genes["gene_id"] if gene not in rows]:
        raise InputError(
            f"{path}: {len(lacking):,} of {len(genes):,} test genes have no prediction, such as "
            f"{lacking[0]}. {table.advice_on_names(lacking[0])}"
        )
    order = {place: number for number, place in enumerate(table.cells.index)}
    rows = dict(sorted(rows.items(), key=lambda item: order[item[1]]))  # errors name the first line
    places = list(rows.values())
    readings = [_read(table, places, headings, question) for headings in candidates]
    reading = _agreed(path, readings, question)
    if len(reading.headings) > 1 and {*reading.headings} <= {*table.headed(*question.classes)}:
        _refuse_the_truth(path, reading, genes.set_index("gene_id")["label"][list(rows)], question)
    folds = table.whole_numbers(folds_under, places) if folds_under else None
    return Given(setting, list(rows), folds, reading)


def settings_in(headings: Sequence[str]) -> dict[str, str]:
    """Return, by setting, each heading that says in which of its folds a row was predicted."""
    named = (heading for heading in headings if heading.lower().endswith(FOLDS_SUFFIX))
    return {heading.lower().removesuffix(FOLDS_SUFFIX): heading for heading in named}


def _setting_of(table: KeyedTable, settings: Collection[str]) -> tuple[str, str | None]:
    """Return the setting that the predictions were made in, and the heading of its folds."""
    named = settings_in(list(table.cells.columns))
    usable = [setting for setting in named if setting in settings]
    if len(usable) > 1:
        raise InputError(
            f"{table.path}: it has the folds of {' and '.join(usable)}. Keep only the column of "
            "those in which the predictions were made, or give the model its `setting`."
        )
    if usable:
        return usable[0], named[usable[0]]
    if "published" in settings and (not named or len(settings) == 1):
        return "published", None
    if named and len(settings) > 1:
        raise InputError(
            f"{table.path}: it was made in the folds of {next(iter(named))}, which this study "
            "lacks. Add that to `settings` under [splits]."
        )
    raise InputError(
        f'{table.path}: no column is headed "{[*settings][-1]}{FOLDS_SUFFIX}". Keep that column of '
        "`cgassets folds`, so that it is known which folds these predictions were made in."
    )


def _candidates(table: KeyedTable, question: Question) -> list[list[str]]:
    """Return each set of columns that may hold the predictions: one column, or one by class."""
    names = [*PREDICTION_HEADINGS, *(SCORE_HEADINGS if question.classes else ())]
    found = [[one] for one in table.headed(*([question.column] if question.column else names))]
    if question.classes and not question.column:
        alike = (_by_class(table, question.classes, [prefix]) for prefix in CLASS_PREFIXES)
        mixed = _by_class(table, question.classes, CLASS_PREFIXES)
        found += filter(None, [*filter(None, alike)] or [mixed])
    if not found:
        raise InputError(
            f'{table.path}: no column is headed "{question.column or "predicted"}". The headings '
            f"are {quoted(list(table.cells.columns))}. {CHOOSE}"
        )
    return found


def _by_class(table: KeyedTable, classes: Sequence[str], prefixes: Sequence[str]) -> list[str]:
    """Return a heading for each class, or none unless each has just one with these prefixes."""
    own = [table.headed(*(f"{prefix}{name}" for prefix in prefixes)) for name in classes]
    headings = [found[0] for found in own if len(found) == 1]
    return headings if len(set(headings)) == len(classes) else []


def _read(table: KeyedTable, places: list[str], headings: list[str], question: Question) -> Reading:
    """Return what one set of columns predicts."""
    classes = list(question.classes)
    if classes and len(headings) == 1:
        cells = table.text(headings[0]).loc[places]
        code = {name.lower(): number for number, name in enumerate(classes)}
        called = cells.map(lambda cell: code.get(class_name(cell).lower(), -1)).to_numpy(int)
        if (called >= 0).all():
            return _of_classes(headings, np.eye(len(classes))[called], question)
        is_numeric = cells.str.match("[-+\N{MINUS SIGN}]?[0-9.]")
        if len(classes) > 2 or not is_numeric.all():
            wrong = cells[(called < 0) & (~is_numeric | (len(classes) > 2))]
            wrong = wrong if len(wrong) else cells[called < 0]
            scores = "a score, higher for the positive class"
            if len(classes) > 2:
                scores = "a column of probabilities for each class"
            raise table.error(
                str(wrong.index[0]),
                f'"{headings[0]}" is "{wrong.iloc[0]}". Give every row one of the classes '
                f"{quoted(classes)}, or else {scores}. {CHOOSE}",
            )
    values = _numbers(table, places, headings)
    if not classes:
        return Reading(headings, values[:, 0])
    if len(headings) == 1:
        return _of_scores(headings, values[:, 0], question.threshold)
    if values.min() < 0 or values.max() > 1 or not values.sum(axis=1).all():
        values = softmax(values, axis=1)  # they are logits
    return _of_classes(headings, values / values.sum(axis=1, keepdims=True), question)


def _numbers(table: KeyedTable, places: list[str], headings: list[str]) -> Floats:
    """Return these rows' numbers, or refuse the first cell that has none."""
    cells = table.cells.loc[list(dict.fromkeys(places)), headings]
    numbers, _ = read_numbers(table.path, cells, text_allowed=False, advice="name another `column`")
    for place in numbers.index[~(numbers.abs() <= LARGEST).all(axis=1)]:
        raise table.error(place, "the prediction is blank or infinite. Every test gene needs one.")
    return np.asarray(numbers.loc[places], dtype=float)


def _of_classes(headings: list[str], probabilities: Floats, question: Question) -> Reading:
    """Return the reading of a [gene, class] matrix."""
    if len(question.classes) == 2:
        positive = probabilities[:, list(question.classes).index(question.positive)]
        is_certain = np.isin(positive, (0, 1)).all()
        return _of_scores(headings, positive, None if is_certain else question.threshold)
    return Reading(headings, probabilities, only_ranks=not np.isin(probabilities, (0, 1)).all())


def _of_scores(headings: list[str], scores: Floats, threshold: float | None) -> Reading:
    """Return the reading of one score by gene, as probabilities that keep the scores' order.

    Without a threshold, the cut is their mean. No label informs it, and for true probabilities it
    is the share of positives, which is the best cut for balanced accuracy.
    """
    outputs = scores
    if np.abs(scores).max() > LARGEST_LOGIT:
        outputs = expit((scores - scores.mean()) / (np.ptp(scores) or 1) * 10)
    elif scores.min() < 0 or scores.max() > 1:
        outputs = expit(scores)
    if threshold is not None:
        return Reading(headings, outputs, _cut_below(outputs, scores >= threshold))
    if np.isin(scores, (0, 1)).all():
        return Reading(headings, outputs, 0.5)
    return Reading(headings, outputs, float(outputs.mean()), only_ranks=True)


def _cut_below(outputs: Floats, is_positive: NDArray[np.bool_]) -> float:
    """Return the threshold that calls just these outputs positive, which are the highest."""
    return float(outputs[is_positive].min(initial=np.nextafter(1, 2)))


def _agreed(path: Path, readings: Sequence[Reading], question: Question) -> Reading:
    """Return the one reading that all the columns amount to: its scores, and its classes."""
    scores, *others = sorted(readings, key=lambda one: -len(np.unique(one.outputs)))
    for other in others:
        a, b = scores.outputs, other.outputs
        if len(question.classes) > 2:
            agree = (a[np.arange(len(a)), b.argmax(axis=1)] == a.max(axis=1)).all()
        elif question.classes:  # the one never falls where the other rises
            agree = (np.diff(b[np.lexsort((b, a))]) >= 0).all()
        else:
            agree = np.isclose(a, b, rtol=1e-3).all()
        if not agree:
            raise InputError(
                f"{path}: {quoted(scores.headings)} and {quoted(other.headings)} predict "
                f"different things, as the truth or a confidence beside a class would. {CHOOSE}"
            )
        scores = scores._replace(headings=[*scores.headings, *other.headings])
        if scores.only_ranks and not other.only_ranks:  # the classes say where the author cut
            scores = scores._replace(only_ranks=False)
            if other.threshold is not None:
                cut = _cut_below(a, called := b >= other.threshold)
                rounded_up = ~called & (a >= cut)
                outputs = np.where(rounded_up, np.nextafter(cut, 0), a)
                scores = scores._replace(outputs=outputs, threshold=cut)
    return scores


def _refuse_the_truth(path: Path, reading: Reading, labels: pd.Series, question: Question) -> None:
    """Refuse columns that are named after the classes and only repeat the labels, one-hot."""
    truth = labels.to_numpy()[:, None] == np.array(question.classes)
    if len(question.classes) == 2:
        truth = labels.to_numpy() == question.positive
    if np.array_equal(reading.outputs, truth):
        raise InputError(
            f"{path}: {quoted(reading.headings)} are the labels themselves, one-hot. Put the "
            'predictions in a column headed "predicted".'
        )
