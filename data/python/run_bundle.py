"""Runs the tests of one wheel on this machine, and writes a result for `felloe test --import`.

This is the program of a test bundle. It needs the Python that the wheel is for, and installs the
test's requirements with that Python's pip.
"""

from __future__ import annotations

import argparse
import glob
import hashlib
import json
import os
import platform
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path
from typing import Any

FORMAT = 1
MACHINES = {"amd64": "x86_64", "arm64": "aarch64", "x86": "i686", "armv8l": "armv7l"}


class TestError(Exception):
    """The wheel has not passed."""


def this_python() -> str:
    """As felloe names it: 3.13t, pypy3.11."""
    start = "pypy" if sys.implementation.name == "pypy" else ""
    end = "t" if sysconfig.get_config_var("Py_GIL_DISABLED") else ""
    return f"{start}{sys.version_info[0]}.{sys.version_info[1]}{end}"


def this_machine() -> str:
    """That of this Python, which may be emulated, or have 32 bits on a system with 64."""
    name = platform.machine().lower()
    name = MACHINES.get(name, name)
    return name if sys.maxsize > 2**32 else {"x86_64": "i686", "aarch64": "armv7l"}.get(name, name)


def this_libc() -> str:
    if sys.platform != "linux":
        return "ucrt" if os.name == "nt" else "libsystem"
    return "glibc" if platform.libc_ver()[0] == "glibc" else "musl"


def has_gpu() -> bool:
    if glob.glob("/dev/nvidia[0-9]*") or os.path.exists("/dev/kfd"):
        return True
    program = shutil.which("nvidia-smi")
    return program is not None and subprocess.run([program, "-L"], check=False).returncode == 0


def obstacle(plan: dict[str, Any]) -> str | None:
    """A test on the wrong machine says nothing of the wheel, so it must give no result."""
    if this_python() != plan["python"]:
        return f"it is for Python {plan['python']}, and this is {this_python()}"
    if this_machine() not in plan["machines"] or this_libc() != plan["libc"]:
        return f"it is for {plan['platform']}, and this is {this_libc()} on {this_machine()}"
    if plan["needs_gpu"] and not has_gpu():
        return "its test needs a GPU"
    return None


def unpack(bundle: zipfile.ZipFile, folder: Path) -> None:
    for member in bundle.infolist():
        os.chmod(bundle.extract(member, folder), member.external_attr >> 16 & 0o777)


