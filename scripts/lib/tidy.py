"""Runs clang-tidy on all cores, and remembers clean results by content, across checkouts.

Nearly all of its time goes into the standard headers, so files are checked several at a time. Only
a file that is checked alone can fail, so a clash between two files costs time and nothing else.
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tree_rules import INCLUDE

PROGRAM = "clang-tidy-14"
INCLUDE_FOLDERS = (Path("src"), Path("tests/unit"))
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "felloe-lint"
BATCH_SIZE = 16
# clang-format starts what a namespace declares in the first column.
DECLARED = re.compile(
    r"^(?!namespace|static_assert)\w[^(=\n]*?[ &*](\w+)(?: final|\(| =| ?\{|;| : )", re.MULTILINE
)
# Many files declare these without a clash: they are overloads, or run_tidy renames them.
REPEATABLE = {"from_json", "names_of", "registered", "to_json"}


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


def compile_flags(folder: Path) -> dict[Path, tuple[str, ...]]:
    """The flags for src/ and tests/, spelled the same in every checkout."""
    flags = {}
    for entry in json.loads((folder / "compile_commands.json").read_text()):
        source = Path(os.path.relpath(Path(entry["file"]).resolve()))
        if source.parts[0] in ("src", "tests"):
            words = shlex.split(entry["command"])
            flags[source] = tuple(
                w.replace(str(Path.cwd()), ".") for w in words[1 : words.index("-o")]
            )
    return flags


def sources_for(files: list[Path], sources: list[Path]) -> list[Path]:
    """The sources among `files`, and for each header that none of them reaches, one that does."""
    chosen = [source for source in sources if source in files]
    for header in files:
        if not any(header in with_headers(source) for source in chosen):
            chosen += [source for source in sources if header in with_headers(source)][:1]
    return chosen


@functools.cache
def declared(source: Path) -> set[str]:
    return set(DECLARED.findall(source.read_text())) - REPEATABLE


def batches_of(sources: list[Path], flags: dict[Path, tuple[str, ...]]) -> list[list[Path]]:
    def fits(source: Path, batch: list[Path]) -> bool:
        alike = flags[source] == flags[batch[0]] and len(batch) < BATCH_SIZE
        return alike and all(declared(source).isdisjoint(declared(other)) for other in batch)

    batches: list[list[Path]] = []
    for source in sorted(sources):
        if batch := next((batch for batch in batches if fits(source, batch)), None):
            batch.append(source)
        else:
            batches.append([source])
    return batches


def run_tidy(batch: list[Path], flags: tuple[str, ...]) -> subprocess.CompletedProcess[str]:
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as file:
        # Each command's file has a variable of this name.
        file.write("#define JOIN_(a, b) a##b\n#define JOINED_(a, b) JOIN_(a, b)\n")
        file.write("#define registered JOINED_(registered, __COUNTER__)\n")
        file.writelines(f'#include "{source.resolve()}"\n' for source in batch)
        file.flush()
        source = file.name if len(batch) > 1 else str(batch[0])
        command = [PROGRAM, "--quiet", "--config-file=.clang-tidy", source, "--", *flags]
        return subprocess.run(command, capture_output=True, text=True, check=False)


def check(files: list[Path], folder: Path) -> bool:
    flags = compile_flags(folder)
    version = subprocess.check_output([PROGRAM, "--version"]).split(b"Host CPU")[0]
    settings = version + Path(".clang-tidy").read_bytes()
    CACHE.mkdir(parents=True, exist_ok=True)

    @functools.cache
    def stamp(source: Path) -> Path:
        key = hashlib.sha256(settings + repr(flags[source]).encode())
        for file in with_headers(source):
            key.update(hashlib.sha256(file.read_bytes()).digest())
        return CACHE / key.hexdigest()

    def check_batch(batch: list[Path]) -> bool:
        done = run_tidy(batch, flags[batch[0]])
        if done.returncode == 0:
            for source in batch:
                stamp(source).touch()
            return True
        if len(batch) == 1:
            print(done.stdout or done.stderr, end="", flush=True)
            return False
        # A file that the messages name goes alone, and the rest try again without it.
        named = [source for source in batch if f"{source}:" in done.stdout]
        parts = [[source] for source in named or batch]
        parts.append([source for source in batch if [source] not in parts])
        results = [check_batch(part) for part in parts if part]
        return all(results)

    unknown = [source for source in sources_for(files, list(flags)) if not stamp(source).exists()]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return all(list(pool.map(check_batch, batches_of(unknown, flags))))
