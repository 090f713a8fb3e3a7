"""The report in a browser, as a colleague who was sent the HTML alone reads it."""

import csv
import re
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect, sync_playwright

from cgassets.study.built_in.demo import make_genes
from cgassets_tests.project import Project, wait_until
from cgassets_tests.report.firefox import firefox_tab

pytestmark = pytest.mark.browser
HOSTILE = "</script><img/src=x/onerror=document.title='hacked'>"
LONG_NAME = "a_model_whose_name_is_as_long_as_a_name_may_be"
CLASSES = {"OG": "<i>$a^$</i>", "TSG": "@b"}
SOURCE = "Made up by <b>us</b>, without TP53."
GENES = make_genes(families=40)
FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
SAID = {True: "wrong", False: "right"}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """One finished study, whose report is copied away from its folder as alone.html.

    SYN5 and SYN6 have no label, SYN7 has no sequence, and SYN11 is in no table.
    """
    with pytest.MonkeyPatch.context() as monkeypatch:
        project = Project(tmp_path_factory.mktemp("page"), monkeypatch, None)
    names = {g.number: g.symbol for g in GENES} | {20: HOSTILE, 21: "=1+1"}
    rows = (f"{names[g.number]}\t{g.entrez_id}\t{'' if g.number in (5, 6) else CLASSES[g.label]}\n" for g in GENES if g.number != 11)  # fmt: skip
    project.write("labels.tsv", "symbol\tentrez_id\tlabel\n" + "".join(rows))
    project.write("cds.fasta", "".join(f">{names[g.number]}\n{g.cds}\n" for g in GENES if g.number != 7))  # fmt: skip
    project.write("bands.tsv", "symbol\tband\nSYN3\tp1\nSYN4\tp1\n")
    project.write("leaky.tsv", "symbol\t<b>pLI\n" + "".join(f"{names[g.number]}\t{int(g.label == 'OG')}\n" for g in GENES))  # fmt: skip
    project.configure(
        positive=CLASSES["OG"],
        synthetic=True,
        sources=[SOURCE],
        score_set_aside=True,
        groups={"band": project.folder / "bands.tsv"},
        models={
            "given": {"kind": "features", "path": "leaky.tsv"},
            **{f"{LONG_NAME}{k}": {"kind": "kmer", "k": k} for k in (1, 2)},
        },
    ).compute(until="report")
    shutil.copy(project.home.report("mine"), project.folder / "alone.html")
    return project


@pytest.fixture(scope="module")
def chromium():
    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])  # fmt: skip


@contextmanager
def opened(browser, study, width=1280):
    """The page, which must raise no error and fetch nothing."""
    page = browser.new_page(viewport={"width": width, "height": 720}, offline=True)
    fetched, errors = [], []
    page.on("request", lambda request: fetched.append(request.url))
    page.on("pageerror", errors.append)
    page.goto((study.folder / "alone.html").as_uri())
    yield page
    page.close()
    assert not errors
    assert {Path(url).name for url in fetched if not url.startswith(("data:", "about:"))} == {"alone.html"}  # fmt: skip


def download(page, link):
    with page.expect_download() as started:
        link.click()
    return Path(started.value.path()).read_text(encoding="utf-8")


def cells(page, column):
    return page.locator(f"#genes td:nth-child({column})").all_inner_texts()


def ranked_errors(study, model):
    return study.sql(f"FROM ranked_errors JOIN retained_genes USING (gene_id) WHERE model = '{model}' AND setting = 'grouped' ORDER BY rank")  # fmt: skip


