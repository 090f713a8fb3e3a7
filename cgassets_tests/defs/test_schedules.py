import dagster as dg
import pytest

from cgassets.defs.definitions import definitions
from cgassets.defs.instance import open_instance


@pytest.mark.parametrize(
    ("setting", "cron", "status"),
    [({}, "0 2 * * *", "STOPPED"), ({"schedule": "5 4 * * 0"}, "5 4 * * 0", "RUNNING")],
)
def test_a_schedule_is_off_unless_the_study_sets_one(project, setting, cron, status):
    project.configure(**setting).plan()
    schedule = definitions().resolve_schedule_def("refresh_mine")
    assert (schedule.cron_schedule, schedule.default_status.value) == (cron, status)


def test_a_tick_skips_and_says_why(project):
    project.compute(until=None)
    loaded = definitions()
    with open_instance(project.home) as instance:

        def tick():
            return loaded.resolve_schedule_def("refresh_mine").evaluate_tick(
                dg.build_schedule_context(instance)
            )

        assert tick().skip_message == "Everything in mine is fresh."
        project.configure(bootstrap={"draws": 21})
        assert len(tick().run_requests) == 1
        for _ in range(2):
            assert (
                loaded.resolve_job_def("backfill_mine")
                .execute_in_process(instance=instance)
                .success
            )
        (backfill,) = instance.get_backfills()
        assert tick().skip_message == f"The backfill {backfill.backfill_id} of mine is under way."
