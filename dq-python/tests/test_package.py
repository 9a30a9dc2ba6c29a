"""dq on Python's own tables."""

import json
import pickle
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from conftest import PROJECT, values

import dq
from dq._options import CheckOptions, DiffOptions, ProfileOptions, SuggestOptions

TABLE = pa.table(
    {
        "id": [1, 2, 2, 4],
        "name": ["a", None, "a long name, past twelve bytes", "a"],
        "day": [date(2024, 3, day) for day in range(1, 5)],
    }
)


def one_shot(table):
    return pa.RecordBatchReader.from_batches(table.schema, iter(table.to_batches(max_chunksize=1)))


@pytest.mark.parametrize(
    "convert",
    [
        lambda table: table,
        lambda table: table.to_batches()[0],
        one_shot,
        pa.Table.to_pandas,
        pl.DataFrame,
        pl.LazyFrame,
        duckdb.from_arrow,
        lambda table: pl.DataFrame(table).cast({"name": pl.Categorical, "id": pl.Int128}),
    ],
)
@pytest.mark.parametrize("memory_limit", [None, 1])
def test_every_kind_of_table_gives_the_same_result(convert, memory_limit):
    rules = [
        "sum(id)",
        "completeness(name)",
        "max_length(name)",
        "max(day)",
        "is_unique(id)",
        "size",
    ]
    result = dq.check(convert(TABLE), rules=rules, memory_limit=memory_limit)
    assert values(result) == [9, 0.75, 30, "2024-03-04", 0.5, 4]
    assert (result.status, result.passed, bool(result)) == ("failure", False, False)
    assert result.failed_rows().select(["dq_failed_rules", "dq_row"]).to_pydict() == {
        "dq_failed_rules": ["is_unique(id)"] * 2,
        "dq_row": [2, 3],
    }
    assert result.valid_rows()["id"].to_pylist() == [1, 4]


def test_a_result_is_that_of_the_command():
    suite = PROJECT / "examples/orders.yaml"
    command = subprocess.run(
        [sys.executable, "-m", "dq", "check", "--suite", suite, "--at", "2024-03-09", "--format", "json"],
        capture_output=True,
        check=False,
    )
    result = dq.check(suite=suite, at=date(2024, 3, 9))
    assert result.exit_code == command.returncode
    assert result.to_dict() | {"seconds": 0} == json.loads(command.stdout) | {"seconds": 0}


def test_keywords_are_the_flags(tmp_path):
    suite = {
        "where": "id < ${var.most}",
        "checks": [{"level": "warning", "constraints": ["size > last(1)", "referential_integrity(id, other.id)"]}],
    }
    given = {
        "datasets": {"other": pl.DataFrame({"id": ["1"]})},
        "repository": tmp_path / "h.db",
        "tags": {"env": "test"},
        "types": {"id": "string"},
    }
    assert values(dq.check(TABLE, suite, vars={"most": 9}, **given)) == [4, 0.25]
    result = dq.check(TABLE, suite, vars={"most": 2}, fail_on="warning", output=["r.html", "r.xml"], **given)
    assert (result.status, result.passed, values(result)) == ("warning", False, [1, 1])
    assert "<svg" in (tmp_path / "r.html").read_text() and "&lt;svg" in result._repr_html_()


@pytest.mark.parametrize(
    ("command", "options"),
    [("check", CheckOptions), ("profile", ProfileOptions), ("suggest", SuggestOptions), ("diff", DiffOptions)],
)
def test_the_typed_keywords_are_all_the_flags_and_no_others(command, options):
    said = subprocess.run([sys.executable, "-m", "dq", command, "--help"], capture_output=True, text=True, check=True)
    flags = set(re.findall(r"^ {2}(?:-\w,|   ) --([\w-]+)", said.stdout, re.MULTILINE))
    # These are arguments of their own, or are about standard output.
    flags -= {"suite", "rule", "dataset", "format", "set-value", "help"}
    keywords = {flag + "s" if flag in ("tag", "type", "var") else flag.replace("-", "_") for flag in flags}
    assert keywords == set(options.__annotations__)


