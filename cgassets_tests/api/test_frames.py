"""One DataFrame of made-up peptides, whose label follows the order of two residues far apart."""

import io
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from cgassets import api
from cgassets.api.frames import write_frame_study
from cgassets.commands.evaluating import Options
from cgassets.commands.survey import Flags
from cgassets.store.home import Home
from cgassets.study import load_study
from cgassets_tests.api.test_suites import command

pytestmark = pytest.mark.slow


def peptides(rows, seed=0):
    random, sequences = np.random.default_rng(seed), []
    for row in range(rows):
        letters = random.choice(list("ADEFGHIKLMNPQRSTV"), 30)
        start = random.integers(20)
        letters[[start, start + random.integers(4, 10)]] = ("W", "C") if row % 2 else ("C", "W")
        sequences.append("".join(letters))
    return pd.DataFrame({"sequence": sequences, "y": np.arange(rows) % 2}, np.arange(rows)[::-1])


def on_sequences(number, **keys):
    features = FunctionTransformer(lambda sequences: [[number(text)] for text in sequences])
    return api.Estimator(make_pipeline(features, LogisticRegression()), on="sequence", **keys)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    models = {
        "order": on_sequences(lambda text: text.index("C") - text.index("W")),
        "alanine": on_sequences(lambda text: text.count("A"), baseline=True),
    }
    home = tmp_path_factory.mktemp("frame") / "home"
    return api.evaluate(peptides(80), label="y", models=models, home=home, jobs=1)


def test_a_frame_is_evaluated_with_estimators_on_its_sequences_and_shown(results):
    assert results["answers"][["model", "answer"]].drop_duplicates().to_numpy().tolist() == [["order", "yes"]]  # fmt: skip
    scores = results["leaderboard"].query("setting == 'domain'").set_index("model")["score"]
    assert scores["order"] == 1 > scores["alanine"] and "trees" in scores
    assert results.answer.startswith("Yes: order")
    assert str(results).startswith(results.answer)
    assert re.search(r"Yes: order.*<img .*base64,\w", results._repr_html_(), re.DOTALL)


def test_the_winner_predicts_one_row_for_each_given_row(results):
    new = peptides(4, seed=1).iloc[[0, 1, 1, 3]]
    rows = results.predict(new)
    assert list(rows.index) == list(new.index)
    assert list(rows["predicted"]) == list(new["y"].astype(str))
    assert list(results.predict("trees", sequences=list(peptides(2)["sequence"]))["in_training"]) == ["gene", "gene"]  # fmt: skip


def test_an_export_holds_one_study_and_serves_predict_sql_and_verify(results, tmp_path, capsys):
    shutil.copytree(results.report.parents[1], tmp_path / "home")
    (tmp_path / "home/tables/cohort/secret.cohort.0.parquet").write_text("another study's")
    (out := tmp_path / "out").mkdir()
    peptides(3, seed=1)[["sequence"]].to_csv(out / "new.csv", index=False)
    predict = ("predict", results.name, out / "new.csv", "--model", "trees", "--csv")
    assert command(tmp_path, *predict) is None
    before = capsys.readouterr().out
    assert len(pd.read_csv(io.StringIO(before))["probability"].dropna()) == 3

    assert "not an empty folder" in command(tmp_path, "export", results.name, out)
    assert command(tmp_path, "export", results.name, out / "home") is None
    shutil.rmtree(tmp_path / "home")
    assert not list(out.rglob("secret*"))
    capsys.readouterr()
    assert command(out, *predict) is None
    assert capsys.readouterr().out == before
    assert command(out, "verify", results.name) is None
    assert api.load(results.name, home=out / "home")["answers"].equals(results["answers"])


def test_a_frame_in_the_wrong_place_gets_a_message(tmp_path):
    with pytest.raises(api.InputError, match="For a DataFrame, use evaluate"):
        api.run(peptides(4), home=tmp_path)
    with pytest.raises(api.InputError, match='The name "demo" is taken'):
        api.evaluate(peptides(4), label="y", name="demo", home=tmp_path)
    with pytest.raises(api.InputError, match=r"^The DataFrame: which class .* with positive=\.$"):
        api.evaluate(peptides(40).replace({0: "left", 1: "right"}), label="y", home=tmp_path)


def test_an_estimator_joins_an_encoder_in_the_headline(tmp_path):
    home, models = Home(tmp_path), {"mine": api.describe("mine", on_sequences(len))}
    options = Options(encoders=["someone/encoder"])
    for _ in range(2):  # the second call finds the study as the first left it
        path = write_frame_study(home, peptides(40), Flags(label="y"), options, models)
        assert load_study(path, models).verdicts.models == ("mine", "encoder")
