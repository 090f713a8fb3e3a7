"""The folds of the setting `domain`, as a scikit-learn splitter. It needs no study or home."""

import re
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils.multiclass import type_of_target

from cgassets.config.fields import MOST_CLASSES
from cgassets.config.protocol import Homology, Splits
from cgassets.core.alphabets import normalize, share_of_dna
from cgassets.core.errors import InputError
from cgassets.core.files import json_sha256, text_sha256
from cgassets.folds.cutting import cut_edges
from cgassets.folds.settings.domain import Domain
from cgassets.relatives import graph, search
from cgassets.relatives.links import Alphabet
from cgassets.targets.choice import target_for

Rows = NDArray[np.intp]
LETTERS = re.compile(r"[A-Z*]+")


class RelativesKFold(BaseCrossValidator):  # type: ignore[misc]
    """K folds in which no training row is a relative of a test row, and each row is tested once.

    `X` is the sequences, or a DataFrame that has them in `column`. If `X` holds features, pass the
    sequences as `groups`. The classes or numbers in `y` are spread evenly over the folds.

    A family that is too large for a fold is cut where it is weakest. The rows that are related
    to a test row across such a cut are left out of that fold's training.

    >>> peptides = ["GLFDIVKKVVGALGSL", "GLFDIVKKVVGAIGSL", "RRWWCYRPMNHQTE", "RRWWCYRPMNHQTD"]
    >>> sorted(test.tolist() for train, test in RelativesKFold(2).split(peptides))
    [[0, 1], [2, 3]]
    """

    __metadata_request__split: ClassVar = {"groups": True}

    def __init__(
        self,
        n_splits: int = 5,
        *,
        random_state: int = 42,
        input: Literal["protein", "dna"] | None = None,
        aligner: Literal["opal", "mmseqs2", "diamond"] = "opal",
        column: str = "sequence",
    ) -> None:
        if not isinstance(n_splits, int | np.integer) or n_splits < 2:
            raise InputError(f"n_splits is {n_splits!r}, but must be a whole number of at least 2.")
        if input not in (None, "protein", "dna"):
            raise InputError(f'input is {input!r}, but must be "protein", "dna" or None.')
        if aligner not in search.ALIGNERS:
            raise InputError(f"aligner is {aligner!r}, not one of {', '.join(search.ALIGNERS)}.")
        self.n_splits, self.random_state = n_splits, random_state
        self.input, self.aligner, self.column = input, aligner, column
        self._last_search: dict[str, dict[str, pd.DataFrame]] = {}

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of folds."""
        return self.n_splits

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Rows, Rows]]:
        """Yield the positions of each fold's training rows and test rows."""
        genes, alphabet = self._read(X, groups)
        graphs, setting = self._graphs(genes, alphabet), Domain()
        plan = Splits().model_copy(update={"outer_folds": self.n_splits})
        whole = setting.whole_edges(genes["gene_id"], graphs, plan, None)
        pieces = genes[["gene_id"]].merge(graph.components_of(genes["gene_id"], whole))
        if (families := pieces["component"].nunique()) < self.n_splits:
            raise InputError(
                f"{self.n_splits} folds need as many families of relatives, but the "
                f"{len(genes):,} sequences make {families}. If they are variants of one sequence, "
                "use cgassets.api.evaluate, which splits them by position."
            )
        bins = _bins(y, len(genes), self.n_splits)
        fold = setting.deal(pieces["component"], bins, self.n_splits, self.random_state)
        cut, rows = cut_edges(pieces, graphs[setting.name]), pd.Index(genes["gene_id"])
        a, b = (rows.get_indexer(pd.Index(cut[end])) for end in graph.ENDS)
        for number in range(self.n_splits):
            is_tested = fold == number
            is_left_out = is_tested.copy()
            is_left_out[a[is_tested[b]]] = is_left_out[b[is_tested[a]]] = True
            if is_left_out.all():
                raise InputError(
                    f"Every other row is a relative of a test row of fold {number}, so nothing is "
                    "left to train on. The sequences are too alike to be split by relatives."
                )
            yield np.flatnonzero(~is_left_out), np.flatnonzero(is_tested)

    def _read(self, X: Any, groups: Any) -> tuple[pd.DataFrame, Alphabet]:
        """Return gene_id, sequence and sha256 in the caller's order, and what the letters are."""
        given, source = (X, "X") if groups is None else (groups, "groups")
        if isinstance(given, pd.DataFrame) and self.column in given:
            given = given[self.column]
        texts = np.asarray(given, dtype=object)
        texts = texts[:, 0] if texts.shape[1:] == (1,) else texts
        if texts.ndim != 1 or not len(texts):
            raise InputError(
                f"{source} must be a list of sequences, or a DataFrame with the column "
                f'"{self.column}". If X holds features, pass the sequences as groups.'
            )
        if groups is not None and len(texts) != (rows := np.shape(X)[0]):
            raise InputError(f"groups has {len(texts):,} sequences, but X has {rows:,} rows.")
        for row, text in enumerate(texts):
            if not isinstance(text, str) or not LETTERS.fullmatch(normalize(text, "protein")):
                raise InputError(f"{source}, row {row}: {text!r:.60} is not a sequence of letters.")
        alphabet = self.input or ("dna" if share_of_dna(list(texts)) > 0.5 else "protein")
        sequences = pd.Series([normalize(text, alphabet) for text in texts])
        hashes = sequences.map(text_sha256)
        # A row is named after its sequence, so that the order of the rows has no say in the search.
        names = hashes.str[:24] + "." + hashes.groupby(hashes).cumcount().astype(str)
        return pd.DataFrame({"gene_id": names, "sequence": sequences, "sha256": hashes}), alphabet

    def _graphs(self, genes: pd.DataFrame, alphabet: Alphabet) -> dict[str, pd.DataFrame]:
        """Return the edges between homologs, and between all relatives. The last are remembered."""
        key = json_sha256([alphabet, self.aligner, sorted(genes["gene_id"])])
        if key not in self._last_search:
            rule, announce = Homology(aligner=self.aligner), partial(print, file=sys.stderr)
            finders = search.finders_for(rule, alphabet, announce=announce)
            hits = search.find_relatives(genes, genes, rule, alphabet, finders=finders)
            homologs = graph.edges_from_alignments(
                hits, genes, rule.min_identity, rule.min_coverage, alphabet
            )
            every = graph.every_alignment(hits, homologs)
            self._last_search = {key: {"grouped": homologs, Domain.name: every}}
        return self._last_search[key]


def _bins(y: Any, rows: int, folds: int) -> NDArray[Any]:
    """Return what to spread evenly over the folds: the classes, or ranges of the numbers."""
    if y is not None and len(y) != rows:
        raise InputError(f"y has {len(y):,} labels, but there are {rows:,} sequences.")
    if y is None or np.size(y) != rows:  # a table of several labels a row is not balanced
        return np.zeros(rows)
    labels = pd.Series(np.ravel(y)).infer_objects()
    if labels.isna().any():
        raise InputError(f"y, row {labels.isna().argmax()}: the label is missing.")
    is_number = pd.api.types.is_numeric_dtype(labels) and (
        labels.nunique() > MOST_CLASSES or type_of_target(labels) == "continuous"
    )
    texts = labels.astype(str)
    return target_for("number", None, ()).bins(texts, folds) if is_number else texts.to_numpy(str)
