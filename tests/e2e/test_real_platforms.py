"""Real projects, from their sdists and the recipes of corpus/, for each further platform."""

import json
import sys

import pytest

from conftest import ROOT
from rigs import pythons, run
from rigs.debian import unpack_sources
from rigs.macos import assert_delocate_is_satisfied

pytestmark = [pytest.mark.full, pytest.mark.needs("unearth")]

VERSIONS = {"markupsafe": "3.0.4", "kiwisolver": "1.5.1", "pyyaml": "6.0.5"}
LIBYAML = "cd libyaml && cmake -B build --install-prefix {prefix} -DBUILD_SHARED_LIBS=ON "
LIBYAML += (
    "-DBUILD_TESTING=OFF -DCMAKE_POLICY_VERSION_MINIMUM=3.5 && cmake --build build -t install"
)


@pytest.fixture
def build(warm, tmp_path):
    """Gives the results and the wheels."""

    def build(name, python, platforms, *more, prepare=lambda folder: None, env=None):
        folder, out = tmp_path / name, tmp_path / "out"
        code = "import pathlib, sdists, sys; sdists.download(sys.argv[1], *map(pathlib.Path, sys.argv[2:]))"
        requirement = f"{name}=={VERSIONS[name]}"
        run(sys.executable, "-c", code, requirement, tmp_path, folder, cwd=ROOT / "scripts/lib")
        prepare(folder)
        choice = ["--python", python, "--platform", ",".join(platforms)]
        recipe = ROOT / f"corpus/{name}.toml"
        warm("build", folder, "--config", recipe, "-o", out, *choice, *more, env=env)
        builds = json.loads((out / "records/run.json").read_text())["builds"]
        return [each["result"] for each in builds], sorted(out.rglob("*.whl"))

    return build


@pytest.mark.needs("musl")
@pytest.mark.parametrize("name", VERSIONS)
def test_its_own_tests_pass_on_musl(build, tmp_path, name):
    def prepare(folder):
        if name == "pyyaml":
            unpack_sources("bookworm", ["libyaml"], folder)

    more = ["--set", f"dependencies.command={LIBYAML}"] if name == "pyyaml" else []
    with pythons.serving(tmp_path / "served", pythons.musl_python()) as env:
        env["FELLOE_SYSROOT_PATH"] = pythons.musl_root()
        results, _ = build(name, "3.13", ["musllinux_1_2_x86_64"], *more, prepare=prepare, env=env)
    assert results == ["passed"]


@pytest.mark.needs("delocate")
@pytest.mark.parametrize("name", VERSIONS)
def test_its_macos_wheels_satisfy_delocate(build, tmp_path, name):
    platforms = ["macosx_11_0_arm64", "macosx_10_13_x86_64", "macosx_10_13_universal2"]
    results, wheels = build(name, "3.13", platforms)
    assert (results, len(wheels)) == (["pending"] * 3, 3)
    for wheel in wheels:
        assert_delocate_is_satisfied(wheel, tmp_path / "judged")


@pytest.mark.needs("auditwheel")
@pytest.mark.parametrize(
    ("python", "platform"),
    [
        *(("3.13", f"musllinux_1_2_{arch}") for arch in pythons.FOREIGN),
        ("pypy3.11", "manylinux_2_28_aarch64"),
        ("pypy3.11", "manylinux_2_17_x86_64"),
    ],
)
@pytest.mark.needs("patchelf")
def test_auditwheel_grants_the_tag_of_a_wheel_that_cannot_run_here(
    build, tmp_path, python, platform
):
    name = "kiwisolver" if python.startswith("pypy") else "markupsafe"  # which is pure on PyPy
    with pythons.serving(tmp_path / "served", pythons.pypy()) as env:
        _, [wheel] = build(name, python, [platform], "--until", "scan", env=env)
    assert platform in wheel.name
    granted = json.loads(run("auditwheel", "show", "--json", wheel))["overall_tag"]
    assert granted[:4] == platform[:4]
    assert int(granted.split("_")[2]) <= int(platform.split("_")[2])
