"""Whole studies of other organisms, and of files as they are published."""

import io

import numpy as np
import pandas as pd
import pytest

from cgassets.core.errors import InputError


@pytest.mark.parametrize(
    ("keys", "message"),
    [({"genetic_code": 7}, "NCBI's genetic codes: 1, 2"), ({"dna": "cds.fasta"}, "takes no cds")],
)
def test_a_reference_that_cannot_be_is_refused(project, keys, message):
    with pytest.raises(InputError, match=message):
        project.configure(reference=project.settings["reference"] | keys).compute()


@pytest.mark.slow
@pytest.mark.parametrize(("start", "keys"), [("GTG", {}), ("ATGTGA", {"genetic_code": 4})])
def test_predict_translates_as_the_study_does(project, start, keys):
    first = project.genes[0].cds
    changed = start + first[3:]
    project.write("cds.fasta", (project.folder / "cds.fasta").read_text().replace(first, changed))
    project.configure(reference=project.settings["reference"] | keys).compute()
    ((protein,),) = project.values("SELECT sequence FROM proteins WHERE symbol = 'SYN1'")
    assert (protein[0], "X" in protein) == ("M", False)
    project.write("new.fa", f">unnamed\n{changed}\n")
    arguments = ["--model", "kmer3", "--fasta", project.folder / "new.fa", "--csv"]
    rows = pd.read_csv(io.StringIO(project.cli("predict", project.path, *arguments)[0]))
    assert list(rows["in_training"]) == ["gene"]  # only an identical protein makes it one


@pytest.mark.slow
def test_a_matrixs_ids_count_in_the_fingerprint_and_are_kept_for_predict(project):
    *known, new = symbols = [gene.symbol for gene in project.genes]
    project.write_labels({gene.symbol: gene.label for gene in project.genes[:-1]})
    np.save(project.folder / "x.npy", np.random.default_rng(0).normal(size=(len(symbols), 3)))
    project.configure(models={"x": {"kind": "features", "path": "x.npy"}})
    with pytest.raises(InputError, match=r"to x\.ids\.txt beside it"):
        project.compute("features.x")
    project.write("x.ids.txt", "\n".join([new, *known]))
    project.compute("features.x")
    project.write("x.ids.txt", "\n".join(symbols))
    assert "features.x" in project.compute()
    (project.folder / "x.npy").unlink()
    (project.folder / "x.ids.txt").unlink()
    printed = project.cli("predict", project.path, "--model", "x", new, "--csv")[0]
    assert pd.read_csv(io.StringIO(printed))["probability"].notna().all()
