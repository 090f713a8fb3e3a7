"""Another name for `Classes`."""

from cgassets.targets.classes import Classes

Categorical = Classes
