"""What dq raises. The messages are those of the command line, with a keyword where that names a bad flag."""

from typing import Any


class DqError(Exception):
    """Any of the others."""


class UsageError(DqError, ValueError):
    """An argument makes no sense."""


class SuiteError(DqError):
    """The suite or a rule has mistakes. The message lists them all."""


class DataError(DqError):
    """A table, a file or a server could not be read."""


class _WithResult(DqError):
    def __init__(self, message: str, result: Any = None) -> None:
        super().__init__(message)
        self.result = result

    def __reduce__(self) -> tuple[Any, ...]:
        # A scheduler pickles a task's exception, and a result holds open tables.
        return type(self), self.args


class OutputError(_WithResult):
    """The job reached its ``result``, but an output was not written or the run not recorded."""


class CheckFailed(_WithResult):
    """The table is not fit to use, or a rule could not run. ``result`` has the evidence."""
