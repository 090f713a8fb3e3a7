"""Tell whether Dagster's record of a study is behind the planner, without importing Dagster.

A note beside the run history holds a digest of the states that Dagster was last given.
"""

import logging
from collections.abc import Collection, Mapping
from contextlib import suppress

from pydantic import BaseModel, ValidationError

from cgassets.config.operation import Cron
from cgassets.core.errors import InputError
from cgassets.core.files import json_sha256, write_text
from cgassets.defs.catalog import assets_of, state_of
from cgassets.defs.suite_mirror import update_suites
from cgassets.engine.listing import refresh
from cgassets.engine.planner import Plan
from cgassets.store.home import Home
from cgassets.study.registry import load_studies

UNKNOWN = "unknown"  # while a run adds to the record, and after it was killed
NOTHING = json_sha256([])


class Note(BaseModel):
    digest: str = NOTHING
    schedule: Cron | None = None  # kept for when the study's file does not load

    @classmethod
    def of(cls, plan: Plan) -> Note:
        """Return the note that goes with a record equal to this plan."""
        states = [
            (asset.name, fold, asset.code_version, asset.checks, state.data_version)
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


def update_dagster(
    home: Home, plans: Mapping[str, Plan], unloadable: Collection[str], *, trust_notes: bool = True
) -> None:
    """Make Dagster's record equal to the plans, if there is a record and it differs.

    A study that is running is left to its run, and one that does not load keeps its record.
    Without `trust_notes`, it reads each record, and so finds what was wiped in the UI.
    """
    if not home.has_run_history:
        return
    noted = noted_studies(home)
    behind = [
        plan.study
        for name, plan in plans.items()
        if not home.is_running(name)
        and (read_note(home, name) != Note.of(plan) or (name in noted and not trust_notes))
    ]
    gone = [name for name in noted if name not in {*plans, *unloadable}]
    if behind or gone:
        from cgassets.defs.adapter.events import EventLog
        from cgassets.defs.instance import open_instance
        from cgassets.defs.record import Record, forget_study

        with open_instance(home) as instance:
            for study in behind:
                Record(home, study, EventLog(instance)).mirror()
            for name in gone:
                forget_study(home, instance, name)


def update_record(home: Home) -> None:
    """Make Dagster's record of every study equal to its plan. A failure only gets a warning."""
    try:
        studies, faults = load_studies(home)
        plans = {name: refresh(home, study) for name, study in studies.items()}
        update_dagster(home, plans, faults, trust_notes=False)
        update_suites(home, plans)
    except (InputError, OSError) as error:
        logging.getLogger(__name__).warning("The UI may show an earlier state. %s", error)