def test_it_fits_a_phone_holds_its_downloads_and_keeps_text_as_text(study, chromium):
    ((identity,),) = study.values("SELECT DISTINCT identity FROM manifest")
    genes = len(GENES) - 4
    with opened(chromium, study, 360) as page:
        page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
        text = page.inner_text("body")
        assert text.startswith("Synthetic study")
        for part in (HOSTILE, CLASSES["OG"], identity, "scikit-learn 1.", "<b>pLI", 'band = "…/bands.tsv"', SOURCE):  # fmt: skip
            assert part in text
        assert "given is almost never wrong" in text
        assert f"The band groups gather {genes} genes into {genes - 1} sets" in text
        assert page.title().startswith("mine (synthetic)")
        assert str(study.folder) not in page.content()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert page.evaluate("[...document.images].every(picture => picture.naturalWidth)")

        # The scores that decide show without scrolling.
        deciding = page.locator("#scores + figure th").nth(1)
        box = deciding.bounding_box()
        assert deciding.inner_text() == "Close relatives apart" and box["x"] + box["width"] <= 360

        # A wide table scrolls beneath its rows' names.
        table = page.locator("#genes .scroll")
        assert table.evaluate("box => (box.scrollLeft = 1000, box.scrollLeft)") > 100
        assert 0 <= table.locator("td").first.bounding_box()["x"] < 30

        rows = list(csv.DictReader(download(page, page.locator("#genes a")).splitlines()))
        assert {row["label"] for row in rows} == {CLASSES["OG"], "'@b"}
        assert "'=1+1" in {row["symbol"] for row in rows}
        assert all(row["given: class called"] == row["label"] for row in rows)
        figure = download(page, page.locator('a[download="mine_differences_grouped.svg"]'))
        words = "".join(ElementTree.fromstring(figure).itertext())
        assert all(part in words for part in ("given vs", "possible range", "synthetic"))


def test_the_gene_list_finds_and_explains(study, chromium):
    with opened(chromium, study) as page:
        expect(page.locator("header img")).to_be_in_viewport(ratio=1)
        page.evaluate("document.querySelectorAll('.synthetic, .warning').forEach(part => part.hidden = true)")  # fmt: skip
        expect(page.locator("header dd").last).to_be_in_viewport(ratio=1)
        page.click("#genes summary")
        search, notes = page.locator("#genes .search"), page.locator("#genes .notes")
        search.fill("syn10")
        assert cells(page, 1)[0] == "SYN10" and "SYN100" in cells(page, 1)
        search.fill("SYN11")
        expect(notes).to_have_text("No gene here has the name or sequence SYN11.")
        expect(page.locator("#genes .found")).to_contain_text("match in part")
        assert SOURCE in page.inner_text("#genes")
        search.fill("SYN7")
        expect(notes).to_contain_text("SYN7 was left out: not in the FASTA file")
        assert SOURCE not in page.inner_text("#genes")
        for typed in (GENES[0].cds.lower(), GENES[0].cds[30:70].replace("T", "U")):
            search.fill(typed)
            assert cells(page, 1) == ["SYN1"]

        search.fill("900000012, syn3 ncbigene:900000001")
        assert cells(page, 1) == ["SYN12", "SYN3", "SYN1"]
        assert cells(page, 5) == ["none: 4 relatives kept apart", "none: 1 relative kept apart", "no relative"]  # fmt: skip
        page.select_option("#genes .model", "kmer3")
        ((label, predicted, chance),) = study.values(f"SELECT label, predicted, if(predicted = '{CLASSES['OG']}', calibrated_probability, 1 - calibrated_probability) FROM fold_predictions WHERE model = 'kmer3' AND setting = 'grouped' AND gene_id = 'ncbigene:900000012'")  # fmt: skip
        assert cells(page, 3)[0] == f"{predicted} ({SAID[predicted != label]})"
        assert cells(page, 4)[0].startswith(f"{chance:.0%}, ")

        # After going back, the controls and the rows are as they were.
        shown = cells(page, 1), cells(page, 4)
        page.goto("about:blank")
        page.evaluate("history.back()")
        expect(page.locator("#genes td:first-child")).to_have_text(shown[0])
        assert (cells(page, 1), cells(page, 4)) == shown


