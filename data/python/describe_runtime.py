"""describe_runtime.py FILE   writes what a test's Python runs on into FILE"""

import ctypes
import json
import os
import platform
import re
import sys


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


if __name__ == "__main__":
    write_runtime(sys.argv[1])
