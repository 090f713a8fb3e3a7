"""Decide which label records are one gene."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple

from scipy.cluster.hierarchy import DisjointSet

from cgassets.core.alphabets import normalize
from cgassets.inputs.names import canonical, match_key, short_hash, twins_among

Records = list[dict[str, Any]]  # rows of `label_records`, with None for a missing value
ID_KINDS = {"entrez_id": "Entrez ids", "ensembl_id": "Ensembl ids", "own_id": "ids"}
SPELLED_FREELY = ("own_id", "symbol")


class Group(NamedTuple):
    """The records of one gene."""

    records: Records
    names: list[str]  # that find this gene, as `match_key` spells them
    rival_ids: list[str]  # the ids of the other genes that have its symbol
    suffix: str = ""  # tells its `gene_id` from that of another gene with the same names


def identity_groups(records: Records, tables: Collection[str]) -> list[Group]:
    """Return the genes: records that share a name, and differ in neither sequence nor split.

    `tables` are the sources that are the user's own files.
    """
    return [part for group in _named_groups(records, tables) for part in _parts(group)]


def _parts(group: Group) -> list[Group]:
    """Part the records of one name by their sequence, and by their side of a published split."""
    if len(group.records) == 1:
        return [group]
    by_sequence = defaultdict(list)
    for record in group.records:
        by_sequence[normalize(record["sequence"] or "", "dna")].append(record)  # RNA equals DNA
    parts = [
        # An unlabelled record may lack a side, and then speaks for both.
        (side, [record for record in same if record["split"] in (side, None)])
        for same in by_sequence.values()
        for side in sorted({record["split"] for record in same} - {None}) or [None]
    ]
    if len(parts) == 1:
        return [group]
    side_tells = len({side for side, _ in parts} - {None}) == len(parts)
    groups = []
    for side, records in parts:
        sequence = normalize(records[0]["sequence"] or "", "dna")
        suffix = f"@{side if side_tells else short_hash(f'{sequence} {side}')}"
        groups.append(group._replace(records=records, suffix=suffix))
    return groups


def _named_groups(records: Records, tables: Collection[str]) -> list[Group]:
    """Join records, transitively, through a shared symbol or id. Aliases never join.

    Names join in any letter case, unless one of the sources `tables` uses two spellings for
    records that nothing else joins. The other sources list human genes, which have no such twins.
    """
    columns = defaultdict(list)
    for record in records:
        for kind in SPELLED_FREELY:
            if record[kind] and record["source"] in tables:
                columns[record["source"], kind].append(record[kind])
    suspects = set().union(*map(twins_among, columns.values()))
    groups = _join_by_names(records, suspects)
    if not suspects:
        return groups
    # Two spellings beside one id are one gene, written carelessly.
    owners = defaultdict(set)
    for number, group in enumerate(groups):
        for record in group.records:
            for kind in SPELLED_FREELY:
                if record[kind]:
                    owners[record["source"], canonical(record[kind])].add(number)
    apart = {name for (_, name), numbers in owners.items() if len(numbers) > 1}
    return _join_by_names(records, suspects & apart)


def _join_by_names(records: Records, twins: Collection[str]) -> list[Group]:
    """Group the records by their names, of which `twins` count only as they are spelled."""
    own_ids = defaultdict(set)  # of the records that have each name
    for record in records:
        for kind in SPELLED_FREELY:
            if record["own_id"] and record[kind]:
                own_ids[match_key(record[kind], twins)].add(match_key(record["own_id"], twins))

    def names_of(record: dict[str, Any]) -> list[str]:
        names = [canonical(record[kind]) for kind in ("entrez_id", "ensembl_id") if record[kind]]
        if record["own_id"]:
            names.append(match_key(record["own_id"], twins))
        if record["symbol"]:
            symbol = match_key(record["symbol"], twins)
            # An id of the user's own outranks a symbol that another such id has too.
            if not record["own_id"] or len(own_ids[symbol]) == 1:
                names.append(symbol)
        return names

    named = [names_of(record) for record in records]
    joined = DisjointSet(name for names in named for name in names)
    for first, *others in named:
        for other in others:
            joined.merge(first, other)
    members = defaultdict(list)
    for record, names in zip(records, named, strict=True):
        members[joined[names[0]]].append(record)
    groups = []
    for root, group in members.items():
        names = sorted(joined.subset(root))
        rivals = {own for name in names for own in own_ids.get(name, ())} - set(names)
        groups.append(Group(group, names, sorted(rivals)))
    return groups
