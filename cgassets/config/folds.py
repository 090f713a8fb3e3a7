"""The names of a study's partitions."""

from typing import NamedTuple

from cgassets.core.files import json_sha256


class Arm(NamedTuple):
    setting: str
    subset: str = "all"
    repeat: int = 0

    @property
    def key(self) -> str:
        """The paper's arms go by their setting alone, so that further arms rename nothing."""
        paper = self.subset == "all" and self.repeat == 0
        return self.setting if paper else f"{self.setting}-{self.subset}-{self.repeat}"


class Fold(NamedTuple):
    arm: Arm
    number: int

    @property
    def key(self) -> str:
        return f"{self.arm.key}.{self.number}"

    def __str__(self) -> str:
        return f"{self.arm.key} fold {self.number}"

    def seed(self, base: int, inner_fold: int | None = None) -> int:
        """For a fit's randomness, so that every fold and repeat has its own."""
        return int(json_sha256([base, self.key, inner_fold])[:8], 16)

    @property
    def columns(self) -> dict[str, str | int]:
        return self.arm._asdict() | {"fold": self.number}


class Scope(NamedTuple):
    """The genes that a model is evaluated on: those of its arms that have its inputs."""

    arms: set[Arm]
    region_inputs: set[str]  # every retained gene has the other inputs
