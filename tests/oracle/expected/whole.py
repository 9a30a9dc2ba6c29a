"""Metrics that see the whole run: a query, and the rows set aside."""

from draws import EXACT, Draw, literal

from .query import Query, count, metric, passes


@metric("custom_sql")
def custom_sql(draw: Draw) -> Query:
    measure = draw.choice(["count(*)", f"count(distinct {draw.column()})", f"sum({draw.column(EXACT)})"])
    rest = f"where {draw.predicate()}" + draw.choice(["", " and id in (select id from other)"])
    query = f"select {measure} from data {rest}"
    return Query(literal(query), f"select {measure} as value from d {rest}", scopes="where")


@metric("unexpected_rows")
def unexpected_rows(draw: Draw) -> Query:
    rest = f"where {draw.predicate()} group by 1 having count(*) > {draw.choice([0, 1, 5])}"
    select = f"select {draw.column(EXACT)}, count(*) as n"
    expected = f"select count(*) as value from ({select} from d {rest})"
    return Query(literal(f"{select} from data {rest}"), expected, "=", 0, scopes="where")


@metric("failed_row_share")
def failed_row_share(draw: Draw) -> Query:
    """`suites` has these two rules, and no others, set their offenders aside."""
    return Query(
        "",
        f"select {count('not ' + passes(' and '.join(GATES), 'fail'))} / nullif(count(*), 0) as value from d",
        scopes="",
    )


GATES = ["id % 7 != 3", "(small_1 > 0 or bool_1)"]
