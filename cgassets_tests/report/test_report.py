"""What the report says. test_report_page.py reads it in a browser."""

import html
import re
import subprocess
import sys
from xml.etree import ElementTree

import pandas as pd
import pytest

from cgassets.commands import running
from cgassets.commands.results import show_results
from cgassets.core.progress import silent
from cgassets.engine.runner import run_task
from cgassets.report import advice
from cgassets.report.advice import next_step
from cgassets.report.answer import by_model, headline
from cgassets.report.evidence import Evidence
from cgassets.report.overview import explained
from cgassets.report.panels import recall_by_hit
from cgassets.statistics.limits import why_no_interval
from cgassets.store.database import connect
from cgassets.study.built_in.demo import make_genes
from cgassets.targets.wording import CLASSES
from cgassets_tests.project import relabelled

# What a reader could ask of SQL, in the units of the tables.
COUNTS = [
    "SELECT count(*) FROM retained_genes JOIN cohort USING (gene_id) GROUP BY ROLLUP (label)",
    "SELECT unnest([genes, genes_needed]) FROM answers WHERE setting = 'grouped'",
    "SELECT round(count(hit_gene_id) / count(DISTINCT repeat)) FROM leakage GROUP BY setting",
    "SELECT unnest([count(*), count(hit_gene_id), count(*) FILTER (identical), 100 * count(hit_gene_id) / count(*)]) FROM leakage WHERE setting = 'published' AND repeat = 0",
    "SELECT unnest([min(value), max(value)]) FROM fold_predictions",
    "SELECT replace(unnest(regexp_extract_all(sentence, '\\d[\\d,]*(\\.\\d+)?')), ',', '') FROM reading",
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
def test_every_number_on_the_first_screen_is_in_sql_and_on_one_basis(project, target, capsys):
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
    ).compute()
    run_task(project.home, project.plan().study, "report", None, silent)  # without final models
    page, show = project.home.report("mine").read_text(), project.plan().study.wording.show
    screen = html.unescape(re.sub(r"<time>.*?</time>|<.*?>", " ", page.split("header>")[1]))
    assert all(part in screen for part in ("Guessing scores", "the true gap", "on the rest"))
    assert "gene" not in screen.replace("oncogenes", "")  # these rows are sequences
    figure = ElementTree.parse(project.home.report_folder("mine") / "answer.svg")
    dots = [text for part in figure.iterfind(".//*[@id='axes_1']/*") if "axis" not in part.get("id", "") for text in part.itertext() if text.strip()]  # fmt: skip
    assert len(dots) >= 6
    project.sql("FROM answers")  # lists the files for SQL, as a run does
    capsys.readouterr()
    show_results(project.home, project.plan())
    terminal = capsys.readouterr().out.partition("Report:")[0]
    assert len(terminal.splitlines()) <= 22
    screen = re.sub(r"words of \d letters|\d weaker", "", " ".join([screen, *dots, terminal]))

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


def test_six_classes_show_their_leak_though_one_is_too_rare_for_a_score(project):
    genes = pd.DataFrame({"gene_id": map(str, range(123)), "label": [*"abcde" * 24, *"fff"]})
    genes = genes.assign(study="mine", setting="grouped", subset="all", repeat=0)
    related = genes.index % 2 == 0
    rows = {
        "leakage": genes.assign(hit_gene_id=genes["gene_id"].where(related)),
        "fold_predictions": genes.assign(model="kmer3", predicted=genes["label"].where(related, "a")),
    }  # fmt: skip
    with connect(project.home, "FROM leakage_recall") as database:
        for name, table in rows.items():
            database.execute(f"DROP VIEW {name}")
            database.from_df(table).create(name)
        evidence = Evidence(project.plan().study, lambda query: database.sql(query).df())
        evidence.labels, evidence.leader = genes["label"], "kmer3"
        (panel,) = recall_by_hit(evidence)
    (axes,) = panel.figure.axes
    names = [label.get_text() for label in axes.get_yticklabels()]
    assert (names[0], names[-1]) == ("a (12 and 12)", "f (1 and 2)")
    assert [text.get_text() for text in axes.texts] == ["100.0", "100.0", *["100.0", "0.0"] * 5]


