"""What the repair and scan benchmarks share: their options, and the timing of one command."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from workloads import toolkit_folder

ROOT = Path(__file__).resolve().parents[1]
Command = Sequence[str | Path]


@dataclass(order=True)
class Cost:
    wall: float
    cpu: float


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    program = os.environ.get("FELLOE", ROOT / "build/release/felloe")
    parser.add_argument("--felloe", type=Path, default=program)
    parser.add_argument(
        "--inputs",
        type=lambda text: Path(text).resolve(),
        default=ROOT / "build/bench",
        help="where the workloads are kept; those that are missing are written",
    )
    parser.add_argument("--runs", type=int, default=3, help="the median run counts")
    return parser


def use_two_cores(inputs: Path, cache: Path) -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    os.environ["LD_LIBRARY_PATH"] = f"{inputs / 'outside'}:{toolkit_folder()}"
    os.environ["FELLOE_CACHE_DIR"] = str(cache)


def run(command: Command) -> Cost:
    before, start = os.times(), time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    wall, after = time.perf_counter() - start, os.times()
    if done.returncode != 0:
        sys.exit(f"{done.stderr}error: {' '.join(map(str, command))} failed")
    return Cost(wall, sum(after[2:4]) - sum(before[2:4]))


def median(command: Command, runs: int, prepare: Callable[[], None] = lambda: None) -> Cost:
    costs = []
    for _ in range(runs):
        prepare()
        costs.append(run(command))
    return sorted(costs)[runs // 2]


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_head(*cells: str) -> None:
    print_row(*cells)
    print("|---" * len(cells) + "|")
