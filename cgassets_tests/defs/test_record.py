"""Dagster's record equals the planner's, whatever happened. Dagster's own code is the judge."""

import os
import random
import signal
import subprocess
import sys
from functools import partial

import dagster as dg
import pytest
from dagster._core.asset_graph_view.asset_graph_view import AssetGraphView
from dagster._core.definitions.data_version import CachingStaleStatusResolver

from cgassets.defs.adapter.events import EventLog
from cgassets.defs.assets import study_assets
from cgassets.defs.catalog import assets_of, partition_key
from cgassets.defs.instance import load_instance
from cgassets_tests import forked
from cgassets_tests.defs.in_process import after_a_run
from cgassets_tests.defs.served import expected

pytestmark = pytest.mark.slow


def recorded(project, plan):
    """Each asset's and partition's state, and those that show as failed or under way."""
    definitions = dg.Definitions([study_assets(project.home, plan.study)])
    graph, states, marked = definitions.resolve_asset_graph(), {}, set()
    with load_instance(project.home.dagster) as instance:
        judge = CachingStaleStatusResolver(
            instance, graph, AssetGraphView.for_test(definitions, instance)
        )
        for name, asset in assets_of(plan.steps).items():
            key, partitions = (
                dg.AssetKey(asset.path("mine")),
                list(map(partition_key, asset.partitions)),
            )
            states |= {(name, p): judge.get_status(key, p).value for p in partitions}
            if asset.folds:
                grid = instance.get_status_by_partition(
                    key, partitions, graph.get(key).partitions_def
                )
                marked |= {
                    (name, p)
                    for p, shown in (grid or {}).items()
                    if shown and shown.value != "MATERIALIZED"
                }
        assert all(run.is_finished for run in instance.get_runs())
        assert set(instance.get_asset_keys()) <= graph.get_all_asset_keys()
    return states, marked


def die_after(events):
    """Have the process killed just before it would write one event too many."""
    write, left = EventLog._write, iter(range(events))

    def write_or_die(*arguments):
        if next(left, None) is None:
            os.kill(os.getpid(), signal.SIGKILL)
        write(*arguments)

    EventLog._write = write_or_die


def kill(project, chance):
    doom = partial(die_after, chance.randrange(90))
    process = forked.start(project, "run", project.path, prepare=doom)
    assert forked.exit_code(process) in (0, -signal.SIGKILL)


def run(project, chance):
    assert project.run(*chance.choice([(), ("--only", "kmer3")]))[1] is None


def edit_the_study(project, chance):
    own = {"one": {"kind": "kmer", "k": 1}, "both": {"kind": "stack", "models": ["one", "kmer3"]}}
    key, values = chance.choice(
        [
            (
                "splits",
                [
                    project.settings["splits"] | more
                    for more in ({"seed": 42}, {"seed": 7}, {"outer_folds": 2}, {"outer_folds": 3})
                ],
            ),
            ("models", [{}, own, own | {"one": {"kind": "kmer", "k": 2}}]),
            ("bootstrap", [{"draws": 20}, {"draws": 21}]),
            ("quality", [{}, {"max_ambiguous_fraction": 0.02}]),  # the same sequences pass
        ]
    )
    project.configure(
        **{key: chance.choice([v for v in values if v != project.settings.get(key, {})])}
    )


def edit_the_labels(project, chance):
    project.write_labels({gene.symbol: gene.label for gene in project.genes[chance.randrange(2) :]})


def damage_a_table(project, chance):
    for file in chance.sample(files := project.home.listed_files("mine"), min(1, len(files))):
        (project.home.tables / file).write_bytes(b"PAR1")


def clean(project, chance):
    assert project.cli("clean", "mine", "--all", "--yes")[1] is None


@pytest.mark.kill
def test_after_random_edits_runs_kills_and_cleans_dagster_shows_the_plan(project):
    chance, seen = random.Random(1), set()
    changes = [edit_the_study] * 5 + [edit_the_labels, damage_a_table] * 2 + [clean]
    chance.shuffle(changes)
    after_a_run(project)
    actions = [run]
    for change in changes:
        actions += [change, *chance.choice([[run], [kill], [kill, run], []])]
    assert kill in actions
    for number, action in enumerate(actions):
        action(project, chance)
        if action not in (run, clean):
            assert project.cli("status")[1] is None
        plan = project.plan()
        states, marked = recorded(project, plan)
        assert states == expected(plan), (number, action.__name__)
        assert "FRESH" not in {states[task] for task in marked}
        seen |= {task.status for task in plan.tasks}
    assert seen == {"current", "missing", "outdated", "damaged"}


def test_commands_import_dagster_only_if_its_record_is_behind(project):
    def imports_dagster(*arguments):
        line = [sys.executable, "-X", "importtime", "-m", "cgassets", *arguments]
        done = subprocess.run(line, capture_output=True, text=True, check=True, timeout=200)
        return " dagster._core\n" in done.stderr

    after_a_run(project)
    assert not any(
        imports_dagster(*line)
        for line in (["run", "mine"], ["status", "demo"], ["sql", "SELECT 1"])
    )
    project.configure(bootstrap={"draws": 21})
    assert [imports_dagster("status") for _ in range(2)] == [True, False]

    project.path.unlink()
    assert project.cli("clean", "mine", "--all", "--yes")[1] is None
    with dg.DagsterInstance.from_config(str(project.home.dagster)) as instance:
        assert instance.get_asset_keys() == []
