"""`cgassets predict`."""

import sys
from pathlib import Path

import pandas as pd

from cgassets.core.errors import InputError
from cgassets.core.exports import write_csv
from cgassets.engine.predicting import predict
from cgassets.statistics.limits import why_no_interval
from cgassets.store.home import Home
from cgassets.study.built_in import find_study


def predict_and_show(
    home: Home, name: str, model: str, genes: list[str], fasta: Path | None, *, as_csv: bool
) -> None:
    study, names = find_study(home, name), " ".join(genes).replace(",", " ").split()
    rows, outputs, how_to_read, chance, (estimate, low, high), setting = predict(
        home, study, model, names, fasta
    )
    scored, wording = rows[rows["not_scored"].isna()], study.wording
    if as_csv:
        write_csv(sys.stdout, rows.columns, rows.itertuples(index=False))
    elif len(scored):
        print(_as_text(scored, outputs), end="\n\n")
    aside = sys.stderr if as_csv else sys.stdout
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
