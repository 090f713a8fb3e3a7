"""Letters that a vocabulary lacks."""

import pytest
import transformers

from cgassets.core.errors import InputError
from cgassets.encoders.tokens import Tokenizer

RESIDUES = "ACDEFGHIKLMNPQRSTVWY"


def tokenizer_of(folder, letters):
    words = ["<cls>", "<pad>", "<eos>", "<unk>", *letters, "<mask>"]
    (folder / "vocab.txt").write_text("\n".join(words))
    transformers.EsmTokenizer(str(folder / "vocab.txt")).save_pretrained(folder)
    transformers.EsmConfig(vocab_size=len(words), pad_token_id=1).save_pretrained(folder)
    return Tokenizer(folder)


def faults(tokenizer, text):
    return set(tokenizer.faults(tokenizer.encode([text]).assign(gene_id="g", start=0), [text]))


@pytest.mark.parametrize(
    ("letters", "text", "read"),
    [
        (RESIDUES + "XBUZO", "MJBUZOT", "MXBUZOT"),
        (RESIDUES + "X", "MJBUZOT", "MXXXXXT"),
        (RESIDUES, "MJBUZOT", "MLDCEKT"),
        ("ACGTN", "ATRUY", "ATNTN"),
        ("ACGUNR", "ATRUY", "AURUN"),
    ],
)
def test_a_rare_letter_is_read_as_its_stand_in(tmp_path, letters, text, read):
    tokenizer = tokenizer_of(tmp_path, letters)
    ids = tokenizer.encode([text])["ids"][0]
    assert "".join(letters[number - 4] for number in ids[1:-1]) == read
    assert not faults(tokenizer, text)


@pytest.mark.parametrize(
    ("letters", "text"), [(RESIDUES.replace("W", "X"), "MWK"), ("ACGT", "ARG")]
)
def test_a_letter_without_a_stand_in_still_fails_the_checks(tmp_path, letters, text):
    assert faults(tokenizer_of(tmp_path, letters), text) == {
        "no_unknown_tokens",
        "token_identities",
    }


def test_the_input_dna_suits_encoders_of_dna_and_rna_alone(tmp_path):
    tokenizer_of(tmp_path, "ACGT").require_alphabet("dna")
    tokenizer_of(tmp_path, "ACGU").require_alphabet("dna")
    with pytest.raises(InputError, match="Use an encoder of DNA or RNA"):
        tokenizer_of(tmp_path, RESIDUES).require_alphabet("dna")


def test_a_wrong_input_is_refused_before_any_work(project):
    _, error = project.with_encoders("frozen", input="protein").cli("run", project.path)
    assert "Nothing was run, because of the model frozen" in error
    assert 'Set input = "cds"' in error
    assert {task.status for task in project.plan().tasks} == {"missing"}
