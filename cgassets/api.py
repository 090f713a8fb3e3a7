"""Run a study from Python, with your own scikit-learn estimators, and get DataFrames back."""

import io
import sys
import sysconfig
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from types import FunctionType
from typing import Any

import cloudpickle
import duckdb
import joblib
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from cgassets.errors import InputError
from cgassets.models.learner import candidate_name
from cgassets.store.database import connect_to
from cgassets.store.home import Home
from cgassets.store.planner import make_plan
from cgassets.studies import find_study
from cgassets.study import Study, models
from cgassets.study.fields import MOST_CANDIDATES
from cgassets.terminal.running import bring_up_to_date

__all__ = ["Estimator", "InputError", "Results", "load", "run"]


@dataclass(frozen=True)
class Estimator:
    """An unfitted classifier or pipeline, to be fitted `on` the features of the named model.

    The inner folds choose among the combinations in `grid`; of equals, the first.
    """

    estimator: Any
    on: str
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)


class Results:
    """A study's current tables."""

    def __init__(self, home: Home, study: Study) -> None:
        self._home, self._study = home, study

    def __getitem__(self, table: str) -> pd.DataFrame:
        """A table or view, such as "leaderboard", "verdicts" or "fold_predictions"."""
        return self.sql('FROM "{}"'.format(table.replace('"', '""')))

    def sql(self, query: str) -> pd.DataFrame:
        """Other studies' rows are not there."""
        files = make_plan(self._home, self._study).current_files
        try:
            with connect_to(self._home, files, query) as connection:
                return connection.execute(query).df()
        except duckdb.Error as error:
            raise InputError(str(error)) from error

    @property
    def report(self) -> Path:
        return self._home.report(self._study.name)

    def predict(
        self, model: str, genes: Sequence[str] = (), *, fasta: str | PathLike[str] | None = None
    ) -> pd.DataFrame:
        """As `cgassets predict --csv`. A predicted role is a hypothesis."""
        from cgassets.steps.request import predict

        names = [genes] if isinstance(genes, str) else [str(gene) for gene in genes]
        return predict(self._home, self._study, model, names, Path(fasta) if fasta else None).rows


def run(
    study: str | PathLike[str],
    estimators: Mapping[str, Estimator] | None = None,
    *,
    only: Sequence[str] = (),
    jobs: int = 1,
    home: str | PathLike[str] | None = None,
) -> Results:
    """As `cgassets run`. `estimators` replace those of earlier calls; None leaves them be."""
    described = {name: _describe(name, one) for name, one in (estimators or {}).items()}
    place = Home.at(home)
    loaded = find_study(place, str(study), None if estimators is None else described)
    if faults := bring_up_to_date(place, loaded, only, jobs):
        raise InputError("\n".join(map(str, faults)))
    return Results(place, loaded)


def load(study: str | PathLike[str], *, home: str | PathLike[str] | None = None) -> Results:
    """What is current, without computing anything."""
    place = Home.at(home)
    return Results(place, find_study(place, str(study)))


def _describe(name: str, given: Estimator) -> models.Estimator:
    if not isinstance(given, Estimator):
        raise InputError(f'{name}: say what it reads, as in Estimator({given!r}, on="kmer3").')
    try:
        grid = ParameterGrid(dict(given.grid))
        if len(grid) > MOST_CANDIDATES:
            raise ValueError(f"its grid has {len(grid)} candidates; the limit is {MOST_CANDIDATES}")
        candidates = {
            candidate_name(chosen) or "as given": clone(given.estimator).set_params(**chosen)
            for chosen in grid
        }
    except (TypeError, ValueError) as error:
        raise InputError(f"{name}: {error}") from error
    # An edit to the user's own code cannot be seen, so no earlier result of it is trusted.
    digest = uuid.uuid4().hex if _has_own_code(candidates) else joblib.hash(candidates)
    description = " ".join(repr(given.estimator).split())
    return models.Estimator(
        on=given.on, description=description, digest=digest, candidates=candidates
    )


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
    except (TypeError, cloudpickle.pickle.PicklingError):
        return True
    files = (
        getattr(sys.modules.get(m), "__file__", "") for m in modules - {*sys.builtin_module_names}
    )
    return "__main__" in modules or not all(
        str(file).startswith(tuple(installed)) for file in files
    )
