"""dq on Spark. Executors run the same analyzers on their partitions, and only small states reach the driver.

A table is a DataFrame, the name of a table in Spark's catalogue, or a path to Parquet or ORC files.
"""

from __future__ import annotations

import sys
import weakref
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pyspark.sql import DataFrame, SparkSession

from dq import _native
from dq._jobs import run_check
from dq._options import CheckOptions, Path, ProfileOptions, keywords
from dq._results import Profile, Verdict
from dq.spark._driver import Driver

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Result", "check", "main", "profile"]


class Result(Verdict):
    """The result of :func:`check`. Its rows are lazy, and read the table again when they are used."""

    def __init__(self, native: _native.Checked, driver: Driver) -> None:
        self._driver = driver
        super().__init__(native)

    def failed_rows(self) -> DataFrame:
        """The rows that a failed rule quarantines, with ``dq_failed_rules``."""
        return self._driver.rows(self._native, valid=False)

    def valid_rows(self) -> DataFrame:
        """All the other rows. It raises while a rule about the whole table fails, or one could not run."""
        return self._driver.rows(self._native, valid=True)


def check(
    data: DataFrame | str | None = None,
    suite: Path | Mapping[str, Any] | None = None,
    *,
    rules: str | Sequence[str] | None = None,
    datasets: Mapping[str, DataFrame | str] | None = None,
    key_partitions: int | None = None,
    **options: Unpack[CheckOptions],
) -> Result:
    """As :func:`dq.check`. ``key_partitions`` is the number of tasks that share exact key tables, up to 512."""
    driver = Driver(key_partitions)
    try:
        result = Result(run_check(driver, data, suite, rules, datasets, options), driver)
    except BaseException:
        driver.release()
        raise
    if result.status == "success":
        driver.release()
    else:
        weakref.finalize(result, driver.release).atexit = False
    return result


def profile(data: DataFrame | str, **options: Unpack[ProfileOptions]) -> Profile:
    """As :func:`dq.profile`."""
    driver = Driver()
    return Profile(_native.profile((driver.locations(data), keywords(options)), driver))


def main(arguments: Sequence[str] | None = None) -> None:
    """Runs ``dq check`` on Spark with its command line, and exits with its code."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    driver = Driver(start=lambda: SparkSession.builder.appName("dq").enableHiveSupport().getOrCreate())
    code = _native.command(["dq", "check", *arguments[arguments[:1] == ["check"] :]], driver)
    driver.stop()
    sys.exit(code)
