"""A masked language model's own opinion of each variant, with nothing fitted but a scale."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar, Literal

from pydantic import PositiveFloat

from cgassets import tables
from cgassets.kinds.base import Query
from cgassets.kinds.encoder import EncoderModel
from cgassets.kinds.linear import LinearModel
from cgassets.kinds.variants import variants_of
from cgassets.steps.step import Reads, Step, main_tables, sequence_table

if TYPE_CHECKING:
    from cgassets.kinds.base import StudyView
    from cgassets.models.features import Features
    from cgassets.steps.context import StepContext
    from cgassets.steps.query_genes import QueryGenes


class ZeroShot(EncoderModel, LinearModel):
    kind: Literal["zero_shot"]
    """For variants: a masked language model's odds of each new letter against the old one."""
    c: PositiveFloat = 1.0  # type: ignore[assignment]
    """Fixed, since only a scale and an offset are fitted."""
    scoring_keys: ClassVar[tuple[str, ...]] = ()

    @property
    def candidates_for_c(self) -> tuple[float, ...]:
        return (self.c,)

    def faults(self, name: str, study: StudyView) -> Iterator[str]:
        if not study.mutated_input:
            yield f"models.{name}: zero_shot needs `variants = true` at the top of the study"
        elif self.input != study.mutated_input:
            yield f'models.{name}: zero_shot needs input = "{study.mutated_input}" in this study'
        if not self.pretrained:
            yield f"models.{name}: zero_shot needs a pretrained encoder"

    def steps(self, name: str, study: StudyView, *, on_budget: bool) -> Iterator[Step]:
        yield self.checkpoints_step(name)
        yield self.masking_step(name, needs_head=True)

    def reads(self, name: str, study: StudyView, *, on_budget: bool, final: bool) -> Reads:
        return main_tables(sequence_table(self.input)) + self.masking_reads(name)

    def scoring_reads(self, name: str, study: StudyView) -> Reads:
        return self.masking_reads(name)

    def features(self, context: StepContext, genes: QueryGenes | None) -> list[Features]:
        from cgassets.models.features import Features, stacked_column
        from cgassets.models.variants import masked_marginals

        variants = variants_of(context, self.sequences(context, genes), self.input)
        chances = stacked_column(context.read(tables.MASKED_POSITIONS), "log_probabilities")
        assert chances is not None
        scores = masked_marginals(variants, chances)
        return [Features(variants.genes, scores[:, None], ["masked marginals"])]

    def describe(self, name: str, query: Query) -> str:
        return f"the masked marginals of {self.origin(name, query)}, with only a scale fitted"
