"""cgassets from a notebook or a script.

`evaluate` takes a DataFrame, and `run` a study file or a suite. Both may be given your own models,
each as an `Estimator`, and return results that hold the answer and every table. `RelativesKFold`
is the same split as a scikit-learn splitter, and needs no study.
"""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from cgassets.api.estimators import Estimator, describe
from cgassets.api.frames import write_frame_study
from cgassets.api.results import Results, SuiteResults
from cgassets.api.splitter import RelativesKFold
from cgassets.commands.evaluating import Options
from cgassets.commands.running import bring_up_to_date
from cgassets.commands.suites import bring_several_up_to_date, is_suite
from cgassets.commands.survey import Flags
from cgassets.config.fields import class_name
from cgassets.core.errors import InputError
from cgassets.store.home import Home
from cgassets.store.upgrade import open_home
from cgassets.study import Study
from cgassets.study.built_in import find_study

__all__ = [
    "Estimator",
    "InputError",
    "RelativesKFold",
    "Results",
    "SuiteResults",
    "evaluate",
    "load",
    "run",
]
Place = str | PathLike[str]


def evaluate(
    frame: pd.DataFrame,
    *,
    label: str | None = None,
    models: Mapping[str, Estimator] | None = None,
    encoder: Place | Sequence[Place] = (),
    sequence: str | None = None,
    id: str | None = None,
    split: str | None = None,
    target: Literal["classes", "number"] | None = None,
    positive: Any = None,
    classes: Sequence[Any] = (),
    input: Literal["protein", "dna", "cds"] | None = None,
    mutation: str | None = None,
    wild_type: Place | None = None,
    first_position: int | None = None,
    name: str | None = None,
    suite: str | None = None,
    jobs: int | None = None,
    home: Place | None = None,
) -> Results:
    """Do for a DataFrame what `cgassets evaluate` does for a file, with the same options.

    `models` are your own estimators, by name.
    """
    if not isinstance(frame, pd.DataFrame):
        raise InputError("evaluate takes a DataFrame. Read your file with pandas first.")
    described = {key: describe(key, one) for key, one in (models or {}).items()}
    flags = Flags(
        label=label,
        id=id,
        sequence=sequence,
        split=split,
        positive=None if positive is None else str(class_name(positive)),
        input=input,
        target=target,
        classes=[str(class_name(one)) for one in classes],
        mutation=mutation,
        wild_type=Path(wild_type).resolve() if wild_type else None,
        first_position=first_position,
    )
    given = [encoder] if isinstance(encoder, str | PathLike) else encoder
    encoders = [str(Path(one).resolve() if Path(one).is_dir() else one) for one in given]
    place, options = open_home(home), Options(name=name, suite=suite, encoders=encoders)
    path = write_frame_study(place, frame, flags, options, described)
    return _run_study(place, find_study(place, str(path), described), (), jobs)


def run(
    study: Place,
    estimators: Mapping[str, Estimator] | None = None,
    *,
    only: Sequence[str] = (),
    jobs: int | None = None,
    home: Place | None = None,
) -> Results | SuiteResults:
    """Do what `cgassets run` does, for a study or a suite.

    `estimators` replace those of earlier calls, and None leaves them be.
    """
    name, place, described = _name_of(study), open_home(home), None
    if estimators is not None:
        described = {key: describe(key, one) for key, one in estimators.items()}
    if not is_suite(place, name):
        return _run_study(place, find_study(place, name, described), only, jobs)
    with _in_a_notebook():
        _raise_any(bring_several_up_to_date(place, [name], only, jobs, described).faults)
    return SuiteResults(place, name)


def load(study: Place, *, home: Place | None = None) -> Results | SuiteResults:
    """Return what is current of a study or a suite, without computing anything."""
    name, place = _name_of(study), open_home(home)
    return (
        SuiteResults(place, name)
        if is_suite(place, name)
        else Results(place, find_study(place, name))
    )


def _name_of(study: Place) -> str:
    if not isinstance(study, str | PathLike):
        raise InputError(
            f"This takes a study's file or name, and not a {type(study).__name__}. For a "
            'DataFrame, use evaluate(frame, label="...").'
        )
    return str(study)


def _run_study(home: Home, study: Study, only: Sequence[str], jobs: int | None) -> Results:
    with _in_a_notebook():
        _raise_any(bring_up_to_date(home, study, only, jobs))
    return Results(home, study)


def _raise_any(faults: Sequence[InputError]) -> None:
    if faults:
        raise InputError("\n".join(map(str, faults)))


@contextmanager
def _in_a_notebook() -> Iterator[None]:
    """Hide a harmless warning, from Dagster's teardown meeting a notebook's own event loop."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "coroutine '.*shutdown_asyncgens'", RuntimeWarning)
        yield
