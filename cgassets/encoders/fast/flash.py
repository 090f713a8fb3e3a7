"""Flash attention over packed windows, in Triton, for bfloat16 on CUDA.

PyTorch's public variable-length attention has no dropout, and its private one is slower than
this. Every gradient has one writer, so results repeat bit for bit, and the three gradients land
in one tensor, ready for the fused projection. Dropout is that of `dropout.py`, with one key per
head and token as a query and another as a key.
"""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from cgassets.encoders.fast.dropout import draw_keys, lowest_kept

# Tokens owned by a program, tokens visited per iteration, warps and stages: the fastest on an
# H100. They are fixed because autotuning would change the order of sums from run to run.
TILES = {
    "forward": (64, 128, 4, 2),
    "query": (64, 32, 4, 3),
    "key_value": (64, 32, 4, 3),
}
LOG2_E = tl.constexpr(1.4426950408889634)


@triton.jit
def _tile(base, tokens, stop, STRIDE: tl.constexpr, WIDTH: tl.constexpr, PADDED: tl.constexpr):
    """Return the addresses and mask of one head's vectors for `tokens`."""
    columns = tl.arange(0, PADDED)[None, :]
    return base + tokens[:, None] * STRIDE + columns, (tokens[:, None] < stop) & (columns < WIDTH)


@triton.jit
def _load(base, tokens, stop, STRIDE: tl.constexpr, WIDTH: tl.constexpr, PADDED: tl.constexpr):
    addresses, inside = _tile(base, tokens, stop, STRIDE, WIDTH, PADDED)
    return tl.load(addresses, inside, 0.0)


@triton.jit
def _store(
    base, tokens, stop, values, STRIDE: tl.constexpr, WIDTH: tl.constexpr, PADDED: tl.constexpr
):
    addresses, inside = _tile(base, tokens, stop, STRIDE, WIDTH, PADDED)
    tl.store(addresses, values.to(base.dtype.element_ty), inside)


@triton.jit
def _keys(base, tokens, stop, CUT: tl.constexpr):
    return tokens if CUT is None else tl.load(base + tokens, tokens < stop) | 1


@triton.jit
def _drop(values, row_keys, column_keys, CUT: tl.constexpr):
    if CUT is not None:
        values = tl.where(row_keys[:, None] * column_keys[None, :] >= CUT, values, 0.0)
    return values


@triton.jit(do_not_specialize=["total"])
def _forward(
    qkv, bounds, keys, out, log_sums, total,
    HEADS: tl.constexpr, WIDTH: tl.constexpr, PADDED: tl.constexpr, DROPOUT: tl.constexpr,
    CUT: tl.constexpr, OWN: tl.constexpr, VISIT: tl.constexpr,
):  # fmt: skip
    head, window = tl.program_id(1), tl.program_id(2)
    start, stop = tl.load(bounds + window), tl.load(bounds + window + 1)
    if start + tl.program_id(0) * OWN >= stop:
        return
    SIZE: tl.constexpr = HEADS * WIDTH
    own = start + tl.program_id(0) * OWN + tl.arange(0, OWN)
    qkv += head * WIDTH
    query = _load(qkv, own, stop, 3 * SIZE, WIDTH, PADDED)
    own_keys = _keys(keys + head * total, own, stop, CUT)
    peak = tl.full([OWN], float("-inf"), tl.float32)
    mass = tl.zeros([OWN], tl.float32)
    mixed = tl.zeros([OWN, PADDED], tl.float32)
    for first in range(start, stop, VISIT):
        other = first + tl.arange(0, VISIT)
        key = _load(qkv + SIZE, other, stop, 3 * SIZE, WIDTH, PADDED)
        value = _load(qkv + 2 * SIZE, other, stop, 3 * SIZE, WIDTH, PADDED)
        other_keys = _keys(keys + (HEADS + head) * total, other, stop, CUT)
        outside = tl.where(other < stop, 0.0, float("-inf"))
        scores = tl.dot(query, tl.trans(key)) * (WIDTH**-0.5 * LOG2_E) + outside[None, :]
        new_peak = tl.maximum(peak, tl.max(scores, 1))
        weights = tl.exp2(scores - new_peak[:, None])
        decay = tl.exp2(peak - new_peak)
        mass = mass * decay + tl.sum(weights, 1)
        kept = _drop(weights, own_keys, other_keys, CUT)
        mixed = tl.dot(kept.to(value.dtype), value, mixed * decay[:, None])
        peak = new_peak
    mixed *= (1 / (mass * (1 - DROPOUT)))[:, None]
    _store(out + head * WIDTH, own, stop, mixed, SIZE, WIDTH, PADDED)
    tl.store(log_sums + head * total + own, peak + tl.log2(mass), own < stop)


