import io
import re

import numpy as np
import pandas as pd
import pytest
from Bio.Seq import translate

from benchmarks import plain
from cgassets import api
from cgassets.core.errors import InputError
from cgassets.study.built_in.demo import make_genes


def test_a_final_model_is_a_plain_fit_on_the_whole_cohort_and_says_what_it_saw(project):
    relative, (stranger,) = project.genes.pop(-2), make_genes(families=1, seed=1)
    project.write_labels({gene.symbol: gene.label for gene in project.genes})
    project.append("cds.fasta", f">NEW\n{stranger.cds}\n>=BAD\nATGA\n")

    def predict(*arguments):
        return project.cli("predict", project.path, "--model", "kmer3", *arguments)

    assert "kmer3 is not up to date. First: cgassets run mine" in predict("SYN1")[1]
    project.compute()
    names = ["syn1", relative.symbol, "NEW", "=BAD", "NOPE", "SYN1"]
    rows = pd.read_csv(io.StringIO(predict(*names, "--csv")[0]))
    assert list(rows["name"]) == [name.replace("=", "'=") for name in names]
    assert list(rows["in_training"]) == ["gene", "homolog", "no", "unknown", "unknown", "gene"]
    assert list(rows["not_scored"].dropna()) == [
        "length 4 is not divisible by three",
        "not in the FASTA file",
    ]

    train = project.sql(
        "FROM final_inner_predictions JOIN cds USING (gene_id) WHERE model = 'kmer3'"
    )
    new = [project.genes[0].cds, relative.cds, stranger.cds]
    known, asked = (
        np.array([plain.features("kmer3", s) for s in some]) for some in (train["sequence"], new)
    )
    _, threshold, expected = plain.nested_fold(
        known, (train["label"] == "OG").to_numpy(), train["inner_fold"].to_numpy(), asked
    )
    assert len(train) == len(project.genes)
    np.testing.assert_allclose(rows["probability"][:3], expected, atol=1e-4)
    assert list(rows["predicted"][:3] == "OG") == list(expected >= threshold)

    project.write("new.fa", "".join(f">q{number}\n{cds}\n" for number, cds in enumerate(new)))
    printed = predict("--fasta", project.folder / "new.fa")[0]
    ((score,),) = project.values("SELECT balanced_accuracy FROM leaderboard WHERE model = 'kmer3'")
    for line, row in zip(printed.splitlines()[1:4], rows[:3].itertuples(), strict=True):
        _, called, chance, seen, *_ = re.split(r"\s{3,}", line)
        own = row.calibrated_probability if called == "OG" else 1 - row.calibrated_probability
        usual = (train["label"] == called).mean()
        assert (called, seen) == (row.predicted, row.in_training)
        rises = f"{own:.0%}, up from {usual:.0%}"
        close = f"too close to call: {own:.0%}, against {usual:.0%}"
        assert chance == (rises if round(own, 2) > round(usual, 2) else close)
    assert f"balanced accuracy of {score:.1%}" in printed
    assert printed.count("hypothesis") == 1

    project.write("new.fa", f">p\n{translate(relative.cds)}\n")
    assert (
        "these are proteins, but kmer3 reads DNA"
        in predict("--fasta", project.folder / "new.fa")[1]
    )
    assert list(
        api.load("mine").predict("best_hit", fasta=project.folder / "new.fa")["predicted"]
    ) == [relative.label]
    project.write("new.fa", ">tiny\nATGAAATAA\n")
    assert "Doubtful: tiny is shorter" in predict("--fasta", project.folder / "new.fa")[0]
    assert "No gene could be scored" in predict("NOPE")[1]
    project.write("new.fa", f">mrna\nGCCTAAGCC{relative.cds}GCCTGAGCC\n")
    assert "look like mRNAs" in predict("--fasta", project.folder / "new.fa")[1]


@pytest.mark.slow
@pytest.mark.usefixtures("small_trees")
def test_every_kind_of_model_scores_a_gene_alike_by_asset_and_on_request(project):
    project.with_everything().compute(until=None)
    results = api.load("mine")
    stored = pd.concat([results["set_aside_predictions"], results["external_predictions"]])
    assert set(results["set_aside_predictions"]["model"]) == set(project.plan().study.all_models)
    for model in (
        "prior",
        "kmer6",
        "one_hot",
        "kernel",
        "trees",
        "best_hit",
        "blend",
        "frozen",
        "finetuned",
        "table",
        "stack",
    ):
        own = stored[stored["model"] == model]
        asked = results.predict(model, own["symbol"])
        columns = ["probability", "calibrated_probability"]
        np.testing.assert_allclose(asked[columns], own[columns], atol=1e-5)
    assert (
        results.predict("table", "unmapped")[["probability", "in_training"]].notna().all(axis=None)
    )
    assert results.predict("frozen", "SYN2")["in_training"].item() == "gene"
    assert results.sql("SELECT embedding_seconds > 0 FROM cost WHERE model = 'frozen'").iat[0, 0]
    written = {
        file.suffix
        for folder in ("models", "tables")
        for file in (project.home.root / folder).rglob("*.*")
        if ".copy" not in str(file)  # the user's own files
    }
    assert written == {".safetensors", ".parquet"}

    project.home.final_weights("mine", "finetuned").write_bytes(b"damaged")
    assert project.plan().pending_models == ["finetuned", "stack"]
    with pytest.raises(InputError, match="finetuned is not up to date"):
        results.predict("finetuned", "SYN1")


def test_a_copy_is_no_external_gene_and_an_unreadable_one_stops_nothing(project):
    new = [gene.cds for gene in make_genes(families=3, seed=1)[:3]]
    external = {
        "COPY": project.genes[0].cds,
        "ODD": new[0].replace("A", "N", 1),
        "A": new[1],
        "B": new[2],
    }
    project.append("cds.fasta", "".join(f">{name}\n{cds}\n" for name, cds in external.items()))
    project.write("other.csv", "symbol,label\nCOPY,TSG\nODD,OG\nA,OG\nB,TSG\n")
    project.with_encoders("frozen").configure(
        quality={"max_ambiguous_fraction": 0.01}, external={"labels": [{"path": "other.csv"}]}
    )
    project.compute()
    scored = dict(
        project.values(
            "SELECT model, string_agg(symbol ORDER BY symbol) FROM external_predictions GROUP BY model"
        )
    )
    assert (scored["kmer3"], scored["frozen"]) == ("A,B,ODD", "A,B")
    asked = api.load("mine").predict("frozen", ["COPY", "ODD"])
    assert asked["in_training"][0] == "gene"
    assert "frozen cannot read it" in asked["not_scored"][1]


def test_a_twin_in_the_reference_is_not_the_training_gene(project):
    (stranger,) = make_genes(families=1, seed=1)
    project.append("cds.fasta", f">syn1\n{stranger.cds}\n>new\n{stranger.cds}\n>NEW\nATGA\n")
    project.compute()
    names = ["SYN1", "syn1", "syn2", "new", "NEW"]
    printed, _ = project.cli("predict", project.path, "--model", "kmer3", *names, "--csv")
    rows = pd.read_csv(io.StringIO(printed))
    assert list(rows["gene_id"]) == ["symbol:SYN1", "syn1", "symbol:SYN2", "new", "NEW"]
    assert list(rows["in_training"]) == ["gene", "no", "gene", "no", "unknown"]
