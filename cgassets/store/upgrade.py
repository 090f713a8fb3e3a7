"""Open a home, and migrate one that an earlier release wrote. No table is rewritten."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

from cgassets.core.files import write_text
from cgassets.store.home import Home
from cgassets.store.links import Link
from cgassets.store.receipts import FORMAT_VERSION, require_known_format

# Format 1 recorded no step's version. These were at 2, and all others at 1.
FORMAT_1_STEPS_AT_2 = (
    "label_records", "splits", "tokens", "embeddings", "fold_predictions", "summary",
    "paper_comparison",
)  # fmt: skip


def open_home(folder: str | os.PathLike[str] | None = None) -> Home:
    """Return the home in `folder`, by default where the environment says, in today's format."""
    home = Home(Path(folder or os.environ.get("CGASSETS_HOME") or "data").expanduser().resolve())
    if _format_of(home) < FORMAT_VERSION:
        home.require_writable("migrate it from an earlier release")
        with home.lock("_upgrade"):
            if _format_of(home) == 1:
                _from_format_1(home)
            write_text(home.format_file, str(FORMAT_VERSION))
    return home


def _format_of(home: Home) -> int:
    if not home.format_file.exists():
        return 1 if home.studies.exists() else FORMAT_VERSION
    found = int(home.format_file.read_text())
    require_known_format(home.root, found)
    return found


def _from_format_1(home: Home) -> None:
    """Each part can be done twice, so a kill halfway loses nothing."""
    for name in home.study_names():
        link = home.link(name)
        if link.exists() and not (target := link.read_text(encoding="utf-8")).startswith("{"):
            Link.to(Path(target), _former_root(home), None).write(link)
    for listing in home.current.glob("*.txt"):
        for receipt in home.receipts(listing.stem).glob("*.json"):
            _add_version(home, listing.stem, receipt)


def _add_version(home: Home, study: str, path: Path) -> None:
    with suppress(ValueError, LookupError):  # a damaged receipt counts as missing, as it did
        receipt = json.loads(path.read_bytes())
        if "version" not in receipt:
            home.earlier_release_mark(study).touch()  # even if the study no longer loads
            main_table, *_ = receipt["artifacts"]
            receipt |= {"format": 2, "version": 2 if main_table in FORMAT_1_STEPS_AT_2 else 1}
            write_text(path, json.dumps(receipt, indent=1))


def _former_root(home: Home) -> Path:
    """Return where the home was at its last command. Only the views in its database say so."""
    import duckdb

    with suppress(duckdb.Error), duckdb.connect(home.database, read_only=True) as database:
        for (view,) in database.sql("SELECT sql FROM duckdb_views()").fetchall():
            if found := re.search(r"read_text\('(.*)/current/\*\.txt'\)", view):
                return Path(re.sub(r"\[(.)\]", r"\1", found[1].replace("''", "'")))
    return home.root
