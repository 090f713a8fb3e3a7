"""The examples in the README and the docs."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"


def examples(language):
    manual = "".join(
        page.read_text(encoding="utf-8")
        for page in [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
    )
    found = re.findall(rf"```{language}\n(.*?)```", manual, re.DOTALL)
    assert found
    return found
