"""Runs the binary that DQ names, in a scratch folder."""

import os
import subprocess
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[2]

HOSTILE = "<img src=x onerror=alert(1)></td>{{7*7}} @team #1 [a](b) `|\\\"'&]]>\x1b[31m\ufffe"

SUITE = """
name: orders
data: t.csv
repository: h.db
checks:
  - name: integrity
    constraints:
      - {rule: is_positive(qty), hint: "ask <b>@ops</b> {{7*7}}"}
      - max_length(note) < 5
      - size > 0
      - size < 100
      - sum(absent) > 0
      - is_complete(qty) where qty > 99
      - mean(qty)
      - mean(qty) > 0 by note
  - {name: volume, level: warning, constraints: [size > 5]}
"""


@pytest.fixture
def dq(tmp_path):
    binary = Path(os.environ.get("DQ", PROJECT / "target/debug/dq")).resolve()

    def run(*args, code=0):
        done = subprocess.run([binary, *args], cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == code, done.stderr
        return done.stdout

    return run


@pytest.fixture
def report(dq, tmp_path):
    """Gives a view of a second run that has every kind of result, and hostile text in a cell and a name."""
    cell = '"' + HOSTILE.replace('"', '""') + '"'
    (tmp_path / "t.csv").write_text(f"qty,note,{cell}\n-3,{cell},1\n7,ok,2\n")
    (tmp_path / "dq.yaml").write_text(SUITE)
    tag = ["--tag", f"my-env={HOSTILE}"]
    dq("check", "--at", "2024-03-01", *tag, code=2)
    return lambda view: dq("check", "--at", "2024-03-02", "--format", view, *tag, code=2)
