"""Mark a report that no longer follows from its study, in the file itself."""

import re
from pathlib import Path

from cgassets.core.files import write_text

BANNER = re.compile(r'<p id="stale".*?</p>')
LOOK = "margin:0 0 1rem;padding:0.6rem 0.9rem;border:2px solid #b00020;background:#fdecee"
OUTDATED = (
    "<b>This report is outdated.</b> The study or its files have changed since it was written, so "
    "its answer may no longer hold."
)
EARLIER_RELEASE = "<b>This report is from an earlier release,</b> and its answer may have changed."


def set_banner(report: Path, message: str | None) -> bool:
    """Put `message` at the top of the report, or restore its bytes. Return whether it changed."""
    if not report.is_file():
        return False
    before = report.read_text(encoding="utf-8", errors="replace")
    banner = f'<p id="stale" role="alert" style="{LOOK}">{message} Run the study again.</p>'
    after = BANNER.sub("", before, count=1)
    if message:
        after = after.replace("<body>", f"<body>{banner}", 1)
    if after != before:
        write_text(report, after)
    return after != before
