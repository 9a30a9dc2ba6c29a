"""Ways to write the rows of `lineitem` again. Each reads the first path and writes the second."""

import os
from decimal import Decimal
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from .tables import ROW_GROUP, SEED


def _read(source: Path) -> pa.Table:
    """With ordinary strings, as most writers have them, in place of the generator's views."""
    table = pq.read_table(source)
    fields = [field.with_type(pa.string()) if field.type == pa.string_view() else field for field in table.schema]
    return table.cast(pa.schema(fields))


def by_duckdb(source: Path, path: Path) -> None:
    duckdb.read_parquet(str(source)).write_parquet(str(path))


def by_polars(source: Path, path: Path) -> None:
    pl.scan_parquet(source).sink_parquet(path)


def by_spark(source: Path, path: Path) -> None:
    from pyspark.sql import SparkSession

    # Otherwise Spark listens on the network.
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    builder = SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false")
    builder = builder.config("spark.ui.showConsoleProgress", "false")
    with builder.config("spark.driver.memory", "2g").getOrCreate() as spark:
        spark.read.parquet(str(source)).write.parquet(str(path))


def _like_the_source(table: pa.Table, path: Path, row_group: int = ROW_GROUP, dictionaries: bool = True) -> None:
    pq.write_table(table, path, row_group_size=row_group, use_dictionary=dictionaries, store_decimal_as_integer=True)


def one_row_group(source: Path, path: Path) -> None:
    table = _read(source)
    _like_the_source(table, path, row_group=len(table))


def no_dictionaries(source: Path, path: Path) -> None:
    _like_the_source(_read(source), path, dictionaries=False)


def a_tenth_failing(source: Path, path: Path) -> None:
    table = _read(source)
    spoilt = pa.array(np.random.default_rng(SEED).random(len(table)) < 0.1)
    for name, value in {"l_quantity": Decimal(99), "l_shipmode": "BARGE", "l_comment": "n/a"}.items():
        column = pc.if_else(spoilt, pa.scalar(value, table[name].type), table[name])
        table = table.set_column(table.schema.get_field_index(name), table.field(name), column)
    _like_the_source(table, path)


def quoted_csv(source: Path, path: Path) -> None:
    pl.scan_parquet(source).sink_csv(path, quote_style="always")


def small_files(source: Path, path: Path, count: int) -> None:
    """`count` files, each with a thousandth of the rows."""
    path.mkdir()
    table = _read(source)
    rows = len(table) // 1000
    for index in range(count):
        _like_the_source(table.slice(index * rows, rows), path / f"{index:04}.parquet")
