import io
import shutil

import pandas as pd
import pytest

from cgassets.store.home import Home


def test_a_file_is_stored_once_and_outlasts_the_study_that_stored_it(tmp_path):
    home, weights = Home(tmp_path / "home"), tmp_path / "model.safetensors"
    weights.write_text("first")
    first, second = (home.keep_copy(weights, study, "esm") for study in ("a", "b"))
    assert first.samefile(second) and not first.samefile(weights)
    weights.write_text("other")
    assert home.keep_copy(weights, "a", "esm").read_text() == "other"
    assert second.read_text() == "first"


@pytest.mark.slow
def test_a_local_encoder_comes_along_in_an_export(project, tmp_path_factory, monkeypatch):
    project.with_encoders("frozen", encoder="local/encoder")  # without its folder, a Hub id
    shutil.copytree(project.folder / "encoder", project.folder / "local/encoder")
    project.compute(until=None)
    predict = ("predict", "mine", "--model", "frozen", "SYN3", "--csv")
    before, root = project.cli(*predict), tmp_path_factory.mktemp("export")
    assert "Using " in project.cli("predict", "mine", "SYN3")[0]
    assert project.cli("export", "mine", root)[1] is None
    shutil.rmtree(project.folder)
    monkeypatch.setenv("CGASSETS_HOME", str(root))
    first, second = (pd.read_csv(io.StringIO(text)) for text, _ in (before, project.cli(*predict)))
    assert first["probability"].notna().all()
    pd.testing.assert_frame_equal(first, second, atol=1e-5)  # it is embedded anew, in another batch
