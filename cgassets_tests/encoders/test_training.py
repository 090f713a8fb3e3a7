"""These run on every device that the machine has."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import load_file
from torch.nn import functional as F
from transformers import AutoModel

from cgassets.config.folds import Arm, Fold
from cgassets.encoders.classifier import Classifier
from cgassets.encoders.device import Device, repeatable
from cgassets.encoders.device_checks import check_device
from cgassets.encoders.fast.dropout import KeyedDropout
from cgassets.encoders.finetuned import REFIT, EpochLearner, FinetunedLearner
from cgassets.encoders.weights import Weights, tensors_sha256
from cgassets.kinds.finetuned import Finetuned
from cgassets.models.nested import Training, evaluate_fold
from cgassets_tests.encoders import tiny

CPU = Device("cpu", "float32")
FOLD = Fold(Arm("grouped"), 0)


@pytest.fixture(autouse=True)
def deterministic():
    torch.compiler.reset()
    with repeatable():
        yield


@tiny.every_device
@tiny.every_architecture_and_target
def test_gradients_equal_plain_transformers_whole_or_replayed(
    tmp_path, architecture, target, device
):
    folder, step = tiny.write_encoder(tmp_path, architecture), tiny.make_step(target)
    classifier = tiny.make_classifier(folder, device, target=target)
    weights, plain = (
        classifier.weights.on_host(),
        AutoModel.from_pretrained(folder, use_kernels=False),
    )
    head = {name: weights[name].clone().requires_grad_() for name in ("head.weight", "head.bias")}
    logits = F.linear(
        torch.stack([tiny.plain_vector(plain, g) for g in step.genes]), *head.values()
    )
    if target == "number":
        losses = F.mse_loss(logits.squeeze(1), torch.tensor(step.labels).float(), reduction="none")
    else:
        losses = F.cross_entropy(logits, torch.tensor(step.labels).long(), reduction="none")
    (losses * torch.tensor(step.class_weights)).mean().backward()
    named = dict(plain.named_parameters(prefix="encoder")) | head
    expected = torch.cat([named[name].grad.flatten() for name in weights])
    # Most of bfloat16's error is in the token type's gradient: a sum in which the genes may cancel.
    rounding = 0.04 if target == "two" else 0.06

    for budget in (4096, 4096, 200):  # on CUDA, the second step replays a graph
        classifier.token_budget = budget
        classifier.weights.gradient.zero_()
        classifier.differentiate(step)
        error = tiny.relative_error(classifier.weights.gradient, expected)
        assert error < (1e-4 if device.precision == "float32" else rounding)


@tiny.every_device
@tiny.every_architecture_and_target
def test_the_device_checks_pass_with_dropout(tmp_path, architecture, target, device):
    folder = tiny.write_encoder(tmp_path, architecture, 0.1)
    classifier = tiny.make_classifier(folder, device, target=target)
    assert set(check_device(classifier, tiny.make_step().genes).values()) == {None}


def test_replay_keeps_one_microbatch_in_memory(tmp_path):
    class Held:
        now = peak = 0

        def __init__(self, tensor):
            self.tensor = tensor.detach()
            Held.now += tensor.numel()
            Held.peak = max(Held.peak, Held.now)

        def __del__(self):
            Held.now -= self.tensor.numel()

    classifier = tiny.make_classifier(tiny.write_encoder(tmp_path), CPU, token_budget=210)
    peaks = []
    for windows in (4, 40):
        Held.peak = 0
        gene = tiny.make_gene(np.random.default_rng(0), [100] * windows)
        with torch.autograd.graph.saved_tensors_hooks(Held, lambda held: held.tensor):
            classifier.differentiate(tiny.make_step()._replace(genes=[gene] * 3))
        peaks.append(Held.peak)
    assert peaks[0] == peaks[1] > 0


@tiny.every_device
def test_updates_equal_torch_adamw_with_clipping(device):
    torch.compiler.reset()
    torch.manual_seed(0)
    plain = torch.nn.Parameter(torch.randn(64))
    ours = torch.nn.Parameter(plain.detach().clone().to(device.kind))
    weights = Weights([("w", ours)], device, compiled=device.can_compile)
    optimizer = torch.optim.AdamW([plain], lr=0.01, weight_decay=0.1)
    for scale in (5, 0.01, 1, 0.1):  # clipped and not
        plain.grad = (scale * torch.randn(64)).to(device.dtype).float()
        weights.gradient.copy_(plain.grad)
        weights.step(learning_rate=0.01, weight_decay=0.1, max_norm=1)
        torch.nn.utils.clip_grad_norm_([plain], 1)
        optimizer.step()
    torch.testing.assert_close(weights.master.cpu(), plain.detach())
    assert torch.equal(ours, weights.master.to(device.dtype))


def test_keyed_dropout_drops_its_share_without_pattern():
    torch.manual_seed(0)
    kept = KeyedDropout(0.1)(torch.ones(4000, 256))
    assert kept.unique().tolist() == pytest.approx([0, 1 / 0.9])
    assert kept.mean() == pytest.approx(1, abs=0.002)
    between_columns = (kept.T.corrcoef() - torch.eye(256)).std()
    assert between_columns == pytest.approx(4000**-0.5, rel=0.1)


@pytest.mark.parametrize(
    ("best", "refit"), [((2, 1, 2), 2), ((1, 1, 2), 1), ((1, 2), 2), ((1, 3, 3, 1), 2)]
)
def test_the_refit_takes_the_ceiling_of_the_median_earliest_best_epoch(best, refit):
    learner = EpochLearner(Finetuned(kind="finetuned", encoder="dnabert6", epochs=3), FOLD)
    scores = [{f"epochs={e}": Fraction(e >= first) for e in (1, 2, 3)} for first in best]
    assert learner.rules.choose(scores) == ([f"epochs={e}" for e in best], f"epochs={refit}")


def test_the_learning_rate_with_the_best_epochs_wins_and_ties_go_to_the_lower():
    model = Finetuned(kind="finetuned", encoder="dnabert6", learning_rate=[0.1, 0.001, 0.01])
    learner = EpochLearner(model, FOLD)
    folds = [(1, 2, 3, 1, 3, 3), (1, 2, 1, 3, 3, 3), (3, 1, 1, 3, 3, 3)]
    choice = learner.rules.choose([dict(zip(learner.candidates, f, strict=True)) for f in folds])
    assert choice.inner == [f"learning_rate=0.01 epochs={epochs}" for epochs in (1, 2, 2)]
    assert choice.refit == "learning_rate=0.01 epochs=2"


def plant(target, count):
    """Return each gene's label, and the tokens that it favours.

    Each class has its own part of the vocabulary. A number rises with the share of high tokens,
    and is far from standardized.
    """
    if target == "number":
        highs = np.arange(count) * 3 % 10
        return 100 + 5.0 * highs, [[*range(5, 13)] * (9 - n) + [*range(32, 40)] * n for n in highs]
    size = tiny.TARGETS[target].head_size
    classes, parts = np.arange(count) % size, np.array_split(range(5, 40), size)
    return np.array(["a", "b", "c"])[classes], [[*range(5, 40), *[*parts[c]] * 4] for c in classes]


def run_fold(classifier, folder, target="two", genes=48, tests=200, shuffled=False):
    """Return the outcome, and the test genes' balanced accuracy or Spearman correlation."""
    generator, kind = np.random.default_rng(0), tiny.TARGETS[target]
    labels, vocabularies = plant(target, genes + tests)
    windows = {
        f"g{i}": tiny.make_gene(generator, [30] * generator.integers(1, 4), vocabulary)
        for i, vocabulary in enumerate(vocabularies)
    }
    labels = generator.permutation(labels) if shuffled else labels
    table = pd.DataFrame({"gene_id": list(windows), "label": labels})
    ranks = labels[:genes].argsort(kind="stable").argsort()  # so each inner fold has every class
    train = table[:genes].assign(inner_fold=ranks % 3)
    model = Finetuned(kind="finetuned", encoder="dnabert6", learning_rate=1e-3)
    learner = FinetunedLearner(model, FOLD, classifier, windows, folder, inner_folds=3)
    outcome = evaluate_fold(learner, Training.of(train, kind), list(windows)[genes:])
    truth = kind.encode(table["label"][genes:])
    scores = kind.codec.score_columns(truth, outcome.outputs, outcome.decision)
    return outcome, scores[kind.wording.column]


