"""The other engines. Starting them, opening the tables and writing the queries are not timed."""

import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

import datafusion
import duckdb
import polars as pl
import pyarrow as pa

from .job import Job, Run
from .metrics import Metric, Relation

Engine = Callable[[], Run]
Queries = dict[Relation, list[Metric]]

# The peers are told the types of `lineitem` in CSV, which dq has to find out.
_CSV = pa.schema(
    dict.fromkeys(["l_orderkey", "l_partkey", "l_suppkey", "l_linenumber"], pa.int64())
    | dict.fromkeys(["l_quantity", "l_extendedprice", "l_discount", "l_tax"], pa.float64())
    | dict.fromkeys(["l_returnflag", "l_linestatus"], pa.string())
    | dict.fromkeys(["l_shipdate", "l_commitdate", "l_receiptdate"], pa.date32())
    | dict.fromkeys(["l_shipinstruct", "l_shipmode", "l_comment"], pa.string())
)


def _queries(job: Job) -> Queries:
    queries: Queries = {}
    for metric in job.metrics:
        queries.setdefault(metric.over, []).append(metric)
    return queries


def _statements(job: Job, spell: Callable[[Metric], str]) -> list[str]:
    return [
        f"select {', '.join(f'{spell(metric)} as m{index}' for index, metric in enumerate(metrics))} from {over.sql}"
        for over, metrics in _queries(job).items()
    ]


def _timed(job: Job, execute: Callable[[], Sequence[Iterable[object]]]) -> Run:
    """`execute` gives one row for each query."""
    start = time.perf_counter()
    rows = execute()
    seconds = time.perf_counter() - start
    found: dict[Metric, object] = {}
    for metrics, row in zip(_queries(job).values(), rows, strict=True):
        found.update(zip(metrics, row, strict=True))
    return Run(seconds, [found[metric] for metric in job.metrics])


def _files(path: Path) -> str:
    return str(path / "*.parquet" if path.is_dir() else path)


def with_polars(job: Job, engine: Literal["streaming", "in-memory"]) -> Engine:
    schema = pl.DataFrame(_CSV.empty_table()).schema
    frames = {
        name: pl.scan_csv(path, schema=schema) if path.suffix == ".csv" else pl.scan_parquet(_files(path))
        for name, path in job.tables.items()
    }
    plans = [
        over.frame(frames).select(metric.polars.alias(f"m{index}") for index, metric in enumerate(metrics))
        for over, metrics in _queries(job).items()
    ]
    return partial(_timed, job, lambda: [frame.row(0) for frame in pl.collect_all(plans, engine=engine)])


def with_duckdb(job: Job) -> Engine:
    connection = duckdb.connect(config={"preserve_insertion_order": False})
    connection.execute("set enable_progress_bar = false")
    empty = connection.from_arrow(_CSV.empty_table())
    columns = {name: str(kind) for name, kind in zip(empty.columns, empty.types, strict=True)}
    for name, path in job.tables.items():
        if path.suffix == ".csv":
            connection.read_csv(str(path), header=True, columns=columns, auto_detect=False).create_view(name)
        else:
            connection.read_parquet(_files(path)).create_view(name)
    statements = _statements(job, lambda metric: metric.sql)
    return partial(_timed, job, lambda: [connection.execute(sql).fetchall()[0] for sql in statements])


def with_datafusion(job: Job) -> Engine:
    # Otherwise comparing a decimal column with 0.10 converts the column.
    context = datafusion.SessionContext(
        datafusion.SessionConfig({"datafusion.sql_parser.parse_float_as_decimal": "true"})
    )
    for name, path in job.tables.items():
        if path.suffix == ".csv":
            context.register_csv(name, path, schema=_CSV)
        else:
            context.register_parquet(name, path)
    statements = _statements(job, lambda metric: metric.datafusion or metric.sql)
    return partial(_timed, job, lambda: [context.sql(sql).to_pylist()[0].values() for sql in statements])


class Peer(NamedTuple):
    title: str
    # The fastest counts.
    engines: list[Callable[[Job], Engine]]


PEERS = {
    "polars": Peer("Polars", [partial(with_polars, engine="streaming"), partial(with_polars, engine="in-memory")]),
    "duckdb": Peer("DuckDB", [with_duckdb]),
    "datafusion": Peer("DataFusion", [with_datafusion]),
}
