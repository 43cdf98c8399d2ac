"""Replays the recorded compiles of one Python's build, to show how a matrix is scheduled on more
cores than the machine has. It models the scheduler's rules, and not memory, disks or caches."""

import json
import math
from dataclasses import dataclass, field
from pathlib import Path

TICK = 0.01
# As in src/jobs/resources.cpp and src/run/core_sharing.cpp.
MOST_SHARES = 4
SECONDS_UNTIL_IDLE = 0.2


@dataclass(frozen=True)
class Unit:
    number: int
    seconds: float
    needs_python: bool


@dataclass
class Recording:
    """The serial parts come before the first compile and after the last, in seconds."""

    before: float
    units: list[Unit]
    after: float
    later_steps: float
    hit: float


def read_recording(work_folder: Path, run_record: Path, hit: float) -> Recording:
    """`work_folder` is that of the run's compile job, and `hit` what ccache takes for a file."""
    made = map(json.loads, (work_folder / "made-files").read_text().splitlines())
    objects = [each for each in made if each["product"] == "object"]
    for each in objects:
        each["began"] = each["ended"] / 1e9 - each["seconds"]
    objects.sort(key=lambda each: each["began"])
    seconds = {job["step"]: job["seconds"] for job in json.loads(run_record.read_text())["jobs"]}
    before = objects[0]["began"] - (work_folder / "venv/pyvenv.cfg").stat().st_mtime
    compiling = max(each["ended"] for each in objects) / 1e9 - objects[0]["began"]
    return Recording(
        before,
        [Unit(n, each["seconds"], bool(each["python"])) for n, each in enumerate(objects)],
        after=seconds["compile"] - before - compiling,
        later_steps=seconds["finish"] + seconds["scan"] + seconds["test"],
        hit=hit,
    )


@dataclass
class Job:
    compiles_from: float
    limit: int
    waiting: list[Unit]
    running: dict[Unit, float] = field(default_factory=dict)  # with the time at which each ends
    ends: float = math.inf


class Simulation:
    def __init__(self, recording: Recording, pythons: int, cores: int, shares_cores: bool) -> None:
        self.recording, self.pythons, self.cores = recording, pythons, cores
        self.shares_cores = shares_cores
        self.now = self.last_busy = 0.0
        self.cached: set[Unit] = set()
        self.saw_full_api = False
        self.jobs = [self.new_job(cores)]

    def new_job(self, limit: int) -> Job:
        return Job(self.now + self.recording.before, limit, list(self.recording.units))

    def busy(self) -> int:
        return sum(len(job.running) for job in self.jobs)

    def start_later_pythons(self) -> None:
        is_idle = self.now > self.last_busy + SECONDS_UNTIL_IDLE
        if self.shares_cores and self.saw_full_api and is_idle:
            limit = min(self.cores, MOST_SHARES * math.ceil(self.cores / self.pythons))
        elif self.now >= self.jobs[0].ends:
            limit = max(1, self.cores // (self.pythons - 1))
        else:
            return
        self.jobs += [self.new_job(limit) for _ in range(self.pythons - 1)]

    def advance(self, job: Job) -> None:
        for unit in [unit for unit, end in job.running.items() if end <= self.now]:
            del job.running[unit]
            if not unit.needs_python:
                self.cached.add(unit)
        # A compile that another job is running waits for that one, and holds no core.
        for unit in job.waiting[: job.limit - len(job.running)]:
            is_claimed = not unit.needs_python and any(unit in each.running for each in self.jobs)
            if is_claimed or self.busy() >= self.cores:
                continue
            job.waiting.remove(unit)
            seconds = self.recording.hit if unit in self.cached else unit.seconds
            job.running[unit] = self.now + seconds
            self.saw_full_api = self.saw_full_api or unit.needs_python
        if not job.waiting and not job.running:
            job.ends = min(job.ends, self.now + self.recording.after)

    def seconds(self) -> float:
        while len(self.jobs) < self.pythons or any(math.isinf(job.ends) for job in self.jobs):
            for job in self.jobs:
                if self.now >= job.compiles_from:
                    self.advance(job)
            if self.busy() >= self.cores:
                self.last_busy = self.now
            if len(self.jobs) < self.pythons:
                self.start_later_pythons()
            self.now += TICK
        return max(job.ends for job in self.jobs) + self.recording.later_steps


def lower_bound(recording: Recording, cores: int) -> float:
    """No schedule beats the longest compile, or one Python's compiles spread evenly."""
    times = [unit.seconds for unit in recording.units]
    serial = recording.before + recording.after + recording.later_steps
    return serial + max(*times, sum(times) / cores)
