"""Reading a path with Spark, unless Spark would give other rows than the table has.

Files are listed through DataFrames, since Spark Connect has no other way to its file systems.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from urllib.parse import unquote

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from dq.errors import DataError

_STREAM_LOG = "_spark_metadata"

# For the folder of each kind of log: the files that show it, and why the table's own files mislead.
_LOGS = {
    "_delta_log": (["*.json"], "is a Delta table, whose files include deleted rows"),
    ".hoodie": (["hoodie.properties"], "is a Hudi table, whose files include deleted rows"),
    "metadata": (["*.metadata.json*", "version-hint.text"], "is an Iceberg table, whose files include deleted rows"),
}

_FORBIDDEN = re.compile("AccessDenied|AccessControlException|Permission denied")


def read_path(spark: SparkSession, path: str, is_alone: bool) -> DataFrame:
    """One file of a managed table may be read, if it `is_alone` as the table's location."""
    files = _files(spark, path)
    is_one_file = len(files) == 1 and files[0].rsplit("/", 1)[-1] == path.rsplit("/", 1)[-1]
    if files and not (is_one_file and is_alone):
        _refuse_managed(spark, path, files)
    kind = "orc" if path.lower().rstrip("/").endswith(".orc") else "parquet"
    frame = _read(spark, kind, [path])
    _refuse_left_out(files, {unquote(file) for file in frame.inputFiles()})
    _refuse_overridden(spark, kind, path, frame, files)
    return frame


def _read(spark: SparkSession, kind: str, paths: list[str], partitioned: bool = True) -> DataFrame:
    reader = spark.read.format(kind).options(
        mergeSchema=True, recursiveFileLookup=not partitioned, ignoreCorruptFiles=False, ignoreMissingFiles=False
    )
    return reader.load(paths[0] if len(paths) == 1 else paths)


def _files(spark: SparkSession, path: str) -> list[str]:
    """At any depth. None is opened."""
    return sorted(unquote(file) for file in _read(spark, "binaryFile", [path], partitioned=False).inputFiles())


def _escaped(path: str) -> str:
    return re.sub(r"([\\*?\[\]{},])", r"\\\1", path)


def _folders_above(file: str) -> Iterator[str]:
    """From the root of its file system down, each with a slash at its end."""
    root = re.match(r"[^/]*(//[^/]*)?", file)
    start = root.end() if root else 0
    return (file[: at + 1] for at in range(start, len(file)) if file[at] == "/")


def _refuse_managed(spark: SparkSession, path: str, files: list[str]) -> None:
    above = {tuple(_folders_above(file)) for file in files}
    shown_by = ",".join(f"{log}/{name}" for log, (names, _) in _LOGS.items() for name in names) + f",{_STREAM_LOG}"
    pattern = ""
    # There is one search for each depth, however many partitions the table has.
    for depth in range(max(map(len, above))):
        here = {folders[depth] for folders in above if depth < len(folders)}
        is_shared = len(here) == 1
        pattern = _escaped(min(here)) if is_shared else pattern + "*/"
        found = _search(spark, f"{pattern}{{{shown_by}}}", may_be_forbidden=is_shared)
        if found is None:
            continue
        for file in found:
            root, log, _ = file.rsplit("/", 2)
            if f"{root}/" in here and log in _LOGS:
                raise DataError(f"{root} {_LOGS[log][1]}; give its DataFrame, or its name in the catalogue")
        # Spark never lists what is in a stream's log, and only tells whether the log exists.
        for folder in sorted(here):
            if not _is_named(folder[:-1], path) and _search(spark, _escaped(folder) + _STREAM_LOG) is not None:
                raise DataError(
                    f"{folder} is the output of a stream, and Spark heeds its `{_STREAM_LOG}` "
                    "only for that very path; name the folder itself"
                )


def _search(spark: SparkSession, pattern: str, may_be_forbidden: bool = False) -> list[str] | None:
    """The files that `pattern` matches, or None if it matches nothing at all."""
    try:
        return _files(spark, pattern)
    except Exception as error:
        is_absent = isinstance(error, AnalysisException) and "PATH_NOT_FOUND" in str(error)
        # The right to list often ends at the table's own folder.
        if is_absent or (may_be_forbidden and _FORBIDDEN.search(str(error))):
            return None
        raise


def _is_named(folder: str, path: str) -> bool:
    """Whether `path`, which leads into `folder`, is that folder itself."""
    steps = [step for step in path.split(":", 1)[-1].split("/") if step not in ("", ".", "..")]
    return bool(steps) and folder.split("/")[-len(steps) :] == steps


def _keys(file: str) -> list[str]:
    """Those of the `key=value` folders that directly hold `file`."""
    keys = []
    for folder in reversed(file.split("/")[:-1]):
        if "=" not in folder:
            break
        keys.append(unquote(folder.split("=")[0]).lower())
    return keys


def _refuse_left_out(files: list[str], read: set[str]) -> None:
    """Spark skips plain folders within a table, and files that lie beside partitions."""
    deepest = max((len(_keys(file)) for file in files), default=0)
    for file in files:
        if file not in read or len(_keys(file)) < deepest:
            raise DataError(
                f"Spark would leave out {file}, since the files are not all at one level of folders; "
                "name each folder, or read them with the option recursiveFileLookup and give the DataFrame"
            )


def _refuse_overridden(spark: SparkSession, kind: str, path: str, frame: DataFrame, files: list[str]) -> None:
    """Spark takes a key from the folders even where a file stores another value for it."""
    keys = {key for file in files for key in _keys(file)} & {name.lower() for name in frame.columns}
    if not keys:
        return
    stored = _read(spark, kind, [path], partitioned=False)

    def values(table: DataFrame, name: str) -> DataFrame:
        column = F.col("`" + name.replace("`", "``") + "`").cast("string")
        return table.select(F.input_file_name().alias("file"), column.alias("value")).distinct()

    for name in (name for name in stored.columns if name.lower() in keys):
        differing = values(stored, name).subtract(values(frame, name)).select("file").distinct().collect()
        # A file that lacks the column differs too, but rightly takes its folder's value.
        paths = [_escaped(unquote(row.file)) for row in differing]
        if paths and name.lower() in map(str.lower, _read(spark, kind, paths, partitioned=False).columns):
            raise DataError(
                f"some files in {path} store another `{name}` than their folder's name, and Spark would hide that; "
                "read them with the option recursiveFileLookup, and give the DataFrame"
            )
