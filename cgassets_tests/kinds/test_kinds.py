"""A new kind of model takes one file and one registration."""

import pytest

from cgassets import api
from cgassets.core.progress import silent
from cgassets.kinds import KINDS
from cgassets.kinds.kmer import Kmer
from cgassets.steps.context import StepContext
from cgassets_tests.kinds.toy_kind import Motif


@pytest.mark.slow
def test_a_toy_kind_is_evaluated_reported_verified_and_predicts(project, monkeypatch):
    monkeypatch.setitem(KINDS, "motif", Motif)
    models = {
        "toy": {"kind": "motif", "word": "GCC"},
        "both": {"kind": "stack", "models": ["toy", "kmer3"]},
    }
    project.configure(models=models, permutation={"count": 19, "models": ["toy"]})
    project.compute(until=None)

    results = api.load(project.path)
    assert set(results["answers"]["model"]) == {"toy", "both"}
    assert results["fold_predictions"].query("model == 'toy'")["probability"].nunique() > 10
    assert "Your model: a count of GCC." in results.report.read_text()
    assert project.cli("verify", "mine")[1] is None
    project.write("new.fasta", ">few\nATGAAAAAATAA\n>many\nATGGCCGCCTAA\n")
    assert results.predict("toy", fasta=project.folder / "new.fasta")["probability"].nunique() == 2


def test_raising_one_kinds_version_outdates_no_other_kind(project, monkeypatch):
    project.finished()
    monkeypatch.setattr(Kmer, "version", 1)
    assert project.compute() == {"fold_predictions.kmer3", "fold_predictions.kmer6"}


def test_a_step_cannot_read_a_setting_that_it_does_not_declare(project):
    plan = project.with_encoders("frozen").plan()
    config = StepContext(plan, plan.task("embeddings.frozen"), silent).config
    assert (config.model.layers, config.model.device) == (("last",), "cpu")
    with pytest.raises(AttributeError, match="does not declare the setting splits"):
        config.splits  # noqa: B018
    with pytest.raises(AttributeError, match="window"):
        config.model.window  # noqa: B018


def test_an_unknown_kind_is_refused_with_the_known_ones(project):
    project.configure(models={"x": {"kind": "forest"}})
    assert "models.x: kind is 'forest', but must be one of kmer, features" in project.run()[1]
