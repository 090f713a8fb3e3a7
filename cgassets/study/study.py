"""The whole study, and what follows from it: its models, inputs and arms."""

from collections.abc import Iterable
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, get_args

from pydantic import Field, InstanceOf, PlainValidator, model_validator

from cgassets import tables
from cgassets.config.fields import (
    MOST_CLASSES,
    REGION_INPUTS,
    ClassName,
    Input,
    Location,
    Name,
    Section,
    Setting,
)
from cgassets.config.folds import Arm, Fold, Scope
from cgassets.config.inference import Permutation, Reliability, Verdicts
from cgassets.config.labels import External, LabelSource
from cgassets.config.operation import Cron, Slurm
from cgassets.config.protocol import Baselines, Bootstrap, Homology, Logistic, Splits, Windows
from cgassets.config.references import (
    EnsemblReference,
    FastaReference,
    GenomeReference,
    LabelsReference,
    Quality,
    Regions,
)
from cgassets.config.reported import Reported
from cgassets.core.errors import InputError
from cgassets.folds.settings import POSITION, PUBLISHED, leading_setting, setting_named
from cgassets.kinds import model_from
from cgassets.kinds.base import ModelKind
from cgassets.kinds.baselines import baselines
from cgassets.kinds.estimator import EstimatorModel
from cgassets.study.consistency import faults
from cgassets.targets.wording import WORDINGS, Wording

if TYPE_CHECKING:
    from cgassets.targets.base import Target

# Squared errors pull harder than the logistic loss, so wide features need far stronger penalties.
RIDGE_C = (1e-5, 1e-4, 1e-3, 0.01, 0.1, 1.0, 10.0)


