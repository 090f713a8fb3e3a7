"""Let transformers' BERT and ESM-2 read many windows in one row, with no padding.

Only self-attention needs to know where a window ends, so that module is exchanged. Parameters
keep their names, and embeddings, layers and norms stay as transformers wrote them.
"""

import math
from collections import OrderedDict
from itertools import groupby, pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from cgassets.encoders.fast.batches import LONGEST_FILLER
from cgassets.encoders.fast.dropout import KeyedDropout

COMPILE_OPTIONS = {
    "deterministic": True,  # choose kernels by rule, not by timing, so that all processes agree
    "fallback_random": True,  # draw dropout keys once, not again for each element that uses them
    "triton.mix_order_reduction_non_strict_mode": True,  # or short steps compile a second time
}


class PackedAttention(nn.Module):
    """Self-attention that stays inside each window of a packed row.

    transformers' attention interface receives queries, keys and values already projected one by
    one. Taking over a step earlier makes that one matrix product, forward and backward.
    """

    def __init__(self, stock: Any, config: Any) -> None:
        super().__init__()
        self.query, self.key, self.value = stock.query, stock.key, stock.value
        self.heads: int = config.num_attention_heads
        self.dropout = float(config.attention_probs_dropout_prob)
        self.longest: int = max(config.max_position_embeddings, LONGEST_FILLER)

    def forward(
        self,
        hidden: Tensor,
        *_: object,
        bounds: Tensor | list[int],
        position_embeddings: tuple[Tensor, Tensor] | None = None,
        **_unused: object,
    ) -> tuple[Tensor, None]:
        """Return the attended vectors of `hidden`, whose windows `bounds` marks."""
        parts = (self.query, self.key, self.value)
        weight, bias = torch.cat([p.weight for p in parts]), torch.cat([p.bias for p in parts])
        scoring_on_cpu = hidden.is_cpu and not (self.training or torch.is_grad_enabled())
        if scoring_on_cpu and hidden.dtype == torch.float32 and isinstance(bounds, list):
            qkv = _project_in_place(hidden[0], weight, bias, self.heads, position_embeddings)
            return _attend_by_length(qkv, bounds).flatten(1)[None], None
        qkv = F.linear(hidden.squeeze(0), weight, bias).unflatten(1, (3, self.heads, -1))
        if position_embeddings is not None:
            qkv = _rotate(qkv, *position_embeddings)
        dropout = self.dropout if self.training else 0.0
        if isinstance(bounds, Tensor):
            from cgassets.encoders.fast import flash  # Triton exists only beside CUDA

            mixed = flash.attend(qkv, bounds, self.longest, dropout)
        else:
            mixed = torch.cat([_attend(part, dropout) for part in qkv.tensor_split(bounds[1:-1])])
        return mixed.flatten(1)[None], None


def _project_in_place(
    hidden: Tensor, weight: Tensor, bias: Tensor, heads: int, rotary: tuple[Tensor, Tensor] | None
) -> Tensor:
    """Return queries, keys and values in float32, with any rotary positions applied in one pass.

    Rotation mixes each number in a head's first half with its partner in the second. Reordering the
    weights puts partners side by side, as one complex number, and leaves the scores as they were.
    """
    rows = torch.arange(len(weight)).view(3, heads, 2, -1)
    if rotary is not None:
        order = torch.cat([rows[:2].mT.flatten(), rows[2].flatten()])
        weight, bias = weight.index_select(0, order), bias[order]
    qkv: Tensor = F.linear(hidden, weight, bias).unflatten(1, (3, heads, -1))
    if rotary is None:
        return qkv
    cos, sin = (part[0, :, : rows.shape[-1]] for part in rotary)
    pairs = torch.view_as_complex(qkv[:, :2].unflatten(3, (-1, 2)))
    pairs *= torch.complex(cos, sin)[:, None, None]
    return qkv


def _attend_by_length(qkv: Tensor, bounds: list[int]) -> Tensor:
    """Return all windows' attention, with one call for each run of windows of equal length."""
    lengths = (stop - start for start, stop in pairwise(bounds))
    runs = [(len(list(windows)), length) for length, windows in groupby(lengths)]
    mixed = []
    for run, part in zip(runs, qkv.split([math.prod(run) for run in runs]), strict=True):
        query, key, value = part.unflatten(0, run).permute(2, 0, 3, 1, 4)
        attended = F.scaled_dot_product_attention(query, key, value)
        mixed.append(attended.transpose(1, 2).flatten(0, 1))
    return torch.cat(mixed)


