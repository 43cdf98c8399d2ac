"""Builds the wheel with Bazel, into dist/."""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

VERSION = "2.3.0"
BINARIES = ["_quad.so", "libquad_core.so", "libquad_kernels.so"]
HEADERS = """cc_library(
    name = "headers", hdrs = glob(["include/**/*.h"]), includes = ["include"],
    visibility = ["//visibility:public"],
)
"""


def run_bazel(scratch: Path) -> None:
    python = scratch / "python"
    shutil.copytree(sysconfig.get_path("include"), python / "include")
    (python / "WORKSPACE").touch()
    (python / "BUILD").write_text(HEADERS)

    options = ["-c", "opt", f"--override_repository=python={python}"]
    for name, option in (("CFLAGS", "conlyopt"), ("CXXFLAGS", "cxxopt"), ("LDFLAGS", "linkopt")):
        options += [f"--{option}={flag}" for flag in shlex.split(os.environ.get(name, ""))]
    subprocess.run(["bazel", "--batch", "build", *options, *BINARIES], check=True)


def pack(tree: Path) -> None:
    shutil.copytree("quad", tree / "quad")
    for name in BINARIES:
        shutil.copy(Path("bazel-bin", name), tree / "quad")
    python = "cp" + sysconfig.get_config_var("py_version_nodot")
    tag = f"{python}-{python}{sys.abiflags}-{sysconfig.get_platform().replace('-', '_')}"
    info = tree / f"quad-{VERSION}.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: quad\nVersion: {VERSION}\n")
    (info / "WHEEL").write_text(f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n")
    Path("dist").mkdir(exist_ok=True)
    subprocess.run([sys.executable, "-m", "wheel", "pack", "-d", "dist", tree], check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        run_bazel(Path(folder))
        pack(Path(folder, "wheel"))
