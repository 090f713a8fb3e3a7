import os
import pickle
import shutil
import socket
import string
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import tokenizers
import torch
from safetensors.torch import load_file, save_file
from transformers import PreTrainedTokenizerFast

from cgassets.core.errors import CheckFailed, InputError
from cgassets.core.files import file_sha256
from cgassets.encoders import checkpoint
from cgassets.encoders.network import load_strictly
from cgassets.encoders.tokens import Tokenizer
from cgassets.study.built_in.random_encoder import write_random_encoder
from cgassets_tests.encoders import tiny

QUERY = "encoder.layer.0.attention.self.query.weight"


@pytest.fixture
def folder(tmp_path):
    write_random_encoder(tmp_path / "encoder")
    return tmp_path / "encoder"


@pytest.mark.parametrize(
    "change", [lambda t: t.pop(QUERY), lambda t: t.update({QUERY: torch.zeros(3, 3)})]
)
def test_a_missing_or_misshapen_tensor_is_an_error(folder, change):
    tensors = {
        name: tensor.clone() for name, tensor in load_file(folder / "model.safetensors").items()
    }
    change(tensors)
    save_file(tensors, folder / "model.safetensors")
    with pytest.raises(InputError, match=f"missing or have the wrong shape, such as {QUERY}"):
        load_strictly(folder)


@pytest.mark.parametrize(
    ("prefix", "extra"),
    [
        ("", "encoder.layer.0.attention.self.distance_embedding.weight"),
        ("bert.", "encoder.layer.0.attention.self.distance_embedding.weight"),
        ("bert.", "adapter.weight"),
    ],
)
def test_an_encoder_tensor_that_would_go_unused_is_an_error(folder, prefix, extra):
    tensors = load_file(folder / "model.safetensors") | {extra: torch.zeros(1023, 32)}
    save_file({prefix + n: t.clone() for n, t in tensors.items()}, folder / "model.safetensors")
    with pytest.raises(InputError, match=f"{extra}, have no place in transformers' BertModel"):
        load_strictly(folder)


def test_dnaberts_layout_loads_an_old_pickle_with_a_language_model_head(folder):
    tensors = load_file(folder / "model.safetensors")
    stored = {f"bert.{name}": t.clone() for name, t in tensors.items()} | {
        "cls.predictions.bias": torch.zeros(4101),
        "cls.predictions.decoder.weight": torch.zeros(4101, 32),
        "cls.predictions.transform.dense.weight": torch.zeros(32, 32),
        "classifier.weight": torch.zeros(2, 32),
        "bert.pooler.dense.weight": torch.zeros(32, 32),
        "bert.embeddings.position_ids": torch.arange(512)[None],
        "bert.embeddings.token_type_ids": torch.zeros(1, 512),
    }
    torch.save(stored, folder / "pytorch_model.bin", _use_new_zipfile_serialization=False)
    (folder / "model.safetensors").unlink()
    assert torch.equal(load_strictly(folder).state_dict()[QUERY], tensors[QUERY])


def test_neither_a_pickles_nor_a_repositorys_code_runs(folder):
    marker = folder / "ran"

    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(marker),)

    (folder / "custom.py").write_text(f"import os; os.mkdir({str(marker)!r})")
    config = (folder / "config.json").read_text()
    (folder / "config.json").write_text(
        config.replace("{", '{"auto_map": {"AutoModel": "custom.Model"},', 1)
    )
    model = load_strictly(folder)
    assert (type(model).__name__, model.use_kernels) == ("BertModel", False)
    (folder / "model.safetensors").unlink()
    (folder / "pytorch_model.bin").write_bytes(pickle.dumps(Payload(), protocol=2))
    with pytest.raises(InputError, match="not a standard Hugging Face encoder"):
        load_strictly(folder)
    assert not marker.exists()


def test_the_preset_asks_for_its_revision_and_verifies_all_five_files(project, shared, monkeypatch):
    snapshot, asked = project.folder / "snapshot", set()
    shutil.copytree(shared / "samples/dnabert6", snapshot, copy_function=shutil.copyfile)
    snapshot.chmod(0o755)
    (snapshot / "pytorch_model.bin").write_text("other weights")

    def download(repository, file, revision):
        asked.add((repository, revision))
        return snapshot / file

    monkeypatch.setattr(checkpoint, "hf_hub_download", download)
    project.configure(models={"dnabert": {"kind": "frozen", "encoder": "dnabert6"}})
    with pytest.raises(CheckFailed, match=r"pytorch_model\.bin: its SHA-256 is \w+, not e1688c3a"):
        project.compute()  # the weights come last, so the other four have passed
    assert asked == {("zhihan1996/DNA_bert_6", "a79a8fd96ad172f964a4dbef3f4d7545a5034baa")}


