"""The command line."""

import argparse
import os
import platform
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from . import comparisons, scaling
from .peers import PEERS
from .tables import Tables

ROOT = Path(__file__).resolve().parents[2]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR") or ROOT / "target").resolve()
PARTS = {"workloads": list(comparisons.WORKLOADS), "files": list(comparisons.FILES), "scaling": list(scaling.STEPS)}
ENVIRONMENT = """environment:
  DQ: a binary to time, in place of a fresh release build
  PYTHON: an interpreter that has benches/side_by_side/requirements.txt, in place of a new environment"""


def _options() -> argparse.Namespace:
    parts = "\n".join(f"  {part}: {' '.join(rows)}" for part, rows in PARTS.items())
    parser = argparse.ArgumentParser(
        prog="benches/run",
        description="Times dq beside hand-written queries and prints Markdown tables. Exits with 1 if answers differ.",
        epilog=f"parts and their rows:\n{parts}\n\n{ENVIRONMENT}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("part", nargs="?", choices=PARTS, help="default: all three")
    parser.add_argument("rows", nargs="*", default=[], help="default: all of the part")
    parser.add_argument("--scale", type=float, default=1.0, help="1, the default, is six million rows")
    parser.add_argument("--runs", type=int, default=3, help="timed runs of each engine (default: 3)")
    parser.add_argument(
        "--peers", type=lambda names: names.split(","), default=",".join(PEERS), help="default: %(default)s"
    )
    parser.add_argument(
        "--data",
        type=Path,
        default=TARGET / "side-by-side" / "data",
        metavar="DIR",
        help="where generated tables are kept (default: %(default)s)",
    )
    options = parser.parse_intermixed_args()
    for names, known in (options.rows, PARTS.get(options.part, [])), (options.peers, list(PEERS)):
        if unknown := [name for name in names if name not in known]:
            parser.error(f"`{unknown[0]}` is not one of: {', '.join(known)}")
    if not (options.scale >= 0.001 and options.runs >= 1):
        parser.error("--scale must be at least 0.001, and --runs at least 1")
    return options


def _binary() -> str:
    if given := os.environ.get("DQ"):
        return shutil.which(given) or sys.exit(f"{given} is not a program; set DQ to a dq binary, or unset it")
    build = ["cargo", "build", "--release", "--locked", "--bin", "dq", "--target-dir", str(TARGET)]
    if not shutil.which("cargo") or subprocess.run(build, cwd=ROOT, check=False).returncode:
        sys.exit("cargo could not build dq; set DQ to time a binary that is already built")
    return str(TARGET / "release" / "dq")


def main() -> None:
    options, dq = _options(), _binary()
    tables = Tables(options.data.resolve(), options.scale)
    versions = [subprocess.check_output([dq, "--version"], text=True).strip()]
    versions += [f"{PEERS[peer].title} {version(peer)}" for peer in options.peers]
    print(f"{', '.join(versions)}; {os.cpu_count()} {platform.machine()} cores; scale {options.scale:g}.")

    for part in [options.part] if options.part else PARTS:
        print(f"\n## {part.capitalize()}\n", flush=True)
        rows = options.rows or PARTS[part]
        if part == "scaling":
            scaling.report([scaling.STEPS[row] for row in rows], tables, dq, options.runs)
        else:
            cases = comparisons.WORKLOADS if part == "workloads" else comparisons.FILES
            comparisons.report([cases[row] for row in rows], tables, dq, options.peers, options.runs)


if __name__ == "__main__":
    main()
