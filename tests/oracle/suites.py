"""Random suites: each rule is a metric's query with a filter and groups round it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from draws import Draw, argument
from expected import GATES, METRICS, Query


@dataclass
class Rule:
    metric: str
    query: Query
    where: str = ""
    by: tuple[str, ...] = ()

    def __str__(self) -> str:
        query = self.query
        parts = [
            f"{self.metric}({query.arguments})" if query.arguments else self.metric,
            query.operator and f"{query.operator} {argument(query.bound)}",
            self.where and f"where {self.where}",
            f"by {', '.join(self.by)}" if self.by else "",
        ]
        return " ".join(filter(None, parts))


def rules(draw: Draw, metrics: list[str], groupings: list[tuple[str, ...]]) -> Iterator[Rule]:
    """The rules share a few filters and groupings, as real ones do, so that they share states and tallies."""
    filters = [draw.predicate() for _ in range(4)]
    groupings = [draw.choice(groupings) for _ in range(2)] + [("tag", "bool_1")]
    for name in metrics:
        query = METRICS[name](draw)
        where = draw.choice(filters) if "where" in query.scopes and draw.random() < 0.4 else ""
        by = draw.choice(groupings) if "by" in query.scopes and draw.random() < 0.2 else ()
        yield Rule(name, query, where, by)


@dataclass
class Suite:
    rules: list[Rule]
    data: dict[str, Any]
    datasets: dict[str, Any] = field(default_factory=dict)
    where: str = ""

    def to_json(self) -> str:
        """Only the gates set rows aside: the other rules are warnings."""
        checks: list[object] = [{"name": "oracle", "level": "warning", "constraints": list(map(str, self.rules))}]
        if any(rule.metric == "failed_row_share" for rule in self.rules):
            gates = [{"rule": f"compliance({gate}) >= 0", "quarantine": True} for gate in GATES]
            checks.append({"name": "gates", "constraints": gates})
        keys = {"data": self.data, "datasets": self.datasets, "where": self.where, "checks": checks}
        return json.dumps({key: value for key, value in keys.items() if value}, indent=1, ensure_ascii=False)
