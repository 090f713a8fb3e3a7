"""What a kind of target must provide, and the arrays that it exchanges with its callers."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cgassets.config.protocol import Logistic
from cgassets.targets.sparse_design import Design
from cgassets.targets.wording import Wording

Floats = NDArray[np.float64]
Codes = NDArray[np.integer]  # strata, folds or units, numbered from 0
Labels = NDArray[Any]  # as `Target.encode` gives them
Columns = dict[str, Any]  # values by the name of their column in a table
Metrics = dict[str, Floats]  # by metric, one value per resample
# How a model comes by its outputs. A foreign one is the user's, and may not weigh its classes.
Origin = Literal["fitted", "foreign", "constant", "copied"]


class Solution(NamedTuple):
    """A linear model on a design's columns. With more classes, each has weights of its own."""

    weights: Floats
    offset: Floats | float  # an intercept that was not penalized
    steps: int


class Predictions(NamedTuple):
    """One model's held-out predictions, as arrays by gene."""

    labels: Labels
    predicted: Labels
    outputs: Floats
    calibrated: Floats
    fold: Codes


class FoldScores(NamedTuple):
    """One repeat's primary metric, in the form that the tests between models need."""

    by_fold: Floats  # NaN if a fold cannot be scored
    influence: Floats  # by gene: how far it moves its fold's score from the average
    weight: Floats  # by gene: its share of its fold's score


class Codec(Protocol):
    """Turns a target's arrays into the columns of the tables, and back."""

    output_column: str  # where the tables of predictions keep the outputs
    calibrated_column: str
    as_given: Columns  # the decision and calibration of predictions that were made elsewhere

    def store_outputs(self, outputs: Floats) -> Columns:
        """Return the outputs as the column `output_column`."""

    def outputs_in(self, rows: pd.DataFrame) -> Floats:
        """Return the outputs that `store_outputs` put into these rows."""

    def calibrated_in(self, rows: pd.DataFrame) -> Floats:
        """Return the calibrated outputs that `prediction_columns` put into these rows."""

    def fit_columns(self, labels: Labels) -> Columns:
        """Return what `fits` records of these training labels and their weights."""

    def label_columns(self, labels: Labels) -> Columns:
        """Return what `fold_predictions` records of the true labels, besides their text."""

    def prediction_columns(self, outputs: Floats, learned: Mapping[Any, Any]) -> Columns:
        """Return the columns that describe a prediction, for test genes and new genes alike.

        `learned` has the decision and the calibration.
        """

    def score_columns(self, labels: Labels, outputs: Floats, decision: Columns) -> Columns:
        """Return what `fold_scores` records of a test set, with its score as `wording.column`."""

    def pooled_columns(self, labels: Labels) -> Columns:
        """Return what a table of pooled metrics records of the genes' labels."""

    def predictions(self, rows: pd.DataFrame) -> Predictions:
        """Return the arrays of these rows of `fold_predictions`, in their order."""

    def encode_for_influence(self, rows: pd.DataFrame) -> tuple[Labels, Labels]:
        """Return the labels and the predicted labels of these rows, as `Scorer.influence` needs."""


class Scorer(Protocol):
    """Measures held-out predictions, for many resamples at once.

    `counts` is [gene, resample], and says how often each resample drew each gene.
    """

    pooled: tuple[str, ...]  # the names that `pooled_metrics` gives
    without_interval: tuple[str, ...]  # metrics that are neither resampled nor compared

    def metrics(self, genes: Predictions, counts: Floats) -> Metrics:
        """Return every metric of `summary`."""

    def fold_scores(self, genes: Predictions, counts: Floats) -> Floats:
        """Return the score by [fold, resample], or NaN where a fold's genes cannot be scored."""

    def pooled_metrics(self, genes: Predictions, counts: Floats) -> Metrics:
        """Return the metrics that ignore folds."""

    def reference_metrics(self, genes: Predictions) -> dict[str, float]:
        """Return the metrics as scikit-learn computes them, independently of `metrics`."""

    def influence(self, labels: Labels, predicted: Labels, fold: Codes) -> FoldScores:
        """Return each fold's score and each gene's influence: all that the tests know of it."""


class Target(Protocol):
    """What is predicted: how its labels are balanced, fitted and called.

    A model gives each gene an *output*: a probability, one per class, or a number. A *decision*,
    such as a threshold, turns outputs into predicted labels. It and the calibration are learned
    from the inner folds, and are plain columns of `fold_scores` and `final_models`, so that a
    stored row can be reused.
    """

    wording: Wording
    classes: tuple[str, ...]  # in the order of their names; none for a number
    chance: float  # the score of a model that ignores the genes
    widest_difference: float  # between two scores
    stratum_count: int
    output_shape: tuple[int, ...]  # of one gene's output
    head_size: int  # the outputs of a fine-tuned encoder's head
    codec: Codec
    scorer: Scorer

    def encode(self, labels: pd.Series) -> Labels:
        """Return a table's labels in the form that the other methods take."""

    def strata(self, labels: Labels) -> Labels:
        """Return each gene's stratum, from 0. Every part of every fold must have each stratum."""

    def name_strata(self, labels: pd.Series) -> pd.Series:
        """Return the name of each gene's stratum, from a table's labels."""

    def bins(self, labels: pd.Series, folds: int) -> NDArray[np.str_]:
        """Return what the splitter spreads evenly over the folds: the strata, or parts of them."""

    def as_outputs(self, labels: Labels) -> Floats:
        """Return the outputs of a model that is sure of these labels."""

    def scale(self, labels: Labels) -> tuple[float, float]:
        """Return the centre and spread by which a network's training labels are standardized."""

    def weights(self, labels: Labels) -> Floats:
        """Return each training gene's weight."""

    def constant(self, labels: Labels, among: Labels | None = None) -> Floats:
        """Return the output that knows only the training labels.

        If `among` has some of those labels, it is theirs, with the overall one counted as a gene.
        """

    def fit_linear(
        self, design: Design, labels: Labels, strengths: Sequence[float], config: Logistic
    ) -> Iterator[Solution]:
        """Yield an L2-penalized linear model for each C in `strengths`, which rise.

        The design is centred, but for a constant 1 among its columns or in their span.
        """

    def from_linear(self, values: Floats) -> Floats:
        """Return the outputs for a linear model's values."""

    def to_linear(self, outputs: Floats) -> Floats:
        """Return the values with which a linear model gives these outputs."""

    def as_features(self, outputs: Floats) -> Floats:
        """Return the outputs as a stack reads them: much as `to_linear`, but always finite."""

    def fit_estimator(self, estimator: Any, train: Floats, labels: Labels, rows: Floats) -> Floats:
        """Fit a scikit-learn estimator on `train`, and return its outputs for `rows`."""

    def selection_score(self, labels: Labels, outputs: Floats, *, by_rank: bool) -> Fraction:
        """Return a candidate's exact score on one inner fold. `by_rank` has classes use no cut."""

    def decide(self, labels: Labels, outputs: Floats, origin: Origin) -> Columns:
        """Return the decision that these inner predictions call for."""

    def call(self, outputs: Floats, decision: Mapping[Any, Any]) -> Labels:
        """Return the encoded labels that these outputs predict under a decision."""

    def calibrate(self, labels: Labels, outputs: Floats) -> Columns:
        """Return the calibration that these inner predictions call for."""
