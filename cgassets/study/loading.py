"""Read a study from its file, and say on which line a fault is."""

import difflib
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from cgassets.config.fields import NAME_PATTERN, Section
from cgassets.core.errors import InputError
from cgassets.core.files import read_text
from cgassets.kinds.estimator import EstimatorModel
from cgassets.study.study import Study

LARGEST_STUDY_FILE = 2**20


def read_study_file(path: Path) -> str:
    return read_text(path, limit=LARGEST_STUDY_FILE)


def name_in(path: Path) -> str:
    """Return the study's name, or "" if it has no valid one, before the rest is checked."""
    name = _parse(path, read_study_file(path)).get("name")
    return name if isinstance(name, str) and re.fullmatch(NAME_PATTERN, name) else ""


def _parse(path: Path, text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML. {error}") from error


def load_study(
    path: Path, estimators: Mapping[str, EstimatorModel] | None = None, text: str | None = None
) -> Study:
    """Return the study in the file at `path`, or in `text` as if that file held it."""
    text = read_study_file(path) if text is None else text
    document = _parse(path, text)
    try:
        whole = {"estimators": estimators or {}, "file": path, "file_text": text} | document
        return Study.model_validate(whole, context={"folder": path.parent})
    except ValidationError as error:
        found = error.errors()
        # A list whose only item is wrong is also reported as too short.
        faults = [fault for fault in found if fault["type"] != "too_short"] or found
        raise InputError("\n".join(_explain(path, text, document, f) for f in faults)) from error


def _explain(path: Path, text: str, document: Any, fault: ErrorDetails) -> str:
    keys = []
    for part in fault["loc"]:
        if isinstance(document, dict) and part not in document and part == document.get("kind"):
            continue  # pydantic names the union's member, which is no key of the file
        if isinstance(document, dict | list):
            keys.append(part)
            document = document.get(part) if isinstance(document, dict) else document[int(part)]
    names = [key for key in keys if isinstance(key, str) and key != "[key]"]
    line = _line_of(text, names, next((key for key in keys if isinstance(key, int)), 0))
    place = f"{path}, line {line}" if line else str(path)
    if fault["type"] == "extra_forbidden":
        known = _known_keys(Section)
        # Another section's key is misplaced, unless it is all but this one's, as split is splits.
        cutoff = 0.9 if names[-1] in known else 0.6
        close = difflib.get_close_matches(names[-1], known - {names[-1]}, n=1, cutoff=cutoff)
        advice = "Remove it, or move it to its section."
        if close:
            advice = f'Did you mean "{close[0]}"?'
        return f'{place}: unknown key "{".".join(names)}". {advice}'
    cause = fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "union_tag_not_found":
        cause = 'the key "kind" is required'
    return ": ".join(filter(None, [place, ".".join(names), f"{cause}."]))


def _known_keys(section: type[Section]) -> set[str]:
    keys = {field.alias or name for name, field in section.model_fields.items()}
    return keys.union(*map(_known_keys, section.__subclasses__()))


def _line_of(text: str, names: list[str], item: int) -> int | None:
    """The line of the key, else of its section. tomllib keeps no positions."""
    section, seen, found = "", 0, None
    for number, line in enumerate(text.splitlines(), start=1):
        if heading := re.match(r"\s*\[+([^\]]+)\]", line):
            section = heading[1].strip()
            if section == ".".join(names):
                return number
            if section == ".".join(names[:-1]):
                seen += 1
                found = number if seen <= item + 1 else found
        elif names and section == ".".join(names[:-1]) and seen <= item + 1:
            found = number if re.match(rf"\s*{re.escape(names[-1])}\s*=", line) else found
    return found
