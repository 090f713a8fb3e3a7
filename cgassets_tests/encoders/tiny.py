"""Small random-weight encoders, made-up genes, and the plain transformers way to run them."""

import numpy as np
import pytest
import torch
import transformers

from cgassets.encoders.batches import Window
from cgassets.encoders.classifier import Classifier, TrainingStep
from cgassets.encoders.device import Device
from cgassets.encoders.opening import open_network
from cgassets.targets.classes import Classes
from cgassets.targets.number import Number
from cgassets.targets.two_classes import TwoClasses

ARCHITECTURES = {
    "bert": {},
    "esm": {"position_embedding_type": "rotary", "token_dropout": True, "mask_token_id": 4},
    "roberta": {},  # stands for every architecture that is padded, not packed
}
TARGETS = {"two": TwoClasses("b"), "three": Classes(("a", "b", "c")), "number": Number()}
STEP_LABELS = {"two": [True, False, True], "three": [2, 0, 1], "number": [1.25, -0.5, 0.25]}
KINDS = ["cpu", *["cuda"] * torch.cuda.is_available(), *["mps"] * torch.mps.is_available()]
every_device = pytest.mark.parametrize(
    "device",
    [Device(kind, precision) for kind in KINDS for precision in ("float32", "bfloat16")],
    ids=lambda device: f"{device.kind}-{device.precision}",
)
every_architecture = pytest.mark.parametrize("architecture", ARCHITECTURES)
every_target = pytest.mark.parametrize("target", TARGETS)
# The head sees only the pooled vectors, so one architecture serves for the other targets.
every_architecture_and_target = pytest.mark.parametrize(
    ("architecture", "target"),
    [
        (name, target)
        for name in ARCHITECTURES
        for target in TARGETS
        if name == "bert" or target == "two"
    ],
)


def write_encoder(folder, architecture="bert", dropout=0.0):
    config = transformers.AutoConfig.for_model(
        architecture,
        vocab_size=40,
        hidden_size=48,
        intermediate_size=96,
        num_hidden_layers=2,
        num_attention_heads=2,
        max_position_embeddings=256,
        pad_token_id=0,
        initializer_range=0.1,
        hidden_dropout_prob=dropout,
        attention_probs_dropout_prob=dropout,
        **ARCHITECTURES[architecture],
    )
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    return folder


def make_gene(generator, lengths, vocabulary=range(5, 40)):
    return [
        Window(
            np.r_[2, generator.choice(vocabulary, n), 3].astype(np.int32),
            1,
            n + 1,
            n / sum(lengths),
        )
        for n in lengths
    ]


def make_step(target="two"):
    generator = np.random.default_rng(0)
    genes = [make_gene(generator, lengths) for lengths in ([150, 149, 150], [7], [90, 91])]
    return TrainingStep(genes, np.array(STEP_LABELS[target]), np.array([1.5, 0.75, 1.5]))


def make_classifier(folder, device, token_budget=4096, target="two"):
    network = open_network(folder, device, compile=True)
    classifier = Classifier(network, 4, token_budget, TARGETS[target].head_size)
    classifier.restart(1, head_std=0.02)
    return classifier


def plain_vector(model, gene):
    """One unpadded window at a time, through the unmodified model."""
    hidden = [model(torch.tensor(window.ids)[None].long()).last_hidden_state[0] for window in gene]
    return sum(w.weight * h[1:-1].mean(0) for w, h in zip(gene, hidden, strict=True))


def relative_error(found, expected):
    found, expected = found.detach().cpu().float(), expected.detach().cpu().float()
    return float((found - expected).norm() / expected.norm())
