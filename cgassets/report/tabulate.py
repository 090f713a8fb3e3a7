"""The report's tables, as text. A table that the study has no rows for comes back empty."""

from collections.abc import Callable

import pandas as pd

from cgassets.report import variants
from cgassets.report.evidence import Evidence, interval, percent
from cgassets.targets.two_class_metrics import CONFUSION

SECONDARY = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Pooled balanced accuracy",
    "auroc": "Pooled AUROC",
    "mean_fold_auroc": "Mean-fold AUROC",
    "average_precision_positive": "AP, positive",
    "average_precision_negative": "AP, negative",
    "mcc": "MCC",
    "macro_f1": "Macro F1",
    "brier": "Brier",
    "calibrated_brier": "Brier, calibrated",
    "spearman": "Pooled Spearman",
    "pearson": "Pearson",
    "r2": "R²",
    "rmse": "RMSE",
    "mae": "MAE",
}
MOST_WEIGHTS = 8  # of each model
TABLES: dict[str, Callable[[Evidence], pd.DataFrame]] = {}


def _table(function: Callable[[Evidence], pd.DataFrame]) -> Callable[[Evidence], pd.DataFrame]:
    """Register a function in `TABLES`, under the name by which the page asks for its table."""
    TABLES[function.__name__] = function
    return function


_table(variants.best_tenth)


def _pivot_cells(rows: pd.DataFrame, index: list[str], columns: str, cells: object) -> pd.DataFrame:
    """Return `cells`, one per row, pivoted with rows and columns in their first order."""
    if rows.empty:
        return rows
    table = rows.assign(cell=cells).pivot_table("cell", index, columns, "first", sort=False)
    return table.reindex(columns=rows[columns].unique()).fillna("").reset_index()


def _intervals(rows: pd.DataFrame, estimate: str, write: Callable[[float], str]) -> list[str]:
    """Return each row's column `estimate` as text, with its low and high."""
    bounds = rows[[estimate, "low", "high"]].to_numpy(float)
    return [interval(value, low, high, write) for value, low, high in bounds]


def _decimals(values: pd.Series, places: int = 3) -> list[str]:
    """Return the numbers as text, with true minus signs."""
    return [f"{value:.{places}f}".replace("-", "\N{MINUS SIGN}") for value in values]


def _scores_by_setting(evidence: Evidence, rows: pd.DataFrame, index: list[str]) -> pd.DataFrame:
    """Return rows of `repeat_summary` as text, with a column per setting."""
    cells = []
    for text, sd in zip(_intervals(rows, "mean", evidence.wording.show), rows["sd"], strict=True):
        mean, space, bounds = text.partition(" ")
        spread = "" if pd.isna(sd) else f"\xa0±\xa0{evidence.wording.show(sd)}"
        cells.append(f"{mean}{spread}{space}{bounds}")
    genes = rows.groupby(index)["genes"].transform("max")  # a published split tests fewer
    table = _pivot_cells(rows.assign(genes=genes), [*index, "genes"], "setting", cells)
    # The setting that decides comes first, since a phone may show no other.
    return table.filter(
        list(dict.fromkeys([*index, evidence.main_setting, *rows["setting"], "genes"]))
    )


@_table
def cohort(evidence: Evidence) -> pd.DataFrame:
    """Return the counts of records, genes and windows at each stage."""
    of_class = "', ' || label" if evidence.target.classes else "''"
    nouns = f"{evidence.noun.capitalize()}s"
    return evidence.query(f"""
        SELECT "What", "Count" FROM (
            SELECT 1 AS part, 'Records in ' || coalesce(file, source) AS "What", records AS "Count"
                FROM label_sources
            UNION ALL SELECT 2, '{nouns} after joining records', count(*) FROM cohort
            UNION ALL SELECT 3, 'Set aside as ' || status, count(*) FROM cohort
                WHERE status <> 'eligible' GROUP BY status
            UNION ALL SELECT 4, 'Eligible' || {of_class}, count(*) FROM cohort
                WHERE status = 'eligible' GROUP BY 2
            UNION ALL SELECT 5, 'Retained' || {of_class}, count(*) FROM cohort
                JOIN retained_genes USING (gene_id) GROUP BY 2
            UNION ALL SELECT 6, 'Median length, ' || input, median(length)::BIGINT
                FROM retained_genes GROUP BY input
            UNION ALL SELECT 7, 'Windows of ' || input || ', up to ' || max_length, count(*)
                FROM windows GROUP BY input, max_length
        ) ORDER BY part, "What"
    """)


