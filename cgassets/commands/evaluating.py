"""`cgassets evaluate`: write a study of files as they are published, and run it."""

import json
import re
import sys
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from cgassets.commands.running import run_and_show
from cgassets.commands.suites import run_several_and_show
from cgassets.commands.survey import Flags, Survey, survey
from cgassets.config.fields import NAME_PATTERN, identifier
from cgassets.core.alphabets import normalize
from cgassets.core.errors import InputError
from cgassets.core.files import read_text, text_sha256, write_text
from cgassets.folds.settings import BUILT_IN_SETTINGS
from cgassets.inputs.keyed import read_keyed_table
from cgassets.inputs.labels.audit import audit, record_of_each_gene
from cgassets.inputs.layouts import data_files
from cgassets.inputs.predictions import Question, read_predictions, settings_in
from cgassets.kinds.baselines import baselines
from cgassets.sequences.quality import why_unusable
from cgassets.store.home import Home
from cgassets.study import Study, load_study

# Words in a file's name that say nothing of what its study is about.
COMMON_WORDS = re.compile(
    r"(?i)(?<![a-z])(train(ing)?|dev|val(id(ation)?)?|test|all|data(set)?)(?![a-z])"
)


@dataclass(frozen=True)
class Options:
    """What the user wants of the study, besides how its files are read."""

    name: str | None = None
    suite: str | None = None
    encoders: Sequence[str] = ()
    predictions: Path | None = None
    prediction_column: str | None = None
    threshold: float | None = None
    reported: Mapping[str, float] = field(default_factory=dict)
    folder: Path = Path()  # for the study file; give absolute paths with any other


def evaluate_and_show(
    home: Home, paths: Sequence[Path], flags: Flags, options: Options, jobs: int | None
) -> None:
    """Write the study of these files, or one for each data set of a suite, and run them."""
    faults: list[InputError] = []
    files = write_studies(paths, flags, options, faults.append)
    for fault in faults if files else ():
        print(f"warning: one data set is left out. {fault}", file=sys.stderr)
    if len(files) == 1 and not (faults or options.suite):
        print(f"To change the study, edit {files[0]} and then: cgassets run {files[0]}\n")
        run_and_show(home, str(files[0]), [], jobs)
    elif files:
        run_several_and_show(home, list(map(str, files)), [], jobs)
    if faults:
        raise InputError("\n".join(map(str, faults)))


def write_studies(
    paths: Sequence[Path],
    flags: Flags,
    options: Options,
    on_fault: Callable[[InputError], None] | None = None,
) -> list[Path]:
    """Write one study of all `paths`, or in a suite one for each of them, and return their files.

    Several folders are a suite even without its name. `on_fault` is told of a data set that
    cannot be read, and the others are still written. Without it, the error is raised.
    """
    for flag, name in (("--name", options.name), ("--suite", options.suite)):
        if name is not None and not re.fullmatch(NAME_PATTERN, name):
            raise InputError(f'{flag} "{name}" is no name. Use up to 48 letters, digits, _ and -.')
    suite = options.suite
    if not suite and len(paths) > 1 and all(map(Path.is_dir, paths)):
        suite = _as_name(paths[0].resolve().parent.name) or "suite"
    if suite and paths[1:] and (options.name or options.predictions or options.reported):
        raise InputError(
            "--name, --predictions and --reported are about one data set, but a suite has several. "
            "Evaluate each with its own, and the same --suite."
        )
    written: list[Path] = []
    for own in ([path] for path in paths) if suite else [list(paths)]:
        name = options.name
        if suite and not name:
            name = f"{suite[:24]}_{_as_name(own[0].resolve().name.partition('.')[0])}"[:48]
        try:
            written.append(_write_one(own, flags, replace(options, name=name, suite=suite)))
        except InputError as fault:
            if not on_fault:
                raise
            on_fault(fault)
    return written


def _write_one(paths: Sequence[Path], flags: Flags, options: Options) -> Path:
    """Say what was decided about one data set, check all its files, and then write its study."""
    others = [path for path in (options.predictions, flags.wild_type) if path]
    files = [f for path in paths for f in (data_files(path, others) if path.is_dir() else [path])]
    found = survey(files, flags)
    name = options.name or _study_name(files[0], found)
    print(*([f"{name}:"] if options.suite else []), *found.findings, flush=True)
    path, genes = options.folder / f"{name}.toml", None
    settings = [] if found.variants else ["stratified", "domain"]
    if options.predictions:
        genes = _retained_genes(found)
        made_in = settings_in(list(read_keyed_table(options.predictions, genes[:1]).cells.columns))
        if settings and len(made_in) == 1 and made_in.keys() <= BUILT_IN_SETTINGS.keys():
            settings = list(dict.fromkeys([*settings, *made_in.keys() - {"published"}]))
    text = study_text(name, found, options, settings)
    study = load_study(path.resolve(), text=text)
    if options.predictions and genes is not None:
        classes = study.make_target(genes["label"]).classes
        question = Question(classes, study.positive, options.prediction_column, options.threshold)
        read_predictions(options.predictions, genes, question, study.settings)
    write_study(path, study)
    return path


