"""Compares dq with DuckDB on random tables and suites.

A failure names the folder that holds its files, where `dq check --suite suite.json` runs it again.
"""

import re
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa
import pytest
from expected import METRICS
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


def test_every_metric_has_a_query() -> None:
    """Another test keeps that page in step with the registry."""
    page = Path(__file__).parents[2] / "docs" / "metrics.md"
    assert sorted(re.findall(r"^## (\w+)$", page.read_text(encoding="utf-8"), re.MULTILINE)) == sorted(METRICS)


@pytest.mark.parametrize("command", [Trial.check, Trial.profile])
def test_changed_values_are_noticed(dq: Dq, tmp_path: Path, command: Command) -> None:
    trial = Trial(1, tmp_path)
    differences = command(trial, dq, trial.data.set_column(0, "id", pa.array(trial.data["id"].to_numpy() * 7)))
    assert any(text.startswith(("failed_row_share", "sum of id")) for text in differences), differences
