"""Second passes on Spark: which rows offend."""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

from pyspark.sql import Column, DataFrame, types
from pyspark.sql import functions as F

from dq.spark._frames import Frame, nullable
from dq.spark._stages import collect, stage
from dq.spark._tasks import SEARCH_RESULTS

# monotonically_increasing_id keeps the partition above these bits.
_ROW_BITS = 33


class Test(NamedTuple):
    columns: list[int]
    goes_by_keys: bool
    examples: int
    must_count: bool


@dataclass(frozen=True)
class RowQuery:
    """Tests of the rows of `frame`. `keys` is the payload of the first pass, in `partitions` of `shards`."""

    frame: Frame
    plan: bytes
    query: bytes
    tests: list[Test]
    keys: DataFrame | None
    partitions: int
    shards: int

    def _passes(self) -> list[list[int]]:
        """The tests that need no keys share a pass. Each other has one of its own."""
        plain = [index for index, test in enumerate(self.tests) if not test.goes_by_keys]
        return [plain, *([index] for index, test in enumerate(self.tests) if test.goes_by_keys)]

    def _columns(self, tests: list[int]) -> list[int]:
        return sorted({column for index in tests for column in self.tests[index].columns})

    def _ready(self, rows: DataFrame, tests: list[int], columns: list[int]) -> DataFrame:
        """Sends each row to where its key is, if the test needs that."""
        if self.keys is None or not any(self.tests[index].goes_by_keys for index in tests):
            return rows
        schema = nullable(rows.schema).add("shard", types.IntegerType())
        routed = stage(rows, schema, "route", self.plan, self.query, tests[0], columns, self.shards)
        both = routed.unionByName(self.keys.where("has_keys").select("shard", "payload"), allowMissingColumns=True)
        return both.repartition(self.partitions, "shard").sortWithinPartitions(F.col("payload").isNull()).drop("shard")

    def marked(self, columns: list[int]) -> tuple[DataFrame, list[Column]]:
        """The rows that are in the table, and for each test whether they offend it."""
        rows = self.frame.select(columns)
        for tests in [tests for tests in self._passes() if tests] or [[]]:
            schema = reduce(
                lambda schema, test: schema.add(f"offends{test}", types.BooleanType()), tests, nullable(rows.schema)
            )
            rows = stage(
                self._ready(rows, tests, columns), schema, "mark", self.plan, self.shards, self.query, tests, columns
            )
        return rows, [F.col(f"offends{index}") for index in range(len(self.tests))]

    def count(self) -> int:
        rows, offends = self.marked(self._columns(list(range(len(self.tests)))))
        return int(collect(rows.where(any_of(offends)).agg(F.count("*")))[0][0])

    def search(self) -> list[tuple[int, list[tuple[int, int, bytes]]]]:
        def results(tests: list[int]) -> DataFrame:
            columns, chosen = self._columns(tests), [self.tests[index] for index in tests]
            rows = self._ready(
                self.frame.select(columns, F.monotonically_increasing_id().alias("position")), tests, columns
            )
            wanted = [test.examples for test in chosen], any(test.must_count for test in chosen)
            return stage(rows, SEARCH_RESULTS, "search", self.plan, self.shards, self.query, tests, columns, *wanted)

        examples = F.array_sort(F.collect_list(F.when(F.col("cells").isNotNull(), F.struct("position", "cells"))))
        firsts = F.slice(examples, 1, max(test.examples for test in self.tests))
        found = reduce(lambda some, more: some.union(more), (results(tests) for tests in self._passes() if tests))
        by_test = {
            test: (count, some) for test, count, some in collect(found.groupBy("test").agg(F.sum("offenders"), firsts))
        }
        answers = []
        for index, test in enumerate(self.tests):
            count, some = by_test.get(index, (0, []))
            failed_rows = [
                (position >> _ROW_BITS, position % (1 << _ROW_BITS) + 1, bytes(cells)) for position, cells in some
            ]
            answers.append((count, failed_rows[: test.examples]))
        return answers


def any_of(conditions: list[Column]) -> Column:
    return reduce(lambda any_so_far, condition: any_so_far | condition, conditions, F.lit(False))
