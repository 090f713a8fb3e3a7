import shlex

import pytest

from cgassets_tests.manual import examples

PRIMARY = "SELECT setting, estimate FROM summary WHERE model = '{}' AND metric = 'mean_fold_balanced_accuracy'"


@pytest.mark.slow
def test_the_demo_is_inflated_when_stratified_and_serves_the_manuals_commands(project, monkeypatch):
    printed, error = project.cli("run", "demo")
    assert error is None
    assert "SYNTHETIC" in printed
    project.path = project.home.studies / "demo.toml"
    assert len(project.sql("SELECT DISTINCT model FROM summary WHERE synthetic")) == 12
    assert "Yes: measurements beats every baseline" in printed
    for model in ("random_finetuned", "kmer6"):
        score = dict(project.values(PRIMARY.format(model)))
        assert score["stratified"] > score["grouped"] + 0.15
    assert score["grouped"] > 0.6  # the planted signal

    fits = project.sql("SELECT * FROM fits WHERE model = 'random_finetuned'")
    assert len(fits) == fits["encoder_sha256_after"].nunique() == 60
    assert (fits[["seconds", "peak_memory_bytes"]] > 0).all(axis=None)
    assert [(project.home.root / file).is_file() for file in fits["checkpoint"].dropna()] == [
        True
    ] * 15
    assert len(project.sql("FROM set_aside_predictions")) == 3 * 12

    monkeypatch.chdir(project.folder)
    project.write("new.fasta", f">new\n{project.genes[0].cds}\n")
    lines = [shlex.split(line, comments=True) for line in "".join(examples("sh")).splitlines()]
    # The others need data that may not be here, or serve the UI, which has its own test.
    others = {"evaluate", "ui", "anticancer", "solubility"}
    commands = [
        line[1:]
        for line in lines
        if line[0] == "cgassets" and not others & set(line) and (line[1] != "run" or "demo" in line)
    ]
    assert {command[0] for command in commands} >= {
        "sql",
        "predict",
        "folds",
        "status",
        "verify",
        "clean",
    }
    for command in commands:
        printed, error = project.cli(*command)
        assert printed and error is None and "Not scored" not in printed, command