def _retained_genes(found: Survey) -> pd.DataFrame:
    """Return the rows of `cohort` that the study will keep, with their sequences."""
    cohort = audit(*found.tables).query("status == 'eligible'")
    written = cohort["gene_id"].map(record_of_each_gene(*found.tables)["sequence"])
    genes = cohort.assign(sequence=[normalize(sequence, found.input) for sequence in written])
    return genes[[not why_unusable(sequence, found.input) for sequence in genes["sequence"]]]


def study_text(name: str, found: Survey, options: Options, settings: Sequence[str]) -> str:
    """Return the study file, with a model for any predictions and two for each encoder.

    An encoder is judged alone, which makes the headline, and joined with the baselines. On a scan
    it also scores the variants with no training.
    """
    sections: list[tuple[str, dict[str, Any]]] = [("[[labels]]", keys) for keys in found.labels]
    folds = found.published_folds if found.published_folds > 1 else None
    if settings or folds:
        sections.append(("[splits]", {"settings": settings or None, "published_folds": folds}))
    models: dict[str, dict[str, Any]] = {}
    taken, judged = {"theirs", *baselines([found.input], aligned=True, strong=True)}, []
    for number, encoder in enumerate(dict.fromkeys(options.encoders), start=1):
        model = _as_name(Path(encoder).name)[:34] or "encoder"
        model = f"{model}_{number}" if identifier(model) in taken else model
        taken |= {identifier(model), identifier(joined := f"{model}_joined")}
        judged.append(model)
        models[model] = {"kind": "frozen", "encoder": encoder}
        models[joined] = {"kind": "stack", "models": [model, "blend"]}
        if found.variants:
            models[f"{model}_zero_shot"] = {"kind": "zero_shot", "encoder": encoder}
    if options.predictions:
        judged.append("theirs")
        keys = {"column": options.prediction_column, "threshold": options.threshold}
        models["theirs"] = {"kind": "predictions", "path": str(options.predictions), **keys}
    if options.encoders:
        sections.append(("[verdicts]", {"models": judged}))
    sections += [(f"[models.{model}]", keys) for model, keys in models.items()]
    top = {"name": name, "suite": options.suite, **found.target, "input": found.input}
    top |= {"variants": found.variants or None, "reported": dict(options.reported) or None}
    return _toml_lines(top) + "".join(f"\n{title}\n{_toml_lines(keys)}" for title, keys in sections)


def write_study(path: Path, study: Study) -> None:
    """Write the study, over nothing but an unedited one of the same files.

    Its first line holds a hash of the rest, by which a later call can tell.
    """
    text = study.file_text
    if path.exists():
        first, _, rest = read_text(path).replace("\r\n", "\n").partition("\n")
        advice = f"Run it with `cgassets run {path}`, or give this study another --name."
        if first != _first_line(rest):
            raise InputError(f"{path} has been edited, so it is left as it is. {advice}")
        files = [Path(keys["path"]).resolve() for keys in tomllib.loads(rest)["labels"]]
        if set(files) != {source.path for source in study.labels}:
            raise InputError(f"{path} is a study of other files, so it is left as it is. {advice}")
    write_text(path, f"{_first_line(text)}\n{text}")


def _first_line(text: str) -> str:
    return f"# Written by cgassets evaluate, which never replaces an edit. {text_sha256(text)[:12]}"


def _study_name(path: Path, found: Survey) -> str:
    """Return a name from the column of labels, or else from the file, or else from its folder."""
    label = found.labels[0].get("columns", {}).get("label", "")
    stem = COMMON_WORDS.sub("", path.name.partition(".")[0])
    if "label" in found.labels[0]:  # the file is named after its class
        stem = ""
    if "has_header" in found.labels[0] or found.variants:  # many scans share one heading
        label = ""
    names = map(_as_name, [label, stem, path.resolve().parent.name, "study"])
    return next(name for name in names if re.search("[A-Za-z]", name))


def _as_name(text: str) -> str:
    """Return as much of the text as can name a study or a model, which may be nothing."""
    return re.sub(r"[^A-Za-z0-9-]+", "_", text).strip("_-")[:44]


def _toml_lines(keys: dict[str, Any]) -> str:
    return "".join(
        f"{key} = {_toml_value(value)}\n" for key, value in keys.items() if value is not None
    )


def _toml_value(value: object) -> str:
    """Return a text, number or flag, or a list or table of them, as TOML."""
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{k} = {_toml_value(text)}" for k, text in value.items()) + " }"
    # JSON's escapes are TOML's, but it leaves the control character DEL as it is.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
