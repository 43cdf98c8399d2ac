"""Times `felloe repair` beside auditwheel on two cores, and prints the repair tables of
docs/performance.md. Each result but torch is installed and loaded.
Exits with 1 if a target is missed."""

import math
import os
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import workloads
from measure import Command, Cost, make_parser, median, print_head, print_row, run, use_two_cores

DATA_LIMIT = 256_000_000
LARGEST_GROWTH = 1.01
# In bytes, for the workloads with one large library. No step may keep all of it in memory.
LARGEST_RESIDENT = {"graft": 150e6, "fat": 150e6}
# By workload: the title of each row, whether the cache is kept, and the least speed-up.
TARGETS = {
    "small": [("small", False, 20)],
    "many": [("many", False, 25)],
    "graft": [("graft, empty cache", False, 5), ("graft, libraries seen before", True, 20)],
    "fat": [("fat", False, 12)],
    "torch": [("torch", False, 15)],
}
# torch takes NVIDIA's libraries from other wheels.
TORCH_FLAGS = [f"--exclude={name}" for name in ("libcu*", "libnv*", "libnccl*")]
# Each larger workload, the one that it repeats, and how often.
SCALED = {"many10": ("many", 10), "huge": ("huge1", 12)}
# Timing noise, and the page cache, which cannot hold all of the largest.
SCALING_SLACK = 1.5


@dataclass
class Result:
    cost: Cost
    resident: int
    size: int

    def cells(self) -> list[str]:
        return [f"{self.cost.wall:.3g} s", f"{self.resident / 1e6:.0f} MB"]


class Bench:
    def __init__(self, felloe: Path, work: Path, runs: int) -> None:
        self.program = felloe
        self.work = work
        self.runs = runs

    def repair(self, tool: Command, wheel: Path, runs: int, warm: bool = False) -> Result:
        def prepare() -> None:
            for name in ["out"] if warm else ["out", "cache"]:
                shutil.rmtree(self.work / name, ignore_errors=True)
            run(["cksum", wheel])  # brings it into the page cache

        watch: Command = ["time", "--format=%M", "--output", self.work / "resident"]
        flags = TORCH_FLAGS if wheel.name.startswith("torch") else []
        command: Command = [*tool, "repair", *flags, "-w", self.work / "out", wheel]
        cost = median([*watch, *command], 1, prepare)
        if runs > 1:  # `time` itself would take as long as felloe does on the smallest
            cost = median(command, runs, prepare)
        (output,) = (self.work / "out").iterdir()
        return Result(cost, 1024 * int((self.work / "resident").read_text()), output.stat().st_size)

    def auditwheel(self, wheel: Path) -> Result:
        return self.repair(
            ["auditwheel"], wheel, self.runs if wheel.name.startswith("small") else 1
        )

    def felloe(self, wheel: Path, warm: bool = False) -> Result:
        limited: Command = ["prlimit", f"--data={DATA_LIMIT}", self.program]
        name = wheel.name.split("-")[0]
        runs = {"small": 5 * self.runs, "huge": 1}.get(name, self.runs)
        result = self.repair(limited, wheel, runs, warm)
        if name == "torch":
            return result  # it loads only with gigabytes of its requirements
        site = self.work / "site"
        install = ["uv", "pip", "install", "--no-index", "--no-cache", "--python", sys.executable]
        run([*install, "--target", site, *(self.work / "out").iterdir()])
        alone = ["env", "--unset=LD_LIBRARY_PATH", f"PYTHONPATH={site}", sys.executable]
        run([*alone, "-c", f"import {name}; {name}.check()"])
        shutil.rmtree(site)
        os.sync()
        return result


def mark(text: str, holds: bool, missed: list[str]) -> str:
    if not holds:
        missed.append(text)
    return text if holds else f"**{text}: missed**"


def main() -> int:
    parser = make_parser(__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join([*TARGETS, *SCALED])}; or all")
    options = parser.parse_args()
    names = options.names or [*TARGETS, *SCALED]
    if unknown := set(names) - {*TARGETS, *SCALED}:
        parser.error(f"there is no workload {unknown.pop()}")
    bases = [SCALED[name][0] for name in names if name in SCALED]
    wheels = {name: workloads.make(options.inputs, name) for name in [*names, *bases]}
    missed: list[str] = []
    with tempfile.TemporaryDirectory() as folder:
        use_two_cores(options.inputs, Path(folder, "cache"))
        bench = Bench(options.felloe, Path(folder), options.runs)
        if compared := [name for name in TARGETS if name in names]:
            print_head(
                "Workload", "auditwheel", "Memory", "felloe", "Memory", "Faster (target)", "Size"
            )
        for name in compared:
            peer = bench.auditwheel(wheels[name])
            for title, warm, target in TARGETS[name]:
                own = bench.felloe(wheels[name], warm)
                lead, size = peer.cost.wall / own.cost.wall, own.size / peer.size
                speed = mark(f"{lead:.1f}× ({target}×)", lead >= target, missed)
                growth = mark(f"{size - 1:+.2%}", size <= LARGEST_GROWTH, missed)
                seconds, memory = own.cells()
                fits = own.resident <= LARGEST_RESIDENT.get(name, math.inf)
                memory = mark(memory, fits, missed)
                print_row(title, *peer.cells(), seconds, memory, speed, growth)

        if scaled := [name for name in SCALED if name in names]:
            print()
            print_head(
                "Workload", "Wheel", "felloe", "Memory", "Input", "Time", "CPU time", "Memory"
            )
        for name in scaled:
            base, times = SCALED[name]
            one, own = bench.felloe(wheels[base]), bench.felloe(wheels[name])
            factors = (
                own.cost.wall / one.cost.wall,
                own.cost.cpu / one.cost.cpu,
                own.resident / one.resident,
            )
            growths = [mark(f"{f:.1f}×", f <= SCALING_SLACK * times, missed) for f in factors]
            print_row(name, f"{own.size / 1e6:,.0f} MB", *own.cells(), f"{times}× {base}", *growths)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
