"""Takes the bundled DLLs out of real wheels, and has felloe and delvewheel put them back.

Each DLL gets a name without a hash, so both tools have to rename it and edit its importers.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from compare_audit import download

sys.path.append(str(Path(__file__).resolve().parents[2] / "tests/e2e"))

WHEELS = """
numpy==2.5.5 3.12 win_arm64
pyproj==3.8.0 3.12 win_amd64
psycopg-binary==3.3.11 3.12 win_amd64
shapely==2.2.0 3.12 win_amd64
pyzmq==27.3.0 3.12 win32
pyzmq==27.3.0 3.12 win_arm64
kiwisolver==1.5.1 3.12 win_amd64
"""
# The package may stop at a requirement that is not installed, but by then it has found its DLLs.
LOAD = """
import contextlib, ctypes, pathlib
for init in pathlib.Path().glob("*/__init__.py"):
    with contextlib.suppress(ImportError):
        __import__(init.parent.name)
for module in pathlib.Path().rglob("*.pyd"):
    ctypes.CDLL(str(module.absolute()))
"""
HASH = re.compile(r"-[0-9a-f]{32}(?=\.dll)", re.IGNORECASE)
PATCH = re.compile(rb"# start delvewheel patch.*# end delvewheel patch", re.DOTALL)


def take_apart(wheel: Path, dlls: Path, folder: Path) -> Path:
    from archives import record_hash

    def plain(data: bytes) -> bytes:
        for name in hashed:
            short = HASH.sub("", name).encode()
            data = data.replace(name.encode() + b"\0", short.ljust(len(name) + 1, b"\0"))
        return data

    members = {}
    with zipfile.ZipFile(wheel) as archive:
        hashed = [Path(name).name for name in archive.namelist() if HASH.search(name)]
        for name in archive.namelist():
            data = archive.read(name)
            data = plain(data) if data.startswith(b"MZ") else PATCH.sub(b"", data)
            if ".libs/" in name and name.lower().endswith(".dll"):
                (dlls / HASH.sub("", Path(name).name)).write_bytes(data)
            elif ".libs/" not in name and not name.endswith(("/", "/DELVEWHEEL", "-info/RECORD")):
                members[name] = data
    record = next(n for n in members if n.endswith(".dist-info/WHEEL"))[:-5] + "RECORD"
    rows = [f'"{name}",{record_hash(data)},{len(data)}\n' for name, data in members.items()]
    with zipfile.ZipFile(
        folder / wheel.name, "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as archive:
        for name, data in {**members, record: "".join([*rows, f"{record},,\n"]).encode()}.items():
            archive.writestr(name, data)
    return folder / wheel.name


def repair(tool: str, wheel: Path, dlls: Path, folder: Path) -> tuple[list[str], float]:
    """The DLLs in the repaired wheel, with "#" for a hash, or else the error."""
    began = time.monotonic()
    command = [tool, "repair", "--add-path", str(dlls), "-w", str(folder), str(wheel)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    seconds = time.monotonic() - began
    if done.returncode:
        return ["refused: " + done.stderr.strip().splitlines()[-1]], seconds
    with zipfile.ZipFile(folder / wheel.name) as archive:
        names = [HASH.sub("-#", name.lower()) for name in archive.namelist()]
    return sorted(name for name in names if name.endswith(".dll")), seconds


def compare(line: str, downloads: Path, scratch: Path) -> bool:
    from rigs.windows import Wine

    dlls = scratch / "dlls"
    dlls.mkdir()
    wheel = take_apart(download(line, downloads), dlls, scratch)
    ours, our_time = repair(os.environ["FELLOE"], wheel, dlls, scratch / "ours")
    theirs, their_time = repair("delvewheel", wheel, dlls, scratch / "theirs")
    verdict = f"the same {len(ours)} DLLs" if ours == theirs else f"DIFFERENT: {ours} and {theirs}"
    if ours == theirs and line.endswith("amd64"):
        done = Wine().python(LOAD, scratch / "ours" / wheel.name, site=scratch / "site")
        verdict += f", FAILS: {done.stderr}" if done.returncode else ", and its modules load"
    print(f"{wheel.name}: {verdict}; {our_time:.2f} s against {their_time:.2f} s", flush=True)
    return verdict.startswith("the same") and "FAILS" not in verdict


def main(downloads: Path) -> int:
    failures = 0
    for line in WHEELS.strip().splitlines():
        with tempfile.TemporaryDirectory() as scratch:
            failures += not compare(line, downloads, Path(scratch))
    return min(failures, 1)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
