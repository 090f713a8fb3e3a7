"""Put the report together."""

import base64
import io
import re
from collections.abc import Callable
from datetime import date
from functools import cache, partial
from typing import NamedTuple

import jinja2
import pandas as pd
from jinja2.runtime import Context
from markupsafe import Markup, escape

from cgassets.core.exports import write_csv
from cgassets.folds.settings import setting_named
from cgassets.relatives.search import ALIGNERS
from cgassets.report import genes, overview, tabulate
from cgassets.report.answer import Answer, answer
from cgassets.report.evidence import Evidence, listed
from cgassets.report.figures import rendered
from cgassets.report.panels import plates
from cgassets.statistics import limits
from cgassets.study import Study

# A page that is sent on must not tell the folders above a file, or a URL's password or token.
FOLDERS = re.compile(r"""(?<=["'])[/~][^"'\n]*/(?=[^"'\n])""")
URL = re.compile(r"""(https?://)(?:[^/\s"']*@)?([^\s"'?]*)[^\s"']*""")


class Report(NamedTuple):
    """The HTML page, its answer, and the files that go both in it and beside it."""

    page: str
    answer: Answer
    attachments: dict[str, str]  # by file name


def write_up(study: Study, query: Callable[[str], pd.DataFrame], day: date) -> Report:
    """Return the study's report. `query` runs SQL over this study's tables alone."""
    evidence = Evidence(study, query)
    drawn, words = plates(evidence), answer(evidence)
    tested, ranked = genes.tested_genes(evidence), genes.candidates(evidence)
    attachments = {
        f"{panel.file}.svg": rendered(panel.figure, "svg", synthetic=study.synthetic).decode()
        for panels in drawn.values()
        for panel in panels
    }
    lists = {"genes.csv": genes.with_predictions(evidence, tested), "candidates.csv": ranked}
    attachments |= {name: _as_csv(rows, study) for name, rows in lists.items() if len(rows)}
    template = page_templates().get_template("page.html")
    page = template.render(
        study=study,
        study_file=URL.sub(r"\1\2", FOLDERS.sub("…/", study.file_text)),
        day=day.isoformat(),
        aligner=ALIGNERS[study.homology.aligner].title,
        evidence=evidence,
        wording=study.wording,
        answer=words,
        limits=limits,
        setting_named=setting_named,
        explained=partial(overview.explained, evidence),
        plates=drawn,
        files={
            name: base64.b64encode(text.encode()).decode() for name, text in attachments.items()
        },
        tables={name: table(evidence) for name, table in tabulate.TABLES.items()},
        genes=genes.page_data(evidence, tested, ranked),
        records=lambda sql: query(sql).to_dict("records"),
    )
    return Report(page, words, attachments)


def _as_csv(rows: pd.DataFrame, study: Study) -> str:
    sheet, marked = io.StringIO(), rows.assign(synthetic=True) if study.synthetic else rows
    write_csv(sheet, marked.columns, marked.astype(object).where(marked.notna(), None).to_numpy())
    return sheet.getvalue()


def _with_code(text: str) -> Markup:
    """Return the text, escaped, with what it has in backticks as code."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))


@jinja2.pass_context
def _reworded(context: Context, text: str) -> str:
    """Return a text about genes with the study's noun in their place."""
    return str(context["evidence"].reworded(text))


@cache  # compiling them takes as long as several figures
def page_templates() -> jinja2.Environment:
    """Return the page's templates, set to escape all of the user's text."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("cgassets.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"listed": listed, "with_code": _with_code, "reworded": _reworded}
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return templates