@pytest.mark.slow
def test_an_unreachable_hub_leaves_the_baselines_standing(project):
    project.configure(models={"remote": {"kind": "frozen", "encoder": "nobody/nothing"}})
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = {
            "HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}",
            "HF_HOME": str(project.folder),
        }
        command = [sys.executable, "-m", "cgassets", "run", project.path]
        done = subprocess.run(
            command, env=os.environ | hub, capture_output=True, text=True, check=False, timeout=300
        )
    assert done.returncode == 1
    assert "nobody/nothing: cannot be fetched from the Hugging Face Hub" in done.stderr
    assert "Traceback" not in done.stderr
    assert "Pending: remote" in done.stdout
    assert len(project.sql("SELECT DISTINCT model FROM summary")) == 5


def test_dnaberts_own_tokenizer_gives_the_papers_tokens(shared, folder):
    tokenizer = Tokenizer(shared / "samples/dnabert6")
    short, longest = tokenizer.encode(["ATGGCCA", "G" * 510])["ids"]
    assert list(short) == [2, 511, 2029, 3]
    assert (tokenizer.longest_window, len(longest)) == (510, 507)
    assert file_sha256(folder / "vocab.txt") == checkpoint.PRESETS["dnabert6"].sha256["vocab.txt"]
    with pytest.raises(InputError, match="this encoder reads DNA"):
        tokenizer.require_alphabet("protein")


def test_an_ambiguous_base_is_caught(folder):
    tokenizer, texts = Tokenizer(folder), ["ATGGCCNATGGCC"]
    tokens = tokenizer.encode(texts).assign(gene_id="g", start=0)
    assert "6 unknown token(s)" in str(tokenizer.faults(tokens, texts)["no_unknown_tokens"])


@pytest.mark.slow
def test_a_bpe_encoder_of_another_architecture_runs_on_windows_of_its_size(project):
    folder = tiny.write_encoder(project.folder / "bpe", "roberta")
    bpe = tokenizers.Tokenizer(tokenizers.models.BPE(unk_token="[UNK]"))
    specials = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=40, special_tokens=specials, show_progress=False
    )
    bpe.train_from_iterator([gene.cds for gene in project.genes], trainer)
    bpe.post_processor = tokenizers.processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    PreTrainedTokenizerFast(
        tokenizer_object=bpe, unk_token="[UNK]", pad_token="[PAD]"
    ).save_pretrained(folder)
    project.configure(
        models={kind: {"kind": kind, "encoder": "bpe"} for kind in ("frozen", "finetuned")}
    )
    project.compute()

    tokens = project.sql("SELECT * FROM tokens WHERE model = 'frozen'")
    assert (tokens["ids"].map(len) < 0.7 * (tokens["stop"] - tokens["start"])).all()
    sizes = dict(project.values("SELECT max_length, count(*) FROM windows GROUP BY 1"))
    assert sizes.keys() == {510, 253}
    assert sizes[253] == len(tokens)
    assert np.stack(project.sql("FROM embeddings")["vector"]).shape == (len(project.genes), 48)
    assert len(pd.unique(project.sql("FROM summary")["model"])) == 7


@pytest.mark.parametrize("kind", ["BPE", "Unigram", "WordPiece"])
@pytest.mark.parametrize(
    ("letters", "right", "wrong"),
    [("ACGT", "cds", "protein"), ("ACDEFGHIKLMNPQRSTVWY", "protein", "promoter")],
)
def test_a_subword_encoder_reads_only_its_own_alphabet(tmp_path, kind, letters, right, wrong):
    folder = tiny.write_encoder(tmp_path, "roberta")
    texts = map("".join, np.random.default_rng(0).choice(list(letters), (50, 100)))
    subwords = tokenizers.Tokenizer(getattr(tokenizers.models, kind)())
    trainer = getattr(tokenizers.trainers, kind.replace("BPE", "Bpe") + "Trainer")(
        vocab_size=150,
        special_tokens=["[UNK]"],
        initial_alphabet=list(string.ascii_uppercase),
        show_progress=False,
    )
    subwords.train_from_iterator(texts, trainer)
    PreTrainedTokenizerFast(tokenizer_object=subwords, unk_token="[UNK]").save_pretrained(folder)
    Tokenizer(folder).require_alphabet(right)
    with pytest.raises(InputError, match=f'Set input = "{right}"'):
        Tokenizer(folder).require_alphabet(wrong)
