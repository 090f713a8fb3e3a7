"""Weights that were saved before PyTorch 1.6, as DNABERT's were.

PyTorch's own safe reader refuses that format. This one admits tensors and nothing else, so no code
in a file can run.
"""

import pickle
import zipfile
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any

import torch

ADMITTED = {
    ("collections", "OrderedDict"),
    ("torch._utils", "_rebuild_tensor_v2"),
    ("torch._utils", "_rebuild_parameter"),
}


class TensorsOnly(pickle.Unpickler):
    """PyTorch resolves the kinds of storage itself, and asks this class for any other name."""

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in ADMITTED:
            raise pickle.UnpicklingError(f"Its pickle holds {module}.{name}, which is no tensor.")
        return super().find_class(module, name)


def old_format_weights(folder: Path) -> dict[str, torch.Tensor] | None:
    """Return the folder's tensors if they are in the old format alone, and otherwise None."""
    file = folder / "pytorch_model.bin"
    if any(folder.glob("*.safetensors")) or not file.exists() or zipfile.is_zipfile(file):
        return None

    def load(stream: IO[bytes], **options: Any) -> Any:
        return TensorsOnly(stream, **options).load()

    reader = SimpleNamespace(__name__=__name__, Unpickler=TensorsOnly, load=load)
    return dict(torch.load(file, "cpu", pickle_module=reader, weights_only=False))
