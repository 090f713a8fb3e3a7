"""The options of `cgassets evaluate`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

Jobs = Annotated[
    int | None, typer.Option(min=1, help="Folds side by side. The default is one for each core.")
]


def _column(meaning: str) -> Any:
    return typer.Option(metavar="COLUMN", help=f"The column, or FASTA field, {meaning}.")


def evaluate(
    file: Annotated[Path, typer.Argument(help="A table or FASTA file of sequences and labels.")],
    test: Annotated[Path | None, typer.Argument(help="The test rows of a published split.")] = None,
    name: Annotated[str | None, typer.Option(help="The study's name, and its file's.")] = None,
    label: Annotated[str | None, _column("that holds the labels")] = None,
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
        str | None, typer.Option(metavar="COLUMN", help="The column that holds the sequences.")
    ] = None,
    split: Annotated[str | None, _column("that says train or test")] = None,
    sheet: Annotated[str | None, typer.Option(help="The worksheet of a workbook.")] = None,
    jobs: Jobs = None,
) -> None:
    """Write a study of data as it is published, and run it."""
    from cgassets.commands.evaluating import evaluate_and_show
    from cgassets.commands.survey import Flags
    from cgassets.store.upgrade import open_home

    evaluate_and_show(
        open_home(),
        [file, test] if test else [file],
        Flags(label, id, sequence, split, header, sheet, positive, input, target, classes or ()),
        name=name,
        encoders=encoder or [],
        predictions=predictions,
        jobs=jobs,
    )
