"""Random tables. A column is named for its family, as in `small_1`, which is how rules choose it."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.random import Generator
from numpy.typing import NDArray

FAMILIES = {
    "small": [pa.int8(), pa.int16(), pa.int32(), pa.uint8(), pa.uint16(), pa.uint32()],
    "big": [pa.int64(), pa.int64(), pa.uint64()],
    "float": [pa.float32(), pa.float64(), pa.float64()],
    "decimal": [pa.decimal128(4, 1), pa.decimal128(9, 2), pa.decimal128(18, 4), pa.decimal128(38, 10)],
    "bool": [pa.bool_()],
    "date": [pa.date32()],
    "time": [pa.timestamp("ms"), pa.timestamp("us"), pa.timestamp("us", "UTC"), pa.timestamp("ns")],
    "text": [pa.string()],
}

WORDS = [
    *["", " ", "a", "A", "a ", "it's", 'say "no", twice', "two\nlines", "NULL", "x" * 300, "50%_"],
    *["é", "e\u0301", "ß", "日本語", "🙂", "\uff5e", "٣", "twelve bytes", "twelve bytes+", "twelve bytes-"],
    *[
        "0",
        "-17",
        " 42 ",
        "1.5",
        ".5",
        "5.",
        "3e-4",
        "true",
        "FALSE",
        "2024-02-29",
        "2023-02-29",
        "2024-01-31 14:30:00",
    ],
    *[
        "to Ann@Example.org",
        "ann@",
        "see https://example.org/a",
        "http:",
        "card 4111111111111111",
        "card 9111111111111111",
    ],
    *["ssn 123-45-6789", "ssn 000-45-6789"],
]

DAY = 86_400
FIRST_DAY, LAST_DAY = -719_162, 2_932_896  # the years 1 and 9999


def pick(rng: Generator, choices: Sequence[Any]) -> Any:
    return choices[rng.integers(len(choices))]


def integers(rng: Generator, count: int, low: int, high: int) -> tuple[list[Any], list[Any]]:
    """Close together or spread over the whole range, and perhaps with its ends."""
    start, width = pick(rng, [(-count // 3, count), (0, 3 * count), (high - count, count), (low, high - low)])
    values = [start + (int(bits) * (width + 1) >> 63) for bits in rng.integers(2**63, size=count)]
    ends = pick(rng, [[], [0], [low, high, 0, -1, low + 1, high - 1]])
    return [min(max(value, low), high) for value in values], [end for end in ends if end >= low]


def pool(rng: Generator, kind: pa.DataType, count: int) -> pa.Array:
    """About `count` values of a type, from which a column is filled."""
    if pa.types.is_integer(kind):
        limits = np.iinfo(str(kind))
        values, ends = integers(rng, count, limits.min, limits.max)
    elif pa.types.is_decimal(kind):
        most = 10 ** min(kind.precision, 32) - 1  # DuckDB's sum stops at 38 digits
        values, ends = ([Decimal(f"{n}e-{kind.scale}") for n in part] for part in integers(rng, count, -most, most))
    elif pa.types.is_floating(kind):
        values = list(rng.normal(pick(rng, [0, 0, 1000]), pick(rng, [1, 100, 1e12]), count).round(pick(rng, [0, 2, 9])))
        ends = pick(
            rng, [[], [0.0, -0.0], [-0.0, 0.1, 1e-30, -1e30], [np.inf], [np.nan, -np.nan, np.inf, -np.inf, -0.0]]
        )
    elif pa.types.is_date(kind):
        values, ends = integers(rng, count, FIRST_DAY, LAST_DAY)
    elif pa.types.is_timestamp(kind):
        # Whole microseconds, which is what DuckDB and Python hold.
        low, high = (-100_000, 100_000) if kind.unit == "ns" else (FIRST_DAY, LAST_DAY)
        ticks, step = {"ms": (10**3, 1), "us": (10**6, 1), "ns": (10**6, 1000)}[kind.unit]
        values, ends = (
            [n * step for n in part] for part in integers(rng, count, low * DAY * ticks, high * DAY * ticks)
        )
    elif pa.types.is_boolean(kind):
        values, ends = [True], [False]
    else:
        shape = pick(rng, ["k{}", "{}é", "a long shared prefix {:06}"])
        values, ends = [shape.format(n) for n in rng.integers(10 * count, size=count)], pick(rng, [[""], WORDS, WORDS])
    both = values + ends
    return pa.array([both[i] for i in rng.permutation(len(both))[:count]], kind)


def runs(rng: Generator, rows: int) -> NDArray[np.int64]:
    """For each row, the first row of its run. The lengths straddle the groups of 8 in which Parquet packs bits."""
    starts = rng.random(rows) < 1 / pick(rng, [3, 9, 70, 3000])
    return np.maximum.accumulate(np.where(starts, np.arange(rows), 0))


def column(rng: Generator, values: pa.Array, rows: int) -> pa.Array:
    codes = rng.integers(len(values), size=rows)
    match pick(rng, ["even", "even", "skewed", "sorted", "runs", "cycle", "late"]):
        case "skewed":
            codes = (rng.zipf(1.5, rows) - 1) % len(values)
        case "sorted":
            values, codes = values.sort(), np.sort(codes)
        case "runs":
            codes = codes[runs(rng, rows)]
        case "cycle":
            codes = np.arange(rows) % len(values)
        case "late":  # the dictionary starts small, then grows or overflows
            codes[: rows // 2] %= 3
    nulls = rng.random(rows) < pick(rng, [0, 0, 0, 0, 0.001, 0.05, 0.05, 0.3, 0.5, 0.5, 0.98, 1])
    if rng.random() < 0.3:
        nulls = nulls[runs(rng, rows)]
    return values.take(pa.array(codes, mask=nulls))


def table(rng: Generator, rows: int) -> pa.Table:
    """Every family, often twice from one pool so that two columns can be equal; a unique `id`; and a small `tag`."""
    columns = {
        "id": pa.array(pick(rng, [np.arange(rows), rng.permutation(rows)])),
        "tag": column(rng, pa.array(["new", "paid", "", "Paid"]), rows),
    }
    for family, kinds in FAMILIES.items():
        values = pool(rng, pick(rng, kinds), pick(rng, [1, 2, 3, 7, 16, 60, 255, 256, 1500, rows // 4 + 1, rows + 1]))
        for number in range(1, pick(rng, [2, 3])):
            columns[f"{family}_{number}"] = column(rng, values, rows)
    return pa.table(columns)


def relative(rng: Generator, data: pa.Table) -> pa.Table:
    """A second table: some rows are missing, some have a new `id` or a changed cell, and a column may be wider."""
    rows = rng.permutation(len(data))[: int(min(len(data), 20_000) * pick(rng, [0.1, 0.9, 1]))]
    change = pick(rng, [0, 0.01, 0.2])
    columns = {
        name: data[name].take(np.where(rng.random(len(rows)) < change, rng.permutation(rows), rows))
        for name in data.column_names
    }
    columns["id"] = data["id"].to_numpy()[rows] + len(data) * (rng.random(len(rows)) < change)
    if rng.random() < 0.5:
        columns["small_1"] = columns["small_1"].cast(pa.int64())
    return pa.table(columns)
