"""Which kinds of relative the default search finds, and how many false links it makes.

    python -m benchmarks.kinds_of_relative

Each row is a synthetic cohort of 100 pairs and 2,000 random sequences of the same length.
"""

import numpy as np

from benchmarks.searching import align_all, table_of
from cgassets.config.protocol import Homology
from cgassets.models.letters import RESIDUES

LETTERS = {"protein": RESIDUES, "dna": "ACGT"}


def shifted(length, by):
    return lambda draw: ((whole := draw(length + by))[:length], whole[by:])


def inside(short, long):
    return lambda draw: ((whole := draw(long)), whole[3 : 3 + short])


def tandem(unit, copies, other_copies):
    return lambda draw: ((one := draw(unit)) * copies, one * other_copies)


def unrelated(length, *, with_both=""):
    """Two random sequences, with the same repeat in the middle of both."""
    return lambda draw: tuple(draw(length // 2) + with_both + draw(length // 2) for _ in "ab")


RELATIVES = {
    "15-mers shifted by 3": ("protein", shifted(15, 3)),
    "15-mers shifted by 5": ("protein", shifted(15, 5)),
    "20-mers shifted by 10": ("protein", shifted(20, 10)),
    "9-mers shifted by 1": ("protein", shifted(9, 1)),
    "a 9-mer inside a 15-mer": ("protein", inside(9, 15)),
    "a unit of 7 residues, 4 and 12 times": ("protein", tandem(7, 4, 12)),
    "a unit of 30 residues, 3 and 8 times": ("protein", tandem(30, 3, 8)),
    "guides of 20 bases shifted by 2": ("dna", shifted(20, 2)),
    "guides of 23 bases shifted by 2": ("dna", shifted(23, 2)),
    "windows of 41 bases shifted by 20": ("dna", shifted(41, 20)),
    "a unit of 12 bases, 4 and 10 times": ("dna", tandem(12, 4, 10)),
    "a unit of 35 bases, 3 and 8 times": ("dna", tandem(35, 3, 8)),
}
STRANGERS = {
    "random 15-mers": ("protein", unrelated(15)),
    "proteins with a poly-Q of 25": ("protein", unrelated(200, with_both="Q" * 25)),
    "random guides of 20 bases": ("dna", unrelated(20)),
    "DNA with a poly-A of 30": ("dna", unrelated(200, with_both="A" * 30)),
    "DNA with 20 CA": ("dna", unrelated(200, with_both="CA" * 20)),
}


def found_and_false(alphabet, make, pairs=20, others=200):
    """Return how many pairs are linked, and how many other links the cohort has.

    The cohort also has random sequences of the same length, so that nothing is shared by all.
    """
    generator = np.random.default_rng(0)

    def draw(length):
        return "".join(generator.choice(list(LETTERS[alphabet]), length))

    genes = {f"{n}:{side}": text for n in range(pairs) for side, text in enumerate(make(draw))}
    genes |= {f"other{n}:": draw(len(genes["0:0"])) for n in range(others)}
    hits = align_all(table_of(**genes), Homology(), alphabet=alphabet)
    links = {frozenset(pair) for pair in hits[["query", "target"]].to_numpy() if len(set(pair)) > 1}
    found = sum(len({gene.partition(":")[0] for gene in link}) == 1 for link in links)
    return found, len(links) - found


if __name__ == "__main__":
    for name, kind in (RELATIVES | STRANGERS).items():
        found, false = found_and_false(*kind, pairs=100, others=2000)
        print(f"{name:40} pairs linked {found:3}   other links {false}", flush=True)
