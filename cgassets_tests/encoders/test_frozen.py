import numpy as np
import pytest
import torch
from transformers import AutoModel

from cgassets.encoders import frozen
from cgassets.encoders.device import Device
from cgassets.encoders.network import Network
from cgassets.encoders.packing import _attend
from cgassets_tests.encoders import tiny

CPU = Device("cpu", "float32")


def assert_equal_to_plain(folder, genes, device, cache):
    found = np.stack(frozen.embed(genes, folder, device, cache)["vector"])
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


def test_no_sequence_is_embedded_twice_even_after_a_kill(tmp_path, monkeypatch):
    folder, generator = tiny.write_encoder(tmp_path / "encoder"), np.random.default_rng(0)
    genes = {name: tiny.make_gene(generator, [50]) for name in "abcd"}
    clean = frozen.embed(genes, folder, CPU, tmp_path / "clean")
    embedded, gene_vectors = [], Network.gene_vectors

    def counted(self, batch):
        embedded.extend(batch)
        return gene_vectors(self, batch)

    def die_halfway(fraction):
        if fraction >= 0.5:
            raise KeyboardInterrupt

    monkeypatch.setattr(Network, "gene_vectors", counted)
    monkeypatch.setattr(frozen, "SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setitem(frozen.TOKENS_PER_CHUNK, "cpu", 60)
    with pytest.raises(KeyboardInterrupt):
        frozen.embed(genes, folder, CPU, tmp_path / "cache", die_halfway)
    resumed = frozen.embed(genes | {"twin": genes["d"]}, folder, CPU, tmp_path / "cache")

    assert len(embedded) == 4
    expected = [*clean["vector"], clean["vector"][3]]
    np.testing.assert_allclose(np.stack(resumed["vector"]), expected, atol=1e-6)

    next((tmp_path / "cache").iterdir()).write_bytes(b"damaged")
    frozen.embed(genes, folder, CPU, tmp_path / "cache")
    assert len(embedded) == 5


@pytest.mark.parametrize("sharpness", [1, 30, -30])
def test_cpu_attention_is_right_even_where_plain_exponentials_would_overflow(sharpness):
    torch.manual_seed(0)
    qkv = torch.randn(50, 3, 3, 16) + 2
    qkv[:, 0] *= sharpness / 4
    qkv = qkv.bfloat16()
    with torch.no_grad():
        assert tiny.relative_error(_attend(qkv, 0.0), _attend(qkv.float(), 0.0)) < 0.02
