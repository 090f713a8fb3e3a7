"""The report."""

from datetime import date

import pandas as pd

from cgassets import tables
from cgassets.core.files import file_sha256, write_text
from cgassets.steps.context import Outputs, StepContext
from cgassets.store.database import connect_to


def report(context: StepContext) -> Outputs:
    """One HTML file that opens offline, with its figures as SVG and its genes as CSV beside it."""
    from cgassets.report.page import write_up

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