@_table
def attrition(evidence: Evidence) -> pd.DataFrame:
    """Return how many genes each stage lost, by cause."""
    return evidence.query("SELECT stage, cause, genes FROM attrition")


@_table
def scores(evidence: Evidence) -> pd.DataFrame:
    """Return each model's score on all genes."""
    return _scores_by_setting(evidence, evidence.scores.query("subset == 'all'"), ["model"])


@_table
def subsets(evidence: Evidence) -> pd.DataFrame:
    """Return each model's score when refitted on a subset."""
    return _scores_by_setting(
        evidence, evidence.scores.query("subset != 'all'"), ["subset", "model"]
    )


@_table
def answers(evidence: Evidence) -> pd.DataFrame:
    """Return the `answers` table, for every setting."""
    unrelated = evidence.in_order(evidence.query("FROM unrelated_answers"))
    unrelated["setting"] += ", no relative"
    # Dagster's UI shows this table from `answers` alone, with no genes to count.
    most = (len(evidence.labels) and variants.most_variants(evidence)) or float("inf")
    rows = pd.concat([evidence.answers, unrelated])
    return rows[["setting", "model", "answer"]].assign(
        score=[
            evidence.wording.show(score) + (" (AUROC)" if pd.notna(metric) else "")
            for score, metric in zip(rows["score"], rows["metric"], strict=True)
        ],
        rival=rows["rival"],
        its_score=rows["rival_score"].map(evidence.wording.show),
        difference=_intervals(rows, "difference", evidence.wording.show_signed),
        genes_needed=[
            "" if pd.isna(n) or int(n) > most else f"{n:,.0f}" for n in rows["genes_needed"]
        ],
    )


@_table
def leader(evidence: Evidence) -> pd.DataFrame:
    """Return the leader's verdicts against its peers: the user's other models, or the baselines.

    A model of the user's meets the baselines in `answers`, by a test made for that question.
    """
    study = evidence.study
    peers = study.own_models if evidence.leader in study.own_models else study.baselines
    own = evidence.query(f"FROM verdicts WHERE model_a = '{evidence.leader}' AND subset = 'all'")
    own = own[own["model_b"].isin(list(peers))]
    rows = evidence.in_order(own.rename(columns={"model_b": "model"}))
    cells = zip(
        _intervals(rows, "difference", evidence.wording.show_signed), rows["verdict"], strict=True
    )
    return _pivot_cells(
        rows.assign(against=rows["model"]), ["against"], "setting", list(map(" ".join, cells))
    )


@_table
def secondary(evidence: Evidence) -> pd.DataFrame:
    """Return the other metrics, by setting and model."""
    rows = evidence.metrics[evidence.metrics["metric"].isin(list(SECONDARY))].query(
        "subset == 'all'"
    )
    table = _pivot_cells(rows, ["setting", "model"], "metric", _decimals(rows["mean"]))
    return table.filter(["setting", "model", *SECONDARY]).rename(columns=SECONDARY)


@_table
def chance(evidence: Evidence) -> pd.DataFrame:
    """Return the permutation tests."""
    rows = evidence.first_repeat("permutation_tests")
    heading = "first repeat" if evidence.study.splits.repeats > 1 else "score"
    return rows[["setting", "model"]].assign(
        **{heading: rows["estimate"].map(evidence.wording.show)},
        shuffled=rows["null_mean"].map(evidence.wording.show),
        p_value=_decimals(rows["p_value"]),
        adjusted=_decimals(rows["p_adjusted"]),
        above_chance=rows["above_chance"].map({True: "yes", False: "not\xa0shown"}),
    )


