"""Distances between the distributions of a column in two tables."""

from draws import ANY, NUMBERS, Draw, family

from .query import Query, count, metric, target

PSI = """select sum((p - q) * ln(p / q)) as value, 1e-9 as slack from (select
    if(a = 0, empty, a / na) p, if(b = 0, empty, b / nb) q
    from (select *, least(0.0001, 0.5 / greatest(na, nb)) as empty from cells))"""

L_INFINITY = "select max(abs(a / na - b / nb)) as value, 1e-9 as slack from cells"

# With one category there are no degrees of freedom, and so there is no test.
PEARSON = """select if(count(*) > 1, sum(pow(a - n * na / (na + nb), 2) / (n * na / (na + nb))
        + pow(b - n * nb / (na + nb), 2) / (n * nb / (na + nb))), null) as value,
        1e-9 * (1 + value) as slack, count(*) - 1 as freedom
    from (select sum(a) a, sum(b) b, sum(a + b) n, na, nb from cells
        group by na, nb, if((a + b) * least(na, nb) / (na + nb) < 5, null, x))"""

# One less the series of the lower incomplete gamma function.
P_VALUE = f"""select case when x = 0 then 1 when x > 2 * s + 100 then 0 when x > 0 then
        1 - (select sum(exp((s + k) * ln(x) - x - lgamma(s + k + 1))) from range(20000) terms(k)) end as value,
        1e-7 as slack
    from (select value / 2 x, freedom / 2 s from ({PEARSON}))"""


def cells(column: str, other: str) -> str:
    """Each value `x`, its counts `a` here and `b` there, and their totals `na` and `nb`."""
    return f"""sides as (select {column} x, true here from d union all select {column}, false from {other}),
        counts as (select x, {count("here")} a, {count("not here")} b from sides where x is not null group by x),
        cells as (from (select *, sum(a) over () na, sum(b) over () nb from counts) where na > 0 and nb > 0)"""


@metric(psi=PSI, chi_square=PEARSON, chi_square_p_value=P_VALUE)
def distance(draw: Draw, variant: str) -> Query:
    column, (option, other) = draw.column(f"{ANY} tag"), target(draw)
    sql = f"with {cells(column, other)} {variant}"
    return Query(f"{column}, other.{column}, categorical=true{option}", sql, also_groups_of=other)


@metric("l_infinity")
def l_infinity(draw: Draw) -> Query:
    if draw.random() < 0.5:
        return distance(draw, L_INFINITY)
    column, (option, other) = draw.column(f"{NUMBERS} date time"), target(draw)
    # It is estimated from two sketches of floats, each of which may be 1% out.
    x = f"{column}::double" if family(column) in NUMBERS.split() else f"epoch({column})"
    sql = f"""with {cells(x, other)} select max(abs(a / na - b / nb)) as value, 0.02 as slack
        from (select sum(a) over (order by x) a, sum(b) over (order by x) b, na, nb from cells)"""
    return Query(f"{column}, other.{column}{option}", sql, also_groups_of=other)
