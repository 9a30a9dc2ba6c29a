#!/usr/bin/env python3
"""Fills in the `spark` column of answers.tsv by asking Spark. Needs pyspark 4 and Java.

With `--new`, only the rows that have no answer yet are asked.
"""

import re
import sys
from pathlib import Path

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

HERE = Path(__file__).resolve().parent
BATCH = 40


def as_query(expression: str) -> str:
    """A query with the one column `v`. Braces mark the values that dq is also given as columns."""
    sql = re.sub(r"\{(.*?)\}", r"\1", expression)
    return f"select * from ({sql if sql.startswith('select ') else 'select ' + sql}) as answer(v)"


def as_text(spark: SparkSession, queries: list[str]) -> list[str]:
    """The answer to each query. A batch that fails is halved until the culprit is alone."""
    columns = ", ".join(f"(select cast(v as string) from ({query}))" for query in queries)
    try:
        row = spark.sql(f"select {columns}").collect()[0]
    except (PySparkException, Py4JJavaError):
        if len(queries) == 1:
            return ["error"]
        half = len(queries) // 2
        return as_text(spark, queries[:half]) + as_text(spark, queries[half:])
    return ["null" if value is None else f"[{value}]" for value in row]


def type_of(spark: SparkSession, query: str) -> str | None:
    """The type of the query's column, or None if Spark does not accept the query."""
    try:
        return spark.sql(query).schema[0].dataType.typeName()
    except PySparkException:
        return None


def main() -> None:
    spark = (
        SparkSession.builder.master("local[1]")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .config("spark.sql.ansi.enabled", "false")
        .config("spark.sql.session.timeZone", "Europe/Berlin")
        .config("spark.sql.shuffle.partitions", "1")
        .getOrCreate()
    )
    spark.sparkContext.setLogLevel("OFF")
    spark.sql((HERE / "table.sql").read_text()).createOrReplaceTempView("t")

    path = HERE / "answers.tsv"
    header, *rows = [(line.split("\t") + ["", "", ""])[:4] for line in path.read_text("utf-8").splitlines()]
    accepted = []
    for row in rows:
        if row[1] and "--new" in sys.argv:
            continue
        kind = type_of(spark, as_query(row[0]))
        if kind is None:
            row[1] = "error"
        else:
            accepted.append((row, kind))
    for start in range(0, len(accepted), BATCH):
        batch = accepted[start : start + BATCH]
        answers = as_text(spark, [as_query(row[0]) for row, _ in batch])
        for (row, kind), answer in zip(batch, answers, strict=True):
            row[1] = kind + answer if answer.startswith("[") else answer
    path.write_text("".join("\t".join(row).rstrip("\t") + "\n" for row in [header, *rows]), "utf-8")
    spark.stop()


if __name__ == "__main__":
    main()
