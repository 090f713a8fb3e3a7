"""An encoder that is trained together with a new head."""

from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Literal

from pydantic import (
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
)

from cgassets import tables
from cgassets.config.fields import (
    Candidates,
    Seed,
)
from cgassets.kinds.base import Prepared, Query, Traits, listed_numbers
from cgassets.kinds.encoder import EncoderModel
from cgassets.kinds.encoding import model_device, readable_tokens, verified_folder

if TYPE_CHECKING:
    import pandas as pd

    from cgassets.config.folds import Fold
    from cgassets.encoders.classifier import Classifier
    from cgassets.encoders.device import Device
    from cgassets.models.decision import Rules
    from cgassets.models.nested import Outcome
    from cgassets.steps.context import StepContext
    from cgassets.steps.query_genes import QueryGenes
    from cgassets.targets.base import Target


DEVICE_CHECKS = ("replayed_gradients", "padding_invariance", "checkpoint_round_trip")

# Loading, compiling and checking take longer than a fold on a GPU, so a process does them once.
_ready: dict[object, tuple[Classifier, dict[str, str | None]]] = {}


class Finetuned(EncoderModel):
    kind: Literal["finetuned"]
    """The encoder and a new linear head, trained together."""
    epochs: int = Field(default=2, ge=1, le=100)
    """Epochs of each inner fit. The refit takes the ceiling of the median best epoch."""
    learning_rate: Candidates[PositiveFloat] = (2e-5,)
    """AdamW's, constant. Give a list to search it: each rate has its own inner fits."""
    weight_decay: NonNegativeFloat = 0.01
    """AdamW's, on every trained tensor."""
    max_gradient_norm: PositiveFloat = 1.0
    """Gradients are clipped to this global norm."""
    head_std: PositiveFloat = 0.02
    """Standard deviation of the new head's weights."""
    genes_per_step: int = Field(default=4, ge=1, le=1024)
    """Genes per optimizer update."""
    token_budget: PositiveInt | None = None
    """A larger step is replayed in parts. The default fits a quarter of the device's memory."""
    compile: bool = True
    """On CUDA in bfloat16, compile BERT and ESM-2. That needs a C compiler."""
    seed: Seed = 42
    """Each fit's head, gene order and dropout derive from this and the fit's place."""
    traits: ClassVar[Traits] = Traits(
        permutable=False,
        fits_on_accelerator=True,
        scores_on_accelerator=True,
        checks=(*DEVICE_CHECKS, "encoder_moved"),
    )

    def learner(self, context: StepContext, fold: Fold, rows: pd.DataFrame) -> Prepared:
        from cgassets.encoders.batches import windows_by_gene
        from cgassets.encoders.device_checks import check_device
        from cgassets.encoders.finetuned import FinetunedLearner

        genes = windows_by_gene(context.read(tables.TOKENS))
        folder, device = verified_folder(context), model_device(context, tables.FITS)
        key = (*context.read(tables.CHECKPOINTS)["sha256"], *self.hashed().values(), device)
        key += (context.target.head_size,)
        if key not in _ready:
            _ready.clear()
            classifier = self._classifier(folder, device, context.target, compile=self.compile)
            _ready[key] = classifier, check_device(classifier, list(genes.values()))
        classifier, faults = _ready[key]
        for name, fault in faults.items():
            context.check(name, fault, device=device.name, precision=device.precision)
        inner_folds = context.config.splits.inner_folds
        learner = FinetunedLearner(
            self, fold, classifier, genes, context.folder, inner_folds, context.progress
        )
        return Prepared(learner, genes)

    def rules(self) -> Rules:
        from cgassets.models.decision import EPOCH_RULES

        return EPOCH_RULES

    def keep_weights(self, context: StepContext, outcome: Outcome) -> str:
        from cgassets.encoders.finetuned import REFIT
        from cgassets.steps.invariants import encoder_moved

        fits = outcome.fits()
        context.check("encoder_moved", encoder_moved(fits), fits=len(fits))
        weights = context.folder / REFIT
        if not context.task.fold:  # apart from the folds' weights, which `cgassets clean` deletes
            kept = context.home.final_weights(context.study_name, context.name)
            kept.parent.mkdir(parents=True, exist_ok=True)
            weights = weights.replace(kept)
            context.files.append(weights)
        return context.home.relative(weights)

    def score(self, context: StepContext, genes: QueryGenes) -> pd.DataFrame:
        import pandas as pd

        from cgassets.encoders.batches import windows_by_gene
        from cgassets.encoders.device import repeatable

        if (tokens := readable_tokens(context, self.sequences(context, genes))).empty:
            return pd.DataFrame()
        windows, device = windows_by_gene(tokens), model_device(context, tables.FITS)
        target, known = context.target, context.read(tables.FINAL_INNER_PREDICTIONS)["label"]
        centre, spread = target.scale(target.encode(known))
        classifier = self._classifier(verified_folder(context), device, target, compile=False)
        classifier.load(context.home.root / context.read(tables.FINAL_MODELS)["checkpoint"].iloc[0])
        with repeatable():
            outputs = centre + spread * classifier.outputs(list(windows.values()))
        return pd.DataFrame(outputs, list(windows))

    def describe(self, name: str, query: Query) -> str:
        return (
            f"{self.origin(name, query)}, fine-tuned for up to {self.epochs} epochs with AdamW "
            f"(learning rate: {listed_numbers(self.learning_rate)})"
        )

    def _classifier(
        self, folder: Path, device: Device, target: Target, *, compile: bool
    ) -> Classifier:
        from cgassets.encoders.classifier import Classifier
        from cgassets.encoders.device import repeatable
        from cgassets.encoders.frozen import release_frozen_network
        from cgassets.encoders.opening import open_network

        release_frozen_network()  # training plans for a device that it has to itself
        with repeatable():
            network = open_network(folder, device, compile=compile)
            return Classifier(network, self.genes_per_step, self.token_budget, target.head_size)
