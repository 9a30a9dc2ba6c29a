"""Each metric as DuckDB's SQL, written from the manual and not from dq's code. Importing a module registers its metrics."""

from . import distances, joins, keys, kinds, rows, schemas, spreads, statistics, whole  # noqa: F401
from .profiles import profile
from .query import METRICS, NOW, Query
from .whole import GATES

__all__ = ["GATES", "METRICS", "NOW", "Query", "profile"]