@_table
def folds(evidence: Evidence) -> pd.DataFrame:
    """Return what each setting's folds keep together, and the homologs that they part."""
    rows = evidence.first_repeat("split_diagnostics")
    counts = ["components", "largest_component"]
    return rows[["setting", *counts]].assign(
        share_of_its_fold=rows["largest_share"].map(percent) + "%",
        close_pairs_across_folds=[
            f"{a:,} of {b:,}" for a, b in rows[["crossing_edges", "edges"]].to_numpy()
        ],
    )


@_table
def leakage(evidence: Evidence) -> pd.DataFrame:
    """Return each model's score on all genes, on those with a hit in training, and on the rest."""
    if (rows := evidence.by_hit).empty:
        return rows
    rows = rows.assign(part=rows["has_hit"].map({True: "with a relative", False: "without"}))
    rows = _where_parts_are_scored(rows)
    whole = evidence.scores.query("subset == 'all'").rename(columns={"mean": "estimate"})
    whole = whole[whole["setting"].isin(rows["setting"])]
    return _by_part(evidence, pd.concat([whole.assign(part="all"), rows]), ["setting", "model"])


@_table
def similarity(evidence: Evidence) -> pd.DataFrame:
    """Return each model's score by the identity of the closest hit in training."""
    rows = _where_parts_are_scored(evidence.by_identity.assign(part=evidence.by_identity["band"]))
    bands = rows.sort_values("lowest_identity", na_position="first")["band"].unique()
    table = _by_part(evidence, rows, ["setting", "model"])
    return table[["setting", "model", *bands]] if len(table) else table


