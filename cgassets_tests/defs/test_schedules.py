from contextlib import suppress
from itertools import product

import dagster as dg
import pytest
from dagster._utils.schedules import is_valid_cron_schedule
from pydantic import TypeAdapter, ValidationError

from cgassets.config.operation import Cron
from cgassets.core.errors import InputError
from cgassets.defs.backfills import launch_backfill
from cgassets.defs.definitions import definitions
from cgassets.defs.instance import open_instance
from cgassets.defs.work import stop_if_terminated
from cgassets_tests.defs.in_process import after_a_run

CRON = TypeAdapter(Cron)


@pytest.mark.parametrize(
    ("setting", "cron", "status"),
    [({}, "0 2 * * *", "STOPPED"), ({"schedule": "5 4 * * 0"}, "5 4 * * 0", "RUNNING")],
)
def test_a_schedule_is_off_unless_the_study_sets_one(project, setting, cron, status):
    project.configure(**setting).plan()
    schedule = definitions().resolve_schedule_def("refresh_mine")
    assert (schedule.cron_schedule, schedule.default_status.value) == (cron, status)


@pytest.mark.slow
def test_a_tick_skips_and_says_why_and_clean_refuses_during_a_backfill(project):
    after_a_run(project)
    schedule = definitions().resolve_schedule_def("refresh_mine")
    with open_instance(project.home) as instance:

        def tick():
            return schedule.evaluate_tick(dg.build_schedule_context(instance))

        assert tick().skip_message == "Everything in mine is fresh."
        plan = project.configure(logistic={"max_iterations": 500}).plan()
        assert len(tick().run_requests) == 1
        backfill = launch_backfill(instance, plan, plan.due([]))
        assert tick().skip_message == f"The backfill {backfill} of mine is under way."
        assert f"backfill {backfill} of mine" in project.cli("clean", "mine", "--all", "--yes")[1]
        assert project.plan().task("splits").status == "current"

        project.configure(sed=7)
        with pytest.raises(InputError, match='unknown key "sed"'):
            schedule(dg.build_schedule_context(instance))


@pytest.mark.slow
def test_terminating_the_schedules_run_cancels_its_backfill(project, monkeypatch):
    project.plan()
    job = definitions().resolve_job_def("scheduled_mine")
    with open_instance(project.home) as instance:

        def terminate(context):
            instance.report_run_canceling(context.run)
            stop_if_terminated(context)

        monkeypatch.setattr("cgassets.defs.backfills.stop_if_terminated", terminate)
        job.execute_in_process(instance=instance, raise_on_error=False)
        assert [backfill.status.value for backfill in instance.get_backfills()] == ["CANCELING"]
        assert [run.status.value for run in instance.get_runs()] == ["CANCELED"]


def test_dagster_reads_every_schedule_that_a_study_may_have():
    items = "* 0 1 7 12 30 31 L LW 5L 5W fri feb 5#2 1#1 1-5 5-1 mon-fri */2 L/2 5/2".split()  # noqa: SIM905
    fields, accepted = [*items, *map(",".join, product(items, repeat=2))], set()
    for form, field in product(("0 2 {} * *", "0 2 {} 2 *", "0 2 * {} *", "0 2 * * {}"), fields):
        with suppress(ValidationError):
            accepted.add(CRON.validate_python(form.format(field)))
    assert accepted > {"0 2 L * *", "0 2 * * 5#2,1#1", "0 2 * * mon-fri"}
    assert [cron for cron in accepted if not is_valid_cron_schedule(cron)] == []
