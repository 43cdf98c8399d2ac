"""Real outside components for the tests. What is slow to make is kept between runs."""

import contextlib
import fcntl
import hashlib
import json
import os
import shutil
import subprocess
from pathlib import Path

from rigs.components import require

KEPT = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "felloe-rigs"


def run(*command, env=None, **options):
    """The output of a command that must succeed. `env` is laid over this process's."""
    done = subprocess.run(
        list(map(str, command)),
        env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
        capture_output=True,
        text=True,
        check=False,
        **options,
    )
    assert done.returncode == 0, f"{command}: exit {done.returncode}\n{done.stdout}{done.stderr}"
    return done.stdout


@contextlib.contextmanager
def locked(name):
    KEPT.mkdir(parents=True, exist_ok=True)
    with (KEPT / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def kept_folder(name, make):
    """The folder that `make` filled, in this run or an earlier one. It gets a path to create."""
    folder = KEPT / name
    with locked(name):
        if not (folder / ".complete").exists():
            shutil.rmtree(folder, ignore_errors=True)
            make(folder)
            (folder / ".complete").touch()
    return folder


def conda_prefix(*specs):
    """A prefix with these conda-forge packages."""
    require("conda")
    name = specs[0].partition("=")[0] + "-" + hashlib.sha256(repr(specs).encode()).hexdigest()[:8]
    channel = os.environ.get("FELLOE_CONDA_CHANNEL", "conda-forge")
    create = ["micromamba", "create", "--yes", "--quiet", "--override-channels"]
    return kept_folder(
        name, lambda prefix: run(*create, "--channel", channel, "--prefix", prefix, *specs)
    )


def conda_package_files(*names):
    """The paths in each of these conda-forge packages, by its name. None of them is installed."""
    require("conda")
    packages = KEPT / "conda-packages"
    channel = os.environ.get("FELLOE_CONDA_CHANNEL", "conda-forge")
    create = ["micromamba", "create", "--yes", "--json", "--download-only", "--no-deps"]
    where = ["--override-channels", "--channel", channel, "--prefix", KEPT / "no-prefix"]
    with locked("conda-packages"):
        plan = json.loads(run(*create, *where, *names, env={"CONDA_PKGS_DIRS": packages}))
        listings = {path.parents[1].name: path for path in packages.rglob("info/paths.json")}
    files = {}
    for record in plan["actions"]["LINK"]:
        listing = json.loads(listings["{name}-{version}-{build}".format(**record)].read_text())
        files[record["name"]] = [entry["_path"] for entry in listing["paths"]]
    return files
