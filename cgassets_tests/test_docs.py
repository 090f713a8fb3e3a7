import re
from pathlib import Path

import pytest

from docs.generate import PAGES

DOCS = Path(__file__).parents[1] / "docs"


@pytest.mark.parametrize("name", PAGES)
def test_the_generated_pages_are_current(name):
    assert (DOCS / name).read_text(encoding="utf-8") == PAGES[name](), "run `make docs`"


def test_the_manuals_queries_answer(project):
    project.append("labels.tsv", "ABSENT\tOG\n")
    project.configure(compare_with_paper=True).compute()
    manual = "".join(page.read_text(encoding="utf-8") for page in DOCS.glob("*.md"))
    queries = re.findall(r"```sql\n(.*?)```", manual, re.DOTALL)
    assert queries
    for query in queries:
        assert not project.sql(query).empty, query