def test_errors_are_typed_and_have_the_commands_messages():
    for kind, message, arguments in [
        (dq.SuiteError, "did you mean `size`", {"rules": ["sise > 0"]}),
        (dq.DataError, "no such file", {"data": "gone.csv"}),
        (dq.UsageError, "did you mean `where`", {"wehre": "id > 1"}),
        (dq.UsageError, "did you mean `tags`", {"tag": {"env": "test"}}),
        (dq.UsageError, "no keyword named `filter`", {"filter": "id > 1"}),
        (dq.UsageError, "possible values", {"fail_on": "always"}),
        (dq.UsageError, "at least one rule", {"rules": []}),
        (dq.UsageError, "not a table", {"data": {"id": [1]}}),
        (dq.OutputError, "not recorded", {"repository": "/dev/null/h.db", "name": "t"}),
    ]:
        with pytest.raises(kind, match=message):
            dq.check(**{"data": TABLE, "rules": ["size > 0"], **arguments})
    result = dq.check(TABLE, rules="size > 9")
    with pytest.raises(dq.CheckFailed, match="4, expected > 9") as raised:
        result.raise_for_status()
    assert raised.value.result is result and str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)
    with pytest.raises(dq.UsageError, match="cannot be trusted"):
        result.valid_rows()
    assert not dq.check(TABLE, rules="size > 9", fail_on="never").passed


@pytest.mark.parametrize(
    ("job", "keywords", "message"),
    [
        (dq.check, {"threads": 0}, "`threads` cannot be `0`"),
        (dq.check, {"examples": -1}, "`examples` cannot be `-1`"),
        (dq.check, {"memory_limit": "plenty"}, "`memory_limit` cannot be `plenty`"),
        (dq.check, {"dry_run": "no"}, "`dry_run` must be True or False"),
        (dq.check, {"where": ["id > 1", "id < 4"]}, "`where` takes one value"),
        (dq.check, {"vars": "opensesame"}, "`vars` must be a dict"),
        (dq.check, {"tags": {"": "x"}}, "`tags` needs a name"),
        (dq.check, {"reuse": True, "failed_rows": "f.csv"}, "`failed_rows` cannot be used with `reuse`"),
        (dq.check, {"repository": "h.db"}, "`repository` needs `name`"),
        (dq.check, {"at": "someday"}, "`at` needs a time"),
        (dq.profile, {"table": "t", "query": "select 1"}, "`query` cannot be used with `table`"),
        (dq.profile, {"kll_buckets": 0}, "`kll_buckets` must be from 1 to 1,000"),
        (dq.suggest, {"seed": 7}, "`seed` needs `holdout`"),
        (dq.suggest, {"holdout": "most"}, "`holdout` cannot be `most`"),
    ],
)
def test_an_error_names_the_keyword_and_no_flag(job, keywords, message):
    with pytest.raises(dq.UsageError, match=message) as raised:
        job(TABLE, **({"rules": "size > 0"} if job is dq.check else {}), **keywords)
    assert "--" not in str(raised.value) and "opensesame" not in str(raised.value)


@pytest.mark.parametrize(
    ("job", "options"),
    [(dq.check, CheckOptions), (dq.profile, ProfileOptions), (dq.suggest, SuggestOptions), (dq.diff, DiffOptions)],
)
def test_every_typed_keyword_reaches_the_job(job, options):
    tables = [TABLE, TABLE] if job is dq.diff else [TABLE]
    for keyword in options.__annotations__:
        # No keyword takes this, and one that is unknown has another message.
        with pytest.raises(dq.UsageError, match=f"^`{keyword}` "):
            job(*tables, **{keyword: {"": "x"}})


def test_keywords_take_each_form_that_their_flags_do(tmp_path):
    (tmp_path / "t.csv").write_text("a,b=c\n1,-\n2,?\n3,7\n")
    rules = ["completeness(`b=c`)", "size where a > ${var.least}"]
    for null_values, variables in [("-,?", "least=1"), (["-", "?"], {"least": 1})]:
        result = dq.check("t.csv", rules=rules, null_values=null_values, vars=variables, header=True, threads="1")
        assert values(result) == [1 / 3, 2]
    columns = dq.profile("t.csv", columns="b=c,a", types={"b=c": "string"}, reuse=False).to_dict()["columns"]
    assert [column["name"] for column in columns] == ["b=c", "a"]


def test_a_stream_that_fails_is_never_judged():
    def batches():
        yield from TABLE.to_batches()
        raise OSError("the cable is out")

    with pytest.raises(dq.DataError, match="the cable is out"):
        dq.check(pa.RecordBatchReader.from_batches(TABLE.schema, batches()), rules=["size > 0"])


