"""Derive the table of the built-in study `oncogenes`.

    python -m cgassets.study.built_in.derive_oncogenes FOLDER

The folder has CancerMine's cancermine_collated.tsv, and human_proteins.tsv.gz with the columns
gene_id (as ncbigene:ID), uniprot and sequence.
"""

import sys
from pathlib import Path

import pandas as pd

from cgassets.config.labels import LabelSource
from cgassets.inputs.labels.audit import audit
from cgassets.inputs.labels.classes import LabelRules
from cgassets.inputs.labels.sources import read_labels

TABLE = Path(__file__).parent / "oncogenes" / "genes.tsv.gz"


def derive(folder: Path) -> pd.DataFrame:
    """Return the genes that the `cancermine` label format finds eligible, with their proteins."""
    path = folder / "cancermine_collated.tsv"
    cohort = audit(
        *read_labels([(LabelSource(format="cancermine", path=path), path)], LabelRules())
    )
    proteins = pd.read_csv(folder / "human_proteins.tsv.gz", sep="\t", dtype=str)
    genes = cohort[cohort["status"] == "eligible"].merge(
        proteins[["gene_id", "uniprot", "sequence"]], validate="one_to_one"
    )
    return genes[["gene_id", "symbol", "label", "uniprot", "sequence"]]


if __name__ == "__main__":
    # Without a time stamp, the same sources give the same bytes.
    compression = {"method": "gzip", "mtime": 0}
    derive(Path(sys.argv[1])).to_csv(TABLE, sep="\t", index=False, compression=compression)
