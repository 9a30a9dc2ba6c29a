"""Each metric three times: as a dq rule, as SQL and as a Polars expression."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal

import polars as pl

Bound = int | Decimal | date


@dataclass(frozen=True)
class Relation:
    """What a metric aggregates. A peer computes all the metrics of one relation in one query."""

    sql: str
    frame: Callable[[Mapping[str, pl.LazyFrame]], pl.LazyFrame] = field(compare=False)


ROWS = Relation("data", lambda frames: frames["data"])


@dataclass(frozen=True, eq=False)
class Metric:
    rule: str
    sql: str
    polars: pl.Expr
    over: Relation = ROWS
    exact: bool = True
    # Where DataFusion does not take DuckDB's SQL.
    datafusion: str | None = None

    def must(self, assertion: str) -> "Metric":
        call, where, condition = self.rule.partition(" where ")
        return replace(self, rule=f"{call} {assertion}{where}{condition}")


def size() -> Metric:
    return Metric("size", "count(*)", pl.len())


def completeness(column: str) -> Metric:
    sql = f"count({column}) / cast(count(*) as double)"
    return Metric(f"completeness({column})", sql, pl.col(column).count() / pl.len())


def statistic(name: str, column: str, where: tuple[str, str] | None = None) -> Metric:
    """A statistic of all the rows, or of those in which the column `where[0]` holds the text `where[1]`."""
    rule, sql, values = f"{name}({column})", column, pl.col(column)
    if where:
        condition = f"{where[0]} = '{where[1]}'"
        rule, sql = f"{rule} where {condition}", f"case when {condition} then {column} end"
        values = pl.when(pl.col(where[0]) == where[1]).then(values)
    spellings = {
        "min": (f"min({sql})", values.min()),
        "max": (f"max({sql})", values.max()),
        "sum": (f"sum({sql})", values.sum()),
        "mean": (f"avg({sql})", values.mean()),
        "stddev": (f"stddev_pop({sql})", values.std(ddof=0)),
        "min_length": (f"min(length({sql}))", values.str.len_chars().min()),
        "max_length": (f"max(length({sql}))", values.str.len_chars().max()),
    }
    return Metric(rule, *spellings[name])


def correlation(left: str, right: str) -> Metric:
    return Metric(f"correlation({left}, {right})", f"corr({left}, {right})", pl.corr(left, right))


def _share(test: str) -> str:
    return f"sum(cast({test} as int)) / cast(count(*) as double)"


def _null_fails(rule: str, sql: str, test: pl.Expr) -> Metric:
    return Metric(rule, _share(sql), test.sum() / pl.len())


def _null_passes(rule: str, sql: str, test: pl.Expr) -> Metric:
    return Metric(rule, f"1 - {_share(f'not ({sql})')}", 1 - (~test).sum() / pl.len())


def is_between(column: str, low: Bound, high: Bound) -> Metric:
    least, most = (f"'{bound}'" if isinstance(bound, date) else str(bound) for bound in (low, high))
    test = pl.col(column).is_between(low, high)
    return _null_passes(f"is_between({column}, {least}, {most})", f"{column} between {least} and {most}", test)


def is_positive(column: str) -> Metric:
    return _null_passes(f"is_positive({column})", f"{column} > 0", pl.col(column) > 0)


def is_contained_in(column: str, values: list[str]) -> Metric:
    listed = ", ".join(f"'{value}'" for value in values)
    test = pl.col(column).is_in(values)
    return _null_passes(f"is_contained_in({column}, [{listed}])", f"{column} in ({listed})", test)


def is_less_than(left: str, right: str) -> Metric:
    return _null_fails(f"is_less_than({left}, {right})", f"{left} < {right}", pl.col(left) < pl.col(right))


def pattern_match(column: str, pattern: str) -> Metric:
    arguments = f"({column}, '{pattern}')"
    metric = _null_fails(
        f"pattern_match{arguments}", f"regexp_matches{arguments}", pl.col(column).str.contains(pattern)
    )
    return replace(metric, datafusion=_share(f"regexp_like{arguments}"))


def key_counts(*columns: str, nullable: bool = False) -> Relation:
    """Each key with its number of rows, `n`. Nulls are dropped only where there can be some, as that takes time."""
    key = ", ".join(columns)
    where = f"where coalesce({key}) is not null" if nullable else ""

    def frame(frames: Mapping[str, pl.LazyFrame]) -> pl.LazyFrame:
        counts = frames["data"].group_by(columns).agg(n=pl.len())
        return counts.filter(pl.any_horizontal(pl.col(columns).is_not_null())) if nullable else counts

    return Relation(f"(select {key}, count(*) as n from data {where} group by {key}) as counts", frame)


def of_key(name: str, *columns: str, nullable: bool = False) -> Metric:
    n = pl.col("n")
    spellings = {
        "count_distinct": ("count(*)", pl.len()),
        "uniqueness": ("sum(cast(n = 1 as int)) / cast(sum(n) as double)", (n == 1).sum() / n.sum()),
        "entropy": ("ln(cast(sum(n) as double)) - sum(n * ln(cast(n as double))) / sum(n)", n.entropy()),
    }
    return Metric(f"{name}({', '.join(columns)})", *spellings[name], over=key_counts(*columns, nullable=nullable))


def unmatched_row_count(column: str, dataset: str, key: str) -> Metric:
    unmatched = Relation(
        f"data where not exists (select 1 from {dataset} where {key} = {column})",
        lambda frames: frames["data"].join(frames[dataset], left_on=column, right_on=key, how="anti"),
    )
    return Metric(f"unmatched_row_count({dataset}, {column} = {key})", "count(*)", pl.len(), over=unmatched)
