"""The report's lists of genes: those tested, those left out, and the unlabelled candidates."""

from typing import Any

import pandas as pd

from cgassets.folds.settings import setting_named
from cgassets.report.evidence import Evidence, percent

NAMES = """
    SELECT gene_id, list_distinct(flatten(list(names || [gene_id, upper(t.symbol), transcript_id])))
        AS names
    FROM cohort LEFT JOIN (
        SELECT gene_id, symbol, transcript_id FROM transcripts WHERE selected
    ) AS t USING (gene_id) GROUP BY gene_id
"""
SHOWN_AS = "SELECT gene_id AS hit_gene_id, coalesce(symbol, gene_id) AS hit FROM retained_genes"


def tested_genes(evidence: Evidence) -> pd.DataFrame:
    """Return a row per gene, with its fold, closest training gene and each model's prediction.

    They are from the main setting's first repeat, but for the errors, which count all its repeats.
    """
    setting = f"setting = '{evidence.main_setting}' AND subset = 'all'"
    arm = f"{setting} AND repeat = 0"
    relatives = "SELECT query AS gene_id, count(*) FILTER (query <> target) FROM alignments"
    relatives += " GROUP BY query"
    if evidence.study.homology.edges:
        relatives = f"""
            SELECT gene_id, count(*) OVER (PARTITION BY component) - 1
            FROM splits WHERE {arm} AND fold = 0
        """
    table = evidence.query(f"""
        SELECT p.symbol, gene_id, s.label, s.fold, hit AS closest_training_gene,
            hit_label AS closest_label, identity, coalesce(relatives, 0) AS relatives,
            wrong, predictions, mean_error
        FROM (FROM splits WHERE {arm} AND role = 'test') AS s
        JOIN retained_genes AS p USING (gene_id)
        LEFT JOIN ({relatives}) AS r(gene_id, relatives) USING (gene_id)
        LEFT JOIN (
            SELECT gene_id, hit_gene_id, hit_label, identity FROM leakage WHERE {arm}
        ) USING (gene_id)
        LEFT JOIN ({SHOWN_AS}) USING (hit_gene_id)
        LEFT JOIN (
            SELECT gene_id, sum((predicted <> label)::INTEGER)::BIGINT AS wrong,
                count(*) AS predictions, avg(abs(predicted_value - value)) AS mean_error
            FROM fold_predictions WHERE {setting} AND model <> 'prior' GROUP BY gene_id
        ) USING (gene_id)
        ORDER BY p.symbol, gene_id
    """)
    table = table.drop(columns="mean_error" if evidence.target.classes else "wrong")
    columns = "predicted_value AS predicted"
    if evidence.target.classes:
        columns = """
            predicted, coalesce(probability, probabilities[predicted]) AS probability,
            coalesce(
                calibrated_probabilities[predicted],
                if(probability >= threshold, calibrated_probability, 1 - calibrated_probability)
            ) AS chance
        """
    rows = evidence.query(f"SELECT model, gene_id, {columns} FROM fold_predictions WHERE {arm}")
    by_model = rows.set_index("gene_id").groupby("model")
    for model in evidence.main_models:
        own = by_model.get_group(model).drop(columns="model").add_prefix(f"{model} ")
        table = table.join(own, on="gene_id")
    return table


def candidates(evidence: Evidence) -> pd.DataFrame:
    """Return the leader's predictions for the genes without a label, the highest first.

    With two classes, the chance is that of the positive one, and with more of the one called.
    """
    chance = "coalesce(calibrated_probability, calibrated_probabilities[predicted])"
    columns = "predicted_value AS predicted"
    if evidence.target.classes:
        columns = f"predicted, {chance} AS chance"
    return evidence.query(f"""
        SELECT row_number() OVER (ORDER BY coalesce({chance}, predicted_value) DESC, gene_id)
            AS rank, symbol, gene_id, status, {columns}, hit AS closest_training_gene,
            hit_label AS closest_label
        FROM set_aside_predictions LEFT JOIN ({SHOWN_AS}) USING (hit_gene_id)
        WHERE model = '{evidence.leader}' ORDER BY rank
    """)


