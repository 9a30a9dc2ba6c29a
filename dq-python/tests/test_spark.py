"""Spark gives what one machine does."""

import os
import re
import subprocess
import sys
from datetime import date, datetime, timezone
from decimal import Decimal
from pathlib import Path
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import LOOPBACK, PROJECT, spark_settings, values
from pyspark.sql import functions as F

import dq
import dq.spark

AT = "2024-04-01"
EXAMPLES = re.findall(r"^    (\w.*)$", (PROJECT / "docs/metrics.md").read_text(), re.MULTILINE)
QUERIES = ("custom_sql", "unexpected_rows")
RULES = [rule for rule in EXAMPLES if not rule.startswith(QUERIES)] + [
    "is_unique(customer_id) by country",
    "quantile(total, 0.9) where qty > 3 by status",
    "histogram(total, bins=4)",
    "histogram(email, max_values=3)",
    "referential_integrity(customer_id, customers.id) by country",
    "referential_integrity(customer_id, replica.customer_id) by country",
    "dataset_match(replica, id, compare=qty, target_where='length(status) = 4') where status != 'paid' by status",
    "row_count_match(replica) where status != 'paid' by status",
    "psi(status, replica.status) where country = 'DE' by country",
    "max(zip) <= '9999'",
    "max(qty) <= 50",
    "max(seen)",
    "count_distinct(tags, place, labels)",
]


def orders(seed, rows=3000):
    random = Random(seed)

    def column(make, kind=None):
        return pa.array([None if random.random() < 0.03 else make() for _ in range(rows)], kind)

    return pa.table(
        {
            "id": range(seed, rows + seed),
            "customer_id": column(lambda: random.randrange(900)),
            "status": column(lambda: random.choice(["new", "paid", "lost"])),
            "country": column(lambda: random.choice(["DE", "FR"])),
            "zip": column(lambda: str(random.randrange(9000, 20000))),
            "email": column(lambda: f"someone{random.randrange(4000)}@example.net"),
            "qty": column(lambda: random.randrange(60), pa.int32()),
            "total": column(lambda: random.gauss(100, 50)),
            "discount": column(lambda: Decimal(random.randrange(900)) / 100, pa.decimal128(9, 2)),
            "ordered": column(lambda: date(2024, 3, random.randint(1, 28))),
            "shipped": column(lambda: date(2024, 3, random.randint(1, 28))),
            "note": column(lambda: random.choice(["", "see https://example.net/a"])),
            "seen": column(lambda: datetime(2024, 3, 1, random.randrange(24), tzinfo=timezone.utc)),
            "tags": column(lambda: [random.randrange(3)]),
            "place": column(lambda: {"x": random.randrange(3)}),
            "labels": column(lambda: [("k", random.randrange(3))], pa.map_(pa.string(), pa.int64())),
        }
    )


@pytest.fixture(scope="module")
def tables(spark, tmp_path_factory):
    """Each as Arrow, and as a DataFrame."""
    customers = pa.table({"id": range(800), "joined": [date(2024, 3, 1 + n % 9) for n in range(800)]})
    local, folder = {"data": orders(0), "replica": orders(1), "customers": customers}, tmp_path_factory.mktemp("tables")
    for name, table in local.items():
        pq.write_table(table, folder / f"{name}.parquet")
    return local, {name: spark.read.parquet(str(folder / f"{name}.parquet")) for name in local}


def split(tables):
    return {"data": tables["data"], "datasets": {name: table for name, table in tables.items() if name != "data"}}


def assert_alike(got, wanted, tolerance):
    if isinstance(wanted, dict):
        for key in wanted.keys() - {"message", "examples"}:
            assert_alike(got[key], wanted[key], tolerance)
    elif isinstance(wanted, list):
        for one, other in zip(got, wanted, strict=True):
            assert_alike(one, other, tolerance)
    else:
        assert got == (
            pytest.approx(wanted, **tolerance)
            if isinstance(wanted, (int, float)) and not isinstance(wanted, bool)
            else wanted
        )


