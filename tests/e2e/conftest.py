"""Fixtures for every end-to-end test. The tests drive the real program."""

import os
import secrets
import subprocess
from pathlib import Path

import pytest

from projects import Project
from rigs import KEPT
from rigs.components import require

pytest_plugins = [
    "binaries",
    "needs",
    "rigs.containers",
    "rigs.modules",
    "rigs.servers",
    "rigs.registry",  # after the plugin that it imports
    "rigs.windows",
]

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("FELLOE", ROOT / "build/release/felloe"))


class Felloe:
    """Runs felloe with its cache in `cache`. `code=None` accepts any exit code."""

    def __init__(self, cache):
        self.program = PROGRAM
        self.cache = cache

    def environment(self, env=None):
        """`env` is laid over the test's own; a value of None unsets the variable."""
        merged = {**os.environ, "FELLOE_CACHE_DIR": self.cache, **(env or {})}
        return {name: str(value) for name, value in merged.items() if value is not None}

    def __call__(self, *arguments, code=0, env=None, **options):
        done = subprocess.run(
            [self.program, *map(str, arguments)],
            env=self.environment(env),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
            **options,
        )
        assert code in (None, done.returncode), (
            f"exit {done.returncode}\n{done.stdout}{done.stderr}"
        )
        return done


def warm_felloe():
    """felloe with the cache that all tests share, so that toolchains are installed once."""
    require("conda")
    return Felloe(Path(os.environ.get("FELLOE_TEST_CACHE", KEPT / "cache")))


@pytest.fixture
def tmp_path(tmp_path):
    """The shared cache outlives a run and remembers a project by its path, and pytest's numbered
    paths come again once the temporary folder has been emptied."""
    unique = tmp_path / secrets.token_hex(3)
    unique.mkdir()
    return unique


@pytest.fixture
def felloe(tmp_path):
    """felloe with an empty cache."""
    return Felloe(tmp_path / "cache")


@pytest.fixture
def warm():
    return warm_felloe()


@pytest.fixture
def project(tmp_path, request):
    """A small C project, in a folder whose name is awkward for shells."""
    felloe = request.getfixturevalue(
        "felloe" if request.node.get_closest_marker("own_cache") else "warm"
    )
    return Project(tmp_path / "a project's földer", tmp_path / "out", felloe)