def _where_parts_are_scored(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of the settings whose test genes have several parts, some with a score."""
    settings = rows.groupby("setting")
    is_scored = settings["estimate"].transform("count") > 0
    return rows[is_scored & (settings["part"].transform("nunique") > 1)]


@_table
def external(evidence: Evidence) -> pd.DataFrame:
    """Return each final model's score on the external genes."""
    rows = evidence.query(f"FROM external_summary WHERE metric = '{evidence.study.wording.column}'")
    return _by_part(evidence, evidence.in_order(rows), ["model"])


def _by_part(evidence: Evidence, rows: pd.DataFrame, index: list[str]) -> pd.DataFrame:
    """Return rows of `leakage_scores` or `external_summary` as text, with a column per part."""
    scored = zip(_intervals(rows, "estimate", evidence.wording.show), rows["genes"], strict=True)
    return _pivot_cells(
        rows, index, "part", [f"{s or 'no score'}, n\xa0=\xa0{n:,}" for s, n in scored]
    )


@_table
def cost(evidence: Evidence) -> pd.DataFrame:
    """Return each model's fits, time and memory."""
    rows = evidence.in_order(evidence.query("FROM cost"))
    return rows[["model", "device", "precision", "fits"]].assign(
        fit_seconds=_decimals(rows["fit_seconds"], 1),
        embedding_seconds=_decimals(rows["embedding_seconds"], 1),
        **{"peak GB": _decimals(rows["peak_memory_bytes"] / 1e9, 2)},
    )


@_table
def selections(evidence: Evidence) -> pd.DataFrame:
    """Return the candidate and threshold that the leader chose in each fold."""
    rows = evidence.first_repeat("fold_scores").query(f"model == '{evidence.leader}'")
    rows = evidence.in_order(rows.sort_values("fold"))
    rows["threshold"] = rows["threshold"].map("{:.6f}".format, na_action="ignore")
    shown = ["setting", "fold", "test_genes", "test_positives", "test_negatives", "candidate"]
    return rows[[*shown, "threshold"]].dropna(axis="columns")


@_table
def graphs(evidence: Evidence) -> pd.DataFrame:
    """Return the homology graph's counts at each identity threshold."""
    return evidence.query("""
        SELECT coalesce(min_identity::VARCHAR, 'given') AS identity,
            * EXCLUDE (study, min_identity, earlier_release)
        FROM homology_diagnostics ORDER BY min_identity
    """)


@_table
def pairs(evidence: Evidence) -> pd.DataFrame:
    """Return every paired difference, with its conditional interval."""
    rows = evidence.over_repeats("comparisons", ["model_a", "model_b"], counted=False)
    rows = evidence.in_order(rows)
    cells = _intervals(rows, "estimate", evidence.wording.show_signed)
    return _pivot_cells(rows, ["model_a", "model_b"], "setting", cells)


@_table
def recall(evidence: Evidence) -> pd.DataFrame:
    """Return, by class and model, the share of the class that is found in the main setting."""
    rows = evidence.query(f"""
        SELECT label AS class, model, (sum(genes) / count(DISTINCT repeat))::BIGINT AS size,
            sum(genes * (label = predicted)::INTEGER) / sum(genes) AS recall
        FROM confusion WHERE setting = '{evidence.main_setting}' AND subset = 'all'
            AND model <> 'prior'
        GROUP BY label, model ORDER BY label
    """)
    rows = evidence.in_order(rows.assign(genes=rows.groupby("class")["size"].transform("max")))
    return _pivot_cells(rows, ["class", "genes"], "model", rows["recall"].map(percent))


@_table
def classes(evidence: Evidence) -> pd.DataFrame:
    """Return each class's precision and recall, and for two classes the confusion counts."""
    rows = evidence.metrics.query("subset == 'all'")
    rows = rows[rows["metric"].str.match("precision_|recall_") | rows["metric"].isin(CONFUSION)]
    values = rows[["metric", "mean"]].to_numpy()
    cells = [f"{value:.{3 * (metric not in CONFUSION)}f}" for metric, value in values]
    return _pivot_cells(rows, ["setting", "metric"], "model", cells)


@_table
def weights(evidence: Evidence) -> pd.DataFrame:
    """Return the features that weigh most in each final model. An encoder's have no meaning."""
    rows = evidence.query(rf"""
        SELECT model, feature, class, standardized_weight FROM final_weights
        WHERE standardized_weight IS NOT NULL AND NOT regexp_full_match(feature, 'layer\d+_\d+')
        QUALIFY row_number() OVER (
            PARTITION BY model ORDER BY abs(standardized_weight) DESC, feature, class
        ) <= {MOST_WEIGHTS}
        ORDER BY abs(standardized_weight) DESC, feature, class
    """)
    is_baseline = rows["model"].isin(list(evidence.study.baselines))
    rows = pd.concat(map(evidence.in_order, (rows[~is_baseline], rows[is_baseline])))
    shown = [f"{w:+.3g}".replace("-", "\N{MINUS SIGN}") for w in rows["standardized_weight"]]
    return rows[["model", "feature", "class"]].dropna(axis="columns").assign(weight=shown)


@_table
def importance(evidence: Evidence) -> pd.DataFrame:
    """Return the features that each final model of trees gains most from."""
    rows = evidence.query(f"""
        SELECT model, feature, importance FROM final_weights WHERE importance IS NOT NULL
        QUALIFY row_number() OVER (
            PARTITION BY model ORDER BY importance DESC, feature
        ) <= {MOST_WEIGHTS}
        ORDER BY importance DESC, feature
    """)
    rows = evidence.in_order(rows)
    return rows[["model", "feature"]].assign(share=[f"{percent(s)}%" for s in rows["importance"]])


@_table
def fold_scores(evidence: Evidence) -> pd.DataFrame:
    """Return each fold's score, and their standard deviation."""
    rows = evidence.in_order(evidence.first_repeat("fold_scores").sort_values("fold"))
    named = rows.assign(fold="fold " + rows["fold"].astype(str))
    table = _pivot_cells(
        named,
        ["setting", "model"],
        "fold",
        rows[evidence.study.wording.column].map(evidence.wording.show),
    )
    spreads = evidence.first_repeat("summary").query("metric == 'fold_sd'")
    spreads = spreads[["setting", "model"]].assign(
        SD=spreads["estimate"].map(evidence.wording.show)
    )
    return table.merge(spreads, how="left").astype(object).fillna("")
