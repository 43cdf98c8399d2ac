"""Runs as sitecustomize, and makes this machine's Python give a build the facts of the target's."""

from __future__ import annotations

import contextlib
import importlib
import importlib.machinery
import json
import os
import platform
import sys
import sysconfig
from typing import Any

with open(os.path.join(os.path.dirname(__file__), "target.json"), encoding="utf-8") as file:
    target = json.load(file)

# The processes that run a project's own build code.
BACKENDS = ("call_backend.py", "setup.py", "_in_process.py")
# These ask which system they run on when they are imported, and must get the true answer.
SYSTEM_MODULES = (
    "asyncio concurrent.futures.process ctypes.util multiprocessing.connection "
    "multiprocessing.pool shutil ssl subprocess tempfile urllib.request uuid"
)


def describe_python() -> None:
    """For whatever asks where the headers are, and how to name a module."""
    suffix = target["variables"]["EXT_SUFFIX"]
    # Imports go by a list of their own, so the build's tools still load.
    importlib.machinery.EXTENSION_SUFFIXES.insert(0, suffix)
    sysconfig.get_config_vars().update(target["variables"])
    own_paths = sysconfig.get_paths

    def get_paths(*arguments: Any, **options: Any) -> dict[str, str]:
        headers = target["variables"]["INCLUDEPY"]
        return {**own_paths(*arguments, **options), "include": headers, "platinclude": headers}

    sysconfig.get_paths = get_paths


def describe_machine() -> None:
    """For a setup.py that chooses flags and sources by the system and the processor.

    Other processes, such as a hook's pip, must go on taking what runs here.
    """
    for name in SYSTEM_MODULES.split():
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
    os.environ["_PYTHON_HOST_PLATFORM"] = target["platform"]
    own = os.uname()
    release = target["release"] or own.release
    uname = os.uname_result((target["system"], own.nodename, release, "", target["machine"]))
    os.uname = lambda: uname
    platform.uname = lambda: platform.uname_result(*uname)
    platform.processor = lambda: target["machine"]
    if target["macos"]:
        sys.platform = "darwin"
        platform.mac_ver = lambda *_: (target["macos"], ("", "", ""), target["machine"])


describe_python()
if os.path.basename(sys.argv[0]) in BACKENDS:
    describe_machine()
