"""`cgassets clean`."""

import re
from pathlib import Path

import typer
from rich.filesize import decimal

from cgassets.commands.status import refresh_all
from cgassets.config.fields import NAME_PATTERN
from cgassets.core.errors import InputError
from cgassets.engine.deletion import delete_results, files_to_delete
from cgassets.store.home import Home
from cgassets.study.loading import name_in


def clean_study(home: Home, study: str, *, everything: bool, ask: bool) -> None:
    """Say what will go, ask, and delete it. The study's file is not needed."""
    home.require_writable("delete results")
    name = name_in(Path(study)) if Path(study).is_file() else study
    if not (re.fullmatch(NAME_PATTERN, name) and home.listing(name).exists()):
        raise InputError(f'{home.root} holds nothing of a study "{study}".')
    files = files_to_delete(home, name, everything=everything)
    if not any(files.values()):
        print(f"{name} has no {'results' if everything else 'fine-tuned weights'}; nothing to do.")
        return
    print(f"This deletes, of {name}:")
    for what, found in files.items():
        size = decimal(sum(file.stat().st_size for file in found))
        print(f"  {what}: {len(found)} files, {size}")
    rest = "" if everything else ", as do its tables and final models"
    print(f"Its study file, inputs, downloads and cached embeddings stay{rest}.")
    if ask:
        typer.confirm("Delete them?", abort=True)
    with home.lock(f"_launch.{name}"):  # no schedule starts a backfill meanwhile
        _require_no_backfill(home, name)
        delete_results(home, name, everything=everything)
    refresh_all(home)


def _require_no_backfill(home: Home, study: str) -> None:
    """Refuse during a backfill, which holds no lock between its runs."""
    if not home.has_run_history:
        return
    from cgassets.defs.backfills import backfill_under_way
    from cgassets.defs.instance import open_instance

    with open_instance(home) as instance:
        if backfill := backfill_under_way(instance, study):
            raise InputError(
                f"The backfill {backfill} of {study} is under way. Nothing was deleted. Let it "
                "finish, or cancel it under Runs in `cgassets ui`."
            )
