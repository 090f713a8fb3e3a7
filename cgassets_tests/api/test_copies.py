from cgassets.store.home import Home


def test_a_file_is_stored_once_and_outlasts_the_study_that_stored_it(tmp_path):
    home, weights = Home(tmp_path / "home"), tmp_path / "model.safetensors"
    weights.write_text("first")
    first, second = (home.keep_copy(weights, study, "esm") for study in ("a", "b"))
    assert first.samefile(second) and not first.samefile(weights)
    weights.write_text("other")
    assert home.keep_copy(weights, "a", "esm").read_text() == "other"
    assert second.read_text() == "first"
