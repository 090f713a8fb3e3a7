"""The built-in studies, and finding a study by what the user typed."""

import re
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path

from cgassets.config.fields import NAME_PATTERN
from cgassets.core.errors import InputError
from cgassets.core.files import replacing, write_text
from cgassets.kinds.estimator import EstimatorModel
from cgassets.store.home import Home
from cgassets.study import Study
from cgassets.study.registry import load_known, register

BUILT_IN = ("demo", "oncogenes", "cancermine", "paper")


def find_study(
    home: Home, name: str, estimators: Mapping[str, EstimatorModel] | None = None
) -> Study:
    if Path(name).is_file():
        return register(home, Path(name), estimators)
    if name in BUILT_IN:
        install_built_in(home, name)
    known = home.study_names()
    if name not in known:
        names = ", ".join(sorted({*known, *BUILT_IN}))
        raise InputError(f"{name}: no such file, and not one of the studies {names}.")
    return load_known(home, name, estimators)


def install_built_in(home: Home, name: str) -> None:
    """Copy it into the home, once, where the user may edit it."""
    with home.lock(f"_install.{name}"):
        if name in home.study_names():
            return
        if name == "demo":
            from cgassets.study.built_in.demo import write_demo

            write_demo(home.studies / "demo")
        elif name == "oncogenes":
            for file in (files(__package__) / name).iterdir():
                with replacing(home.studies / name / file.name) as scratch:
                    scratch.write_bytes(file.read_bytes())
        elif name == "paper":
            (home.studies / "paper").mkdir(parents=True, exist_ok=True)
        write_text(home.studies / f"{name}.toml", _packaged(name))


def write_template(target: Path) -> Path:
    name = target.name.removesuffix(".toml")
    path = target.with_name(f"{name}.toml")
    if not re.fullmatch(NAME_PATTERN, name):
        raise InputError(f'"{name}" cannot name a study. Use up to 48 letters, digits, _ and -.')
    if path.exists():
        raise InputError(f"{path} exists already. Choose another name.")
    write_text(path, _packaged("template").replace("NAME", name))
    return path


def _packaged(name: str) -> str:
    return (files(__package__) / f"{name}.toml").read_text(encoding="utf-8")
