"""Whatever happens to a run, nothing half-written is used or published, and the next one finishes."""

import contextlib
import os
import random
import signal
import subprocess
import time

import pytest

from archives import read_checked
from conftest import Felloe
from projects import expects
from rigs import run

pytestmark = pytest.mark.own_cache

RECIPE = """
    [matrix]
    platform = "linux"
    [environment]
    kind = "host"
    [build]
    ccache = false
    [dependencies]
    command = "mkdir {prefix}/include && echo '#define ANSWER 7' > {prefix}/include/seven.h"
"""


@pytest.fixture
def own(project):
    """A project with a cache of its own, which is quick to fill."""
    project.code("#include <seven.h>\nint answer(void) { return ANSWER; }")
    project.recipe(RECIPE, expects(7))
    return project


@pytest.fixture
def right(own, tmp_path):
    """What the wheel must hold, and how long an undisturbed first run takes."""
    start = time.monotonic()
    Felloe(tmp_path / "other cache")(*own.arguments(python=None))
    seconds, members = time.monotonic() - start, read_checked(own.wheel())
    own.clear_output()
    return members, seconds


def check_wheels(folder, members):
    for wheel in folder.rglob("*.whl"):
        if not any(part.startswith(".") for part in wheel.relative_to(folder).parts):
            assert read_checked(wheel) == members


def kill_after(seconds, felloe, *arguments):
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    command = [felloe.program, *arguments]
    with subprocess.Popen(command, env=felloe.environment(), start_new_session=True, **quiet) as it:
        try:
            it.wait(seconds)
        except subprocess.TimeoutExpired:
            os.killpg(it.pid, signal.SIGKILL)


@pytest.mark.parametrize("seed", range(2))
def test_kills_at_random_moments(own, right, tmp_path, seed):
    members, seconds = right
    moments = random.Random(seed)
    for _ in range(8):
        again = ["--rebuild"] * moments.randrange(2)
        kill_after(moments.uniform(0, seconds), own.felloe, *own.arguments(*again, python=None))
        check_wheels(own.out, members)
    own.build(python=None)
    assert read_checked(own.wheel()) == members

    index = tmp_path / "index"
    for _ in range(20):
        kill_after(moments.uniform(0, 0.03), own.felloe, "publish", own.out, "--index", index)
        check_wheels(index, members)
        for page in index.glob("*/demo/index.html"):
            assert own.wheel().name in page.read_text()
            assert (page.parent / own.wheel().name).exists()
    own.felloe("publish", own.out, "--index", index)
    assert read_checked(index / "cpu/demo" / own.wheel().name) == members


@pytest.mark.needs("conda")
@pytest.mark.parametrize("damage", ["flip", "cut", "empty", "remove"])
def test_damaged_cache_entries(own, right, damage):
    members, _ = right
    chance = random.Random(damage)
    own.recipe(RECIPE.replace("ccache = false", ""), expects(7))
    own.build(python=None)
    for share in (0.3, 1):
        for path in sorted(own.felloe.cache.rglob("*")):
            if not path.is_file() or path.is_symlink() or chance.random() > share:
                continue
            data = bytearray(path.read_bytes())
            path.unlink()
            if damage == "flip" and data:
                data[chance.randrange(len(data))] ^= 1
            if damage != "remove":
                path.write_bytes(
                    {"flip": data, "cut": data[: len(data) // 2], "empty": b""}[damage]
                )
        own.clear_output()
        own.build(python=None)
        assert read_checked(own.wheel()) == members


@pytest.mark.needs("conda")
@pytest.mark.full
def test_a_damaged_conda_package(project, felloe):
    """A prefix shares its files with the unpacked package, so both are damaged."""
    project.recipe(RECIPE.replace('kind = "host"', 'kind = "host"\npython = "conda"'), expects(42))
    project.build()
    (header,) = felloe.cache.glob("prefixes/*/include/python3.12/Python.h")
    size = header.stat().st_size
    header.write_text("#error damaged\n".ljust(size))
    project.build("--rebuild")
    assert "damaged" not in header.read_text()

    header.unlink()
    for path in felloe.cache.glob("downloads/conda-*/**/*.json"):
        path.write_text("{")
    project.build("--rebuild")
    assert header.exists()


def test_several_runs_on_one_cache(own, right, tmp_path):
    members, _ = right
    same = own.out
    runs = []
    for folder in (same, same, tmp_path / "another"):
        own.out = folder
        runs.append(own.start(python=None))
    while any(each.poll() is None for each in runs):
        own.felloe("cache", "prune", "--max-size", "0")
        time.sleep(0.3)
    for each in runs:
        assert each.wait() == 0, each.stdout.read()
        each.stdout.close()
    for own.out in (same, tmp_path / "another"):
        assert read_checked(own.wheel()) == members


@contextlib.contextmanager
def small_disk(folder):
    """Yields a function that runs felloe where `folder` is a disk with so many kilobytes free.
    The disk keeps its files from call to call."""
    folder.mkdir()
    script = 'mount -t tmpfs -o size=64m none "$0" && echo ready && read never'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"ready\n"
        enter = ["nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials"]

        def leaving(kilobytes, felloe, *arguments):
            used = int(run(*enter, "df", "--output=used", folder).split()[1])
            run(*enter, "mount", "-o", f"remount,size={max(used + kilobytes, 4)}k", "none", folder)
            return subprocess.run(
                [*enter, felloe.program, *arguments],
                env=felloe.environment(),
                capture_output=True,
                text=True,
                check=False,
            )

        yield leaving, type(folder)(f"/proc/{holder.pid}/root{folder}")


@pytest.mark.needs("namespaces")
@pytest.mark.parametrize("place", ["cache", "output"])
def test_a_full_disk(own, right, tmp_path, place):
    members, _ = right
    disk = tmp_path / "disk"
    if place == "cache":
        own.felloe = Felloe(disk / "cache")
    else:
        own.out = disk / "out"
    with small_disk(disk) as (leaving, seen):
        out = seen / "out" if place == "output" else own.out
        refusals = []
        for kilobytes in (0, 4, 8, 16, 32, 64, 128, 256, 512, 50_000):
            done = leaving(kilobytes, own.felloe, *own.arguments(python=None))
            assert done.returncode in (0, 1), done.stderr
            check_wheels(out, members)
            if done.returncode == 0:
                break
            refusals.append(done.stderr)
        assert done.returncode == 0, done.stderr
        assert "No space left on device" in refusals[0]
        (wheel,) = out.glob("*.whl")
        assert read_checked(wheel) == members
