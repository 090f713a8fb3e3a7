"""A study's tables as the report reads them, and how it writes their numbers."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from cgassets.folds.settings import POSITION, leading_setting, setting_named
from cgassets.inputs.nouns import noun_for
from cgassets.report.words import model_label, reworded, telling_models
from cgassets.study import Study
from cgassets.targets.base import Target
from cgassets.targets.wording import Wording

CANCER_ROLES = {"OG": "oncogenes", "TSG": "tumor suppressors"}
MOST_CLASSES_NAMED = 6


@dataclass
class Evidence:
    """A study and its tables, with the queries that several parts of the report share."""

    study: Study
    query: Callable[[str], pd.DataFrame]  # SQL over this study alone

    @property
    def wording(self) -> Wording:
        """Return how the study's score is named and written."""
        return self.study.wording

    @cached_property
    def target(self) -> Target:
        """Return what the study predicts."""
        return self.study.make_target(self.labels)

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """Return the view `repeat_summary`, in the study's order."""
        return self.in_order(self.query("FROM repeat_summary"))

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Return the primary metric's rows of `repeat_summary`."""
        return self.metrics[self.metrics["metric"] == self.study.wording.primary]

    @property
    def chance(self) -> float:
        """Return the score of a model that ignores the genes, which is the prior's."""
        return float(self.scores.loc[self.scores["model"] == "prior", "mean"].mean())

    @cached_property
    def answers(self) -> pd.DataFrame:
        """Return the `answers` table, in the study's order."""
        return self.in_order(self.query("FROM answers"))

    @cached_property
    def settings(self) -> list[str]:
        """Return the settings that have scores, which are all but the omitted ones."""
        return list(self.scores["setting"].unique())

    @cached_property
    def main_setting(self) -> str:
        """Return the setting that the report leads with: the first in rank with an answer."""
        answered = self.answers.loc[self.answers["in_headline"], "setting"].unique()
        return leading_setting(list(answered) or self.settings)

    @cached_property
    def main_models(self) -> list[str]:
        """Return the models that have scores in the main setting, but for the prior."""
        return [name for name in self.scores_in(self.main_setting)["model"] if name != "prior"]

    @cached_property
    def ranked_answers(self) -> pd.DataFrame:
        """Return the main setting's `answers`: the headline's first, then yes, undecided and no."""
        rows = self.answers_in(self.main_setting)
        rows = rows.assign(hope=rows["answer"].map({"yes": 2, "undecided": 1, "no": 0}))
        return rows.sort_values(["in_headline", "hope", "score"], ascending=False, kind="stable")

    def answers_in(self, setting: str) -> pd.DataFrame:
        """Return one setting's rows of `answers`."""
        return self.answers[self.answers["setting"] == setting]

    @cached_property
    def models(self) -> list[str]:
        """Return the names of the models that are not pending."""
        return list(self.scores["model"].unique())

    @cached_property
    def labels(self) -> pd.Series:
        """Return the retained genes' labels."""
        return self.query("SELECT label FROM cohort JOIN retained_genes USING (gene_id)")["label"]

    @cached_property
    def noun(self) -> str:
        """Return what one row is called, such as gene or peptide. Its plural ends in s."""
        study, lengths = self.study, self.query("SELECT length FROM retained_genes")["length"]
        carried = study.reference.kind == "labels"
        return noun_for(
            study.main_input, float(lengths.median()), carried=carried, variants=study.variants
        )

    def reworded(self, text: str) -> str:
        """Return a text about genes with this study's noun in their place."""
        return reworded(text, self.noun)

    def clause(self, setting: str) -> str:
        """Return the words that end a sentence on a score in this setting."""
        return self.reworded(setting_named(setting).clause)

    def label(self, model: str) -> str:
        """Return what a reader sees a model called."""
        return model_label(self.study, model)

    @cached_property
    def label_files(self) -> pd.DataFrame:
        """Return `label_sources`, with the source's name for a file whose own is not known."""
        return self.query("SELECT * REPLACE (coalesce(file, source) AS file) FROM label_sources")

    @cached_property
    def quantity(self) -> str:
        """Return the name of what is predicted: its column's heading, or else class or value."""
        headings = self.label_files["label_column"].dropna().unique()
        unnamed = "class" if self.target.classes else "value"
        return f"“{headings[0]}”" if len(headings) == 1 else unnamed

    @cached_property
    def reading(self) -> list[str]:
        """Return the sentences on what was read: the sequences, the labels, and then the rest."""
        return list(self.query("FROM reading ORDER BY position, sentence")["sentence"])

    @property
    def make_up(self) -> str:
        """Return the retained genes' labels in words: each class's size, or their range."""
        if not self.target.classes:
            values = self.target.encode(self.labels)
            return f"values from {values.min():.4g} to {values.max():.4g}"
        sizes = self.labels.value_counts()
        if len(sizes) > MOST_CLASSES_NAMED:
            return f"{len(sizes)} classes of {sizes.min():,} to {sizes.max():,} {self.noun}s"
        return listed(
            f"{genes:,} {CANCER_ROLES[label]} ({label})"
            if label in CANCER_ROLES
            else f"{genes:,} labelled “{label}”"
            for label, genes in sizes.sort_index().rename(str).items()
        )

    @cached_property
    def telling_models(self) -> list[str]:
        """Return the user's models and the baselines that matter, as the terminal lists them."""
        rows = self.scores[self.scores["subset"] == "all"]
        scores = dict(
            zip(zip(rows["model"], rows["setting"], strict=True), rows["mean"], strict=True)
        )
        return telling_models(self.study, scores, self.ranked_answers["rival"], self.main_setting)

    @cached_property
    def best_baseline(self) -> str:
        """Return the baseline that scores highest in the main setting."""
        scores = self.scores_in(self.main_setting).set_index("model")["mean"]
        return str(scores.filter(list(self.study.baselines)).idxmax())

    def scores_in(self, setting: str, subset: str = "all") -> pd.DataFrame:
        """Return the rows of `scores` for one setting and subset."""
        return self.scores[(self.scores["setting"] == setting) & (self.scores["subset"] == subset)]

    @cached_property
    def leader(self) -> str:
        """Return the user's model with the best answer, or else the best baseline but the prior."""
        if len(self.ranked_answers):
            return str(self.ranked_answers["model"].iloc[0])
        scores = self.scores_in(self.main_setting).set_index("model")["mean"]
        return str(scores.drop("prior").idxmax())

    @cached_property
    def calls(self) -> pd.DataFrame:
        """Return `ranked_errors` for the main setting's first repeat."""
        arm = f"setting = '{self.main_setting}' AND subset = 'all' AND repeat = 0"
        return self.query(f"FROM ranked_errors WHERE {arm}")

    @cached_property
    def by_identity(self) -> pd.DataFrame:
        """Return `over_repeats` of `similarity_scores`, the closest hits last."""
        rows = self.over_repeats("similarity_scores", ["model", "band", "lowest_identity"])
        rows["band"] = rows["band"].where(rows["lowest_identity"].notna(), "no relative")
        return self.in_order(rows.sort_values("lowest_identity", na_position="first"))

    @cached_property
    def by_hit(self) -> pd.DataFrame:
        """Return `over_repeats` of `leakage_scores`, the genes with a hit first."""
        rows = self.over_repeats("leakage_scores", ["model", "has_hit"])
        return self.in_order(rows.sort_values("has_hit", ascending=False))

    @cached_property
    def relatives(self) -> pd.DataFrame:
        """Return by setting the first repeat's counts of test genes, and of pairs that it parts.

        The columns are genes, related, identical, synonymous, edges and crossing_edges. The first
        four are 0 where nothing was aligned.
        """
        counts = self.query("""
            SELECT setting, count(gene_id) AS genes, count(hit_gene_id) AS related,
                count(*) FILTER (identical) AS identical,
                count(*) FILTER (synonymous) AS synonymous, edges, crossing_edges
            FROM split_diagnostics LEFT JOIN leakage USING (setting, subset, repeat)
            WHERE subset = 'all' AND repeat = 0 GROUP BY ALL
        """)
        return counts.set_index("setting")

    @cached_property
    def dropped(self) -> list[str]:
        """Return a sentence for each setting whose fits drop genes, because a component was cut."""
        rows = self.query("""
            SELECT setting, max(genes) AS most FROM (
                SELECT setting, count(*) AS genes FROM dropped_genes
                WHERE subset = 'all' AND inner_fold IS NULL GROUP BY setting, repeat, fold
            ) GROUP BY setting ORDER BY setting
        """)
        return [
            f"A family of related {self.noun}s was too large to test at once, so it was cut at its "
            f"weakest links. To keep relatives apart, up to {row.most:,} {self.noun}s were then "
            "left out of a training set."
            if row.setting != POSITION
            else "Some variants have several mutations. To keep positions apart, up to "
            f"{row.most:,} variants were left out of a training set."
            for row in rows.itertuples()
        ]

    def over_repeats(
        self, table: str, keys: Sequence[str], *, counted: bool = True
    ) -> pd.DataFrame:
        """Return a table's primary metric on the headline's basis: the mean over the repeats.

        The columns are setting, `keys`, estimate, low, high and, if `counted`, genes.
        """
        means = (f"if(count({c}) = count(*), avg({c}), NULL) AS {c}" for c in ("low", "high"))
        genes = f", round(sum(genes) / {self.study.splits.repeats})::BIGINT AS genes"
        return self.query(f"""
            SELECT setting, {", ".join(keys)}, avg(estimate) AS estimate, {", ".join(means)}
                {genes if counted else ""}
            FROM {table} WHERE subset = 'all' AND metric = '{self.wording.primary}'
            GROUP BY setting, {", ".join(keys)} ORDER BY ALL
        """)

    def first_repeat(self, table: str) -> pd.DataFrame:
        """Return a table's rows for all genes in repeat 0, in the study's order."""
        return self.in_order(self.query(f"FROM {table} WHERE subset = 'all' AND repeat = 0"))

    def in_order(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Return `rows` sorted by any subset, setting and model: the strictest setting first."""
        study = self.study
        settings = sorted(study.settings, key=lambda name: setting_named(name).rank)
        orders = {"subset": study.subsets, "setting": settings, "model": [*study.all_models]}
        keys = [key for key in orders if key in rows]
        return rows.sort_values(keys, key=lambda c: c.map(orders[c.name].index), kind="stable")


def percent(value: float) -> str:
    """Return a fraction in percent with one decimal, or "" for NULL."""
    return "" if pd.isna(value) else f"{100 * value:.1f}".replace("-", "\N{MINUS SIGN}")


def interval(estimate: float, low: float, high: float, write: Callable[[float], str]) -> str:
    """Return the estimate with its interval, or as much of the two as is not NULL."""
    if pd.isna(low):
        return "" if pd.isna(estimate) else write(estimate)
    return f"{write(estimate)} [{write(low)},\xa0{write(high)}]"


def listed(names: Iterable[str]) -> str:
    """Return the names as in "a, b and c"."""
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last
