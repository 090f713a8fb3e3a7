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
