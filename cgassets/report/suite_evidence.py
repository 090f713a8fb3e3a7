"""What a suite's report is written from."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from cgassets.config.inference import Verdicts
from cgassets.folds.settings import leading_setting, setting_named
from cgassets.report.words import model_label
from cgassets.statistics.contests import AUROC
from cgassets.study import Study
from cgassets.targets.wording import CLASSES, Wording

Row = dict[Any, Any]  # of `suite_answers`
HOPE = ("yes", "undecided", "no")


@dataclass
class SuiteEvidence:
    """A suite's pooled tables, with the studies that went into them."""

    name: str
    studies: list[Study]
    left_out: list[str]  # its studies that have no current answer
    config: Verdicts
    answers: pd.DataFrame  # suite_answers
    leads: pd.DataFrame  # suite_leads
    summary: pd.DataFrame  # of all its studies, with a column `study`

    @cached_property
    def wordings(self) -> dict[str, Wording]:
        """Return the words for each metric that the studies are judged by."""
        found = {study.wording.primary: study.wording for study in self.studies}
        if len(self.answers) and AUROC in set(self.answers["metric"]):
            found[AUROC] = CLASSES._replace(primary=AUROC, column=AUROC, name="AUROC")
        return found

    def label(self, model: str) -> str:
        """Return what a reader sees a model called."""
        return model_label(next(s for s in self.studies if model in s.all_models), model)

    @cached_property
    def own_models(self) -> list[str]:
        return list(dict.fromkeys(name for study in self.studies for name in study.own_models))

    @cached_property
    def settings(self) -> list[str]:
        """Return the settings that have scores, first the one that most studies lead with."""
        judged = [row["model"] for row in self.answers.to_dict("records") if row["in_headline"]]
        rows = self.leads[self.leads["model"].isin(judged)] if judged else self.summary
        leading = Counter(map(leading_setting, rows.groupby("study")["setting"].unique()))
        every = self.summary["setting"].unique()
        return sorted(every, key=lambda name: (-leading[name], setting_named(name).rank))

    def answers_in(self, setting: str, metric: str) -> list[Row]:
        """Return rows of `answers`: the headline's first, and of those the most hopeful."""
        rows = self.answers.to_dict("records")
        return sorted(
            (row for row in rows if (row["setting"], row["metric"]) == (setting, metric)),
            key=lambda row: (not row["in_headline"], HOPE.index(row["answer"]), -row["difference"]),
        )

    def leads_behind(self, row: Row) -> pd.DataFrame:
        """Return each study's lead over the rival in a row of `answers`."""
        wanted = [row[column] for column in ("setting", "metric", "model", "rival")]
        columns = self.leads[["setting", "metric", "model", "baseline"]]
        return self.leads[(columns == wanted).all(axis="columns")]

    def scores(self, setting: str, metric: str) -> pd.DataFrame:
        """Return the scores by study and model, the user's models first and then the strongest."""
        names = [study.name for study in self.studies if study.wording.primary == metric]
        if metric == AUROC:
            names = list(self.leads.query("setting == @setting and metric == @metric")["study"])
        rows = self.summary[self.summary["study"].isin(names)]
        rows = rows[(rows[["setting", "metric", "subset"]] == [setting, metric, "all"]).all(axis=1)]
        table = rows.pivot_table("estimate", "study", "model")  # the mean over any repeats
        own = [name for name in self.own_models if name in table]
        return table[[*own, *table.drop(columns=own).mean().sort_values(ascending=False).index]]
