"""The hardware changes between the steps of one random-weight model."""

import pytest

from cgassets.core.progress import silent
from cgassets.encoders import device
from cgassets.engine.predicting import predict
from cgassets.engine.runner import run_task


def use_hardware(monkeypatch, *, bfloat16):
    monkeypatch.setattr(device, "_has_bfloat16", lambda kind: bfloat16)


@pytest.mark.parametrize("lost", ["precision.*.txt", "fold_predictions.finetuned.*.json"])
@pytest.mark.slow
def test_later_folds_follow_the_stored_folds_or_the_note(project, monkeypatch, lost):
    """Earlier releases left no note, and a fold that is still running has stored nothing."""
    project.with_encoders("finetuned", precision="auto", epochs=1).compute("tokens.finetuned")
    study = project.plan().study
    use_hardware(monkeypatch, bfloat16=False)
    run_task(project.home, study, "fold_predictions.finetuned", study.folds[0], silent)
    (file,) = (project.home.root / "receipts/mine").glob(lost)
    file.unlink()
    use_hardware(monkeypatch, bfloat16=True)
    run_task(project.home, study, "fold_predictions.finetuned", study.folds[1], silent)
    used = project.values("SELECT DISTINCT precision FROM fits WHERE model = 'finetuned'")
    assert used == [["float32"]]


def test_predict_follows_the_embeddings_and_new_settings_choose_anew(project, monkeypatch):
    use_hardware(monkeypatch, bfloat16=False)
    project.with_encoders("frozen", precision="auto").compute("summary")
    use_hardware(monkeypatch, bfloat16=True)
    project.write("new.fasta", f">new\nATGGCC{project.genes[0].cds[3:]}\n")
    answer = predict(project.home, project.plan().study, "frozen", [], project.folder / "new.fasta")
    assert answer.rows["probability"].notna().all()
    assert len(list((project.home.root / "embedding_cache").iterdir())) == 1  # one per precision
    project.with_encoders("frozen", precision="auto", layers=[0]).compute("embeddings.frozen")
    assert project.values("SELECT DISTINCT precision FROM embeddings") == [["bfloat16"]]
