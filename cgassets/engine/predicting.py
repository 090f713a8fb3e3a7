"""Answer `cgassets predict`, from stored final models. Nothing of the answer is published."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from cgassets import tables
from cgassets.core.errors import InputError
from cgassets.core.progress import silent
from cgassets.engine.planner import Plan
from cgassets.engine.runner import run_task
from cgassets.folds.settings import leading_setting
from cgassets.pipeline.outside_genes import request_step
from cgassets.pipeline.predict.queries import by_name, from_file
from cgassets.pipeline.predict.query_genes import training_genes
from cgassets.pipeline.predict.scoring import score
from cgassets.steps.context import StepContext
from cgassets.steps.query_genes import QueryGenes
from cgassets.steps.step import step_name
from cgassets.steps.task import Task
from cgassets.store import parquet
from cgassets.store.home import Home
from cgassets.study import Study
from cgassets.targets.display import show_predictions


class Prediction(NamedTuple):
    """What `predict` answers, and what is needed to read it."""

    rows: pd.DataFrame  # a number by class is a column per class
    as_text: dict[str, list[str]]  # by heading, for the rows that were scored
    how_to_read: str
    chance: float
    cross_validated: pd.Series  # the mean of estimate, low and high, in `setting`
    setting: str  # on whose folds the final model was selected


def recommended_model(home: Home, study: Study) -> tuple[str, str]:
    """Return the model that the answer recommends for new sequences, and the reason as a clause.

    That is the best of the headline's models with a yes, or else the best baseline.
    """
    plan = Plan(home, study)

    def read(table: tables.Table) -> pd.DataFrame:
        if (task := plan.task(table.name)).status != "current":
            raise InputError(f"{study.name} is not up to date. First: cgassets run {study.name}")
        return parquet.read([home.tables / task.artifact(table).file])

    summary, answers = read(tables.SUMMARY), read(tables.ANSWERS)
    setting, metric = leading_setting(summary["setting"].unique()), study.wording.primary
    scores = summary.query(f"setting == '{setting}' and subset == 'all' and metric == '{metric}'")
    scores = scores.groupby("model")["estimate"].mean().filter(study.fitted_models)
    is_yes = (answers["setting"] == setting) & (answers["answer"] == "yes")
    winners = list(answers.loc[is_yes & answers["in_headline"].astype(bool), "model"])
    if len(usable := scores.filter(winners)):
        return str(usable.idxmax()), "which beats every baseline"
    why = "no model is shown to beat it"
    if winners:
        why = f"{winners[0]} was made elsewhere and cannot score here"
    return str(scores.filter(list(study.baselines)).idxmax()), f"the best baseline, since {why}"


def predict(
    home: Home, study: Study, model: str, names: Sequence[str], file: Path | None
) -> Prediction:
    """Return a final model's predictions: one row per name, then one per sequence."""
    context, asked = _context(home, study, model), []
    training = training_genes(context)
    if names:
        asked.append(by_name(context, training, names))
    if file:
        asked.append(from_file(context, training, file))
    if not asked:
        raise InputError("Name some genes, or give a table or FASTA file of sequences.")
    metric = study.wording.primary
    setting = context.read(tables.FINAL_MODELS)["setting"].iloc[0]
    arm = f"setting == '{setting}' and subset == 'all' and metric == '{metric}'"
    summary = context.read(tables.SUMMARY).query(f"model == '{model}' and {arm}")
    rows = pd.concat([_rows(context, new) for new in asked], ignore_index=True)
    cross_validated = summary[["estimate", "low", "high"]].mean(skipna=False)
    target, known = context.target, context.read(tables.FINAL_INNER_PREDICTIONS)["label"]
    return Prediction(
        _spread_maps(rows).assign(cross_validated_score=cross_validated["estimate"]),
        *show_predictions(target, rows[rows["not_scored"].isna()], known),
        target.chance,
        cross_validated,
        setting,
    )


def _spread_maps(rows: pd.DataFrame) -> pd.DataFrame:
    """Return `rows` with a column such as probability_TSG for each class of each map."""
    parts = [
        pd.DataFrame([dict(cell) if isinstance(cell, list) else {} for cell in column]).add_prefix(
            str(name).replace("probabilities", "probability_")
        )
        if str(name).endswith("probabilities")
        else column.to_frame()
        for name, column in rows.items()
    ]
    return pd.concat(parts, axis="columns")


def _context(home: Home, study: Study, model: str) -> StepContext:
    """Return the context in which a model scores genes. It is fitted now, if no run has."""
    study.require_models([model])
    if model not in study.fitted_models:
        raise InputError(f"{model} was made elsewhere, so it cannot score other genes here.")
    plan = Plan(home, study)
    if plan.is_pending(model) or plan.task("summary").status != "current":
        raise InputError(f"{model} is not up to date. First: cgassets run {study.name}")
    for name in study.with_dependencies([model]):
        run_task(home, study, step_name(tables.FINAL_MODELS, name), None, silent)
    plan = Plan(home, study)
    step = request_step(study, model)
    return StepContext(plan, Task(step, None, plan.inputs(step)), silent)


def _rows(context: StepContext, new: QueryGenes) -> pd.DataFrame:
    scored = score(context, new._replace(genes=new.genes.drop_duplicates("gene_id")))
    scores = scored.columns.drop(new.genes.columns)
    rows = new.genes.merge(scored[["gene_id", *scores]], how="left")
    training = context.read_retained().set_index("gene_id")
    aligned = new.of_input(context.alphabet).set_index("gene_id")["sequence"].astype(str)
    in_training = pd.Series("unknown", rows.index).case_when(
        [
            (rows["same_as"].notna(), "gene"),
            (rows["hit_gene_id"].notna(), "homolog"),
            (rows["gene_id"].isin(aligned.index), "no"),
        ]
    )
    lengths = rows["gene_id"].map(aligned.str.len())
    unusual = (lengths < training["length"].min()) | (lengths > training["length"].max())
    unread = pd.Series(
        f"{context.name} cannot read it: it lacks an input, a row of features or a token",
        rows.index,
    )
    lacks_output = rows[context.target.codec.output_column].isna()
    return rows[["name", "gene_id", "symbol", *scores]].assign(
        in_training=in_training,
        closest_gene=rows["hit_gene_id"].map(training["symbol"]).fillna(rows["hit_gene_id"]),
        closest_label=rows["hit_label"],
        evalue=rows["evalue"].astype(float),
        unusual_length=unusual,
        not_scored=rows["not_scored"].astype(str).fillna(unread).where(lacks_output),
    )
