"""The ways in which a file can name a gene."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence

import pandas as pd

from cgassets.core.alphabets import normalize
from cgassets.core.files import text_sha256

ENTREZ = re.compile(r"(?:ncbigene:|geneid:|entrez:)?\s*0*([1-9]\d*)(?:[.,]0{1,2})?", re.IGNORECASE)
ENSEMBL = re.compile(r"(?:ensembl:)?(ENS[A-Z]*G\d+)(?:\.\d+)?", re.IGNORECASE)
MONTH = r"(?:jan|feb|mar|mär|mrz|apr|may|jun|jul|aug|sep|sept|oct|okt|nov|dec|dez)\.?"
# SEPT5 or MARCH1 after a spreadsheet: 5-Sep, Sep-05, 2024-09-05, 9/5/2024, or the serial 45540.
DATE = re.compile(
    rf"\d{{1,2}}[-. /]+{MONTH}(?:[-. /]+\d{{2,4}})?|{MONTH}[-. /]+\d{{1,4}}"
    r"|\d{1,4}[-./]\d{1,2}[-./]\d{1,4}(?:[ T][\d:]+)?|[2-6]\d{4}",
    re.IGNORECASE,
)
BLANK = frozenset({"", "-", ".", "na", "n/a", "#n/a", "nan", "null", "none"})
FLY_GENES_LIKE_BLANKS = frozenset({"nan", "na"})  # nanchung and narrow abdomen
WORM_GENE = re.compile(r"[a-z]{3,4}-[1-9][\d.]*")  # as unc-54 is, and sep-1, oct-2 and apr-1
LONGEST_NAME = 30  # letters of a sequence that is its own name
EXACT = "exact:"  # marks a name that matches only as it is spelled


def short_hash(text: str) -> str:
    """Return six characters that tell this text from a few others."""
    return text_sha256(text)[:6]


def name_of_sequence(sequence: str) -> str:
    """Return the name of a row without an id: a short sequence itself, or else a hash of it.

    >>> name_of_sequence("gigkflk")
    'GIGKFLK'
    """
    letters = normalize(sequence, "protein")
    if len(letters) <= LONGEST_NAME and letters.isascii() and letters.isalpha():
        return letters
    return f"seq_{text_sha256(normalize(sequence, 'dna'))[:14]}"


def entrez_id(text: str) -> str | None:
    """Return the Entrez id that `text` is, without prefix or leading zeros, or None."""
    match = ENTREZ.fullmatch(text)
    return match[1] if match else None


def ensembl_id(text: str) -> str | None:
    """Return the Ensembl gene id that `text` is, without prefix or version, or None."""
    match = ENSEMBL.fullmatch(text)
    return match[1].upper() if match else None


def preferred_id(
    entrez: str | None, ensembl: str | None, own: str | None, symbol: str | None
) -> str | None:
    """Return a gene's `gene_id`, from the first of these names that it has."""
    if entrez:
        return f"ncbigene:{entrez}"
    if ensembl:
        return f"ensembl:{ensembl}"
    return own or (f"symbol:{symbol.upper()}" if symbol else None)


def canonical(name: str) -> str:
    """Return the one spelling that all the spellings of an id or a symbol share."""
    name = name.removeprefix(EXACT)
    stable_id = preferred_id(entrez_id(name), ensembl_id(name), None, None)
    return stable_id or name.upper().removeprefix("SYMBOL:")


def spelling(name: str) -> str | None:
    """Return the name with its letter case and leading zeros, or None if those cannot matter.

    They cannot in an Ensembl id, or after a prefix such as `ncbigene:`.
    """
    name = name.removeprefix(EXACT)
    if entrez_id(name):
        return re.split("[.,]", name)[0] if name[0].isdigit() else None
    return None if ensembl_id(name) or name.lower().startswith("symbol:") else name


def twins_among(names: Iterable[str]) -> set[str]:
    """Return the canonical names that are spelled in several ways, as abx4 and ABX4, or 007 and 7.

    Where one file does that, each spelling is a gene of its own.
    """
    spellings = defaultdict(set)
    for name in set(names):
        if spelled := spelling(name):
            spellings[canonical(name)].add(spelled)
    return {name for name, found in spellings.items() if len(found) > 1}


