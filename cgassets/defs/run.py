"""Run a study in this process, as a run of its job on the instance that the UI reads."""

import uuid
from collections.abc import Callable, Collection, Iterable

import dagster as dg

from cgassets.core.errors import InputError
from cgassets.defs.instance import LOCATION, holding_run, open_instance
from cgassets.defs.jobs import one_op_job
from cgassets.defs.work import Context, Watch, fail_on, working
from cgassets.store.home import Home
from cgassets.study import Study

QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
# The second has the UI list the run under the study's job.
TAGS = {"launched_from": "command line", ".dagster/repository": f"__repository__@{LOCATION}"}


def run_study(
    home: Home, study: Study, models: Collection[str], watch: Watch, jobs: int | None
) -> list[InputError]:
    """Return why any of `models` did not run. Any other error is raised."""

    def whole_study(context: Context) -> list[InputError]:
        with working(context, home, study, watch, jobs) as work:
            return list(work.whole_study(models))

    return run_here(home, study.name, whole_study, {"study": study.name})


def run_here(
    home: Home, name: str, work: Callable[[Context], Iterable[InputError]], tags: dict[str, str]
) -> list[InputError]:
    """Do `work` as a run of the job of this study or suite, and return the faults that it gives."""
    faults: list[InputError] = []
    errors: list[Exception] = []  # Dagster would hand back only their text

    def run(context: Context) -> None:
        try:
            faults.extend(work(context))
        except KeyboardInterrupt, dg.DagsterExecutionInterruptedError:
            context.instance.report_run_canceling(context.run)  # so that nothing shows as failed
            raise dg.DagsterExecutionInterruptedError from None
        except Exception as error:
            errors.append(error)
            raise
        fail_on(faults)

    job, run_id = one_op_job("run", name, "cgassets run", run), str(uuid.uuid4())
    with open_instance(home) as instance, holding_run(home, run_id):
        result = job.execute_in_process(
            run_config=QUIET,
            instance=instance,
            run_id=run_id,
            tags=TAGS | tags,
            raise_on_error=False,
        )
    if errors:
        raise errors[0]
    if not (result.success or faults):
        raise KeyboardInterrupt
    return faults
