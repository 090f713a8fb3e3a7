"""Where an encoder runs, in which precision, and how its randomness is saved and restored."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Self

import torch
from numpy.typing import ArrayLike
from torch.nn.modules.module import register_module_forward_pre_hook

from cgassets.core.errors import InputError

# Larger batches buy a CPU nothing, and a laptop shares its memory with everything else.
SHARED_MEMORY = 8 * 2**30
MOST_BATCHES_AT_ONCE = 8  # each holds its own activations


@dataclass(frozen=True)
class Device:
    kind: str
    precision: str

    @classmethod
    def choose(cls, kind: str = "auto", precision: str = "auto") -> Self:
        """Return this machine's device, with each "auto" resolved."""
        present = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
        if kind == "auto":
            kind = next(name for name, found in present.items() if found)
        if not present[kind]:
            raise InputError(
                f'The study asks for device = "{kind}", which PyTorch {torch.__version__} does not '
                'find on this machine. Use "auto", or run where there is one.'
            )
        if kind == "cuda":
            _require_kernels()
        if precision == "auto":
            precision = "bfloat16" if _has_bfloat16(kind) else "float32"
        return cls(kind, precision)

    @property
    def dtype(self) -> torch.dtype:
        """The torch type of the precision."""
        return torch.bfloat16 if self.precision == "bfloat16" else torch.float32

    @property
    def name(self) -> str:
        """The kind of device, with the model of a CUDA GPU."""
        return f"cuda ({torch.cuda.get_device_name()})" if self.kind == "cuda" else self.kind

    @property
    def can_compile(self) -> bool:
        """Whether the compiled path can run: it needs Triton, and CUDA with true bfloat16."""
        on_cuda = self.kind == "cuda" and _has_bfloat16("cuda")
        return on_cuda and self.precision == "bfloat16" and find_spec("triton") is not None

    @property
    def memory(self) -> int:
        """Bytes to plan for. Total, not free: batches, and so results, must repeat."""
        if self.kind != "cuda":
            return SHARED_MEMORY
        total = torch.cuda.get_device_properties().total_memory
        return int(total * torch.cuda.get_per_process_memory_fraction())

    @contextmanager
    def side_by_side[Item, Result](
        self, function: Callable[[Item], Result], items: Sequence[Item]
    ) -> Iterator[Iterator[Result]]:
        """Give the function's results in order. In float32 on a CPU, each core takes its own item.

        Cores that share one batch wait for each other after every operation.
        """
        threads = torch.get_num_threads()
        workers = min(threads, len(items), MOST_BATCHES_AT_ONCE)
        if (self.kind, self.precision) != ("cpu", "float32") or workers < 2:
            yield map(function, items)
            return
        torch.set_num_threads(threads // workers)  # new threads take this number over
        pool = ThreadPoolExecutor(workers)
        try:
            yield pool.map(function, items)
        finally:
            # After Ctrl-C, a large encoder would otherwise take minutes to finish its items.
            with register_module_forward_pre_hook(_cancel):
                pool.shutdown(cancel_futures=True)
            torch.set_num_threads(threads)

    def tensor(self, values: ArrayLike) -> torch.Tensor:
        """Return the values as a tensor on this device."""
        tensor = torch.as_tensor(values)
        if self.kind == "cuda":  # from pinned memory, the host need not wait for the GPU
            return tensor.pin_memory().to("cuda", non_blocking=True)
        return tensor.to(self.kind)

    def random_state(self) -> torch.Tensor:
        """Return the state of the generator that draws this device's dropout."""
        generator = torch if self.kind == "cpu" else torch.get_device_module(self.kind)
        state: torch.Tensor = generator.get_rng_state()
        return state

    def restore_random_state(self, state: torch.Tensor) -> None:
        """Go back to a state that `random_state` returned."""
        generator = torch if self.kind == "cpu" else torch.get_device_module(self.kind)
        generator.set_rng_state(state)

    def reset_peak_memory(self) -> None:
        """Start measuring `peak_memory` anew."""
        if self.kind == "cuda":
            torch.cuda.reset_peak_memory_stats()

    def peak_memory(self) -> int | None:
        """Return the bytes held on the accelerator, or None on a CPU."""
        if self.kind == "cuda":
            return torch.cuda.max_memory_reserved()
        return torch.mps.driver_allocated_memory() if self.kind == "mps" else None


def _cancel(*_: object) -> None:
    """Stop the thread that was about to run a module."""
    raise CancelledError


def _require_kernels() -> None:
    """Raise an InputError if this build of PyTorch sees the GPU, but is too new for it."""
    built = re.findall(r"(?:sm|compute)_(\d+)", " ".join(torch.cuda.get_arch_list()))  # not AMD's
    major, minor = torch.cuda.get_device_capability()
    if built and 10 * major + minor < min(map(int, built)):
        raise InputError(
            f"PyTorch {torch.__version__} has no kernels for the {torch.cuda.get_device_name()} "
            f"(compute capability {major}.{minor}). Install a build for an older CUDA from "
            'pytorch.org, such as that for 12.6 on a V100, or give the model device = "cpu".'
        )


def _has_bfloat16(kind: str) -> bool:
    """Return whether the hardware multiplies in bfloat16. Emulating it is slower than float32."""
    if kind == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return kind == "cpu" and torch.cpu._is_avx512_bf16_supported()


@contextmanager
def repeatable() -> Iterator[None]:
    """Allow only algorithms that give the same bits on every run.

    All work on a device goes inside this, which also turns a lack of memory into an InputError.
    """
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    before = torch.are_deterministic_algorithms_enabled()
    torch.use_deterministic_algorithms(True)
    # Poisoning every new tensor is a debugging aid that costs a pass over memory.
    torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise InputError(
            "The device ran out of memory. Free it, lower token_budget or window, or use a smaller "
            "encoder."
        ) from error
    finally:
        torch.use_deterministic_algorithms(before)
