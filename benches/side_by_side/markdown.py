"""Prints a table a row at a time, so that an interrupted run keeps what it measured."""


def header(title: str, numbers: list[str]) -> None:
    row(title, numbers)
    print("|---|" + "--:|" * len(numbers), flush=True)


def row(title: str, numbers: list[str]) -> None:
    print(f"| {' | '.join([title, *numbers])} |", flush=True)


def seconds(value: float, *, once: bool = False) -> str:
    return f"{value:.{3 if value < 1 else 2}f} s{' †' if once else ''}"
