"""What a study tests, beyond the paper's intervals."""

from pydantic import Field

from cgassets.study.fields import Name, Section, Seed

NOT_PERMUTED = ("prior", "finetuned", "stack")


class Permutation(Section):
    count: int = Field(default=0, ge=0, le=10_000)
    """Label shuffles for the test of "above chance". Each costs one more evaluation; try 199."""
    models: tuple[Name, ...] | None = None
    """The models to test. The default is all but `prior`, fine-tuned models and stacks."""
    seed: Seed = 42
    """Seeds the shuffles, which all models share."""


class Verdicts(Section):
    alpha: float = Field(default=0.05, gt=0, le=0.5)
    """The chance of any wrong verdict in an arm, and of any wrong "above chance"."""
    margin: float = Field(default=0.02, gt=0, lt=0.5)
    """Models are equivalent if their balanced accuracies surely differ by less."""


class Calibration(Section):
    bins: int = Field(default=10, ge=2, le=100)
    """Equal ranges of probability in the `reliability` table."""
