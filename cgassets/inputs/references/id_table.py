"""Entrez ids to Ensembl gene ids."""

from collections import defaultdict
from pathlib import Path

from cgassets.core.errors import InputError
from cgassets.inputs import names
from cgassets.inputs.sheets import Layout, stream_sheet

ID_TABLE = Layout(
    {
        "entrez_id": ("xref", "entrez", "entrez gene id", "ncbi gene id", "gene_id"),
        "ensembl_id": ("gene_stable_id", "ensembl", "ensembl gene", "ensembl gene id", "ensg"),
        "db_name": (),
    },
    required=[["entrez_id"], ["ensembl_id"]],
)


def read_id_table(path: Path) -> dict[str, set[str]]:
    """Return the Ensembl gene ids that the table pairs with each Entrez id."""
    genes = defaultdict(set)
    for row in stream_sheet(path, ID_TABLE):
        # Over half of Ensembl's dump names transcripts, under EntrezGene_trans_name.
        if row["db_name"].lower() in ("", "entrezgene"):
            entrez, ensembl = names.entrez_id(row["entrez_id"]), names.ensembl_id(row["ensembl_id"])
            if row["db_name"] and not ensembl:  # Ensembl keeps the ids of FlyBase and its like
                ensembl = row["ensembl_id"].strip("-")
            if entrez and ensembl:
                genes[entrez].add(ensembl)
    if not genes:
        raise InputError(f"{path}: no row pairs an Entrez id with an Ensembl gene id.")
    return dict(genes)
