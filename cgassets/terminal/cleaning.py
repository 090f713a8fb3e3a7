"""`cgassets clean`."""

import re
import shutil
from contextlib import ExitStack
from pathlib import Path

import typer
from filelock import Timeout
from rich.filesize import decimal

from cgassets.errors import InputError
from cgassets.store.home import Home
from cgassets.study.fields import NAME_PATTERN
from cgassets.study.loading import name_in
from cgassets.terminal.status import refresh_all


def clean_study(home: Home, study: str, *, everything: bool, ask: bool) -> None:
    """By name alone, so that it also works once the study's file is gone."""
    name = name_in(Path(study)) if Path(study).is_file() else study
    if not (re.fullmatch(NAME_PATTERN, name) and home.listing(name).exists()):
        raise InputError(f'{home.root} holds nothing of a study "{study}".')
    parts = {"fine-tuned weights and unfinished fits": [home.root / "checkpoints" / name]}
    if everything:
        parts["tables"] = list(home.tables.glob(f"*/{name}.*"))
        parts["final models' weights"] = [home.final_weights(name)]
        parts["report and figures"] = [home.report(name), home.report(name).with_suffix("")]
        parts["receipts and job logs"] = [home.root / kind / name for kind in ("receipts", "slurm")]
    files = {
        what: [f for p in paths for f in (p, *p.rglob("*")) if f.is_file()]
        for what, paths in parts.items()
    }
    if not any(files.values()):
        print(f"{name} has no {'results' if everything else 'fine-tuned weights'}; nothing to do.")
        return
    print(f"This deletes, of {name}:")
    for what, found in files.items():
        print(
            f"  {what}: {len(found)} files, {decimal(sum(file.stat().st_size for file in found))}"
        )
    print(
        "Its study file, inputs, downloads and cached embeddings stay"
        + ("." if everything else ", as do its tables and final models.")
    )
    if ask:
        typer.confirm("Delete them?", abort=True)
    with ExitStack() as held:
        try:
            for lock in (home.root / "locks").glob(f"{name}.*.lock"):
                held.enter_context(home.lock(lock.stem).acquire(timeout=0))
        except Timeout:
            raise InputError(f"{name} is running. Nothing was deleted.") from None
        if everything:
            home.listing(name).unlink()
            if not home.study_files().get(name, home.root).exists():
                (home.studies / f"{name}.link").unlink()
        for path in (path for paths in parts.values() for path in paths if path.exists()):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    refresh_all(home)
