"""What the report says of how leaky a published split is."""

from collections.abc import Iterator
from typing import Any

from cgassets.folds.settings import PUBLISHED
from cgassets.report.evidence import Evidence, percent


def leaks(evidence: Evidence) -> bool:
    """Return whether a test gene of the published split is known to have a relative in training."""
    return bool(_diagnostics(evidence)["crossing_edges"] or _test_genes(evidence)["related"])


def describe_leak(evidence: Evidence) -> Iterator[str]:
    """Yield how many test genes have a relative in training, and why a setting was omitted."""
    counts, arm = _test_genes(evidence), _diagnostics(evidence)
    if counts["genes"]:
        yield (
            f"Of the published split's {counts['genes']:,} test genes, {counts['identical']:,} are "
            f"identical to a training gene, and {counts['related']:,} "
            f"({percent(counts['related'] / counts['genes'])}%, those included) align with one."
        )
    else:  # nothing was aligned
        yield (
            f"The published split parts {arm['crossing_edges']:,} of the {arm['edges']:,} given "
            "pairs of homologs."
        )
    for row in evidence.query("FROM omitted_settings").itertuples():
        yield f"There are no {row.setting} folds, because {row.reason}."


def _test_genes(evidence: Evidence) -> dict[Any, Any]:
    (counts,) = evidence.query(f"""
        SELECT count(*) AS genes, count(hit_gene_id) AS related,
            count(*) FILTER (identical) AS identical
        FROM leakage WHERE setting = '{PUBLISHED}' AND subset = 'all' AND repeat = 0
    """).to_dict("records")
    return dict(counts)


def _diagnostics(evidence: Evidence) -> dict[Any, Any]:
    arms = evidence.first_repeat("split_diagnostics")
    return dict(arms[arms["setting"] == PUBLISHED].to_dict("records")[0])
