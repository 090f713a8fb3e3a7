"""The models of a scan: the baseline `effects`, `zero_shot`, and a frozen encoder's positions."""

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.stats import spearmanr

from cgassets import api
from cgassets.config.protocol import Logistic
from cgassets.core.errors import InputError
from cgassets.encoders import checkpoint
from cgassets.encoders.device import Device
from cgassets.encoders.masked import mask_each_position
from cgassets.encoders.tokens import Tokenizer
from cgassets.models.learner import Request
from cgassets.models.logistic import LogisticLearner
from cgassets.models.variants import Variants, effect_features, masked_marginals
from cgassets.sequences.mutations import consensus
from cgassets.targets.classes import Classes
from cgassets.targets.number import Number
from cgassets.targets.two_classes import TwoClasses
from cgassets_tests.folds.scans import RESIDUES, WORDS, make_scan, study_of, write_esm


def plain_odds(model, wild_type, position):
    """By letter, from one pass of stock transformers."""
    words = ["<cls>", *wild_type[:position], "<mask>", *wild_type[position + 1 :], "<eos>"]
    with torch.no_grad():
        logits = model(torch.tensor([[WORDS.index(word) for word in words]])).logits[0]
    return {a: float(logits[position + 1].log_softmax(0)[WORDS.index(a)]) for a in RESIDUES}


def fit_effects(wild_type, scan, labels, held, target, input="protein"):
    features = effect_features(Variants(scan.rename(columns={"id": "gene_id"}), wild_type, input))
    sides = list(scan["id"][~held]), labels[~held], list(scan["id"][held])
    (fit,) = LogisticLearner([features], Logistic(tolerance=1e-10)).fit(
        Request(*sides, ["effects C=2"], None, target)
    )
    outputs = fit.outputs["effects C=2"]
    assert np.allclose(fit.fitted.outputs(features.matrix[np.flatnonzero(held)], target), outputs)
    return features, outputs


def test_effects_are_those_of_the_gaussian_process_written_out():
    wild_type, scan = make_scan(length=12, doubles=20)
    held, labels = (scan["position"] % 4 == 0).to_numpy(), scan["label"].to_numpy()
    features, outputs = fit_effects(wild_type, scan, labels, held, Number())

    sites, choosy, letters = (basis @ basis.T for basis in features.prior[:3])
    effects = np.kron(sites, np.ones_like(letters)) + np.kron(choosy, letters)
    centred = features.dense - features.dense[~held].mean(axis=0)
    mutations, extras = np.split(centred, [len(effects)], axis=1)
    extras = extras / extras[~held].std(axis=0) * np.sqrt(features.prior.extra_variances)
    kernel = mutations @ effects @ mutations.T + extras @ extras.T
    noisy, mean = kernel[~held][:, ~held] + np.eye((~held).sum()) / 2, labels[~held].mean()
    expected = mean + kernel[held][:, ~held] @ np.linalg.solve(noisy, labels[~held] - mean)
    assert np.allclose(outputs, expected, atol=1e-6)


@pytest.mark.parametrize("target", [TwoClasses("b"), Classes(("a", "b", "c"))])
def test_effects_learn_classes_of_dna_variants(target):
    wild_type, scan = make_scan(length=20, doubles=200, letters="ACGT")
    classes = list("abc" if target.output_shape else "ab")
    labels = target.encode(pd.qcut(scan["label"], len(classes), classes).astype(str))
    held = np.arange(len(scan)) % 3 == 0
    _, outputs = fit_effects(wild_type, scan, labels, held, target, "dna")
    highest = outputs[:, -1] if target.output_shape else outputs
    assert spearmanr(highest, scan["label"][held]).statistic > 0.7


def test_a_long_wild_type_is_masked_in_the_window_around_each_position(tmp_path):
    model, (wild_type, _) = write_esm(tmp_path), make_scan(length=40)
    rows = mask_each_position(
        wild_type, RESIDUES, Tokenizer(tmp_path), Device("cpu", "float32"), 16
    )
    for position, start in {0: 0, 20: 12, 39: 24}.items():
        expected = plain_odds(model, wild_type[start : start + 16], position - start)
        assert np.allclose(rows["log_probabilities"][position], [*expected.values()], atol=1e-5)


@pytest.mark.slow
def test_esm2_gives_proteingyms_zero_shot_correlation_on_blat(shared):
    try:
        folder = checkpoint.locate(checkpoint.pin("facebook/esm2_t6_8M_UR50D", None))
    except InputError as error:
        pytest.skip(f"needs the Hub: {error}")
    assay = pd.read_csv(shared / "published/proteingym/singles/BLAT_ECOLX_Stiffler_2015.csv.gz")
    assay = assay.rename(columns={"mutant": "gene_id", "mutated_sequence": "sequence"})
    wild_type = consensus(assay["sequence"])
    rows = mask_each_position(wild_type, RESIDUES, Tokenizer(folder), Device("cpu", "float32"))
    scores = masked_marginals(
        Variants(assay, wild_type, "protein"), np.stack(rows["log_probabilities"])
    )
    print(correlation := spearmanr(scores, assay["DMS_score"]).statistic)
    assert correlation == pytest.approx(0.399, abs=0.01)


def test_zero_shot_refuses_an_encoder_without_its_head_and_a_study_without_variants(project):
    write_esm(project.folder / "esm", "AutoModel")
    models = {"odds": {"kind": "zero_shot", "encoder": "esm", "device": "cpu"}}
    study_of(project, make_scan()[1], models=models, baselines={"strong": False})
    with pytest.raises(InputError, match=r"odds: zero_shot needs an encoder with .* language head"):
        project.compute(until="masked_positions.odds")
    assert "zero_shot needs `variants = true`" in project.configure(variants=False).run()[1]


@pytest.mark.slow
def test_a_scan_is_evaluated_reported_verified_and_predicts(project):
    model, (wild_type, scan) = write_esm(project.folder / "esm"), make_scan(doubles=8)
    encoder = {"encoder": "esm", "device": "cpu"}
    models = {"odds": {"kind": "zero_shot", **encoder}, "esm": {"kind": "frozen", **encoder}}
    study_of(project, scan, models=models, baselines={}).compute(until=None)

    results = api.load(project.path)
    assert list(results["wild_type"]["sequence"]) == [wild_type]
    assert set(results["alignments"]["method"]) == {"position"}
    leaking = results["leakage"].groupby("setting")["hit_gene_id"].count()
    assert leaking["position"] == 0 and leaking["stratified"] > 0.9 * len(scan)
    score = results["leaderboard"].set_index(["setting", "model"])["score"]
    assert score["stratified", "effects"] > 0.8 > 0.5 > score["position", "effects"]
    assert set(results["final_models"]["setting"]) == {"position"}
    assert project.cli("verify", "mine")[1] is None

    new = {a: wild_type[:4] + a + wild_type[5:] for a in RESIDUES if a != wild_type[4]}
    entries = {**new, "short": wild_type[1:]}.items()
    project.write("new.fasta", "".join(f">to_{a}\n{text}\n" for a, text in entries))
    predicted = {
        name: results.predict(name, fasta=project.folder / "new.fasta")["predicted_value"]
        for name in ("odds", "esm", "blend")
    }
    odds = plain_odds(model, wild_type, 4)
    assert abs(np.corrcoef(predicted["odds"][:19], [odds[a] for a in new])[0, 1]) > 0.9999
    assert predicted["odds"].count() == predicted["blend"].count() == 19
    assert predicted["esm"][:19].nunique() == 19
