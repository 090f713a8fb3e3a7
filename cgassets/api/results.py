"""What the Python functions return: the current tables, the answer, and predictions."""

import base64
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from html import escape
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import pandas as pd

from cgassets.api.frames import as_csv
from cgassets.core.errors import InputError
from cgassets.engine.listing import files_in_view, refresh
from cgassets.engine.planner import Plan
from cgassets.engine.suites import load_suite
from cgassets.store.database import connect_to
from cgassets.store.home import Home
from cgassets.store.receipts import Receipt
from cgassets.study import Study

type Sequences = pd.DataFrame | Iterable[str]


class AnyResults(ABC):
    """The tables, answer and report of a study or a suite. A notebook shows the answer."""

    def __init__(self, home: Home, name: str) -> None:
        self._home, self.name = home, name

    def __getitem__(self, table: str) -> pd.DataFrame:
        """Return a table or view, such as "leaderboard", "answers" or "fold_predictions"."""
        return self.sql('FROM "{}"'.format(table.replace('"', '""')))

    def sql(self, query: str) -> pd.DataFrame:
        """Return a query's result. Other studies' rows are not there."""
        try:
            with connect_to(self._home, self._files(), query) as connection:
                return connection.execute(query).df()
        except duckdb.Error as error:
            raise InputError(str(error)) from error

    @property
    def report(self) -> Path:
        return self._home.report(self.name)

    @property
    def answer(self) -> str:
        """Return the report's headline."""
        return self._sentences()[0]

    def __repr__(self) -> str:
        return "\n  ".join(self._sentences())

    def _repr_html_(self) -> str:
        headline, *details = map(escape, self._sentences())
        parts = [f"<p><b>{headline}</b></p>", *(f"<p>{line}</p>" for line in details)]
        figure = self._home.report_folder(self.name) / "answer.svg"
        if receipt := self._report_receipt():
            if self._home.relative(figure) in receipt.files:
                picture = base64.b64encode(figure.read_bytes()).decode()
                parts.append(f'<img alt="The answer" src="data:image/svg+xml;base64,{picture}">')
            parts.append(f"<p>Report: <code>{escape(str(self.report))}</code></p>")
        return "\n".join(parts)

    def _sentences(self) -> list[str]:
        """Return the headline, and then the lines below it."""
        if not (receipt := self._report_receipt()):
            return [f"{self.name} has no current answer. Run it to get one."]
        return [str(receipt.notes["answer"]), *str(receipt.notes["details"]).splitlines()]

    @abstractmethod
    def _files(self) -> list[str]:
        """Return the Parquet files that SQL may show."""

    @abstractmethod
    def _report_receipt(self) -> Receipt | None:
        """Return the receipt that holds the answer, if that is current."""


class Results(AnyResults):
    """A study's current results."""

    def __init__(self, home: Home, study: Study) -> None:
        super().__init__(home, study.name)
        self._study = study

    def predict(
        self,
        model: str | Sequences | None = None,
        genes: Sequence[str] = (),
        *,
        sequences: Sequences | None = None,
        fasta: str | PathLike[str] | None = None,
    ) -> pd.DataFrame:
        """Score new sequences or named genes, as `cgassets predict --csv` does.

        `sequences` is a DataFrame or a list, and may also come first. It gets one row for each of
        its own, under the same index. Without a `model`, the answer's recommendation is used.
        """
        from cgassets.engine.predicting import predict, recommended_model

        if not isinstance(model, str | None):
            model, sequences = None, model
        model = model or recommended_model(self._home, self._study)[0]
        names = [genes] if isinstance(genes, str) else [str(gene) for gene in genes]
        if sequences is None:
            return predict(
                self._home, self._study, model, names, Path(fasta) if fasta else None
            ).rows
        if names or fasta:
            raise InputError("Give sequences alone, or else genes or a file.")
        if not isinstance(frame := sequences, pd.DataFrame):
            given = pd.Series([sequences] if isinstance(sequences, str) else sequences)
            frame = given.to_frame("sequence")
        with TemporaryDirectory() as folder:
            (file := Path(folder, "sequences.csv")).write_text(as_csv(frame), encoding="utf-8")
            rows = predict(self._home, self._study, model, [], file).rows
        if len(rows) != len(frame):
            raise InputError("Some rows are blank or repeat an id. Drop them, and predict again.")
        return rows.set_axis(frame.index)

    def _files(self) -> list[str]:
        return files_in_view(self._home, self.name, refresh(self._home, self._study))

    def _report_receipt(self) -> Receipt | None:
        report = Plan(self._home, self._study).task("report")
        return report.published if report.status == "current" else None


class SuiteResults(AnyResults):
    """A suite's pooled answer, with the current tables of all its studies."""

    def _files(self) -> list[str]:
        home, receipt = self._home, self._report_receipt()
        files = list(receipt.tables) if receipt else []
        for name, plan in load_suite(home, self.name).plans.items():
            files += files_in_view(home, name, refresh(home, plan.study))
        return files

    def _report_receipt(self) -> Receipt | None:
        suite = load_suite(self._home, self.name)
        return suite.receipt if suite.status == "current" else None
