"""Several studies in one run, and each suite's asset, job and schedule."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import dagster as dg

from cgassets import tables
from cgassets.config.fields import identifier
from cgassets.core.errors import InputError
from cgassets.core.files import write_text
from cgassets.defs.adapter.events import EventLog, provenance
from cgassets.defs.assets import CHECKS, op_name
from cgassets.defs.catalog import UP_TO_DATE
from cgassets.defs.instance import close_killed_runs
from cgassets.defs.jobs import one_op_job
from cgassets.defs.run import run_here
from cgassets.defs.schedules import NIGHTLY, UNFINISHED
from cgassets.defs.suite_mirror import note_file, note_of
from cgassets.defs.work import Context, Watch, fail_on, working
from cgassets.engine.scheduler import Scheduler, take_turns
from cgassets.engine.suites import READ_STEPS, VERSION, Suite, load_suite, refresh_suite
from cgassets.engine.workers import sharing_workers
from cgassets.store.home import Home
from cgassets.study import Study

Wanted = Sequence[tuple[Study, Collection[str]]]  # each study, with the models to run in it
OUTDATED = "Nothing was computed. A study has changed, so the pooled answer is outdated."


def run_several(
    home: Home,
    wanted: Wanted,
    suites: Sequence[str],
    watch: Callable[[Study], Watch],
    jobs: int | None,
) -> list[InputError]:
    """Run the studies and then pool the suites, in this process. Return what went wrong."""
    name = suites[0] if len(suites) == 1 else "_several"  # no study's name starts with _
    return run_here(home, name, lambda run: _work(run, home, wanted, suites, watch, jobs), {})


def _work(
    context: Context,
    home: Home,
    wanted: Wanted,
    suites: Sequence[str],
    watch: Callable[[Study], Watch] | None = None,
    jobs: int | None = None,
) -> list[InputError]:
    """Run the studies side by side on one pool of workers, and then pool the suites."""
    faults, schedulers, endings = [], {}, {}
    with sharing_workers(jobs), ExitStack() as running:
        for study, models in wanted:
            own = watch(study) if watch else None
            try:
                work = running.enter_context(working(context, home, study, own, jobs))
            except InputError as fault:
                faults.append(InputError(f"{study.name}: {fault}"))
                continue
            schedulers[study.name] = Scheduler(work.executor, models, work._run_due)
            endings[study.name] = partial(work.conclude, models)
        for name, errors in take_turns(schedulers).items():
            try:
                missing = endings[name]()
            except InputError as edited:
                missing = [edited]
            faults += [InputError(f"{name}: {error}") for error in (*errors, *missing)]
    for name in suites:
        try:
            _pool(context, home, name)
        except InputError as fault:
            faults.append(fault)
    return faults


def _pool(context: Context, home: Home, name: str) -> None:
    """Pool a suite's finished studies, and record the result in this run."""
    from cgassets.engine.pooling import pool_suite

    try:
        record_suite(context.instance, pool_suite(home, name), context)
    except InputError:
        refresh_suite(suite := load_suite(home, name))
        record_suite(context.instance, suite)
        raise


def suite_definitions(home: Home, studies: Mapping[str, Study]) -> dg.Definitions:
    """Return the asset, job and schedule of each suite that these studies name."""
    members: dict[str, list[str]] = {}
    for name, study in studies.items():
        if study.suite:
            members.setdefault(study.suite, []).append(name)
    jobs = {name: _job(home, name) for name in members}
    return dg.Definitions(
        assets=[_asset(home, name, own) for name, own in members.items()],
        jobs=list(jobs.values()),
        schedules=[_schedule(home, name, job) for name, job in jobs.items()],
    )


def _key(suite: str) -> dg.AssetKey:
    return dg.AssetKey([suite, tables.SUITE_ANSWERS.name])


def _parents(studies: Collection[str]) -> list[dg.AssetKey]:
    return [dg.AssetKey([study, step]) for study in studies for step in READ_STEPS]


def _asset(home: Home, name: str, studies: Collection[str]) -> dg.AssetsDefinition:
    table = tables.SUITE_ANSWERS
    columns = [dg.TableColumn(column.name, column.type, column.meaning) for column in table.columns]
    spec = dg.AssetSpec(
        _key(name),
        deps=_parents(studies),
        description=f"[Open the report](/reports/{name}.html). {table.meaning}",
        group_name=identifier(name),
        kinds={"parquet", "duckdb", "html"},
        code_version=str(VERSION),
        metadata={"view": table.name, "dagster/column_schema": dg.TableSchema(columns)},
        skippable=True,
    )

    check = dg.AssetCheckSpec(UP_TO_DATE, asset=spec.key, description=CHECKS[UP_TO_DATE])

    @dg.multi_asset(name=op_name(name), specs=[spec], check_specs=[check], can_subset=True)
    def compute(context: dg.AssetExecutionContext) -> Iterator[Any]:
        fail_on(_work(context.op_execution_context, home, [], [name]))
        yield from ()  # the result is recorded already

    return compute


def _job(home: Home, name: str) -> dg.JobDefinition:
    def run(context: Context) -> None:
        studies = [plan.study for plan in load_suite(home, name).plans.values()]
        fail_on(_work(context, home, [(s, s.runnable_models) for s in studies], [name]))

    description = (
        f"Launch this to run the suite {name}. It computes whatever is missing or outdated in its "
        "studies, and then pools them; terminate the run to stop it."
    )
    return one_op_job("run", name, description, run)


def _schedule(home: Home, name: str, job: dg.JobDefinition) -> dg.ScheduleDefinition:
    @dg.schedule(
        name=f"refresh_{identifier(name)}",
        description=f"Bring the suite {name} and all its studies up to date.",
        job=job,
        cron_schedule=NIGHTLY,
    )
    def schedule(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        close_killed_runs(home, context.instance)
        if not load_suite(home, name).has_work:
            return dg.SkipReason(f"Everything in {name} is fresh.")
        if context.instance.get_runs_count(dg.RunsFilter(job_name=job.name, statuses=UNFINISHED)):
            return dg.SkipReason(f"The last run of {job.name} has not ended.")
        return dg.RunRequest()

    return schedule


def record_suite(
    instance: dg.DagsterInstance, suite: Suite, context: Context | None = None
) -> None:
    """Give Dagster the suite's state, as an event of the run in `context`, or else of no run."""
    note = note_file(suite.home, suite.name)
    if not suite.receipt:
        instance.wipe_assets([_key(suite.name)])
        note.unlink(missing_ok=True)
        return
    metadata: dict[str, Any] = {"state": OUTDATED}
    log, key = EventLog.of_step(context) if context else EventLog(instance), _key(suite.name)
    tags = provenance("outdated", "outdated", {})
    if suite.status == "current":
        metadata = {name: suite.receipt.notes[name] for name in ("answer", "details", "studies")}
        metadata["report"] = dg.MetadataValue.url(f"/reports/{suite.name}.html")
        read = {k: log.latest(k, partitioned=False).get(None) for k in _parents(suite.plans)}
        tags = provenance(str(VERSION), suite.fingerprint, read)
    message = f"The pooled answer of {suite.name} is {suite.status}."
    last = log.materialized(dg.AssetMaterialization(key, None, metadata, tags=tags), message)
    log.checked(dg.AssetCheckKey(key, UP_TO_DATE), last, message, passed=suite.status == "current")
    write_text(note, note_of(suite))
