"""Write one study as a home of its own, which holds nothing of any other study."""

import os
import shutil
import tempfile
from pathlib import Path

from cgassets.core.errors import InputError
from cgassets.core.files import write_text
from cgassets.engine.listing import refresh
from cgassets.engine.planner import Plan, local_files
from cgassets.kinds.encoder import HUB_ID
from cgassets.store.home import Home, link
from cgassets.store.receipts import FORMAT_VERSION, write_receipt
from cgassets.study import Study
from cgassets.study.registry import load_known
from cgassets.tables import CHECKPOINTS


def export_study(home: Home, study: Study, folder: Path) -> Plan:
    """Copy a study's current results into the new home `folder`, and return its plan there.

    The input files stay behind. Their hashes come along, and the tables hold what was read.
    """
    folder, plan = folder.resolve(), refresh(home, study)
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} is not an empty folder. Name a new one.")
    if plan.task("report").status != "current":
        raise InputError(f"{study.name} is not up to date. First: cgassets run {study.name}")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".export", dir=folder.parent) as scratch:
        with home.lock(study.name):  # no run may publish meanwhile
            _copy_results(plan, new := Home(Path(scratch, "home")))
        _write_study(plan, new)
        if refresh(new, load_known(new, study.name)).current_files != plan.current_files:
            raise InputError(f"{study.name} changed while it was exported. Export it again.")
        new.root.replace(folder)
    return Plan(Home(folder), load_known(Home(folder), study.name))


def _copy_results(plan: Plan, new: Home) -> None:
    """Copy each current task's tables, models, report and receipt."""
    home, name = plan.home, plan.name
    files = [*home.precision_notes(name), *filter(Path.exists, [home.estimators(name)])]
    for task in (task for task in plan.tasks if task.status == "current"):
        receipt = task.published
        files += [home.tables / file for file in receipt.tables]
        files += [home.root / file for file in receipt.files]
        # Without a path, a file that is out of reach counts as unchanged wherever it is named.
        sources = {
            key: one.model_copy(update={"paths": []}) for key, one in receipt.sources.items()
        }
        write_receipt(
            new.receipt(name, task.id),
            receipt.model_copy(update={"sources": sources, "edited": {}}),
        )
    copied: dict[tuple[int, int], Path] = {}  # by inode, since two models may share an encoder
    for file in dict.fromkeys(files):
        copy, status = new.root / home.relative(file), file.stat()
        copy.parent.mkdir(parents=True, exist_ok=True)
        first = copied.setdefault((status.st_dev, status.st_ino), copy)
        if first is copy or not link(first, copy):
            shutil.copyfile(file, copy)


def _write_study(plan: Plan, new: Home) -> None:
    """Write the study's file into the new home, which is where it is found from then on.

    A local encoder such as "models/mine" gets an empty folder, or it would be read as a Hub id.
    """
    study = plan.study
    write_text(new.format_file, str(FORMAT_VERSION))
    write_text(new.studies / f"{study.name}.toml", study.file_text)
    for step in (step for step in plan.steps.values() if step.writes[0] is CHECKPOINTS):
        for _, path in local_files(step.hashed_config):
            if HUB_ID.fullmatch(place := os.path.relpath(path, study.file.parent)):
                (new.studies / place).mkdir(parents=True, exist_ok=True)
