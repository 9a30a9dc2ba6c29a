"""What runs on the executors. Each function maps a partition's batches, and has no other effect."""

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
from pyspark import TaskContext

from dq._native import Judge, Task

# Keys are sent on when a task holds this many bytes of them.
_MOST_KEY_BYTES = 64 << 20

CARGO = "shard int, has_keys boolean, cargo binary"
FINDINGS = "test int, offenders long, position long, cells binary"


def _cargo(has_keys: bool, pieces: list[tuple[int, bytes]]) -> Any:
    columns = [pa.array([shard for shard, _ in pieces], pa.int32()), pa.array([has_keys] * len(pieces), pa.bool_())]
    return pa.record_batch(
        [*columns, pa.array([piece for _, piece in pieces], pa.binary())], ["shard", "has_keys", "cargo"]
    )


def _parcel(task: Task, shards: int) -> Any:
    context = TaskContext.get()
    return _cargo(False, [((context.partitionId() if context else 0) % shards, task.parcel())])


def fold(batches: Iterable[Any], brief: bytes, table: int, columns: list[int], shards: int) -> Iterator[Any]:
    task, has_rows = Task(brief), False
    for batch in batches:
        has_rows = True
        if task.fold(table, columns, batch) > _MOST_KEY_BYTES:
            yield _cargo(True, task.take_keys(shards))
    if has_rows:
        yield _cargo(True, task.take_keys(shards))
        yield _parcel(task, shards)


def merge(batches: Iterable[Any], brief: bytes, shards: int, is_shard: bool, knowledge: bytes | None) -> Iterator[Any]:
    task = Task(brief)
    for batch in batches:
        for has_keys, cargo in zip(batch["has_keys"].to_pylist(), batch["cargo"], strict=True):
            (task.add_keys if has_keys else task.add_parcel)(cargo.as_py())
    if is_shard:
        task.answer(knowledge)
    yield _parcel(task, shards)


def route(
    batches: Iterable[Any], brief: bytes, inquiry: bytes, test: int, columns: list[int], shards: int
) -> Iterator[Any]:
    judge = Task(brief).judge(inquiry, [test], columns)
    for batch in batches:
        yield pa.record_batch([*batch.columns, judge.shards(batch, shards)], [*batch.schema.names, "shard"])


def _judged(
    batches: Iterable[Any], brief: bytes, inquiry: bytes, tests: list[int], columns: list[int]
) -> Iterator[tuple[Judge, Any]]:
    """Where there is a column of cargo, the shard's keys are in it, before all the rows."""
    task, judge = Task(brief), None
    for batch in batches:
        if batch.schema.names[-1] == "cargo":
            cargo = batch["cargo"].drop_null()
            for keys in cargo:
                task.add_keys(keys.as_py())
            batch = batch.slice(len(cargo)).select(range(batch.num_columns - 1))
        if batch.num_rows:
            judge = judge or task.judge(inquiry, tests, columns)
            yield judge, batch


def mark(batches: Iterable[Any], brief: bytes, inquiry: bytes, tests: list[int], columns: list[int]) -> Iterator[Any]:
    """The rows that are in the table, with whether each offends each test."""
    for judge, batch in _judged(batches, brief, inquiry, tests, columns):
        is_inside, *offends = judge.marks(batch)
        yield pa.record_batch(
            [*batch.columns, *offends], [*batch.schema.names, *(f"offends{test}" for test in tests)]
        ).filter(is_inside)


def search(
    batches: Iterable[Any],
    brief: bytes,
    inquiry: bytes,
    tests: list[int],
    columns: list[int],
    examples: list[int],
    must_count: bool,
) -> Iterator[Any]:
    """For each test, a row with its count and a row for each of its first examples."""
    counts = [0] * len(tests)
    found: list[list[tuple[int, bytes]]] = [[] for _ in tests]
    for judge, batch in _judged(batches, brief, inquiry, tests, columns):
        for index, offends in enumerate(judge.marks(batch)[1:]):
            counts[index] += offends.true_count
            if offends.true_count and len(found[index]) < examples[index]:
                rows = batch.filter(offends).slice(0, examples[index] - len(found[index]))
                found[index] += zip(rows["position"].to_pylist(), judge.cells(index, rows), strict=True)
        if not must_count and all(len(some) == most for some, most in zip(found, examples, strict=True)):
            break
    findings: list[tuple[int, int, int | None, bytes | None]] = [
        (test, count, None, None) for test, count in zip(tests, counts, strict=True)
    ]
    findings += [
        (test, 0, position, cells) for test, some in zip(tests, found, strict=True) for position, cells in some
    ]
    kinds = [pa.int32(), pa.int64(), pa.int64(), pa.binary()]
    yield pa.record_batch(
        [pa.array(values, kind) for values, kind in zip(zip(*findings, strict=True), kinds, strict=True)],
        ["test", "offenders", "position", "cells"],
    )
