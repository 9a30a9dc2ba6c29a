"""Runs the binary that DQ names, in a scratch folder."""

import json
import os
import subprocess
from decimal import Decimal
from pathlib import Path
from typing import Any

import pytest
from trial import Dq

PROJECT = Path(__file__).parents[2]


@pytest.fixture
def dq(tmp_path: Path) -> Dq:
    """Gives the JSON that a command prints, with every digit of its numbers."""
    binary = Path(os.environ.get("DQ", PROJECT / "target/debug/dq")).resolve()

    def run(*args: str) -> Any:
        command = [str(binary), *args, "--format", "json"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", check=False)
        assert done.returncode in (0, 1, 2) and done.stdout, f"dq {' '.join(args)} in {tmp_path}: {done.stderr}"
        return json.loads(done.stdout, parse_float=Decimal)

    return run
