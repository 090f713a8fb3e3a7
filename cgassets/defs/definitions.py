"""The code location: every study and suite in the home."""

import multiprocessing

import dagster as dg

from cgassets.config.fields import identifier
from cgassets.defs.assets import study_assets
from cgassets.defs.jobs import study_job
from cgassets.defs.mirror import update_record
from cgassets.defs.schedules import study_schedule
from cgassets.defs.suites import suite_definitions
from cgassets.defs.unloadable import unloadable_study
from cgassets.store.upgrade import open_home
from cgassets.study.built_in import install_built_in
from cgassets.study.registry import load_studies


@dg.definitions
def definitions() -> dg.Definitions:
    home = open_home()
    install_built_in(home, "demo")
    if not multiprocessing.parent_process():  # a reload, and not the process of a run
        update_record(home)
    studies, faults = load_studies(home)
    whole = dg.Definitions(
        assets=[study_assets(home, study) for study in studies.values()],
        jobs=[study_job(home, study) for study in studies.values()],
        schedules=[study_schedule(home, name, study.schedule) for name, study in studies.items()],
        executor=dg.in_process_executor,
    )
    whole = dg.Definitions.merge(whole, suite_definitions(home, studies))
    taken = {identifier(name) for s in studies.values() for name in (s.name, s.suite) if name}
    for name, fault in faults.items():  # one broken file must not take the other studies down
        whole = dg.Definitions.merge(whole, unloadable_study(home, name, fault, taken))
        taken.add(identifier(name))
    return whole
