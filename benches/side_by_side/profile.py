"""The profile of `lineitem`, as the peers compute it.

They are told which columns have few values, and are spared the rest of what dq finds: higher moments,
bins, commonest values, and the types and shapes of text.
"""

from collections.abc import Iterator
from typing import Any

import polars as pl

from .metrics import Metric, completeness, key_counts, statistic

NUMBERS = [
    "l_orderkey",
    "l_partkey",
    "l_suppkey",
    "l_linenumber",
    "l_quantity",
    "l_extendedprice",
    "l_discount",
    "l_tax",
]
DATES = ["l_shipdate", "l_commitdate", "l_receiptdate"]
TEXTS = ["l_returnflag", "l_linestatus", "l_shipinstruct", "l_shipmode", "l_comment"]
MANY_VALUES = ["l_orderkey", "l_partkey", "l_suppkey", "l_extendedprice", "l_comment", *DATES]
QUARTILES = [0.25, 0.5, 0.75]


def _of_column(column: str) -> Iterator[Metric]:
    values = pl.col(column)
    yield completeness(column)
    if column in NUMBERS:
        yield from (statistic(name, column) for name in ["min", "max", "sum", "mean", "stddev"])
        yield Metric(
            f"quartiles({column})",
            f"approx_quantile({column}, {QUARTILES})",
            values.approx_quantile(QUARTILES, error=0.01),
            exact=False,
            datafusion=f"[{', '.join(f'approx_percentile_cont({column}, {rank})' for rank in QUARTILES)}]",
        )
    else:
        yield from (
            statistic(name, column) for name in (["min", "max"] if column in DATES else ["min_length", "max_length"])
        )
    if column in MANY_VALUES:
        rule = f"approx_count_distinct({column})"
        yield Metric(rule, rule, values.approx_n_unique(), exact=False, datafusion=f"approx_distinct({column})")
    else:
        for part, source in ("value", column), ("count", "n"):
            sql, polars = f"array_agg({source} order by {column})", pl.col(source).sort_by(column).implode()
            yield Metric(f"histogram_{part}({column})", sql, polars, over=key_counts(column))


METRICS = [metric for column in NUMBERS + DATES + TEXTS for metric in _of_column(column)]


def answers(report: dict[str, Any]) -> list[object]:
    """What dq's profile says for each of `METRICS`."""
    found: dict[str, object] = {}
    for column in report["columns"]:
        bins = sorted(column.get("histogram") or [], key=lambda entry: entry["value"])
        histogram = {f"histogram_{part}": [entry[part] for entry in bins] for part in ("value", "count")}
        found |= {f"{name}({column['name']})": value for name, value in (column | histogram).items()}
    return [found[metric.rule] for metric in METRICS]
