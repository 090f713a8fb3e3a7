"""What a study tests, beyond the paper's intervals."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import Field

from cgassets.config.fields import HASHED_IF_CHANGED, Distinct, Name, Section, Seed


class Permutation(Section):
    count: int = Field(default=0, ge=0, le=10_000)
    """Label shuffles for the test of "above chance". Each costs one more evaluation; try 199."""
    models: tuple[Name, ...] | None = None
    """The models to test. The default is all but `prior`, `trees`, fine-tuned models and stacks."""
    seed: Seed = 42
    """Seeds the shuffles, which all models share."""


class Verdicts(Section):
    alpha: float = Field(default=0.05, gt=0, le=0.5)
    """The chance of a false yes or no, of any wrong verdict, and of any wrong "above chance"."""
    margin: float = Field(default=0.02, gt=0, lt=0.5)
    """A lead in the primary metric too small to matter. Ruling out a larger one gives a no."""
    models: Annotated[Annotated[tuple[Name, ...], Distinct] | None, HASHED_IF_CHANGED] = None
    """The models that the headline is about. The default is all of yours; each costs power."""

    def headline_models(self, own_models: Iterable[str]) -> list[str]:
        """Return the models that can make the headline, whether or not they are evaluated yet."""
        return sorted(self.models or own_models)


class Reliability(Section):
    bins: int = Field(default=10, ge=2, le=100)
    """Equal ranges of probability in the `reliability` table."""
