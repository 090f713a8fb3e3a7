"""A small made-up study in a home of its own, and ways to run and query it."""

import json
import shutil
import socket
import sys
import time
from unittest.mock import patch

from filelock import FileLock

from cgassets.commands import cli
from cgassets.core.files import file_sha256, json_sha256
from cgassets.core.progress import silent
from cgassets.engine import planner
from cgassets.engine.listing import refresh
from cgassets.engine.planner import Plan, make_plan
from cgassets.engine.runner import run_task
from cgassets.pipeline.graph import steps_of
from cgassets.store.database import connect
from cgassets.store.home import Home
from cgassets.study.built_in.demo import make_genes, write_genome
from cgassets.study.built_in.random_encoder import write_random_encoder
from cgassets.study.registry import register


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return json.dumps(value, default=str)


TARGETS = ("two classes", "three classes", "number")


def relabelled(genes, target):
    """The genes with labels for this target. A third class and the number go with their GC."""
    gc = [(g.cds.count("G") + g.cds.count("C")) / len(g.cds) for g in genes]
    if target == "number":
        return [g._replace(label=f"{share + g.number % 5 / 100:.3f}") for g, share in zip(genes, gc, strict=True)]  # fmt: skip
    lowest = sorted(gc)[len(gc) // 3] if target == "three classes" else 0
    return [g._replace(label="neither") if share < lowest else g for g, share in zip(genes, gc, strict=True)]  # fmt: skip


class Project:
    def __init__(self, folder, monkeypatch, capsys, finished_homes=None):
        self.folder, self._monkeypatch, self._capsys = folder, monkeypatch, capsys
        self._finished_homes = finished_homes
        self.home, self.path = Home(folder / "home"), folder / "study.toml"
        monkeypatch.setenv("CGASSETS_HOME", str(self.home.root))
        self.genes = make_genes(families=16)
        self.write_labels({gene.symbol: gene.label for gene in self.genes})
        self.write("cds.fasta", "".join(f">{gene.symbol}\n{gene.cds}\n" for gene in self.genes))
        self.settings = {}
        self.configure(
            name="mine",
            labels=[{"path": "labels.tsv"}],
            reference={"kind": "fasta", "cds": "cds.fasta"},
            splits={"outer_folds": 2, "inner_folds": 2, "settings": ["grouped"]},
            bootstrap={"draws": 20},
            score_set_aside=False,
            baselines={"strong": False},  # most tests are about something else
        )

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def append(self, name, text):
        self.write(name, (self.folder / name).read_text() + text)

    def write_labels(self, labels):
        self.write(
            "labels.tsv", "symbol\tlabel\n" + "".join(f"{g}\t{c}\n" for g, c in labels.items())
        )

    def configure(self, **settings):
        self.settings |= settings
        self.path.write_text("".join(f"{k} = {toml(v)}\n" for k, v in self.settings.items()))
        return self

    def with_encoders(self, *kinds, **fields):
        write_random_encoder(self.folder / "encoder", max_position_embeddings=256)
        common = {"encoder": "encoder", "device": "cpu", "precision": "float32", **fields}
        return self.configure(models={kind: {"kind": kind, **common} for kind in kinds})

    def with_genome(self, genes):
        write_genome(self.folder, genes)
        self.write_labels({gene.symbol: gene.label for gene in genes})
        return self.configure(
            reference={"kind": "genome", "annotation": "annotation.gtf", "genome": "genome.fa"},
            regions={"upstream": 200, "downstream": 100, "genomic_length": 300},
        )

    def with_everything(self, target="two classes"):
        """Each kind of model and of step. The first gene is set aside, and the last eight external."""
        genes = relabelled(make_genes(families=20), target)
        self.settings |= {"target": "number"} if target == "number" else {}
        self.genes, external = genes[1:-8], genes[-8:]
        self.with_genome(genes).write_labels({"SYN1": ""} | {g.symbol: g.label for g in self.genes})
        self.write(
            "external.csv",
            "symbol,label\n" + "".join(f"{g.symbol},{g.label}\n" for g in [genes[1], *external]),
        )
        self.write(
            "numbers.csv",
            "gene,x,y\nUNMAPPED,9,1\n"
            + "".join(f"{g.symbol},{g.cds.count('GC')},{g.number % 3 or ''}\n" for g in genes),
        )
        models = self.with_encoders("frozen", "finetuned").settings["models"]
        models["frozen"] |= {"layers": [0, "last"], "c": [0.001, 1]}
        models["finetuned"] |= {"learning_rate": [1e-4, 1e-3], "genes_per_step": 16}
        models["table"] = {"kind": "features", "path": "numbers.csv"}
        models["stack"] = {"kind": "stack", "models": ["best_hit", "frozen", "finetuned", "table"]}
        return self.configure(
            baselines={},
            score_set_aside=True,
            external={"labels": [{"path": "external.csv"}]},
            permutation={"count": 19, "models": ["kmer3"]},
        )

    def with_paper_data(self, shared, **reference):
        """The paper's labels, edges and protocol, on the sequences that `reference` names."""
        return self.configure(
            labels=[{"path": shared / "paper/cohort.tsv"}],
            reference={"kind": "fasta", **{k: shared / file for k, file in reference.items()}},
            homology={"edges": shared / "paper/homology_edges.tsv"},
            splits={"settings": ["stratified", "grouped"]},
            bootstrap={},
        )

    def plan(self):
        return make_plan(self.home, register(self.home, self.path))

    def compute(self, until="manifest", study=None):
        """Run the steps without Dagster, for speed. Returns the steps that had work to do."""
        study, worked = study or register(self.home, self.path), set()
        steps = steps_of(study)
        # Every task plans twice, and declaring the steps anew each time is a sixth of a run.
        with patch.object(
            planner, "steps_of", lambda one: steps if one is study else steps_of(one)
        ):
            plan = Plan(self.home, study)
            for step in steps:
                due = [task.fold for task in plan.tasks_of(step) if task.status != "current"]
                for fold in due:
                    run_task(self.home, study, step, fold, silent)
                if due:
                    worked.add(step)
                    plan = Plan(self.home, study)
                if step == until:
                    break
        return worked

    def finished(self, until="manifest"):
        """Start from the home that `compute` would leave, which is computed once for all tests.

        Tests share it if their folders hold the same files. So call this before anything is
        patched or computed, and use `compute` where the computing itself is under test.
        """
        assert not self.home.tables.exists(), "the home already has results"
        files = [f for f in sorted(self.folder.rglob("*")) if f.is_file()]
        given = {str(f.relative_to(self.folder)): file_sha256(f) for f in files if self.home.root not in f.parents}  # fmt: skip
        kept = self._finished_homes / json_sha256([given, self.path.name, until])
        with FileLock(kept.with_suffix(".lock")):
            if not kept.exists():
                self.compute(until)
                shutil.copytree(self.home.root, kept.with_suffix(".partial")).rename(kept)
        # Even the first test gets a copy, so that none depends on whether it came first.
        shutil.rmtree(self.home.root, ignore_errors=True)
        shutil.copytree(kept, self.home.root)
        register(self.home, self.path)
        return self

    def sql(self, query):
        refresh(self.home, register(self.home, self.path))
        with connect(self.home, query) as connection:
            return connection.sql(query).df()

    def predictions(self):
        """Without the columns of other targets, whose NaN equals nothing."""
        query = f"FROM fold_predictions WHERE study = '{self.settings['name']}' ORDER BY ALL"
        return self.sql(query).dropna(axis=1, how="all").to_numpy().tolist()

    def clean_predictions(self):
        """Those of an undisturbed run, in another home."""
        own, self.home = self.home, Home(self.folder / "clean")
        self.compute()
        found, self.home = self.predictions(), own
        return found

    def values(self, query):
        return self.sql(query).to_numpy().tolist()

    def cli(self, *arguments):
        """What the command printed, and its error message if it failed."""
        self._monkeypatch.setattr(sys, "argv", ["cgassets", *map(str, arguments)])
        self._capsys.readouterr()
        try:
            cli.main()
        except SystemExit as stop:
            return self._capsys.readouterr().out, stop.code or None
        raise AssertionError("the command did not exit")

    def run(self, *arguments):
        return self.cli("run", self.path, *arguments)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.5)
    return found