def page_data(evidence: Evidence, tested: pd.DataFrame, ranked: pd.DataFrame) -> dict[str, Any]:
    """Return what `genes.js` shows, from `tested_genes` and `candidates`.

    A list has `headings` and `rows`. A row has its gene's names and its cells.
    A cell is its text, or a list of the text, the key that sorts it and if it is wrong.
    """
    names = {row.gene_id: sorted(row.names) for row in evidence.query(NAMES).itertuples()}
    lost = evidence.query("""
        SELECT gene_id, coalesce(symbol, gene_id) AS name, reason FROM exclusions
        WHERE stage IN ('labels', 'reference', 'quality') ORDER BY ALL
    """)
    absent = {row.gene_id: f"{row.name} was left out: {row.reason}." for row in lost.itertuples()}
    untested = evidence.query("FROM retained_genes ORDER BY gene_id")
    for row in untested[~untested["gene_id"].isin(tested["gene_id"])].itertuples():
        absent[row.gene_id] = f"{row.gene_id} is a training gene of the published split."
    has_classes, baselines = bool(evidence.target.classes), evidence.study.baselines
    models = sorted(evidence.main_models, key=baselines.__contains__)
    apart = (
        "in its fold, or dropped"
        if setting_named(evidence.main_setting).drops_relatives
        else "in its fold"
    )
    positive = evidence.study.positive if len(evidence.target.classes) == 2 else "that class"
    return {
        "tested": {
            "headings": [
                *("Gene", "Label", "Wrong" if has_classes else "Mean error"),
                *("Closest training gene", *models, "Fold", "Id"),
            ],
            "rows": [
                [names[row["gene_id"]], _tested_cells(row, models, apart)]
                for row in tested.to_dict("records")
            ],
        },
        "candidates": {
            "headings": [
                *("Gene", "Rank", "Id", "Status", "Predicted"),
                *([f"Chance of {positive}"] if has_classes else []),
                "Closest training gene",
            ],
            "rows": [
                [names[row["gene_id"]], _ranked_cells(row)] for row in ranked.to_dict("records")
            ],
        },
        "absent": [[names.get(gene, [gene]), reason] for gene, reason in absent.items()],
    }


def _tested_cells(row: dict[Any, Any], models: list[str], apart: str) -> list[Any]:
    """Return the cells of a row of `tested_genes`. `apart` says where relatives are kept."""
    if "wrong" in row:
        label, errors = row["label"], [f"{row['wrong']} of {row['predictions']}", row["wrong"]]
    else:
        label, errors = _number(float(row["label"])), _number(row["mean_error"])
    calls = [_call(row, model) for model in models]
    return [_name(row), label, errors, _relative(row, apart), *calls, row["fold"], row["gene_id"]]


def _ranked_cells(row: dict[Any, Any]) -> list[Any]:
    """Return the cells of a row of `candidates`."""
    predicted = [_number(row["predicted"])] if "chance" not in row else [row["predicted"]]
    predicted += [[f"{percent(row['chance'])}%", row["chance"]]] if "chance" in row else []
    return [_name(row), row["rank"], row["gene_id"], row["status"], *predicted, _relative(row)]


def _name(row: dict[Any, Any]) -> str:
    return str(row["gene_id"] if pd.isna(row["symbol"]) else row["symbol"])


def _number(value: float) -> list[Any]:
    return [f"{value:.3g}", float(f"{value:.6g}")]


def _call(row: dict[Any, Any], model: str) -> str | list[Any]:
    """Return a model's prediction. It sorts from the surest error to the surest right call."""
    if pd.isna(predicted := row[f"{model} predicted"]):
        return ""
    if "wrong" not in row:
        return _number(predicted)
    chance, is_wrong = row[f"{model} chance"], predicted != row["label"]
    text = f"{'✗ ' if is_wrong else ''}{predicted} {chance:.0%}"
    return [text, round(-chance if is_wrong else chance, 4), is_wrong]


def _relative(row: dict[Any, Any], apart: str = "") -> list[Any]:
    """Return the closest training gene with its label and identity, or why there is none."""
    if pd.notna(closest := row["closest_training_gene"]):
        if pd.isna(identity := row.get("identity", float("nan"))):
            return [f"{closest} ({row['closest_label']})", 0]
        return [f"{closest} ({row['closest_label']}, {identity:.0%} identical)", round(identity, 3)]
    if relatives := row.get("relatives"):
        return [f"none: {relatives:,} relative{'s' if relatives > 1 else ''} {apart}", -1]
    return ["no relative", -2]
