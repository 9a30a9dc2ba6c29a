"""Compares dq with DuckDB on random tables and suites.

A failure names the folder that holds its files, where `dq check --suite suite.json` runs it again.
"""

from collections.abc import Callable
from pathlib import Path

import pyarrow as pa
import pytest
from expected import BEYOND_SQL, METRICS
from seeds import seeds
from trial import SHAPES, Dq, Trial

Command = Callable[[Trial, Dq, pa.Table], list[str]]


@pytest.mark.parametrize("command", [Trial.check, Trial.profile])
@pytest.mark.parametrize("seed", seeds(len(SHAPES)))
def test_dq_agrees_with_duckdb(dq: Dq, tmp_path: Path, seed: int, command: Command) -> None:
    trial = Trial(seed, tmp_path)
    if differences := command(trial, dq, trial.data):
        heading = f"seed {seed}, {len(trial.data)} rows in {tmp_path}"
        pytest.fail("\n".join([heading, *differences]), pytrace=False)


def test_every_metric_has_a_query_or_a_reason(dq: Dq) -> None:
    assert sorted(metric["name"] for metric in dq("rules")) == sorted([*METRICS, *BEYOND_SQL])


@pytest.mark.parametrize("command", [Trial.check, Trial.profile])
def test_one_changed_cell_is_noticed(dq: Dq, tmp_path: Path, command: Command) -> None:
    trial = Trial(0, tmp_path)
    ids = trial.data["id"].to_pylist()
    ids[ids.index(3)] = 4
    differences = command(trial, dq, trial.data.set_column(0, "id", pa.array(ids)))
    assert any(text.startswith(("failed_row_share", "sum of id")) for text in differences), differences
