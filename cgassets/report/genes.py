"""The report's lists of genes: those tested, those left out, and the unlabelled candidates."""

from typing import Any

import pandas as pd

from cgassets.report.evidence import Evidence, percent

NAMES = """
    SELECT gene_id, list_distinct(flatten(list(names || [gene_id, upper(t.symbol), transcript_id])))
        AS names
    FROM cohort LEFT JOIN (
        SELECT gene_id, symbol, transcript_id FROM transcripts WHERE selected
    ) AS t USING (gene_id) GROUP BY gene_id
"""
SHOWN_AS = "SELECT gene_id AS hit_gene_id, coalesce(symbol, gene_id) AS hit FROM retained_genes"
MOST_LETTERS = 5_000_000  # of sequence in a page, which must stay small enough to send


def tested_genes(evidence: Evidence) -> pd.DataFrame:
    """Return a row per gene of the main setting's first repeat, with its closest training gene."""
    arm = f"setting = '{evidence.main_setting}' AND subset = 'all' AND repeat = 0"
    relatives = "SELECT query AS gene_id, count(*) FILTER (query <> target) FROM alignments"
    relatives += " GROUP BY query"
    if evidence.study.homology.edges:
        relatives = f"""
            SELECT gene_id, count(*) OVER (PARTITION BY component) - 1
            FROM splits WHERE {arm} AND fold = 0
        """
    return evidence.query(f"""
        SELECT p.symbol, gene_id, s.label, s.fold, hit AS closest_training_gene,
            hit_label AS closest_label, identity, coalesce(relatives, 0) AS relatives
        FROM (FROM splits WHERE {arm} AND role = 'test') AS s
        JOIN retained_genes AS p USING (gene_id)
        LEFT JOIN ({relatives}) AS r(gene_id, relatives) USING (gene_id)
        LEFT JOIN (
            SELECT gene_id, hit_gene_id, hit_label, identity FROM leakage WHERE {arm}
        ) USING (gene_id)
        LEFT JOIN ({SHOWN_AS}) USING (hit_gene_id)
        ORDER BY p.symbol, gene_id
    """)


def with_predictions(evidence: Evidence, tested: pd.DataFrame) -> pd.DataFrame:
    """Return `tested_genes` with each model's prediction, under headings that need no key."""
    headings = {"predicted_value": "predicted value"}
    if evidence.target.classes:
        headings = {"predicted": "class called", "chance": "chance that this call is right"}
    for model in evidence.main_models:
        own = _calls_of(evidence, model, tested).round({"chance": 4})
        tested = tested.assign(**{f"{model}: {h}": own[c].to_numpy() for c, h in headings.items()})
    return tested


def _calls_of(evidence: Evidence, model: str, tested: pd.DataFrame) -> pd.DataFrame:
    """Return a model's rows of `ranked_errors` in the order of `tested`, NaN where it has none."""
    calls = evidence.calls
    return calls[calls["model"] == model].set_index("gene_id").reindex(tested["gene_id"])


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

    A list has `headings` and `rows`. A row has its gene's names, its sequence and its cells. A cell
    is its text, or a list of the text and the key that sorts it. The tested genes also have each
    model's `calls`, in the rows' order, of which the page shows one model's at a time.
    """
    names = {row.gene_id: sorted(row.names) for row in evidence.query(NAMES).itertuples()}
    sequences, classes, noun = _sequences(evidence), evidence.target.classes, evidence.noun

    def row_of(gene: str, content: object) -> list[object]:
        return [names.get(gene, [gene]), sequences.get(gene, ""), content]

    outcome = ["Class called", "How sure"] if classes else ["Predicted", "Off by"]
    truth = "True class" if classes else f"True {evidence.quantity}"
    positive = evidence.study.positive if len(classes) == 2 else "that class"
    has_ids = bool(tested["symbol"].notna().any())  # else the first column shows them
    closest, first = "Closest relative in training", noun.capitalize()
    return {
        "noun": noun,
        "usual": evidence.labels.value_counts(normalize=True).to_dict() if classes else None,
        "tested": {
            "headings": [first, truth, *outcome, closest, "Fold", *(["Id"] if has_ids else [])],
            "rows": [
                row_of(row["gene_id"], _tested_cells(row, bool(classes), has_ids))
                for row in tested.to_dict("records")
            ],
            "calls": {model: _calls(evidence, model, tested) for model in evidence.main_models},
        },
        "candidates": {
            "headings": [
                *(first, "Rank", "Id", "Status", "Predicted"),
                *([f"Chance of {positive}"] if classes else []),
                closest,
            ],
            "rows": [
                row_of(row["gene_id"], _ranked_cells(row)) for row in ranked.to_dict("records")
            ],
        },
        "absent": [row_of(gene, reason) for gene, reason in _absent(evidence, tested).items()],
    }


def _sequences(evidence: Evidence) -> dict[str, str]:
    """Return each gene's sequence, or none at all if they would make the page too large."""
    table = "cds" if evidence.study.main_input == "cds" else evidence.study.retained_table.name
    rows = evidence.query(f"""
        SELECT gene_id, sequence FROM {table} UNION ALL
        SELECT gene_id, upper(sequence) FROM label_records
        WHERE sequence IS NOT NULL AND gene_id NOT IN (SELECT gene_id FROM {table})
    """)
    if rows["sequence"].str.len().sum() > MOST_LETTERS:
        return {}
    return dict(zip(rows["gene_id"], rows["sequence"], strict=True))


