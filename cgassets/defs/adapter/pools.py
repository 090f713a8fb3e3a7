"""Hold a slot of one of Dagster's pools for a part of a step, and not for all of it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import dagster as dg
from dagster._core.execution.plan.instance_concurrency_context import InstanceConcurrencyContext


@contextmanager
def slot(
    context: dg.OpExecutionContext, pool: str, holder: str, wait: Callable[[int], None]
) -> Iterator[None]:
    """Hold a slot for the block. Until one is free, call `wait` with 0, 1, 2 and so on."""
    with InstanceConcurrencyContext(context.instance, context.run) as slots:
        tries = 0
        while not slots.claim(pool, holder):
            wait(tries)
            tries += 1
        try:
            yield
        finally:
            slots.free_step(holder)


def free_slots(instance: dg.DagsterInstance, run_id: str) -> None:
    """Free every slot that a run holds."""
    instance.event_log_storage.free_concurrency_slots_for_run(run_id)
