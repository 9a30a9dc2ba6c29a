"""What the jobs give."""

from __future__ import annotations

import html
import json
import warnings
from typing import TYPE_CHECKING, Any, Literal, cast

from dq import _native
from dq.errors import CheckFailed, OutputError

if TYPE_CHECKING:
    import pyarrow as pa


class _Viewed:
    def __init__(self, native: _native.Checked | _native.Page) -> None:
        self._viewed = native
        if native.unwritten:
            raise OutputError("\n".join(native.unwritten), self)

    def render(self, format: str = "terminal") -> str:
        """As the command's ``--format`` would print it."""
        return self._viewed.render(format)

    def to_dict(self) -> dict[str, Any]:
        """The command's JSON."""
        return cast("dict[str, Any]", json.loads(self.render("json")))

    def __repr__(self) -> str:
        return self.render().rstrip()

    def _repr_html_(self) -> str:
        # In a frame, the page's styles and the notebook's leave each other alone.
        style = "width:100%;height:36rem;border:0;resize:vertical"
        return f'<iframe title="dq" sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(self.render("html"))}"></iframe>'


class Verdict(_Viewed):
    """How a check ended."""

    def __init__(self, native: _native.Checked) -> None:
        self._native = native
        for problem in native.undelivered:
            warnings.warn(f"an alert was not sent: {problem}", RuntimeWarning, stacklevel=4)
        super().__init__(native)

    @property
    def status(self) -> Literal["success", "warning", "failure", "error"]:
        """``error`` means that a rule could not run."""
        return cast('Literal["success", "warning", "failure", "error"]', self._native.status)

    @property
    def passed(self) -> bool:
        """Whether the table is fit to use. ``fail_on`` can make this stricter, but ``"never"`` does not make it true."""
        return self.exit_code == 0 and self.status != "failure"

    @property
    def exit_code(self) -> int:
        """That of the command: 0, 1 or 2."""
        return self._native.exit_code

    @property
    def notes(self) -> list[str]:
        """What to know about the reading, such as rows that were skipped."""
        return self._native.notes

    @property
    def plan(self) -> str | None:
        """With ``explain=True``, what was read and computed."""
        return self._native.plan

    def raise_for_status(self) -> None:
        """Raises :class:`CheckFailed`, with the report as its message, unless the exit code is 0."""
        if self.exit_code != 0:
            raise CheckFailed(f"\n{self!r}", self)

    def __bool__(self) -> bool:
        """:attr:`passed`, so that ``assert dq.check(…)`` can fail."""
        return self.passed


class Result(Verdict):
    """The result of :func:`dq.check`. Its rows are read again when they are asked for, and need pyarrow."""

    def failed_rows(self) -> pa.Table:
        """The rows that a failed rule quarantines, with ``dq_failed_rules``, ``dq_file`` and ``dq_row``."""
        return self._native.rows(valid=False)

    def valid_rows(self) -> pa.Table:
        """All the other rows. It raises while a rule about the whole table fails, or one could not run."""
        return self._native.rows(valid=True)


class Profile(_Viewed):
    """The result of :func:`dq.profile`. :func:`dq.diff` takes it in place of a table."""


class Diff(_Viewed):
    """The result of :func:`dq.diff`."""

    @property
    def has_drift(self) -> bool:
        """Whether any difference is more than minor."""
        return bool(self.to_dict()["drift"])
