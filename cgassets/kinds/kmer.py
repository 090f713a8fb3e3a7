"""A linear model on k-mer frequencies."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from pydantic import (
    Field,
)

from cgassets.config.fields import (
    INPUT_NAMES,
    LARGEST_K,
)
from cgassets.kinds.base import Query, SequenceModel
from cgassets.kinds.linear import LinearModel

if TYPE_CHECKING:
    from cgassets.kinds.base import StudyView
    from cgassets.models.features import Features
    from cgassets.steps.context import StepContext
    from cgassets.steps.query_genes import QueryGenes


LARGEST_PROTEIN_K = 3


class Kmer(SequenceModel, LinearModel):
    kind: Literal["kmer"]
    """A linear model on the frequencies of overlapping k-mers."""
    k: int = Field(ge=1, le=LARGEST_K)
    """At most 7 for DNA and 3 for proteins."""

    def faults(self, name: str, study: StudyView) -> Iterator[str]:
        if self.input == "protein" and self.k > LARGEST_PROTEIN_K:
            yield f"models.{name}: k is at most {LARGEST_PROTEIN_K} for proteins"

    def features(self, context: StepContext, genes: QueryGenes | None) -> list[Features]:
        from cgassets.models.features import kmer_features
        from cgassets.models.letters import BASES, RESIDUES

        alphabet = RESIDUES if self.input == "protein" else BASES
        return [kmer_features(self.sequences(context, genes), self.k, alphabet)]

    def describe(self, name: str, query: Query) -> str:
        words = "single letters" if self.k == 1 else f"words of {self.k} letters"
        read = f"the frequencies of {words} in the {INPUT_NAMES[self.input]}"
        return f"a linear model on {read}{self.own_c_clause()}"
