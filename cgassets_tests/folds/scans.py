"""Made-up scans, in which a mutation's effect is its position's plus its new letter's."""

import numpy as np
import pandas as pd

RESIDUES = "ACDEFGHIKLMNPQRSTVWY"


def make_scan(length=30, per_position=6, doubles=0, letters=RESIDUES, seed=0):
    """The wild type, and a table of id, sequence, label and the first mutated position."""
    generator = np.random.default_rng(seed)
    wild_type = "".join(generator.choice(list(letters), length))
    of_position, of_letter = generator.normal(size=length), generator.normal(size=len(letters))

    def others(position):
        return generator.permutation([a for a in letters if a != wild_type[position]])

    variants = [{p: letter} for p in range(length) for letter in others(p)[:per_position]]
    for _ in range(doubles):
        variants.append({p: others(p)[0] for p in generator.choice(length, 2, replace=False)})
    rows = [
        (
            f"v{number}",
            "".join(changes.get(p, own) for p, own in enumerate(wild_type)),
            sum(of_position[p] + of_letter[letters.index(a)] / 2 for p, a in changes.items()),
            min(changes) + 1,
        )
        for number, changes in enumerate(variants)
    ]
    return wild_type, pd.DataFrame(rows, columns=["id", "sequence", "label", "position"])


def study_of(project, scan, split=None, **settings):
    """The project as a study of this scan, whose column `split` has any published folds."""
    scan.to_csv(project.folder / "scan.csv", index=False)
    project.settings.pop("reference", None)
    source = {"path": "scan.csv"} | ({"columns": {"split": split}} if split else {})
    usual = {"variants": True, "target": "number", "splits": {"outer_folds": 3, "inner_folds": 2}}
    return project.configure(labels=[source], **usual | settings)


WORDS = ["<cls>", "<pad>", "<eos>", "<unk>", *"LAGVSERTIDPKQNFYMHWCX", "<mask>"]


def write_esm(folder, builder="AutoModelForMaskedLM"):
    """A tiny ESM-2 with random weights."""
    import torch
    import transformers

    config = transformers.EsmConfig(
        vocab_size=len(WORDS), hidden_size=16, intermediate_size=32, num_hidden_layers=1,
        num_attention_heads=2, max_position_embeddings=66, position_embedding_type="rotary",
        pad_token_id=1, mask_token_id=len(WORDS) - 1, token_dropout=True, initializer_range=0.3,
    )  # fmt: skip
    torch.manual_seed(0)
    model = getattr(transformers, builder).from_config(config).eval()
    model.save_pretrained(folder)
    (folder / "vocab.txt").write_text("\n".join(WORDS))
    transformers.EsmTokenizer(str(folder / "vocab.txt")).save_pretrained(folder)
    return model
