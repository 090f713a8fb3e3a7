"""The kinds of model, one file each.

A `ModelKind` (`base.py`) is a model's section of the study file and its behaviour. It declares the
steps and tables that it needs, and gives the nested loop a `Learner` for each fold. Most kinds are
a `FeatureModel`, which only has to turn genes into `Features`. `KINDS` lists those that a study
file can name, and `baselines.py` chooses those that every study gets.
"""

from typing import Any

from pydantic import ValidationInfo

from cgassets.kinds.base import ModelKind
from cgassets.kinds.finetuned import Finetuned
from cgassets.kinds.frozen import Frozen
from cgassets.kinds.kmer import Kmer
from cgassets.kinds.predictions import GivenPredictions
from cgassets.kinds.stack import Stack
from cgassets.kinds.table import FeatureTable
from cgassets.kinds.zero_shot import ZeroShot

# What `kind` can be in a study file. A new kind needs its line here, and nothing else.
KINDS: dict[str, type[ModelKind]] = {
    "kmer": Kmer,
    "features": FeatureTable,
    "frozen": Frozen,
    "finetuned": Finetuned,
    "zero_shot": ZeroShot,
    "stack": Stack,
    "predictions": GivenPredictions,
}


def model_from(section: Any, info: ValidationInfo) -> ModelKind:
    """Return the model that a `[models.NAME]` section describes."""
    kind = section.get("kind") if isinstance(section, dict) else None
    if kind is None:
        raise ValueError('the key "kind" is required')
    if not isinstance(kind, str) or kind not in KINDS:
        raise ValueError(f"kind is {kind!r}, but must be one of {', '.join(KINDS)}")
    return KINDS[kind].model_validate(section, context=info.context)
