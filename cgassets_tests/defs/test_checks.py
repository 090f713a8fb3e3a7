"""Each check gets its fault planted in the code that it guards."""

from dataclasses import replace
from importlib import import_module

import dagster as dg
import pandas as pd
import pytest

from cgassets.defs.assets import study_assets
from cgassets.defs.catalog import assets_of, partition_key
from cgassets.defs.record import Record
from cgassets.encoders.classifier import Classifier
from cgassets.encoders.device import Device
from cgassets.encoders.network import Network
from cgassets.encoders.tokens import Tokenizer
from cgassets.encoders.weights import Weights
from cgassets.folds import drawing, dropping
from cgassets.inputs.labels import audit
from cgassets.kinds import finetuned
from cgassets.models import nested
from cgassets.sequences import quality, windows
from cgassets.steps.context import StepContext
from cgassets.steps.invariants import DESCRIPTIONS

# If these were first imported while a fault is planted, they would keep it for later tests.
for module in ("encoders.codons", "folds.positions", "statistics.permutation"):
    import_module(f"cgassets.{module}")


def spoil(owner, name, change):
    """Pass the function's result through `change`."""

    def plant(project, monkeypatch):
        original = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *args, **kwargs: change(original(*args, **kwargs)))

    return plant


def disable(owner, name):
    return lambda project, monkeypatch: monkeypatch.setattr(owner, name, lambda *_, **__: None)


def pin_a_wrong_hash(project, monkeypatch):
    project.configure(labels=[{"path": "labels.tsv", "sha256": "0" * 64}])


def alter_the_published_cds(project, monkeypatch):
    (path,) = (project.home.tables / "cds").glob("mine.*")
    pd.read_parquet(path).head(20).to_parquet(path)


def move_a_relative(role):
    def change(splits):
        relatives = splits.duplicated(["fold", "component"]) & (splits["role"] == role)
        gene = splits.loc[relatives & (splits["fold"] == 0), "gene_id"].iloc[0]
        rows = splits["gene_id"] == gene
        if role == "test":  # exchange its two outer folds
            splits.loc[rows, "fold"] = 1 - splits.loc[rows, "fold"]
        else:
            splits.loc[rows, "inner_fold"] = 1 - splits.loc[rows, "inner_fold"]
        return splits

    return spoil(drawing, "draw_splits", change)


def change_ids(change):
    return spoil(Tokenizer, "encode", lambda tokens: tokens.assign(ids=tokens["ids"].map(change)))


def lower_case_the_tokenizer(project, monkeypatch):
    project.write("encoder/tokenizer_config.json", '{"do_lower_case": true}')


def widen_the_windows(project, monkeypatch):
    project.with_encoders("finetuned", window=1000)


def change_read_predictions(change):
    return spoil(
        StepContext, "read", lambda table: change(table) if "predicted" in table else table
    )


give_no_probability = spoil(
    nested,
    "evaluate_fold",
    lambda outcome: replace(outcome, outputs=outcome.outputs - 1),
)