def test_pandas_nan_is_null_and_mixed_objects_fail_alone():
    frame = pd.DataFrame({"x": [1.0, float("nan")], "mixed": [1, "a"], 7: [1, 2]}, index=pd.Index([5, 6], name="key"))
    result = dq.check(frame, rules=["completeness(x)", "mean(x)", "sum(key)", "sum(`7`)", "max(mixed)"])
    assert values(result) == [0.5, 1, 11, 3, None]
    assert result.status == "error" and "`mixed` holds Python objects that fit no one type (int, str)" in repr(result)
    assert values(dq.check(pl.DataFrame({"x": [1.0, float("nan")]}), rules=["completeness(x)", "mean(x)"])) == [
        1,
        "NaN",
    ]


@pytest.mark.parametrize(
    "objects",
    [
        [date(2024, 5, 6), 3],
        [date(2024, 5, 6), datetime(2024, 5, 6, 7)],
        [datetime(2024, 5, 6), datetime(2024, 5, 6, tzinfo=timezone.utc)],
        [timedelta(days=1), 3],
        [1.5, True],
        [Decimal("0.25"), 1],
        ["a", b"b"],
        [[date(2024, 5, 6)], [3]],
        [{"day": date(2024, 5, 6)}, {"day": 3}],
    ],
)
def test_pandas_objects_are_never_coerced(objects):
    result = dq.check(pd.DataFrame({"v": pd.Series([*objects, None], dtype=object)}), rules=["count_distinct(v)"])
    assert result.status == "error" and "fit no one type" in repr(result)


def test_pandas_objects_of_one_type_are_read():
    columns = {
        "day": [date(2024, 5, 6), pd.NaT],
        "n": [1, 0.5],
        "money": [Decimal("0.25"), Decimal(1)],
        "list": [[1], [None]],
    }
    result = dq.check(pd.DataFrame(columns, dtype=object), rules=["completeness(day)", "sum(n)", "sum(money)", "size"])
    assert values(result) == [0.5, 1.5, 1.25, 2]


def test_rows_of_a_text_file_have_the_types_of_all_its_rows(tmp_path):
    (tmp_path / "t.csv").write_text("n,late\n" + "1,1\n" * 50_000 + "-1,1\n" + "1,1\n" * 50_000 + "1,0.5\n")
    assert dq.check("t.csv", rules=["is_positive(n)"]).valid_rows()["late"][-1].as_py() == 0.5


def test_profile_suggest_and_diff(tmp_path):
    profile = dq.profile(TABLE, columns=["id"])
    assert profile.to_dict()["columns"][0]["mean"] == 2.25
    assert dq.diff(profile, TABLE).has_drift and not dq.diff(TABLE, pl.DataFrame(TABLE)).has_drift
    assert dq.suggest(one_shot(TABLE), output="dq.yaml") == (tmp_path / "dq.yaml").read_text()
    assert dq.check(TABLE).passed


def test_ctrl_c_interrupts_a_run_that_has_released_the_gil():
    endless = "custom_sql('select sum(a.n * b.n % 7) from data a, data b')"
    # A process started in the background inherits an ignored SIGINT, and Python then sets no handler.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The timer's thread can run only if the GIL is free.
    threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
    started = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        dq.check(pa.table({"n": range(1_000_000)}), rules=[endless])
    assert time.monotonic() - started < 60


def test_threads_take_turns_at_a_running_total():
    dq.check(TABLE, rules="size", save_state="total")
    total = {"rules": "size", "state": "total", "save_state": "total"}
    threads = [threading.Thread(target=dq.check, args=[TABLE], kwargs=total) for _ in range(6)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert values(dq.check(rules="size", state="total")) == [28]


def test_a_refused_keyword_replaces_an_earlier_report():
    dq.check(TABLE, rules="size > 0", output="r.json")
    with pytest.raises(dq.UsageError) as raised:
        dq.check(TABLE, rules="size > 0", output="r.json", fail_on="bob:opensesame@db/shop")
    with open("r.json") as file:
        report = file.read()
    assert json.loads(report)["status"] == "error"
    assert "opensesame" not in report + str(raised.value)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_examples_run(page):
    shutil.copytree(PROJECT / "examples", "examples")
    examples = re.findall(r"```python\n(.*?)```", (PROJECT / page).read_text(), re.DOTALL)
    assert examples
    subprocess.run([sys.executable, "-c", "\n".join(examples)], check=True)
