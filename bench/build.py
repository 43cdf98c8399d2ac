"""Times `felloe build` on a C++ project with a large Python-free core, the HiGHS solver, against
`python -m build` and auditwheel. It prints the table of builds in docs/performance.md."""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import schedule

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "scripts/lib"))
import sdists  # noqa: E402

PYTHONS = ["3.11", "3.12", "3.13", "3.14"]
CORE = "highspy==1.7.2"
CHANGED_FILE = "core/src/lp_data/HighsLpUtils.cpp"
LARGEST_GROWTH, LEAST_LEAD = 1.15, 20
SIMULATED_CORES = 64
# What a cache hit of one of HiGHS's files takes, rounded up.
SECONDS_PER_HIT = 0.06
Command = Sequence[str | Path]


@dataclass
class Timing:
    wall: float
    cpu: float


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(what: str, commands: Sequence[Command], **variables: str) -> Timing:
    print(what, end=": ", file=sys.stderr, flush=True)
    wall, cpu = time.monotonic(), cpu_of_children()
    for command in commands:
        done = subprocess.run(
            command, env=os.environ | variables, capture_output=True, text=True, check=False
        )
        if done.returncode != 0:
            sys.exit(f"{done.stdout}{done.stderr}error: {command[0]} failed")
    timing = Timing(time.monotonic() - wall, cpu_of_children() - cpu)
    print(f"{timing.wall:.1f} s, {timing.cpu:.1f} s of CPU", file=sys.stderr)
    return timing


def make_project(work: Path) -> Path:
    project = work / "project"
    shutil.copytree(ROOT / "bench/highs", project)
    sdists.download(CORE, work, unpack_to=project / "core")
    # HiGHS's CMake files name its command-line program, which the sdist leaves out.
    (project / "core/app").mkdir()
    (project / "core/app/CMakeLists.txt").touch()
    return project


def time_felloe(
    program: Path, project: Path, work: Path
) -> tuple[dict[str, Timing], schedule.Recording]:
    cache = work / "cache"

    def build(what: str, source: Path, pythons: list[str], *more: str) -> Timing:
        command: Command = [program, "build", source, "-o", work / "out", *more]
        command = [*command, "--python", ",".join(pythons)]
        return timed(what, [command], FELLOE_CACHE_DIR=str(cache))

    def build_cold(what: str, pythons: list[str], *more: str) -> Timing:
        # With --rebuild, no Python would take another's objects.
        for area in ("ccache", "results"):
            shutil.rmtree(cache / area)
        return build(what, project, pythons, *more)

    build("installing the tools", ROOT / "examples/demo", PYTHONS)
    timings = {"one": build_cold("one Python", PYTHONS[:1], "--keep")}
    (made_files,) = cache.glob("work/*/made-files")
    run_record = work / "out/records/run.json"
    recording = schedule.read_recording(made_files.parent, run_record, SECONDS_PER_HIT)
    timings["four"] = build_cold("four Pythons", PYTHONS)
    timings["same"] = build("nothing changed", project, PYTHONS)
    with (project / CHANGED_FILE).open("a") as file:
        file.write("int highsAddedFunction(int value) { return value + 1; }\n")
    timings["changed"] = build("one line changed", project, PYTHONS)
    return timings, recording


def time_peers(project: Path, work: Path, pythons: list[str]) -> Timing:
    channel = os.environ.get("FELLOE_CONDA_CHANNEL", "conda-forge")
    create = ["micromamba", "create", "--yes", "--override-channels", "--channel", channel]
    installs: list[Command] = [
        [*create, "--prefix", work / python, f"python={python}", "pip", "python-build"]
        for python in pythons
    ]
    timed("installing the peers' Pythons", installs)
    commands: list[Command] = []
    for python in pythons:
        raw = work / f"raw-{python}"
        repair = 'exec auditwheel repair --wheel-dir "$1" "$1"/*.whl'
        commands.append([work / python / "bin/python", "-m", "build", "-w", "-o", raw, project])
        commands.append(["sh", "-c", repair, "sh", raw])
    return timed("build and auditwheel", commands)


def print_simulation(recording: schedule.Recording) -> None:
    print(f"\n| Four Pythons, cold, on {SIMULATED_CORES} simulated cores | Wall time |\n|---|---|")
    for title, shares_cores in (("fixed shares", False), ("the job server", True)):
        simulation = schedule.Simulation(recording, len(PYTHONS), SIMULATED_CORES, shares_cores)
        print(f"| with {title} | {simulation.seconds():.1f} s |")
    print(f"| the lower bound | {schedule.lower_bound(recording, SIMULATED_CORES):.1f} s |")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    program = os.environ.get("FELLOE", ROOT / "build/release/felloe")
    parser.add_argument("--felloe", type=Path, default=program)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        project = make_project(work)
        ours, recording = time_felloe(options.felloe.resolve(), project, work)
        peers = time_peers(project, work, PYTHONS)

    growth = ours["four"].wall / ours["one"].wall
    lead = peers.wall / ours["changed"].wall
    rows = [
        ("felloe, one Python, cold", ours["one"], ""),
        (
            "felloe, four Pythons, cold",
            ours["four"],
            f"{growth:.2f}× one Python (at most {LARGEST_GROWTH}×)",
        ),
        ("felloe, four Pythons, nothing changed", ours["same"], ""),
        (
            "felloe, four Pythons, one line changed",
            ours["changed"],
            f"{lead:.1f}× faster (at least {LEAST_LEAD}×)",
        ),
        ("`python -m build` and auditwheel, four Pythons", peers, ""),
    ]
    print("| Build | Wall time | CPU time | Result (target) |\n|---|---|---|---|")
    for name, timing, verdict in rows:
        print(f"| {name} | {timing.wall:.1f} s | {timing.cpu:.1f} s | {verdict} |")
    print_simulation(recording)
    return 0 if growth <= LARGEST_GROWTH and lead >= LEAST_LEAD else 1


if __name__ == "__main__":
    sys.exit(main())
