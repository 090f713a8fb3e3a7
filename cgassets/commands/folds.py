"""`cgassets folds`."""

import sys
from pathlib import Path

import pandas as pd

from cgassets import tables
from cgassets.core.errors import InputError
from cgassets.core.exports import write_csv
from cgassets.core.files import replacing
from cgassets.core.progress import silent
from cgassets.engine.planner import Plan
from cgassets.engine.runner import run_task
from cgassets.folds.dropping import is_cut
from cgassets.folds.pinned import wide_folds
from cgassets.inputs.labels.audit import record_of_each_gene
from cgassets.steps.step import sequence_table
from cgassets.store import parquet
from cgassets.store.home import Home
from cgassets.study.built_in import find_study

DROPS = (
    "A component was cut for the domain folds. For outer fold k, train only on the genes whose "
    "domain_inner_of_k is 0 or more: those with -2 align with a test gene. Leave a gene out of the "
    "inner fits that its domain_dropped_in_k lists."
)


def write_folds(home: Home, name: str, output: Path | None) -> None:
    """Write each gene's label, sequence and folds as CSV: to `output`, or else to the terminal."""
    study = find_study(home, name)
    if output and output.exists():  # it may be the very file that pins the folds
        raise InputError(f"{output} exists already. Delete it, or choose another name.")
    for step in Plan(home, study).steps:
        task = run_task(home, study, step, None, silent)
        if step == tables.SPLITS.name:
            break
    splits = parquet.read([home.tables / task.artifact(tables.SPLITS).file])
    main = sequence_table(study.main_input)
    sequences = parquet.read([home.tables / Plan(home, study).task(main.name).artifact(main).file])
    labels = splits[["gene_id", "label"]].drop_duplicates()
    table = labels.merge(sequences[["gene_id", "symbol", "sequence"]])
    table = table.join(wide_folds(splits), on="gene_id")
    (read,) = Plan(home, study).tasks_of(tables.LABEL_RECORDS.name)
    files = (home.tables / read.artifact(written).file for written in read.step.writes)
    in_order = record_of_each_gene(*(parquet.read([file]) for file in files)).index
    table = table.sort_values("gene_id", key=lambda ids: pd.Series(in_order.get_indexer(ids)))
    if is_cut(splits):
        print(DROPS, file=sys.stderr)
    if not output:
        write_csv(sys.stdout, table.columns, table.itertuples(index=False))
        return
    with replacing(output) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        write_csv(file, table.columns, table.itertuples(index=False))
    print(f"Wrote {len(table):,} genes to {output}. To pin these folds, name it as [splits] path.")
