"""Spark's tables as dq reads them."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
from pyspark.errors import AnalysisException, ParseException
from pyspark.sql import Column, DataFrame, SparkSession, types
from pyspark.sql import functions as F

from dq import _native
from dq.errors import DataError
from dq.spark._paths import read_path

_FLAT = {
    "boolean": pa.bool_(),
    "byte": pa.int8(),
    "short": pa.int16(),
    "integer": pa.int32(),
    "long": pa.int64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "string": pa.string(),
    "binary": pa.binary(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us", "UTC"),
    "timestamp_ntz": pa.timestamp("us"),
    "daytimeinterval": pa.duration("us"),
    "void": pa.null(),
}


def _arrow_type(kind: types.DataType) -> Any:
    """Raises KeyError for a type that Arrow lacks. pyspark's own mapping is private, and differs by version."""
    if isinstance(kind, types.DecimalType):
        return pa.decimal128(kind.precision, kind.scale)
    if isinstance(kind, types.ArrayType):
        return pa.list_(pa.field("element", _arrow_type(kind.elementType)))
    if isinstance(kind, types.MapType):
        return pa.map_(_arrow_type(kind.keyType), _arrow_type(kind.valueType))
    if isinstance(kind, types.StructType) and len(set(kind.names)) == len(kind) > 0:
        return pa.struct([(field.name, _arrow_type(field.dataType)) for field in kind])
    return _FLAT[kind.typeName()]


def nullable(schema: types.StructType) -> types.StructType:
    text = schema.json()
    for key in ["nullable", "containsNull", "valueContainsNull"]:
        text = text.replace(f'"{key}":false', f'"{key}":true')
    return types.StructType.fromJson(json.loads(text))


@dataclass(frozen=True)
class Frame:
    """A DataFrame whose columns are called by their positions, so that no name needs quoting."""

    positional: DataFrame
    names: list[str]
    schema: Any

    @staticmethod
    def of(frame: DataFrame) -> Frame:
        """A column of a type that Arrow lacks becomes its text, which can be shown but not checked."""
        columns, fields = [], []
        for position, field in enumerate(nullable(frame.schema)):
            kind, column, marks = field.dataType, F.col(f"c{position}"), None
            try:
                arrow_type = _arrow_type(kind)
            except KeyError:
                arrow_type, column = pa.string(), column.cast("string")
                if not isinstance(kind, (types.CharType, types.VarcharType)):
                    marks = {_native.UNREADABLE: f"is of type {kind.simpleString()}, which Arrow lacks; cast it"}
            columns.append(column.alias(f"c{position}"))
            fields.append(pa.field(field.name, arrow_type, metadata=marks))
        positional = frame.toDF(*(f"c{position}" for position in range(len(columns))))
        return Frame(positional.select(*columns), frame.columns, pa.schema(fields))

    def select(self, columns: list[int], *more: Column) -> DataFrame:
        """With no columns at all, Arrow would have no rows."""
        return self.positional.select(*([*(F.col(f"c{column}") for column in columns), *more] or [F.lit(True)]))


def load(spark: SparkSession, written: str, path: str, filters: _native.Filters, is_alone: bool) -> DataFrame:
    """`written` is a table's name, or else a path, which a suite resolves to `path`. It may not be the table's only one."""
    is_path = "/" in written or written.lower().endswith((".parquet", ".orc", ".csv", ".json", ".jsonl"))
    if (_native.location_scheme(written) or "").startswith(("postgres", "mysql", "mariadb")):
        raise DataError("on Spark, a database is read with spark.read.jdbc; give its DataFrame, or a view of it")
    if is_path and written.lower().endswith((".csv", ".json", ".jsonl")):
        raise DataError(
            "Spark types text files by rules of its own; read this one with spark.read, and give its DataFrame"
        )
    try:
        if is_path:
            return read_path(spark, path, is_alone)
        return _partitions_in_use(spark, written, filters)
    except (AnalysisException, ParseException) as error:
        raise DataError(str(error).splitlines()[0]) from error


def _partitions_in_use(spark: SparkSession, name: str, filters: _native.Filters) -> DataFrame:
    """dq judges the partitions' values, since Spark would read the same SQL differently."""
    frame = spark.table(name)
    if not filters.exist:
        return frame
    try:
        listed = [row[0] for row in spark.sql("SHOW PARTITIONS IDENTIFIER(:name)", args={"name": name}).collect()]
    except AnalysisException:
        return frame
    partitions = [
        {unquote(key): unquote(value) for key, _, value in (step.partition("=") for step in path.split("/"))}
        for path in listed
    ]
    keys = {}
    for field in frame.schema:
        is_plain = isinstance(field.dataType, (types.StringType, types.IntegralType, types.DateType))
        if is_plain and partitions and all(field.name in partition for partition in partitions):
            texts = [
                None if partition[field.name] == "__HIVE_DEFAULT_PARTITION__" else partition[field.name]
                for partition in partitions
            ]
            try:
                keys[field.name] = pa.array(texts, pa.string()).cast(_arrow_type(field.dataType))
            except pa.ArrowInvalid:
                continue
    is_kept = filters.may_match(pa.record_batch(keys)) if keys else []
    for key, values in keys.items():
        kept, column = set(values.filter(is_kept).to_pylist()), F.col("`" + key.replace("`", "``") + "`")
        if not all(is_kept):
            frame = frame.where(column.isin(list(kept - {None})) | (column.isNull() & F.lit(None in kept)))
    return frame
