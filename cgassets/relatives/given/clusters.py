"""The clusters that MMseqs2 or CD-HIT wrote, as pairs of genes."""

import csv
import re
from collections import defaultdict
from pathlib import Path

import pandas as pd

from cgassets.core.errors import InputError
from cgassets.core.files import read_text
from cgassets.inputs.names import GeneIndex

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
    if path.suffix.lower().startswith(".xls"):
        return None
    lines = [line.strip() for line in read_text(path).splitlines()]
    from_cd_hit = any(map(CD_HIT_HEADING.fullmatch, lines))
    clusters = _cd_hit_clusters(path, lines) if from_cd_hit else _mmseqs_clusters(lines)
    if not clusters:
        return None
    written = [name for cluster in clusters for name in cluster]
    index = GeneIndex(cohort, written)
    by_field = _genes_by_field(cohort)
    known_as = {name: _known_part(name, index) for name in written}
    genes = {name: index.find(part) or by_field.get(part, "") for name, part in known_as.items()}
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


def _known_part(name: str, index: GeneIndex) -> str:
    """Return the name or, if only that is known, a field of it, as in sp|P04637|P53_HUMAN."""
    fields = [field for field in name.split("|") if not field.isdigit()]  # a number may be a length
    return next(filter(index.find, [name, *fields]), name)


def _genes_by_field(cohort: pd.DataFrame) -> dict[str, str]:
    """Return the genes by each field that is in one gene's id alone.

    MMseqs2 cuts an id such as sp|P04637|P53_HUMAN to one of its fields, and at the first space.
    """
    owners = defaultdict(set)
    for gene in cohort["gene_id"]:
        for field in re.split(r"[|\s]", gene):
            owners[field].add(gene)
    return {field: min(genes) for field, genes in owners.items() if len(genes) == 1}
