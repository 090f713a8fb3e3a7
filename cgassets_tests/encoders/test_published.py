"""ProtT5, Ankh, ESM-C, ProtBert and Nucleotide Transformer, as tiny ones with random weights."""

import numpy as np
import pytest
import torch

from cgassets.config.encoder_files import encoder_files
from cgassets.core.errors import InputError
from cgassets.encoders import frozen
from cgassets.encoders.batches import windows_by_gene
from cgassets.encoders.classifier import TrainingStep
from cgassets.encoders.device import Device
from cgassets.encoders.device_checks import check_device
from cgassets.encoders.tokens import Tokenizer
from cgassets_tests.encoders import published, tiny

CPU = Device("cpu", "float32")
PROTEINS = ["MKTAYIAKQRQISFVKSHFSRQLEERLGLIEVQWCDNP", "MGSUZBOXK", "MA"]
DNA = ["ATGGCCATTGTAATGGGCCGCTGAAAGGGTGCCCGATAG", "ACGTNACGTACGTAC", "AC"]
WINDOWS = {
    published.prott5: 1022,
    published.prott5_half: 1022,
    published.ankh: 1022,
    published.esmc: 2046,
    published.protbert: 1022,
    published.nucleotide_transformer: 5974,
}


class Encoder:
    def __init__(self, write, folder):
        torch.manual_seed(0)
        stock_class, self.stock_ids, self.real = write(folder)
        self.folder, self.window, self.tokenizer = folder, WINDOWS[write], Tokenizer(folder)
        self.stock = stock_class.from_pretrained(folder, dtype=torch.float32)
        is_dna = write is published.nucleotide_transformer
        self.texts, self.input = (DNA, "cds") if is_dna else (PROTEINS, "protein")
        self.tokens = self.tokenizer.encode(self.texts).assign(gene_id=[*"abc"], start=0, weight=1)
        self.genes = windows_by_gene(self.tokens)

    def stock_vectors(self, layer=-1):
        rows = (torch.tensor([self.stock_ids(text)]) for text in self.texts)
        states = (self.stock(row, output_hidden_states=True).hidden_states[layer] for row in rows)
        return torch.stack([state[0, self.real].mean(0) for state in states])


@pytest.fixture(scope="module", params=WINDOWS, ids=lambda write: write.__name__)
def encoder(request, tmp_path_factory):
    return Encoder(request.param, tmp_path_factory.mktemp("encoder"))


def test_tokens_are_those_of_its_authors_usage(encoder):
    assert [list(ids) for ids in encoder.tokens["ids"]] == [*map(encoder.stock_ids, encoder.texts)]
    assert not encoder.tokenizer.faults(encoder.tokens, encoder.texts)
    assert encoder.tokenizer.longest_window == encoder.window


def test_it_reads_only_its_own_alphabet(encoder):
    encoder.tokenizer.require_alphabet(encoder.input)
    with pytest.raises(InputError, match=f'Set input = "{encoder.input}"'):
        encoder.tokenizer.require_alphabet("protein" if encoder.input == "cds" else "cds")


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-5), ("bfloat16", 0.03)])
def test_frozen_vectors_equal_stock(encoder, tmp_path, precision, tolerance):
    layers = frozen.layer_numbers(encoder.folder, ["middle", "last"])
    rows = frozen.embed(encoder.genes, encoder.folder, Device("cpu", precision), tmp_path, layers)
    expected = torch.cat([encoder.stock_vectors(1), encoder.stock_vectors(2)])
    assert tiny.relative_error(torch.tensor(np.stack(rows["vector"])), expected) < tolerance


def test_fine_tuning_has_stock_gradients_and_passes_the_device_checks(encoder):
    classifier, genes = tiny.make_classifier(encoder.folder, CPU), list(encoder.genes.values())
    step = TrainingStep(genes, np.array([True, False, True]), np.ones(3))
    (batch,) = classifier.microbatches(step, 4096)
    classifier.network.model.eval()  # dropout would differ
    classifier.weights.differentiate(classifier.pool(batch)[:, 0].sum())
    found = classifier.weights.by_name(classifier.weights.gradient)
    encoder.stock_vectors()[:, 0].sum().backward()
    used = {
        f"encoder.{n}": p.grad for n, p in encoder.stock.named_parameters() if p.grad is not None
    }
    flat = [torch.cat([tensors[name].flatten() for name in used]) for tensors in (found, used)]
    assert tiny.relative_error(*flat) < 1e-4
    assert not any(check_device(classifier, genes).values())


def test_nucleotide_transformers_window_is_the_longest_that_always_fits(tmp_path):
    published.nucleotide_transformer(tmp_path)
    tokenizer = Tokenizer(tmp_path)
    texts = [("ACGTT" * 1200)[: tokenizer.longest_window + more] for more in range(-6, 2)]
    *fitting, beyond = tokenizer.encode(texts)["ids"].map(len)
    assert (max(fitting), beyond) == (1000, 1001)


def test_earlier_states_of_training_are_not_part_of_an_encoder(tmp_path):
    kept = ["pytorch_model-00001-of-00002.bin", "pytorch_model.bin"]
    for name in (*kept, "pytorch_model_600k.bin"):
        (tmp_path / name).touch()
    assert [file.name for file in encoder_files(tmp_path)] == kept


@pytest.mark.slow
def test_a_study_runs_an_encoder_of_the_t5_family_frozen_and_fine_tuned(project):
    (project.folder / "t5").mkdir()
    published.prott5(project.folder / "t5")
    common = {"encoder": "t5", "input": "protein", "device": "cpu", "precision": "float32"}
    tuned = {"kind": "finetuned", "epochs": 1, "genes_per_step": 16}
    project.configure(models={"frozen": common | {"kind": "frozen"}, "tuned": common | tuned})
    project.compute("summary")
    scored = "SELECT model, count(DISTINCT probability) FROM fold_predictions GROUP BY 1"
    counts = dict(project.values(scored))
    assert counts["frozen"] == counts["tuned"] == len(project.genes)


def test_only_a_gene_whose_ambiguous_bases_overfill_a_window_gets_shorter_ones(project):
    (project.folder / "nt").mkdir()
    published.nucleotide_transformer(project.folder / "nt", positions=42)
    generator = np.random.default_rng(0)
    texts = {gene.symbol: "".join(generator.choice([*"ACGT"], 428)) for gene in project.genes}
    texts["SYN1"] = texts["SYN1"][:100] + "N" * 20 + texts["SYN1"][120:]
    project.write("dna.fasta", "".join(f">{name}\n{text}\n" for name, text in texts.items()))
    project.configure(
        reference={"kind": "fasta", "dna": "dna.fasta"},
        quality={"max_ambiguous_fraction": 0.1},
        models={"nt": {"kind": "frozen", "encoder": "nt"}},
    )
    project.compute("tokens.nt")
    cuts = (
        "SELECT count(*), sum(stop - start), max(len(ids)) FROM tokens GROUP BY gene_id ORDER BY 1"
    )
    assert project.values(cuts) == [[2, 428, 40]] * (len(texts) - 1) + [[11, 428, 25]]
