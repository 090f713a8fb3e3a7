"""When and where a study runs. None of this changes a result."""

from datetime import datetime
from typing import Annotated

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator, Field, NonNegativeInt, PositiveInt

from cgassets.config.fields import Section


def _dagster_knows(days: str, weekdays: str) -> bool:
    """Return whether Dagster reads two fields that cronsim does. Importing it would be slow."""
    if "L" in weekdays or any("L" in day and day != "L" for day in days.split(",")):
        return False
    return len({"#" in weekday for weekday in weekdays.split(",")}) == 1


def _cron(expression: str) -> str:
    try:
        if len(expression.split()) != 5:
            raise CronSimError("It needs five fields")
        CronSim(expression, datetime.now())
        if not _dagster_knows(*expression.upper().split()[2::2]):
            raise CronSimError(
                "Dagster knows L only as a day of the month, and # only in a list of its kind"
            )
    except CronSimError as error:
        raise ValueError(f'not a cron expression such as "0 2 * * *". {error}') from error
    return expression


Cron = Annotated[str, AfterValidator(_cron)]
SlurmName = Annotated[str, Field(pattern=r"^[\w.,-]+$")]


class Slurm(Section):
    partition: SlurmName | None = None
    """The default is the cluster's."""
    account: SlurmName | None = None
    """The account to charge."""
    gpus: NonNegativeInt = 0
    """GPUs for each embedding or fine-tuning job, which uses one. Other jobs ask for none."""
    cpus: PositiveInt = 1
    """Cores per job."""
    memory_gb: PositiveInt = 8
    """Memory per job."""
    minutes: int = Field(default=240, ge=5)
    """Time limit per job. A fold that exceeds it resumes at the next run."""
