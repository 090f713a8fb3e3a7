"""What the report says. test_report_page.py reads it in a browser."""

import html
import re

import pandas as pd
import pytest

from cgassets.core.progress import silent
from cgassets.engine.runner import run_task
from cgassets.report.answer import by_model, headline
from cgassets.report.evidence import Evidence
from cgassets.statistics.limits import why_no_interval
from cgassets.study.built_in.demo import make_genes
from cgassets.targets.wording import CLASSES
from cgassets_tests.project import relabelled

# What a reader could ask of SQL, in the units of the tables.
COUNTS = [
    "SELECT count(*) FROM retained_genes JOIN cohort USING (gene_id) GROUP BY ROLLUP (label)",
    "SELECT unnest([genes, genes_needed]) FROM answers WHERE setting = 'grouped'",
    "SELECT round(count(hit_gene_id) / count(DISTINCT repeat)) FROM leakage GROUP BY setting",
    "SELECT unnest([count(*), count(*) FILTER (identical), 100 * count(hit_gene_id) / count(*)]) FROM leakage WHERE setting = 'published' AND repeat = 0",
    "SELECT unnest([min(value), max(value)]) FROM fold_predictions",
]
SCORES = [
    "SELECT unnest([score, rival_score, difference, low, high]) FROM answers WHERE setting = 'grouped'",
    "SELECT margin FROM verdicts",
    "SELECT mean_score FROM leaderboard",
    "SELECT avg(estimate) FROM published_gene_scores WHERE starts_with(metric, 'mean_fold') GROUP BY model, setting",
    "SELECT avg(a.estimate - b.estimate) FROM published_gene_scores a JOIN published_gene_scores b USING (model, metric, repeat) WHERE model = 'mine' AND starts_with(metric, 'mean_fold') GROUP BY a.setting, b.setting",
    "SELECT a.mean_score - b.mean_score FROM leaderboard a JOIN leaderboard b USING (model) WHERE model = 'mine'",
    "SELECT avg(estimate) FROM leakage_scores WHERE model = 'mine' AND setting = 'grouped' AND starts_with(metric, 'mean_fold') GROUP BY has_hit",
]


@pytest.mark.slow
@pytest.mark.parametrize("target", ["two classes", "number"])
def test_every_number_on_the_first_screen_is_in_sql_and_on_one_basis(project, target):
    genes = relabelled(make_genes(families=30), target)
    # Half of the genes end in one of five domains, which the grouped folds do not keep apart.
    ends = [gene.cds[3:150] for gene in make_genes(families=5, seed=1)[::3]]
    rows = (
        f"{g.symbol},{g.cds[:-3]}{ends[g.number % 5] * (g.number < 45)}TAA,{g.label},{'train' if g.number % 3 else 'test'}\n"
        for g in genes
    )
    project.write("genes.csv", "id,sequence,label,set\n" + "".join(rows))
    del project.settings["reference"]
    project.configure(
        input="cds",
        labels=[{"path": "genes.csv", "columns": {"split": "set"}}],
        splits=project.settings["splits"] | {"repeats": 2},
        models={"mine": {"kind": "kmer", "k": 1}},
        **{"target": "number"} if target == "number" else {},
    ).compute(until="report")
    page, show = project.home.report("mine").read_text(), project.plan().study.wording.show
    screen = html.unescape(re.sub(r"<time>.*?</time>|<.*?>", " ", page.split("header>")[1]))
    screen = re.sub(r"words of \d letters", "", screen)
    assert all(part in screen for part in ("Chance is", "The difference is", "on the rest"))

    def values(queries):
        return [float(v) for query in queries for v in project.sql(query).iloc[:, 0].dropna()]

    in_sql = {show(abs(value)) for value in values(SCORES)}
    in_sql |= {form.format(value) for value in values(COUNTS) for form in ("{:,.0f}", "{:.1f}", "{:.4g}")}  # fmt: skip
    numbers = re.findall(r"(?<![\w.])\d[\d,]*(?:\.\d+)?(?<!,)", screen)
    assert len(numbers) > 15 and set(numbers) <= in_sql

    # The prior is at chance on every part of the genes, and the headline's score is the tables'.
    chance = project.values("SELECT DISTINCT estimate FROM leakage_scores WHERE model = 'prior' AND starts_with(metric, 'mean_fold') AND estimate IS NOT NULL")  # fmt: skip
    assert chance == [[0 if target == "number" else 0.5]]
    ((score,),) = project.values("SELECT score FROM answers WHERE setting = 'grouped'")
    for table in (page.split('id="scores"')[1], page.split('id="leakage"')[1]):
        assert f">{show(score)}" in table.split("</table>")[0]


