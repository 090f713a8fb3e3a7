"""An interval stays within what its metric can be."""

import numpy as np

from cgassets.statistics.difference import HeldOut, difference_between
from cgassets.targets.number import Number


def test_a_correlations_lead_over_a_constant_never_passes_one():
    generator, genes = np.random.default_rng(0), np.arange(30)
    labels, fold = generator.normal(size=30), genes[None] % 3

    def held_out(predicted):
        return HeldOut(genes.astype(str), labels, genes, fold, predicted, Number(), 20)

    good, constant = held_out(labels + generator.normal(0, 0.3, (1, 30))), held_out(fold / 10)
    lead = difference_between(good, constant)
    assert lead.estimate + 2 * lead.error > 1 == lead.high(0.025) > lead.low(0.025) > 0
    assert difference_between(constant, good).low(0.025) == -1
    # A rival that reads the genes may truly be worse than it scored, and leaves more room.
    assert difference_between(good, held_out(-labels[None])).high(0.025) > 1.9
