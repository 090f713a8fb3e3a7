"""How much of this machine a run may use."""

import os

from joblib import cpu_count

MEMORY_SHARE = 0.5  # the rest is for the run itself, and for other programs


def cores() -> int:
    """Return the cores that this process may use, or fewer if OMP_NUM_THREADS says so."""
    wanted = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(int(cpu_count()), int(wanted))) if wanted.isdigit() else int(cpu_count())


def affordable_workers(bytes_each: int) -> int:
    """Return how many processes of this size may work side by side."""
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return max(1, min(cores(), int(MEMORY_SHARE * memory / bytes_each)))
