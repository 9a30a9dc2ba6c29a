"""Writes a table in one of the many ways that leave its values the same."""

from pathlib import Path
from typing import Any

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from numpy.random import Generator
from tables import pick


def write(rng: Generator, table: pa.Table, folder: Path, writer: str) -> dict[str, Any]:
    """Fills a folder with one or more files, each laid out in its own way, and gives its entry for a suite."""
    folder.mkdir()
    cuts = [0, *sorted(rng.integers(len(table) + 1, size=pick(rng, [0, 0, 1, 3]))), len(table)]
    for number in range(len(cuts) - 1):
        path = folder / f"{number}.{'csv' if writer == 'csv' else 'parquet'}"
        WRITERS[writer](rng, table[cuts[number] : cuts[number + 1]], path)
    if writer != "csv":
        return {"location": folder.name}
    names = [name for name in table.column_names if not evident(table[name]) or rng.random() < 0.3]
    return {"location": folder.name, "types": {name: declared(table[name].type) for name in names}}


def evident(column: pa.ChunkedArray) -> bool:
    """Whether the column's text shows its type."""
    return column.type in (pa.int64(), pa.bool_(), pa.date32()) and column.null_count < len(column)


def declared(kind: pa.DataType) -> str:
    if pa.types.is_decimal(kind):
        return f"decimal({kind.precision}, {kind.scale})"
    if pa.types.is_timestamp(kind):
        return "timestamp"
    names = {"float": "float32", "double": "float64", "bool": "boolean", "date32[day]": "date"}
    return names.get(str(kind), str(kind))


def encodings(kind: pa.DataType) -> list[str]:
    if pa.types.is_boolean(kind):
        return ["PLAIN", "RLE"]
    if pa.types.is_string(kind):
        return ["PLAIN", "PLAIN", "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"]
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return ["PLAIN", "PLAIN", "BYTE_STREAM_SPLIT"]
    return ["PLAIN", "PLAIN", "DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"]


def with_arrow(rng: Generator, table: pa.Table, path: Path, **fixed: object) -> None:
    fields = [field.with_nullable(table[field.name].null_count > 0 or rng.random() < 0.5) for field in table.schema]
    coded = 1 if fixed else pick(rng, [0, 0.6, 1, 1, 1])
    dictionaries = [field.name for field in fields if rng.random() < coded]
    options = {
        "use_dictionary": dictionaries,
        "column_encoding": {f.name: pick(rng, encodings(f.type)) for f in fields if f.name not in dictionaries},
        "dictionary_pagesize_limit": pick(rng, [64, 4096, 2**20, 2**24]),
        "data_page_version": pick(rng, ["1.0", "2.0"]),
        "data_page_size": pick(rng, [64, 2000, 2**20]),
        "max_rows_per_page": pick(rng, [20_000, 10**6]),
        "write_batch_size": pick(rng, [7 + len(table) // 500, 100, 1024]),
        "row_group_size": len(table) // pick(rng, [1, 1, 2, 9]) + 1,
        "compression": pick(rng, ["none", "snappy", "snappy", "zstd", "lz4"]),
        "store_decimal_as_integer": pick(rng, [False, True]),
        "write_statistics": pick(rng, [False, True, True]),
        "write_page_index": pick(rng, [False, True]),
        "write_page_checksum": pick(rng, [False, True]),
        "store_schema": pick(rng, [False, True]),
    }
    pyarrow.parquet.write_table(table.cast(pa.schema(fields)), path, **options | fixed)


def with_duckdb(rng: Generator, table: pa.Table, path: Path) -> None:
    duckdb.connect(config={"threads": 1}).from_arrow(table).query(
        "part",
        f"""copy part to '{path}' (parquet_version {pick(rng, ["v1", "v2"])},
            compression {pick(rng, ["uncompressed", "snappy", "zstd"])},
            row_group_size {pick(rng, [2048 + len(table) // 9, 122_880, 10**6])})""",
    )


def with_polars(rng: Generator, table: pa.Table, path: Path) -> None:
    pl.DataFrame(table).write_parquet(
        path,
        compression=pick(rng, ["uncompressed", "snappy", "zstd"]),
        row_group_size=len(table) // pick(rng, [1, 3]) + 1,
        data_page_size=pick(rng, [2000, 2**20]),
    )


def as_csv(rng: Generator, table: pa.Table, path: Path) -> None:
    pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(delimiter=pick(rng, [",", ",", "\t", "|"])))


WRITERS = {"arrow": with_arrow, "duckdb": with_duckdb, "polars": with_polars, "csv": as_csv}
