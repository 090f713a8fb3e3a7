import errno
import os
import shutil
import signal
import time
from contextlib import suppress

import numpy as np
import pyarrow.parquet as pq
import pytest

from cgassets.core.errors import CheckFailed, InputError
from cgassets.pipeline import splits as manifests
from cgassets.store.database import write_views
from cgassets_tests import forked
from cgassets_tests.defs.in_process import after_a_run

pytestmark = pytest.mark.slow


@pytest.fixture
def clean(project):
    """The predictions of an undisturbed run. The project's home is left empty."""
    predictions = project.finished().predictions()
    shutil.rmtree(project.home.root)
    return predictions


def start(project):
    return forked.start(project, "run", project.path)


def finish(process):
    assert forked.exit_code(process) == 0


@pytest.mark.kill
def test_twenty_kills_each_resume_to_the_clean_results(project, clean):
    process, began, killed = start(project), time.monotonic(), 0
    finish(process)
    duration, summary = (
        time.monotonic() - began,
        project.values("FROM summary WHERE low IS NOT NULL"),
    )
    moments = np.random.default_rng(0)
    while killed < 20:
        shutil.rmtree(project.home.root)
        while True:  # a run that resumes is killed in its turn, until one gets through
            process = start(project)
            process.join(moments.uniform(0, 0.35 * duration) if killed < 20 else 200)
            process.kill()
            process.join(60)
            if process.exitcode == 0:
                break
            assert process.exitcode == -signal.SIGKILL
            killed += 1
            assert all(row in clean for row in project.predictions())
        assert project.predictions() == clean
        assert project.values("FROM summary WHERE low IS NOT NULL") == summary


def test_two_runs_at_once_both_finish_with_the_clean_results(project, clean):
    for process in [start(project), start(project)]:
        finish(process)
    assert project.predictions() == clean


def test_a_full_disk_gets_a_message_and_leaves_no_half_table(project, clean, monkeypatch):
    project.finished(until="splits")
    write_views(project.home)

    def run_out_of_space(table, path, **_):
        path.write_bytes(b"PAR1")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))

    with monkeypatch.context() as patch:
        patch.setattr(pq, "write_table", run_out_of_space)
        assert "No space left on device" in project.run()[1]
    assert [path.name for path in (project.home.tables / "fold_predictions").iterdir()] == [
        "_empty.parquet"
    ]
    assert project.run()[1] is None
    assert project.predictions() == clean


def test_folds_side_by_side_give_the_same_predictions(project, clean, monkeypatch):
    # Only the workers can fit a fold.
    monkeypatch.setattr("cgassets.pipeline.fitting.fold_predictions", None)
    assert project.run("--jobs", 2)[1] is None
    monkeypatch.undo()
    assert project.predictions() == clean


def test_a_model_that_runs_out_of_memory_leaves_the_others_their_report(project, monkeypatch):
    import torch

    def exhaust(*_):
        raise torch.OutOfMemoryError

    monkeypatch.setattr("cgassets.encoders.network.Network.gene_vectors", exhaust)
    models = (
        project.finished(until="final_models.best_hit").with_encoders("frozen").settings["models"]
    )
    project.configure(models=models | {"both": {"kind": "stack", "models": ["frozen", "kmer3"]}})
    project.compute(until="tokens.frozen")
    printed, error = project.run()
    assert "The model frozen did not run. The device ran out of memory" in error
    assert "The model both did not run. It builds on frozen" in error
    assert "Pending: frozen, both" in printed
    assert "no part of this answer: frozen and both" in project.home.report("mine").read_text()


@pytest.mark.parametrize("error", [ZeroDivisionError("a bug"), CheckFailed("schema", "a bug")])
def test_a_model_that_crashes_or_fails_a_check_leaves_the_others_their_report(
    project, monkeypatch, error
):
    def crash(*_, **__):
        raise error

    after_a_run(project).write("x.csv", "gene,x\nSYN1,1\n")
    project.home.receipt("mine", "report").unlink()
    project.configure(models={"table": {"kind": "features", "path": "x.csv"}})
    monkeypatch.setattr("cgassets.inputs.feature_table.read_features", crash)
    printed, message = project.run()
    assert "The model table did not run" in message and "a bug" in message
    assert "Pending: table" in printed
    assert project.plan().task("report").status == "current"


def test_the_baselines_have_their_report_before_an_encoder_can_kill_the_run(project, monkeypatch):
    def die(*_):
        raise KeyboardInterrupt

    project.finished().with_encoders("frozen").compute(until="tokens.frozen")
    monkeypatch.setattr("cgassets.encoders.network.Network.gene_vectors", die)
    assert project.run()[1]
    assert project.plan().task("report").status == "current"


def test_a_step_that_catches_a_failed_check_publishes_nothing(project, monkeypatch):
    def careless(context):
        with suppress(InputError):
            context.check("components_disjoint", "a pair crosses the folds")
        return honest(context)

    honest = manifests.splits
    monkeypatch.setattr(manifests, "splits", careless)
    with pytest.raises(CheckFailed, match="a pair crosses"):
        project.compute(until="splits")
    assert project.plan().task("splits").status != "current"
