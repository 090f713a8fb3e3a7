"""A linear model on other models' held-out predictions."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

from pydantic import (
    PositiveFloat,
)

from cgassets import tables
from cgassets.config.fields import (
    Distinct,
    Name,
)
from cgassets.kinds.base import Query, Traits
from cgassets.kinds.linear import LinearModel
from cgassets.steps.step import Reads, outputs_of

if TYPE_CHECKING:
    import pandas as pd

    from cgassets.kinds.base import StudyView
    from cgassets.models.features import Features
    from cgassets.steps.context import StepContext
    from cgassets.steps.query_genes import QueryGenes


class Stack(LinearModel):
    kind: Literal["stack"]
    """A linear model on other models' inner predictions from the same outer fold."""
    models: Annotated[tuple[Name, ...], Distinct]
    """Baselines or your own models, but no other stack of yours."""
    c: PositiveFloat = 1.0  # type: ignore[assignment]
    """Fixed: the inner folds have already been used to select the models."""
    traits: ClassVar[Traits] = Traits(permutable=False, stackable=False)

    @property
    def builds_on(self) -> tuple[str, ...]:
        return self.models

    @property
    def candidates_for_c(self) -> tuple[float, ...]:
        return (self.c,)

    def faults(self, name: str, study: StudyView) -> Iterator[str]:
        usable = [other for other, model in study.all_models.items() if model.traits.stackable]
        for member in self.models:
            if member not in usable:
                yield f'models.{name}: "{member}" is not one of {", ".join(usable)}'

    def reads(self, name: str, study: StudyView, *, on_budget: bool, final: bool) -> Reads:
        held_out = tables.OF_A_FINAL_MODEL if final else tables.OF_A_FOLD[:2]
        return [
            read
            for member in self.models
            for read in outputs_of(*held_out, model=member, on_budget=on_budget)
        ]

    def features(self, context: StepContext, genes: QueryGenes | None) -> list[Features]:
        from cgassets.models.features import stacked_features

        members = {name: context.about(name) for name in self.models}
        outputs = {
            name: _held_out(member) if genes is None else member.model.score(member, genes)
            for name, member in members.items()
        }
        is_blind = any(own.empty for own in outputs.values())
        return [] if is_blind else [stacked_features(outputs, context.target)]

    def describe(self, name: str, query: Query) -> str:
        return (
            f"a linear model (C = {self.c:g}) on the inner predictions of {', '.join(self.models)}"
        )


def _held_out(context: StepContext) -> pd.DataFrame:
    """Return by gene the output from a fit that saw neither it nor any outer-test gene."""
    import pandas as pd

    if context.task.fold:
        inner = context.read(tables.INNER_PREDICTIONS)
        rows = pd.concat([inner[inner["selected"]], context.read(tables.FOLD_PREDICTIONS)])
    else:
        rows = context.read(tables.FINAL_INNER_PREDICTIONS)
    return pd.DataFrame(context.target.codec.outputs_in(rows), rows["gene_id"])
