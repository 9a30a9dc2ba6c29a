"""What runs on the executors. Each function maps a partition's batches, and has no other effect."""

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
from pyspark import TaskContext

from dq._native import Task, Tester

# Keys are sent on when a task holds this many bytes of them.
_MAX_KEY_BYTES = 64 << 20

PAYLOAD = "shard int, has_keys boolean, payload binary"
SEARCH_RESULTS = "test int, offenders long, position long, cells binary"


def _payload(has_keys: bool, pieces: list[tuple[int, bytes]]) -> Any:
    columns = [pa.array([shard for shard, _ in pieces], pa.int32()), pa.array([has_keys] * len(pieces), pa.bool_())]
    return pa.record_batch(
        [*columns, pa.array([piece for _, piece in pieces], pa.binary())], ["shard", "has_keys", "payload"]
    )


def _partial_result(task: Task, shards: int) -> Any:
    context = TaskContext.get()
    return _payload(False, [((context.partitionId() if context else 0) % shards, task.partial_result())])


def scan(batches: Iterable[Any], plan: bytes, table: int, columns: list[int], shards: int) -> Iterator[Any]:
    task, has_rows = Task(plan, shards), False
    for batch in batches:
        has_rows = True
        if task.scan(table, columns, batch) > _MAX_KEY_BYTES:
            yield _payload(True, task.take_keys())
    if has_rows:
        yield _payload(True, task.take_keys())
        yield _partial_result(task, shards)


def merge(batches: Iterable[Any], plan: bytes, shards: int, is_shard: bool, broadcast: bytes | None) -> Iterator[Any]:
    task = Task(plan, shards)
    for batch in batches:
        for has_keys, payload in zip(batch["has_keys"].to_pylist(), batch["payload"], strict=True):
            (task.add_keys if has_keys else task.add_partial_result)(payload.as_py())
    if is_shard:
        task.reply(broadcast)
    yield _partial_result(task, shards)


def route(
    batches: Iterable[Any], plan: bytes, query: bytes, test: int, columns: list[int], shards: int
) -> Iterator[Any]:
    tester = Task(plan, shards).tester(query, [test], columns)
    for batch in batches:
        yield pa.record_batch([*batch.columns, tester.shards(batch)], [*batch.schema.names, "shard"])


def _with_tester(
    batches: Iterable[Any], plan: bytes, shards: int, query: bytes, tests: list[int], columns: list[int]
) -> Iterator[tuple[Tester, Any]]:
    """Where there is a column of payload, the shard's keys are in it, before all the rows."""
    task, tester = Task(plan, shards), None
    for batch in batches:
        if batch.schema.names[-1] == "payload":
            payload = batch["payload"].drop_null()
            for keys in payload:
                task.add_keys(keys.as_py())
            batch = batch.slice(len(payload)).select(range(batch.num_columns - 1))
        if batch.num_rows:
            tester = tester or task.tester(query, tests, columns)
            yield tester, batch


def mark(
    batches: Iterable[Any], plan: bytes, shards: int, query: bytes, tests: list[int], columns: list[int]
) -> Iterator[Any]:
    """The rows that are in the table, with whether each offends each test."""
    for tester, batch in _with_tester(batches, plan, shards, query, tests, columns):
        is_inside, *offends = tester.marks(batch)
        yield pa.record_batch(
            [*batch.columns, *offends], [*batch.schema.names, *(f"offends{test}" for test in tests)]
        ).filter(is_inside)


def search(
    batches: Iterable[Any],
    plan: bytes,
    shards: int,
    query: bytes,
    tests: list[int],
    columns: list[int],
    examples: list[int],
    must_count: bool,
) -> Iterator[Any]:
    """For each test, a row with its count and a row for each of its first examples."""
    counts = [0] * len(tests)
    found: list[list[tuple[int, bytes]]] = [[] for _ in tests]
    for tester, batch in _with_tester(batches, plan, shards, query, tests, columns):
        for index, offends in enumerate(tester.marks(batch)[1:]):
            counts[index] += offends.true_count
            if offends.true_count and len(found[index]) < examples[index]:
                rows = batch.filter(offends).slice(0, examples[index] - len(found[index]))
                found[index] += zip(rows["position"].to_pylist(), tester.cells(index, rows), strict=True)
        if not must_count and all(len(some) == most for some, most in zip(found, examples, strict=True)):
            break
    results: list[tuple[int, int, int | None, bytes | None]] = [
        (test, count, None, None) for test, count in zip(tests, counts, strict=True)
    ]
    results += [(test, 0, position, cells) for test, some in zip(tests, found, strict=True) for position, cells in some]
    kinds = [pa.int32(), pa.int64(), pa.int64(), pa.binary()]
    yield pa.record_batch(
        [pa.array(values, kind) for values, kind in zip(zip(*results, strict=True), kinds, strict=True)],
        ["test", "offenders", "position", "cells"],
    )
