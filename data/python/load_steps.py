"""One process of the load check; load_check.py starts it.

load_steps.py FOLDER   takes the steps of FOLDER/request, and adds a line to FOLDER/outcomes for each

It imports little itself, so that it loads no library that the wheel might lean on.
"""

from __future__ import annotations

import contextlib
import faulthandler
import importlib
import importlib.machinery
import json
import math
import os
import signal
import sys
from typing import TYPE_CHECKING, Any, Callable

if TYPE_CHECKING:
    Table = dict[str, Any]


def has_gil() -> bool:
    return bool(getattr(sys, "_is_gil_enabled", lambda: True)())


def float_mode(least: float = sys.float_info.min, one: float = 1.0) -> tuple[bool, ...]:
    """Whether subnormal numbers are flushed to zero, and which way results are rounded."""
    return (least / 2 * 2 == least, one + least == one, one - least == one, -one - least == -one)


class Watcher:
    """Notes which files turn the GIL on or change the floating-point mode as they load."""

    def __init__(self) -> None:
        self.enable_gil: list[str] = []
        self.change_float_mode: list[str] = []
        self.loaded: set[str] = set()
        self.reported: set[str] = set()
        self.mode = float_mode()
        loader: Any = importlib.machinery.ExtensionFileLoader
        loader.create_module = self.watching(loader.create_module, completes=False)
        loader.exec_module = self.watching(loader.exec_module, completes=True)

    def watching(
        self, method: Callable[[Any, Any], Any], completes: bool
    ) -> Callable[[Any, Any], Any]:
        def watched(loader: Any, argument: Any) -> Any:
            had_gil, culprits = has_gil(), len(self.enable_gil)
            result = method(loader, argument)
            path = os.path.realpath(loader.path)
            if completes:
                self.loaded.add(path)
            # A module that this one imports has been blamed already.
            if has_gil() and not had_gil and len(self.enable_gil) == culprits:
                self.enable_gil.append(path)
            self.check_float_mode(path)
            return result

        return watched

    def check_float_mode(self, path: str) -> None:
        if float_mode() != self.mode:
            self.mode = float_mode()
            self.change_float_mode.append(path)


def load_library(path: str, mode: int = 0) -> Any:
    """ctypes binds every symbol at once."""
    return importlib.import_module("ctypes").CDLL(path, mode)


def can_load(name: str) -> bool:
    try:
        load_library(name)
    except OSError:
        return False
    return True


def link_program(path: str) -> str:
    """Has the loader of this very process link the program, as `ldd -r` does, and not run it."""
    if sys.platform != "linux":
        return "skipped"
    with open("/proc/self/maps", encoding="utf-8", errors="surrogateescape") as maps:
        files = dict.fromkeys(line.split(None, 5)[-1].rstrip("\n") for line in maps)
    libraries = [file for file in files if ".so" in os.path.basename(file)]
    loaders = [file for file in libraries if os.path.basename(file).startswith(("ld-", "ld64"))]
    folders = [*map(os.path.dirname, libraries), os.path.join(sys.base_prefix, "lib")]
    folders += filter(None, [os.environ.get("LD_LIBRARY_PATH")])
    if not loaders:  # Python is static
        return "skipped"
    options = ["--library-path", ":".join(dict.fromkeys(folders))]
    if os.path.basename(loaders[0]).startswith("ld-musl"):  # It heeds none of these variables.
        options.append("--list")
    try:
        done = importlib.import_module("subprocess").run(
            [loaders[0], *options, path],
            env={**os.environ, "LD_TRACE_LOADED_OBJECTS": "1", "LD_WARN": "1", "LD_BIND_NOW": "1"},
            capture_output=True,
            text=True,
            errors="replace",
        )
    except OSError:  # an emulator runs Python, but not its children
        return "skipped"
    # glibc's loader exits with 0 whatever it finds.
    absent = [line for line in done.stdout.splitlines() if line.endswith("=> not found")]
    faults = absent or [
        line
        for line in done.stderr.splitlines()
        if line.startswith("undefined symbol") or " not found (required by " in line
    ]
    if done.returncode != 0 or faults:
        raise OSError("; ".join(faults) or done.stderr)
    return "passed"


def take(step: Table, outcome: Table) -> None:
    kind, name = step["kind"], step["name"]
    if kind == "library":
        load_library(step["path"])
    elif kind == "program":
        outcome["ending"] = link_program(step["path"])
    elif kind in ("script", "plug-in"):
        sys.argv = [name]
        entry = importlib.import_module("importlib.metadata").EntryPoint(name, step["target"], "")
        if not callable(entry.load()) and kind == "script":
            raise TypeError(f"{step['target']} cannot be called")
    elif kind == "bare module":
        util = importlib.import_module("importlib.util")
        spec = util.spec_from_file_location(name, step["path"])
        spec.loader.exec_module(util.module_from_spec(spec))
    else:
        if "." in name:
            importlib.import_module(name.rpartition(".")[0])
        outcome["has_parent"] = True
        importlib.import_module(name)


def causes_of(error: BaseException | None) -> list[BaseException]:
    causes: list[BaseException] = []
    while error is not None and error not in causes:
        causes.append(error)
        error = error.__cause__ or error.__context__
    return causes


def refused_file(causes: list[BaseException]) -> str:
    """The extension module that the system's loader refused, if any."""
    for cause in causes:
        path = getattr(cause, "path", None) if isinstance(cause, ImportError) else None
        if path and path.endswith(tuple(importlib.machinery.EXTENSION_SUFFIXES)):
            return os.path.realpath(str(path))
    return ""


