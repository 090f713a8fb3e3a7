"""A network that reads its windows packed end to end, and that CUDA may compile."""

import os
import shutil
from collections.abc import Callable, Sequence
from typing import Any

from cgassets.core.errors import InputError
from cgassets.encoders.batches import Arrays, Window, within_budget
from cgassets.encoders.device import Device
from cgassets.encoders.fast.batches import packed
from cgassets.encoders.fast.cuda_graphs import Graphed
from cgassets.encoders.fast.packing import compile_layers, enable_packing
from cgassets.encoders.network import Batch, Network


class PackedNetwork(Network):
    """It changes `model` in place, whose configuration must pass `can_pack`."""

    def __init__(self, model: Any, device: Device, *, compile: bool) -> None:
        super().__init__(model, device)
        self.compiled = compile and device.can_compile
        self.keeps_attention_matrices = device.kind != "cuda"
        enable_packing(model)
        if self.compiled:
            _require_c_compiler()
            compile_layers(model)

    def runs(self, windows: Sequence[Window], budget: int) -> list[slice]:
        return list(within_budget([len(window.ids) for window in windows], budget))

    def replayable(self, function: Callable[[Batch], None]) -> Callable[[Batch], None]:
        return Graphed(function) if self.compiled else function

    def _lay_out(self, windows: Sequence[Window]) -> Arrays:
        return packed(windows, for_graphs=self.compiled)

    def _forward(self, **inputs: Any) -> Any:
        if not self.compiled:  # only the Triton kernel takes the bounds as a tensor
            inputs["bounds"] = inputs["bounds"].tolist()
        return self.model(**inputs)


def _require_c_compiler() -> None:
    """Raise an InputError unless Triton will find a C compiler, where it looks for one."""
    if not (os.environ.get("CC") or shutil.which("gcc") or shutil.which("clang")):
        raise InputError(
            "Compiling the encoder for this GPU needs a C compiler, and there is neither gcc nor "
            "clang. Install one, name it in CC, or give the model compile = false."
        )
