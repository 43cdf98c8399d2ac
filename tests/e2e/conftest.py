"""Fixtures for every end-to-end test. The tests drive the real program."""

import os
import subprocess
from pathlib import Path

import pytest

from projects import Project
from rigs import KEPT

pytest_plugins = ["binaries", "rigs.containers", "rigs.modules", "rigs.servers", "rigs.windows"]

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("FELLOE", ROOT / "build/release/felloe"))


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the tests marked `full`")


def pytest_configure(config):
    config.addinivalue_line("markers", "full: slow; runs only under `scripts/test --full`")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--full"):
        slow = [item for item in items if item.get_closest_marker("full")]
        config.hook.pytest_deselected(items=slow)
        items[:] = [item for item in items if not item.get_closest_marker("full")]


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


@pytest.fixture
def felloe(tmp_path):
    """felloe with an empty cache."""
    return Felloe(tmp_path / "cache")


@pytest.fixture
def warm():
    """felloe with the cache that all tests share, so that toolchains are installed once."""
    return Felloe(Path(os.environ.get("FELLOE_TEST_CACHE", KEPT / "cache")))


@pytest.fixture
def project(tmp_path, warm):
    """A small C project, in a folder whose name is awkward for shells."""
    return Project(tmp_path / "a project's földer", tmp_path / "out", warm)
