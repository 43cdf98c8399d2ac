"""Times the builds of small real projects, where felloe's own work is most of the wait. It prints
the second table of builds in docs/performance.md."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

from build import PYTHONS, ROOT, Command, Timing, timed

sys.path.insert(0, str(ROOT / "scripts/lib"))
import sdists

# A project's own settings for cibuildwheel may name many.
ONE_PLATFORM = ["--platform", "manylinux_2_28_x86_64"]
Row = tuple[str, str, bool]


class Bench:
    def __init__(self, program: Path, work: Path, cache: Path) -> None:
        self.program, self.work, self.cache = program, work, cache
        self.ccache = work / "ccache"
        self.options: list[str] = []

    def fetch(self, requirement: str, name: str) -> Path:
        sdists.download(requirement, self.work, unpack_to=self.work / name)
        return self.work / name

    def build(self, what: str, project: Path, pythons: list[str]) -> Timing:
        command: Command = [self.program, "build", project, "-o", self.work / "out"]
        command = [*command, "--python", ",".join(pythons), *ONE_PLATFORM, *self.options]
        return timed(what, [command], FELLOE_CACHE_DIR=str(self.cache), CCACHE_DIR=str(self.ccache))

    def build_cold(self, what: str, project: Path, pythons: list[str]) -> Timing:
        """The tools and the requirements are installed, and no compile is cached."""
        command: Command = [
            self.program,
            "lock",
            project,
            "--python",
            ",".join(pythons),
            *ONE_PLATFORM,
        ]
        timed("installing the tools", [command], FELLOE_CACHE_DIR=str(self.cache))
        shutil.rmtree(self.ccache, ignore_errors=True)
        for entry in [*self.cache.glob("ccache/cpp-*"), *self.cache.glob("ccache/check-*")]:
            entry.unlink()
        (project / "cold.txt").write_text(uuid.uuid4().hex)
        return self.build(what, project, pythons)

    def edit(self, what: str, project: Path, file: str, pythons: list[str]) -> Timing:
        with (project / file).open("a") as source:
            source.write(f"int added_{source.tell()}(void) {{ return 1; }}\n")
        return self.build(what, project, pythons)


def setuptools(bench: Bench) -> Row:
    cold = bench.build_cold("fastavro", bench.fetch("fastavro==1.12.1", "fastavro"), ["3.12"])
    busy = cold.cpu / cold.wall
    result = f"{cold.wall:.0f} s, {busy:.1f} cores busy (at least 1.6)"
    return "fastavro, cold, one Python", result, busy >= 1.6


def edit_soxr(bench: Bench, name: str) -> tuple[str, float]:
    project = bench.fetch("soxr==1.0.0", name)
    cold = bench.build_cold("soxr", project, PYTHONS).wall
    changed = statistics.median(
        bench.edit("one line changed", project, "libsoxr/src/data-io.c", PYTHONS).wall
        for _ in range(3)
    )
    return f"{changed:.1f} s against {cold:.1f} s: {cold / changed:.1f}× faster", cold / changed


def cmake(bench: Bench) -> Row:
    """Each wheel is still installed and loaded, but the project's own tests are left out."""
    without_tests = Bench(bench.program, bench.work, bench.cache)
    without_tests.options = ["--set", "test.command=", "--set", "test.extras=[]"]
    result, lead = edit_soxr(without_tests, "soxr")
    name = "soxr, one line changed, against its cold matrix of four"
    return name, f"{result} (at least 5×)", lead >= 5


def tested(bench: Bench) -> Row:
    return "The same with soxr's own tests", edit_soxr(bench, "tested")[0], True


def tree(bench: Bench) -> Row:
    costs = []
    for files in (0, 100_000):
        top = bench.work / f"repository-{files}"
        project = bench.fetch("markupsafe==3.0.4", f"{top.name}/package")
        for number in range(files):
            file = top / f"other/{number // 100}/{number}.txt"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"{number}\n" * 200)
        git = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.org"]
        for step in ("init -q", "config gc.auto 0", "add -A", "commit -qm All"):
            subprocess.run([*git, *step.split()], cwd=top, check=True)
        bench.build("the first build", project, ["3.12"])
        edit = "src/markupsafe/_speedups.c"
        what = f"one edit beside {files} files"
        costs.append(
            statistics.median(bench.edit(what, project, edit, ["3.12"]).cpu for _ in range(3))
        )
    growth = costs[1] / costs[0]
    result = f"{costs[1]:.1f} s of CPU against {costs[0]:.1f} s: {growth:.1f}× (at most 3×)"
    return "markupsafe, one edit beside 100,000 files, against none", result, growth <= 3


def small(bench: Bench) -> Row:
    """The sides take turns. The median leaves out a first run that fills uv's cache."""
    own_times, peer_times = [], []
    for number in range(9):
        # Each is a new project with a wheel of its own, so that no earlier result serves it.
        project = bench.fetch("markupsafe==3.0.4", f"small-{number}")
        with (project / "src/markupsafe/__init__.py").open("a") as file:
            file.write(f"# {uuid.uuid4()}\n")
        build: Command = ["uv", "build", "--wheel", "--python", sys.executable, project]
        repair: Command = [
            "sh",
            "-c",
            'auditwheel repair -w "$1/out" "$1"/dist/*.whl',
            "sh",
            project,
        ]
        own_times.append(bench.build_cold("markupsafe", project, ["3.12"]).wall)
        peer_times.append(timed("uv build and auditwheel", [build, repair]).wall)
    ours, theirs = statistics.median(own_times), statistics.median(peer_times)
    result = f"{ours:.2f} s against {theirs:.2f} s (no slower)"
    return "markupsafe, against `uv build` and auditwheel", result, ours <= theirs


def fresh(bench: Bench) -> Row:
    """A generated pipeline leaves out the tools, and the CI service saves the rest with tar."""
    project = bench.fetch("markupsafe==3.0.4", "fresh")
    runner = Bench(bench.program, bench.work / "runner", bench.work / "runner/cache")
    runner.ccache = runner.cache / "ccache/objects"
    first = runner.build("with nothing cached", project, PYTHONS)
    for area in ("prefixes", "downloads", "work", "runs"):
        shutil.rmtree(runner.cache / area)
    tar: Command = ["tar", "--posix", "-C", runner.work, "-f", bench.work / "cache.tar"]
    timed("saving", [[*tar, "-c", "cache"], ["rm", "-rf", runner.cache]])
    timed("restoring", [[*tar, "-x"]])
    second = runner.edit("restored", project, "src/markupsafe/_speedups.c", PYTHONS)
    result = (
        f"{first.wall:.0f} s with nothing cached, and {second.wall:.0f} s with a restored cache"
    )
    return "markupsafe, four Pythons, on a fresh CI machine", result, True


def main() -> int:
    workloads = {each.__name__: each for each in (setuptools, cmake, tested, tree, small, fresh)}
    parser = argparse.ArgumentParser(description=__doc__)
    program = os.environ.get("FELLOE", ROOT / "build/release/felloe")
    parser.add_argument("--felloe", type=Path, default=program)
    parser.add_argument("--cache", type=Path, help="a cache that has the tools already")
    parser.add_argument("--only", choices=workloads, action="append")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        cache = options.cache or Path(folder, "cache")
        bench = Bench(options.felloe.resolve(), Path(folder), cache)
        rows = [workloads[name](bench) for name in options.only or workloads]
    print("| Build | Result (target) |\n|---|---|")
    for name, result, _ in rows:
        print(f"| {name} | {result} |")
    return 0 if all(is_met for _, _, is_met in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
