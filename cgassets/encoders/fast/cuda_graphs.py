"""Replay a function's GPU work as a CUDA graph, so that Python leaves the critical path."""

from collections.abc import Callable

import torch
from torch import Tensor

Shapes = tuple[torch.Size, ...]


class Graphed:
    """`function`, run plainly the first time that it meets a shape and from a graph after that.

    It must leave its results in tensors that already exist. All graphs share one memory pool,
    which stays small only if the largest shape is captured first.
    """

    def __init__(self, function: Callable[[dict[str, Tensor]], None]) -> None:
        self._function = function
        self._pool = torch.cuda.graph_pool_handle()
        self._stream = torch.cuda.Stream()
        self._graphs: dict[Shapes, tuple[torch.cuda.CUDAGraph, dict[str, Tensor]]] = {}

    def __call__(self, inputs: dict[str, Tensor]) -> None:
        shapes = tuple(tensor.shape for tensor in inputs.values())
        if shapes not in self._graphs:
            self._function(inputs)  # compiles whatever is new, which a capture may not do
            self._graphs[shapes] = self._capture(inputs), inputs
            return
        graph, captured = self._graphs[shapes]
        for name, tensor in inputs.items():
            captured[name].copy_(tensor)
        graph.replay()

    def _capture(self, inputs: dict[str, Tensor]) -> torch.cuda.CUDAGraph:
        """Return a CUDA graph of the function's work on these very tensors."""
        # torch.cuda.graph() would also empty the allocator's cache, every time.
        graph = torch.cuda.CUDAGraph()
        torch.cuda.synchronize()
        with torch.cuda.stream(self._stream):
            graph.capture_begin(self._pool)
            try:
                self._function(inputs)
            finally:
                graph.capture_end()
        return graph