def evidence_of(project, answers, setting="grouped", named="ab", crossing=0, lowest=0.55, **columns):  # fmt: skip
    """The evidence of these answers for the models a and b, of which a None is pending."""
    project.configure(
        models={name: {"kind": "kmer", "k": 1} for name in "ab"},
        splits={"settings": [setting]},
        baselines={},
        verdicts={} if named == "ab" else {"models": list(named)},
    )
    rows = pd.DataFrame(
        {"setting": setting, "model": name, "answer": found, "in_headline": name in named}
        | {"rival": "kmer6", "score": 0.6, "rival_score": 0.65, "genes": 400, "difference": -0.05}
        | {"low": -0.1, "high": -0.01, "genes_needed": None, "reason": None, "metric": None} | columns
        for name, found in zip("ab", answers, strict=True) if found
    )  # fmt: skip
    scores = pd.DataFrame({"model": ["prior", "kmer6", "best_hit", *rows["model"]], "mean": 0.6, "low": lowest})  # fmt: skip
    scores.loc[0, ["mean", "low"]] = 0.5
    scores = scores.assign(setting=setting, subset="all", metric=CLASSES.primary)
    tables = {"FROM repeat_summary": scores, "FROM answers": rows}
    evidence = Evidence(project.plan().study, tables.__getitem__)
    evidence.noun = "gene"
    evidence.relatives = pd.DataFrame({"crossing_edges": crossing, "related": 0}, [setting])
    return evidence


@pytest.mark.parametrize(
    ("answers", "given", "start"),
    [
        (["yes", "no"], {}, "Yes: a beats every baseline, when close relatives are kept apart."),
        (["yes", "no"], {"crossing": 1}, "Yes: a beats every baseline, when close relatives are kept apart, though test genes have relatives in training."),
        (["undecided", "no"], {}, "Undecided: neither a nor b is shown to beat"),
        (["no", "no"], {"setting": "domain"}, "No: neither a nor b beats the best baseline, when no test gene has a relative"),
        (["no", "no"], {"high": 0.01}, "No: neither a nor b beats the best baseline by more than 2.0 points"),
        (["no", None], {}, "No: a does not beat"),
        (["yes", "no"], {"named": "b"}, "No: b does not beat"),
        (["yes", None], {"named": "b"}, "Undecided: none of the models that you chose to judge has been evaluated"),
        (["yes", "yes"], {"setting": "stratified"}, "Yes: a and b beat every baseline, on a random split."),
    ],
)  # fmt: skip
def test_the_headline_goes_no_further_than_the_answers(project, answers, given, start):
    evidence = evidence_of(project, answers, **given)
    assert headline(evidence, evidence.main_setting).startswith(start)
    assert "5.0 points behind the baseline “kmer6”; the true gap" in by_model(evidence)[0]
    assert "a linear model on the frequencies of words of 6 letters" in explained(evidence, "kmer6")


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"low": None, "high": None, "reason": "x is the label"}, "because x is the label."),
        ({"low": None, "difference": None, "reason": "genes are few"}, "a cannot be set against"),
        ({"metric": "auroc"}, "“kmer6” in AUROC, which measures ranking (60.0% against 65.0%);"),
        ({"metric": "auroc"}, "set `threshold` in"),
    ],
)
def test_an_answer_says_why_it_is_open_and_what_it_compares(project, columns, words):
    assert words in by_model(evidence_of(project, ["undecided", None], **columns))[0]


