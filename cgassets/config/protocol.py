"""The protocol's constants. The defaults are the paper's, unless a stricter one exists."""

from functools import cached_property
from typing import Annotated, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from cgassets.config.fields import (
    HASHED_IF_CHANGED,
    Candidates,
    Distinct,
    Fraction,
    Location,
    Section,
    Seed,
    Setting,
)


class Windows(Section):
    bases: int = Field(default=510, ge=16)
    """Longest DNA window in the `windows` table. An encoder of another size adds its own."""
    residues: int = Field(default=1022, ge=16)
    """The same for proteins."""

    def limit(self, input: str) -> int:
        return self.residues if input == "protein" else self.bases


class Homology(Section):
    aligner: Literal["opal", "mmseqs2", "diamond"] = "opal"
    """Embedded Smith-Waterman, or a program from PATH. `diamond` is for many proteins."""
    prefilter: bool = False
    """For large cohorts: align only the pairs that MMseqs2's most sensitive prefilter passes."""
    edges: Location | None = None
    """Instead of aligning: a table of `gene_a` and `gene_b`, or MMseqs2's or CD-HIT's clusters."""
    max_evalue: float = Field(default=1e-5, gt=0, le=1)
    """Alignments with a larger E-value are not kept, unless they are near copies."""
    min_identity: Fraction = 0.3
    """An edge's identical columns, as a share of all columns with the gaps."""
    min_coverage: Fraction = 0.8
    """An edge's aligned span, as a share of each sequence."""
    diagnostic_identities: tuple[Fraction, ...] = (0.4, 0.5, 0.7)
    """Further thresholds for `homology_diagnostics`."""

    @cached_property
    def lowest_identity(self) -> float:
        """Return the lowest threshold in use. A pair that cannot reach it need not be traced."""
        return min((self.min_identity, *self.diagnostic_identities))


class Splits(Section):
    seed: Seed = 42
    """Seeds the outer folds."""
    inner_seed_offset: int = Field(default=100, ge=0, le=10**6)
    """The inner folds' seed is `seed` plus this plus the outer fold's number."""
    settings: Annotated[tuple[Setting, ...], Distinct] = ("stratified", "grouped", "domain")
    """With `edges`, the default lacks `domain`. For `variants`, it is `stratified` and `position`.
    `published` is added if the labels name one."""
    subsets: tuple[Literal["all", "paired", "consensus", "budget"], ...] = ("all",)
    """Besides `all`, refit the models on the `paired`, `consensus` or `budget` genes."""
    repeats: int = Field(default=1, ge=1, le=100)
    """Evaluations, each with new folds and training seeds. Raising it keeps the finished ones."""
    outer_folds: int = Field(default=5, ge=2, le=20)
    """Folds that are scored."""
    published_folds: Annotated[int, HASHED_IF_CHANGED] = Field(default=1, ge=1, le=20)
    """How many folds the labels' column `split` numbers. 1 is a training and a test side."""
    inner_folds: int = Field(default=3, ge=2, le=20)
    """Folds of each outer training set, for selection and the threshold."""
    path: Location | None = None
    """Instead of drawing folds: a table of them, cut to the retained genes and then checked."""


class Baselines(Section):
    strong: bool = True
    """Without the strong ones, only the paper's linear baselines and `best_hit` run."""


class Logistic(Section):
    c: Candidates[PositiveFloat] = (0.01, 0.1, 1.0)
    """Candidates for the inverse strength of the L2 penalty."""
    tolerance: float = Field(default=1e-6, gt=0, lt=1)
    """liblinear's stopping rule: how far the gradient must shrink."""
    max_iterations: PositiveInt = 3000
    """A fit that needs more is an error."""


class Bootstrap(Section):
    draws: int = Field(default=2000, ge=1, le=100_000)
    """Paired resamples of genes (stratified) or of components (any other setting)."""
    seed: Seed = 42
    """Each arm starts a new generator from this."""
    level: float = Field(default=0.95, gt=0, lt=1)
    """The percentile intervals' level."""