def _absent(evidence: Evidence, tested: pd.DataFrame) -> dict[str, str]:
    """Return by gene_id why a gene of the label files is not among the tested ones."""
    lost = evidence.query("""
        SELECT gene_id, coalesce(symbol, gene_id) AS name, reason FROM exclusions
        WHERE stage IN ('labels', 'reference', 'quality') ORDER BY ALL
    """)
    absent = {
        row["gene_id"]: f"{row['name']} was left out: {row['reason']}."
        for row in lost.to_dict("records")
    }
    untested = evidence.query("FROM retained_genes ORDER BY gene_id")
    for row in untested[~untested["gene_id"].isin(tested["gene_id"])].to_dict("records"):
        absent[row["gene_id"]] = (
            f"{_name(row)} is in the published training set, so it is not tested."
        )
    return absent


def _calls(evidence: Evidence, model: str, tested: pd.DataFrame) -> list[list[Any] | None]:
    """Return by gene the rank of its error, then the class and its chance, or value and error."""
    rows = _calls_of(evidence, model, tested)
    if evidence.target.classes:
        calls = zip(rows["predicted"], rows["chance"].round(4), strict=True)
    else:
        calls = zip(rows["predicted_value"].map(_rounded), rows["error"].map(_rounded), strict=True)
    return [
        None if pd.isna(rank) else [int(rank), *call]
        for rank, call in zip(rows["rank"], calls, strict=True)
    ]


def _tested_cells(row: dict[Any, Any], has_classes: bool, has_ids: bool) -> list[Any]:
    """Return the cells of a row of `tested_genes`. The page adds those of a model's call."""
    label = row["label"] if has_classes else _number(float(row["label"]))
    return [_name(row), label, _relative(row), row["fold"], *([row["gene_id"]] if has_ids else [])]


def _ranked_cells(row: dict[Any, Any]) -> list[Any]:
    """Return the cells of a row of `candidates`."""
    predicted = [_number(row["predicted"])] if "chance" not in row else [row["predicted"]]
    predicted += [[f"{percent(row['chance'])}%", row["chance"]]] if "chance" in row else []
    return [_name(row), row["rank"], row["gene_id"], row["status"], *predicted, _relative(row)]


def _name(row: dict[Any, Any]) -> str:
    return str(row["gene_id"] if pd.isna(row["symbol"]) else row["symbol"])


def _rounded(value: float) -> float:
    return float(f"{value:.4g}")


def _number(value: float) -> list[Any]:
    return [f"{_rounded(value):g}", value]


def _relative(row: dict[Any, Any]) -> list[Any]:
    """Return the closest training gene with its label and identity, or why there is none."""
    if pd.notna(closest := row["closest_training_gene"]):
        if pd.isna(identity := row.get("identity", float("nan"))):
            return [f"{closest} ({row['closest_label']})", 0]
        return [f"{closest} ({row['closest_label']}, {identity:.0%} identical)", round(identity, 3)]
    if relatives := row.get("relatives"):
        return [f"none: {relatives:,} relative{'s' if relatives > 1 else ''} kept apart", -1]
    return ["no relative", -2]
