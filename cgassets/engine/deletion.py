"""Delete a study's results: only files that a receipt names, and never during a run."""

from contextlib import ExitStack, suppress
from pathlib import Path

from filelock import Timeout

from cgassets.core.errors import InputError
from cgassets.store.home import Home
from cgassets.store.receipts import read_receipt
from cgassets.study.registry import study_file


def files_to_delete(home: Home, study: str, *, everything: bool) -> dict[str, list[Path]]:
    """Return the folds' fine-tuned weights, or all of a study's results, by what they are."""
    paths = {path: read_receipt(path) for path in home.receipts(study).glob("*.json")}
    receipts = {path: receipt for path, receipt in paths.items() if receipt}
    folders = [home.work_folder(study, path.stem, r.fingerprint) for path, r in receipts.items()]
    found = {"the folds' fine-tuned weights": [f for folder in folders for f in folder.glob("*")]}
    if everything:
        tables = [home.tables / file for r in receipts.values() for file in r.tables]
        found["tables"] = [*tables, *(file.with_suffix(".damaged") for file in tables)]
        found["final models and the report"] = [
            home.root / file for receipt in receipts.values() for file in receipt.files
        ]
        found["receipts"] = list(home.receipts(study).glob("*"))
    return {what: [file for file in files if file.is_file()] for what, files in found.items()}


def delete_results(home: Home, study: str, *, everything: bool) -> None:
    """Delete what `files_to_delete` finds, and the folders that this leaves empty."""
    with home.lock(study), ExitStack() as held:  # no run can begin without the first lock
        try:
            for lock in home.locks_of_work(study):
                held.enter_context(lock.acquire(timeout=0))
        except Timeout:
            raise InputError(f"{study} is running. Nothing was deleted.") from None
        found = files_to_delete(home, study, everything=everything)
        if everything:
            home.listing(study).unlink()
            home.earlier_release_mark(study).unlink(missing_ok=True)
        for file in (file for files in found.values() for file in files):
            file.unlink(missing_ok=True)
            with suppress(OSError):  # the folder holds more
                for folder in file.relative_to(home.root).parents[:-2]:
                    (home.root / folder).rmdir()
        if everything and not study_file(home, study):
            home.link(study).unlink(missing_ok=True)
