"""The baselines that read only a sequence's length, or that and its GC share."""

from typing import TYPE_CHECKING, Literal

from cgassets.config.fields import INPUT_NAMES
from cgassets.kinds.base import Query, SequenceModel
from cgassets.kinds.linear import LinearModel

if TYPE_CHECKING:
    from cgassets.models.features import Features
    from cgassets.steps.context import StepContext
    from cgassets.steps.query_genes import QueryGenes


class Length(SequenceModel, LinearModel):
    kind: Literal["length", "length_gc"]

    def features(self, context: StepContext, genes: QueryGenes | None) -> list[Features]:
        from cgassets.models.features import length_features

        return [length_features(self.sequences(context, genes), with_gc=self.kind == "length_gc")]

    def describe(self, name: str, query: Query) -> str:
        read = "length and GC share" if self.kind == "length_gc" else "length"
        return f"a linear model on the {read} of the {INPUT_NAMES[self.input]}"
