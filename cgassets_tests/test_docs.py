import re
import tomllib

import pytest

from cgassets.study import Study, load_study
from cgassets_tests.manual import DOCS, ROOT, examples
from docs.generate import PAGES


@pytest.mark.parametrize("name", PAGES)
def test_the_generated_pages_are_current(name):
    assert (DOCS / name).read_text(encoding="utf-8") == PAGES[name](), "run `make docs`"


@pytest.mark.slow
@pytest.mark.usefixtures("small_trees")
def test_the_manuals_queries_answer(project):
    project.with_everything().configure(compare_with_paper=True, models={})
    project.configure(splits=project.settings["splits"] | {"subsets": ["paired"]})
    project.compute(until="set_aside_predictions.kmer6")
    for query in examples("sql"):
        assert not project.sql(query).empty, query


@pytest.mark.slow
@pytest.mark.usefixtures("small_trees")
def test_the_manuals_python_runs(project, monkeypatch, capsys):
    project.path = project.folder / "mine.toml"
    project.configure(splits=project.settings["splits"] | {"settings": ["domain"]}).compute()
    monkeypatch.chdir(project.folder)
    assert project.cli("folds", "mine", "--output", "genes.csv")[1] is None
    for program in examples("python"):
        exec(program, {})
    assert "undecided" in capsys.readouterr().out
    assert project.values("SELECT count(*) FROM leaderboard WHERE model = 'forest'") == [[1]]

    (given,) = (text for text in examples("toml") if '"predictions"' in text)
    project.configure(**tomllib.loads(given)).compute(until="answers")
    assert project.values("SELECT genes FROM answers WHERE model = 'theirs'") == [
        [len(project.genes)]
    ]


def test_the_manuals_study_files_are_valid():
    least = {"name": "mine", "labels": [{"path": "labels.tsv"}], "reference": {"kind": "ensembl"}}
    for text in examples("toml"):
        keys = least | tomllib.loads(text)
        assert Study.model_validate(keys).name == keys["name"]
    for path in DOCS.glob("results/*.toml"):
        assert load_study(path).name == path.stem


def test_the_manuals_links_lead_somewhere():
    for page in [ROOT / "README.md", *DOCS.glob("*.md")]:
        for file, section in re.findall(
            r"\]\(([\w./-]+)#?([\w-]*)\)", page.read_text(encoding="utf-8")
        ):
            assert (page.parent / file).exists(), (page, file)
            if section:
                text = (page.parent / file).read_text(encoding="utf-8")
                assert f"#-{section}\n" in text.lower().replace(" ", "-")