@triton.jit(do_not_specialize=["total"])
def _query_gradient(
    qkv, bounds, keys, out, log_sums, d_out, deltas, d_qkv, total,
    HEADS: tl.constexpr, WIDTH: tl.constexpr, PADDED: tl.constexpr, DROPOUT: tl.constexpr,
    CUT: tl.constexpr, OWN: tl.constexpr, VISIT: tl.constexpr,
):  # fmt: skip
    head, window = tl.program_id(1), tl.program_id(2)
    start, stop = tl.load(bounds + window), tl.load(bounds + window + 1)
    if start + tl.program_id(0) * OWN >= stop:
        return
    SIZE: tl.constexpr = HEADS * WIDTH
    own = start + tl.program_id(0) * OWN + tl.arange(0, OWN)
    qkv += head * WIDTH
    query = _load(qkv, own, stop, 3 * SIZE, WIDTH, PADDED)
    d_mixed = _load(d_out + head * WIDTH, own, stop, SIZE, WIDTH, PADDED)
    mixed = _load(out + head * WIDTH, own, stop, SIZE, WIDTH, PADDED)
    delta = tl.sum(mixed.to(tl.float32) * d_mixed.to(tl.float32), 1) * (1 - DROPOUT)
    tl.store(deltas + head * total + own, delta, own < stop)
    log_sum = tl.load(log_sums + head * total + own, own < stop, 0.0)
    own_keys = _keys(keys + head * total, own, stop, CUT)
    d_query = tl.zeros([OWN, PADDED], tl.float32)
    for first in range(start, stop, VISIT):
        other = first + tl.arange(0, VISIT)
        key = _load(qkv + SIZE, other, stop, 3 * SIZE, WIDTH, PADDED)
        value = _load(qkv + 2 * SIZE, other, stop, 3 * SIZE, WIDTH, PADDED)
        other_keys = _keys(keys + (HEADS + head) * total, other, stop, CUT)
        scores = tl.dot(query, tl.trans(key)) * (WIDTH**-0.5 * LOG2_E) - log_sum[:, None]
        # Keys past the window are zero and add nothing, as long as their weight stays finite.
        weights = tl.exp2(tl.minimum(scores, 0.0))
        d_weights = _drop(tl.dot(d_mixed, tl.trans(value)), own_keys, other_keys, CUT)
        d_query = tl.dot((weights * (d_weights - delta[:, None])).to(key.dtype), key, d_query)
    d_query *= WIDTH**-0.5 / (1 - DROPOUT)
    _store(d_qkv + head * WIDTH, own, stop, d_query, 3 * SIZE, WIDTH, PADDED)


@triton.jit(do_not_specialize=["total"])
def _key_value_gradient(
    qkv, bounds, keys, log_sums, d_out, deltas, d_qkv, total,
    HEADS: tl.constexpr, WIDTH: tl.constexpr, PADDED: tl.constexpr, DROPOUT: tl.constexpr,
    CUT: tl.constexpr, OWN: tl.constexpr, VISIT: tl.constexpr,
):  # fmt: skip
    head, window = tl.program_id(1), tl.program_id(2)
    start, stop = tl.load(bounds + window), tl.load(bounds + window + 1)
    if start + tl.program_id(0) * OWN >= stop:
        return
    SIZE: tl.constexpr = HEADS * WIDTH
    own = start + tl.program_id(0) * OWN + tl.arange(0, OWN)
    qkv += head * WIDTH
    key = _load(qkv + SIZE, own, stop, 3 * SIZE, WIDTH, PADDED)
    value = _load(qkv + 2 * SIZE, own, stop, 3 * SIZE, WIDTH, PADDED)
    own_keys = _keys(keys + (HEADS + head) * total, own, stop, CUT)
    d_key = tl.zeros([OWN, PADDED], tl.float32)
    d_value = tl.zeros([OWN, PADDED], tl.float32)
    for first in range(start, stop, VISIT):
        other = first + tl.arange(0, VISIT)
        query = _load(qkv, other, stop, 3 * SIZE, WIDTH, PADDED)
        d_mixed = _load(d_out + head * WIDTH, other, stop, SIZE, WIDTH, PADDED)
        log_sum = tl.load(log_sums + head * total + other, other < stop, 0.0)
        delta = tl.load(deltas + head * total + other, other < stop, 0.0)
        other_keys = _keys(keys + head * total, other, stop, CUT)
        weights = tl.exp2(tl.dot(key, tl.trans(query)) * (WIDTH**-0.5 * LOG2_E) - log_sum[None, :])
        kept = _drop(weights, own_keys, other_keys, CUT)
        d_value = tl.dot(kept.to(value.dtype), d_mixed, d_value)
        d_scores = kept * tl.dot(value, tl.trans(d_mixed)) - weights * delta[None, :]
        d_key = tl.dot(d_scores.to(key.dtype), query, d_key)
    d_qkv += head * WIDTH
    _store(d_qkv + SIZE, own, stop, d_key * (WIDTH**-0.5 / (1 - DROPOUT)), 3 * SIZE, WIDTH, PADDED)
    _store(d_qkv + 2 * SIZE, own, stop, d_value * (1 / (1 - DROPOUT)), 3 * SIZE, WIDTH, PADDED)


