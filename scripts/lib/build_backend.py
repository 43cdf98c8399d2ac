"""The PEP 517 backend that packs the static program as a wheel.

It never changes the system: libraries that are missing are unpacked into its scratch folder.
"""

from __future__ import annotations

import base64
import hashlib
import io
import os
import platform
import re
import shlex
import subprocess
import tarfile
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
VERSION = re.findall(r"project\(felloe VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0]
STEM = f"felloe-{VERSION}"
LICENSES = ("LICENSE", "NOTICE")
SOURCES = (
    "CMakeLists.txt",
    "CMakePresets.json",
    "README.md",
    "cmake",
    "data",
    "pyproject.toml",
    "scripts",
    "src",
)


def metadata() -> bytes:
    fields = [
        "Metadata-Version: 2.4",
        "Name: felloe",
        f"Version: {VERSION}",
        "Summary: Builds, repairs, tests and releases native Python wheels",
        "License-Expression: Apache-2.0",
        *(f"License-File: {name}" for name in LICENSES),
        "Description-Content-Type: text/markdown",
    ]
    return "\n".join([*fields, "", ""]).encode() + (ROOT / "README.md").read_bytes()


def version_of(program: str) -> tuple[int, ...]:
    """Empty where it does not run, as PyPI's launchers do not inside an isolated build."""
    try:
        answer = subprocess.check_output([program, "--version"], stderr=subprocess.DEVNULL)
    except (OSError, subprocess.CalledProcessError):
        return ()
    return tuple(map(int, re.findall(rb"\d+", answer)[:2]))


def get_requires_for_build_wheel(config_settings: object = None) -> list[str]:
    """The machine's own CMake spells the flags as in build/, so that ccache serves both."""
    oldest = {"cmake": (3, 22), "ninja": (1, 10)}
    return [name for name, version in oldest.items() if version_of(name) < version]


def compile_program(arch: str) -> bytes:
    script, folder = ("build", "release") if arch == platform.machine() else (f"build-{arch}", arch)
    # Beside build/, the sources have the same relative paths, so ccache serves both.
    parent = ROOT if os.access(ROOT, os.W_OK) else None
    with tempfile.TemporaryDirectory(prefix="build-", dir=parent) as scratch:
        variables = {**os.environ, "FELLOE_BUILD_DIR": scratch, "FELLOE_NO_ROOT": "1"}
        command = ["bash", str(ROOT / "scripts" / script), "-DCMAKE_EXE_LINKER_FLAGS=-s"]
        command += shlex.split(os.environ.get("CMAKE_ARGS", ""))
        subprocess.run(command, env=variables, check=True)
        return Path(scratch, folder, "felloe").read_bytes()


def record_row(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
    return f"{name},sha256={digest},{len(content)}\n"


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, str] | None = None,
    metadata_directory: object = None,
) -> str:
    """The setting `arch=aarch64` cross-builds it."""
    arch = (config_settings or {}).get("arch", platform.machine())
    # The program needs no library at all; these are the oldest tags of every architecture.
    platforms = [f"{name}_{arch}" for name in ("manylinux2014", "manylinux_2_17")]
    info = f"{STEM}.dist-info"
    program = f"{STEM}.data/scripts/felloe"
    tags = "".join(f"Tag: py3-none-{name}\n" for name in platforms)
    members = {
        program: compile_program(arch),
        **{f"{info}/licenses/{name}": (ROOT / name).read_bytes() for name in LICENSES},
        f"{info}/METADATA": metadata(),
        f"{info}/WHEEL": (
            f"Wheel-Version: 1.0\nGenerator: felloe {VERSION}\nRoot-Is-Purelib: false\n{tags}"
        ).encode(),
    }
    rows = "".join(record_row(name, content) for name, content in members.items())
    members[f"{info}/RECORD"] = f"{rows}{info}/RECORD,,\n".encode()

    wheel = f"{STEM}-py3-none-{'.'.join(platforms)}.whl"
    with zipfile.ZipFile(Path(wheel_directory, wheel), "w") as archive:
        for name, content in members.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if name == program else 0o100644) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return wheel


def without_traces(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    return None if "__pycache__" in entry.name else entry


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    sdist = f"{STEM}.tar.gz"
    with tarfile.open(Path(sdist_directory, sdist), "w:gz") as archive:
        info = tarfile.TarInfo(f"{STEM}/PKG-INFO")
        info.size = len(metadata())
        archive.addfile(info, io.BytesIO(metadata()))
        for name in (*LICENSES, *SOURCES):
            archive.add(ROOT / name, f"{STEM}/{name}", filter=without_traces)
    return sdist
