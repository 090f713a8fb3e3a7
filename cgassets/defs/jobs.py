"""Each study's job, which runs it whole in one click and as one run."""

from collections.abc import Callable

import dagster as dg

from cgassets.config.fields import identifier
from cgassets.core.errors import InputError, StepCrashed
from cgassets.defs.assets import op_name
from cgassets.defs.work import Context, fail_on, working
from cgassets.store.home import Home
from cgassets.study import Study


def one_op_job(
    verb: str,
    study: str,
    description: str,
    body: Callable[[Context], None],
    pool: str | None = None,
) -> dg.JobDefinition:
    """Return the job `<verb>_<study>`, whose run fails with the message of any InputError."""
    name = f"{verb}_{identifier(study)}"

    @dg.op(name=f"{name}_op", description=description, pool=pool)
    def op(context: dg.OpExecutionContext) -> None:
        try:
            body(context)
        except (InputError, StepCrashed) as fault:
            fail_on([fault])

    @dg.job(name=name, description=description)
    def job() -> None:
        op.alias(op_name(study))()  # the step by which the UI tells that an asset is under way

    return job


def study_job(home: Home, study: Study) -> dg.JobDefinition:
    def run(context: Context) -> None:
        with working(context, home, study) as work:
            fail_on(work.whole_study(study.runnable_models))
        context.log.info(f"{study.name} is up to date. Open its asset `report` for the answer.")

    description = (
        f"Launch this to run {study.name}. It computes whatever is missing or outdated, in one "
        "run; terminate that run to stop it."
    )
    return one_op_job("run", study.name, description, run)
