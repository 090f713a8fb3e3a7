"""Random-weight encoders whose words are 3-mers."""

from itertools import product

import pytest

from cgassets.core.errors import InputError
from cgassets.encoders.tokens import Tokenizer
from cgassets.study.built_in.demo import make_genes
from cgassets.study.built_in.random_encoder import SPECIAL_TOKENS, write_random_encoder


def write_3mer_encoder(folder, bases="ACGT", more=()):
    write_random_encoder(folder, max_position_embeddings=42)
    words = [*SPECIAL_TOKENS, *map("".join, product(bases, repeat=3)), *more]
    (folder / "vocab.txt").write_text("\n".join(words) + "\n")
    return words


@pytest.mark.parametrize(
    ("bases", "more", "stride", "expected"),
    [("ACGT", "", 1, "ATG TGG GGC GCT"), ("ACGT", "N", 3, "ATG GCT"), ("ACGU", "", 3, "AUG GCU")],
)
def test_3mers_are_read_at_the_stated_stride(tmp_path, bases, more, stride, expected):
    words = write_3mer_encoder(tmp_path, bases, more)
    with pytest.raises(InputError, match="stride = 3 if they are codons"):
        Tokenizer(tmp_path)
    tokenizer = Tokenizer(tmp_path, stride)
    tokens = tokenizer.encode(["ATGGCT"]).assign(gene_id="g", start=0)
    assert [words[number] for number in tokens["ids"][0][1:-1]] == expected.split()
    assert not tokenizer.faults(tokens, ["ATGGCT"])
    assert tokenizer.longest_window == 40 * stride


@pytest.mark.parametrize(("start", "text"), [(1, "ATGGCT"), (0, "ATGGCTA")])
def test_a_window_out_of_frame_fails_a_check(tmp_path, start, text):
    write_3mer_encoder(tmp_path)
    tokenizer = Tokenizer(tmp_path, 3)
    faults = tokenizer.faults(tokenizer.encode([text]).assign(gene_id="g", start=start), [text])
    assert "cuts through a codon" in faults["token_identities"]["g"]


def test_a_stride_of_three_needs_codons_and_a_frame(tmp_path):
    write_random_encoder(tmp_path)
    with pytest.raises(InputError, match="its words are not codons"):
        Tokenizer(tmp_path, 3)
    write_3mer_encoder(tmp_path)
    with pytest.raises(InputError, match="has no reading frame"):
        Tokenizer(tmp_path, 3).require_alphabet("promoter")


@pytest.mark.slow
def test_whole_genes_and_budget_stretches_are_read_in_their_genes_frame(project):
    words = write_3mer_encoder(project.folder / "encoder")
    model = {"kind": "frozen", "encoder": "encoder", "stride": 3}
    splits = project.settings["splits"] | {"subsets": ["all", "budget"]}
    project.with_genome(make_genes(families=16)).configure(models={"m": model}, splits=splits)
    project.compute(until="budget_tokens.m")
    windows = project.values("""
        SELECT t.subset, ids, sequence, t.start + coalesce(b.start, 0), t.stop - t.start
        FROM tokens t JOIN cds USING (gene_id) LEFT JOIN (
            SELECT gene_id, start, 'budget' AS subset FROM budget_regions WHERE input = 'cds'
        ) b ON (b.gene_id, b.subset) = (t.gene_id, t.subset)
    """)
    for _, ids, cds, start, length in windows:
        assert start % 3 == 0
        assert "".join(words[number] for number in ids[1:-1]) == cds[start : start + length]
    assert {subset for subset, *_ in windows} == {"all", "budget"}
    assert 110 < max(length for *_, length in windows) <= 120
