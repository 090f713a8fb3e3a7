"""Encoders that would run as something else than they are, and how often one is loaded."""

import json
import shutil

import numpy as np
import pytest

from cgassets.core.errors import InputError
from cgassets.encoders import frozen
from cgassets.encoders.device import Device
from cgassets.encoders.network import Network, load_strictly
from cgassets.encoders.opening import open_network
from cgassets.encoders.tokens import Tokenizer
from cgassets_tests.encoders import published, tiny

CPU = Device("cpu", "float32")


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"model_type": "bert", "use_cache": 1}, "use_cache.*bool"),
        ({"model_type": "esmc", "d_model": 960, "n_layers": 30}, "ESM-C is in an earlier format"),
        ({"model_type": "esm", "add_bias_fnn": False}, "Nucleotide Transformer v2"),
    ],
)
def test_a_misleading_configuration_is_refused_before_any_weights(tmp_path, config, message):
    published.write_json(tmp_path / "config.json", config)
    with pytest.raises(InputError, match=rf"config\.json: .*{message}"):
        Tokenizer(tmp_path)


@pytest.mark.parametrize(
    ("write", "prefix"), [(published.prott5, "<AA2fold>"), (published.ankh, "[NLU]")]
)
def test_an_encoder_that_expects_a_prefix_is_refused(tmp_path, write, prefix):
    write(tmp_path)
    path = tmp_path / "tokenizer_config.json"
    added = {"added_tokens_decoder": {"200": {"content": prefix, "special": False}}}
    published.write_json(path, json.loads(path.read_text()) | added)
    with pytest.raises(InputError, match="before each sequence") as refusal:
        Tokenizer(tmp_path)
    assert prefix in str(refusal.value)


def test_an_electra_that_claims_40000_positions_gets_the_usual_window(tmp_path):
    published.protbert(tmp_path)
    config = {"model_type": "electra", "max_position_embeddings": 40_000}
    published.write_json(tmp_path / "config.json", config)
    assert Tokenizer(tmp_path).longest_window == 1022


@pytest.mark.parametrize("architecture", ["bert", "esm"])
def test_the_fast_path_gives_the_plain_paths_vectors(tmp_path, architecture):
    folder, genes = tiny.write_encoder(tmp_path, architecture), tiny.make_step().genes
    plain, fast = Network(load_strictly(folder), CPU), open_network(folder, CPU)
    assert type(fast) is not Network
    np.testing.assert_allclose(fast.gene_vectors(genes), plain.gene_vectors(genes), atol=1e-4)


def test_the_last_frozen_network_is_kept_for_the_same_files_and_device(tmp_path):
    folder = tiny.write_encoder(tmp_path / "one")
    first = frozen.frozen_network(folder, CPU)
    assert frozen.frozen_network(shutil.copytree(folder, tmp_path / "copy"), CPU) is first
    assert frozen.frozen_network(folder, Device("cpu", "bfloat16")) is not first
    again = frozen.frozen_network(folder, CPU)
    assert again is not first  # only one is kept
    assert frozen.frozen_network(tiny.write_encoder(folder, dropout=0.1), CPU) is not again