@pytest.mark.parametrize(("partitions", "key_partitions"), [(1, 1), (7, None), (64, 33)])
def test_every_metric_gives_the_local_result(tables, partitions, key_partitions):
    local, remote = tables
    # Twenty keys leave most of 64 partitions empty.
    remote = remote | {"data": remote["data"].repartition(partitions, F.col("id") % 20)}
    # A pass for the evidence of each rule on keys is slow, so one run has them.
    rules, examples = (RULES, 2) if partitions == 7 else ([rule for rule in RULES if "failed_row" not in rule], 0)
    expected = dq.check(**split(local), rules=rules, at=AT, examples=examples).to_dict()["checks"][0]["constraints"]
    found = dq.spark.check(
        **split(remote), rules=rules, at=AT, examples=examples, key_partitions=key_partitions
    ).to_dict()["checks"][0]["constraints"]
    assert len(expected) > 70 and all(constraint["status"] != "error" for constraint in expected)
    for got, wanted in zip(found, expected, strict=True):
        # Two sketches are each within 1% of the rank, which here is under 60 rows or 3% of a value.
        estimate = {"abs": 60} if wanted["metric"] == "kll_sketch" else {"rel": 0.03, "abs": 0.02}
        assert_alike(got, wanted, {"rel": 1e-9, "abs": 1e-12} if wanted["exact"] else estimate)
        assert len(got["examples"]) == len(wanted["examples"])
        assert not wanted["exact"] or got["message"] == wanted["message"]


def test_a_group_on_spark_equals_a_filter_on_its_key(tables):
    local, remote = tables
    whole_table = (*QUERIES, "column_count", "has_column", "has_schema", "schema_match", "failed_row_share")
    rules = [{"rule": rule} for rule in EXAMPLES if not rule.startswith(whole_table)]

    def results(check, tables, scope):
        # A filter leaves the other table whole, so the groups must too.
        constraints = [
            rule | scope | ({"same_group": False} if re.search("replica|customers", rule["rule"]) else {})
            for rule in rules
        ]
        suite = {"checks": [{"constraints": constraints}]}
        return check(**split(tables), suite=suite, at=AT, examples=0).to_dict()["checks"][0]["constraints"]

    grouped = results(dq.spark.check, remote | {"data": remote["data"].repartition(5)}, {"group_by": "country"})
    assert len(grouped) > 55
    for position, where in enumerate(["country is null", "country = 'DE'", "country = 'FR'"]):
        for result, alone in zip(grouped, results(dq.check, local, {"where": where}), strict=True):
            fields = ["value", "rows", "status"] if alone["exact"] else ["rows"]
            # Within a group `country` is a constant, or null.
            if alone["status"] != "skipped":
                assert_alike(
                    result["groups"][position], {key: alone[key] for key in fields}, {"rel": 1e-9, "abs": 1e-9}
                )


def test_failed_and_valid_rows_are_the_local_ones(tables):
    rules = [
        "is_unique(email)",
        "compliance(qty < 50)",
        "referential_integrity(customer_id, customers.id)",
        "dataset_match(replica, id, compare=status) > 0",
        "referential_integrity(customer_id, replica.customer_id) by status",
    ]
    local, remote = (
        job(**split(given), rules=rules, where="country = 'DE'")
        for job, given in zip([dq.check, dq.spark.check], tables, strict=True)
    )
    failed = {row["id"]: row["dq_failed_rules"] for row in local.failed_rows().to_pylist()}
    assert len(failed) > 500 and sorted(remote.failed_rows().select("id", "dq_failed_rules").collect()) == sorted(
        failed.items()
    )
    assert remote.valid_rows().drop("labels").exceptAll(tables[1]["data"].drop("labels")).count() == 0
    assert sorted(row.id for row in remote.valid_rows().collect()) == local.valid_rows()["id"].to_pylist()
    for constraint in remote.to_dict()["checks"][0]["constraints"]:
        assert all(constraint["rule"] in failed[example["values"]["id"]] for example in constraint["examples"])


def test_a_profile_is_the_local_one(tables):
    local, remote = dq.profile(tables[0]["data"]), dq.spark.profile(tables[1]["data"].repartition(7))
    keys = [
        "name",
        "data_type",
        "completeness",
        "min",
        "max",
        "mean",
        "stddev",
        "max_length",
        "histogram",
        "approx_count_distinct",
    ]
    got, wanted = (
        [{key: column.get(key) for key in keys} for column in profile.to_dict()["columns"]]
        for profile in [remote, local]
    )
    assert_alike(got, wanted, {"rel": 1e-9})


