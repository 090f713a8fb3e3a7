"""Where everything lives."""

import glob
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from cgassets.core.errors import InputError
from cgassets.core.files import file_sha256, replacing

SUITE_TASK = "suite_answers"
_held: set[Path] = set()  # the locks that this process is `holding`


def link(file: Path, name: Path) -> bool:
    """Give a file a second name. Return False if the file system has no hard links."""
    try:
        name.hardlink_to(file)
    except OSError:
        return False
    return True


@dataclass(frozen=True)
class Home:
    root: Path

    @property
    def format_file(self) -> Path:
        return self.root / "format"

    @property
    def studies(self) -> Path:
        return self.root / "studies"

    @property
    def tables(self) -> Path:
        return self.root / "tables"

    @property
    def current(self) -> Path:
        """One list per study of the Parquet files that SQL may show."""
        return self.root / "current"

    def listing(self, study: str) -> Path:
        return self.current / f"{study}.txt"

    def earlier_release_mark(self, study: str) -> Path:
        """Return the file that exists while a study's listing is an earlier release's."""
        return self.current / f"{study}.earlier"

    @property
    def reports(self) -> Path:
        return self.root / "reports"

    def report(self, study: str) -> Path:
        return self.reports / f"{study}.html"

    def report_folder(self, study: str) -> Path:
        return self.reports / study

    def final_weights(self, study: str, model: str) -> Path:
        return self.root / "models" / study / f"{model}.safetensors"

    def copies(self, study: str, model: str) -> Path:
        """Return the folder with copies of the user's files that a model needs to predict."""
        return self.root / "models" / study / f"{model}.copy"

    def keep_copy(self, file: Path, study: str, model: str) -> Path:
        """Copy a file into `copies`. Its bytes are stored once, however many models keep it."""
        copy, size = self.copies(study, model) / file.name, file.stat().st_size
        others = self.root.glob(f"models/*/*.copy/{glob.escape(file.name)}")
        alike = (other for other in others if other.stat().st_size == size)
        same = next((other for other in alike if file_sha256(other) == file_sha256(file)), None)
        with replacing(copy) as scratch:
            if not (same and link(same, scratch)):
                shutil.copyfile(file, scratch)
        return copy

    def alignment_cache(self, identity: str) -> Path:
        """Return the folder that keeps the pairs which any study has aligned in this way."""
        return self.root / "alignment_cache" / identity[:20]

    def embedding_cache(self, identity: str) -> Path:
        return self.root / "embedding_cache" / identity[:20]

    def precision_note(self, study: str, model: str, identity: str) -> Path:
        return self.receipts(study) / f"precision.{model}.{identity[:12]}.txt"

    def precision_notes(self, study: str) -> list[Path]:
        return sorted(self.receipts(study).glob("precision.*.txt"))

    def estimators(self, study: str) -> Path:
        """Return the file that describes the estimators which a study was given from Python."""
        return self.studies / f"{study}.estimators.json"

    def frame(self, study: str) -> Path:
        """Return the file that holds the DataFrame which a study was given from Python."""
        return self.root / "frames" / f"{study}.csv"

    def slurm_logs(self, study: str) -> Path:
        return self.root / "slurm" / study

    @property
    def dagster(self) -> Path:
        return self.root / "dagster"

    @property
    def has_run_history(self) -> bool:
        return (self.dagster / "history").exists()

    @property
    def dagster_notes(self) -> Path:
        """One note per study of what Dagster's record shows. They go if the history does."""
        return self.dagster / "history" / "shown"

    @property
    def ensembl_replies(self) -> Path:
        return self.downloads / "ensembl"

    def relative(self, path: Path) -> str:
        """Return a path in the home as receipts and tables record it."""
        return path.relative_to(self.root).as_posix()

    def listed_files(self, study: str) -> list[str]:
        """Return the study's Parquet files that SQL shows, relative to `tables`."""
        listing = self.listing(study)
        return listing.read_text().split() if listing.exists() else []

    @property
    def downloads(self) -> Path:
        return self.root / "downloads"

    @property
    def database(self) -> Path:
        return self.root / "cgassets.duckdb"

    @property
    def is_read_only(self) -> bool:
        return self.root.exists() and not os.access(self.root, os.W_OK)

    def require_writable(self, to: str) -> None:
        """Raise an InputError if the home is read-only. `to` says what was to be done."""
        if self.is_read_only:
            raise InputError(
                f"{self.root} is read-only, and must be written to {to}. Copy it to a folder of "
                "your own, and set CGASSETS_HOME to that."
            )

    def lock_file(self, name: str) -> Path:
        return self.root / "locks" / f"{name}.lock"

    def lock(self, name: str) -> AbstractContextManager[object]:
        """Return a lock among processes. One that cannot write has nothing to keep apart."""
        return nullcontext() if self.is_read_only else FileLock(self.lock_file(name))

    @contextmanager
    def holding(self, name: str) -> Iterator[None]:
        """Hold a lock whose name is used only once, and remove its file afterwards.

        The studies of one run each ask for its lock, so a process may ask again.
        """
        if (file := self.lock_file(name)) in _held:
            yield
            return
        with self.lock(name):
            _held.add(file)
            try:
                yield
            finally:
                _held.remove(file)
                file.unlink(missing_ok=True)

    def locks_of_work(self, study: str) -> list[FileLock]:
        """Return the locks of a study's runs and tasks, of which one is held while it runs."""
        return [FileLock(file) for file in (self.root / "locks").glob(f"{study}.*.lock")]

    def running(self, study: str) -> AbstractContextManager[None]:
        """Hold a lock for a whole run, so that `cgassets clean` cannot slip between two tasks."""
        return self.holding(f"{study}.run-{uuid.uuid4().hex}")

    def is_running(self, study: str) -> bool:
        """Return whether any process is inside `running` for this study."""
        for file in (self.root / "locks").glob(f"{study}.run-*.lock"):
            try:
                with FileLock(file, timeout=0):
                    pass
            except Timeout:
                return True
        return False

    def work_folder(self, study: str, task: str, fingerprint: str) -> Path:
        """Return the folder of a task's weights and unfinished fits."""
        return self.root / "checkpoints" / study / task / fingerprint[:12]

    def receipts(self, study: str) -> Path:
        return self.root / "receipts" / study

    def receipt(self, study: str, task: str) -> Path:
        return self.receipts(study) / f"{task}.json"

    def suite_receipt(self, suite: str) -> Path:
        return self.receipt(suite, SUITE_TASK)

    def pooled_suites(self) -> list[str]:
        """Return the suites that have results. A suite and a study never share a name."""
        return sorted(file.parent.name for file in self.root.glob(f"receipts/*/{SUITE_TASK}.json"))

    def link(self, study: str) -> Path:
        return self.studies / f"{study}.link"

    def study_names(self) -> list[str]:
        """Return the studies that have a file in `studies/`, or a link there to one elsewhere."""
        return sorted(
            {file.stem for kind in ("toml", "link") for file in self.studies.glob(f"*.{kind}")}
        )

    def listed_studies(self) -> list[str]:
        """Return the studies that SQL shows, whether or not their files are still to be had."""
        return sorted(file.stem for file in self.current.glob("*.txt") if file.stat().st_size)
