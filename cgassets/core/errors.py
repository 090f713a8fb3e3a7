"""The failures that a user can act on. They are shown without a traceback."""


class InputError(Exception):
    """A file, a setting or a service is at fault. The message says where, and what next."""


class StepCrashed(Exception):
    """A step raised an error that no one foresaw. The message has its traceback."""


class CheckFailed(InputError):
    """An invariant does not hold, so nothing is published."""

    def __init__(self, check: str, problem: str) -> None:
        super().__init__(check, problem)  # both, so that it can cross between processes
        self.check, self.problem = check, problem

    def __str__(self) -> str:
        return self.problem
