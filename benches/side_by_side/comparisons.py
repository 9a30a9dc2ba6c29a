"""The parts `workloads` and `files`: dq beside the peers."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from . import markdown, profile, suites, writers
from .job import Job
from .peers import PEERS
from .race import race
from .tables import Tables


@dataclass(frozen=True)
class Case:
    title: str
    job: Callable[[Tables], Job]
    # A program without which the table cannot be written.
    needs: str | None = None


def _rewritten(name: str, write: Callable[[Path, Path], None], exit_code: int = 0) -> Callable[[Tables], Job]:
    def job(tables: Tables) -> Job:
        data = tables.cached(name, lambda path: write(tables.tpch("lineitem"), path))
        return Job(data, suites.LINEITEM, exit_code=exit_code)

    return job


WORKLOADS = {
    "lineitem": Case(
        f"TPC-H `lineitem`, {len(suites.LINEITEM)} constraints", lambda t: Job(t.tpch("lineitem"), suites.LINEITEM)
    ),
    "flights": Case(f"New York flights, {len(suites.FLIGHTS)} constraints", lambda t: Job(t.flights(), suites.FLIGHTS)),
    "wide": Case("200 columns, 800 constraints", lambda t: Job(t.wide(200, 300_000), suites.wide(200))),
    "csv": Case("`lineitem` as CSV", lambda t: Job(t.tpch("lineitem", "csv"), suites.LINEITEM)),
    "keys": Case(
        "Four exact key metrics of `lineitem`, and a join to `orders`",
        lambda t: Job(t.tpch("lineitem"), suites.KEYS, {"orders": t.tpch("orders")}),
    ),
    "profile": Case("A profile of `lineitem`", lambda t: Job(t.tpch("lineitem"), profile.METRICS, command="profile")),
}

FILES = {
    "duckdb": Case("Written by DuckDB", _rewritten("by-duckdb.parquet", writers.by_duckdb)),
    "polars": Case("Written by Polars", _rewritten("by-polars.parquet", writers.by_polars)),
    "spark": Case("Written by Spark", _rewritten("by-spark", writers.by_spark), needs="java"),
    "zstd": Case("Compressed with zstd", lambda t: Job(t.tpch("lineitem", zstd=True), suites.LINEITEM)),
    "one-group": Case("One row group", _rewritten("one-group.parquet", writers.one_row_group)),
    "plain": Case("No dictionaries", _rewritten("plain.parquet", writers.no_dictionaries)),
    "failing": Case("A tenth of the rows fail", _rewritten("failing.parquet", writers.a_tenth_failing, exit_code=1)),
    "quoted": Case("CSV with every field quoted", _rewritten("quoted.csv", writers.quoted_csv)),
}


def report(cases: list[Case], tables: Tables, dq: str, peers: list[str], runs: int) -> None:
    # All is generated first, so that progress notes do not break up the table.
    jobs = [None if case.needs and not shutil.which(case.needs) else case.job(tables) for case in cases]
    markdown.header("Workload", ["dq", *(PEERS[peer].title for peer in peers), "Ratio to the fastest"])
    footnote = ""
    for case, job in zip(cases, jobs, strict=True):
        if job is None:
            markdown.row(case.title, [f"skipped: no {case.needs}", *[""] * (len(peers) + 1)])
            continue
        ours, theirs = race(dq, job, peers, runs)
        cells = [markdown.seconds(time.seconds, once=time.warm_up_only) for time in theirs.values()]
        markdown.row(case.title, [markdown.seconds(ours), *cells, f"{min(theirs.values()).seconds / ours:.2f}"])
        if any(time.warm_up_only for time in theirs.values()):
            footnote = " † Far behind in the warm-up, whose time this is."
    print(f"\nMedians of {runs}. Every exact answer agrees with DuckDB's.{footnote}")
