"""Tells whether a table is fit to use, with the evidence.

A table is a location, or any pandas, Polars, PyArrow or DuckDB object. Keywords are the flags of the
command of the same name, with ``_`` for ``-``; ``rules``, ``datasets``, ``vars``, ``tags`` and ``types`` are plural.
"""

from dq._jobs import check, diff, profile, suggest
from dq._native import VERSION as __version__
from dq._results import Diff, Profile, Result
from dq.errors import CheckFailed, DataError, DqError, OutputError, SuiteError, UsageError

__all__ = [
    "CheckFailed",
    "DataError",
    "Diff",
    "DqError",
    "OutputError",
    "Profile",
    "Result",
    "SuiteError",
    "UsageError",
    "__version__",
    "check",
    "diff",
    "profile",
    "suggest",
]