def test_an_empty_table_never_passes(spark):
    result = dq.spark.check(spark.range(0), rules=["size", "is_unique(id)", "quantile(id, 0.5) > 0"])
    assert (values(result), result.passed) == ([0, None, None], False)


def test_a_retried_task_counts_once(spark, tmp_path):
    def fail_once(batches):
        yield from batches
        if not (tmp_path / "failed").exists():
            (tmp_path / "failed").touch()
            raise OSError("a machine is lost")

    frame = spark.range(0, 100_000, numPartitions=3).mapInArrow(fail_once, "id long")
    assert values(dq.spark.check(frame, rules=["size", "uniqueness(id)"])) == [100_000, 1]
    assert (tmp_path / "failed").exists()


def test_what_cannot_be_distributed_is_a_clear_error(spark):
    frame = spark.sql("SELECT 1 AS `a.b`, make_interval(1) AS span, '2' AS text")
    result = dq.spark.check(
        frame,
        rules=["sum(`a.b`)", "sum(text)", "max(span)", "custom_sql('select 1')"],
        types={"text": "integer"},
    )
    assert values(result) == [1, 2, None, None]
    assert "`span` is of type interval" in repr(result) and "cannot be distributed" in repr(result)
    for options in [{"failed_rows": "bad.csv"}, {"save_state": "s"}, {"cache": "c"}]:
        with pytest.raises(dq.UsageError, match="cluster"):
            dq.spark.check(frame, rules=["size"], **options)
    with pytest.raises(dq.UsageError, match=r"dq\.spark\.check"):
        dq.check(frame, rules=["size"])
    with pytest.raises(dq.DataError, match="column `span` does not fit"):
        dq.spark.check(frame, rules=["sum(span)"], types={"span": "integer"})


def test_a_hive_table_is_named_and_its_other_partitions_are_not_read(spark):
    spark.sql("CREATE TABLE sales (n int) PARTITIONED BY (day date) STORED AS PARQUET")
    for day in [1, 2, 3]:
        spark.sql(f"INSERT INTO sales PARTITION (day = '2024-03-0{day}') VALUES ({day}), ({day})")
    for file in Path(spark.conf.get("spark.sql.warehouse.dir").removeprefix("file:")).glob(
        "sales/day=2024-03-03/part*"
    ):
        file.write_text("damaged")
    suite = {
        "data": "default.sales",
        "where": "day = ${var.day}",
        "repository": "h.db",
        "checks": [{"constraints": ["sum(n) < last(1)"]}],
    }
    results = [dq.spark.check(suite=suite, vars={"day": f"2024-03-0{day}"}) for day in [1, 2]]
    assert [(values(result), result.status) for result in results] == [([2], "success"), ([4], "failure")]
    with pytest.raises(dq.DataError, match="absent"):
        dq.spark.check("absent", rules=["size"])


def write_files(folder, files):
    for name, columns in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if columns is None:
            (folder / name).write_text("{}")
        else:
            pq.write_table(pa.table(columns), folder / name)


@pytest.mark.parametrize(
    ("log", "kind"),
    [("_delta_log/0.json", "Delta"), ("metadata/v1.metadata.json", "Iceberg"), (".hoodie/hoodie.properties", "Hudi")],
)
def test_a_path_into_a_managed_table_is_refused(spark, tmp_path, log, kind):
    table = tmp_path / "a lake" / "t"
    write_files(table, {"data/0.parquet": {"n": [1]}, "data/1.parquet": {"n": [2]}, log: None})
    for path in [table.parent, table, table / "data", table / "data/*.parquet"]:
        with pytest.raises(dq.DataError, match=kind):
            dq.spark.check(str(path), rules=["size"])
    files = [str(table / f"data/{n}.parquet") for n in range(2)]
    with pytest.raises(dq.DataError, match=kind):
        dq.spark.check(suite={"data": files, "checks": [{"constraints": ["size"]}]})
    assert values(dq.spark.check(files[1], rules=["sum(n)"])) == [2]


