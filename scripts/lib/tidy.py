"""Runs clang-tidy on all cores, and remembers clean results by content, across checkouts."""

import functools
import hashlib
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tree_rules import INCLUDE

PROGRAM = "clang-tidy-14"
INCLUDE_FOLDERS = (Path("src"), Path("tests/unit"))
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "felloe-lint"


@functools.cache
def includes(file: Path) -> list[Path]:
    names = INCLUDE.findall(file.read_text())
    places = (folder / name for name in names for folder in (file.parent, *INCLUDE_FOLDERS))
    return [place for place in places if place.is_file()]


def with_headers(source: Path) -> list[Path]:
    found = [source]
    for file in found:
        found.extend(header for header in includes(file) if header not in found)
    return found


def compile_commands(folder: Path) -> dict[Path, str]:
    """The commands for src/ and tests/, spelled the same in every checkout."""
    commands = {}
    for entry in json.loads((folder / "compile_commands.json").read_text()):
        source = Path(os.path.relpath(Path(entry["file"]).resolve()))
        if source.parts[0] in ("src", "tests"):
            commands[source] = entry["command"].replace(str(Path.cwd()), "")
    return commands


def sources_for(files: list[Path], sources: list[Path]) -> list[Path]:
    """The sources among `files`, and for each header that none of them reaches, one that does."""
    chosen = [source for source in sources if source in files]
    for header in files:
        if not any(header in with_headers(source) for source in chosen):
            chosen += [source for source in sources if header in with_headers(source)][:1]
    return chosen


def check(files: list[Path], folder: Path) -> bool:
    commands = compile_commands(folder)
    version = subprocess.check_output([PROGRAM, "--version"]).split(b"Host CPU")[0]
    settings = version + Path(".clang-tidy").read_bytes()
    CACHE.mkdir(parents=True, exist_ok=True)

    def check_one(source: Path) -> bool:
        key = hashlib.sha256(settings + commands[source].encode())
        for file in with_headers(source):
            key.update(hashlib.sha256(file.read_bytes()).digest())
        stamp = CACHE / key.hexdigest()
        if stamp.exists():
            return True
        command = [PROGRAM, "--quiet", f"-p={folder}", str(source)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode == 0:
            stamp.touch()
        else:
            print(done.stdout or done.stderr, end="", flush=True)
        return done.returncode == 0

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return all(list(pool.map(check_one, sources_for(files, list(commands)))))
