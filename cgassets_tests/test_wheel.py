"""The package as a user gets it, and the one real table in it."""

import os
import re
import subprocess
import sys
import zipfile

import pandas as pd
import pytest

from cgassets.study.built_in.derive_oncogenes import TABLE, derive
from cgassets_tests.manual import ROOT


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(command, cwd=ROOT, check=True, timeout=120)
    return zipfile.ZipFile(next(folder.glob("*.whl")))


def test_it_holds_every_file_of_the_package_and_the_licence(wheel):
    files = [f for f in (ROOT / "cgassets").rglob("*") if f.is_file() and "__pycache__" not in f.parts]  # fmt: skip
    assert {file.relative_to(ROOT).as_posix() for file in files} <= set(wheel.namelist())
    assert any(name.endswith("/LICENSE") for name in wheel.namelist())


@pytest.mark.slow
def test_oncogenes_runs_from_it_and_finishes_its_baselines_without_the_encoder(wheel, tmp_path):
    wheel.extractall(tmp_path / "installed")
    own = {"PYTHONPATH": "installed", "CGASSETS_HOME": "home", "HF_HOME": "hub", "HF_HUB_OFFLINE": "1"}  # fmt: skip

    def python(*arguments):
        environment = {k: v for k, v in os.environ.items() if not k.startswith("HF_")} | own
        options = {"cwd": tmp_path, "env": environment, "capture_output": True, "text": True}
        return subprocess.run([sys.executable, *arguments], timeout=800, **options)

    assert str(tmp_path) in python("-c", "import cgassets; print(cgassets.__file__)").stdout
    assert python("-m", "cgassets", "status", "oncogenes").returncode == 0  # which installs it
    with (tmp_path / "home/studies/oncogenes.toml").open("a") as study:  # fewer fits
        study.write("\n[splits]\nouter_folds = 2\ninner_folds = 2\n[bootstrap]\ndraws = 50\n")
    run = python("-m", "cgassets", "run", "oncogenes")
    assert "The model esm2_8m did not run" in run.stderr
    assert "Read 678 proteins" in run.stdout and "448 OG, 230 TSG" in run.stdout
    assert re.search("Random +Close relatives +Relatives", run.stdout)  # all three settings
    assert (tmp_path / "home/reports/oncogenes.html").exists()
    assert "CC BY 4.0" in (tmp_path / "home/studies/oncogenes/CREDITS.md").read_text()


@pytest.mark.slow
def test_the_table_of_oncogenes_is_what_its_script_derives(shared):
    assert derive(shared / "real").to_numpy().tolist() == pd.read_csv(TABLE, sep="\t").to_numpy().tolist()  # fmt: skip
