"""A user's estimator as a model of a study: its candidates, and when it counts as changed."""

import io
import re
import sys
import sysconfig
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any

import cloudpickle
import joblib
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from cgassets.config.fields import MOST_CANDIDATES
from cgassets.core.errors import InputError
from cgassets.kinds.estimator import EstimatorModel


@dataclass(frozen=True)
class Estimator:
    """An unfitted estimator or pipeline, to be fitted `on` "sequence" or a named model's features.

    The inner folds choose among the combinations in `grid`; of equals, the first. As a `baseline`,
    it is one of the models that the others must beat.
    """

    estimator: Any
    on: str
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    baseline: bool = False


def describe(name: str, given: Estimator) -> EstimatorModel:
    if not isinstance(given, Estimator):
        raise InputError(f'{name}: say what it reads, as in Estimator({given!r}, on="sequence").')
    try:
        grid = ParameterGrid(dict(given.grid))
        if len(grid) > MOST_CANDIDATES:
            raise ValueError(f"its grid has {len(grid)} candidates; the limit is {MOST_CANDIDATES}")
        names = [" ".join(f"{k}={_shown(v)}" for k, v in one.items()) or "as given" for one in grid]
        if len(set(names)) < len(names):  # such as two lambdas
            names = [f"{number}: {text}" for number, text in enumerate(names)]
        unfitted = (clone(given.estimator).set_params(**chosen) for chosen in grid)
        candidates = dict(zip(names, unfitted, strict=True))
    except (TypeError, ValueError) as error:
        raise InputError(f"{name}: {error}") from error
    # An edit to the user's own code cannot be seen, so no earlier result of it is trusted.
    digest = uuid.uuid4().hex if _has_own_code(candidates) else joblib.hash(candidates)
    return EstimatorModel(
        on=given.on,
        description=_shown(given.estimator),
        digest=digest,
        baseline=given.baseline,
        candidates=candidates,
    )


def _shown(value: object) -> str:
    """On one line, and without the addresses that differ from process to process."""
    return re.sub(r" at 0x\w+", "", " ".join(repr(value).split()))


def _has_own_code(value: object) -> bool:
    """Whether it holds a class or function that is not from an installed library."""
    installed = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]
    modules = set()

    class Inspector(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, item: object) -> Any:
            if isinstance(item, type | FunctionType):
                modules.add(item.__module__)
            return super().reducer_override(item)

    try:
        Inspector(io.BytesIO()).dump(value)
    except TypeError, cloudpickle.pickle.PicklingError:
        return True
    files = (
        getattr(sys.modules.get(m), "__file__", "") for m in modules - {*sys.builtin_module_names}
    )
    return "__main__" in modules or not all(
        str(file).startswith(tuple(installed)) for file in files
    )
