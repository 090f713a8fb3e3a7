"""A paper's own figures, which a study can set beside its baselines'."""

from typing import Annotated

from pydantic import AfterValidator

from cgassets.core.errors import InputError

UP_TO_ONE = (
    "accuracy", "balanced_accuracy", "auroc", "mcc", "macro_f1", "average_precision_positive",
    "spearman", "pearson", "r2",
)  # fmt: skip
METRICS = (*UP_TO_ONE, "rmse", "mae")


def _known_figures(figures: dict[str, float]) -> dict[str, float]:
    for metric, value in figures.items():
        if metric not in METRICS:
            raise ValueError(f'"{metric}" is not one of {", ".join(METRICS)}')
        if metric in UP_TO_ONE and value > 1:
            raise ValueError(f"{metric} is at most 1, so write {value / 100:g} for {value:g}%")
    return figures


Reported = Annotated[dict[str, float], AfterValidator(_known_figures)]


def parse_reported(text: str) -> tuple[str, float]:
    """Return the metric and value of a text such as "mcc=0.79" or "accuracy=76.2%"."""
    metric, _, written = (part.strip().lower() for part in text.partition("="))
    try:
        value = float(written.removesuffix("%")) / (100 if written.endswith("%") else 1)
        return _known_figures({metric: round(value, 10)}).popitem()
    except ValueError as error:
        raise InputError(f'--reported "{text}" should be like mcc=0.79: {error}.') from error
