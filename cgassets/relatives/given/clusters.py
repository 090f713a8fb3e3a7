"""The clusters that MMseqs2 or CD-HIT wrote, as pairs of genes."""

import csv
import re
from collections import defaultdict
from pathlib import Path

import pandas as pd

from cgassets.core.errors import InputError
from cgassets.core.files import read_text
from cgassets.inputs.grids import JSON, PARQUET, WORKBOOKS, format_suffix
from cgassets.inputs.keyed import GeneFinder

CD_HIT_HEADING = re.compile(r">Cluster \d+")
# As in "1\t318aa, >P04637... at 97.17%". The representative has a * for its identity.
CD_HIT_MEMBER = re.compile(r"\d+\s+\d+(?:aa|nt), >(?P<name>.+)\.\.\. (?:\*|at .+%)")

Clusters = list[list[str]]


def cluster_pairs(
    path: Path, cohort: pd.DataFrame, retained: set[str]
) -> list[tuple[str, str]] | None:
    """Pair each retained gene with the first in its cluster, or return None for any other file.

    That is not always the representative, which the study may lack. Both programs list every
    sequence, so a file that lacks a retained gene is refused.
    """
    if format_suffix(path) in (*WORKBOOKS, *PARQUET, *JSON):
        return None
    lines = [line.strip() for line in read_text(path).splitlines()]
    from_cd_hit = any(map(CD_HIT_HEADING.fullmatch, lines))
    clusters = _cd_hit_clusters(path, lines) if from_cd_hit else _mmseqs_clusters(lines)
    if not clusters:
        return None
    written = [name for cluster in clusters for name in cluster]
    finder = GeneFinder(cohort, written)
    genes = {name: finder.find(name) or "" for name in written}
    if missing := retained - set(genes.values()):
        cause = "Cluster the very sequences of the study, under the ids that the labels use."
        if from_cd_hit:
            cause += " Run CD-HIT with `-d 0 -l 4`, or it cuts long ids and omits short sequences."
        raise InputError(
            f"{path}: {len(missing):,} of the study's {len(retained):,} genes are in no cluster, "
            f'such as "{min(missing)}", so their relatives are unknown. The file has ids such as '
            f'"{written[0]}". {cause}'
        )
    members = ([genes[name] for name in names if genes[name] in retained] for names in clusters)
    return [(cluster[0], gene) for cluster in members for gene in cluster]


def _mmseqs_clusters(lines: list[str]) -> Clusters:
    """Return the clusters, if each line is a representative and a member, and otherwise none.

    MMseqs2 lists a representative as its own member, which tells its file from a list of edges.
    """
    for separator in "\t,;":
        rows = csv.reader(lines, delimiter=separator)
        try:
            pairs = [cells for row in rows if (cells := [c.strip() for c in row if c.strip()])]
        except csv.Error:
            continue
        if any(len(pair) != 2 for pair in pairs):
            continue
        members = defaultdict(list)
        for representative, member in pairs:
            members[representative].append(member)
        if all(representative in names for representative, names in members.items()):
            return list(members.values())
    return []


def _cd_hit_clusters(path: Path, lines: list[str]) -> Clusters:
    """Return the names in each cluster of a .clstr file."""
    clusters: Clusters = []
    for number, line in enumerate(lines, 1):
        if CD_HIT_HEADING.fullmatch(line):
            clusters.append([])
        elif clusters and (member := CD_HIT_MEMBER.fullmatch(line)):
            clusters[-1].append(member["name"])
        elif line:
            raise InputError(
                f'{path}, line {number}: "{line[:60]}" is neither a ">Cluster" heading nor a '
                "member below one. Give the whole .clstr file, as CD-HIT wrote it."
            )
    return clusters
