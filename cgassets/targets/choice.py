"""Choose the target that a study's keys and labels call for."""

from collections.abc import Iterable

from cgassets.targets.base import Target
from cgassets.targets.classes import Classes
from cgassets.targets.number import Number
from cgassets.targets.two_classes import TwoClasses


def target_for(kind: str, positive: str | None, labels: Iterable[str]) -> Target:
    """Return the target, from the keys `target` and `positive` and the cohort's labels.

    >>> target = target_for("classes", "OG", ["OG", "TSG", "OG"])
    >>> target.classes, target.chance, target.wording.name
    (('OG', 'TSG'), 0.5, 'balanced accuracy')
    """
    if kind == "number":
        return Number()
    classes = tuple(sorted(set(labels)))
    return Classes(classes) if len(classes) > 2 else TwoClasses(positive, classes)
