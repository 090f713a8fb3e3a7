"""The paper's own cohort, edges and folds, as far as the data at hand allows."""

import numpy as np
import pandas as pd
import pytest

from benchmarks import plain
from cgassets.core.errors import InputError
from cgassets.targets.sklearn_metrics import of_two_classes
from cgassets.targets.two_classes import TwoClasses


@pytest.mark.slow
def test_the_stand_in_gives_the_papers_windows_folds_and_class_prior_rows(project, shared):
    project.with_paper_data(shared, cds="standin/cds809.fasta")
    project.configure(synthetic=True, compare_with_paper=True).compute()
    assert project.values("SELECT count(*) FROM windows") == [[4389]]
    assert project.values("SELECT count(DISTINCT component) FROM homology_components") == [[673]]
    assert project.values("SELECT setting, crossing_edges FROM split_diagnostics") == [
        ["stratified", 165],
        ["grouped", 0],
    ]

    published = pd.read_csv(shared / "paper/splits.tsv", sep="\t")
    for (setting, fold), rows in project.sql("SELECT * FROM splits").groupby(["setting", "fold"]):
        assert list(rows["gene_id"]) == list(published["gene_id"])
        assert list(rows["component"]) == list(published["component"])
        assert list(rows["role"] == "test") == list(published[f"{setting}_outer"] == fold)
        assert list(rows["inner_fold"].fillna(-1)) == list(published[f"{setting}_inner_of_{fold}"])

    agreement = "SELECT paper_table, count(*), count_if(agrees) FROM paper_comparison WHERE {} GROUP BY 1 ORDER BY 1"
    prior = project.values(
        agreement.format("figure LIKE '% prior %' AND figure NOT LIKE '%minus%'")
    )
    assert prior == [["2", 6, 6], ["4", 10, 10], ["S1", 20, 20], ["S4", 22, 22], ["S5", 12, 12]]
    assert project.values(agreement.format("figure LIKE 'CDS %' OR figure = 'windows'")) == [
        ["1", 6, 6]
    ]
    assert project.values(
        "SELECT agrees FROM paper_comparison WHERE figure = 'grouped kmer6 auroc'"
    ) == [[False]]

    project.configure(splits={"path": shared / "paper/splits.tsv"})
    assert project.compute() == {"splits"}  # the same folds, so nothing else reruns


@pytest.mark.slow
def test_real_genes_match_plain_scikit_learn(project, shared):
    project.with_paper_data(shared, cds="real/cds134.fasta").compute(until="summary")
    assert project.values("SELECT DISTINCT genes FROM summary") == [[134]]
    sequences = project.sql("SELECT * FROM cds").set_index("gene_id")["sequence"]
    splits = dict(list(project.sql("SELECT * FROM splits").groupby(["setting", "fold"])))
    predictions = project.sql(
        "SELECT * FROM fold_predictions JOIN fold_scores USING (model, setting, fold, threshold) ORDER BY gene_id"
    )
    for model in ("length_gc", "kmer3", "kmer6"):
        features = pd.DataFrame(
            [plain.features(model, s) for s in sequences], index=sequences.index
        )
        for fold, found in predictions[predictions["model"] == model].groupby(["setting", "fold"]):
            train = splits[fold][splits[fold]["role"] == "train"]
            c, threshold, probability = plain.nested_fold(
                features.loc[train["gene_id"]].to_numpy(),
                (train["label"] == "OG").to_numpy(),
                train["inner_fold"].to_numpy(int),
                features.loc[found["gene_id"]].to_numpy(),
            )
            assert set(found["candidate"]) == {f"C={c}"}
            np.testing.assert_allclose(found["probability"], probability, atol=1e-4)
            assert list(found["predicted"] == "OG") == list(probability >= threshold)

    estimates = project.sql("SELECT * FROM summary").set_index(["model", "setting", "metric"])[
        "estimate"
    ]
    for (model, setting), rows in predictions.groupby(["model", "setting"]):
        for metric, expected in of_two_classes(TwoClasses("OG").codec.predictions(rows)).items():
            assert estimates[model, setting, metric] == pytest.approx(expected, abs=1e-12)


def test_the_paper_study_asks_for_the_exports_and_checks_them(project):
    _, error = project.cli("run", "paper")
    assert "studies/paper/cosmic.csv: no such file" in error
    for name in ("cosmic.csv", "oncokb.tsv"):
        (project.home.studies / "paper" / name).write_text("another export")
    project.path = project.home.studies / "paper.toml"
    assert len(project.plan().study.all_models) == 7
    with pytest.raises(InputError, match=r"cosmic\.csv: its SHA-256 is .* expects 5f5fbe6e"):
        project.compute()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t[1:], r"1 retained gene\(s\) have no folds, such as ncbigene:1000"),
        (
            lambda t: pd.concat([t, t[:1].assign(grouped_outer=9)]),
            "line 811: ncbigene:1000 is already on line 2",
        ),
        (lambda t: t.assign(grouped_outer=t["grouped_outer"] + 1), "line 2: grouped_outer is 5"),
        (
            lambda t: t.assign(grouped_inner_of_4=0),
            "line 2: grouped_inner_of_4 is 0, but must be -1",
        ),
        (
            lambda t: t.assign(
                **{c.replace("stratified", "grouped"): t[c] for c in t if "stratified" in c}
            ),
            "are related",
        ),
    ],
)
def test_given_folds_are_checked(project, shared, change, message):
    change(pd.read_csv(shared / "paper/splits.tsv", sep="\t")).to_csv(
        project.folder / "folds.csv", index=False
    )
    project.with_paper_data(shared, cds="real/cds134.fasta").configure(splits={"path": "folds.csv"})
    with pytest.raises(InputError, match=f"folds.csv.*{message}"):
        project.compute()
