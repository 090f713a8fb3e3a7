"""A linear or kernel model on an unchanged encoder's vectors."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from pydantic import (
    PlainValidator,
)

from cgassets import tables
from cgassets.config.fields import (
    Candidates,
)
from cgassets.kinds.base import Query, Traits
from cgassets.kinds.encoder import EncoderModel
from cgassets.kinds.encoding import EMBEDDINGS_VERSION, embed_tokens, embeddings, readable_tokens
from cgassets.kinds.linear import Head, LinearModel
from cgassets.steps.step import Config, Reads, Step, main_tables

if TYPE_CHECKING:
    from cgassets.kinds.base import StudyView
    from cgassets.models.features import Features
    from cgassets.steps.context import StepContext
    from cgassets.steps.query_genes import QueryGenes


def _layer(value: Any) -> int | str:
    if value not in ("middle", "last") and not (type(value) is int and value >= 0):
        raise ValueError('should be "middle", "last" or a layer\'s number')
    return value if isinstance(value, int) else str(value)


class Frozen(EncoderModel, LinearModel):
    kind: Literal["frozen"]
    """A linear or kernel model on the unchanged encoder's mean vector."""
    head: Candidates[Head] = ("linear", "kernel")
    """Candidates for the head: `linear`, as in the paper, and a Gaussian `kernel`."""
    layers: Candidates[Annotated[int | str, PlainValidator(_layer)]] = ("last",)
    """Candidates for the layer: `middle`, `last`, or numbers, where 0 is the input embedding."""
    traits: ClassVar[Traits] = Traits(scores_on_accelerator=True, lends_features=True)
    version: ClassVar[int] = 1

    @property
    def heads(self) -> tuple[Head, ...]:
        return self.head

    def steps(self, name: str, study: StudyView, *, on_budget: bool) -> Iterator[Step]:
        yield from super().steps(name, study, on_budget=on_budget)
        yield Step(
            (tables.EMBEDDINGS,),
            body=embeddings,
            version=EMBEDDINGS_VERSION,
            group="encoders",
            reads=super().reads(name, study, on_budget=on_budget, final=False),
            config=Config(model=self.only("precision", "layers")),
            model=name,
            uses_accelerator=True,
            on_budget=on_budget,
        )

    def reads(self, name: str, study: StudyView, *, on_budget: bool, final: bool) -> Reads:
        return main_tables(tables.EMBEDDINGS, model=name, on_budget=on_budget)

    def features(self, context: StepContext, genes: QueryGenes | None) -> list[Features]:
        from cgassets.models.features import layer_features

        if genes is None:
            return layer_features(context.read(tables.EMBEDDINGS))
        tokens = readable_tokens(context, self.sequences(context, genes))
        return layer_features(embed_tokens(context, tokens)) if len(tokens) else []

    def describe(self, name: str, query: Query) -> str:
        return (
            f"{self.origin(name, query)}, frozen, with a {' or '.join(self.head)} model on its "
            f"mean vector (layer: {' or '.join(map(str, self.layers))}){self.own_c_clause()}"
        )
