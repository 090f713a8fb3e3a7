"""`cgassets predict`."""

import re
import sys
from pathlib import Path

import pandas as pd

from cgassets.core.errors import InputError
from cgassets.core.exports import write_csv
from cgassets.engine.predicting import predict, recommended_model
from cgassets.statistics.limits import why_no_interval
from cgassets.store.home import Home
from cgassets.study.built_in import find_study

FILE_NAME = re.compile(r"\.(csv|tsv|txt|xlsx?|parquet|jsonl?|fa|faa|fna|fasta)(\.gz)?$")


def predict_and_show(
    home: Home, name: str, model: str | None, genes: list[str], file: Path | None, *, as_csv: bool
) -> None:
    """Score the named genes and a file's sequences, and say how far to trust the scores."""
    study, aside = find_study(home, name), sys.stderr if as_csv else sys.stdout
    if not file and len(genes) == 1 and _names_a_file(genes[0]):
        file, genes = Path(genes[0]), []
    names = " ".join(genes).replace(",", " ").split()
    if not model:
        model, why = recommended_model(home, study)
        print(f"Using {model}, {why}. For another model, add --model NAME.\n", file=aside)
    rows, outputs, how_to_read, chance, (estimate, low, high), setting = predict(
        home, study, model, names, file
    )
    scored, wording = rows[rows["not_scored"].isna()], study.wording
    if as_csv:
        write_csv(sys.stdout, rows.columns, rows.itertuples(index=False))
    elif len(scored):
        print(_as_text(scored, outputs), end="\n\n")
    for gene, reason in rows[["name", "not_scored"]].dropna().itertuples(index=False):
        print(f"Not scored: {gene}: {reason}.", file=aside)
    if scored.empty:
        raise InputError("No gene could be scored.")
    for gene in scored.loc[scored["unusual_length"], "name"]:
        print(f"Doubtful: {gene} is shorter or longer than every training gene.", file=aside)
    print(how_to_read, file=aside)
    if model in study.synthetic_models:
        print("SYNTHETIC: made-up data or random-weight encoders.", file=aside)
    interval = "" if pd.isna(low) else f" [{wording.say(low)}, {wording.say(high)}]"
    print(
        f"In {setting} cross-validation, {model} has a {wording.name} of "
        f"{wording.say(estimate)}{interval}; chance is {wording.say(chance)}.",
        file=aside,
    )
    if not interval:
        print(why_no_interval(wording), file=aside)
    print("A prediction is a hypothesis.", file=aside)


def _names_a_file(word: str) -> bool:
    """Return whether a word is a file, or else looks like one that was mistyped."""
    return Path(word).is_file() or bool(FILE_NAME.search(word))


def _as_text(rows: pd.DataFrame, outputs: dict[str, list[str]]) -> str:
    relative = rows["closest_gene"].astype(str) + ", " + rows["closest_label"].astype(str)
    shown = {
        "gene": rows["name"],
        **outputs,
        "in training": rows["in_training"],
        "closest training gene": relative.fillna(""),
    }
    columns = [[title, *cells] for title, cells in shown.items()]
    widths = [max(map(len, column)) for column in columns]
    lines = (map(str.ljust, row, widths, strict=True) for row in zip(*columns, strict=True))
    return "\n".join("   ".join(line).rstrip() for line in lines)