def missing_package(causes: list[BaseException], step: Table) -> str:
    """What is missing where no installed package should have had it."""
    for cause in causes:
        if isinstance(cause, ModuleNotFoundError) and cause.name:
            parent = cause.name.rpartition(".")[0]
            is_regular = getattr(sys.modules.get(parent), "__file__", None) is not None
            is_own = cause.name == step["name"] or step["name"].startswith(parent + ".")
            return "" if is_regular or is_own else cause.name
    return ""


def broken_standard_module(path: str) -> str:
    """The name of a module of Python's own that this machine cannot load even without the wheel.

    _tkinter is one, where there is no X11 that suits the C library under test.
    """
    folder, file = os.path.split(path)
    if os.path.basename(folder) != "lib-dynload":
        return ""
    name = file.partition(".")[0]
    command = [sys.executable, "-S", "-c", f"import {name}"]
    try:
        done = importlib.import_module("subprocess").run(command, capture_output=True)
    except OSError:  # an emulator runs Python, but not its children
        return ""
    return name if done.returncode != 0 else ""


def is_placeholder(step: Table) -> bool:
    """setuptools links nothing on Windows without PyInit_*, so libraries have one that is empty."""
    ctypes = importlib.import_module("ctypes")
    with contextlib.suppress(Exception):
        entry = ctypes.PyDLL(step["path"])["PyInit_" + step["name"].rpartition(".")[2]]
        entry.restype = ctypes.c_void_p
        return entry() is None
    return False


def explain(error: BaseException, step: Table, request: Table) -> Table:
    is_suspect = sys.platform == "win32" and step["kind"] == "module"
    if is_suspect and isinstance(error, SystemError) and is_placeholder(step):
        return {"ending": "skipped"}
    # C code may print the cause and raise another error, as NumPy's import_array() does.
    causes = causes_of(error) + causes_of(getattr(sys, "last_value", None))
    is_binary = step["kind"] in ("library", "program")
    refused = step["path"] if is_binary else refused_file(causes)
    outcome = {
        "ending": "quit" if isinstance(error, SystemExit) else "failed",
        "message": str(error) if is_binary else f"{type(error).__name__}: {error}",
        "lacks_module": isinstance(error, ModuleNotFoundError),
    }
    if not refused:
        outcome["missing_package"] = missing_package(causes, step)
    elif standard := broken_standard_module(refused):
        outcome["absent_library"] = f"what Python's own {standard} needs"
    elif not any("undefined symbol" in str(cause) for cause in causes):
        absent = [name for name in request["left_out"].get(refused, []) if not can_load(name)]
        outcome["absent_library"] = ", ".join(absent)
    return outcome


def report(outcome: Table) -> None:
    with open(OUTCOMES, "a", encoding="utf-8") as file:
        file.write(json.dumps(outcome) + "\n")


def take_and_report(step: Table, request: Table, watcher: Watcher) -> None:
    outcome: Table = {"id": step["id"], "ending": "passed"}
    vars(sys).pop("last_value", None)
    try:
        take(step, outcome)
    except BaseException as error:
        sys.excepthook(type(error), error, error.__traceback__)
        outcome.update(explain(error, step, request))
    watcher.check_float_mode(step["path"])
    outcome.update(enable_gil=watcher.enable_gil, change_float_mode=watcher.change_float_mode)
    # The modules that were imported on the way need no process of their own.
    loaded = (watcher.loaded - watcher.reported) | (watcher.loaded & {step["path"]})
    report({**outcome, "loaded": sorted(loaded)})


def can_fork() -> bool:
    """The child of a process with threads may wait for a lock that nobody holds any more."""
    threads = "/proc/self/task"  # wine shows this folder too
    return hasattr(os, "fork") and os.path.isdir(threads) and len(os.listdir(threads)) == 1


def main(request: Table) -> None:
    watcher = Watcher()
    steps = request["steps"]
    if len(steps) == 1:  # The log then shows where it hangs.
        faulthandler.dump_traceback_later(request["timeout"] * 0.9)
    for name in request["import_first"]:
        with contextlib.suppress(BaseException):
            importlib.import_module(name)
    for path in request["share_first"]:
        with contextlib.suppress(OSError):
            load_library(path, getattr(os, "RTLD_GLOBAL", 0))

    for step in steps:
        if len(steps) == 1 or step["path"] in watcher.loaded or not can_fork():
            take_and_report(step, request, watcher)
        elif (child := os.fork()) == 0:  # In a copy, no step gains or suffers from another.
            signal.alarm(math.ceil(request["timeout"]))
            take_and_report(step, request, watcher)
            return
        elif os.waitpid(child, 0)[1] != 0:
            report({"id": step["id"], "ending": "crashed"})
        watcher.reported = set(watcher.loaded)


if __name__ == "__main__":
    del sys.path[0]
    FOLDER = sys.argv.pop()
    OUTCOMES = os.path.join(FOLDER, "outcomes")
    OUTPUT = os.open(os.path.join(FOLDER, "output"), os.O_WRONLY | os.O_APPEND)
    os.dup2(OUTPUT, 1)
    os.dup2(OUTPUT, 2)
    faulthandler.enable()
    with open(os.path.join(FOLDER, "request"), encoding="utf-8") as REQUEST:
        REQUESTED = json.load(REQUEST)
    main(REQUESTED)
