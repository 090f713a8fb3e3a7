"""A DataFrame as a study: it is written to a file in the home, and read as the command reads."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from cgassets.commands.evaluating import Options, write_studies, write_study
from cgassets.commands.survey import Flags
from cgassets.config.fields import NAME_PATTERN, identifier
from cgassets.core.errors import InputError
from cgassets.core.files import text_sha256, write_text
from cgassets.kinds.estimator import EstimatorModel
from cgassets.store.home import Home
from cgassets.study import load_study
from cgassets.study.built_in import BUILT_IN

HEADLINE_MODELS = "[verdicts]\nmodels = ["


def as_csv(frame: pd.DataFrame) -> str:
    """Return the frame's columns of plain values, with its index if that names the rows.

    >>> as_csv(pd.DataFrame({"sequence": ["MKV"], "vector": [[0.1, 0.2]]}, index=["p1"]))
    'id,sequence\\np1,MKV\\n'
    """
    if frame.empty:
        raise InputError("The DataFrame is empty.")
    holds_lists = [pd.api.types.is_list_like(cell) for cell in frame.iloc[0]]
    plain, index = frame.loc[:, [not flag for flag in holds_lists]], frame.index
    title = index.name or ("id" if pd.api.types.is_string_dtype(index) else None)
    is_kept = title is not None and title not in plain
    return str(plain.to_csv(index=is_kept, index_label=title if is_kept else None))


def write_frame_study(
    home: Home,
    frame: pd.DataFrame,
    flags: Flags,
    options: Options,
    estimators: Mapping[str, EstimatorModel],
) -> Path:
    """Write the frame and its study into the home, and return the study's file.

    Without a name, the study is named after its label and a hash of what it reads. So the same
    call finds its earlier results, and another frame never replaces them.
    """
    home.require_writable("evaluate a DataFrame")
    text = as_csv(frame)
    stem = re.sub(r"[^A-Za-z0-9]+", "_", flags.label or "").strip("_")[:40] or "frame"
    name = options.name or f"{stem}_{text_sha256(text + repr(flags))[:6]}"
    _require_own_name(home, name)
    write_text(home.frame(name), text)
    options = replace(options, name=name, folder=home.studies)
    try:
        (path,) = write_studies([home.frame(name)], flags, options)
    except InputError as error:
        raise InputError(_about_a_frame(str(error), home.frame(name))) from None
    # A study with encoders lists the models that its answer is about. The estimators join them.
    judged = "".join(f"{json.dumps(n)}, " for n, model in estimators.items() if not model.baseline)
    written = path.read_text(encoding="utf-8").partition("\n")[2]
    text = written.replace(HEADLINE_MODELS, HEADLINE_MODELS + judged)
    write_study(path, load_study(path, estimators, text))
    return path


def _about_a_frame(message: str, file: Path) -> str:
    """Return one of the command's messages in the terms of `evaluate`.

    >>> _about_a_frame("f.csv, line 5: is it a scan? Add --wild-type.", Path("f.csv"))
    'The DataFrame, at position 3: is it a scan? Add wild_type=.'
    """
    message = message.replace(str(file), "The DataFrame")
    message = re.sub(
        r"\b(?:on )?line (\d+)", lambda line: f"at position {int(line[1]) - 2}", message
    )
    message = re.sub(r"--class\b", "--classes", message)
    return re.sub(r"(?<!\S)--([a-z-]+)", lambda flag: flag[1].replace("-", "_") + "=", message)


def _require_own_name(home: Home, name: str) -> None:
    """Refuse a name that is none, or that belongs to anything but an earlier DataFrame."""
    if not re.fullmatch(NAME_PATTERN, name):
        raise InputError(f'"{name}" cannot name a study. Use up to 48 letters, digits, _ and -.')
    for other in (*home.study_names(), *home.pooled_suites(), *BUILT_IN):
        is_earlier_frame = other == name and home.frame(name).exists()
        if identifier(other) == identifier(name) and not is_earlier_frame:
            raise InputError(f'The name "{other}" is taken in {home.root}. Choose another.')
