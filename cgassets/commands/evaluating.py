"""`cgassets evaluate`: write a study of files as they are published, and run it."""

import json
import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

from cgassets.commands.running import run_and_show
from cgassets.commands.survey import Flags, Survey, survey
from cgassets.config.fields import NAME_PATTERN, Input, identifier
from cgassets.core.errors import InputError
from cgassets.core.files import read_text, text_sha256, write_text
from cgassets.kinds.baselines import baselines
from cgassets.store.home import Home
from cgassets.study import load_study

# Words in a file's name that say nothing of what its study is about.
COMMON_WORDS = re.compile(r"(?i)(?<![a-z])(train(ing)?|test|all|data(set)?)(?![a-z])")


def evaluate_and_show(
    home: Home,
    paths: Sequence[Path],
    flags: Flags,
    *,
    name: str | None,
    encoders: Sequence[str],
    predictions: Path | None,
    jobs: int | None,
) -> None:
    """Say what the files hold, write their study in the current folder, and run it."""
    if name is not None and not re.fullmatch(NAME_PATTERN, name):
        raise InputError(
            f'--name "{name}" cannot name a study. Use up to 48 letters, digits, _ and -.'
        )
    found = survey(paths, flags)
    print(*found.findings, sep="\n")
    name = name or _study_name(paths[0], found)
    path = Path(f"{name}.toml")
    write_study(path, study_text(name, found, encoders, predictions))
    print(f"The study is {path}. To change it, edit it and then: cgassets run {path}\n", flush=True)
    run_and_show(home, str(path), [], jobs)


def study_text(name: str, found: Survey, encoders: Sequence[str], predictions: Path | None) -> str:
    """Return the study file, with a model for any predictions and two for each encoder.

    An encoder is judged alone, which makes the headline, and joined with the baselines.
    """
    sections: list[tuple[str, dict[str, Any]]] = [("[[labels]]", keys) for keys in found.labels]
    sections.append(("[splits]", {"settings": ["stratified", "domain"]}))
    models: dict[str, dict[str, Any]] = {}
    built_in = baselines([cast("Input", found.input)], aligned=True, strong=True)
    taken, judged = {"theirs", *built_in}, []
    for number, encoder in enumerate(dict.fromkeys(encoders), start=1):
        model = _as_name(Path(encoder).name)[:38] or "encoder"
        model = f"{model}_{number}" if identifier(model) in taken else model
        taken |= {identifier(model), identifier(joined := f"{model}_joined")}
        judged.append(model)
        models[model] = {"kind": "frozen", "encoder": encoder}
        models[joined] = {"kind": "stack", "models": [model, "blend"]}
    if predictions:
        judged.append("theirs")
        models["theirs"] = {"kind": "predictions", "path": str(predictions)}
    if encoders:
        sections.append(("[verdicts]", {"models": judged}))
    sections += [(f"[models.{model}]", keys) for model, keys in models.items()]
    top = _toml_lines({"name": name, **found.target, "input": found.input})
    return top + "".join(f"\n{title}\n{_toml_lines(keys)}" for title, keys in sections)


def write_study(path: Path, text: str) -> None:
    """Write the study, over nothing but an unedited one of the same files.

    Its first line holds a hash of the rest, by which a later call can tell.
    """
    study = load_study(path.resolve(), text=text)
    if path.exists():
        first, _, rest = read_text(path).replace("\r\n", "\n").partition("\n")
        advice = f"Run it with `cgassets run {path}`, or give this study another --name."
        if first != _first_line(rest):
            raise InputError(f"{path} has been edited, so it is left as it is. {advice}")
        files = [Path(keys["path"]).resolve() for keys in tomllib.loads(rest)["labels"]]
        if files != [source.path for source in study.labels]:
            raise InputError(f"{path} is a study of other files, so it is left as it is. {advice}")
    write_text(path, f"{_first_line(text)}\n{text}")


def _first_line(text: str) -> str:
    return f"# Written by cgassets evaluate, which never replaces an edit. {text_sha256(text)[:12]}"


def _study_name(path: Path, found: Survey) -> str:
    """Return a name from the column of labels, or else from the file, or else from its folder."""
    label = found.labels[0].get("columns", {}).get("label", "")
    stem = COMMON_WORDS.sub("", path.name.partition(".")[0])
    names = map(_as_name, [label, stem, path.resolve().parent.name, "study"])
    return next(name for name in names if re.search("[A-Za-z]", name))


def _as_name(text: str) -> str:
    """Return as much of the text as can name a study or a model, which may be nothing."""
    return re.sub(r"[^A-Za-z0-9-]+", "_", text).strip("_-")[:44]


def _toml_lines(keys: dict[str, Any]) -> str:
    return "".join(f"{key} = {_toml_value(value)}\n" for key, value in keys.items())


def _toml_value(value: str | list[str] | dict[str, str]) -> str:
    """Return a text, or a list or table of texts, as TOML."""
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{k} = {_toml_value(text)}" for k, text in value.items()) + " }"
    # JSON's escapes are TOML's, but it leaves the control character DEL as it is.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
