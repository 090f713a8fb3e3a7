"""A strictly loaded encoder that turns windows of tokens into their mean vectors."""

from collections.abc import Callable, Sequence
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from torch import Tensor
from transformers import logging

from cgassets.core.errors import InputError
from cgassets.encoders import batches
from cgassets.encoders.batches import GeneWindows, Window
from cgassets.encoders.device import Device
from cgassets.encoders.loading import encoder_class, read_config
from cgassets.encoders.mps import look_up_on_cpu
from cgassets.encoders.old_pickles import old_format_weights

Batch = dict[str, Tensor]

# Heads that transformers attaches to the bare encoder, and that mean pooling never reads.
UNUSED_HEADS = ("pooler.", "contact_head.")
# Constants that older versions of transformers saved beside the weights.
HARMLESS_BUFFERS = ("position_ids", "token_type_ids", "inv_freq", "attn.bias", "masked_bias")
SCORING_TOKENS = {"cpu": 2048, "mps": 8192, "cuda": 32_768}  # a CPU gains only from its cache
MOST_TRAINING_TOKENS = 65_536


def load_strictly(folder: Path) -> Any:
    """Return the float32 encoder in `folder`, from transformers' own classes and weights alone.

    An encoder tensor that is missing, misshapen or left unused raises an InputError.
    """
    config = read_config(folder)
    logging.set_verbosity_error()  # its report on unused tensors reads like a failure
    logging.disable_progress_bar()
    try:
        builder, weights = encoder_class(config), old_format_weights(folder)
        if weights is not None:  # only the architecture's own class takes tensors without a folder
            with torch.device("meta"):
                builder = type(builder.from_config(config, trust_remote_code=False))
        model, report = builder.from_pretrained(
            folder if weights is None else None,
            state_dict=weights,
            config=config,
            dtype=torch.float32,
            trust_remote_code=False,
            use_kernels=False,  # else it may fetch compiled kernels from the Hub, and run them
            weights_only=True,
            ignore_mismatched_sizes=True,  # so that they are reported below, by name
            output_loading_info=True,
        )
    except (OSError, EOFError, ValueError, RuntimeError, UnpicklingError, SafetensorError) as error:
        cause = str(error).strip().splitlines()[0]
        raise InputError(f"{folder}: not a standard Hugging Face encoder. {cause}") from error
    wrong = {*report["missing_keys"], *(name for name, *_ in report["mismatched_keys"])}
    if absent := sorted(name for name in wrong if not name.startswith(UNUSED_HEADS)):
        raise InputError(
            f"{folder}: {len(absent)} encoder tensor(s) are missing or have the wrong shape, such "
            f"as {absent[0]}, and would be random. Use a complete checkpoint of this architecture."
        )
    if unused := sorted(name for name in report["unexpected_keys"] if _is_in_encoder(model, name)):
        raise InputError(
            f"{folder}: {len(unused)} encoder tensor(s), such as {unused[0]}, have no place in "
            f"transformers' {type(model).__name__}, which would so compute something else than "
            "was trained. Check config.json, or use an encoder of a standard architecture."
        )
    for head in UNUSED_HEADS:
        if hasattr(model, head[:-1]):
            setattr(model, head[:-1], None)
    return model.eval()


def _is_in_encoder(model: Any, tensor: str) -> bool:
    """Return whether a checkpoint's tensor is a weight of the encoder, not a head's or a buffer."""
    name = tensor.removeprefix(f"{model.base_model_prefix}.")
    inside = name != tensor or name.split(".")[0] in dict(model.named_children())
    return inside and not name.startswith(UNUSED_HEADS) and not name.endswith(HARMLESS_BUFFERS)


class Network:
    """A stock `transformers` model on `device`, which reads padded batches.

    Its parameters stay float32 until the caller casts them.
    """

    compiled = False
    keeps_attention_matrices = True  # for the backward pass, as PyTorch's own kernels may

    def __init__(self, model: Any, device: Device) -> None:
        self.model = model.to(device.kind)
        self.device = device
        self.width: int = model.config.hidden_size
        if device.kind == "mps":
            look_up_on_cpu(model)

    @property
    def affordable_tokens(self) -> int:
        """How many tokens' training activations fit in a quarter of the device's memory."""
        config = self.model.config
        per_layer = 20 * self.width + 3 * getattr(config, "d_ff", 0)  # T5's may be 16 times as wide
        if self.keeps_attention_matrices:
            longest = min(getattr(config, "max_position_embeddings", 1024), 1024)
            per_layer += 3 * config.num_attention_heads * longest
        per_token: int = per_layer * config.num_hidden_layers * self.device.dtype.itemsize
        return max(1, min(MOST_TRAINING_TOKENS, self.device.memory // 4 // per_token))

    def runs(self, windows: Sequence[Window], budget: int) -> list[slice]:
        """Cut `windows` into batches of at most `budget` tokens, padding included."""
        longest = max(len(window.ids) for window in windows)
        return list(batches.within_budget([longest] * len(windows), budget))

    def batch(self, windows: Sequence[Window]) -> Batch:
        """Return the windows as the model's input on the device."""
        return {name: self.device.tensor(array) for name, array in self._lay_out(windows).items()}

    def replayable(self, function: Callable[[Batch], None]) -> Callable[[Batch], None]:
        """Return a function that does the same work, and may do it faster when a shape recurs."""
        return function

    def window_means(self, batch: Batch, layers: Sequence[int] = ()) -> Tensor:
        """Return each window's mean vector over its real tokens, in float32.

        It is the last layer's, or else those of `layers` end to end.
        """
        inputs: dict[str, Any] = dict(batch)
        start, stop = inputs.pop("real")[:, :, None].unbind(1)
        if set(layers) - {self.model.config.num_hidden_layers}:
            output = self._forward(**inputs, output_hidden_states=True)
            states = [*output.hidden_states[:-1], output.last_hidden_state]
            hidden = torch.cat([states[layer] for layer in layers], dim=-1).flatten(0, 1)
        else:
            hidden = self._forward(**inputs).last_hidden_state.flatten(0, 1)
        token = torch.arange(len(hidden), device=hidden.device)
        real = (start <= token) & (token < stop)
        means: Tensor = real.float() @ hidden.float() / (stop - start).clamp(min=1)
        return means

    @torch.no_grad()
    def gene_vectors(
        self, genes: Sequence[GeneWindows], layers: Sequence[int] = ()
    ) -> NDArray[np.float32]:
        """Return each gene's vector: its window means, weighted by length and summed in float64."""
        budget = min(SCORING_TOKENS[self.device.kind], 4 * self.affordable_tokens)
        windows = [window for gene in genes for window in gene]
        means = [
            self.window_means(self.batch(windows[run]), layers)[: run.stop - run.start]
            for run in self.runs(windows, budget)
        ]
        weights = np.array([window.weight for window in windows], dtype=np.float64)
        firsts = np.cumsum([0, *(len(gene) for gene in genes[:-1])])
        weighted = torch.cat(means).cpu().numpy() * weights[:, None]
        return np.asarray(np.add.reduceat(weighted, firsts), dtype=np.float32)

    def _lay_out(self, windows: Sequence[Window]) -> batches.Arrays:
        """Return the arrays of a batch."""
        return batches.padded(windows, self.model.config.pad_token_id or 0)

    def _forward(self, **inputs: Any) -> Any:
        """Return the model's output for a batch."""
        return self.model(**inputs)
