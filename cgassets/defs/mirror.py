"""Tell whether Dagster's record of a study is behind the planner, without importing Dagster.

A note beside the run history holds a digest of the states that Dagster was last given.
"""

import logging
from collections.abc import Collection, Mapping
from contextlib import suppress

from pydantic import BaseModel, ValidationError

from cgassets.core.errors import InputError
from cgassets.core.files import json_sha256, write_text
from cgassets.defs.catalog import assets_of, state_of
from cgassets.engine.listing import refresh
from cgassets.engine.planner import Plan
from cgassets.store.home import Home
from cgassets.study.registry import load_studies

UNKNOWN = "unknown"  # while a run adds to the record, and after it was killed
NOTHING = json_sha256([])


class Note(BaseModel):
    digest: str = NOTHING
    schedule: str | None = None  # kept for when the study's file does not load

    @classmethod
    def of(cls, plan: Plan) -> Note:
        """Return the note that goes with a record equal to this plan."""
        states = [
            (asset.name, fold, asset.code_version, state.data_version)
            for asset in assets_of(plan.steps).values()
            for fold in asset.partitions
            if (state := state_of(plan, asset, fold)).status != "missing"
        ]
        return cls(digest=json_sha256(states), schedule=plan.study.schedule)


def read_note(home: Home, study: str) -> Note:
    with suppress(ValidationError):
        path = home.dagster_notes / f"{study}.json"
        return Note.model_validate_json(path.read_bytes()) if path.exists() else Note()
    return Note(digest=UNKNOWN)


def write_note(home: Home, study: str, note: Note) -> None:
    if read_note(home, study) != note:
        write_text(home.dagster_notes / f"{study}.json", note.model_dump_json())


def noted_studies(home: Home) -> list[str]:
    return sorted(file.stem for file in home.dagster_notes.glob("*.json"))


def update_dagster(home: Home, plans: Mapping[str, Plan], unloadable: Collection[str]) -> None:
    """Make Dagster's record equal to the plans, if there is a record and it differs.

    A study that is running is left to its run, and one that does not load keeps its record.
    """
    if not home.has_run_history:
        return
    behind = [
        plan.study
        for name, plan in plans.items()
        if read_note(home, name) != Note.of(plan) and not home.is_running(name)
    ]
    gone = [name for name in noted_studies(home) if name not in {*plans, *unloadable}]
    if behind or gone:
        from cgassets.defs.instance import open_instance
        from cgassets.defs.record import Record, forget_study

        with open_instance(home) as instance:
            for study in behind:
                Record(home, study, instance).mirror()
            for name in gone:
                forget_study(home, instance, name)


def update_record(home: Home) -> None:
    """Make Dagster's record of every study equal to its plan. A failure only gets a warning."""
    try:
        studies, faults = load_studies(home)
        update_dagster(home, {name: refresh(home, s) for name, s in studies.items()}, faults)
    except (InputError, OSError) as error:
        logging.getLogger(__name__).warning("The UI may show an earlier state. %s", error)
