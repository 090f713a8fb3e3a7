"""Find the ways in which a table of features gives the label away, which no fold can undo."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

from cgassets.models.features import Features
from cgassets.models.gaps import fair_rows, find_gaps
from cgassets.targets.base import Floats

MOST_CODES = 10  # a column with more values, or with more than one per ten genes, is a score
# The balanced accuracy from which a single column counts as the label.
CODE_ACCURACY = 0.94
SCORE_ACCURACY = 0.98
STRONG_ACCURACY = 0.85  # that of a strong honest score, which a copy must beat beyond chance
ALPHA = 0.002  # for all columns together; small, since a false alarm here forbids a "Yes"
CODE_ALPHA = 0.01  # for a code with mismatches, which is seldom an honest feature


class Leak(NamedTuple):
    """A way in which a model's features give the label away, and the genes that it spares."""

    reason: str  # a clause that can follow "because", shown if the leak withholds a yes
    fair_genes: frozenset[str]  # those on which it cannot help a model


def find_leaks(features: Features, labels: Mapping[str, str]) -> list[Leak]:
    """Return each column that is the label, and then the gaps if they follow the class.

    `labels` has each gene's class, of two or more. A gene without one is ignored, and a gene
    without features lacks every value.
    """
    genes = np.array(sorted(labels))
    names, classes = np.unique([labels[gene] for gene in genes], return_inverse=True)
    if len(names) < 2:
        return []
    row_of = {gene: row for row, gene in enumerate(features.genes)}
    matrix = np.full((len(genes), features.matrix.shape[1]), np.nan, order="F")
    matrix[[gene in row_of for gene in genes]] = features.matrix[
        [row_of[gene] for gene in genes if gene in row_of]
    ]
    copies = [_copied_class(column, classes, ALPHA / len(features.names)) for column in matrix.T]
    marking = [place for place, copied in enumerate(copies) if copied]
    leaks = []
    # A column that marks one class of several, as helices do membrane proteins, may be honest.
    if marking and (len(names) == 2 or _tell_all_classes(matrix[:, marking], classes)):
        for heading, copied in zip(features.names, copies, strict=True):
            if copied:
                reason = (
                    f'the column "{heading}" is the label under another name: alone, it tells '
                    f"{names[copied[0]]} from the rest with a balanced accuracy of {copied[1]:.0%}"
                )
                leaks.append(Leak(reason, frozenset()))
    fair, causes = fair_rows(find_gaps(matrix), classes, features.names)
    if causes:
        more = f", and {len(causes) - 3} more" if len(causes) > 3 else ""
        reason = f"the class goes with {', '.join(causes[:3])}{more}"
        leaks.append(Leak(reason, frozenset(genes[fair].tolist())))
    return leaks


def leaks_by_model(table: pd.DataFrame) -> dict[str, list[Leak]]:
    """Return the rows of the `feature_leaks` table, by model."""
    return {
        str(model): [Leak(row.reason, frozenset(row.fair_genes)) for row in rows.itertuples()]
        for model, rows in table.groupby("model")
    }


def _tell_all_classes(columns: Floats, classes: NDArray[np.intp]) -> bool:
    """Return whether a few cuts through these columns part every class from every other."""
    from sklearn.tree import DecisionTreeClassifier  # slow to import, and seldom needed

    sizes = np.bincount(classes)
    tree = DecisionTreeClassifier(
        max_leaf_nodes=2 * len(sizes), class_weight="balanced", random_state=0
    )
    is_right = tree.fit(columns, classes).predict(columns) == classes
    return bool((np.bincount(classes, is_right) / sizes).mean() >= CODE_ACCURACY)


def _copied_class(
    column: Floats, classes: NDArray[np.intp], alpha: float
) -> tuple[int, float] | None:
    """Return a class that this column alone tells from the rest, and the balanced accuracy."""
    known = ~np.isnan(column)
    _, levels, totals = np.unique(column[known], return_inverse=True, return_counts=True)
    is_code = len(totals) <= min(MOST_CODES, max(2, len(levels) // 10))
    for number in range(classes.max() + 1):
        inside = np.bincount(levels[classes[known] == number], minlength=len(totals))
        outside = totals - inside
        members, others = int(inside.sum()), int(outside.sum())
        if not (members and others):
            continue
        # Call the first levels the class, and find the best place to stop. Codes have no order.
        order = np.argsort(-inside / totals) if is_code else slice(None)
        found, mistaken = inside[order].cumsum(), outside[order].cumsum()
        leads = found / members - mistaken / others
        cut = np.abs(leads).argmax()
        accuracy = float(1 + abs(leads[cut])) / 2
        if accuracy < (CODE_ACCURACY if is_code else SCORE_ACCURACY):
            continue
        table = [[found[cut], members - found[cut]], [mistaken[cut], others - mistaken[cut]]]
        tries = 2 ** (len(totals) - 2) if is_code else 1
        if stats.fisher_exact(table).pvalue * tries > alpha:
            continue
        # In a small cohort, a strong honest feature may happen to make hardly a mistake.
        size = 4 * members * others // (members + others)  # as precise, with equal classes
        by_luck = stats.binom.cdf(round((1 - accuracy) * size), size, 1 - STRONG_ACCURACY)
        if (accuracy == 1 or by_luck <= CODE_ALPHA) if is_code else by_luck <= alpha:
            return number, accuracy
    return None
