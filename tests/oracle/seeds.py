"""DQ_ORACLE_SEEDS is a count, such as `200`, or a range, such as `200-299`; `17-17` repeats one seed."""

import os


def seeds(default: int) -> range:
    first, _, last = os.environ.get("DQ_ORACLE_SEEDS", str(default)).partition("-")
    chosen = range(int(first), int(last) + 1) if last else range(int(first))
    assert chosen, "DQ_ORACLE_SEEDS names no seed"
    return chosen
