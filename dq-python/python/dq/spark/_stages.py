"""Running the functions of ``_tasks`` on the executors."""

import re
from collections.abc import Iterable
from typing import Any

from pyspark.sql import DataFrame, Row, types

from dq.errors import DataError

_NOT_INSTALLED = (
    "dq is not installed on the executors; pip install it into the Python that PYSPARK_PYTHON names on each, "
    "or ship an environment that has it with spark-submit --archives (--py-files cannot ship native code)"
)


def stage(frame: DataFrame, schema: types.StructType | str, task: str, *arguments: Any) -> DataFrame:
    # Spark pickles a nested function whole, so it runs even where dq cannot be imported.
    def run(batches: Iterable[Any]) -> Any:
        try:
            from dq.spark import _tasks
        except ImportError as error:
            raise ImportError(_NOT_INSTALLED) from error
        return getattr(_tasks, task)(batches, *arguments)

    return frame.mapInArrow(run, schema)


def collect(frame: DataFrame) -> list[Row]:
    """An executor's exception comes as text, inside the traces of two languages."""
    try:
        return frame.collect()
    except Exception as error:
        trace = str(error)
        own = re.search(r"^dq\.errors\.\w+: (?:the table: )?(.*)", trace, re.MULTILINE)
        # Its last line says what Python raised, and its first what Java did.
        python = re.findall(r"^\w+(?:Error|Exception): .*", trace, re.MULTILINE)
        cause = own[1] if own else f"Spark failed: {python[-1] if python else ' '.join(trace.strip().splitlines()[:2])}"
        raise DataError(_NOT_INSTALLED if f"ImportError: {_NOT_INSTALLED}" in trace else cause) from error
