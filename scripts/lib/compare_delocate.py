"""Takes the bundled libraries out of real macOS wheels, and has felloe and delocate put them back.

Both must bundle the same files, give each binary the same libraries, and choose the same tag, or
both must refuse the wheel. A wheel that bundles nothing still has its links and its tag judged.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

from compare_audit import download

sys.path.append(str(Path(__file__).resolve().parents[2] / "tests/e2e"))

WHEELS = Path(__file__).with_name("macos_wheels.txt")
LINK = re.compile(rb"@loader_path/(?:[\w.]+/)*([\w.+-]+)\0")


@dataclass
class Result:
    """That of a refusal is empty."""

    tags: set[str] = field(default_factory=set)
    links: dict[str, set[str]] = field(default_factory=dict)


def take_apart(wheel: Path, libraries: Path, folder: Path) -> Path:
    """The links then name a folder that is gone, and the tools look in DYLD_LIBRARY_PATH."""
    from archives import record_hash, write_zip

    def to_outside(link: re.Match[bytes]) -> bytes:
        if not any(name.endswith(".dylibs/" + link[1].decode()) for name in archive.namelist()):
            return link[0]
        return (b"/gone/" + link[1]).ljust(len(link[0]), b"\0")

    members = {}
    with zipfile.ZipFile(wheel) as archive:
        for name in archive.namelist():
            if name.endswith(("/", "-info/RECORD")):
                continue
            data = LINK.sub(to_outside, archive.read(name))
            if Path(name).parent.name.endswith(".dylibs"):
                (libraries / Path(name).name).write_bytes(data)
            else:
                members[name] = data
    record = next(name for name in members if name.endswith(".dist-info/WHEEL"))[:-5] + "RECORD"
    rows = [f'"{name}",{record_hash(data)},{len(data)}\n' for name, data in members.items()]
    members[record] = "".join([*rows, f"{record},,\n"]).encode()
    write_zip(folder / wheel.name, members)
    return folder / wheel.name


def read_result(folder: Path) -> Result:
    from rigs.macos import load_commands, slices_of

    result = Result()
    for wheel in folder.glob("*.whl"):
        result.tags = set(wheel.stem.rpartition("-")[2].split("."))
        with zipfile.ZipFile(wheel) as archive:
            for name in archive.namelist():
                if slices_of(archive.read(name)):
                    commands = load_commands(archive.extract(name, folder / "files"))
                    result.links[name] = {path for kind, path in commands if kind != "LC_RPATH"}
    return result


def timed(command: list[str | Path], variables: dict[str, str]) -> float:
    began = time.monotonic()
    done = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
    if done.returncode:
        print(f"  {Path(command[0]).name}: {done.stderr.strip()[-300:]}")
    return time.monotonic() - began


def differences(ours: Result, theirs: Result) -> list[str]:
    # Beside a universal2 tag, felloe keeps those for single processors, and delocate drops them.
    tags = {tag for tag in ours.tags if tag.endswith("universal2")} or ours.tags
    found = [f"tags {ours.tags} and {theirs.tags}"] if tags != theirs.tags else []
    for name in sorted(ours.links.keys() | theirs.links.keys()):
        if differing := ours.links.get(name, {"absent"}) ^ theirs.links.get(name, {"absent"}):
            found.append(f"{name}: {sorted(differing)}")
    return found[:3]


def compare(line: str, downloads: Path, scratch: Path) -> tuple[bool, float, float]:
    from rigs.macos import apple_tools, badly_signed

    libraries, ours, theirs = scratch / "libraries", scratch / "ours", scratch / "theirs"
    libraries.mkdir()
    wheel = take_apart(download(line, downloads), libraries, scratch)
    path = f"{apple_tools()}:{os.environ['PATH']}"
    variables = {**os.environ, "PATH": path, "DYLD_LIBRARY_PATH": str(libraries)}
    variables["FELLOE_CACHE_DIR"] = str(scratch / "cache")
    our_time = timed([os.environ["FELLOE"], "repair", "-w", ours, wheel], variables)
    their_time = timed(["delocate-wheel", "-w", theirs, wheel], variables)
    result = read_result(ours)
    faults = differences(result, read_result(theirs))
    faults += [f"{name} is badly signed" for w in ours.glob("*.whl") for name in badly_signed(w)]
    verdict = f"the same {len(result.links)} binaries" if result.tags else "both refuse it"
    verdict = f"DIFFERENT: {'; '.join(faults)}" if faults else verdict
    print(f"{wheel.name}: {verdict}; {our_time:.2f} s against {their_time:.2f} s", flush=True)
    return not faults, our_time, their_time


def main(downloads: Path) -> int:
    rows = []
    for line in re.findall(r"^[^#\n]+", WHEELS.read_text(), re.MULTILINE):
        with tempfile.TemporaryDirectory() as scratch:
            rows.append(compare(line, downloads, Path(scratch)))
    agreed, ours, theirs = map(sum, zip(*rows, strict=True))
    print(f"{agreed} of {len(rows)} agree; {ours:.1f} s against {theirs:.1f} s (at least 10×)")
    return int(agreed != len(rows) or theirs < 10 * ours)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
