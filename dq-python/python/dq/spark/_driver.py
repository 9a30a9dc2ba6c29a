"""The steps of a job that the native module asks of Spark."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from functools import reduce
from typing import Any

from pyspark import StorageLevel
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from dq import _native
from dq._tables import Tables
from dq.errors import UsageError
from dq.spark._frames import Frame, load
from dq.spark._rows import RowQuery, Test, any_of
from dq.spark._stages import collect, stage
from dq.spark._tasks import PAYLOAD

# The most partial results that reach the driver.
_FAN_IN = 32

# Spark places a shard by its hash, so it takes many to load its partitions evenly.
_SHARDS_PER_PARTITION = 16
_FILES_PER_PARTITION = 8


def _active_session() -> SparkSession:
    session = SparkSession.getActiveSession()
    if session is None:
        raise UsageError("there is no Spark session; start one before naming a table")
    return session


class Driver(Tables):
    def __init__(self, key_partitions: int | None = None, start: Callable[[], SparkSession] = _active_session) -> None:
        super().__init__()
        if key_partitions is not None and not 1 <= key_partitions <= _native.MAX_SHARDS:
            raise UsageError(f"`key_partitions` must be from 1 to {_native.MAX_SHARDS}")
        self._start, self._partitions = start, key_partitions or 0
        self._session: SparkSession | None = None
        self._frames: dict[str, Frame] = {}
        self._keys: DataFrame | None = None
        self._plan = b""

    def accept(self, table: Any) -> None:
        if not hasattr(table, "mapInArrow"):
            raise UsageError(
                f"a {type(table).__name__} is not a Spark DataFrame; use dq.check, or spark.createDataFrame"
            )
        if table.isStreaming:
            raise UsageError("a streaming DataFrame has no end; check each of its batches, in foreachBatch")
        self._session = table.sparkSession

    def open(self, name: str, written: list[str], paths: list[str], filters: _native.Filters) -> Any:
        spark = self._session = self._session or self._start()
        parts = [
            self._given[one] if one in self._given else load(spark, one, path, filters, len(paths) == 1)
            for one, path in zip(written, paths, strict=True)
        ]
        self._frames[name] = Frame.of(
            reduce(lambda some, more: some.unionByName(more, allowMissingColumns=True), parts)
        )
        return self._frames[name].schema

    @property
    def _shards(self) -> int:
        return min(self._partitions * _SHARDS_PER_PARTITION, _native.MAX_SHARDS)

    def _fitting_partitions(self) -> int:
        frame = self._frames["data"].positional
        session = frame.sparkSession
        # Spark Connect has no context.
        cores = session.sparkContext.defaultParallelism if "connect" not in type(session).__module__ else _FAN_IN
        return min(max(cores, len(frame.inputFiles()) // _FILES_PER_PARTITION), _native.MAX_SHARDS)

    def _merged(self, payload: DataFrame, is_shard: bool = False, broadcast: bytes | None = None) -> DataFrame:
        return stage(payload, PAYLOAD, "merge", self._plan, self._shards, is_shard, broadcast)

    def _partial_results(self, payload: DataFrame, are_few: bool) -> list[bytes]:
        payload = payload if are_few else self._merged(payload.repartition(min(self._partitions, _FAN_IN), "shard"))
        return [bytes(row.payload) for row in collect(payload)]

    def scan(self, plan: bytes, in_use: list[tuple[int, str, list[int]]], has_keys: bool) -> list[bytes]:
        self._plan, self._partitions = plan, self._partitions or self._fitting_partitions()
        scans = (
            stage(self._frames[name].select(columns), PAYLOAD, "scan", plan, table, columns, self._shards)
            for table, name, columns in in_use
        )
        payload = reduce(lambda some, more: some.union(more), scans)
        if not has_keys:
            return self._partial_results(payload, are_few=False)
        # Later questions, and the search for offending rows, come back to these keys.
        self._keys = payload.repartition(self._partitions, "shard").persist(StorageLevel.DISK_ONLY)
        return self._partial_results(self._merged(self._keys, True), self._partitions <= _FAN_IN)

    def ask(self, broadcast: bytes) -> list[bytes]:
        assert self._keys is not None
        return self._partial_results(
            self._merged(self._keys.where("has_keys"), True, broadcast), self._partitions <= _FAN_IN
        )

    def _row_query(self, query: bytes, tests: list[tuple[list[int], bool, int, bool]]) -> RowQuery:
        return RowQuery(
            self._frames["data"],
            self._plan,
            query,
            [Test(*test) for test in tests],
            self._keys,
            self._partitions,
            self._shards,
        )

    def search(
        self, query: bytes, tests: list[tuple[list[int], bool, int, bool]]
    ) -> list[tuple[int, list[tuple[int, int, bytes]]]]:
        return self._row_query(query, tests).search()

    def count(self, query: bytes, tests: list[tuple[list[int], bool, int, bool]]) -> int:
        return self._row_query(query, tests).count()

    def rows(self, checked: _native.Checked, valid: bool) -> DataFrame:
        labels, query, tests = checked.row_query(valid)
        names = self._frames["data"].names
        rows, offends = self._row_query(query, tests).marked(list(range(len(names))))
        own = [F.col(f"c{position}").alias(name) for position, name in enumerate(names)]
        if valid:
            return rows.where(~any_of(offends)).select(*own)
        rules = F.concat_ws(
            "; ", *(F.when(offence, F.lit(label)) for offence, label in zip(offends, labels, strict=True))
        )
        # Failed rows that are checked again already have this column.
        candidates = ["dq_failed_rules", *(f"dq_failed_rules_{number}" for number in range(2, len(names) + 2))]
        return rows.where(any_of(offends)).select(
            *own, rules.alias(next(name for name in candidates if name not in names))
        )

    def release(self) -> None:
        """Whatever still needs the keys computes them again."""
        if self._keys is not None:
            # The session may have been stopped, and its disks freed.
            with contextlib.suppress(Exception):
                self._keys.unpersist()

    def stop(self) -> None:
        if self._session is not None:
            self._session.stop()
