"""Each study's schedule, which backfills what is missing or outdated and then publishes."""

import dagster as dg

from cgassets.config.fields import identifier
from cgassets.core.errors import InputError
from cgassets.defs.backfills import backfill_under_way, launch_backfill, wait_for_backfill
from cgassets.defs.instance import close_killed_runs
from cgassets.defs.jobs import one_op_job
from cgassets.defs.work import Context, fail_on, working
from cgassets.engine.listing import refresh
from cgassets.engine.planner import Plan
from cgassets.steps.step import Stage
from cgassets.store.home import Home
from cgassets.study.registry import load_known

NIGHTLY = "0 2 * * *"
# Such a run waits for others. The pool keeps several from taking all places in the queue.
POOL = "scheduled_backfills"
UNFINISHED = [dg.DagsterRunStatus[name] for name in ("QUEUED", "STARTING", "STARTED", "CANCELING")]


def study_schedule(home: Home, name: str, cron: str | None) -> dg.ScheduleDefinition:
    """Return the schedule. Each tick reads the study's file anew, and fails if that has a fault."""
    description = (
        f"For the schedule: backfills what is missing or outdated in {name}, waits, and publishes "
        "the results. Terminate this run to cancel its backfill too."
    )
    job = one_op_job("scheduled", name, description, lambda c: _backfill(c, home, name), POOL)

    @dg.schedule(
        name=f"refresh_{identifier(name)}",
        description=f"Bring {name} up to date. Its last run fails if any part of the study does.",
        job=job,
        cron_schedule=cron or NIGHTLY,
        default_status=dg.DefaultScheduleStatus["RUNNING" if cron else "STOPPED"],
    )
    def schedule(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        close_killed_runs(home, context.instance)
        if reason := _reason_to_skip(context.instance, refresh(home, load_known(home, name))):
            return dg.SkipReason(reason)
        if context.instance.get_runs_count(dg.RunsFilter(job_name=job.name, statuses=UNFINISHED)):
            return dg.SkipReason(f"The last run of {job.name} has not ended.")
        return dg.RunRequest()

    return schedule


def _reason_to_skip(instance: dg.DagsterInstance, plan: Plan) -> str | None:
    """Return why no run is needed. If a file is missing, raise an InputError that names it."""
    name, models = plan.study.name, plan.study.runnable_models
    if backfill := backfill_under_way(instance, name):
        return f"The backfill {backfill} of {name} is under way."
    if plan.due(models):
        return None
    if missing := plan.files_out_of_reach(models):
        raise InputError("\n".join(map(str, missing)))
    return f"Everything in {name} is fresh."


def _backfill(context: Context, home: Home, name: str) -> None:
    """Backfill the evaluation, and do the rest here, since a backfill stops after a fault."""
    study, backfill = load_known(home, name), None
    faults: list[InputError] = []
    with working(context, home, study) as work:
        with home.lock(f"_launch.{name}"):
            plan = refresh(home, study)
            if reason := _reason_to_skip(context.instance, plan):
                context.log.info(reason)
                return
            due = [t for t in plan.due(study.runnable_models) if t.step.stage <= Stage.EVALUATION]
            queue = context.instance.get_concurrency_config().run_queue_config
            if due and not (queue and queue.max_concurrent_runs == 1):  # this run is that one
                backfill = launch_backfill(context.instance, plan, due)
        models = study.runnable_models
        if backfill:
            context.log.info(f"Waiting for the backfill {backfill}, of {len(due)} tasks.")
            faults = wait_for_backfill(context, backfill)
            work.stop_if_edited()  # a backfill fails, in its own words, if an asset is removed
            plan = refresh(home, study)
            if any(task.step.stage <= Stage.EVALUATION for task in plan.due([])):
                fail_on(faults)  # without the baselines there is nothing to publish
            if faults:
                models = [model for model in models if not plan.is_pending(model)]
        fail_on([*faults, *work.whole_study(models)])