def _attend(qkv: Tensor, dropout: float) -> Tensor:
    """Return one window's attention, by PyTorch's own kernels."""
    heads = qkv.permute(1, 2, 0, 3)
    scoring_on_cpu = qkv.is_cpu and not (dropout or torch.is_grad_enabled())
    mixed = _attend_by_products(*heads) if scoring_on_cpu and qkv.dtype == torch.bfloat16 else None
    if mixed is None:
        query, key, value = heads[:, None]
        mixed = F.scaled_dot_product_attention(query, key, value, dropout_p=dropout)[0]
    return mixed.transpose(0, 1)


def _attend_by_products(query: Tensor, key: Tensor, value: Tensor) -> Tensor | None:
    """Return one window's attention in bfloat16 on a CPU.

    The fused CPU kernel gains nothing from bfloat16, but plain matrix products do.

    Softmax is then the larger cost, so it shrinks to one pass: a row of ones beside the values
    collects the sums, and no maximum is subtracted, as bfloat16 has float32's range. None if a sum
    comes near either end of that range.
    """
    heads, length, width = query.shape
    size = length + -length % 32  # few shapes; the added keys have zeros, not ones, as values
    queries, keys = query.new_zeros(heads, width, size), key.new_zeros(heads, size, width)
    values = value.new_zeros(heads, width + 1, size)
    queries[..., :length] = query.mT * (width**-0.5 / math.log(2))
    keys[:, :length], values[:, :-1, :length], values[:, -1, :length] = key, value.mT, 1
    together = max(2, torch.get_num_threads())  # few enough heads for the scores to stay in cache
    scores, mixed = query.new_empty(together, size, size), torch.empty_like(values)
    for k, q, v, out in zip(
        *(t.split(together) for t in (keys, queries, values, mixed)), strict=True
    ):
        torch.bmm(v, torch.bmm(k, q, out=scores[: len(k)]).exp2_(), out=out)
    weighted, sums = mixed[:, :-1, :length], mixed[:, -1:, :length]
    return (weighted / sums).mT if sums.min() > 1e-30 and sums.max() < 1e30 else None


def _rotate(qkv: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """Apply rotary positions to queries and keys: each half of a head mixes with its other half.

    All heads are taken as one row, since half a head is too short for a CPU's vector registers.
    """
    heads, half = qkv.shape[2], qkv.shape[3] // 2
    first_half = torch.arange(2 * half, device=qkv.device) < half
    factors = torch.stack([cos[0], -sin[0] * first_half, sin[0] * ~first_half])
    own, from_right, from_left = factors[:, :, None].repeat(1, 1, 1, heads)
    pair = qkv[:, :2].flatten(2)
    turned = pair * own
    turned[..., :-half].addcmul_(pair[..., half:], from_right[..., :-half])
    turned[..., half:].addcmul_(pair[..., :-half], from_left[..., half:])
    return torch.cat([turned.unflatten(2, (heads, -1)), qkv[:, 2:]], dim=1)


def can_pack(config: Any) -> bool:
    """Return whether `PackedAttention` can stand in for this architecture's attention."""
    positions = getattr(config, "position_embedding_type", None) or "absolute"
    known = (config.model_type, positions) in {("bert", "absolute"), ("esm", "rotary")}
    return known and not getattr(config, "is_decoder", False)


def enable_packing(model: Any) -> None:
    """Exchange each layer's self-attention for `PackedAttention`, in place."""
    for layer in model.encoder.layer:
        layer.attention.self = PackedAttention(layer.attention.self, model.config).train(False)
        if model.config.model_type == "esm":  # the same GELU in one pass over memory, not five
            parts = OrderedDict(dense=layer.intermediate.dense, gelu=nn.GELU())
            layer.intermediate = nn.Sequential(parts)
    # transformers builds no mask for an attention that it does not know.
    model.config._attn_implementation = "packed"


def compile_layers(model: Any) -> None:
    """Compile the model's layers in place. One compilation serves every layer and length."""
    import cgassets.encoders.fast.flash  # noqa: F401  (registers its operators before tracing)

    for layer in model.encoder.layer:
        for block in (layer.attention.output, layer.output):
            if block.dropout.p:
                block.dropout = KeyedDropout(block.dropout.p).train(False)
        layer.compile(dynamic=True, fullgraph=True, options=COMPILE_OPTIONS)