def test_the_gene_list_ranks_one_models_errors_sorts_and_filters(study, chromium):
    with opened(chromium, study) as page:
        page.click("#genes summary")
        assert len(cells(page, 1)) == 100
        page.get_by_role("button", name="Show all").click()
        page.select_option("#genes .model", "length_gc")
        errors = ranked_errors(study, "length_gc")
        wrong = errors[errors["predicted"] != errors["label"]]
        assert list(wrong["rank"]) == list(range(1, len(wrong) + 1))
        assert len(wrong) > 10 and wrong["chance"].is_monotonic_decreasing
        assert cells(page, 1) == list(errors["symbol"])

        page.get_by_role("button", name="How sure").click()
        chances = [int(cell.partition("%")[0]) for cell in cells(page, 4)]
        assert chances == sorted(chances, reverse=True)
        page.select_option("#genes .label", CLASSES["TSG"])
        page.check("#genes .only-wrong")
        assert set(cells(page, 1)) == set(wrong.loc[wrong["label"] == CLASSES["TSG"], "symbol"])

        page.click("#candidates summary")
        ranked = page.locator("#candidates td:first-child").all_inner_texts()
        leader = page.inner_text("#candidates summary").split()[-1]
        assert [[gene] for gene in ranked] == study.values(f"SELECT symbol FROM set_aside_predictions WHERE model = '{leader}' ORDER BY calibrated_probability DESC, gene_id")  # fmt: skip
        assert len(ranked) == 2


@pytest.mark.skipif(not FIREFOX, reason="needs firefox-esr or firefox on PATH")
def test_in_firefox_it_fits_a_phone_and_keeps_its_filter_after_going_back(study, tmp_path):
    names = "[...document.querySelectorAll('#genes td:first-child')].map(cell => cell.textContent)"
    errors = ranked_errors(study, "length_gc")
    wrong = list(errors.loc[errors["is_wrong"].astype(bool), "symbol"])
    with firefox_tab(FIREFOX, tmp_path / "profile") as tab:
        tab.do("setViewport", viewport={"width": 360, "height": 720})
        tab.do("navigate", url=(study.folder / "alone.html").as_uri(), wait="complete")
        tab.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
        assert tab.evaluate("document.title").startswith("mine (synthetic)")
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360
        assert tab.evaluate("[...document.images].every(picture => picture.naturalWidth)")
        assert len(tab.evaluate(names)) == 100

        tab.evaluate("document.querySelector('#genes .model').value = 'length_gc'")
        tab.evaluate("document.querySelector('#genes .only-wrong').click()")
        assert tab.evaluate(names) == wrong
        tab.evaluate("addEventListener('unload', () => {})")  # so that it is loaded anew
        tab.do("navigate", url="about:blank", wait="complete")
        tab.do("traverseHistory", delta=-1)
        wait_until(lambda: tab.evaluate(names) == wrong, seconds=30)
        assert not tab.errors


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext on PATH")
def test_it_prints_whole_with_headings_on_every_page(study, chromium):
    with opened(chromium, study) as page:
        page.evaluate("addEventListener('beforeprint', () => window.zooms = [...document.querySelectorAll('table')].map(table => Number(table.style.zoom)))")  # fmt: skip
        page.pdf(path=study.folder / "report.pdf", format="A4")
        last = page.locator("tr > :last-child:not(:has(button))").all_text_contents()
        assert page.locator("details[open]").count() == 0
        assert min(page.evaluate("zooms")) > 0.8  # of 8 pt
    command = ["pdftotext", "-raw", study.folder / "report.pdf", "-"]
    text = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout
    sheets = ["".join(sheet.split()) for sheet in text.split("\f")]
    text = "".join(sheets)
    # Each table's last column would be the first to be cut off.
    assert len(last) > 150
    assert [cell for cell in last if "".join(cell.split()) not in text] == []
    assert all(part in text for part in ("Secondarymetrics", "HeZ", f"{LONG_NAME}2vs"))
    of_genes = [sheet for sheet in sheets if re.search(r"\((right|wrong)\)", sheet)]
    assert len(of_genes) > 1 and all("Classcalled" in sheet for sheet in of_genes)


def test_its_figures_are_files_too_which_go_when_their_model_does(study, project):
    shutil.copytree(study.folder, project.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.link"))  # fmt: skip
    project.configure(**study.settings)
    path = project.home.report("mine")
    figures = sorted(path.with_suffix("").glob("*.svg"))
    assert {"answer", "cohort", "scores_grouped", "curves_given"} <= {f.stem for f in figures}
    assert all("synthetic" in "".join(ElementTree.parse(f).getroot().itertext()) for f in figures)
    path.unlink()
    assert [task.id for task in project.plan().due(study.settings["models"])] == ["report"]
    project.configure(models={}).compute(until="report")
    assert path.exists() and not (path.with_suffix("") / "curves_given.svg").exists()