def test_only_the_committed_files_of_a_stream_are_read(spark, tmp_path):
    write_files(tmp_path, {"in/0.parquet": {"n": [1, 2]}})
    stream = spark.readStream.schema("n long").parquet(str(tmp_path / "in")).writeStream
    stream = stream.option("checkpointLocation", str(tmp_path / "checkpoint")).trigger(availableNow=True)
    stream.start(str(tmp_path / "out")).awaitTermination()
    write_files(tmp_path, {"out/part-uncommitted.parquet": {"n": [100]}})
    assert values(dq.spark.check(str(tmp_path / "out"), rules=["sum(n)"])) == [3]
    with pytest.raises(dq.DataError, match="_spark_metadata"):
        dq.spark.check(str(tmp_path / "out/*.parquet"), rules=["sum(n)"])


def test_a_folder_that_spark_would_misread_is_refused(spark, tmp_path):
    def total(name, files):
        write_files(tmp_path / name, files)
        return values(dq.spark.check(str(tmp_path / name), rules=["sum(k)"]))

    assert total("agrees", {"k=1/0.parquet": {"k": [1], "n": [0]}, "k=2/0.parquet": {"n": [0, 0]}}) == [5]
    for name, stored in [("differs", [2, 7]), ("null", [2, None])]:
        with pytest.raises(dq.DataError, match="`k`"):
            total(name, {"k=1/0.parquet": {"n": [0]}, "k=2/0.parquet": {"k": stored, "n": [0, 0]}})
    for name, folder in [("nested", "more"), ("beside", "p=1")]:
        with pytest.raises(dq.DataError, match="leave out"):
            total(name, {"0.parquet": {"k": [1]}, f"{folder}/1.parquet": {"k": [2]}})


def test_the_example_runs(spark, tmp_path):
    (example,) = re.findall(r"```python\n(.*?)```", (PROJECT / "docs/spark.md").read_text(), re.DOTALL)
    # Spark finds relative paths from where its JVM started.
    example = example.replace('"examples/', f'"{PROJECT}/examples/').replace('"valid"', f'"{tmp_path}/valid"')
    names = {"spark": spark}
    exec(example, names)  # noqa: S102
    assert names["result"].failed_rows().count() == 1
    assert spark.read.parquet(str(tmp_path / "valid")).count() == 11


def submit(folder, *arguments, **settings):
    flags = [f"--conf={key}={value}" for key, value in (spark_settings(folder) | settings).items()]
    command = [
        Path(sys.executable).parent / "spark-submit",
        "--master=local[1]",
        *flags,
        Path(dq.spark.__file__).parent / "submit.py",
        *arguments,
    ]
    return subprocess.run(
        command,
        env=os.environ | LOOPBACK | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
        check=False,
    )


def test_spark_submit_has_the_commands_exit_codes(tmp_path):
    pq.write_table(pa.table({"n": [1, -1]}), "t.parquet")
    (tmp_path / "dq.yaml").write_text("data: t.parquet\nchecks: [constraints: [is_positive(n)]]")
    done = submit(tmp_path, "--output", "r.xml")
    assert done.returncode == 1 and "1 of 2 rows fails" in done.stdout and (tmp_path / "r.xml").exists()
    assert submit(tmp_path, "--rule", "sise").returncode == 2


def test_executors_without_dq_say_how_to_ship_it(tmp_path):
    pq.write_table(pa.table({"n": [1]}), "t.parquet")
    (tmp_path / "python").write_text(
        f'#!/bin/sh\nPYTHONPATH={tmp_path}/hidden:$PYTHONPATH exec {sys.executable} "$@"\n'
    )
    (tmp_path / "python").chmod(0o755)
    (tmp_path / "hidden").mkdir()
    (tmp_path / "hidden/dq.py").write_text("raise ModuleNotFoundError('dq')")
    pythons = {"spark.pyspark.driver.python": sys.executable, "spark.pyspark.python": tmp_path / "python"}
    done = submit(tmp_path, "t.parquet", "--rule", "size > 0", **pythons)
    assert (
        done.returncode == 2 and "error: the table: dq is not installed on the executors" in done.stdout + done.stderr
    )
