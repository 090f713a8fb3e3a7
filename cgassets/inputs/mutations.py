"""Read variants that are written as mutations of a wild type, such as A23G:T45S."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from Bio.SeqUtils import seq1

from cgassets.core.alphabets import is_dna
from cgassets.inputs.sheets import Row

LETTER = r"[A-Z][a-z]{2}|[A-Z]"
SUBSTITUTION = re.compile(rf"(?P<wild>{LETTER})(?P<position>\d{{1,6}})(?P<new>{LETTER}|[=*_-])")
BASE_CHANGE = re.compile(r"(?P<position>\d{1,6})(?P<wild>[ACGTU])>(?P<new>[ACGTU])")
INDEL = re.compile(r"\w*\d\w*(?:del|ins|dup|fs)\S*|(?:del|ins)\w*\d\w*|-\d+[A-Z]+|[A-Z]\d+-")
NO_MUTATION = frozenset({"wt", "_wt", "wild type", "wild-type", "wildtype", "=", "p.=", "c.="})
NEARLY_ALL = 0.8  # of a column's cells


class Mutation(NamedTuple):
    """One letter in place of another. The position is as the file numbers it."""

    wild: str
    position: int
    new: str


class Variant(NamedTuple):
    """A row's mutations, or else why it is no plain substitution."""

    mutations: list[Mutation]
    fault: str | None = None


def parse_variant(cell: str) -> Variant | None:
    """Return what a cell such as A23G:T45S, p.Ala23Gly or c.67G>A says, or None.

    >>> parse_variant("p.Ala23Gly")
    Variant(mutations=[Mutation(wild='A', position=23, new='G')], fault=None)
    """
    if cell.lower() in NO_MUTATION:
        return Variant([])
    mutations, fault = [], None
    tokens = re.findall(r"[^\s:;,/+|\[\]()]+", re.sub(r"\b[pcng]\.", "", cell))
    for token in tokens:
        if INDEL.fullmatch(token):
            fault = "an insertion or deletion, where only substitutions are read"
        elif match := SUBSTITUTION.fullmatch(token) or BASE_CHANGE.fullmatch(token):
            wild, new = (seq1(x) if len(x) == 3 else x for x in (match["wild"], match["new"]))
            if match["new"] in ("*", "_", "Ter"):
                fault = "a stop codon, where only substitutions are read"
            else:
                mutations.append(Mutation(wild, int(match["position"]), new.replace("=", wild)))
        else:
            return None
    return Variant(mutations, fault) if tokens else None


def look_like_mutations(cells: Sequence[str]) -> bool:
    """Return whether nearly all of a column's first cells are mutations."""
    first = [cell for cell in cells[:200] if cell]
    variants = [variant for cell in first if (variant := parse_variant(cell))]
    return any(v.mutations for v in variants) and len(variants) >= NEARLY_ALL * len(first)


def are_wild_types(sequences: Sequence[str], cells: Sequence[str]) -> bool:
    """Return whether the sequences beside a column of mutations have yet to be mutated."""
    found: Counter[str] = Counter()
    for sequence, cell in zip(sequences, cells, strict=True):
        for wild, position, new in (parse_variant(cell) or Variant([])).mutations:
            letter = sequence[position - 1 : position]
            found["wild" if letter == wild else "new" if letter == new else "other"] += 1
    if 2 * found["other"] <= found.total():
        return found["wild"] > found["new"]
    # The numbering starts elsewhere. Mutated sequences would still differ as their mutations do.
    return 2 * len(set(sequences)) <= len(set(zip(sequences, cells, strict=True)))


def mutated_sequences(
    rows: Sequence[Row], heading: str, wild_types: Sequence[str], first_position: int
) -> list[tuple[str, str | None]]:
    """Return each row's sequence, or an empty one and why the row is set aside.

    `first_position` is the number that the mutations give a wild type's first letter.
    """
    variants = []
    for row in rows:
        cell = row.under(heading)
        if not (variant := parse_variant(cell) if cell else Variant([], "no mutation is named")):
            raise row.error(
                f'"{cell}" is not a mutation such as A23G, or several such as A23G:T45S. Fix the '
                "cell, or write WT for the wild type."
            )
        variants.append(variant)
    found: list[tuple[str, str | None]] = []
    for row, wild_type, (mutations, fault) in zip(rows, wild_types, variants, strict=True):
        letters = list(wild_type)
        if len({mutation.position for mutation in mutations}) < len(mutations):
            raise row.error(f'"{row.under(heading)}" changes one position twice. Fix the cell.')
        for mutation in mutations:
            if not _fits(mutation, wild_type, first_position):
                place = mutation.position - first_position
                there = wild_type[place] if 0 <= place < len(wild_type) else "no letter"
                raise row.error(
                    f'"{row.under(heading)}" starts from {mutation.wild} at position '
                    f"{mutation.position}, but the wild type has {there} there. "
                    + _advice_on_numbering(variants, wild_types, first_position)
                )
            letters[mutation.position - first_position] = mutation.new
        found.append(("", fault) if fault else ("".join(letters), None))
    return found


def _fits(mutation: Mutation, wild_type: str, first_position: int) -> bool:
    """Return whether the wild type has the letter that the mutation starts from."""
    place = mutation.position - first_position
    letter = wild_type[place] if 0 <= place < len(wild_type) else ""
    return letter == mutation.wild or ({letter, mutation.wild} == {*"TU"} and is_dna(wild_type))


def _advice_on_numbering(variants: Sequence[Variant], wild_types: Sequence[str], given: int) -> str:
    """Return the first position under which most mutations would fit, if that is another."""
    pairs = zip(variants, wild_types, strict=True)
    sites = list({(m.wild, m.position, wild) for v, wild in pairs for m in v.mutations})[:500]
    votes = Counter(
        position - place
        for letter, position, wild_type in sites
        for place, found in enumerate(wild_type)
        if found == letter
    )
    best, count = votes.most_common(1)[0] if votes else (given, 0)
    if best == given or count < NEARLY_ALL * len(sites):
        return "Fix the row, or check that this is its wild type."
    return (
        f"The mutations fit if its first letter is number {best}: put `first_position = {best}` "
        f"beside `path` (for evaluate, --first-position {best})."
    )
