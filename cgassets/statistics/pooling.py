"""Does a model lead a baseline across data sets? A paired t-test with the set as the unit.

Every set counts once, whatever its size, as in a benchmark's mean score. That is Hartung and
Knapp's (2001) random-effects test with equal weights. Sets that share sequences err together, so
they count as correlated (Lin and Sullivan 2009). `benchmarks/suite_rates.py` has its error rates.
"""

from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from cgassets.targets.base import Floats


class Pooled(NamedTuple):
    """The mean lead over the sets. What they cannot support is NaN."""

    estimate: float
    error: float = np.nan  # the standard error of `estimate`
    freedom: float = np.nan  # its degrees of freedom
    spread: float = np.nan  # the standard deviation of the true lead from set to set
    independent_sets: float = 1.0  # as many sets without shared sequences would tell as much

    def low(self, alpha: float) -> float:
        """Return the bound that exceeds the true mean lead with a chance of `alpha`."""
        return float(self.estimate + stdtrit(self.freedom, alpha) * self.error)

    def high(self, alpha: float) -> float:
        """Return the bound that the true mean lead exceeds with a chance of `alpha`."""
        return float(self.estimate - stdtrit(self.freedom, alpha) * self.error)

    @property
    def p_value(self) -> float:
        """Return the one-sided p-value for "the model leads"."""
        return float(stdtr(self.freedom, -self.estimate / self.error))


def overlaps(sets: Sequence[Set[str]]) -> Floats:
    """Return, by [set, set], how their scores correlate if shared sequences are scored alike.

    >>> overlaps([{"MKV", "GGA"}, {"MKV", "PLT"}]).tolist()
    [[1.0, 0.5], [0.5, 1.0]]
    """
    return np.array([[len(a & b) / np.sqrt(len(a) * len(b)) for b in sets] for a in sets])


def pool(leads: Floats, errors: Floats, correlation: Floats) -> Pooled:
    """Return the mean of the sets' `leads`. A set's standard error may be NaN.

    >>> pooled = pool(np.array([0.04, 0.06, 0.05]), np.full(3, 0.01), np.eye(3))
    >>> round(pooled.estimate, 3), round(pooled.low(0.05), 3)
    (0.05, 0.033)
    """
    count, mean = len(leads), float(leads.mean())
    share_of_variance = float(correlation.mean())  # that of the mean, over that of one set
    centred = correlation - correlation.mean(axis=0)
    if (expected_squares := float(np.trace(centred))) < 1e-9:  # one set, or copies of one
        return Pooled(mean)
    variance = float(((leads - mean) ** 2).sum()) / expected_squares
    freedom = expected_squares**2 / float(np.trace(centred @ centred))  # Satterthwaite's
    known = errors[~np.isnan(errors)]
    sampling = float((known**2).sum()) / count
    # Leads that agree by luck do not make the mean surer than the sets' own errors allow.
    error = float(np.sqrt(max(variance, sampling) * share_of_variance))
    if not error:
        return Pooled(mean, independent_sets=1 / share_of_variance)
    spread = float(np.sqrt(max(variance - sampling, 0))) if len(known) == count else np.nan
    return Pooled(mean, error, freedom, spread, 1 / share_of_variance)


def decide(
    leads: Mapping[str, Pooled], alpha_low: float, alpha_high: float, margin: float
) -> tuple[str, str]:
    """Return yes, no or undecided, and the baseline that decides it, from the lead over each.

    As for one study, a yes needs a lead over every baseline, and a no needs one baseline over
    which a lead of `margin` is ruled out.
    """
    strongest_first = sorted(leads, key=lambda name: leads[name].estimate)
    unbeaten = [name for name in strongest_first if not leads[name].low(alpha_low) > 0]
    out_of_reach = [name for name in strongest_first if leads[name].high(alpha_high) < margin]
    if not unbeaten:
        return "yes", strongest_first[0]
    return ("no", out_of_reach[0]) if out_of_reach else ("undecided", unbeaten[0])
