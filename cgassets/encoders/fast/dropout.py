"""Dropout by multiply-shift hashing, for the compiled path.

A random number per element costs a GPU more than the layer norm around it. Here each row and
each column draws one odd 32-bit key, and an element is dropped when the product of its two keys,
which wraps around, lies in the lowest `rate` share of the integers. Multiplying by an odd number
permutes the odd numbers, so within any row or column the drops are exactly independent.
"""

import torch
from torch import Tensor, nn


def draw_keys(shape: tuple[int, ...], device: torch.device) -> Tensor:
    """Return random 32-bit integers, to be made odd where they are used."""
    return torch.randint(-(2**31), 2**31 - 1, shape, dtype=torch.int32, device=device)


def lowest_kept(rate: float) -> int:
    """Return the smallest product of two keys whose element is not dropped."""
    return int((rate - 0.5) * 2**32)


class KeyedDropout(nn.Module):
    def __init__(self, rate: float) -> None:
        super().__init__()
        self.cut, self.scale = lowest_kept(rate), 1 / (1 - rate)

    def forward(self, hidden: Tensor) -> Tensor:
        """Drop elements of `hidden` while training, and scale the rest up."""
        if not self.training:
            return hidden
        tokens, width = hidden.shape[-2:]
        keys = draw_keys((width + tokens,), hidden.device) | 1
        return torch.where(keys[width:, None] * keys[:width] >= self.cut, hidden * self.scale, 0)
