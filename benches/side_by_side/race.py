"""Runs dq and the peers in turn on one job, and holds their answers against DuckDB's."""

import math
import sys
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from statistics import median

from .job import Job, Run, run_dq
from .peers import PEERS, with_duckdb

# An engine is not run again if its warm-up took this many times the best one's, unless it came second or was so
# short that start-up costs may explain it.
FAR_BEHIND, START_UP_SECONDS = 1.5, 0.5
# For floats. The peers get more room because DataFusion cuts the mean of a decimal to six places.
DQ_TOLERANCE, PEER_TOLERANCE = 1e-9, 1e-4


@dataclass(frozen=True, order=True)
class Time:
    seconds: float
    warm_up_only: bool = False


def race(dq: str, job: Job, peers: list[str], runs: int) -> tuple[float, dict[str, Time]]:
    """The median seconds of dq and of each peer."""
    first = run_dq(dq, job)
    engines = [(peer, prepare(job)) for peer in peers for prepare in PEERS[peer].engines]
    warm_ups = [(peer, engine, engine()) for peer, engine in engines]
    reference = next((run for peer, _, run in warm_ups if peer == "duckdb"), None) or with_duckdb(job)()
    _verify(job, "dq", first, reference, DQ_TOLERANCE)
    for peer, _, run in warm_ups:
        _verify(job, peer, run, reference, PEER_TOLERANCE)

    leaders = sorted(run.seconds for _, _, run in warm_ups)[:2]
    limit = max(FAR_BEHIND * leaders[0], leaders[-1], START_UP_SECONDS)
    contenders = [(peer, engine, list[float]()) for peer, engine, run in warm_ups if run.seconds <= limit]
    ours = []
    for _ in range(runs):
        timed = run_dq(dq, job)
        _verify(job, "dq", timed, reference, DQ_TOLERANCE)
        ours.append(timed.seconds)
        for _, engine, seconds in contenders:
            seconds.append(engine().seconds)

    times = [(peer, Time(median(seconds))) for peer, _, seconds in contenders]
    times += [(peer, Time(run.seconds, warm_up_only=True)) for peer, _, run in warm_ups if run.seconds > limit]
    return median(ours), {peer: min(time for name, time in times if name == peer) for peer in peers}


def _verify(job: Job, engine: str, run: Run, reference: Run, tolerance: float) -> None:
    differences = [
        f"{metric.rule}: {engine} gives {found}, DuckDB {expected}"
        for metric, found, expected in zip(job.metrics, run.answers, reference.answers, strict=True)
        if metric.exact and not _same(found, expected, tolerance)
    ]
    if differences:
        sys.exit("\n".join([f"answers differ on {job.data}", *differences]))


def _same(found: object, expected: object, tolerance: float) -> bool:
    if isinstance(expected, float) and isinstance(found, int | float | Decimal):
        return math.isclose(found, expected, rel_tol=tolerance)
    if isinstance(expected, date):
        return str(found) == expected.isoformat()
    return found == expected
