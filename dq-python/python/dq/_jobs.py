"""The four jobs."""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from dq import _native
from dq._options import CheckOptions, DiffOptions, Path, ProfileOptions, SuggestOptions, keywords, text
from dq._results import Diff, Profile, Result
from dq._tables import Tables
from dq.errors import UsageError

if TYPE_CHECKING:
    from typing_extensions import Unpack


def run_check(
    tables: Tables,
    data: Any,
    suite: Path | Mapping[str, Any] | None,
    rules: str | Sequence[str] | None,
    datasets: Mapping[str, Any] | None,
    options: Mapping[str, Any],
) -> _native.Checked:
    # Either would otherwise fall back on a dq.yaml that happens to be here.
    if rules is not None and (suite is not None or not rules):
        raise UsageError("give either `suite`, or `rules` with at least one rule")
    if isinstance(data, (list, tuple)) and not data:
        raise UsageError("the list of locations is empty")
    suite_text = json.dumps(suite, default=text, indent=1, ensure_ascii=False) if isinstance(suite, Mapping) else None
    locations = tables.locations(data)
    named = [(str(name), location) for name, table in (datasets or {}).items() for location in tables.locations(table)]
    given = {**options, "suite": None if suite_text else suite, "rules": rules}
    return _native.check((locations, [*keywords(given), ("datasets", named)]), suite_text, tables)


def check(
    data: Any = None,
    suite: Path | Mapping[str, Any] | None = None,
    *,
    rules: str | Sequence[str] | None = None,
    datasets: Mapping[str, Any] | None = None,
    **options: Unpack[CheckOptions],
) -> Result:
    """Checks a table, as ``dq check`` does.

    Args:
        data: A location, a list of them, or a table in memory. Default: the suite's ``data``.
        suite: A suite's file, or its content as a mapping. Default: dq.yaml.
        rules: Rule lines, in place of a suite.
        datasets: Other tables that rules can name, each given as ``data`` is.
        **options: The command's flags, such as ``where``, ``vars`` or ``repository``.

    A failed check raises nothing until :meth:`Result.raise_for_status`.
    """
    return Result(run_check(Tables(), data, suite, rules, datasets, options))


def profile(data: Any = None, **options: Unpack[ProfileOptions]) -> Profile:
    """Describes each column of a table, as ``dq profile`` does."""
    tables = Tables()
    return Profile(_native.profile((tables.locations(data), keywords(options)), tables))


def suggest(data: Any, **options: Unpack[SuggestOptions]) -> str:
    """Gives a commented suite that the table passes, as ``dq suggest`` does. ``output`` also writes it."""
    tables = Tables()
    return _native.suggest((tables.locations(data), keywords(options)), tables)


def diff(old: Any, new: Any, **options: Unpack[DiffOptions]) -> Diff:
    """Compares two tables or profiles, as ``dq diff`` does."""
    tables, locations = Tables(), []
    with tempfile.TemporaryDirectory() as folder:
        for name, side in [("old.json", old), ("new.json", new)]:
            if isinstance(side, Profile):
                with open(path := os.path.join(folder, name), "w", encoding="utf-8") as file:
                    file.write(side.render("json"))
            locations += [path] if isinstance(side, Profile) else tables.locations(side)
        return Diff(_native.diff((locations, keywords(options)), tables))