@pytest.mark.parametrize(
    ("answer", "given", "words"),
    [
        ("undecided", {"genes_needed": 1200}, "About 1,200 genes in all would decide"),
        ("undecided", {"genes_needed": 90_000}, "far more genes to decide"),
        ("no", {}, "Use kmer6, a cheap baseline that did about as well or better."),
        ("no", {"crossing": 1}, "on genes as close to the training set as these are"),
        ("no", {"rival": "best_hit"}, "For other genes, best_hit can only guess."),
        ("no", {"lowest": 0.49}, "Rely on neither a nor kmer6"),
        ("yes", {}, "cgassets predict mine --model a"),
        ("yes", {"crossing": 1}, "also wins with no relative in training"),
    ],
)
def test_the_advice_holds_for_the_genes_that_it_names(project, answer, given, words):
    assert words in next_step(evidence_of(project, [answer, None], **given))


def test_a_model_that_seems_reversed_is_to_be_checked_and_not_replaced(project, monkeypatch):
    monkeypatch.setattr(advice, "seems_reversed", lambda _, model: model == "b")
    said = next_step(evidence_of(project, ["no", "no"]))
    assert said.startswith("Check the sign or the class of the predictions of b,")


@pytest.mark.slow
def test_a_small_study_from_its_first_report_to_the_terminal(project):
    """It is too small for intervals, and at first lacks its final models, as when they fail."""
    project.configure(
        models={"mine": {"kind": "kmer", "k": 1}},
        splits=project.settings["splits"] | {"outer_folds": 6, "repeats": 2},
    ).compute()
    run_task(project.home, project.plan().study, "report", None, silent)
    assert 'id="weights"' not in project.home.report("mine").read_text()
    printed, error = project.run()
    report = project.home.report("mine").read_text().partition("<script")[0]
    assert error is None and 'id="weights"' in report

    weights = project.sql("FROM final_weights WHERE model = 'length_gc'").set_index("feature")
    spread = project.values("SELECT stddev_pop(ln(length)) FROM cds")[0][0]
    expected = weights["weight"]["log_length"] * spread
    assert weights["standardized_weight"]["log_length"] == pytest.approx(expected)

    assert project.values("SELECT count(low), count(*) > 0 FROM repeat_summary") == [[0, True]]
    # The test needs fewer units in a fold than resampling does.
    assert project.values("SELECT answer, low IS NULL FROM answers") == [["undecided", False]]
    predicted, error = project.cli("predict", "mine", "--model", "mine", "SYN1")
    assert error is None
    assert why_no_interval(CLASSES) in report and why_no_interval(CLASSES) in predicted
    for text in (report, predicted, printed):
        assert not re.search(r"[ >\[]nan[ <%,\]]|\[,", text)
    assert project.cli("verify", "mine")[1] is None

    read = [sentence for (sentence,) in project.values("SELECT sentence FROM reading")]
    assert len(read) >= 2 and all(printed.count(sentence) == 1 for sentence in read)

    # With nothing due, the same is printed without pandas.
    program = (
        "import sys; sys.modules['pandas'] = None; from cgassets.commands.cli import main; main()"
    )
    again = subprocess.run([sys.executable, "-c", program, "run", "mine"], capture_output=True, text=True, timeout=120)  # fmt: skip
    assert again.stdout == f"mine is up to date; nothing to do.\n{printed}", again.stderr


def test_what_was_read_is_printed_once_before_the_work_and_progress_takes_few_lines(project, monkeypatch, capsys):  # fmt: skip
    monkeypatch.setattr(running, "show_reading", lambda *_: print("Read", file=sys.stderr))
    plan = project.configure(models={"mine": {"kind": "kmer", "k": 1}}).plan()
    with running._Watcher(project.home, plan.study) as watcher:
        for task in sorted(plan.tasks, key=lambda task: task.step.stage):
            watcher.watch(task.step, task.fold)(1)
        watcher.show_reading_once()
    lines = capsys.readouterr().err.splitlines()
    assert lines[:3] == [
        "Reading the data ...",
        "Read",
        "Finding relatives and splitting the data ...",
    ]
    assert len(lines) == len(set(lines)) == 7
