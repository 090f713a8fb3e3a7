import json
import re
from datetime import date

import pytest

pytestmark = pytest.mark.slow


def rows(project):
    """What `status mine` says of each step."""
    lines = project.cli("status", "mine")[0].splitlines()
    return {cells[0]: cells[1:] for cells in (re.split(" {2,}", line.strip()) for line in lines)}


def test_bare_status_gives_each_study_a_line_with_its_date_and_answer(project):
    days = [date.today()]
    project.finished().compute(until=None)
    days.append(date.today())
    answer = project.plan().task("report").published.notes["answer"]
    project.write("other.toml", project.path.read_text().replace('"mine"', '"unrun"'))
    project.cli("status", project.folder / "other.toml")

    mine, unrun = project.cli("status")[0].splitlines()
    assert mine in [f"mine   {day}  {answer}" for day in days]
    assert re.fullmatch(r"unrun  No answer yet. To compute \d+ missing: cgassets run unrun", unrun)

    path = project.home.receipt("mine", "report")  # as the last release wrote it
    path.write_text(json.dumps(json.loads(path.read_text()) | {"written": None}))
    assert project.cli("status")[0].splitlines()[0] in [f"mine   {day}  {answer}" for day in days]

    project.configure(bootstrap={"draws": 21})
    mine, _ = project.cli("status")[0].splitlines()
    assert "Its answer is outdated" in mine and answer not in mine


def test_status_of_one_study_says_why_a_step_is_outdated(project):
    project.finished()
    splits = project.settings["splits"]
    project.configure(splits=splits | {"seed": 7})
    shown = rows(project)
    assert shown["cohort"] == ["current"]
    assert shown["splits"] == ["outdated", "seed was 42 and is 7"]
    assert shown["fold_predictions/kmer3"] == ["2 outdated", "it follows splits"]

    project.compute(until="splits")
    assert rows(project)["fold_predictions/kmer3"] == ["2 outdated", "its input splits has changed"]

    path = project.home.receipt("mine", "splits")
    receipt = json.loads(path.read_text())
    project.configure(splits=splits)
    path.write_text(json.dumps(receipt | {"basis": None}))
    assert rows(project)["splits"] == ["outdated", "a setting or an input has changed"]
    path.write_text(json.dumps(receipt | {"version": 0}))
    assert rows(project)["splits"] == ["outdated", "this release computes it differently"]

    project.append("labels.tsv", "X\tOG\n")
    assert rows(project)["label_records"] == ["outdated", "labels.tsv has other content"]
