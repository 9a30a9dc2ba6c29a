"""The fields of `dq profile`."""

from draws import NUMBERS, family

from .keys import distinct_estimate
from .query import count
from .spreads import frequencies, ranked
from .statistics import STATISTICS


def quartile(column: str, q: float) -> str:
    near = ranked(column, q, f"is not null and isfinite({column}::double)")
    return f"select choices[1] as low, choices[-1] as high from ({near})"


def profile(column: str) -> dict[str, str]:
    """The queries for a column's fields in `dq profile`."""
    exact = {
        "count": f"count({column})",
        "nulls": count(f"{column} is null"),
        "completeness": f"count({column}) / nullif(count(*), 0)",
    }
    fields = {
        "approx_count_distinct": distinct_estimate(column),
        "histogram": f"select if(len(list_filter(value, lambda bar: bar[1] is not null)) <= 120, value, null) as value from ({frequencies(column)})",
    }
    kind = "big" if column == "id" else family(column)
    if kind in ("text", "tag"):
        exact |= {"min_length": f"min(length({column}))", "max_length": f"max(length({column}))"}
    elif kind != "bool":
        exact |= {"min": f"min({column})", "max": f"max({column})"}
    if kind in NUMBERS.split():
        tests = {"zeros": f"{column} = 0", "non_finite": f"not isfinite({column}::double)"}
        exact |= {name: f"sum(({test})::int)" for name, test in tests.items()}
        fields |= {name: sql(column) for name, sql in STATISTICS.items() if name != "variance"}
        fields |= {f"quartile {q}": quartile(column, q) for q in (0.25, 0.5, 0.75)}
    return fields | {name: f"select {value} as value from d" for name, value in exact.items()}
