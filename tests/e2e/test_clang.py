"""conda-forge's Clang for Linux. test_toolchain.py qualifies its C++ runtime and OpenMP."""

import json
import uuid

import pytest

from projects import CXX_ANSWER, expects, use_backend


def test_hardening_ccache_and_strict_flags(project):
    project.code(f"// {uuid.uuid4()}\n{CXX_ANSWER}", ".cpp")
    project.recipe(
        """
        matrix.compiler = ["clang"]
        build.hardening = true
        build.env = { CFLAGS = "-Werror -flto=thin", LDFLAGS = "-Werror -flto=thin" }
        """,
        expects(42),
    )
    project.build()
    tools = project.readelf("--string-dump=.comment")
    assert "clang version 21" in tools
    assert "LLD" in tools
    assert "PATH" not in project.readelf("--dynamic")
    sbom = json.loads(project.members()["demo-1.0.dist-info/sboms/felloe.cdx.json"])
    assert "clang" in [tool["name"] for tool in sbom["formulation"][0]["components"]]

    project.write("demo/more.py", "")
    project.build()
    assert project.jobs("compile")[0]["ccache"] == {"hits": 2, "misses": 0}

    project.build("--set", "build.cpu-level=x86-64-v2")
    assert "x86-64-v2" in project.readelf("--notes")


@pytest.mark.full
@pytest.mark.needs("qemu")
@pytest.mark.parametrize("backend", ["scikit-build-core", "meson-python"])
def test_cross_compiling(project, backend):
    use_backend(project, backend)
    project.recipe("environment.compiler = 'clang'\nbuild.hardening = true", expects(42))
    project.build("--platform", "manylinux_2_28_aarch64")
    assert "clang version" in project.readelf("--string-dump=.comment")
