"""A study's TOML file as validated models: the only configuration."""

from cgassets.study.folds import Arm, Fold
from cgassets.study.loading import load_study
from cgassets.study.study import Study

__all__ = ["Arm", "Fold", "Study", "load_study"]
