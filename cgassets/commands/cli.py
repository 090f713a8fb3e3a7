"""The `cgassets` command. Each command imports only what it needs, to start quickly."""

import os
import sys
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from cgassets.commands.evaluate_options import Jobs, evaluate
from cgassets.core.errors import InputError
from cgassets.core.interrupts import ending_on_interrupt

if TYPE_CHECKING:
    from cgassets.store.home import Home

app = typer.Typer(
    help="Does this sequence model beat cheap baselines, once related genes cannot leak across "
    "folds? Everything lives under $CGASSETS_HOME (default ./data).",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
STUDY_HELP = "A study file, a study that has run before, or demo, oncogenes, cancermine or paper."


def _home() -> Home:
    from cgassets.store.upgrade import open_home

    return open_home()


class _ListsModelsLast(TyperCommand):
    """Reads `STUDY --only a b` as `STUDY --only a --only b`, and so takes b for no study."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words, has_study, lists_models = [], False, False
        for before, word in pairwise(["", *args]):
            if word.startswith("-"):
                lists_models = has_study and word.partition("=")[0] == "--only"
            elif before not in ("--only", "--jobs"):
                words += ["--only"] if lists_models else []
                has_study = True
            words.append(word)
        return super().parse_args(ctx, words)


@app.command(cls=_ListsModelsLast)
def run(
    studies: Annotated[
        list[str], typer.Argument(metavar="STUDY...", help=f"{STUDY_HELP} Or a suite's name.")
    ],
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="MODEL...", help="Run just these models. The baselines always run."),
    ] = None,
    jobs: Jobs = None,
) -> None:
    """Compute what is missing or outdated, and show the results."""
    from cgassets.commands.running import run_and_show
    from cgassets.commands.suites import is_suite, run_several_and_show

    home = _home()
    if len(studies) > 1 or is_suite(home, studies[0]):
        run_several_and_show(home, studies, only or [], jobs)
    else:
        run_and_show(home, studies[0], only or [], jobs)


app.command()(evaluate)


@app.command()
def predict(
    study: Annotated[str, typer.Argument(help=STUDY_HELP)],
    genes: Annotated[
        list[str] | None,
        typer.Argument(
            help="A table or FASTA file of sequences; or symbols, Entrez or Ensembl ids."
        ),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(help="The default is the winner after a yes, and else the best baseline."),
    ] = None,
    fasta: Annotated[
        Path | None,
        typer.Option("--file", "--fasta", help="A table or FASTA file, whatever its name."),
    ] = None,
    csv: Annotated[bool, typer.Option("--csv", help="Write every column as CSV.")] = False,
) -> None:
    """Score genes or sequences with a model fitted on the whole cohort."""
    from cgassets.commands.predicting import predict_and_show

    predict_and_show(_home(), study, model, genes or [], fasta, as_csv=csv)


@app.command()
def folds(
    study: Annotated[str, typer.Argument(help=STUDY_HELP)],
    output: Annotated[Path | None, typer.Option(help="The CSV file to write.")] = None,
) -> None:
    """Write each gene's label, sequence and folds as one table, which `[splits] path` reads."""
    from cgassets.commands.folds import write_folds

    write_folds(_home(), study, output)


@app.command()
def export(
    study: Annotated[str, typer.Argument(help=STUDY_HELP)],
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
) -> None:
    """Write one study as a home of its own, which serves predict, sql and verify."""
    from cgassets.commands.exporting import export_and_show

    export_and_show(_home(), study, folder)


@app.command()
def sql(
    query: Annotated[str, typer.Argument(help='Such as "SELECT * FROM summary" or "SHOW TABLES".')],
    csv: Annotated[bool, typer.Option("--csv", help="Write every row as CSV.")] = False,
) -> None:
    """Query the current results with DuckDB."""
    from cgassets.commands.query import show_query

    show_query(_home(), query, as_csv=csv)


@app.command()
def status(study: Annotated[str | None, typer.Argument(help=STUDY_HELP)] = None) -> None:
    """Show what is current, missing or outdated."""
    from cgassets.commands.status import show_status

    show_status(_home(), study)


@app.command()
def ui(
    port: Annotated[int, typer.Option(min=1, max=65535)] = 3000,
    host: Annotated[str, typer.Option(help="The UI has no login, so keep it local.")] = "127.0.0.1",
) -> None:
    """Serve the Dagster UI and daemon, with every run's history. Ctrl-C stops them."""
    from cgassets.commands.status import refresh_all
    from cgassets.defs.ui import serve

    refresh_all(_home())
    print(f"In a few seconds, open http://{host}:{port}/jobs and launch run_demo.", flush=True)
    raise typer.Exit(serve(_home(), host, port))


@app.command()
def verify(study: Annotated[str, typer.Argument(help=STUDY_HELP)]) -> None:
    """Re-check a finished study from its files: hashes, folds, selections and statistics."""
    from cgassets.commands.verifying import verify_and_show

    verify_and_show(_home(), study)


@app.command()
def clean(
    study: Annotated[str, typer.Argument(help="A study's name or file.")],
    everything: Annotated[bool, typer.Option("--all", help="Its results too.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
) -> None:
    """Delete a study's fine-tuned weights, or all its results, after saying what will go."""
    from cgassets.commands.cleaning import clean_study

    clean_study(_home(), study, everything=everything, ask=not yes)


@app.command()
def init(name: Annotated[str, typer.Argument(help="The new study's name.")]) -> None:
    """Write a commented study file, NAME.toml, to start from."""
    from cgassets.study.built_in import write_template

    path = write_template(Path(name))
    print(f"Wrote {path}. Name your labels and sequences in it, then: cgassets run {path}")


def main() -> None:
    # By default torch's threads spin so long that a busy machine runs several times slower.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    try:
        with ending_on_interrupt():
            app(prog_name="cgassets")
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")