TUNED = "fold_predictions.finetuned"
FAULTS = [
    ("hashes", "label_records", pin_a_wrong_hash),
    ("hashes", "proteins", alter_the_published_cds),
    ("hashes", "cds", spoil(quality, "text_sha256", lambda digest: digest[::-1])),
    ("schema", "cohort", spoil(audit, "audit", lambda cohort: cohort.drop(columns="consensus"))),
    ("schema", "cohort", spoil(audit, "audit", lambda cohort: cohort.assign(consensus="yes"))),
    ("schema", "cohort", spoil(audit, "audit", lambda cohort: cohort.assign(group_id="same"))),
    ("window_coverage", "windows", spoil(windows, "cut_windows", lambda w: w[1:])),
    ("window_coverage", "windows", spoil(windows, "cut_windows", lambda w: w.assign(start=0))),
    ("genes_disjoint", "splits", spoil(drawing, "draw_splits", lambda s: pd.concat([s, s[s["role"] == "test"][:1].assign(role="train", inner_fold=0)]))),
    ("genes_disjoint", "splits", spoil(drawing, "draw_splits", lambda s: pd.concat([s, s[s["inner_fold"] == 0][:1].assign(inner_fold=1)]))),
    ("components_disjoint", "splits", move_a_relative("test")),
    ("components_disjoint", "splits", move_a_relative("train")),
    ("both_classes", "splits", spoil(drawing, "draw_splits", lambda s: s[(s["role"] == "train") | (s["label"] == "OG")])),
    ("both_classes", "splits", spoil(drawing, "draw_splits", lambda s: s[s["inner_fold"].fillna(0) == 0])),
    ("relatives_dropped", "fold_predictions.kmer3", spoil(dropping, "recorded_cuts", lambda _: pd.DataFrame([(f"symbol:SYN{a}", f"symbol:SYN{a + 1}") for a in range(1, 30)], columns=["gene_a", "gene_b"]))),
    ("one_prediction_per_gene", "fold_predictions.kmer3", give_no_probability),
    ("one_prediction_per_gene", "fold_predictions.kmer3", spoil(StepContext, "read_input", lambda rows: rows.sample(frac=0.8, random_state=0))),
    ("one_prediction_per_gene", "summary", change_read_predictions(lambda rows: rows[1:])),
    ("one_prediction_per_gene", "summary", change_read_predictions(lambda rows: pd.concat([rows, rows[:1]]))),
    ("no_unknown_tokens", "tokens.finetuned", lower_case_the_tokenizer),
    ("token_identities", "tokens.finetuned", change_ids(lambda ids: ids[::-1])),
    ("encoded_length", "tokens.finetuned", change_ids(lambda ids: ids[:-1])),
    ("no_truncation", "tokens.finetuned", widen_the_windows),
    ("replayed_gradients", TUNED, disable(Device, "restore_random_state")),
    ("padding_invariance", TUNED, spoil(Network, "batch", lambda batch: batch | {"position_ids": batch["position_ids"] * 0 + len(batch["real"])})),
    ("checkpoint_round_trip", TUNED, disable(Classifier, "load")),
    ("encoder_moved", TUNED, disable(Weights, "step")),
]  # fmt: skip


def test_every_check_has_a_planted_fault():
    assert {check for check, *_ in FAULTS} == set(DESCRIPTIONS)


@pytest.mark.slow
@pytest.mark.parametrize(("check", "step", "plant"), FAULTS, ids=[check for check, *_ in FAULTS])
def test_a_failed_check_publishes_nothing_and_stops_all_downstream(
    project, monkeypatch, check, step, plant
):
    monkeypatch.setattr(finetuned, "_ready", {})
    monkeypatch.setattr(Record, "mirror", lambda *_, **__: None)  # only the run's events matter
    if step.endswith(".finetuned"):
        project.with_encoders("finetuned")
    steps = list(project.plan().by_step)
    if plant is lower_case_the_tokenizer:  # before the checkpoint is pinned
        plant(project, monkeypatch)
    if position := steps.index(step):
        project.finished(until=steps[position - 1])
    plant(project, monkeypatch)

    plan, downstream = project.plan(), [step]
    assets = assets_of(plan.steps)
    for name, asset in assets.items():
        if set(asset.parents) & set(downstream):
            downstream.append(name)
    keys = [dg.AssetKey(assets[name].path("mine")) for name in downstream]
    with dg.DagsterInstance.ephemeral() as instance:
        result = dg.materialize(
            [study_assets(project.home, plan.study)],
            selection=keys,
            partition_key=partition_key(plan.study.folds[0])
            if any(assets[name].folds for name in downstream)
            else None,
            instance=instance,
            raise_on_error=False,
        )
        events = [entry.dagster_event for entry in instance.all_logs(result.run_id)]

    assert not result.success
    (evaluation,) = (
        event.event_specific_data
        for event in events
        if event and event.event_type is dg.DagsterEventType.ASSET_CHECK_EVALUATION
    )
    assert (evaluation.asset_key, evaluation.check_name, evaluation.passed) == (
        keys[0],
        check,
        False,
    )
    assert not any(event and event.is_step_materialization for event in events)
    assert not [
        file for name in downstream for file in project.home.tables.glob(f"*/mine.{name}.*")
    ]


@pytest.mark.slow
def test_a_failed_fold_ends_the_command_before_the_summary(project, monkeypatch):
    give_no_probability(project.finished(until="splits"), monkeypatch)
    _, error = project.run()
    assert "The check one_prediction_per_gene failed" in error
    assert project.plan().task("summary").status == "missing"
