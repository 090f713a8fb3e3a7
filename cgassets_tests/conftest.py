import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
if "PYTEST_XDIST_WORKER" in os.environ:  # the workers already fill the cores
    os.environ.setdefault("OMP_NUM_THREADS", "1")
gc.set_threshold(10_000)  # as the program sets it, since the libraries leave a million objects

SHARED = Path(__file__).parents[2] / "shared"


def pytest_configure(config):
    for marker in (
        "browser: drives Chromium",
        "daemon: starts Dagster's webserver or daemon",
        "slurm: starts a Slurm cluster",
        "kill: kills running studies",
        "slow: runs whole studies or real data for more than a few seconds",
    ):
        config.addinivalue_line("markers", marker)


def pytest_collection_modifyitems(items):
    """The test that waits on the daemon's clock starts first, so that others fill its pauses."""
    items.sort(key=lambda item: item.path.name != "test_ui.py")


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the data in ../shared, which is absent")
    return SHARED


@pytest.fixture(scope="session")
def finished_homes(tmp_path_factory):
    """Where `Project.finished` keeps its homes, for all workers of this one run."""
    own = tmp_path_factory.getbasetemp()
    folder = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "finished_homes"
    folder.mkdir(exist_ok=True)
    return folder


@pytest.fixture
def project(tmp_path, monkeypatch, capsys, finished_homes):
    from cgassets_tests.project import Project

    return Project(tmp_path, monkeypatch, capsys, finished_homes)


@pytest.fixture
def small_trees(monkeypatch):
    """The strong baselines with few rounds and columns, for tests that need them only to run."""
    import pandas as pd

    from cgassets.models import boosting, descriptors

    def first_of_each_block(*arguments, whole=descriptors.descriptors):
        found = whole(*arguments)
        if found.blocks is None:  # no genes
            return found
        kept = pd.Series(found.blocks).groupby(found.blocks).head(4).index
        names = [found.names[column] for column in kept]
        return found._replace(matrix=found.matrix[:, kept], names=names, blocks=found.blocks[kept])

    monkeypatch.setattr(descriptors, "descriptors", first_of_each_block)
    monkeypatch.setattr(boosting, "ROUNDS", boosting.MIN_ROUNDS)