@pytest.mark.slow
def test_a_final_model_that_fails_costs_the_report_only_its_part(project):
    project.compute()
    study = project.plan().study
    run_task(project.home, study, "report", None, silent)
    assert 'id="weights"' not in project.home.report("mine").read_text()
    assert "report" in project.compute(until="report")
    assert 'id="weights"' in project.home.report("mine").read_text()

    weights = project.sql("FROM final_weights WHERE model = 'length_gc'").set_index("feature")
    spread = project.values("SELECT stddev_pop(ln(length)) FROM cds")[0][0]
    expected = weights["weight"]["log_length"] * spread
    assert weights["standardized_weight"]["log_length"] == pytest.approx(expected)


def in_words(project, answers, setting="grouped", named="ab", crossing=0, **columns):
    """The wording of these answers for the models a and b, of which a None is pending."""
    project.configure(
        models={name: {"kind": "kmer", "k": 1} for name in "ab"},
        splits={"settings": [setting]},
        baselines={},
        verdicts={} if named == "ab" else {"models": list(named)},
    )
    rows = pd.DataFrame(
        {"setting": setting, "model": name, "answer": found, "in_headline": name in named}
        | {"rival": "kmer6", "score": 0.6, "rival_score": 0.65, "genes": 400, "difference": -0.05}
        | {"low": -0.1, "high": -0.01, "genes_needed": None, "reason": None} | columns
        for name, found in zip("ab", answers, strict=True) if found
    )  # fmt: skip
    scores = rows[["setting", "model"]].assign(subset="all", metric=CLASSES.primary, mean=0.5)
    tables = {"FROM repeat_summary": scores, "FROM answers": rows}
    counts = pd.DataFrame([{"setting": setting, "crossing_edges": crossing, "related": 0}])
    evidence = Evidence(project.plan().study, lambda query: tables.get(query, counts))
    return headline(evidence, setting), by_model(evidence)


@pytest.mark.parametrize(
    ("answers", "given", "start"),
    [
        (["yes", "no"], {}, "Yes: a beats every baseline, once homologs are kept in one fold."),
        (["yes", "no"], {"crossing": 1}, "Yes: a beats every baseline, once homologs are kept in one fold, though test genes have relatives in training."),
        (["undecided", "no"], {}, "Undecided: neither a nor b is shown to beat"),
        (["no", "no"], {"setting": "domain"}, "No: neither a nor b beats the best baseline, when no test gene has a relative"),
        (["no", "no"], {"high": 0.01}, "No: neither a nor b beats the best baseline by more than 2.0 points"),
        (["no", None], {}, "No: a does not beat"),
        (["yes", "no"], {"named": "b"}, "No: b does not beat"),
        (["yes", None], {"named": "b"}, "Undecided: no model under [verdicts] has been evaluated"),
        (["yes", "yes"], {"setting": "stratified"}, "Yes: a and b beat every baseline, with genes split at random and relatives not kept apart."),
    ],
)  # fmt: skip
def test_the_headline_goes_no_further_than_the_answers(project, answers, given, start):
    found, sentences = in_words(project, answers, **given)
    assert found.startswith(start)
    assert "for kmer6 (a linear model on the frequencies of words of 6 letters" in sentences[0]


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"genes_needed": 1200}, "About 1,200 genes would decide"),
        ({"low": None, "high": None, "reason": "x is the label"}, "because x is the label."),
        ({"low": None, "difference": None, "reason": "genes are few"}, "a cannot be set against"),
    ],
)
def test_an_undecided_answer_says_why(project, columns, words):
    assert words in in_words(project, ["undecided", None], **columns)[1][0]


@pytest.mark.slow
def test_a_study_too_small_for_intervals_says_so_everywhere(project):
    project.configure(
        models={"mine": {"kind": "kmer", "k": 1}},
        splits=project.settings["splits"] | {"outer_folds": 6, "repeats": 2},
    ).compute(until="report")
    assert project.values("SELECT count(low), count(*) > 0 FROM repeat_summary") == [[0, True]]
    # The test needs fewer units in a fold than resampling does.
    assert project.values("SELECT answer, low IS NULL FROM answers") == [["undecided", False]]
    report = project.home.report("mine").read_text().partition("<script")[0]
    predicted, error = project.cli("predict", "mine", "--model", "mine", "SYN1")
    assert error is None
    for text in (report, predicted, project.run()[0]):
        assert why_no_interval(CLASSES) in text
        assert not re.search(r"[ >\[]nan[ <%,\]]|\[,", text)
    assert project.cli("verify", "mine")[1] is None
