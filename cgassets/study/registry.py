"""The studies that a home knows, and where their files are."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from cgassets.config.fields import identifier
from cgassets.core.errors import InputError
from cgassets.core.files import write_text
from cgassets.kinds.estimator import EstimatorModel
from cgassets.store.home import Home
from cgassets.store.links import Link
from cgassets.study.loading import load_study, name_in, read_study_file
from cgassets.study.study import Study

ESTIMATORS = TypeAdapter(dict[str, EstimatorModel])


def study_file(home: Home, name: str) -> Path | None:
    """Return a known study's file, or None if that is gone or now holds another study."""
    if (own := home.studies / f"{name}.toml").exists():
        return own
    if not home.link(name).exists():
        return None
    file = Link.read(home.link(name)).file(home.root)
    with suppress(InputError):  # a file with a fault in it is still this study's
        if name_in(file) not in (name, ""):
            return None
    return file if file.is_file() else None


def load_known(
    home: Home, name: str, estimators: Mapping[str, EstimatorModel] | None = None
) -> Study:
    """Return a known study: from its file, or else as that file last described it."""
    if file := study_file(home, name):
        return register(home, file, estimators)
    link = Link.read(home.link(name))
    if link.text is None:
        raise InputError(f'{link.absolute}, the file of "{name}", is gone or has another name.')
    known = _estimators(home, name) if estimators is None else estimators
    study = load_study(link.file(home.root), known, link.text)
    return study.model_copy(update={"schedule": None})  # no one could turn it off any more


def load_studies(home: Home) -> tuple[dict[str, Study], dict[str, InputError]]:
    """Return every study that loads, and what is wrong with each of the others."""
    studies, faults = {}, {}
    for name in home.study_names():
        try:
            if _holds(home, name):
                studies[name] = load_known(home, name)
        except InputError as fault:
            faults[name] = fault
    return studies, faults


def register(
    home: Home, path: Path, estimators: Mapping[str, EstimatorModel] | None = None
) -> Study:
    """Load a study and remember its file, and any estimators that replace its earlier ones."""
    path = path.resolve()
    text = read_study_file(path)
    known = _estimators(home, name_in(path)) if estimators is None else estimators
    study = load_study(path, known, text)
    if path.parent == home.studies and path.stem != study.name:
        raise InputError(f'{path}: name is "{study.name}", but must be that of the file.')
    _require_free_name(home, study)
    _require_apart_from_suites(home, study)
    if home.is_read_only:
        return study
    if path.parent != home.studies:
        Link.to(path, home.root, text).write(home.link(study.name))
    if estimators:
        write_text(home.estimators(study.name), ESTIMATORS.dump_json(dict(estimators)).decode())
    elif estimators is not None:
        home.estimators(study.name).unlink(missing_ok=True)
    return study


def _has_results(home: Home, name: str) -> bool:
    return any(home.receipts(name).glob("*.json"))


def _holds(home: Home, name: str) -> bool:
    """Return whether a known study has a file or results. If not, its link is a leftover."""
    return bool(study_file(home, name)) or _has_results(home, name)


def _require_free_name(home: Home, study: Study) -> None:
    """Refuse a second file that would take over a study's results, or its names in Dagster."""
    known = home.study_names()
    alike = [n for n in known if identifier(n) == identifier(study.name) and _holds(home, n)]
    first = min(alike, key=lambda name: not _has_results(home, name), default=study.name)
    if first != study.name:
        raise InputError(
            f'{study.file}: the name "{study.name}" is too like that of the study "{first}". '
            "Choose one that differs in more than letter case, _ and -."
        )
    if (file := study_file(home, first)) and file.resolve() != study.file:
        raise InputError(
            f'{study.file}: the name "{first}" belongs to {file}, whose results this would '
            "replace. Choose another name, or remove that file."
        )


def _require_apart_from_suites(home: Home, study: Study) -> None:
    """Refuse a study and a suite of one name, since both keep their results under it."""
    for suite in home.pooled_suites():
        if identifier(suite) == identifier(study.name):
            raise InputError(
                f'{study.file}: the name "{study.name}" belongs to a suite. Choose another name.'
            )
    known = home.study_names() if study.suite else []
    for name in [study.name, *known]:
        is_alike = identifier(name) == identifier(study.suite or "")
        if is_alike and (name == study.name or _holds(home, name)):
            raise InputError(
                f'{study.file}: suite is "{study.suite}", but a study is named "{name}". Give the '
                "suite another name."
            )


def _estimators(home: Home, study: str) -> dict[str, EstimatorModel]:
    """Their descriptions keep their results current for commands that cannot fit them."""
    path = home.estimators(study)
    try:
        return ESTIMATORS.validate_json(path.read_bytes()) if path.exists() else {}
    except ValidationError as error:
        raise InputError(f"{path} is damaged. Delete it, and give the estimators again.") from error
