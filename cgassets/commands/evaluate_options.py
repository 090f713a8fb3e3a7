"""The options of `cgassets evaluate`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from cgassets.core.errors import InputError

Jobs = Annotated[
    int | None, typer.Option(min=1, help="Folds side by side. The default is one for each core.")
]


def _column(meaning: str) -> Any:
    return typer.Option(metavar="COLUMN", help=f"The column, or FASTA field, {meaning}.")


def evaluate(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...",
            help="Tables or FASTA files, or a folder of them: one file, the sides of a split, or a "
            "file for each class. Several folders are a suite.",
        ),
    ],
    suite: Annotated[
        str | None, typer.Option(help="Make each file or folder a study of this suite.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="The study's name, and its file's.")] = None,
    label: Annotated[list[str] | None, _column("that holds the labels")] = None,
    header: Annotated[
        str | None,
        typer.Option(metavar="PATTERN", help="For FASTA headers, with groups id, label or split."),
    ] = None,
    encoder: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="A Hub id or folder, used frozen.")
    ] = None,
    predictions: Annotated[
        Path | None, typer.Option(help="A model's predictions for the test rows.")
    ] = None,
    prediction_column: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column of --predictions to judge.")
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(help="The lowest score that --predictions calls positive.")
    ] = None,
    reported: Annotated[
        list[str] | None,
        typer.Option(metavar="METRIC=VALUE", help="A paper's figure, such as mcc=0.79."),
    ] = None,
    target: Annotated[
        Literal["classes", "number"] | None, typer.Option(help="What the labels are.")
    ] = None,
    classes: Annotated[
        list[str] | None,
        typer.Option("--class", metavar="CLASS", help="Keep only these classes, one a flag."),
    ] = None,
    positive: Annotated[
        str | None, typer.Option(metavar="CLASS", help="The positive class.")
    ] = None,
    input: Annotated[
        Literal["protein", "dna", "cds"] | None, typer.Option(help="What the sequences are.")
    ] = None,
    id: Annotated[str | None, _column("that names the rows")] = None,
    sequence: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="The column that holds the sequences."),
    ] = None,
    split: Annotated[str | None, _column("that says train or test, or numbers the folds")] = None,
    sheet: Annotated[str | None, typer.Option(help="The worksheet of a workbook.")] = None,
    wild_type: Annotated[
        Path | None, typer.Option(help="A FASTA file with the sequence that the rows vary.")
    ] = None,
    mutation: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column with mutations such as A23G.")
    ] = None,
    first_position: Annotated[
        int | None, typer.Option(help="The number that mutations give the wild type's start.")
    ] = None,
    jobs: Jobs = None,
) -> None:
    """Write a study of data as it is published, and run it."""
    from cgassets.commands.evaluating import Options, evaluate_and_show
    from cgassets.commands.survey import Flags
    from cgassets.config.reported import parse_reported
    from cgassets.store.upgrade import open_home

    if sequence and sequence[1:]:
        raise InputError(
            "--sequence is given twice, but pairs of sequences are not supported. Name one, or "
            "join the two in a new column and name that."
        )
    if label and label[1:]:
        raise InputError(
            "--label is given twice, but a row can have only one label. Evaluate one at a time."
        )
    flags = Flags(
        label=label[0] if label else None,
        id=id,
        sequence=sequence[0] if sequence else None,
        split=split,
        header=header,
        sheet=sheet,
        positive=positive,
        input=input,
        target=target,
        classes=classes or (),
        mutation=mutation,
        wild_type=wild_type,
        first_position=first_position,
    )
    figures = dict(map(parse_reported, reported or ()))
    options = Options(
        name, suite, encoder or (), predictions, prediction_column, threshold, figures
    )
    evaluate_and_show(open_home(), paths, flags, options, jobs)