@tiny.every_device
@tiny.every_target
@pytest.mark.slow
def test_it_learns_a_planted_signal_stays_at_chance_without_and_repeats(tmp_path, target, device):
    folder, kind = tiny.write_encoder(tmp_path, dropout=0.1), tiny.TARGETS[target]
    classifier = tiny.make_classifier(folder, device, target=target)
    genes = 24 * kind.stratum_count
    learned, planted = run_fold(classifier, tmp_path / "planted", target, genes)
    first, shuffled = run_fold(classifier, tmp_path / "shuffled", target, 24, shuffled=True)
    fresh = tiny.make_classifier(folder, device, target=target)
    again, _ = run_fold(fresh, tmp_path / "again", target, 24, shuffled=True)
    assert planted > 0.9
    assert abs(shuffled - kind.chance) < 0.1 * kind.widest_difference
    np.testing.assert_array_equal(first.outputs, again.outputs)
    if target == "number":  # a correlation is blind to the scale
        values = plant(target, genes + len(learned.outputs))[0][genes:]
        assert np.abs(learned.outputs - values).mean() < values.std() / 2


def test_a_killed_fold_resumes_after_its_last_finished_fit(tmp_path, monkeypatch):
    classifier = tiny.make_classifier(tiny.write_encoder(tmp_path, dropout=0.1), CPU)
    clean, _ = run_fold(classifier, tmp_path / "clean", genes=12, tests=4)
    started, restart = [], Classifier.restart

    def die_in_third_fit(self, seed, head_std):
        started.append(seed)
        if len(started) == 3:
            raise KeyboardInterrupt
        restart(self, seed, head_std)

    monkeypatch.setattr(Classifier, "restart", die_in_third_fit)
    with pytest.raises(KeyboardInterrupt):
        run_fold(classifier, tmp_path / "killed", genes=12, tests=4)
    resumed, _ = run_fold(classifier, tmp_path / "killed", genes=12, tests=4)

    assert started[3:] == list(clean.fits()["seed"][2:])
    np.testing.assert_array_equal(resumed.outputs, clean.outputs)
    pd.testing.assert_frame_equal(resumed.inner_predictions(), clean.inner_predictions())
    saved = load_file(tmp_path / "killed" / REFIT)
    encoder = {name: tensor for name, tensor in saved.items() if name.startswith("encoder.")}
    assert tensors_sha256(encoder) == clean.fits()["encoder_sha256_after"].iloc[-1]
