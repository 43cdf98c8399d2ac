"""felloe itself on Linux aarch64: cross-built, and run under qemu."""

import os
import sys
import zipfile

import pytest

from archives import make_wheel
from conftest import ROOT
from rigs import run
from rigs.arm import ARM_MACHINE

pytestmark = [
    pytest.mark.full,
    pytest.mark.needs("arm-compiler", "ccache", "cross-libcs", "namespaces", "qemu"),
    pytest.mark.timeout(3600),
    # They compile in the checkout, as the tests of packaging do.
    pytest.mark.xdist_group("packaging"),
]


@pytest.fixture(scope="module")
def programs():
    run(ROOT / "scripts/build-aarch64", "felloe", "unit_tests")
    return ROOT / "build/aarch64"


def test_the_unit_tests_pass(programs):
    assert "[  PASSED  ]" in run(*ARM_MACHINE, programs / "unit_tests", "--gtest_brief=1")


def test_a_repair_gives_the_same_wheel_and_its_program_runs(programs, felloe, tmp_path):
    (tmp_path / "answer.c").write_text("int answer(void) { return 42; }")
    (tmp_path / "main.c").write_text("int answer(void); int main(void) { return answer() - 42; }")
    compiler = "aarch64-linux-gnu-gcc"
    run(compiler, "-shared", "-fPIC", "answer.c", "-o", "libanswer.so", cwd=tmp_path)
    run(compiler, "main.c", "-L.", "-lanswer", "-o", "main", cwd=tmp_path)
    files = {"demo/main": (tmp_path / "main").read_bytes()}
    wheel = make_wheel(tmp_path, files, tag="py3-none-linux_aarch64")
    env = {"LD_LIBRARY_PATH": tmp_path, "FELLOE_CACHE_DIR": tmp_path / "arm-cache"}
    run(*ARM_MACHINE, programs / "felloe", "repair", "-w", tmp_path / "arm", wheel, env=env)
    felloe("repair", "-w", tmp_path / "intel", wheel, env={"LD_LIBRARY_PATH": tmp_path})
    [repaired] = tmp_path.glob("arm/*manylinux*_aarch64.whl")
    assert repaired.read_bytes() == (tmp_path / "intel" / repaired.name).read_bytes()

    (tmp_path / "libanswer.so").unlink()
    with zipfile.ZipFile(repaired) as archive:
        archive.extractall(tmp_path / "site")
    os.chmod(tmp_path / "site/demo/main", 0o755)
    run(*ARM_MACHINE, tmp_path / "site/demo/main")


@pytest.mark.needs("build")
def test_it_has_a_wheel(programs, felloe, tmp_path):
    run(sys.executable, "-m", "build", "--wheel", "-Carch=aarch64", "--outdir", tmp_path, ROOT)
    [wheel] = tmp_path.glob("felloe-*-py3-none-manylinux*_aarch64.whl")
    felloe("audit", wheel)
    target = ["--python-platform", "aarch64-manylinux_2_17", "--target", tmp_path / "site"]
    run("uv", "pip", "install", "--python", sys.executable, *target, wheel)
    assert (
        run(*ARM_MACHINE, tmp_path / "site/bin/felloe", "--version") == felloe("--version").stdout
    )
