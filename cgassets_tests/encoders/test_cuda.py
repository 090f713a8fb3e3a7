from itertools import pairwise, starmap

import numpy as np
import pytest
import torch

from cgassets.encoders.device import Device, repeatable
from cgassets.encoders.fast.dropout import draw_keys, lowest_kept
from cgassets.study.built_in.random_encoder import write_random_encoder
from cgassets_tests.encoders import tiny

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


@pytest.mark.parametrize(("width", "dropout"), [(64, 0.1), (24, 0.0), (16, 0.3)])
def test_flash_attention_equals_the_formula(width, dropout):
    from cgassets.encoders.fast.flash import attend_with_keys

    torch.manual_seed(0)
    bounds = [0, 507, 510, 510, 700]
    qkv = torch.randn(700, 3, 2, width, device="cuda", dtype=torch.bfloat16, requires_grad=True)
    keys, parts = draw_keys((2, 2, 700), qkv.device) | 1, []
    for window in starmap(slice, pairwise(bounds)):
        query, key, value = qkv[window].float().permute(1, 2, 0, 3)
        kept = keys[0, :, window, None] * keys[1, :, None, window] >= lowest_kept(dropout)
        weights = (query @ key.mT * width**-0.5).softmax(-1) * kept / (1 - dropout)
        parts.append((weights @ value).transpose(0, 1))
    expected = torch.cat(parts)
    cuts = torch.tensor(bounds, dtype=torch.int32, device="cuda")
    found, _ = attend_with_keys(qkv, cuts, keys, 512, dropout)
    upstream = torch.randn_like(found)
    assert tiny.relative_error(found, expected) < 0.01
    gradients = [
        torch.autograd.grad(out, qkv, upstream.to(out.dtype))[0] for out in (found, expected)
    ]
    assert tiny.relative_error(*gradients) < 0.01


def test_compiled_layers_differentiate_the_dropout_that_they_drew(tmp_path):
    torch.compiler.reset()
    gradients = []
    with repeatable():
        folder = tiny.write_encoder(tmp_path, dropout=0.1)
        classifier, step = (
            tiny.make_classifier(folder, Device("cuda", "bfloat16"), 200),
            tiny.make_step(),
        )
        for stance, seed in (("force_eager", 0), ("default", 0), ("default", 1)):
            torch.manual_seed(seed)
            with torch.compiler.set_stance(stance):
                classifier.differentiate(step)
            gradients.append(classifier.weights.gradient.clone())
    assert tiny.relative_error(gradients[1], gradients[0]) < 0.04
    assert tiny.relative_error(gradients[2], gradients[0]) > 0.1


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_the_longest_gene_trains_within_an_8_gb_card(tmp_path, precision):
    """7 GiB, since the driver takes some of a real card's memory."""
    write_random_encoder(
        tmp_path, hidden_size=768, intermediate_size=3072, num_hidden_layers=12,
        num_attention_heads=12, attention_probs_dropout_prob=0.1,
    )  # fmt: skip
    torch.compiler.reset()
    torch.cuda.empty_cache()
    total = torch.cuda.get_device_properties().total_memory
    torch.cuda.set_per_process_memory_fraction(min(1.0, 7 * 2**30 / total))
    generator = np.random.default_rng(0)
    try:
        with repeatable():
            classifier = tiny.make_classifier(tmp_path, Device("cuda", precision), None)
            before = classifier.encoder_sha256()
            for windows in (3, 86, 1, 7, 86):  # 86 windows hold 43,524 bases
                genes = [tiny.make_gene(generator, [502] * count) for count in (windows, 1, 2)]
                classifier.differentiate(tiny.make_step()._replace(genes=genes))
                classifier.weights.step(2e-5, 0.01, 1)
            assert np.isfinite(classifier.outputs(genes)).all()
            assert classifier.encoder_sha256() != before
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
