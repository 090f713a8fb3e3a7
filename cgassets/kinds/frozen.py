"""A linear or kernel model on an unchanged encoder's vectors."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from pydantic import (
    PlainValidator,
)

from cgassets import tables
from cgassets.config.fields import (
    HASHED_IF_CHANGED,
    Candidates,
)
from cgassets.kinds.base import Query, Traits
from cgassets.kinds.encoder import EncoderModel
from cgassets.kinds.encoding import EMBEDDINGS_VERSION, embed_tokens, embeddings, readable_tokens
from cgassets.kinds.linear import Head, LinearModel
from cgassets.kinds.variants import variants_of
from cgassets.steps.step import Config, Reads, Step, main_tables, sequence_table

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
    vectors: Annotated[Candidates[Literal["mean", "position"]], HASHED_IF_CHANGED] = (
        "mean",
        "position",
    )
    """For variants: each one's `mean` vector, and the wild type's at each mutated `position`."""
    traits: ClassVar[Traits] = Traits(scores_on_accelerator=True, lends_features=True)
    version: ClassVar[int] = 1

    @property
    def heads(self) -> tuple[Head, ...]:
        return self.head

    def faults(self, name: str, study: StudyView) -> Iterator[str]:
        if "mean" not in self.vectors and not self._reads_positions(study):
            yield f'models.{name}: vectors needs "mean", unless the model reads variants'

    def steps(self, name: str, study: StudyView, *, on_budget: bool) -> Iterator[Step]:
        if "mean" in self.vectors:
            yield from self._steps_of_mean_vectors(name, study, on_budget=on_budget)
        else:
            yield self.checkpoints_step(name)
        if self._reads_positions(study):
            yield self.masking_step(name, needs_head=False)

    def _reads_positions(self, study: StudyView) -> bool:
        return "position" in self.vectors and self.input == study.mutated_input

    def _steps_of_mean_vectors(
        self, name: str, study: StudyView, *, on_budget: bool
    ) -> Iterator[Step]:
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
        reads = []
        if "mean" in self.vectors:
            reads += main_tables(tables.EMBEDDINGS, model=name, on_budget=on_budget)
        if self._reads_positions(study):
            reads += main_tables(sequence_table(self.input)) + self.masking_reads(name)
        return reads

    def scoring_reads(self, name: str, study: StudyView) -> Reads:
        masking = self.masking_reads(name) if self._reads_positions(study) else []
        return super().scoring_reads(name, study) + masking

    def features(self, context: StepContext, genes: QueryGenes | None) -> list[Features]:
        from cgassets.models.features import layer_features

        if "mean" not in self.vectors:
            return [self._effect_features(context, genes, None)]
        if genes is None:
            return layer_features(context.read(tables.EMBEDDINGS))
        tokens = readable_tokens(context, self.sequences(context, genes))
        return layer_features(embed_tokens(context, tokens)) if len(tokens) else []

    def candidate_features(self, context: StepContext, genes: QueryGenes | None) -> list[Features]:
        found = self.features(context, genes)
        if "mean" in self.vectors and context.reads(tables.MASKED_POSITIONS):
            return found + [self._effect_features(context, genes, means) for means in found]
        return found

    def _effect_features(
        self, context: StepContext, genes: QueryGenes | None, means: Features | None
    ) -> Features:
        """Return the mutations with the encoder's view of their positions, beside any `means`."""
        import pandas as pd

        from cgassets.models.features import stacked_column
        from cgassets.models.variants import effect_features

        sequences, masked = self.sequences(context, genes), context.read(tables.MASKED_POSITIONS)
        if means:
            sequences = pd.DataFrame({"gene_id": means.genes}).merge(sequences)
        variants = variants_of(context, sequences, self.input)
        if means:
            rows = pd.Index(means.genes).get_indexer(pd.Index(variants.genes))
            means = means._replace(genes=variants.genes, matrix=means.matrix[rows])
        vectors, chances = (
            stacked_column(masked, name) for name in ("vector", "log_probabilities")
        )
        return effect_features(variants, vectors, chances, means)

    def describe(self, name: str, query: Query) -> str:
        heads, layers = " or ".join(self.head), " or ".join(map(str, self.layers))
        ways = [f"a {heads} model on its mean vector (layer: {layers}){self.own_c_clause()}"]
        ways = ways if "mean" in self.vectors else []
        if len(query(f"SELECT model FROM masked_positions WHERE model = '{name}' LIMIT 1")):
            ways.append("a model of the mutations' effects on its vectors at their positions")
        return f"{self.origin(name, query)}, frozen, with {', or '.join(ways)}"
