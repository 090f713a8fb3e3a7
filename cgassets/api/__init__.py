"""Run a study from Python, with your own scikit-learn estimators, and get DataFrames back."""

import warnings
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

import duckdb
import pandas as pd

from cgassets.api.estimators import Estimator, describe
from cgassets.api.splitter import RelativesKFold
from cgassets.commands.running import bring_up_to_date
from cgassets.core.errors import InputError
from cgassets.engine.listing import files_in_view, refresh
from cgassets.store.database import connect_to
from cgassets.store.home import Home
from cgassets.store.upgrade import open_home
from cgassets.study import Study
from cgassets.study.built_in import find_study

__all__ = ["Estimator", "InputError", "RelativesKFold", "Results", "load", "run"]


class Results:
    """A study's current tables."""

    def __init__(self, home: Home, study: Study) -> None:
        self._home, self._study = home, study

    def __getitem__(self, table: str) -> pd.DataFrame:
        """A table or view, such as "leaderboard", "verdicts" or "fold_predictions"."""
        return self.sql('FROM "{}"'.format(table.replace('"', '""')))

    def sql(self, query: str) -> pd.DataFrame:
        """Other studies' rows are not there."""
        files = files_in_view(self._home, self._study.name, refresh(self._home, self._study))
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
        from cgassets.engine.predicting import predict

        names = [genes] if isinstance(genes, str) else [str(gene) for gene in genes]
        return predict(self._home, self._study, model, names, Path(fasta) if fasta else None).rows


def run(
    study: str | PathLike[str],
    estimators: Mapping[str, Estimator] | None = None,
    *,
    only: Sequence[str] = (),
    jobs: int | None = None,
    home: str | PathLike[str] | None = None,
) -> Results:
    """As `cgassets run`. `estimators` replace those of earlier calls; None leaves them be."""
    described = {name: describe(name, one) for name, one in (estimators or {}).items()}
    place = open_home(home)
    loaded = find_study(place, str(study), None if estimators is None else described)
    with warnings.catch_warnings():
        # Dagster's teardown meets a notebook's own event loop, harmlessly.
        warnings.filterwarnings("ignore", "coroutine '.*shutdown_asyncgens'", RuntimeWarning)
        faults = bring_up_to_date(place, loaded, only, jobs)
    if faults:
        raise InputError("\n".join(map(str, faults)))
    return Results(place, loaded)


def load(study: str | PathLike[str], *, home: str | PathLike[str] | None = None) -> Results:
    """What is current, without computing anything."""
    place = open_home(home)
    return Results(place, find_study(place, str(study)))
