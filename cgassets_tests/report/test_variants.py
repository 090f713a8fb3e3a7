"""What the report adds for a scan."""

import pytest

from cgassets import api
from cgassets.report.advice import next_step
from cgassets.report.evidence import Evidence
from cgassets.report.variants import effects_by_position, most_variants
from cgassets_tests.folds.scans import make_scan, study_of


@pytest.mark.slow
def test_a_scans_report_has_its_positions_its_best_tenth_and_no_impossible_advice(project):
    _, scan = make_scan(length=12, per_position=18)
    study_of(project, scan, models={"pairs": {"kind": "kmer", "k": 2}}).compute(until=None)
    results = api.load(project.path)
    evidence = Evidence(results._study, results.sql)

    measured = effects_by_position(evidence, "pairs").groupby("position")["measured"].mean()
    assert list(measured) == pytest.approx(list(scan.groupby("position")["label"].mean()))
    folds = results["fold_predictions"].query("model == 'pairs' and setting == 'stratified'")
    found = sum(
        len({*rows.nlargest(8, "value").index} & {*rows.nlargest(8, "predicted_value").index})
        for _, rows in folds.groupby("fold")  # of 72 variants each
    )
    tenth = results["best_tenth"].set_index(["model", "setting"]).loc["pairs", "stratified"]
    assert (tenth["best"], tenth["found"]) == (24, found)
    page = results.report.read_text()
    assert "Effects by position" in page and f"{found} of 24" in page and "We aligned" not in page

    assert most_variants(evidence) == 12 * 19
    open_answer = evidence.ranked_answers.assign(answer="undecided", reason=None, rival="best_hit")
    evidence.scores_in = lambda setting: evidence.scores.drop_duplicates("model").assign(
        low=0.5, mean=0.6
    )
    evidence.ranked_answers = open_answer.assign(genes_needed=220)
    assert "About 220 variants" in next_step(evidence)
    evidence.ranked_answers = open_answer.assign(genes_needed=230)
    assert "Only 228 variants like these can exist" in next_step(evidence)
