"""Compares dq on text files, whose types it must infer, with DuckDB on the values that were written to them."""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
import spellings
import suites
import tables
import text_layouts
from comparison import Oracle, for_duckdb
from draws import Draw
from expected import METRICS, NOW, Query
from seeds import seeds
from text_layouts import LAYOUTS
from trial import Dq, differences

# These tell how values are written or stored, which DuckDB does not see.
OF_SPELLING = {"data_type", "has_data_type", "has_schema", "schema_match"}
# These need all the rows, if only to count those that offend.
OF_ROWS = {"custom_sql", "unexpected_rows", "failed_row_share", "min", "max", "min_length", "max_length"}
# A file whose values are all the same has one bin, so these may fail there and save no state.
OF_BINS = {"histogram", "kll_sketch"}


class TextTrial:
    def __init__(self, seed: int, folder: Path) -> None:
        rng, layout = np.random.default_rng(seed), list(LAYOUTS)[seed % len(LAYOUTS)]
        self.heading = f"seed {seed}, layout `{layout}`, in {folder}"
        self.data = spellings.table(rng, int(rng.integers(20, tables.pick(rng, [60, 300, 3000]))))
        # With the first row, so that each column shows its type there too.
        self.other = pa.concat_tables([self.data[:1], tables.relative(rng, self.data[1:])])
        self.entry = text_layouts.write(rng, self.data, folder / "data", layout)
        self.other_entry = text_layouts.write(rng, self.other, folder / "other", tables.pick(rng, list(LAYOUTS)))
        self.draw, self.oracle = Draw(seed, for_duckdb(self.data)), Oracle(self.data, self.other)


def exact_rules() -> list[suites.Rule]:
    """Every digit of each decimal column counts, and so does each null."""
    queries = [
        ("sum", Query(name, f"select sum({name}) as value from d")) for name in ("decimal_1", "decimal_2", "big_1")
    ]
    queries += [
        ("histogram", Query(name, f"select list(({name}, n) order by n desc) as value from ({counts})"))
        for name in ("decimal_1", "decimal_2", "text_1", "stray")
        for counts in [f"select {name}, count(*) n from d group by all"]
    ]
    rules = [suites.Rule(metric, query) for metric, query in queries]
    return [
        *rules,
        suites.Rule("size", Query("", "select count(*) as value from d"), "try_cast(stray as double) is null"),
    ]


@pytest.mark.parametrize("seed", seeds(len(LAYOUTS)))
def test_dq_agrees_with_duckdb_on_text(dq: Dq, tmp_path: Path, seed: int) -> None:
    trial = TextTrial(seed, tmp_path)
    metrics = [name for name in METRICS if name not in OF_SPELLING] + ["compliance"] * 15
    rules = exact_rules() + list(suites.rules(trial.draw, metrics, trial.oracle.groupings()))
    suite = suites.Suite(rules, trial.entry, {"other": trial.other_entry})
    if found := differences(dq, tmp_path, trial.oracle, suite):
        pytest.fail("\n".join([trial.heading, *found]), pytrace=False)


@pytest.mark.parametrize("seed", seeds(len(LAYOUTS)))
def test_states_of_files_that_are_typed_apart_merge(dq: Dq, tmp_path: Path, seed: int) -> None:
    trial = TextTrial(seed, tmp_path)
    metrics = [name for name in METRICS if name not in OF_SPELLING | OF_ROWS | OF_BINS]
    rules = exact_rules() + list(suites.rules(trial.draw, metrics, trial.oracle.groupings()))
    entry = trial.entry | {"types": trial.entry["types"] | {"stray": "string"}}
    *earlier, last = [
        suites.Suite(rules, entry | {"location": f"data/{file.name}"}, {"other": trial.other_entry})
        for file in sorted((tmp_path / "data").iterdir())
    ]
    for number, suite in enumerate(earlier):
        (tmp_path / "part.json").write_text(suite.to_json(), encoding="utf-8")
        report = dq("check", "--suite", "part.json", "--at", NOW, "--examples", "0", f"--save-state={number}")
        errors = [result for result in report["checks"][0]["constraints"] if result["status"] == "error"]
        assert (tmp_path / str(number)).exists(), f"{trial.heading}: {errors}"
    if found := differences(dq, tmp_path, trial.oracle, last, [f"--state={n}" for n in range(len(earlier))]):
        pytest.fail("\n".join([trial.heading, *found]), pytrace=False)


@pytest.mark.parametrize("seed", seeds(len(LAYOUTS)))
def test_a_stray_value_is_named_and_never_passed_over(dq: Dq, tmp_path: Path, seed: int) -> None:
    trial = TextTrial(seed, tmp_path)
    (stray,) = set(trial.data["stray"].to_pylist()) & set(spellings.STRAYS)
    rules = ["sum(stray)", "max(stray)", "size where stray < 0", "size where stray + 1 between 0 and 5"]
    suite = {"data": trial.entry, "checks": [{"constraints": rules}]}
    (tmp_path / "suite.json").write_text(json.dumps(suite), encoding="utf-8")
    for result in dq("check", "--suite", "suite.json")["checks"][0]["constraints"]:
        assert result["status"] == "error" and stray in result["message"], f"{trial.heading}: {result}"
