import json
from pathlib import Path

import numpy as np
import pytest

from cgassets.files import json_sha256
from cgassets.graph import CODE_VERSIONS
from cgassets.studies.demo import make_genes

GOLDEN = Path(__file__).with_name("golden.json")
PRIMARY = "SELECT setting, estimate FROM summary WHERE model = '{}' AND metric = 'mean_fold_balanced_accuracy'"


def digest(table):
    """A hash of what is exact, and the means of what may differ in its last digits."""
    inexact = table.select_dtypes(float)
    if "vector" in table:
        inexact = table[["vector"]].map(lambda vector: np.abs(vector).mean())
    exact = table.drop(columns=[*inexact, "device"], errors="ignore").map(
        lambda v: str(np.asarray(v).tolist())
    )
    return {
        "exact": json_sha256(sorted(exact.to_numpy().tolist()))[:16],
        **inexact.mean().astype(float).round(6),
    }


def test_the_demo_shows_six_models_inflated_when_stratified(project):
    printed, error = project.cli("run", "demo")
    assert error is None
    assert "SYNTHETIC" in printed
    project.path = project.home.studies / "demo.toml"
    assert len(project.sql("SELECT DISTINCT model FROM summary WHERE synthetic")) == 6
    for model in ("random_finetuned", "kmer6"):
        score = dict(project.values(PRIMARY.format(model)))
        assert score["stratified"] > score["grouped"] + 0.15
    assert score["grouped"] > 0.6  # the planted signal

    fits = project.sql("SELECT * FROM fits WHERE model = 'random_finetuned'")
    assert len(fits) == fits["encoder_sha256_after"].nunique() == 40
    assert (fits[["seconds", "peak_memory_bytes"]] > 0).all(axis=None)
    assert [(project.home.root / file).is_file() for file in fits["checkpoint"].dropna()] == [
        True
    ] * 10


def test_without_the_planted_signal_only_the_stratified_score_beats_chance(project):
    genes = make_genes(families=150, signal=0)
    project.write_labels({gene.symbol: gene.label for gene in genes})
    project.write("cds.fasta", "".join(f">{gene.symbol}\n{gene.cds}\n" for gene in genes))
    project.configure(splits={}).compute()
    score = dict(project.values(PRIMARY.format("kmer6")))
    assert score["stratified"] > 0.85
    assert score["grouped"] == pytest.approx(0.5, abs=0.1)


def test_a_step_whose_output_changes_has_a_new_code_version(project):
    """After raising the version in graph.py, delete golden.json and run this to write it anew."""
    project.cli("status", "demo")
    project.with_encoders("frozen", "finetuned").configure(
        labels=[{"format": "cosmic", "path": "home/studies/demo/census.csv"}],
        reference={"kind": "genome", "annotation": "home/studies/demo/annotation.gtf", "genome": "home/studies/demo/genome.fa"},
        regions={"inputs": ["genomic"]},
        compare_with_paper=True,
    )  # fmt: skip
    project.compute()
    # A manifest holds software versions; neural scores turn on a processor's last digits.
    steps = sorted(CODE_VERSIONS.keys() - {"manifest"})
    queries = {step: f"FROM {step}" for step in steps}
    queries["fold_predictions"] = (
        "SELECT * EXCLUDE (predicted) FROM fold_predictions WHERE model <> 'frozen'"
    )
    queries["summary"] += " WHERE model NOT IN ('frozen', 'finetuned')"
    found = {
        step: {"version": CODE_VERSIONS[step], **digest(project.sql(query))}
        for step, query in queries.items()
    }
    if not GOLDEN.exists():
        GOLDEN.write_text(json.dumps(found, indent=1) + "\n")
        pytest.fail("wrote golden.json; review it and commit it")
    for step, expected in json.loads(GOLDEN.read_text()).items():
        advice = f"{step} changed: raise its version"
        assert found[step].pop("exact") == expected.pop("exact"), advice
        assert found[step] == pytest.approx(expected, rel=1e-3), advice
