"""Where everything lives, and which studies are known there."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from filelock import FileLock
from pydantic import TypeAdapter, ValidationError

from cgassets.errors import InputError
from cgassets.files import write_text
from cgassets.study import Study, load_study
from cgassets.study.fields import identifier
from cgassets.study.loading import name_in
from cgassets.study.models import Estimator

ESTIMATORS = TypeAdapter(dict[str, Estimator])


@dataclass(frozen=True)
class Home:
    root: Path

    @classmethod
    def at(cls, folder: str | os.PathLike[str] | None = None) -> Self:
        """By default, where the environment says."""
        return cls(Path(folder or os.environ.get("CGASSETS_HOME") or "data").expanduser().resolve())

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

    def report(self, study: str) -> Path:
        return self.root / "reports" / f"{study}.html"

    def final_weights(self, study: str) -> Path:
        return self.root / "models" / study

    @property
    def downloads(self) -> Path:
        return self.root / "downloads"

    @property
    def database(self) -> Path:
        return self.root / "cgassets.duckdb"

    def lock(self, name: str) -> FileLock:
        return FileLock(self.root / "locks" / f"{name}.lock")

    def study_files(self) -> dict[str, Path]:
        """The files in `studies/`, and those elsewhere to which a `.link` there points."""
        links = {
            link.stem: Path(link.read_text(encoding="utf-8"))
            for link in self.studies.glob("*.link")
        }
        return dict(sorted((links | {f.stem: f for f in self.studies.glob("*.toml")}).items()))

    def load_studies(self) -> tuple[dict[str, Study], list[InputError]]:
        """Every study that loads, and what is wrong with the others."""
        studies: dict[str, Study] = {}
        faults = []
        for name, path in self.study_files().items():
            try:
                study = load_study(path, self._estimators(name))
                if study.name != name:
                    raise _misnamed(path, study, name)
                studies[name] = study
            except InputError as fault:
                faults.append(fault)
        return studies, faults

    def register(self, path: Path, estimators: Mapping[str, Estimator] | None = None) -> Study:
        """Load a study and remember its file, and any estimators that replace its earlier ones.
        A second file may not take over a study's results."""
        path = path.resolve()
        study = load_study(
            path, self._estimators(name_in(path)) if estimators is None else estimators
        )
        if path.parent == self.studies and path.stem != study.name:
            raise _misnamed(path, study, path.stem)
        for name, known in self.study_files().items():
            known = known.resolve()
            if known == path and name != study.name:  # renamed: the old results stay as they are
                (self.studies / f"{name}.link").unlink(missing_ok=True)
            elif identifier(name) == identifier(study.name) and known != path and known.exists():
                raise InputError(
                    f'{path}: the name "{study.name}" belongs to {known}, whose results this would '
                    "replace. Choose another name, or remove that file."
                )
        if path.parent != self.studies:
            write_text(self.studies / f"{study.name}.link", str(path))
        if estimators:
            write_text(
                self._estimator_file(study.name), ESTIMATORS.dump_json(dict(estimators)).decode()
            )
        elif estimators is not None:
            self._estimator_file(study.name).unlink(missing_ok=True)
        return study

    def _estimator_file(self, study: str) -> Path:
        return self.studies / f"{study}.estimators.json"

    def _estimators(self, study: str) -> dict[str, Estimator]:
        """Their descriptions keep their results current for commands that cannot fit them."""
        path = self._estimator_file(study)
        try:
            return ESTIMATORS.validate_json(path.read_bytes()) if path.exists() else {}
        except ValidationError as error:
            raise InputError(
                f"{path} is damaged. Delete it, and give the estimators again."
            ) from error


def _misnamed(path: Path, study: Study, name: str) -> InputError:
    return InputError(f'{path}: name is "{study.name}", but the home knows this file as "{name}".')
