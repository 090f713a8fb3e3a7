"""A published split, predictions that were made elsewhere, and pinned folds."""

import io

import numpy as np
import pandas as pd
import pytest
from Bio.Seq import reverse_complement

from cgassets import api
from cgassets.core.errors import InputError
from cgassets.study.built_in.demo import make_genes

SPLIT = [{"path": f"{side}.csv", "split": side} for side in ("train", "test")]


def publish(project, train, test, **settings):
    """Each side has rows of id, sequence and label."""
    for side, rows in {"train": train, "test": test}.items():
        project.write(
            f"{side}.csv", "id,sequence,label\n" + "".join(",".join(r) + "\n" for r in rows)
        )
    del project.settings["reference"]
    return project.configure(labels=SPLIT, **settings)


@pytest.fixture
def leaky(project):
    """Half of the test genes have their family in training, and two are copies."""
    genes = make_genes(families=110, signal=0)
    rows = [(gene.symbol, gene.cds, gene.label) for gene in genes]
    tested = [row for number, row in enumerate(rows) if number >= 270 or number % 15 in (2, 6, 10)]
    train = [row for row in rows if row not in tested]
    copies = [(f"COPY{n}", *train[n][1:]) for n in (0, 1)]
    return publish(
        project, train, tested + copies, input="cds", models={"k4": {"kind": "kmer", "k": 4}}
    )


@pytest.mark.slow
def test_a_leaky_split_is_measured_and_judged_with_and_without_its_leak(leaky):
    leaky.compute(until=None)
    results = api.load(leaky.path)
    hits = results["leakage"].query("setting == 'published'")
    assert (len(hits), hits["hit_gene_id"].count(), hits["identical"].sum()) == (116, 56, 2)
    assert hits["identity"].dropna().between(0.6, 1).all() and hits["identity"].count() == 56
    assert results.sql("SELECT max(fold) FROM splits WHERE setting = 'published'").iat[0, 0] == 0

    bands = (
        results["similarity_scores"]
        .query("setting == 'published' and model == 'best_hit' and metric == 'balanced_accuracy'")
        .set_index("band")
    )
    assert bands["genes"].sum() == 116
    assert list(bands.loc[["no hit", "70-90%"], "estimate"]) == [0.5, 1]
    assert list(results["answers"]["setting"]) == ["published", "grouped"]
    assert results["unrelated_answers"]["genes"].item() == 60
    page = results.report.read_text()
    assert (
        "116 published test sequences, 56 (48%) have a relative in training, and 2 are identical"
        in page
    )
    assert "Score against similarity" in page
    assert leaky.cli("verify", "mine")[1] is None


@pytest.mark.slow
def test_variants_of_one_protein_have_a_published_split_and_no_grouped_folds(project):
    generator, wild = (
        np.random.default_rng(0),
        list("MKTAYIAKQRQISFVKSHFSRQLEERLGLIEVQAPILSRVGDGTQDNLSGAEKAVQVK"),
    )
    rows = []
    for number in range(90):
        variant = list(wild)
        variant[number % 50], variant[55] = "W", "DK"[number % 2]
        variant[generator.integers(50)] = "C"
        rows.append((f"v{number}", "".join(variant), ["OG", "TSG"][number % 2]))
    publish(project, rows[:60], rows[60:], models={"k2": {"kind": "kmer", "k": 2}})
    results = api.run(project.path)
    assert (
        set(results["summary"]["setting"])
        == set(results["final_models"]["setting"])
        == {"published"}
    )
    assert (
        "no score when close relatives are kept apart, because 90 of the 90 proteins are one family"
        in results.report.read_text()
    )
    printed, error = project.run()
    assert error is None and "though test proteins have relatives in training" in printed
    assert project.cli("verify", "mine")[1] is None
    assert results.predict("k2", "v1")["in_training"].item() == "gene"


def given(project, table, **keys):
    table.to_csv(project.folder / "theirs.csv", index=False)
    return project.configure(
        models={"theirs": {"kind": "predictions", "path": "theirs.csv", **keys}}
    )