def genes_in_disguise(rows: Sequence[Collection[str]]) -> set[str]:
    """Return the names that look like a date or a blank, but that their file shows to be genes.

    `rows` has the names in each row. sep-1 is a gene among other worm genes. nan is one if a single
    row has it, and that row has no other name or one of FlyBase's.
    """
    counts = Counter(name for row in rows for name in set(row))
    worms = {name for name in counts if WORM_GENE.fullmatch(name)}
    dates = {name for name in worms if DATE.fullmatch(name)}
    of_worms = 10 * len(worms - dates) >= len(rows) or any(n.startswith("WBGene") for n in counts)
    genes = dates if of_worms else set()
    for row in rows:
        for name in FLY_GENES_LIKE_BLANKS.intersection(row):
            others = set(row) - {name, ""}
            if counts[name] == 1 and (not others or any(n.startswith("FBgn") for n in others)):
                genes.add(name)
    return genes


def match_key(name: str, twins: Collection[str]) -> str:
    """Return the name as the column `names` holds it: canonical, or exact if it has a twin."""
    key = canonical(name)
    if (key in twins or name.startswith(EXACT)) and (spelled := spelling(name)):
        return EXACT + spelled
    return key


class GeneIndex:
    """Finds the cohort's gene that a name in another file means.

    `cohort` needs gene_id and names, and may have symbol. `written` is all the names in the other
    file, so that one of its twins is not taken for the other.
    """

    def __init__(self, cohort: pd.DataFrame, written: Iterable[str] = ()) -> None:
        owners: defaultdict[str, set[str]] = defaultdict(set)
        for gene_id, names in zip(cohort["gene_id"], cohort["names"], strict=True):
            for name in names:
                owners[name].add(gene_id)
        self._shared = {name: sorted(genes) for name, genes in owners.items() if len(genes) > 1}
        own_twins = {canonical(name) for name in owners if name.startswith(EXACT)}
        self._genes = {name: min(genes) for name, genes in owners.items() if len(genes) == 1}
        self._genes |= {match_key(gene_id, own_twins): gene_id for gene_id in cohort["gene_id"]}
        # `names` is upper-cased, but these two columns have the labels' own spelling.
        for name in cohort.filter(["gene_id", "symbol"]).stack().dropna():
            if (spelled := spelling(name)) and (gene := self._genes.get(canonical(name))):
                self._genes.setdefault(EXACT + spelled, gene)
        # An Entrez id has lost any zeros that the labels gave it, so it cannot choose a twin.
        self.twins = own_twins | {
            name for name in twins_among(written) if not (entrez_id(name) and name in self._genes)
        }

    def find(self, name: str) -> str | None:
        """Return the `gene_id` of the one gene that has this name, or None."""
        return self._genes.get(match_key(name, self.twins))

    def find_all(self, name: str) -> list[str]:
        """Return the one gene that has this name, or else all that share it."""
        key = match_key(name, self.twins)
        return [self._genes[key]] if key in self._genes else self._shared.get(key, [])


def genes_named(
    names: Sequence[str], cohort: pd.DataFrame, written: Iterable[str] = ()
) -> pd.DataFrame:
    """Return a row per name: name, and the gene_id, symbol, ids and names of `cohort`.

    A gene that the labels lack has only what its name tells. `written` is as in `GeneIndex`.
    """
    columns = ["gene_id", "symbol", "entrez_id", "ensembl_id", "names"]
    index, known = GeneIndex(cohort, written), cohort[columns].set_index("gene_id", drop=False)

    def row(name: str) -> tuple[object, ...]:
        if gene := index.find(name):
            return tuple(known.loc[gene])
        key = match_key(name, index.twins)
        if key.startswith(EXACT):
            return spelling(name), spelling(name), None, None, [key]
        entrez, ensembl = entrez_id(name), ensembl_id(name)
        symbol = None if entrez or ensembl else spelling(name) or key
        return preferred_id(entrez, ensembl, None, symbol), symbol, entrez, ensembl, [key]

    rows = pd.DataFrame([row(name.strip()) for name in names], columns=columns)
    return rows.astype(dict.fromkeys(columns[:-1], str)).assign(name=list(names))
