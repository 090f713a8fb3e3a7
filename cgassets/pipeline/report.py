"""The report."""

from datetime import date
from typing import TYPE_CHECKING

from cgassets import tables
from cgassets.core.files import file_sha256, write_text
from cgassets.steps.step import (
    Config,
    Stage,
    Step,
    without_paths,
)
from cgassets.study import Study

if TYPE_CHECKING:
    from cgassets.steps.context import Outputs, StepContext


def report_step(study: Study, steps: list[Step]) -> Step:
    """Return the step that writes up all of `steps`."""
    # The methods paragraph may quote any setting, but no path and nothing about where it ran.
    described = without_paths({earlier.name: earlier.hashed_config for earlier in steps})
    return Step(
        (tables.REPORT,),
        report,
        7,
        "results",
        reads=[(step.name, table) for step in steps for table in step.writes],
        config=Config(study=described, sources=list(study.sources), reported=study.reported),
        implied={"study": study},
        stage=Stage.REPORT,
    )


def report(context: StepContext) -> Outputs:
    """One HTML file that opens offline, with its figures as SVG and its genes as CSV beside it."""
    import pandas as pd

    from cgassets.report.page import write_up
    from cgassets.store.database import connect_to

    files = [task.artifact(table).file for task, table in context.task.inputs]
    with connect_to(context.home, files) as database:
        page, answer, attachments = write_up(
            context.config.study, lambda query: database.sql(query).df(), date.today()
        )
    path = context.home.report(context.study_name)
    contents = {
        context.home.report_folder(context.study_name) / name: text
        for name, text in attachments.items()
    }
    for file, text in (contents | {path: page}).items():
        write_text(file, text)
        context.files.append(file)
    context.notes |= {
        "answer": answer.headline,
        "details": "\n".join(answer.details),
        "report": context.home.relative(path),
    }
    rows = [(context.home.relative(f), file_sha256(f)) for f in reversed(context.files)]
    return {tables.REPORT: pd.DataFrame(rows, columns=["file", "sha256"])}
