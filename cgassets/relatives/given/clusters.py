"""The clusters that MMseqs2 or CD-HIT wrote, as pairs of genes."""

import csv
import re
from collections import defaultdict
from pathlib import Path

import pandas as pd

from cgassets.errors import InputError
from cgassets.files import read_text
from cgassets.labels.names import GeneIndex, canonical
from cgassets.relatives.given.named_genes import refuse_unknown_genes

CD_HIT_HEADING = re.compile(r">Cluster \d+")
# As in "1\t318aa, >P04637... at 97.17%". The representative has a * for its identity.
CD_HIT_MEMBER = re.compile(r"\d+\s+\d+(?:aa|nt), >(?P<name>.+)\.\.\. (?:\*|at .+%)")
CD_HIT_ID_LENGTH = 19  # the characters that it keeps by default

Clusters = list[list[str]]


def cluster_pairs(
    path: Path, cohort: pd.DataFrame, retained: set[str]
) -> list[tuple[str, str]] | None:
    """Pair each retained gene with the first in its cluster, or return None for any other file.

    That is not always the representative, which the study may lack.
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
    known_as = {name: _known_part(name, index) for name in written}
    genes = {name: index.find(part) or "" for name, part in known_as.items()}
    if from_cd_hit:
        _refuse_cut_names(path, written, cohort, retained - set(genes.values()))
    refuse_unknown_genes(path, [[name] for name in known_as.values()], index, retained)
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


def _refuse_cut_names(
    path: Path, written: list[str], cohort: pd.DataFrame, missing: set[str]
) -> None:
    """Refuse a file whose longest names are the beginnings of the `missing` genes' names."""
    longest = max(map(len, written), default=0)
    if longest < CD_HIT_ID_LENGTH:
        return
    beginnings = {
        canonical(part): name
        for name in written
        if len(name) == longest
        for part in (name, name.rpartition("|")[2])
    }
    lengths = set(map(len, beginnings)) - {0}
    for gene, names in cohort.loc[cohort["gene_id"].isin(missing), ["gene_id", "names"]].to_numpy():
        wholes = map(canonical, [gene, *names])
        starts = (whole[:length] for whole in wholes for length in lengths)
        if cut := next(filter(None, map(beginnings.get, starts)), None):
            raise InputError(
                f'{path}: CD-HIT has cut the ids to {longest} characters, as in "{cut}", so the '
                f'gene "{gene}" cannot be found. Run CD-HIT again with `-d 0`, which keeps them.'
            )
