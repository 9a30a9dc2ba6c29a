"""Metrics of distinct keys."""

from collections.abc import Sequence

from draws import ANY, Draw

from .query import Query, bad_rows, count, each, metric, share


def keys(columns: Sequence[str], keep_null: bool = False) -> str:
    present = "true" if keep_null else each("{} is not null", columns, "or")
    return f"(select count(*) n from d where {present} group by {', '.join(columns)})"


def copies(columns: Sequence[str]) -> str:
    return f"(select *, count(*) over (partition by {', '.join(columns)}) n from d)"


def distinct_estimate(column: str) -> str:
    return f"select count(distinct {column}) as value, 0.03 * value as slack from d"


@metric("approx_count_distinct")
def approx_count_distinct(draw: Draw) -> Query:
    column = draw.column(f"{ANY} id")
    return Query(column, distinct_estimate(column))


@metric(
    count_distinct="count(*)",
    distinctness="count(*) / sum(n)",
    unique_value_ratio=f"{count('n = 1')} / nullif(count(*), 0)",
)
def key_statistic(draw: Draw, variant: str) -> Query:
    key = draw.key()
    return Query(", ".join(key), f"select {variant} as value from {keys(key)}")


@metric("uniqueness", "is_unique")
def uniqueness(draw: Draw) -> Query:
    key = draw.key()
    return share(draw, ", ".join(key), f"if({each('{} is null', key, 'and')}, null, n = 1)", "ignore", copies(key))


@metric("is_primary_key")
def is_primary_key(draw: Draw) -> Query:
    key = draw.key()
    return share(draw, ", ".join(key), f"n = 1 and {each('{} is not null', key, 'and')}", rows=copies(key))


@metric("duplicate_row_count")
def duplicate_row_count(draw: Draw) -> Query:
    named = draw.choice([draw.key(), draw.key(), []])
    key = named or draw.table.column_names
    return bad_rows(draw, ", ".join(named), f"n > 1 and {each('{} is not null', key, 'or')}", rows=copies(key))


@metric("duplicate_key_count")
def duplicate_key_count(draw: Draw) -> Query:
    key = draw.key()
    sql = f"select count(*) as value, coalesce(sum(n), 0) as failing from {keys(key, keep_null=True)} where n > 1"
    return Query(", ".join(key), sql, "=", 0)


@metric("entropy")
def entropy(draw: Draw) -> Query:
    column = draw.column()
    sql = f"select -sum(p * ln(p)) as value, 1e-9 as slack from (select n / sum(n) over () p from {keys([column])})"
    return Query(column, sql)


@metric("mutual_information")
def mutual_information(draw: Draw) -> Query:
    first, second = draw.sample(draw.table.column_names, 2)
    sql = f"""with cells as (select {first} x, {second} y, count(*) n from d where x is not null or y is not null group by all)
        select sum(p * ln(n / nx * total / ny)) as value, 1e-9 as slack from (select n, sum(n) over () total, n / total p,
            sum(n) over (partition by x) nx, sum(n) over (partition by y) ny from cells)"""
    return Query(f"{first}, {second}", sql)
