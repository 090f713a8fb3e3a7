"""The baseline that copies the label of the training gene that aligns best."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cgassets.models.decision import BEST_HIT_RULES
from cgassets.models.fitted import Linear
from cgassets.models.learner import Fit, Learner, Request
from cgassets.relatives.closest import NO_HIT, Hits, nearest_synonyms
from cgassets.targets.base import Floats


def copied_labels(known: Floats, closest: NDArray[np.intp], without_hit: Floats) -> Floats:
    """Return the output of each gene's `closest` training gene, from those genes' `known` ones."""
    outputs = known[closest]
    outputs[closest == NO_HIT] = without_hit
    return outputs


class BestHitLearner(Learner):
    """A gene with no hit gets the target's constant for the training genes that have none.

    A training gene's hits in its own component do not count, since a test gene has no such hits.
    """

    candidates = ("best_hit",)
    rules = BEST_HIT_RULES

    def __init__(self, hits: Hits, genes: pd.DataFrame) -> None:
        self._hits, self._genes = hits, genes.set_index("gene_id", drop=False)

    def fit(self, request: Request) -> list[Fit]:
        """Return each scored gene's copied label, or the constant if it has no hit."""
        _, closest = self._hits.closest([*request.train, *request.score], request.train)
        of_train, of_scored = np.split(closest, [len(request.train)])
        sides = (self._genes.loc[list(genes)] for genes in (request.score, request.train))
        of_scored = nearest_synonyms(of_scored, *sides)
        target, labels = request.target, request.labels
        constant = target.constant(labels, among=labels[of_train == NO_HIT])
        outputs = copied_labels(target.as_outputs(labels), of_scored, constant)
        return [Fit({"best_hit": outputs}, fitted=Linear(target.to_linear(constant)))]
