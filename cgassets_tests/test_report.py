import csv
import shutil
from xml.etree import ElementTree

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from cgassets.report.answer import answer
from cgassets.report.evidence import Evidence

HOSTILE = "</script><img/src=x/onerror=document.title='hacked'>"


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_the_report_opens_offline_fits_a_phone_and_keeps_text_as_text(project):
    names = {gene.symbol: gene.symbol for gene in project.genes} | {"SYN1": HOSTILE, "SYN2": "=1+1"}
    classes = {"OG": "<i>$a^$</i>", "TSG": "@b"}
    project.write_labels({names[gene.symbol]: classes[gene.label] for gene in project.genes})
    project.write(
        "cds.fasta", "".join(f">{names[gene.symbol]}\n{gene.cds}\n" for gene in project.genes)
    )
    project.configure(
        positive=classes["OG"],
        synthetic=True,
        groups={"band": "bands.tsv"},
        models={"given": {"kind": "features", "path": "leaky.tsv"}},
    )
    project.write("bands.tsv", "symbol\tband\nSYN3\tp1\nSYN4\tp1\n")
    project.write(
        "leaky.tsv",
        "symbol\t<b>pLI\n"
        + "".join(f"{names[g.symbol]}\t{int(g.label == 'OG')}\n" for g in project.genes),
    )
    project.compute(until="report")
    path = project.home.report("mine")
    ((identity,),) = project.values("SELECT DISTINCT identity FROM manifest")

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        page, fetched = browser.new_page(viewport={"width": 360, "height": 700}, offline=True), []
        page.on("request", lambda request: fetched.append(request.url))
        page.goto(path.as_uri())
        text = page.inner_text("body")
        assert text.startswith("Synthetic study")
        assert all(
            part in text for part in (HOSTILE, classes["OG"], identity, "scikit-learn 1.", "<b>pLI")
        )
        assert "given is almost never wrong" in text
        assert "The band groups gather 46 genes into 45 sets" in text
        assert page.title().startswith("mine (synthetic)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert page.evaluate("[...document.images].every(picture => picture.naturalWidth)")
        page.fill("#search", "syn12")
        expect(page.locator("#gene-rows tr td:first-child")).to_have_text(["SYN12"])
    assert [url for url in fetched if not url.startswith("data:")] == [path.as_uri()]
    assert str(project.folder) not in path.read_text()

    figures = sorted(path.with_suffix("").glob("*.svg"))
    assert {"cohort", "scores_grouped", "differences_grouped", "curves_given"} <= {
        f.stem for f in figures
    }
    assert all("synthetic" in "".join(ElementTree.parse(f).getroot().itertext()) for f in figures)
    rows = list(csv.DictReader((path.with_suffix("") / "genes.csv").read_text().splitlines()))
    assert ("'=1+1", "<i>$a^$</i>") in {(row["symbol"], row["label"]) for row in rows}

    path.unlink()
    assert project.compute(until="report") == {"report"}
    project.configure(models={}).compute(until="report")
    assert not (path.with_suffix("") / "curves_given.svg").exists()


@pytest.mark.parametrize(
    ("setting", "verdicts", "headline"),
    [
        ("grouped", ["better", "worse"], "Yes: a beats every baseline, once homologs are kept in one fold."),
        ("grouped", ["undecided", "worse"], "Undecided: no model is shown to beat"),
        ("grouped", [None, "worse"], "Yes: a beats every baseline on the same genes"),
        ("domain", ["worse", "worse"], "No: no model beats the best baseline, once all genes that align"),
        ("grouped", ["equivalent", "worse"], "No: no model beats the best baseline by more than 2.0 points"),
        ("stratified", ["better", "better"], "Yes: a and b beat every baseline, with genes split at random and relatives not kept apart."),
    ],
)  # fmt: skip
def test_the_answer_goes_no_further_than_the_verdicts_against_the_best_baseline(
    project, monkeypatch, setting, verdicts, headline
):
    monkeypatch.setattr("cgassets.report.answer.caveats", lambda evidence: [])
    models = {name: {"kind": "kmer", "k": 1} for name in "ab"}
    study = project.configure(models=models, splits={"settings": [setting]}).plan().study
    arm = {"setting": setting, "subset": "all"}
    scores = pd.DataFrame(
        {
            "model": list(study.all_models),
            **arm,
            "metric": "mean_fold_balanced_accuracy",
            "mean": 0.6,
            "genes": 9,
        }
    )
    judged = pd.DataFrame(
        {"model_a": name, "model_b": rival, **arm, "low": -0.1, "high": 0.1, "margin": 0.02, "pairs": 21}
        | ({"verdict": verdict, "difference": 0} if rival == "kmer6" else {"verdict": "better", "difference": 0.2})
        for name, verdict in zip("ab", verdicts, strict=True) for rival in study.baselines
        if verdict or rival != "kmer6"
    )  # fmt: skip
    tables = {"FROM repeat_summary": scores, "FROM verdicts": judged}
    found = answer(Evidence(study, tables.get))
    assert found.headline.startswith(headline)
    assert "for kmer6" in found.duels[1]
    judged.loc[judged["model_b"] == "best_hit", "verdict"] = "undecided"  # though it scores lower
    assert not answer(Evidence(study, tables.get)).headline.startswith("Yes")
