"""The constraints of each workload. All of them hold on the generated tables."""

from datetime import date, timedelta
from decimal import Decimal

from .metrics import (
    Metric,
    completeness,
    correlation,
    is_between,
    is_contained_in,
    is_less_than,
    is_positive,
    of_key,
    pattern_match,
    size,
    statistic,
    unmatched_row_count,
)
from .tables import STATES, wide_columns

_REQUIRED = ["l_orderkey", "l_partkey", "l_suppkey", "l_quantity", "l_extendedprice", "l_shipdate", "l_comment"]

LINEITEM = [
    size().must("> 0"),
    *(completeness(column).must("= 1") for column in _REQUIRED),
    is_positive("l_orderkey"),
    is_positive("l_extendedprice"),
    is_between("l_linenumber", 1, 7),
    is_between("l_quantity", 1, 50),
    is_between("l_discount", Decimal("0.00"), Decimal("0.10")),
    is_between("l_tax", Decimal("0.00"), Decimal("0.08")),
    statistic("min", "l_shipdate").must(">= '1992-01-01'"),
    statistic("max", "l_receiptdate").must("<= '1998-12-31'"),
    statistic("max", "l_extendedprice").must("< 110000"),
    statistic("sum", "l_extendedprice").must("> 0"),
    statistic("mean", "l_quantity").must("between 24 and 27"),
    statistic("stddev", "l_quantity").must("between 13 and 16"),
    statistic("mean", "l_extendedprice").must("between 20000 and 45000"),
    statistic("stddev", "l_extendedprice").must("< 30000"),
    statistic("mean", "l_discount").must("between 0.04 and 0.06"),
    is_contained_in("l_returnflag", ["A", "N", "R"]),
    is_contained_in("l_linestatus", ["F", "O"]),
    is_contained_in("l_shipmode", ["AIR", "FOB", "MAIL", "RAIL", "REG AIR", "SHIP", "TRUCK"]),
    is_less_than("l_shipdate", "l_receiptdate"),
    is_less_than("l_shipdate", "l_commitdate").must(">= 40%"),
    statistic("mean", "l_discount", where=("l_returnflag", "R")).must("< 0.06"),
    statistic("sum", "l_quantity", where=("l_shipmode", "AIR")).must("> 0"),
    statistic("max", "l_shipdate", where=("l_linestatus", "F")).must("<= '1995-06-17'"),
    pattern_match("l_shipinstruct", "^[A-Z]+( [A-Z]+)*$"),
    pattern_match("l_comment", "special.*requests").must("< 5%"),
    statistic("max_length", "l_shipinstruct").must("<= 25"),
    statistic("min_length", "l_comment").must(">= 10"),
    statistic("max_length", "l_comment").must("<= 44"),
]

KEYS = [
    of_key("uniqueness", "l_orderkey", "l_linenumber").must("= 1"),
    of_key("uniqueness", "l_orderkey", "l_partkey", "l_suppkey").must("> 90%"),
    of_key("count_distinct", "l_orderkey").must("> 0"),
    of_key("count_distinct", "l_partkey").must("> 0"),
    unmatched_row_count("l_orderkey", "orders", "o_orderkey").must("= 0"),
]

FLIGHTS = [
    size().must("> 0"),
    *(completeness(column).must(">= 95%") for column in ["dep_time", "dep_delay", "arr_delay", "air_time", "tailnum"]),
    is_between("month", 1, 12),
    is_between("dep_time", 1, 2400),
    is_between("dep_delay", -60, 180).must(">= 97%"),
    is_positive("air_time"),
    statistic("min", "distance").must("> 0"),
    statistic("max", "arr_delay").must("< 1440"),
    statistic("mean", "dep_delay").must("between 5 and 20"),
    statistic("stddev", "dep_delay").must("< 60"),
    statistic("mean", "arr_delay").must("between 0 and 15"),
    statistic("mean", "arr_delay", where=("origin", "JFK")).must("< 15"),
    correlation("distance", "air_time").must("> 0.9"),
    is_less_than("sched_dep_time", "sched_arr_time").must(">= 95%"),
    is_contained_in("origin", ["EWR", "JFK", "LGA"]),
    pattern_match("tailnum", "^N[0-9A-Z]+$").must(">= 98%"),
    statistic("max_length", "dest").must("= 3"),
    of_key("count_distinct", "carrier").must("<= 16"),
    of_key("count_distinct", "dest").must("between 50 and 110"),
    of_key("count_distinct", "tailnum", nullable=True).must("> 1000"),
    of_key("entropy", "carrier").must("> 2"),
]


def wide(columns: int) -> list[Metric]:
    """Four constraints on each column."""
    return [metric for kind, name in wide_columns(columns) for metric in _of_column(kind, name)]


def _of_column(kind: str, name: str) -> list[Metric]:
    def holds(metric: str, assertion: str) -> Metric:
        return statistic(metric, name).must(assertion)

    match kind:
        case "quantity":
            rest = [is_between(name, 0, 999), holds("mean", "> 0"), holds("sum", "> 0")]
        case "amount":
            rest = [holds("min", "> 0"), holds("mean", "> 0"), holds("stddev", "> 0")]
        case "state":
            rest = [is_contained_in(name, STATES), holds("min_length", "> 0"), holds("max_length", "< 10")]
        case "code":
            rest = [
                pattern_match(name, "^C[0-9]{4}$").must("> 80%"),
                holds("min_length", "= 5"),
                holds("max_length", "= 5"),
            ]
        case _:
            recent = is_between(name, date(2021, 1, 1), date(2023, 1, 1)).must("> 50%")
            rest = [recent, holds("min", ">= '2020-01-01'"), holds("max", "< '2023-01-01'")]
    return [completeness(name).must("> 80%"), *rest]


def unshared(count: int) -> list[Metric]:
    """Constraints on `lineitem` of which no two can share a state."""
    return [
        is_between("l_shipdate", date(1992, 1, 1), date(1999, 1, 1) + timedelta(days=index))
        if index % 2
        else is_between("l_extendedprice", 0, 110_000 + index)
        for index in range(count)
    ]
