"""The keywords of the jobs, and their values as the native module takes them. ``dq COMMAND --help`` explains each."""

import os
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, Literal, TypeAlias, TypedDict

Path: TypeAlias = str | os.PathLike[str]
Value: TypeAlias = bool | list[str] | list[tuple[str, str]]
Keywords: TypeAlias = list[tuple[str, Value]]


class TableOptions(TypedDict, total=False):
    where: str
    timezone: str
    types: Mapping[str, str]
    table: str
    query: str
    password_env: str
    sheet: str | int
    separator: str
    decimal: str
    header: bool | int | str
    encoding: str
    date_format: str
    null_values: Sequence[str]
    ragged: Literal["error", "quarantine", "pad"]
    footer: int
    comment: str
    quote: str
    escape: Literal["backslash", "none"]
    records: str
    threads: int
    memory_limit: str | int
    read_all: bool


class _KeptOptions(TableOptions, total=False):
    output: Path | Sequence[Path]
    repository: Path
    name: str
    at: str | date
    tags: Mapping[str, object]
    no_record: bool
    reuse: bool | Literal["required"]
    save_state: Path
    state: Path | Sequence[Path]
    new_rows: bool
    cache: Path


class CheckOptions(_KeptOptions, total=False):
    vars: Mapping[str, object]
    only: str | Sequence[str]
    dry_run: bool
    no_notify: bool
    fail_on: Literal["error", "warning", "skipped", "never"]
    examples: int
    why: bool
    failed_rows: Path
    valid_rows: Path
    keep_formulas: bool
    explain: bool


class _ProfilingOptions(TableOptions, total=False):
    columns: Sequence[str]
    histogram_threshold: int


class ProfileOptions(_ProfilingOptions, _KeptOptions, total=False):
    kll: bool
    kll_sketch_size: int
    kll_shrinking_factor: float
    kll_buckets: int


class SuggestOptions(_ProfilingOptions, total=False):
    output: Path
    force: bool
    holdout: float
    seed: int


class DiffOptions(_ProfilingOptions, total=False):
    output: Path | Sequence[Path]


def text(value: object) -> str:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, date):
        return value.isoformat()
    return str(value).lower() if isinstance(value, bool) else str(value)


def _value(given: Any) -> Value:
    if isinstance(given, bool):
        return given
    if isinstance(given, Mapping):
        return [(str(name), text(item)) for name, item in given.items()]
    if isinstance(given, (list, tuple, set, frozenset)):
        return [text(item) for item in given]
    return [text(given)]


def keywords(options: Mapping[str, Any]) -> Keywords:
    """A keyword that is None is left out, so that it keeps its default."""
    return [(keyword, _value(given)) for keyword, given in options.items() if given is not None]