def _launch(
    kernel: triton.JITFunction, tiles: str, longest: int, dropout: float, *tensors: Tensor
) -> None:
    """Run a kernel with one program per tile of tokens, head and window."""
    qkv, bounds = tensors[:2]
    total, _, heads, width = qkv.shape
    own, visit, warps, stages = TILES[tiles]
    padded = max(16, triton.next_power_of_2(width))
    cut = lowest_kept(dropout) if dropout else None
    kernel[triton.cdiv(longest, own), heads, len(bounds) - 1](
        *tensors, total, heads, width, padded, dropout, cut, own, visit,
        num_warps=warps, num_stages=stages,
    )  # fmt: skip


def _results(qkv: Tensor, *_: object) -> tuple[Tensor, Tensor]:
    """Return empty tensors for the attention's output and its log-sums."""
    total, _three, heads, width = qkv.shape
    return qkv.new_empty(total, heads, width), qkv.new_empty(heads, total, dtype=torch.float32)


@torch.library.custom_op("cgassets::attend", mutates_args=())
def attend_with_keys(
    qkv: Tensor, bounds: Tensor, keys: Tensor, longest: int, dropout: float
) -> tuple[Tensor, Tensor]:
    """Return the attention's output, and the log-sums that its gradient needs."""
    out, log_sums = _results(qkv)
    _launch(_forward, "forward", longest, dropout, qkv, bounds, keys, out, log_sums)
    return out, log_sums


@torch.library.custom_op("cgassets::attend_backward", mutates_args=())
def _gradients(
    qkv: Tensor, bounds: Tensor, keys: Tensor, out: Tensor, log_sums: Tensor, d_out: Tensor,
    longest: int, dropout: float,
) -> Tensor:  # fmt: skip
    """Return the gradient of the queries, keys and values, in one tensor."""
    d_qkv = torch.empty_like(qkv)
    shared = (log_sums, d_out.contiguous(), torch.empty_like(log_sums), d_qkv)
    _launch(_query_gradient, "query", longest, dropout, qkv, bounds, keys, out, *shared)
    _launch(_key_value_gradient, "key_value", longest, dropout, qkv, bounds, keys, *shared)
    return d_qkv


def _remember(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
    """Keep what the backward pass needs."""
    ctx.save_for_backward(*inputs[:3], *output)
    ctx.constants = inputs[3:]


def _backward(ctx: Any, d_out: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
    """Return the gradient of `qkv`; the other arguments have none."""
    return _gradients(*ctx.saved_tensors, d_out, *ctx.constants), None, None, None, None


attend_with_keys.register_fake(_results)
attend_with_keys.register_autograd(_backward, setup_context=_remember)
_gradients.register_fake(lambda qkv, *_: torch.empty_like(qkv))


def attend(qkv: Tensor, bounds: Tensor, longest: int, dropout: float) -> Tensor:
    """Return attention inside each window.

    `qkv` is [token, 3, head, width], and `bounds` cuts the tokens into windows.
    """
    total, _, heads, _ = qkv.shape
    keys = draw_keys((2, heads, total), qkv.device) if dropout else bounds
    out: Tensor = attend_with_keys(qkv.contiguous(), bounds, keys, longest, dropout)[0]
    return out
