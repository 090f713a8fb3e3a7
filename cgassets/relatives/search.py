"""The one search for relatives: a study's finders, joined and wrapped."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from cgassets.config.protocol import Homology
from cgassets.core.errors import InputError
from cgassets.core.progress import Progress, silent
from cgassets.relatives.cache import Cached
from cgassets.relatives.finders import diamond, mmseqs
from cgassets.relatives.finders.base import AnyOf, Finder
from cgassets.relatives.finders.edits import Edits
from cgassets.relatives.finders.opal import Opal
from cgassets.relatives.finders.opal_dna import OpalDna
from cgassets.relatives.finders.positions import MutatedPositions
from cgassets.relatives.finders.repeats import Repeats
from cgassets.relatives.finders.stretches import Stretches
from cgassets.relatives.forecast import forecast
from cgassets.relatives.large_families import SparingLargeFamilies
from cgassets.relatives.links import Alphabet, lengths_of
from cgassets.relatives.shared_by_all import SharedByAll


class Aligner(NamedTuple):
    """A program that finds significant alignments."""

    title: str  # for the report
    software: Callable[[], dict[str, str]]  # names and versions, for the manifest and the cache
    finders: dict[Alphabet, Callable[[Homology, Progress], Finder]]
    pairwise: tuple[Alphabet, ...]  # where a hit depends on its pair alone, as the cache likes


ALIGNERS = {
    "opal": Aligner(
        "Opal (Smith-Waterman, with repeats masked by tantan)",
        lambda: {"pyopal": metadata.version("pyopal")},
        {"protein": Opal, "dna": OpalDna},
        pairwise=("protein",),
    ),
    "mmseqs2": Aligner(
        "MMseqs2", mmseqs.software, {"protein": mmseqs.Mmseqs, "dna": mmseqs.MmseqsDna}, pairwise=()
    ),
    "diamond": Aligner(
        "DIAMOND (very sensitive)",
        diamond.software,
        {"protein": diamond.Diamond},
        pairwise=("protein",),
    ),
}


def software(rule: Homology) -> dict[str, str]:
    """Return the programs on which a search's result depends, with their versions."""
    return ALIGNERS[rule.aligner].software() | {"pydustmasker": metadata.version("pydustmasker")}


def finders_for(
    rule: Homology,
    alphabet: Alphabet,
    progress: Progress = silent,
    cache: Path | None = None,
    announce: Callable[[str], None] = lambda notice: None,
) -> list[tuple[str, Finder]]:
    """Return a study's finders by method, the aligner first. A new finder needs its line here.

    Pairs in the folder `cache` are not aligned again. `announce` is told beforehand if the others
    will take long.
    """
    aligner = ALIGNERS[rule.aligner]
    if alphabet not in aligner.finders:
        raise InputError(
            f'aligner = "{rule.aligner}" aligns only proteins, but the study\'s input is dna. '
            'Under [homology], set aligner = "opal" or "mmseqs2".'
        )

    def cached(method: str, finder: Finder) -> tuple[str, Finder]:
        return method, Cached(finder, cache and cache / method)

    aligning = Cached(
        aligner.finders[alphabet](rule, progress),
        cache and cache / rule.aligner,
        pairwise=alphabet in aligner.pairwise,
        before=partial(forecast, rule=rule, alphabet=alphabet, announce=announce),
    )
    masks_proteins = (rule.aligner, alphabet) == ("opal", "protein")
    return [
        (rule.aligner, aligning),
        *([cached("repeats", Repeats())] if masks_proteins else []),
        cached("edits", Edits(alphabet)),
        ("stretch", Stretches(alphabet)),  # it takes no longer than reading its pairs back
    ]


def find_relatives(
    queries: pd.DataFrame,
    targets: pd.DataFrame,
    rule: Homology,
    alphabet: Alphabet = "protein",
    *,
    finders: Sequence[tuple[str, Finder]] | None = None,
    train: Collection[str] = (),
    wild_type: str | None = None,
    shared: SharedByAll | None = None,
) -> pd.DataFrame:
    """Return the table `alignments`: each query's hits among the targets.

    Both tables have gene_id and sequence, and all against all is one table given twice. Every hit
    is returned, except in a large family of near-identical sequences. There a query keeps its
    nearest members, and its nearest among the gene_ids in `train`. What all the targets share is
    left out of the search; `shared` has it if it is already known.

    With a `wild_type`, the sequences are its variants. They are then linked by their mutated
    positions alone, and nothing is aligned.
    """
    is_all_against_all = queries is targets
    queries, targets = (table.sort_values("gene_id") for table in (queries, targets))
    asked, known = (table["sequence"].to_numpy(object) for table in (queries, targets))
    in_train = targets["gene_id"].isin(set(train)).to_numpy()
    finder: Finder
    if wild_type:
        finder = AnyOf([("position", MutatedPositions(wild_type, alphabet, in_train))], 0)
    else:
        shared = shared or SharedByAll.among(known, alphabet)
        known = shared.left_out_of(known)
        asked = asked if is_all_against_all else shared.left_out_of(asked)
        finder = AnyOf(finders or finders_for(rule, alphabet), rule.min_coverage)
        finder = SparingLargeFamilies(finder, alphabet, rule.min_coverage, in_train)
    letters = int(lengths_of(known).sum())
    found = finder.find(known if is_all_against_all else asked, known, rule.max_evalue / letters)
    return found.assign(
        query=queries["gene_id"].array.take(found["query"]),
        target=targets["gene_id"].array.take(found["target"]),
        evalue=found["evalue"] * letters,
    )
