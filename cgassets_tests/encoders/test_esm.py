"""Real weights on real proteins."""

import os

import numpy as np
import pandas as pd
import pytest
from transformers import AutoTokenizer

from cgassets.core.errors import InputError
from cgassets.encoders import checkpoint
from cgassets.encoders.batches import windows_by_gene
from cgassets.encoders.device import Device
from cgassets.encoders.tokens import Tokenizer
from cgassets.inputs.references.fasta import read_fasta
from cgassets_tests.encoders.test_frozen import assert_equal_to_plain

ESM = "facebook/esm2_t6_8M_UR50D"


@pytest.fixture(scope="module")
def folder(shared):
    try:
        return checkpoint.locate(checkpoint.pin(ESM, None))
    except InputError as error:
        pytest.skip(f"needs the Hub: {error}")


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.slow
def test_vectors_equal_a_plain_forward_pass(folder, shared, tmp_path, precision):
    texts = [entry.sequence[:1022] for entry in read_fasta(shared / "real/proteins694.fasta")[:6]]
    if precision == "bfloat16":  # most CPUs emulate it, so only the longest protein stays whole
        texts = [text if text is max(texts, key=len) else text[:60] for text in texts]
    tokens = (
        Tokenizer(folder)
        .encode(texts)
        .assign(gene_id=list("aabcde"), weight=[0.6, 0.4, 1, 1, 1, 1])
    )
    assert [list(ids) for ids in tokens["ids"]] == AutoTokenizer.from_pretrained(folder)(
        texts
    ).input_ids
    assert_equal_to_plain(folder, windows_by_gene(tokens), Device("cpu", precision), tmp_path)


def test_it_refuses_to_read_dna_as_protein(folder):
    with pytest.raises(InputError, match=r'reads proteins.*Set input = "protein"'):
        Tokenizer(folder).require_alphabet("cds")


@pytest.mark.skipif(
    "CGASSETS_SLOW_TESTS" not in os.environ, reason="takes a minute: set CGASSETS_SLOW_TESTS"
)
def test_frozen_on_the_papers_folds(project, shared, folder):
    project.with_paper_data(shared, protein="real/proteins694.fasta").configure(
        splits={"path": shared / "paper/splits.tsv", "settings": ["grouped"]},
        models={"esm2": {"kind": "frozen", "encoder": ESM}},
    )
    project.compute()
    scores = dict(
        project.values(
            "SELECT model, estimate FROM summary WHERE metric = 'mean_fold_balanced_accuracy'"
        )
    )
    assert list(scores) == ["prior", "length", "aa_composition", "esm2"]
    assert scores["esm2"] == pytest.approx(0.655, abs=0.02)
    assert project.values("SELECT DISTINCT max_length FROM windows") == [[1022]]
    assert project.values("SELECT DISTINCT revision FROM checkpoints") == [[folder.name]]


@pytest.mark.slow
def test_fine_tuned_on_a_few_dozen_short_proteins(project, shared, folder):
    cohort = pd.read_csv(shared / "paper/cohort.tsv", sep="\t")
    present = {entry.name for entry in read_fasta(shared / "real/proteins694.fasta")}
    shortest = (
        cohort[cohort["gene_id"].isin(present)].sort_values("cds_length").groupby("label").head(18)
    )
    shortest.to_csv(project.folder / "labels.tsv", sep="\t", index=False)
    project.configure(
        reference={"kind": "fasta", "protein": shared / "real/proteins694.fasta"},
        models={"esm2": {"kind": "finetuned", "encoder": ESM, "epochs": 1}},
    )
    project.compute()
    probabilities = project.sql("FROM fold_predictions WHERE model = 'esm2'")["probability"]
    assert len(np.unique(probabilities)) == 36
    assert project.values("SELECT count(DISTINCT encoder_sha256_after) FROM fits") == [[6]]