@pytest.mark.slow
def test_predictions_for_a_published_split_match_by_id_or_sequence_and_are_not_refitted(leaky):
    test = pd.read_csv(leaky.folder / "test.csv")
    right = test.index % 5 > 0
    test["p"] = np.where((test["label"] == "OG") == right, 0.9, 0.2)
    test["predicted"] = np.where(test["p"] > 0.5, "og", "tsg")
    expected = pd.Series(right).groupby(test["label"]).mean().mean()
    for table, keys in (
        (test[["id", "p"]], {"column": "p", "threshold": 0.5}),
        (test[["sequence", "predicted"]], {}),
    ):
        given(leaky, table[::-1], **keys).compute()
        ((setting, score),) = leaky.values("SELECT setting, score FROM answers")
        assert (setting, score) == ("published", pytest.approx(expected))
    assert leaky.sql("FROM fits WHERE model = 'theirs'").empty
    leaky.compute(until=None)
    assert "its training is unknown to us" in leaky.home.report("mine").read_text()
    assert leaky.cli("verify", "mine")[1] is None
    assert "made elsewhere" in leaky.cli("predict", "mine", "--model", "theirs", "SYN1")[1]

    for table, message in (
        (test[["id", "predicted"]][1:], "1 of 116 test genes have no prediction"),
        (test[["id"]].assign(predicted="maybe"), 'line 2: "predicted" is "maybe"'),
    ):
        with pytest.raises(InputError, match=message):
            given(leaky, table).compute()


@pytest.mark.slow
def test_predictions_for_exported_folds_are_pending_once_the_folds_change(project):
    folds = pd.read_csv(io.StringIO(project.cli("folds", project.path)[0]))
    assert dict(folds[["symbol", "sequence"]].to_numpy()) == {
        g.symbol: g.cds for g in project.genes
    }
    with pytest.raises(InputError, match='no column is headed "grouped_outer"'):
        given(project, folds[["gene_id"]].assign(predicted="OG")).compute()
    given(project, folds.assign(predicted=folds["label"])).compute()
    assert project.values("SELECT setting, score FROM answers") == [["grouped", 1]]

    printed, error = project.configure(splits=project.settings["splits"] | {"seed": 7}).run()
    assert "Pending: theirs" in printed and "The folds have changed since" in error


def test_pinned_folds_survive_the_correction_of_a_label(leaky):
    folds = "SELECT * EXCLUDE (label) FROM splits ORDER BY ALL"
    assert leaky.cli("folds", leaky.path, "--output", leaky.folder / "folds.csv")[1] is None
    drawn = leaky.values(folds)
    leaky.write("train.csv", (leaky.folder / "train.csv").read_text().replace(",TSG", ",OG", 3))
    leaky.compute(until="splits")
    assert leaky.values(folds) != drawn
    leaky.configure(splits=leaky.settings["splits"] | {"path": "folds.csv"}).compute(until="splits")
    assert leaky.values(folds) == drawn


@pytest.mark.slow
def test_rna_is_grouped_on_both_strands_evaluated_and_predicted(project):
    generator, rows = np.random.default_rng(0), []
    for family in range(24):
        bases, label = "".join(generator.choice(list("ACGT"), 120)), ["OG", "TSG"][family % 2]
        relative = reverse_complement(bases[:50] + "ACGT" + bases[56:])
        rows += [(f"r{family}", bases.replace("T", "U"), label), (f"s{family}", relative, label)]
    project.write(
        "rna.fa", "".join(f">{name} label={label}\n{bases}\n" for name, bases, label in rows)
    )
    del project.settings["reference"]
    project.with_encoders("frozen").configure(labels=[{"format": "fasta", "path": "rna.fa"}])
    with pytest.raises(InputError, match='set `input = "dna"`'):
        project.compute()
    project.configure(input="dna", score_set_aside=True).compute(until=None)

    results = api.load(project.path)
    assert results["homology_components"]["component"].nunique() == 24
    assert set(results["summary"]["model"]) == {
        "prior",
        "length_gc",
        "kmer3",
        "kmer6",
        "best_hit",
        "frozen",
    }
    assert project.cli("verify", "mine")[1] is None
    project.write("new.fa", f">new\n{rows[0][1][3:]}\n")
    for model in ("best_hit", "frozen"):
        (new,) = results.predict(model, fasta=project.folder / "new.fa").itertuples()
        assert (new.in_training, new.closest_label, new.not_scored != new.not_scored) == (
            "homolog",
            "OG",
            True,
        )
    assert "not in the labels" in results.predict("kmer3", ["r1", "absent"])["not_scored"].iloc[1]
