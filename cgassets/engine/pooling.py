"""Compute a suite's pooled answer and its report from its finished studies, and publish them."""

from collections.abc import Iterator
from datetime import UTC, date, datetime
from functools import cache

import pandas as pd
import pyarrow as pa

from cgassets import tables
from cgassets.config.inference import Verdicts
from cgassets.core.errors import InputError
from cgassets.core.files import file_sha256, stamp, write_text
from cgassets.engine.planner import Plan
from cgassets.engine.suites import VERSION, Suite, load_suite, refresh_suite
from cgassets.report.suite import write_up_suite
from cgassets.report.suite_evidence import SuiteEvidence
from cgassets.statistics.suite_answers import Comparison, answer_suite, compare
from cgassets.statistics.units import predictions_with_units
from cgassets.store import parquet
from cgassets.store.home import Home
from cgassets.store.receipts import Receipt, Source, write_receipt
from cgassets.tables import Table


def pool_suite(home: Home, name: str) -> Suite:
    """Return the suite once its answer is current. If it already was, nothing is computed."""
    with home.lock(f"{name}.{tables.SUITE_ANSWERS.name}"):
        if (suite := load_suite(home, name)).status != "current":
            if not suite.finished:
                raise InputError(f"No study of the suite {name} is up to date, so none is pooled.")
            home.require_writable("pool a suite")
            _publish(suite, _evidence(suite))
        refresh_suite(suite := Suite(home, name, suite.plans))
    return suite


def _evidence(suite: Suite) -> SuiteEvidence:
    """Return the pooled tables. The test is as strict as that of the strictest study."""
    studies, plans = [plan.study for plan in suite.finished.values()], suite.finished.values()
    config = Verdicts(
        alpha=min(study.verdicts.alpha for study in studies),
        margin=min(study.verdicts.margin for study in studies),
    )
    headline = {name for s in studies for name in s.verdicts.headline_models(s.own_models)}
    comparisons = [one for plan in plans for one in _comparisons(plan)]
    answers, leads = answer_suite(comparisons, headline, config)
    if len(answers):
        made_up = {name for study in studies for name in study.synthetic_models}
        answers["synthetic"] = answers["model"].isin(made_up)
    summary = pd.concat(_read(plan, tables.SUMMARY).assign(study=plan.name) for plan in plans)
    return SuiteEvidence(suite.name, studies, suite.left_out, config, answers, leads, summary)


def _comparisons(plan: Plan) -> Iterator[Comparison]:
    study, read = plan.study, cache(lambda table: _read(plan, table))
    predictions = predictions_with_units(study.region_models, read)
    target = study.make_target(read(tables.COHORT)["label"].dropna())
    hashes = read(study.retained_table).set_index("gene_id")["sha256"]
    leaks = {}
    if tables.FEATURE_LEAKS.name in plan.steps:
        leaks = dict(read(tables.FEATURE_LEAKS)[["model", "reason"]].to_numpy())
    return compare(study.name, predictions, target, study.baselines, hashes, leaks)


def _read(plan: Plan, table: Table) -> pd.DataFrame:
    """Return one of a finished study's tables, without the rows of its pending models."""
    steps = (s for s in plan.steps.values() if table in s.writes and not plan.is_pending(s.model))
    tasks = (task for step in steps for task in plan.tasks_of(step.name))
    return parquet.read([plan.home.tables / task.artifact(table).file for task in tasks])


def _publish(suite: Suite, evidence: SuiteEvidence) -> None:
    """Write the tables and the report, then the receipt, and then delete what they replace."""
    home, name, leads = suite.home, suite.name, evidence.leads.assign(suite=suite.name)
    by_study = leads.groupby("study") if len(leads) else [(name, leads)]
    data = {
        tables.SUITE_ANSWERS: parquet.conform(
            name, tables.SUITE_ANSWERS, evidence.answers.assign(suite=name)
        ),
        tables.SUITE_LEADS: pa.concat_tables(
            parquet.conform(
                str(study), tables.SUITE_LEADS, rows.drop(columns="study", errors="ignore")
            )
            for study, rows in by_study
        ),
    }
    report = write_up_suite(evidence, date.today())
    texts = {home.report_folder(name) / file: text for file, text in report.figures.items()}
    texts[home.report(name)] = report.page
    with home.lock(name):
        for file, text in texts.items():
            write_text(file, text)
        receipt = Receipt(
            version=VERSION,
            fingerprint=suite.fingerprint,
            artifacts={
                table.name: parquet.write(home, name, suite.fingerprint, table, rows)
                for table, rows in data.items()
            },
            sources={},
            files={home.relative(f): Source(stamp=stamp(f), sha256=file_sha256(f)) for f in texts},
            software={},
            notes={
                "answer": report.headline,
                "details": "\n".join(report.details),
                "scores": report.scores,
                "studies": " ".join([*suite.finished, *suite.left_out]),
            },
            written=datetime.now(UTC),
        )
        write_receipt(home.suite_receipt(name), receipt)
        if earlier := suite.receipt:
            for stale in {*earlier.tables} - {*receipt.tables}:
                (home.tables / stale).unlink(missing_ok=True)
            for stale in earlier.files.keys() - receipt.files.keys():
                (home.root / stale).unlink(missing_ok=True)
