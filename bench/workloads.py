"""The wheels that the benchmarks repair and scan: `workloads.py DIR NAME...`.

They are zipped as a build backend zips them, with zlib at level 6. What they link to is in
DIR/outside. The large libraries are NVIDIA's, from CUDA_HOME or else from NVIDIA's wheels.
"""

import base64
import hashlib
import itertools
import os
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

TAG = "py3-none-linux_x86_64"
NVIDIA_WHEELS = {
    "cufft": "nvidia-cufft==12.0.0.61",
    "nvrtc": "nvidia-cuda-nvrtc==13.0.88",
    "cublasLt": "nvidia-cublas==13.1.0.3",
}
INIT = """from ctypes import CDLL
from glob import glob


def check():
    answers = {CDLL(path).answer() for path in glob(f"{__path__[0]}/ext*.so")}
    assert answers == {42}, answers
"""
Files = Iterator[tuple[str, Path]]


def toolkit_folder() -> Path:
    return Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "lib64")


def wheel_path(folder: Path, name: str) -> Path:
    return folder / f"{name}-1.0-{TAG}.whl"


def link(target: Path, source: str, *more: str | Path) -> Path:
    c_file = target.with_name("source.c")
    c_file.write_text(source)
    subprocess.run(["gcc", "-O1", "-fPIC", "-shared", c_file, *more, "-o", target], check=True)
    c_file.unlink()
    return target


class Maker:
    def __init__(self, outside: Path, scratch: Path) -> None:
        self.outside = outside
        self.scratch = scratch
        self.tiny = outside / "liboutside.so.1"
        if not self.tiny.exists():
            link(self.tiny, "int outside() { return 42; }", f"-Wl,-soname,{self.tiny.name}")

    def nvidia(self, name: str) -> Path:
        pattern = f"lib{name}.so.[0-9][0-9]"
        for found in [*toolkit_folder().glob(pattern), *self.outside.glob(pattern)]:
            return found
        download = ["download", "--quiet", "--no-deps", "--dest", str(self.scratch / name)]
        subprocess.run([sys.executable, "-m", "pip", *download, NVIDIA_WHEELS[name]], check=True)
        with zipfile.ZipFile(next((self.scratch / name).iterdir())) as wheel:
            (member,) = [Path(path) for path in wheel.namelist() if Path(path).match(pattern)]
            (self.scratch / member.name).write_bytes(wheel.read(str(member)))
        return (self.scratch / member.name).rename(self.outside / member.name)

    def extension(self, source: str = "") -> Path:
        source += "\nint outside(); int answer() { return outside(); }"
        return link(self.scratch / "ext.so", source, self.tiny)

    def small(self) -> Files:
        yield "ext.so", self.extension()

    def many(self, times: int = 1) -> Files:
        modules = Path(sysconfig.get_path("stdlib")).rglob("*.py")
        sources = itertools.cycle(sorted(m for m in modules if "site-packages" not in m.parts))
        for number in range(10_000 * times):
            yield f"part{number // 100}/module{number}.py", next(sources)
        for number in range(60 * times):
            yield f"ext{number}.so", self.extension(f"int number = {number};")

    def many10(self) -> Files:
        return self.many(10)

    def graft(self) -> Files:
        source = """int cufftGetVersion(), nvrtcVersion();
            int answer() { int v[3]; return 42 + cufftGetVersion(v) + nvrtcVersion(v + 1, v + 2); }"""
        libraries = self.nvidia("cufft"), self.nvidia("nvrtc")
        yield "ext.so", link(self.scratch / "ext.so", source, *libraries)

    def fat(self) -> Files:
        lines = [".pushsection .rodata", f'.incbin \\"{self.nvidia("cublasLt")}\\"', ".popsection"]
        yield "ext.so", self.extension('asm("' + "; ".join(lines) + '");')

    def huge1(self) -> Files:
        """A twelfth of `huge`, zipped in the same way."""
        return self.fat()

    def huge(self) -> Files:
        """Twelve libraries like that of `fat`, so that the archive itself passes 4 GB."""
        ((_, library),) = self.fat()
        for number in range(12):
            yield f"ext{number}.so", library


def write_wheel(path: Path, name: str, files: Files) -> None:
    info = f"{name}-1.0.dist-info"
    rows = []
    # Level 6 would take seven minutes for the largest.
    level = 1 if name.startswith("huge") else 6
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=level) as archive:

        def add(member: str, data: bytes) -> None:
            archive.writestr(member, data)
            digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
            rows.append(f"{member},sha256={digest},{len(data)}\n")

        add(f"{name}/__init__.py", INIT.encode())
        for member, content in files:
            add(f"{name}/{member}", content.read_bytes())
        add(f"{info}/METADATA", f"Metadata-Version: 2.4\nName: {name}\nVersion: 1.0\n".encode())
        add(f"{info}/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {TAG}\n".encode())
        archive.writestr(f"{info}/RECORD", "".join([*rows, f"{info}/RECORD,,\n"]))


def fetch_torch(folder: Path) -> Path:
    """PyPI's own wheel, with its CUDA code."""
    if not list(folder.glob("torch-*.whl")):
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--dest", folder]
        subprocess.run([*map(str, pip), "torch==2.11.0"], check=True)
    (wheel,) = folder.glob("torch-*.whl")
    return wheel


def make(folder: Path, name: str) -> Path:
    """The workload's wheel, which is written unless it is there."""
    if name == "torch":
        return fetch_torch(folder)
    wheel = wheel_path(folder, name)
    if not wheel.exists():
        print(f"writing {wheel}", file=sys.stderr)
        (folder / "outside").mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            files = getattr(Maker(folder / "outside", Path(scratch)), name)()
            write_wheel(Path(scratch, "wheel"), name, files)
            Path(scratch, "wheel").rename(wheel)
    return wheel


if __name__ == "__main__":
    for workload in sys.argv[2:]:
        print(make(Path(sys.argv[1]).resolve(), workload))
