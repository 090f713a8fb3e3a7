"""The report in a browser, as a colleague who was sent the HTML alone reads it."""

import csv
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect, sync_playwright

from cgassets.study.built_in.demo import make_genes

pytestmark = [
    pytest.mark.browser,
    pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH"),
]
HOSTILE = "</script><img/src=x/onerror=document.title='hacked'>"
LONG_NAME = "a_model_whose_name_is_as_long_as_a_name_may_be"


@pytest.fixture
def opened(project):
    """A function that copies the report away from its folder, and opens it offline."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        fetched, errors = [], []

        def open_report(width):
            project.compute(until="report")
            alone = shutil.copy(project.home.report("mine"), project.folder / "alone.html")
            page = browser.new_page(viewport={"width": width, "height": 720}, offline=True)
            page.on("request", lambda request: fetched.append(request.url))
            page.on("pageerror", errors.append)
            page.goto(alone.as_uri())
            return page

        yield open_report
    assert not errors
    assert {Path(url).name for url in fetched if not url.startswith("data:")} == {"alone.html"}


def download(page, link):
    with page.expect_download() as started:
        link.click()
    return Path(started.value.path()).read_text(encoding="utf-8")


def test_it_fits_a_phone_holds_its_downloads_and_keeps_text_as_text(project, opened):
    names = {gene.symbol: gene.symbol for gene in project.genes} | {"SYN1": HOSTILE, "SYN2": "=1+1"}
    classes = {"OG": "<i>$a^$</i>", "TSG": "@b"}
    project.write_labels({names[gene.symbol]: classes[gene.label] for gene in project.genes})
    project.write("cds.fasta", "".join(f">{names[g.symbol]}\n{g.cds}\n" for g in project.genes))
    project.configure(
        positive=classes["OG"],
        synthetic=True,
        groups={"band": project.folder / "bands.tsv"},
        models={"given": {"kind": "features", "path": "leaky.tsv"}},
    )
    project.write("bands.tsv", "symbol\tband\nSYN3\tp1\nSYN4\tp1\n")
    project.write("leaky.tsv", "symbol\t<b>pLI\n" + "".join(f"{names[g.symbol]}\t{int(g.label == 'OG')}\n" for g in project.genes))  # fmt: skip
    page, path = opened(360), project.home.report("mine")
    ((identity,),) = project.values("SELECT DISTINCT identity FROM manifest")

    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    text = page.inner_text("body")
    assert text.startswith("Synthetic study")
    for part in (
        HOSTILE,
        classes["OG"],
        identity,
        "scikit-learn 1.",
        "<b>pLI",
        'band = "…/bands.tsv"',
    ):
        assert part in text
    assert "given is almost never wrong" in text
    assert "The band groups gather 46 genes into 45 sets" in text
    assert page.title().startswith("mine (synthetic)")
    assert str(project.folder) not in path.read_text()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate("[...document.images].every(picture => picture.naturalWidth)")

    # A wide table scrolls beneath its rows' names.
    table = page.locator("#genes .scroll")
    assert table.evaluate("box => (box.scrollLeft = 1000, box.scrollLeft)") > 100
    assert 0 <= table.locator("td").first.bounding_box()["x"] < 30

    rows = list(csv.DictReader(download(page, page.locator("#genes a")).splitlines()))
    assert ("'=1+1", "<i>$a^$</i>") in {(row["symbol"], row["label"]) for row in rows}
    figure = download(page, page.locator('a[download="mine_differences_grouped.svg"]'))
    words = "".join(ElementTree.fromstring(figure).itertext())
    assert all(part in words for part in ("given vs", "tested range", "synthetic"))

    figures = sorted(path.with_suffix("").glob("*.svg"))
    assert {"cohort", "scores_grouped", "curves_given"} <= {figure.stem for figure in figures}
    assert all("synthetic" in "".join(ElementTree.parse(f).getroot().itertext()) for f in figures)
    path.unlink()
    assert project.compute(until="report") == {"report"}
    project.configure(models={}).compute(until="report")
    assert not (path.with_suffix("") / "curves_given.svg").exists()


def test_the_gene_list_finds_explains_sorts_and_filters(project, opened):
    genes = make_genes(families=40)
    rows = (f"{g.symbol},{g.entrez_id},{'' if g.number in (5, 6) else g.label}\n" for g in genes if g.number != 11)  # fmt: skip
    project.write("labels.tsv", "symbol,entrez_id,label\n" + "".join(rows))
    project.write("cds.fasta", "".join(f">{g.symbol}\n{g.cds}\n" for g in genes if g.number != 7))
    project.configure(score_set_aside=True)
    page = opened(1280)
    expect(page.locator("header dd").last).to_be_in_viewport(ratio=1)
    page.click("#genes summary")
    section = page.locator("#genes")
    shown, notes = section.locator("td:first-child"), section.locator(".notes")

    def cells(column):
        return section.locator(f"td:nth-child({column})").all_inner_texts()

    section.locator(".search").fill("syn10")
    assert cells(1)[0] == "SYN10" and "SYN100" in cells(1)
    section.locator(".search").fill("SYN11")
    expect(notes).to_have_text("No gene here is called SYN11.")
    expect(section.locator(".found")).to_contain_text("with a similar name")
    section.locator(".search").fill("SYN7")
    expect(notes).to_contain_text("SYN7 was left out: not in the FASTA file")
    section.locator(".search").fill("900000012, syn3 ncbigene:900000001")
    expect(shown).to_have_text(["SYN12", "SYN3", "SYN1"])
    assert cells(4) == [
        "none: 4 relatives in its fold",
        "none: 1 relative in its fold",
        "no relative",
    ]
    ((predicted, chance),) = project.values("SELECT predicted, if(predicted = 'OG', calibrated_probability, 1 - calibrated_probability) FROM fold_predictions WHERE model = 'kmer3' AND gene_id = 'ncbigene:900000012'")  # fmt: skip
    assert cells(6)[0].removeprefix("✗ ") == f"{predicted} {chance:.0%}"

    section.locator(".search").fill("")
    expect(shown).to_have_count(100)
    section.get_by_role("button", name="Show all").click()
    section.get_by_role("button", name="Wrong").click()
    hardest = project.sql("FROM hardest_genes")
    assert cells(3) == [f"{row.wrong} of {row.predictions}" for row in hardest.itertuples()]
    section.locator(".label").select_option("TSG")
    section.locator(".only-wrong").check()
    assert set(cells(1)) == set(hardest.query("label == 'TSG' and wrong > 0")["symbol"])

    page.click("#candidates summary")
    ranked = page.locator("#candidates td:first-child").all_inner_texts()
    leader = page.inner_text("#candidates summary").split()[-1]
    assert [[gene] for gene in ranked] == project.values(f"SELECT symbol FROM set_aside_predictions WHERE model = '{leader}' ORDER BY calibrated_probability DESC")  # fmt: skip
    assert len(ranked) == 2


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext on PATH")
def test_it_prints_whole(project, opened):
    project.configure(
        models={f"{LONG_NAME}{k}": {"kind": "kmer", "k": k} for k in (1, 2)},
        splits=project.settings["splits"] | {"settings": ["stratified", "grouped"]},
    )
    page = opened(1280)
    page.pdf(path=project.folder / "report.pdf", format="A4")
    command = ["pdftotext", "-raw", project.folder / "report.pdf", "-"]
    text = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout
    text = "".join(text.split())
    # Each table's last column would be the first to be cut off.
    last = page.locator("tr > :last-child").all_text_contents()
    assert len(last) > 150
    assert [cell for cell in last if "".join(cell.split()) not in text] == []
    assert all(part in text for part in ("Secondarymetrics", "ZelunHe", f"{LONG_NAME}2vs"))
    assert page.locator("details[open]").count() == 0
