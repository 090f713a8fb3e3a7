"""A linear model on the user's own table of numbers."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

from pydantic import Field, ValidationInfo, field_validator

from cgassets import tables
from cgassets.config.fields import (
    HASHED_IF_CHANGED,
    Distinct,
    Location,
)
from cgassets.kinds.base import Query, Traits
from cgassets.kinds.linear import LinearModel
from cgassets.steps.step import Config, Reads, Step, main_tables, outputs_of
from cgassets.tables.labels import AFTER_THE_LABELS

if TYPE_CHECKING:
    from cgassets.kinds.base import StudyView
    from cgassets.models.features import Features
    from cgassets.steps.context import Outputs, StepContext
    from cgassets.steps.query_genes import QueryGenes


COLUMNS_NAMED = 30  # in the report


class FeatureTable(LinearModel):
    kind: Literal["features"]
    """A linear model on your own numbers. Each fit fills gaps with its training medians."""
    path: Location
    """A table with a row per gene and a column of ids or symbols, or an .h5, .npz or .npy file."""
    ids: Annotated[Location | None, HASHED_IF_CHANGED] = Field(default=None, validate_default=True)
    """The ids of a matrix's rows, one a line. The default for x.npy is x.ids.txt beside it."""
    columns: Annotated[tuple[str, ...], Distinct] | None = None
    """The columns to use. The default is all numbers and flags, except row numbers and ids."""
    traits: ClassVar[Traits] = Traits(reads_only_sequences=False, lends_features=True)
    upstream_keys: ClassVar[tuple[str, ...]] = ("path", "ids", "columns")
    scoring_keys: ClassVar[tuple[str, ...]] = ("path", "ids")  # these have other genes' rows too

    @field_validator("ids")
    @classmethod
    def _ids_beside_matrix(cls, ids: Path | str | None, info: ValidationInfo) -> Path | str | None:
        """Return the file of ids, which is named here so that it counts in the fingerprint."""
        path = info.data.get("path")
        if ids or not isinstance(path, Path) or path.suffix.lower() != ".npy":
            return ids
        beside = path.with_suffix(".ids.txt")
        # A matrix that lacks it is refused when it is read, with advice.
        return beside if beside.exists() or not path.exists() else None

    def require_suitable(self, name: str) -> None:
        """Refuse pickles, which are never loaded since that can run code."""
        from cgassets.inputs.feature_table import refuse_pickles

        refuse_pickles(Path(self.path))

    def steps(self, name: str, study: StudyView, *, on_budget: bool) -> Iterator[Step]:
        yield Step(
            (tables.FEATURES, tables.FEATURE_COLUMNS, tables.IGNORED_COLUMNS, tables.READING),
            body=read_table,
            version=3,
            group="models",
            reads=main_tables(tables.COHORT, *study.identity_tables),
            config=Config(model=self.only("path", "ids", "columns")),
            model=name,
        )

    def reads(self, name: str, study: StudyView, *, on_budget: bool, final: bool) -> Reads:
        return outputs_of(tables.FEATURES, tables.FEATURE_COLUMNS, model=name)

    def scoring_reads(self, name: str, study: StudyView) -> Reads:
        return self.reads(name, study, on_budget=False, final=True)

    def features(self, context: StepContext, genes: QueryGenes | None) -> list[Features]:
        from cgassets.inputs.feature_table import read_features
        from cgassets.models.features import Features, table_features

        columns = context.read(tables.FEATURE_COLUMNS)
        if genes is None:
            return [table_features(context.read(tables.FEATURES), columns)]
        copy, *ids = context.kept_copies(tables.FEATURES)
        asked = genes.genes[["gene_id", "symbol", "names"]]
        for column, input in (("sequence", "protein"), ("sequence", "dna"), ("cds", "cds")):
            if len(own := genes.of_input(input)):
                asked[column] = asked["gene_id"].map(own.set_index("gene_id")["sequence"])
        found, _ = read_features(copy, asked, list(columns["name"]), *ids)
        return [Features(*found, has_gaps=True)]

    def describe(self, name: str, query: Query) -> str:
        names = query(f"FROM feature_columns WHERE model = '{name}' ORDER BY position")["name"]
        more = f" and {len(names) - COLUMNS_NAMED} more" if len(names) > COLUMNS_NAMED else ""
        return (
            f"a linear model on the given features {', '.join(names[:COLUMNS_NAMED])}{more}, "
            f"with gaps filled by training medians{self.own_c_clause()}"
        )


def read_table(context: StepContext) -> Outputs:
    """One row per retained gene: its numbers in the user's table, with gaps left as they are."""
    import pandas as pd

    from cgassets.inputs.feature_table import read_features

    model, cohort = context.config.model, context.read(tables.COHORT)
    retained = cohort.drop(columns="symbol").merge(context.read_retained())
    genes = context.read_retained()["gene_id"]
    path, *ids = [context.file(file) for file in (model.path, model.ids) if file]
    found, left_out = read_features(path, retained, model.columns, *ids, must_match=True)
    context.keep_copies([path, *ids])
    values = pd.DataFrame(found.matrix, found.genes).reindex(genes)
    context.notes |= {
        "columns": len(found.names),
        "genes not in the table": len(genes) - len(found.genes),
        "columns left out": "; ".join(f'"{name}": {why}' for name, why in left_out.items()),
    }
    vectors = pd.DataFrame({"gene_id": genes, "vector": list(values.to_numpy())})
    columns = pd.DataFrame({"name": found.names, "missing": values.isna().sum()})
    ignored = pd.DataFrame(list(left_out.items()), columns=["name", "reason"])
    said = f"Read {len(found.names):,} features of {context.name} from {path.name}."
    if numberings := [name for name, why in left_out.items() if why in ("a row number", "an id")]:
        said += f" Left out as row numbers or ids: {', '.join(numberings)}."
    return {
        tables.READING: pd.DataFrame({"position": [AFTER_THE_LABELS], "sentence": [said]}),
        tables.FEATURES: vectors.assign(model=context.name),
        tables.FEATURE_COLUMNS: columns.assign(model=context.name, position=columns.index),
        tables.IGNORED_COLUMNS: ignored.assign(model=context.name),
    }
