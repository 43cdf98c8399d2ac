"""Runs in the environment of a test.

check_wheel.py runtime FILE           writes what the process runs on into FILE
check_wheel.py imports DISTRIBUTION   imports the packages and loads the extension modules
"""

import ctypes
import importlib
import importlib.machinery
import importlib.metadata
import json
import mmap
import os
import platform
import re
import sys
import traceback

# Many projects install these by mistake, and nobody imports them.
NOT_PACKAGES = {"test", "tests", "doc", "docs", "example", "examples", "benchmarks", "setup"}


def newest_cxx_version() -> str:
    try:
        ctypes.CDLL("libstdc++.so.6")
    except OSError:
        return ""
    with open("/proc/self/maps", encoding="utf-8", errors="surrogateescape") as maps:
        paths = [line.split(None, 5)[-1].rstrip("\n") for line in maps if "/libstdc++.so" in line]
    with open(paths[0], "rb") as library:
        versions = re.findall(rb"GLIBCXX_3\.4\.(\d+)\0", library.read())
    return f"3.4.{max(map(int, versions))}" if versions else ""


def glibc_version() -> str:
    try:
        return (os.confstr("CS_GNU_LIBC_VERSION") or "").partition(" ")[2]
    except (AttributeError, OSError, ValueError):
        return ""


def write_runtime(path: str) -> None:
    runtime = {
        "python": platform.python_version(),
        "machine": platform.machine(),
        "glibc": glibc_version(),
        "glibcxx": newest_cxx_version() if sys.platform == "linux" else "",
    }
    with open(path, "w", encoding="utf-8") as file:
        json.dump(runtime, file)


def is_extension(file: importlib.metadata.PackagePath) -> bool:
    name, dot, suffix = file.name.partition(".")
    if dot + suffix not in importlib.machinery.EXTENSION_SUFFIXES:
        return False
    if dot + suffix != ".so":
        return True
    with open(str(file.locate()), "rb") as binary:
        if not binary.read(1):
            return False
        with mmap.mmap(binary.fileno(), 0, access=mmap.ACCESS_READ) as content:
            starts = (b"PyInit_", b"PyModExport_")
            return any(content.find(start + name.encode() + b"\0") >= 0 for start in starts)


def modules_of(distribution: importlib.metadata.Distribution) -> list[str]:
    packages: set[tuple[str, ...]] = set()
    extensions: set[tuple[str, ...]] = set()
    for file in distribution.files or []:
        parts = (*file.parts[:-1], file.name.partition(".")[0])
        if not all(part.isidentifier() for part in parts):
            continue
        module = parts[:-1] if parts[-1] == "__init__" else parts
        if is_extension(file):
            extensions.add(module)
        elif file.suffix == ".py" and len(module) == 1 or file.name == "__init__.py":
            packages.add(module)
    # The outermost ones; under a namespace package they lie deeper than the top.
    outermost = [p for p in packages if not any(p[:n] in packages for n in range(1, len(p)))]
    wanted = [p for p in outermost if p and p[0] not in NOT_PACKAGES and p[0] != "__main__"]
    return [".".join(module) for module in sorted(wanted) + sorted(extensions)]


def import_all(distribution: importlib.metadata.Distribution) -> None:
    failed = []
    for name in modules_of(distribution):
        print("import", name, flush=True)
        try:
            importlib.import_module(name)
        except BaseException:
            traceback.print_exc()
            failed.append(name)
    if failed:
        sys.exit("cannot import " + ", ".join(failed))


if __name__ == "__main__":
    del sys.path[0]
    if sys.argv[1] == "runtime":
        write_runtime(sys.argv[2])
    else:
        import_all(importlib.metadata.distribution(sys.argv[2]))