class Study(Section):
    name: Name
    """The asset key prefix and the `study` column: letters, digits, `_` and `-`."""
    target: Literal["classes", "number"] = "classes"
    """What the labels are: two or more `classes`, or each a `number`."""
    classes: (
        Annotated[tuple[ClassName, ...], Field(min_length=2, max_length=MOST_CLASSES)] | None
    ) = None
    """Keep only these classes, and set the other genes aside."""
    positive: ClassName = "OG"
    """The positive one of two classes. If `classes` lists two, the default is the first."""
    negative: ClassName | None = None
    """The other class. If it is given, a third is refused."""
    input: Literal["protein", "dna", "cds"] | None = None
    """What the labels' own sequences are, if there is no `[reference]`. The default is protein."""
    variants: bool = False
    """Whether the sequences are all variants of one, as in a deep mutational scan."""
    suite: Name | None = None
    """Studies with the same suite get a pooled answer and one report."""
    sources: tuple[str, ...] = ()
    """Where the data are from, a sentence or a citation each. The report names them."""
    reported: Reported = Field(default_factory=dict)
    """A paper's figures by metric, such as `{ mcc = 0.79 }`, to be set beside the baselines'."""
    synthetic: bool = False
    """Marks made-up data or random-weight encoders, wherever the results show."""
    notice: str | None = None
    """Shown before each run, such as a licence's terms."""
    compare_with_paper: bool = False
    """Publish `paper_comparison`, which sets each figure beside the paper's."""
    schedule: Cron | None = None
    """Turns the study's schedule on: a cron expression, in UTC, such as `"0 2 * * *"`."""
    score_set_aside: bool = True
    """Have each final model score the genes that the audit set aside."""
    groups: dict[Setting, Location] = Field(default_factory=dict)
    """Settings of your own, each with a table of gene and group: `{ family = "pfam.tsv" }`."""
    external: External | None = None
    slurm: Slurm | None = None
    labels: tuple[LabelSource, ...] = Field(min_length=1)
    reference: LabelsReference | FastaReference | GenomeReference | EnsemblReference = Field(
        default=LabelsReference(), discriminator="kind"
    )
    quality: Quality = Quality()
    regions: Regions = Regions()
    windows: Windows = Windows()
    homology: Homology = Homology()
    splits: Splits = Splits()
    baseline_choice: Baselines = Field(default=Baselines(), alias="baselines")
    logistic: Logistic = Logistic()
    bootstrap: Bootstrap = Bootstrap()
    permutation: Permutation = Permutation()
    verdicts: Verdicts = Verdicts()
    calibration: Reliability = Reliability()
    models: dict[Name, Annotated[ModelKind, PlainValidator(model_from)]] = Field(
        default_factory=dict
    )
    # From Python only.
    estimators: dict[Name, InstanceOf[EstimatorModel]] = Field(default_factory=dict)
    file: InstanceOf[Path] = Path("study.toml")  # set by `load_study`, as is the next
    file_text: str = ""

    @property
    def main_input(self) -> Input:
        """Return the input that models read unless they name another."""
        if self.reference.kind == "labels":
            return self.input or "protein"
        if self.reference.kind == "fasta" and not self.reference.cds:
            return "dna" if self.reference.dna else "protein"
        return "cds"

    @property
    def mutated_input(self) -> Input | None:
        """Return the input in which a study of variants counts its positions."""
        if not self.variants:
            return None
        return "dna" if self.main_input == "dna" else "protein"

    @property
    def retained_table(self) -> tables.Table:
        """Return the table of retained genes, with the sequences that relatives are found by."""
        return tables.DNA if self.main_input == "dna" else tables.PROTEINS

    @property
    def identity_tables(self) -> list[tables.Table]:
        """Return `retained_table`, with any coding sequences: they tell synonymous genes apart."""
        return [self.retained_table, *([tables.CDS] if self.main_input == "cds" else [])]

    @cached_property
    def declared_models(self) -> dict[str, ModelKind]:
        """Return the models that the user declared, each after those that it builds on."""
        given = sorted(
            (self.models | self.estimators).items(), key=lambda m: not m[1].traits.stackable
        )
        return {name: model.with_default_input(self.main_input) for name, model in given}

    @cached_property
    def own_models(self) -> dict[str, ModelKind]:
        """Return the user's models that are to beat the baselines."""
        return {name: model for name, model in self.declared_models.items() if not model.baseline}

    @cached_property
    def inputs(self) -> list[Input]:
        """Return every input that the study needs, the main one first."""
        named = {input for model in self.declared_models.values() for input in model.inputs}
        named |= {*self.regions.inputs, self.mutated_input or self.main_input}
        if {"paired", "budget"} & set(self.subsets):
            named |= {"promoter", "genomic"}
        others = [i for i in get_args(Input) if i in named and i != self.main_input]
        return [self.main_input, *others]

    @cached_property
    def built_in_baselines(self) -> dict[str, ModelKind]:
        """Return the baselines that follow from the study's inputs."""
        return baselines(
            self.inputs,
            aligned=not self.homology.edges,
            strong=self.baseline_choice.strong,
            taken=self.declared_models,
            mutated=self.mutated_input,
        )

    @cached_property
    def baselines(self) -> dict[str, ModelKind]:
        """Return the models to beat: the built-in ones, and those that the user has added."""
        added = {name: model for name, model in self.declared_models.items() if model.baseline}
        return self.built_in_baselines | added

    @cached_property
    def all_models(self) -> dict[str, ModelKind]:
        return self.baselines | self.own_models

    @property
    def fitted_models(self) -> list[str]:
        """Return the models that are fitted here, and so have a final model."""
        return [name for name, model in self.all_models.items() if model.traits.fitted_here]

    def require_models(self, names: Iterable[str]) -> None:
        """Raise an InputError if a name is not that of one of the study's models."""
        for name in (name for name in names if name not in self.all_models):
            known = ", ".join(self.all_models)
            raise InputError(f'{self.name} has no model "{name}", only {known}.')

    def with_dependencies(self, names: Iterable[str]) -> dict[str, ModelKind]:
        """Return these models and all that they build on, in the study's order."""
        wanted = set(names)
        for name, model in reversed(self.all_models.items()):
            if name in wanted:
                wanted.update(model.builds_on)
        return {name: model for name, model in self.all_models.items() if name in wanted}

    @cached_property
    def random_weight_models(self) -> list[str]:
        """Return the models that run an untrained encoder, or build on one."""
        return [
            name
            for name in self.all_models
            if any(model.has_random_weights for model in self.with_dependencies([name]).values())
        ]

    @property
    def synthetic_models(self) -> list[str]:
        """Return the models whose results say nothing of biology."""
        return list(self.all_models) if self.synthetic else self.random_weight_models

    def added_to_baselines(self, name: str) -> str | None:
        """Return the user's model, if this is a stack of one such model and of baselines."""
        members = self.all_models[name].builds_on
        own = [member for member in members if member in self.own_models]
        return own[0] if len(own) == 1 < len(members) else None

    def inputs_of(self, name: str) -> set[str]:
        """Return the inputs that a model reads, itself or through those that it builds on."""
        return {i for model in self.with_dependencies([name]).values() for i in model.inputs}

    def scope_of(self, name: str) -> Scope:
        arms = {fold.arm for fold in self.folds_of(name)}
        return Scope(arms, self.inputs_of(name).intersection(REGION_INPUTS))

    def splits_table(self, name: str) -> tables.Table:
        """Return the table that holds a model's folds."""
        return tables.REGION_SPLITS if name in self.region_models else tables.SPLITS

    @cached_property
    def region_models(self) -> set[str]:
        """Return the models whose folds must keep genes together if their regions overlap.

        Besides those that read regions, these are all that share a stack with one, since a stack
        needs its models' predictions from the same folds.
        """
        found = {name for name in self.all_models if self.inputs_of(name) & {*REGION_INPUTS}}
        families = [self.with_dependencies([name]).keys() for name in self.all_models]
        while more := [family for family in families if family & found and family - found]:
            found = found.union(*more)
        return found

    @property
    def runnable_models(self) -> list[str]:
        """Return the user's models, but for those that only the program which gave them can fit."""
        return [
            name
            for name in self.own_models
            if all(model.can_be_fitted for model in self.with_dependencies([name]).values())
        ]

    def without_estimator_objects(self) -> Self:
        """Return the same study, in a form that can be sent to another process."""
        described = {
            n: e.model_copy(update={"candidates": None}) for n, e in self.estimators.items()
        }
        kept = {name: getattr(self, name) for name in type(self).model_fields}
        return self.model_construct(self.model_fields_set, **kept | {"estimators": described})

    @property
    def permuted_models(self) -> list[str]:
        named = self.permutation.models if self.permutation.count else ()
        cheap = [n for n, m in self.all_models.items() if m.traits.permutable]
        return [name for name in cheap if named is None or name in named]

    @property
    def settings(self) -> list[str]:
        """Return the ways of splitting: those that it lists, and those that its files imply."""
        published = [PUBLISHED] if any(source.names_split for source in self.labels) else []
        listed = list(self.splits.settings)
        if "settings" not in self.splits.model_fields_set:
            if self.variants:
                listed = ["stratified", POSITION]
            elif self.homology.edges:
                listed.remove("domain")  # it needs alignments
        return list(dict.fromkeys([*published, *listed, *self.groups]))

    @property
    def wording(self) -> Wording:
        """Return the names and words of the study's target."""
        return WORDINGS[self.target]

    def make_target(self, labels: Iterable[str]) -> Target:
        """Return what the study predicts, given its genes' labels. A step has `context.target`."""
        from cgassets.targets.choice import target_for  # imports numpy and pandas

        return target_for(self.target, self.positive, labels)

    @property
    def main_setting(self) -> str:
        """Return the setting that the report leads with, and by which final models are selected."""
        return leading_setting(self.settings)

    @property
    def subsets(self) -> list[str]:
        return list(dict.fromkeys(["all", *self.splits.subsets]))

    @property
    def arms(self) -> list[Arm]:
        parts = product(range(self.splits.repeats), self.subsets, self.settings)
        return [Arm(setting, subset, repeat) for repeat, subset, setting in parts]

    @cached_property
    def folds(self) -> list[Fold]:
        return [
            Fold(arm, n)
            for arm in self.arms
            for n in setting_named(arm.setting).outer_folds(self.splits)
        ]

    @property
    def final_fold(self) -> Fold:
        """Return a final model's place: one more outer fold, which trains on every gene."""
        return Fold(Arm(self.main_setting), self.splits.outer_folds)

    def folds_of(self, name: str) -> list[Fold]:
        """Return a model's folds. Only one that reads DNA alone can be held to the budget."""
        reads_more = "protein" in self.inputs_of(name) or not all(
            model.traits.reads_only_sequences for model in self.with_dependencies([name]).values()
        )
        folds = [f for f in self.folds if not (reads_more and f.arm.subset == "budget")]
        return [fold for fold in folds if self.all_models[name].serves(fold.arm, self)]

    @model_validator(mode="before")
    @classmethod
    def _defaults_of_the_target(cls, keys: Any) -> Any:
        """Return the keys, with the defaults that depend on what is predicted."""
        if not isinstance(keys, dict):
            return keys
        if isinstance(kept := keys.get("classes"), list) and len(kept) == 2:
            keys = {"positive": next(c for c in [*kept, "OG"] if c != keys.get("negative"))} | keys
        if keys.get("target") == "number" and isinstance(own := keys.get("logistic", {}), dict):
            keys = keys | {"logistic": {"c": RIDGE_C} | own}
        return keys

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if fault := next(faults(self), None):
            raise ValueError(fault)
        return self
