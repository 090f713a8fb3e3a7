"""What the UI shows in the place of a study whose file does not load."""

import re
from collections.abc import Collection

import dagster as dg

from cgassets.config.fields import NAME_PATTERN, identifier
from cgassets.core.errors import InputError
from cgassets.core.files import text_sha256
from cgassets.defs.jobs import one_op_job
from cgassets.defs.mirror import read_note
from cgassets.defs.schedules import study_schedule
from cgassets.store.home import Home


def unloadable_study(
    home: Home, name: str, fault: InputError, taken: Collection[str]
) -> dg.Definitions:
    """Return an asset and a job that give the fault, and the schedule, whose ticks fail with it.

    `taken` are the identifiers of other studies. One that was refused for its name gets a longer.
    """
    text = f"{name} does not load. {fault}"
    own = identifier(re.sub(r"[^A-Za-z0-9_-]", "_", name))
    keeps_name = own not in taken and re.fullmatch(NAME_PATTERN, name)
    if not keeps_name:
        own = f"{own}_refused_{text_sha256(name)[:6]}"

    def fail(_: object) -> None:
        raise fault

    asset = dg.AssetSpec(
        [own, "does_not_load"], description=_plain(text), group_name=f"{own}_does_not_load"
    )
    schedule = study_schedule(home, name, read_note(home, name).schedule) if keeps_name else None
    return dg.Definitions(
        assets=[asset],
        jobs=[one_op_job("cannot_load", own, text, fail)],
        schedules=[schedule] if schedule else [],
    )


def _plain(text: str) -> str:
    """Return Markdown that shows `text` as it is."""
    return re.sub(r"([\\`*_\[\]<>!#|~])", r"\\\1", text).replace("\n", "\n\n")
