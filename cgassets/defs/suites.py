"""Several studies in one run, and each suite's asset, job and schedule."""

import uuid
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

import dagster as dg
from dagster._core.definitions import data_version as versions
from dagster._core.events import StepMaterializationData

from cgassets import tables
from cgassets.config.fields import identifier
from cgassets.core.errors import InputError
from cgassets.core.files import write_text
from cgassets.defs.assets import op_name
from cgassets.defs.instance import close_killed_runs, holding_run, open_instance
from cgassets.defs.jobs import one_op_job
from cgassets.defs.run import QUIET, TAGS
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
    faults: list[InputError] = []
    errors: list[Exception] = []  # Dagster would hand back only their text

    def run(context: Context) -> None:
        try:
            faults.extend(_work(context, home, wanted, suites, watch, jobs))
        except KeyboardInterrupt, dg.DagsterExecutionInterruptedError:
            context.instance.report_run_canceling(context.run)  # so that nothing shows as failed
            raise dg.DagsterExecutionInterruptedError from None
        except Exception as error:
            errors.append(error)
            raise
        fail_on(faults)

    name = suites[0] if len(suites) == 1 else "_several"  # no study's name starts with _
    job, run_id = one_op_job("run", name, "cgassets run", run), str(uuid.uuid4())
    with open_instance(home) as instance, holding_run(home, run_id):
        result = job.execute_in_process(
            run_config=QUIET, instance=instance, run_id=run_id, tags=TAGS, raise_on_error=False
        )
    if errors:
        raise errors[0]
    if not (result.success or faults):
        raise KeyboardInterrupt
    return faults


def _work(
    context: Context,
    home: Home,
    wanted: Wanted,
    suites: Sequence[str],
    watch: Callable[[Study], Watch] | None = None,
    jobs: int | None = None,
) -> list[InputError]:
    """Run the studies side by side on one pool of workers, and then pool the suites."""
    faults, schedulers = [], {}
    with sharing_workers(jobs), ExitStack() as running:
        for study, models in wanted:
            own = watch(study) if watch else None
            try:
                work = running.enter_context(working(context, home, study, own, jobs))
            except InputError as fault:
                faults.append(InputError(f"{study.name}: {fault}"))
                continue
            schedulers[study.name] = Scheduler(work.executor, models, work._run_due)
        for name, errors in take_turns(schedulers).items():
            faults += [InputError(f"{name}: {error}") for error in errors]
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

    @dg.multi_asset(name=op_name(name), specs=[spec])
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
    tags = {versions.CODE_VERSION_TAG: "outdated", versions.DATA_VERSION_TAG: "outdated"}
    if suite.status == "current":
        metadata = {name: suite.receipt.notes[name] for name in ("answer", "details", "studies")}
        metadata["report"] = dg.MetadataValue.url(f"/reports/{suite.name}.html")
        tags = _provenance(instance, suite)
    data = StepMaterializationData(
        dg.AssetMaterialization(_key(suite.name), None, metadata, tags=tags)
    )
    event = dg.DagsterEvent(
        dg.DagsterEventType.ASSET_MATERIALIZATION.value,
        context.run.job_name if context else "",
        event_specific_data=data,
        message=f"The pooled answer of {suite.name} is {suite.status}.",
        step_key=context.get_step_execution_context().step.key if context else None,
    )
    instance.report_dagster_event(event, context.run.run_id if context else "")
    write_text(note, note_of(suite))


def _provenance(instance: dg.DagsterInstance, suite: Suite) -> dict[str, str]:
    """Return the tags by which Dagster judges whether the suite's materialization is stale."""
    tags = {
        versions.CODE_VERSION_TAG: str(VERSION),
        versions.DATA_VERSION_TAG: suite.fingerprint,
        versions.DATA_VERSION_IS_USER_PROVIDED_TAG: "true",
    }
    for key in _parents(suite.plans):
        last = instance.get_latest_materialization_event(key)
        version = last and versions.extract_data_version_from_entry(last)
        tags[versions.get_input_data_version_tag(key)] = (
            version or versions.DEFAULT_DATA_VERSION
        ).value
        tags[versions.get_input_event_pointer_tag(key)] = versions.NULL_EVENT_POINTER
    return tags
