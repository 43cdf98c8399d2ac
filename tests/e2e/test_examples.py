"""Every recipe under examples/ builds, and its wheels are what the recipe says."""

import json
import platform
import shutil
import zipfile
from pathlib import Path

import pytest

from conftest import ROOT
from rigs import run
from rigs.bazel import install_bazel

EXAMPLES = ROOT / "examples"
QUAD = EXAMPLES / "quad"
HOST_TAG = "manylinux_" + platform.libc_ver()[1].replace(".", "_")


@pytest.fixture
def felloe(warm):
    return warm


def build(felloe, name, output, *options, env=None):
    felloe(
        "build",
        QUAD,
        "--config",
        EXAMPLES / name / "felloe.toml",
        "-o",
        output,
        "--rebuild",
        *options,
        env=env,
    )
    return sorted(output.rglob("*.whl"))


def unpacked(wheel, folder):
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / wheel.parent.name / wheel.stem)
    return folder / wheel.parent.name / wheel.stem


def built_for(tree):
    """Imports the wheel with nothing of the build in the environment."""
    code = "import quad; print(round(quad.integrate([0, 0, 3], 0, 2), 9), *quad.built_for())"
    area, *facts = run("env", "-i", "/usr/bin/python3", "-c", code, cwd=tree).split()
    assert area == "8.0"
    return facts


def gpu_code(felloe, wheel):
    files = json.loads(felloe("audit", "--json", wheel).stdout)["gpu"]
    (code,) = [file for file in files if file["file"] == "quad/libquad_kernels.so"]
    return code["cuda"], [target["name"] for target in code["targets"]]


def jobs_of(output, step):
    jobs = json.loads((output / "records/run.json").read_text())["jobs"]
    return sum(job["step"] == step for job in jobs)


@pytest.fixture
def image_like_manylinux(containers, tmp_path):
    context = tmp_path / "base"
    context.mkdir()
    shutil.copy(shutil.which("micromamba"), context)
    create = "RUN micromamba create --yes --quiet --channel conda-forge --prefix"
    (context / "Dockerfile").write_text(
        f"FROM {containers.image}\n"
        "COPY micromamba /usr/bin/\n"
        f"{create} /opt/python/cp312-cp312 python=3.12 pip\n"
        f"{create} /opt/python/cp313-cp313 python=3.13 pip\n"
        f"{create} /opt/cmake cmake && ln -s /opt/cmake/bin/cmake /usr/bin/\n"
    )
    containers("build", "--tag", "localhost/felloe-pythons", context)
    return "localhost/felloe-pythons"


@pytest.mark.full
def test_framework(felloe, containers, image_like_manylinux, tmp_path):
    options = ["--platform", HOST_TAG]
    for name in ("BASE", "INSTALLER"):
        options += ["--set", f"environment.build-args.{name}={image_like_manylinux}"]
    output = tmp_path / "out"
    wheels = build(felloe, "framework", output, *options, env=containers.env)

    assert [wheel.name.split("-")[1:3] for wheel in wheels] == [
        [f"2.3.0+{cuda}", python] for cuda in ("cu129", "cu130") for python in ("cp312", "cp313")
    ]
    assert [gpu_code(felloe, wheel) for wheel in wheels] == [
        (cuda, ["sm_80", "sm_90"]) for cuda in ("12.9", "12.9", "13.0", "13.0")
    ]
    assert jobs_of(output, "dependencies") == 2


@pytest.mark.xdist_group("examples")  # It rebuilds what the manual's test of examples builds.
def test_runtime(felloe, tmp_path):
    output = tmp_path / "out"
    wheels = {w.name.split("-")[0]: w for w in build(felloe, "runtime", output)}
    assert set(wheels) == {"quad", "quad_gpu"}
    assert gpu_code(felloe, wheels["quad_gpu"]) == ("12.9", ["sm_80", "sm_90", "compute_90"])

    for wheel in wheels.values():
        tree = unpacked(wheel, tmp_path)
        assert len(list(tree.glob("*.libs/libgauss-*"))) == 1
        for library in tree.rglob("*.so*"):
            assert "BIND_NOW" in run("readelf", "--dynamic", library), library
        assert "__stack_chk_fail" in run(
            "readelf", "-W", "--dyn-syms", tree / "quad/libquad_core.so"
        )

    summary = felloe("report", output, "--markdown").stdout
    assert "| sm_80, sm_90, compute_90 |" in summary

    printed = [
        run(program, env={"LD_LIBRARY_PATH": program.parent})
        for program in output.rglob("quad_selftest")
    ]
    assert sorted(printed) == ["cpu: 8\n", "cuda12.9: 8\n"]


@pytest.mark.alone  # It checks that nothing new is left in /dev/shm.
@pytest.mark.full
def test_hpc(felloe, lmod, tmp_path):
    lmod.add("GCC/12", ["/usr/bin/gcc", "/usr/bin/g++"])
    lmod.add("Python/3", ["/usr/bin/python3"], depends=["GCC/12"])
    install_bazel(lmod.add("Bazel/6"))
    gauss = lmod.add_library("Gauss/1.0", "gauss", (QUAD / "third_party/gauss/gauss.c").read_text())

    repository = shutil.copytree(QUAD, tmp_path / "repository")
    git = ["git", "-C", repository, "-c", "user.name=t", "-c", "user.email=t@example.org"]
    for command in (
        "init",
        "add .",
        "commit -m release",
        "tag v2.3.0",
        "rm -r src",
        "commit -m later",
    ):
        run(*git, *command.split())

    scratch_before = set(Path("/dev/shm").iterdir())
    source = f"source.git={repository.as_uri()}"
    wheels = build(felloe, "hpc", tmp_path / "out", "--set", source, env=lmod.env)
    assert set(Path("/dev/shm").iterdir()) <= scratch_before

    assert [wheel.parent.name for wheel in wheels] == ["avx2", "sse3"]
    for wheel in wheels:
        assert wheel.match("quad_cpu-2.3.0+examplesite-*-linux_x86_64.whl")
        tree = unpacked(wheel, tmp_path)
        assert not list(tree.rglob("libgauss*"))
        assert f"{gauss}/lib" in run("readelf", "--dynamic", tree / "quad/libquad_core.so")
        assert built_for(tree) == ["cpu", wheel.parent.name]


@pytest.mark.needs("hipcc")
@pytest.mark.full
def test_rocm(felloe, tmp_path):
    python = ["--set", "environment.python=/usr/bin/python3"]
    (wheel,) = build(felloe, "rocm", tmp_path / "out", *python)
    assert wheel.name.startswith("quad-2.3.0+rocm5.2-")
    assert gpu_code(felloe, wheel) == (None, ["gfx90a"])
    tree = unpacked(wheel, tmp_path)
    for library in ("libamdhip64", "libhsa-runtime64", "libnuma", "libgauss"):
        assert list(tree.glob(f"quad.libs/{library}-*")), library
    assert "Requires-Dist: numpy<2" in next(tree.glob("*.dist-info/METADATA")).read_text()
    assert "acceleratorB5cxx11" in run(
        "readelf", "-W", "--dyn-syms", tree / "quad/libquad_kernels.so"
    )
    assert built_for(tree)[0] == "rocm"


def test_demo(felloe, tmp_path):
    felloe("build", EXAMPLES / "demo", "--python", "3.12", "--rebuild", "-o", tmp_path / "out")
    (wheel,) = (tmp_path / "out").glob("flatyaml-1.0.0-cp312-*manylinux_2_28*.whl")
    assert list(unpacked(wheel, tmp_path).glob("flatyaml.libs/libyaml-*"))