class Test:
    def __init__(self, plan: dict[str, Any], folder: Path) -> None:
        self.plan = plan
        self.folder = folder
        self.venv = folder / "venv"
        self.programs = self.venv / ("Scripts" if os.name == "nt" else "bin")
        self.python = str(self.programs / "python")
        self.site = self.venv  # until it is installed
        self.wheels = [str(folder / name) for name in plan["wheels"]]
        self.variables = {**os.environ, **plan["variables"], "VIRTUAL_ENV": str(self.venv)}
        for name in ("PYTHONPATH", "PYTHONHOME"):
            self.variables.pop(name, None)
        for name, path in plan["folders"].items():
            self.variables[name] = str(folder / path)
        self.variables["FELLOE_BUNDLE_JOBS"] = str(os.cpu_count() or 1)
        self.project = Path(self.variables["FELLOE_BUNDLE_PROJECT"])
        for path in (self.project, folder / "test", folder / "loading", folder / "extras"):
            path.mkdir(parents=True, exist_ok=True)
        self.result: dict[str, Any] = {"loading": [], "warnings": []}

    def expand(self, text: str) -> str:
        """The name of a variable stands between two NULs."""
        parts = text.split("\0")
        parts[1::2] = [self.variables.get(name, "") for name in parts[1::2]]
        return "".join(parts)

    def run(self, what: str, command: list[str] | str, folder: Path) -> None:
        print(f"==> {what}", flush=True)
        shell = isinstance(command, str)
        done = subprocess.run(command, cwd=folder, env=self.variables, shell=shell, check=False)
        if done.returncode != 0:
            raise TestError(f"{what} exited with code {done.returncode}")

    def source_setup(self) -> None:
        if not self.plan["setup"]:
            return
        if os.name == "nt":
            self.result["warnings"].append(
                "environment.setup did not run, as it is for a POSIX shell"
            )
            return
        listing = self.folder / "variables.json"
        write = "import json, os, sys; json.dump(dict(os.environ), open(sys.argv[1], 'w'))"
        script = f'{{\n{self.plan["setup"]}\n}} && exec "$0" -c "$1" "$2"'
        command = ["bash", "-c", script, sys.executable, write, str(listing)]
        self.run("environment.setup", command, self.project)
        self.variables = json.loads(listing.read_text())

    def install(self) -> None:
        """A failure of the requirements is this machine's, and not the wheel's."""
        pip = [self.python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        requirements = self.project / "felloe-requirements.txt"
        requirements.write_text(
            "\n".join(map(self.expand, self.plan["requires"])), encoding="utf-8"
        )
        extras = f"[{','.join(self.plan['extras'])}]" if self.plan["extras"] else ""
        wanted = [self.wheels[0] + extras, *self.wheels[1:], "-r", str(requirements)]
        try:
            self.run(
                "making a virtual environment",
                [sys.executable, "-m", "venv", str(self.venv)],
                self.folder,
            )
            self.run("installing the requirements", [*pip, *wanted], self.project)
        except TestError as error:
            sys.exit(f"error: {error}, so there is no result")
        # It comes last, so that no requirement can have replaced any of its files.
        again = [*pip, "--force-reinstall", "--no-deps", *self.wheels]
        self.run("installing the wheel", again, self.folder)
        self.variables["PATH"] = f"{self.programs}{os.pathsep}{self.variables.get('PATH', '')}"
        self.variables.update({name: self.expand(text) for name, text in self.plan["env"].items()})
        ask = "import json, sysconfig; print(json.dumps(sysconfig.get_path('platlib')))"
        self.site = Path(json.loads(subprocess.check_output([self.python, "-c", ask])))

    def run_script(self, name: str, *arguments: Path) -> None:
        command = [self.python, str(self.folder / "scripts" / name), *map(str, arguments)]
        self.run(name, command, self.folder / "loading")

    def check_installed(self, actor: str) -> None:
        for name, digest in self.plan["installed"].items():
            file = self.site / name
            if not file.is_file() or hashlib.sha256(file.read_bytes()).hexdigest() != digest:
                raise TestError(f"{actor} changed or removed {name} of the installed wheel")

    def run_commands(self, step: str) -> None:
        what = self.plan["key"] + step
        for command in self.plan[step]:
            if os.name == "nt":
                for line in filter(str.strip, command["cmd"].splitlines()):
                    self.run(what, line, self.folder / "test")
            else:
                shell = shutil.which("bash") or "/bin/sh"
                self.run(what, [shell, "-ec", command["posix"]], self.folder / "test")
        self.check_installed(what)

    def installed_path(self, path: str) -> str:
        for mark, folder in (
            ("{site}/", self.site),
            ("{venv}/bin/", self.programs),
            ("{venv}/", self.venv),
        ):
            if path.startswith(mark):
                return str(folder / path[len(mark) :])
        return path

    def check_loading(self, plan: dict[str, Any]) -> None:
        for step in plan["steps"]:
            step["path"] = self.installed_path(step["path"])
        plan["left_out"] = {self.installed_path(p): names for p, names in plan["left_out"].items()}
        (self.folder / "plan").write_text(json.dumps(plan), encoding="utf-8")
        self.run_script("load_check.py", self.folder / "plan", self.folder / "report")
        outcomes = json.loads((self.folder / "report").read_text(encoding="utf-8"))
        for step, outcome in zip(plan["steps"], outcomes):
            if outcome.get("message"):
                outcome["message"] = outcome["message"].replace(str(self.site) + os.sep, "")
                print(f"{step['name']}: {outcome['message']}")
        self.result["loading"].append(outcomes)

    def run_all(self) -> None:
        self.source_setup()
        self.install()
        self.run_script("describe_runtime.py", self.folder / "runtime.json")
        self.result["runtime"] = json.loads(
            (self.folder / "runtime.json").read_text(encoding="utf-8")
        )
        self.run_commands("before")
        for plan in self.plan["loading"]:
            self.check_loading(plan)
        self.check_installed("importing it")
        self.run_commands("command")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "-o", "--output", type=Path, default=Path(), metavar="DIR", help="for the result"
    )
    parser.add_argument("--python", action="store_true", help="only print which Python it needs")
    options = parser.parse_args()
    path = Path(sys.argv[0])
    with zipfile.ZipFile(path) as bundle:
        plan = json.loads(bundle.read("bundle.json"))
        if options.python:
            print(plan["python"])
            return 0
        if reason := obstacle(plan):
            print(f"error: {path.name} cannot run here: {reason}", file=sys.stderr)
            return 2
        folder = Path(tempfile.mkdtemp(prefix="felloe-test-")).resolve()
        unpack(bundle, folder)
    test = Test(plan, folder)
    try:
        test.run_all()
        failure = ""
    except TestError as error:
        failure = str(error)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    result = {"format": FORMAT, **plan["subject"], "failure": failure, **test.result}
    options.output.mkdir(parents=True, exist_ok=True)
    file = options.output / f"{path.stem}.result.json"
    partial = file.with_suffix(".partial")
    partial.write_text(json.dumps(result, indent=2) + "\n", encoding="utf-8")
    partial.replace(file)
    print(f"{failure or 'its commands passed'}; `felloe test --import` judges {file}")
    return 1 if failure else 0


if __name__ == "__main__":
    sys.exit(main())
