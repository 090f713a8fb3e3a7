"""A suite's state: which studies it has, and whether its pooled answer follows from them.

A suite has no file. It is the studies that name it, and it keeps its receipt, tables and report
under its own name, as a study does.
"""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from cgassets import tables
from cgassets.core.files import json_sha256, write_text
from cgassets.engine.planner import Plan
from cgassets.steps.task import Status
from cgassets.store.home import Home
from cgassets.store.receipts import Receipt, read_receipt
from cgassets.store.report_banner import OUTDATED, set_banner
from cgassets.study.registry import load_studies

VERSION = 1  # raise it whenever the tables or the report change for the same studies
# The steps of a study whose fingerprints cover all that a suite reads of it.
READ_STEPS = (tables.ANSWERS.name, tables.SUMMARY.name)


@dataclass
class Suite:
    """A suite as it is at one moment. `plans` are those of its studies that load, by name."""

    home: Home
    name: str
    plans: dict[str, Plan]

    @cached_property
    def receipt(self) -> Receipt | None:
        return read_receipt(self.home.suite_receipt(self.name))

    @cached_property
    def finished(self) -> dict[str, Plan]:
        """Return the studies whose answers are current. Only these are pooled."""
        return {
            name: plan
            for name, plan in sorted(self.plans.items())
            if all(plan.task(step).status == "current" for step in READ_STEPS)
        }

    @cached_property
    def left_out(self) -> list[str]:
        """Return the other studies, with any former ones whose files no longer load."""
        former = str(self.receipt.notes["studies"]).split() if self.receipt else []
        broken = set(former) - self.plans.keys()
        if broken:
            broken &= load_studies(self.home)[1].keys()
        return sorted(broken | self.plans.keys() - self.finished.keys())

    @cached_property
    def fingerprint(self) -> str:
        read = {
            name: [plan.task(step).fingerprint for step in (*READ_STEPS, *_sequence_steps(plan))]
            for name, plan in self.finished.items()
        }
        return json_sha256([VERSION, read, self.left_out])

    @cached_property
    def status(self) -> Status:
        if not self.receipt:
            return "missing"
        if self.receipt.fingerprint != self.fingerprint:
            return "outdated"
        intact = all(one.is_intact(self.home.tables) for one in self.receipt.artifacts.values())
        intact &= all((self.home.root / file).is_file() for file in self.receipt.files)
        return "current" if intact else "damaged"

    @property
    def has_work(self) -> bool:
        """Return whether a run would compute anything, for the suite or for one of its studies."""
        plans = self.plans.values()
        return self.status != "current" or any(p.due(p.study.runnable_models) for p in plans)

    def in_one_line(self) -> str:
        """Return its answer if that is current, or else what to do."""
        if not self.plans:
            return f"No study names this suite now. To delete it: cgassets clean {self.name} --all"
        size = f"A suite of {len(self.plans)}."
        if self.receipt and self.status == "current":
            return f"{size} {self.receipt.notes['answer']}"
        return f"{size} Its answer is {self.status}. To compute it: cgassets run {self.name}"


def _sequence_steps(plan: Plan) -> list[str]:
    """Return the steps behind a study's sequences, by which it may overlap with another."""
    retained = plan.study.retained_table
    return [name for name, step in plan.steps.items() if retained in step.writes]


def suites_among(home: Home, plans: Mapping[str, Plan]) -> dict[str, Suite]:
    """Return the suites that the home's studies name, and those that only have results."""
    members: dict[str, dict[str, Plan]] = defaultdict(dict, {n: {} for n in home.pooled_suites()})
    for name, plan in plans.items():
        if plan.study.suite:
            members[plan.study.suite][name] = plan
    return {name: Suite(home, name, own) for name, own in sorted(members.items())}


def load_suite(home: Home, name: str) -> Suite:
    """Return a suite as its studies' files and results are now."""
    studies = load_studies(home)[0].items()
    return Suite(home, name, {n: Plan(home, study) for n, study in studies if study.suite == name})


def refresh_suite(suite: Suite) -> None:
    """Let SQL see a suite's tables only while they are current, and mark an outdated report."""
    home, is_current = suite.home, suite.status == "current"
    if home.is_read_only:
        return
    with home.lock(suite.name), suppress(OSError):  # a full disk stops no query
        if read_receipt(home.suite_receipt(suite.name)) != suite.receipt:
            return  # a run has published since this was judged
        files = suite.receipt.tables if suite.receipt and is_current else []
        if files != home.listed_files(suite.name):
            write_text(home.listing(suite.name), "\n".join(files))
        set_banner(home.report(suite.name), None if is_current else OUTDATED)
