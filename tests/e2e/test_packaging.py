"""felloe installs as a wheel, and the program in it does its job from any folder."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from conftest import PROGRAM, ROOT
from rigs.indexes import install as install_from

# These tests compile in the checkout, and one of them copies it, so they run in turn.
pytestmark = [
    pytest.mark.full,
    pytest.mark.needs("ccache", "conda"),
    pytest.mark.xdist_group("packaging"),
]


@pytest.fixture
def run(tmp_path):
    """Runs a command with the main build's flags, so that ccache has every object."""
    cache = (PROGRAM.parent / "CMakeCache.txt").read_text()
    variables = {
        **os.environ,
        "CMAKE_ARGS": "-D" + re.search(r"^FELLOE_WERROR:.*", cache, re.MULTILINE)[0],
        "FELLOE_CACHE_DIR": str(tmp_path / "cache"),
    }

    def run(*command):
        done = subprocess.run(
            command, cwd=tmp_path, env=variables, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def install(run, folder: Path, requirement):
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/pip", "install", requirement)
    program = folder / "bin/felloe"
    assert run(program, "--version") == run(PROGRAM, "--version")
    assert "INTERP" not in run("readelf", "--program-headers", program)
    return program


def test_pip_installs_from_git(run, tmp_path):
    program = install(run, tmp_path / "venv", f"git+{ROOT.as_uri()}")
    assert "cp313-manylinux_2_28" in run(program, "plan", ROOT / "examples/demo")


@pytest.mark.needs("build")
def test_a_wheel_made_from_the_sdist_builds_the_demo(run, tmp_path):
    run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", ROOT)
    (wheel,) = (tmp_path / "dist").glob("felloe-*-py3-none-manylinux*.whl")
    program = install(run, tmp_path / "venv", wheel)
    run(program, "audit", wheel)
    run(program, "build", ROOT / "examples/demo", "--python", "3.12", "-o", "out")
    assert len(list(tmp_path.glob("out/flatyaml-1.0.0-cp312-cp312-*manylinux_2_28*.whl"))) == 1


def test_felloe_releases_itself(warm, tmp_path):
    warm("build", ROOT, "-o", tmp_path / "out")
    warm("publish", tmp_path / "out", "--index", tmp_path)
    program = install_from("pip", (tmp_path / "cpu").as_uri(), "felloe", tmp_path / "site")
    assert "felloe" in subprocess.check_output([program / "bin/felloe", "--version"], text=True)
    assert list(tmp_path.glob("out/symbols/buildid/*/source/**/main.cpp"))


def test_the_demo_script(run):
    run(ROOT / "scripts/demo", "--python", "3.12")
    assert list(ROOT.glob("build/demo/flatyaml-1.0.0-cp312-*.whl"))
