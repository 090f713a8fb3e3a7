"""Name the rows that have no id. A name follows from the row itself, and never from its line."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from cgassets.inputs.labels.records import Record
from cgassets.inputs.names import name_of_sequence, short_hash


def name_rows(records: Iterable[Record]) -> None:
    """Give each record without an id the name of its sequence.

    Rows that share a sequence stay apart, since their labels may differ. Each gets a suffix: its
    side of a published split if that tells them apart, and else a hash of its side and label.
    """
    by_name = defaultdict(list)
    for record in records:
        if record.own_id is None:
            by_name[name_of_sequence(record.sequence or "")].append(record)
    for name, same in by_name.items():
        side_tells = len({record.split for record in same} - {None}) == len(same)
        copies: Counter[str] = Counter()
        for record in same:
            facts = f"{record.split} {record.role.label} {record.symbol} {record.fault}"
            suffix = str(record.split) if side_tells else short_hash(facts)
            copies[suffix] += 1  # rows alike in all of this can stand in for each other
            number = f".{copies[suffix]}" if copies[suffix] > 1 else ""
            record.own_id = f"{name}@{suffix}{number}" if len(same) > 1 else name
