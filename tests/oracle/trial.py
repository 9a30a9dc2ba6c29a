"""All that follows from one seed: two tables, their files, a suite, and a run of dq on them."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import layouts
import numpy as np
import pyarrow as pa
import suites
import tables
from comparison import Oracle, for_duckdb
from draws import Draw
from expected import METRICS, NOW

Dq = Callable[..., Any]

# The least and most rows and the writer, which the seeds take in turn.
SHAPES = [
    (20, 300, "arrow"),
    (1_000, 3_000, "arrow"),
    (100_000, 130_000, "arrow"),
    (100, 3_000, "csv"),
    (0, 0, "arrow"),
    (17_000, 40_000, "duckdb"),
    (1, 9, "arrow"),
    (130_000, 300_000, "arrow"),
    (3_000, 20_000, "polars"),
    (17_000, 40_000, "arrow"),
    (0, 20, "csv"),
    (20_000, 40_000, "csv"),
]


def differences(dq: Dq, folder: Path, oracle: Oracle, suite: suites.Suite, options: Sequence[str] = ()) -> list[str]:
    (folder / "suite.json").write_text(suite.to_json(), encoding="utf-8")
    report = dq("check", "--suite", "suite.json", "--at", NOW, "--examples", "0", *options)
    results = zip(suite.rules, report["checks"][0]["constraints"], strict=True)
    return [f"{rule}\n    {difference}" for rule, result in results for difference in oracle.check(rule, result)]


class Trial:
    """`check` and `profile` give dq the table `written`, and list how it differs from DuckDB on `data`."""

    def __init__(self, seed: int, folder: Path) -> None:
        self.seed, self.folder, self.rng = seed, folder, np.random.default_rng(seed)
        least, most, self.writer = SHAPES[seed % len(SHAPES)]
        self.data = tables.table(self.rng, int(self.rng.integers(least, most + 1)))
        self.other = tables.relative(self.rng, self.data)
        self.large = least >= 10_000

    def write(self, name: str, table: pa.Table) -> dict[str, Any]:
        return layouts.write(self.rng, table, self.folder / name, self.writer)

    def check(self, dq: Dq, written: pa.Table) -> list[str]:
        draw = Draw(self.seed, for_duckdb(self.data))
        where = draw.predicate() if not self.large and draw.random() < 0.2 else ""
        oracle = Oracle(self.data, self.other, where)
        metrics = (draw.sample(list(METRICS), 25) if self.large else list(METRICS)) + ["compliance"] * 15
        rules = list(suites.rules(draw, metrics, oracle.groupings()))
        suite = suites.Suite(rules, self.write("data", written), {"other": self.write("other", self.other)}, where)
        options = draw.choice([[], [], ["--read-all"], ["--threads=1"], ["--threads=5"], ["--memory-limit=64MB"]])
        return differences(dq, self.folder, oracle, suite, options)

    def profile(self, dq: Dq, written: pa.Table) -> list[str]:
        types = self.write("profiled", written).get("types", {})
        profile = dq("profile", "profiled", *(f"--type={name}={kind}" for name, kind in types.items()))
        assert [column["name"] for column in profile["columns"]] == self.data.column_names
        return list(Oracle(self.data, self.other).check_profile(profile))
