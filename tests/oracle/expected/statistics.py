"""Extremes, sums and moments."""

from collections.abc import Callable
from functools import partial

from draws import EXACT, NUMBERS, ORDERED, Draw, family, literal

from .query import NOW, Query, as_text, count, in_order, metric, passes


def extreme(draw: Draw, end: str, column: str, measure: str, bound: object) -> Query:
    option, nulls = draw.nulls("ignore")
    operator = {"min": ">=", "max": "<="}[end]
    within = passes(in_order(f"{measure} {operator} {literal(bound)}", column), nulls)
    sql = f"select {end}({measure}) as value, {count(f'not {within}')} as failing, failing > 0 as spoiled from d"
    return Query(column + option + (as_text(column) if measure == column else ""), sql, operator, bound)


@metric(min="min", max="max")
def extreme_value(draw: Draw, variant: str) -> Query:
    column = draw.column(ORDERED)
    return extreme(draw, variant, column, column, draw.value(column))


@metric(min_length="min", max_length="max")
def extreme_length(draw: Draw, variant: str) -> Query:
    column = draw.column("text small big")
    return extreme(draw, variant, column, f"length({column}::text)", draw.choice([1, 4, 12]))


def widened(column: str) -> str:
    return f"{column}::hugeint" if family(column) in ("small", "big") else column


@metric("range")
def value_range(draw: Draw) -> Query:
    column = draw.column(NUMBERS)
    return Query(column, f"select max({widened(column)}) - min({widened(column)}) as value from d")


@metric("freshness")
def freshness(draw: Draw) -> Query:
    column = draw.column("date time")
    age = f"(epoch_us(timestamp '{NOW}') - epoch_us(max({column})::timestamp)) / 1e6"
    return Query(column, f"select {age} as value, 1e-15 * abs(value) as slack from d")


def total(column: str) -> str:
    """A sum of floats depends on their order, by a small part of the sum of their sizes."""
    slack = "0" if family(column) in EXACT.split() else f"1e-10 * sum(abs({column}))"
    return f"select sum({column}) as value, {slack} as slack from d"


def mean(column: str) -> str:
    return (
        f"select sum({column})::double / count({column}) as value, 1e-10 * avg(abs({column}::double)) as slack from d"
    )


def moment(column: str, formula: str, least_slack: float = 0) -> str:
    """In two passes, after taking away the least value, which loses no digit of an integer or a decimal."""
    return f"""with shifted as (select ({widened(column)} - (select min({column}) from d))::double x from d),
        centred as (select x - (select avg(x) from shifted) x from shifted),
        moments as (select avg(x * x) m2, avg(x * x * x) m3, avg(x * x * x * x) m4, count(x) n from centred)
        select {formula} as value, 1e-7 * abs(value) + {least_slack} as slack from moments"""


STATISTICS = {
    "sum": total,
    "mean": mean,
    "variance": partial(moment, formula="m2"),
    "stddev": partial(moment, formula="pow(m2, 0.5)"),
    "skewness": partial(moment, formula="if(m2 = 0, 0, m3 / pow(m2, 1.5))", least_slack=1e-7),
    "kurtosis": partial(moment, formula="if(m2 = 0, 0, m4 / (m2 * m2) - 3)", least_slack=1e-7),
}


@metric(**{name: STATISTICS[name] for name in ("sum", "mean", "skewness", "kurtosis")})
def statistic(draw: Draw, variant: Callable[[str], str]) -> Query:
    column = draw.column(NUMBERS)
    return Query(column, variant(column))


@metric(variance="{}", stddev="pow({}, 0.5)")
def spread(draw: Draw, variant: str) -> Query:
    column = draw.column(NUMBERS)
    option, variance = draw.choice([("", "m2"), (", sample=true", "m2 * n / nullif(n - 1, 0)")])
    return Query(column + option, moment(column, variant.format(variance)))


@metric("ratio_of_sums")
def ratio_of_sums(draw: Draw) -> Query:
    first, second = draw.column(NUMBERS), draw.column(NUMBERS)
    sql = f"""select a.value::double / b.value::double as value,
        (a.slack + abs(a.value::double / b.value::double) * (b.slack + 1e-12 * abs(b.value::double)))
            / abs(b.value::double) as slack
        from ({total(first)}) a, ({total(second)}) b"""
    return Query(f"{first}, {second}", sql)


@metric("correlation")
def correlation(draw: Draw) -> Query:
    first = draw.column(NUMBERS)
    second = draw.column(NUMBERS, besides=[first])
    sql = f"""with pairs as (select {widened(first)} x, {widened(second)} y from d where x is not null and y is not null),
        shifted as (select (x - min(x) over ())::double x, (y - min(y) over ())::double y from pairs),
        centred as (select x - avg(x) over () x, y - avg(y) over () y from shifted)
        select sum(x * y) / pow(sum(x * x) * sum(y * y), 0.5) as value, 1e-7 as slack from centred"""
    return Query(f"{first}, {second}", sql)
