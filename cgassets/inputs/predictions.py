"""Read predictions that were made elsewhere, and match their rows to the study's genes."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from cgassets.core.alphabets import normalize
from cgassets.core.errors import InputError
from cgassets.inputs.names import GENE_COLUMNS, GeneIndex
from cgassets.inputs.sheets import Layout, Row, read_sheet
from cgassets.targets.base import Target

NAMING = {**GENE_COLUMNS, "id": ("name", "identifier", "accession", "entry")}
USUAL_HEADINGS = ("predicted", "prediction", "predicted value", "probability", "pred")


def rows_by_gene(
    path: Path, column: str | None, genes: pd.DataFrame, input: str, folds: str, target: Target
) -> dict[str, Row]:
    """Return each gene's row, whose cell "value" is its prediction.

    The column `folds` is read if present, as is each "probability of <class>" of more than two.
    `genes` has gene_id, symbol and names as in `cohort`, and sequence. A row is matched by id, or
    else by sequence. An id counts for nothing where its row has another sequence.
    """
    heading, *alternatives = [column] if column else USUAL_HEADINGS
    by_class = {
        f"probability of {name}": (f"probability {name}", f"p {name}", f"prob {name}", name)
        for name in (target.classes if target.output_shape and not column else ())
    }
    columns = {**NAMING, "sequence": ("seq",), heading: alternatives, folds: (), **by_class}
    sheet = read_sheet(path, Layout(columns, [[heading, *by_class], [*NAMING, "sequence"]]))
    index = GeneIndex(genes, [row[name] for row in sheet for name in NAMING])
    sequence_of = dict(zip(genes["gene_id"], genes["sequence"], strict=True))
    by_id, by_sequence = defaultdict(list), defaultdict(list)
    for row in sheet:
        row.cells["value"] = row[heading]
        sequence = normalize(row["sequence"].upper(), input).removesuffix("*")
        by_sequence[sequence].append(row)
        gene = next(filter(None, (index.find(row[name]) for name in NAMING)), None)
        if gene and sequence in ("", sequence_of[gene]):
            by_id[gene].append(row)
    found = {}
    for gene, sequence in sequence_of.items():
        if rows := by_id.get(gene) or by_sequence.get(sequence):
            found[gene], *again = rows
            differing = (r for r in again for c in ("value", *by_class) if r[c] != rows[0][c])
            if other := next(differing, None):
                raise other.error(
                    f"line {rows[0].line} predicts {gene} too, and differently. Give each row its "
                    "gene's id, once."
                )
    return dict(sorted(found.items(), key=lambda item: item[1].line))


def require_same_folds(path: Path, rows: Mapping[str, Row], heading: str, folds: pd.Series) -> None:
    """Refuse predictions unless their column `heading` gives each gene its fold in `folds`."""
    if heading not in next(iter(rows.values())).cells:
        raise InputError(
            f'{path}: no column is headed "{heading}". Keep that column of `cgassets folds`, so '
            "that it is known which folds these predictions were made in."
        )
    if moved := [gene for gene, row in rows.items() if row.integer(heading) != folds[gene]]:
        raise InputError(
            f"{path}: the folds have changed since these predictions were made. {len(moved):,} of "
            f"{len(folds):,} genes are now tested in another fold, such as {moved[0]}. Pin the old "
            "folds with `path` under [splits], or run `cgassets folds` and predict again."
        )
