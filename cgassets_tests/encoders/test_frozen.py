import threading
import time

import numpy as np
import pytest
import torch
from transformers import AutoModel

from cgassets.core.errors import InputError
from cgassets.encoders import frozen
from cgassets.encoders.device import Device
from cgassets.encoders.fast.packing import _attend
from cgassets.encoders.network import Network
from cgassets_tests.encoders import tiny

CPU = Device("cpu", "float32")


def embed(genes, folder, device, cache, *progress):
    return frozen.embed(
        genes, folder, device, cache, frozen.layer_numbers(folder, ["last"]), *progress
    )


def assert_equal_to_plain(folder, genes, device, cache):
    found = np.stack(embed(genes, folder, device, cache)["vector"])
    plain = AutoModel.from_pretrained(folder, use_kernels=False)
    with torch.no_grad():
        expected = torch.stack([tiny.plain_vector(plain, gene) for gene in genes.values()])
    if device.precision == "float32":
        np.testing.assert_allclose(found, expected, atol=1e-4)
    else:
        assert torch.cosine_similarity(torch.tensor(found), expected).min() >= 0.999


@tiny.every_device
@tiny.every_architecture
def test_vectors_equal_a_plain_forward_pass(tmp_path, architecture, device):
    genes = dict(zip("abc", tiny.make_step().genes, strict=True))
    assert_equal_to_plain(tiny.write_encoder(tmp_path, architecture, 0.1), genes, device, tmp_path)


@pytest.fixture
def two_cores(monkeypatch):
    """The numbers of threads that are set. None takes effect, since waiting threads spin."""
    threads = []
    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)
    monkeypatch.setattr(torch, "set_num_threads", threads.append)
    return threads


@tiny.every_architecture
def test_peptides_on_two_cores_keep_their_own_vectors(
    tmp_path, architecture, monkeypatch, two_cores
):
    generator = np.random.default_rng(0)
    genes = {f"p{i}": tiny.make_gene(generator, [generator.integers(5, 9)]) for i in range(30)}
    monkeypatch.setitem(frozen.TOKENS_PER_CHUNK, "cpu", 70)
    assert_equal_to_plain(tiny.write_encoder(tmp_path, architecture), genes, CPU, tmp_path)
    assert two_cores == [1, 2]


def test_an_interrupt_stops_each_core_at_its_next_module(two_cores):
    module, started, finished = torch.nn.Identity(), threading.Barrier(3, timeout=30), []

    def work(item):
        started.wait()
        for _ in range(3000):
            module(time.sleep(0.01))
        finished.append(item)

    with pytest.raises(KeyboardInterrupt), CPU.side_by_side(work, range(4)):
        started.wait()
        raise KeyboardInterrupt
    assert (finished, two_cores, module(7)) == ([], [1, 2], 7)


@tiny.every_architecture
def test_each_layers_vector_equals_that_hidden_state_of_a_plain_pass(tmp_path, architecture):
    folder, gene = (
        tiny.write_encoder(tmp_path, architecture),
        tiny.make_gene(np.random.default_rng(0), [40]),
    )
    layers = frozen.layer_numbers(folder, ["last", 0, "middle"])
    found = frozen.embed({"a": gene}, folder, CPU, tmp_path / "cache", layers)
    ((ids, start, stop, _),) = gene
    with torch.no_grad():
        plain = AutoModel.from_pretrained(folder, use_kernels=False)
        states = plain(torch.tensor(ids[None]).long(), output_hidden_states=True).hidden_states
    assert list(found["layer"]) == [0, 1, 2]
    expected = [state[0, start:stop].mean(0) for state in states]
    np.testing.assert_allclose(np.stack(found["vector"]), np.stack(expected), atol=1e-4)
    with pytest.raises(InputError, match="the last layer is 2, but layers has 3"):
        frozen.layer_numbers(folder, [3])


def test_no_sequence_is_embedded_twice_even_after_a_kill(tmp_path, monkeypatch):
    folder, generator = tiny.write_encoder(tmp_path / "encoder"), np.random.default_rng(0)
    genes = {name: tiny.make_gene(generator, [50]) for name in "abcd"}
    clean = embed(genes, folder, CPU, tmp_path / "clean")
    embedded, gene_vectors = [], Network.gene_vectors

    def counted(self, batch, layers):
        embedded.extend(batch)
        return gene_vectors(self, batch, layers)

    def die_halfway(fraction):
        if fraction >= 0.5:
            raise KeyboardInterrupt

    monkeypatch.setattr(Network, "gene_vectors", counted)
    monkeypatch.setattr("cgassets.encoders.device.MOST_BATCHES_AT_ONCE", 1)  # none runs ahead
    monkeypatch.setattr(frozen, "SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setitem(frozen.TOKENS_PER_CHUNK, "cpu", 60)
    with pytest.raises(KeyboardInterrupt):
        embed(genes, folder, CPU, tmp_path / "cache", die_halfway)
    resumed = embed(genes | {"twin": genes["d"]}, folder, CPU, tmp_path / "cache")

    assert len(embedded) == 4
    expected = [*clean["vector"], clean["vector"][3]]
    np.testing.assert_allclose(np.stack(resumed["vector"]), expected, atol=1e-6)

    next((tmp_path / "cache").iterdir()).write_bytes(b"damaged")
    embed(genes, folder, CPU, tmp_path / "cache")
    assert len(embedded) == 5


@pytest.mark.parametrize("sharpness", [1, 30, -30])
def test_cpu_attention_is_right_even_where_plain_exponentials_would_overflow(sharpness):
    torch.manual_seed(0)
    qkv = torch.randn(50, 3, 3, 16) + 2
    qkv[:, 0] *= sharpness / 4
    qkv = qkv.bfloat16()
    with torch.no_grad():
        assert tiny.relative_error(_attend(qkv, 0.0), _attend(qkv.float(), 0.0)) < 0.02
