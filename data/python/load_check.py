"""Loads an installed wheel, as src/jobs/load_plan.hpp describes it. It runs on Python 3.8 and later.

load_check.py PLAN REPORT   writes the outcome of each step of PLAN into REPORT

This process loads nothing of the wheel, since a step may crash, hang or disturb the next one.
Steps first share a process, which is fast. A step that does not pass there is taken again alone,
and only that counts. One that fails alone gets a last chance in the company that it may expect.
"""

from __future__ import annotations

import ast
import importlib.machinery
import itertools
import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    Table = dict[str, Any]

STEPS_SCRIPT = str(Path(__file__).with_name("load_steps.py"))
MOST_WRAPPERS = 3


def describe_exit(code: int) -> str:
    if code < 0:
        return f"was ended by signal {-code} ({signal.strsignal(-code)})"
    return f"exited with code {code:#x}" if code > 255 else f"exited with code {code}"


def has_passed(outcome: Table) -> bool:
    return outcome["ending"] in ("passed", "skipped")


def is_explained(outcome: Table) -> bool:
    """Whether another try could not tell more."""
    return has_passed(outcome) or bool(outcome.get("missing_package"))


def module_of(step: Table) -> str:
    return str(step["target"] or step["name"]).split(":")[0].split("[")[0].strip()


def is_for_this_python(path: str) -> bool:
    """A wheel may hold one module several times, each for another Python."""
    return "." + os.path.basename(path).partition(".")[2] in importlib.machinery.EXTENSION_SUFFIXES


def imports(file: Path, name: str) -> bool:
    """Whether an import statement of the file has this name among its parts."""
    source = file.read_bytes()
    if name.encode() not in source:
        return False
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):
        return False
    names = [node.name for node in nodes if isinstance(node, ast.alias)]
    names += [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]
    return any(name in dotted.split(".") for dotted in names)


class LoadCheck:
    def __init__(self, plan: Table) -> None:
        self.timeout: float = plan["timeout"]
        self.steps: list[Table] = plan["steps"]
        for number, step in enumerate(self.steps):
            step.update(id=number, path=step["path"] and os.path.realpath(step["path"]))
        self.left_out = {os.path.realpath(path): names for path, names in plan["left_out"].items()}
        self.outcomes: dict[int, Table] = {}
        # These would hide that a module turns the GIL on, or make a mere warning a failure.
        hidden = ("PYTHON_GIL", "PYTHONWARNINGS")
        self.variables = {name: text for name, text in os.environ.items() if name not in hidden}

    def start(self, steps: list[Table], first: Sequence[str], shared: Sequence[str]) -> Table:
        """Gives `outcomes` by step, the process's `output`, and its `code`: None where it hung."""
        request = {"steps": steps, "import_first": first, "share_first": shared}
        with tempfile.TemporaryDirectory(dir=os.path.abspath(os.pardir)) as name:
            folder = Path(name)
            text = json.dumps({**request, "left_out": self.left_out, "timeout": self.timeout})
            (folder / "request").write_text(text)
            (folder / "outcomes").touch()
            (folder / "output").touch()
            try:
                code: int | None = subprocess.call(
                    [sys.executable, "-u", STEPS_SCRIPT, name],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    env=self.variables,
                    timeout=self.timeout,
                )
            except subprocess.TimeoutExpired:
                code = None
            # The last line is empty, unless the process ended in the middle of it.
            lines = (folder / "outcomes").read_text().split("\n")[:-1]
            return {
                "outcomes": {outcome["id"]: outcome for outcome in map(json.loads, lines)},
                "output": (folder / "output").read_text("utf-8", "replace"),
                "code": code,
            }

    def alone(self, step: Table, first: Sequence[str] = (), shared: Sequence[str] = ()) -> Table:
        process = self.start([step], first, shared)
        code, taken = process["code"], process["outcomes"].get(step["id"])
        outcome: Table = {**(taken or {"has_parent": True}), "output": process["output"]}
        if taken and (code == 0 or not has_passed(taken)):
            return outcome
        when = " as it ended" if taken else ""
        if code is None:
            outcome.update(ending="hung", message=f"Python hung{when}, for {self.timeout:g} s")
        else:
            outcome.update(ending="crashed", message=f"Python {describe_exit(code)}{when}")
            outcome["lacks_instruction"] = code in (-signal.SIGILL, 0xC000001D)
        return outcome

    def together(self, steps: list[Table], first: Sequence[str] = ()) -> None:
        quick: dict[int, Table] = {}
        if len(steps) > 1:
            process = self.start(steps, first, ())
            # Where it failed only as it ended, any step may be to blame.
            if process["code"] == 0 or len(process["outcomes"]) < len(steps):
                quick = process["outcomes"]
        for step in steps:
            outcome = quick.get(step["id"])
            self.outcomes[step["id"]] = (
                outcome if outcome and is_explained(outcome) else self.alone(step)
            )

    def of_kind(self, *kinds: str) -> list[Table]:
        return [step for step in self.steps if step["kind"] in kinds]

    def imported(self, *kinds: str) -> list[str]:
        steps = self.of_kind(*kinds)
        return [step["name"] for step in steps if self.outcomes[step["id"]]["ending"] == "passed"]

    def take_within_packages(self, steps: list[Table]) -> None:
        """What lies in a package that fails is skipped, since it could only fail likewise."""
        packages = self.of_kind("package")
        failed = [step["name"] for step in packages if not has_passed(self.outcomes[step["id"]])]
        groups: dict[str, list[Table]] = {}
        for step in steps:
            if not any(f"{module_of(step)}.".startswith(f"{name}.") for name in failed):
                groups.setdefault(module_of(step).rpartition(".")[0], []).append(step)
        for parent, group in groups.items():
            passed = filter(has_passed, self.outcomes.values())
            loaded = {path for outcome in passed for path in outcome.get("loaded", [])}
            for step in group:
                if step["path"] in loaded:
                    self.outcomes[step["id"]] = {"ending": "passed", "loaded": [step["path"]]}
            due = [step for step in group if step["path"] not in loaded]
            self.together(due, [parent] if parent else [])

    def importers_of(self, module: Table) -> Iterator[str]:
        """The wheel's Python modules that import it, tests apart."""
        last = module["name"].rpartition(".")[2]
        for package in self.of_kind("package"):
            top = Path(package["path"])
            for file in sorted(top.parent.rglob("*.py")) if top.stem == "__init__" else [top]:
                parts = file.relative_to(top.parent).with_suffix("").parts
                if {"test", "tests", "__main__"}.isdisjoint(parts) and imports(file, last):
                    inner = [] if file == top else [part for part in parts if part != "__init__"]
                    yield ".".join([package["name"], *inner])

    def try_in_other_orders(self, module: Table, others: list[str]) -> None:
        outcome = self.outcomes[module["id"]]
        if is_explained(outcome) or outcome["ending"] == "hung":
            return
        # Its wrapper may prepare for it, or the two may import each other.
        wrappers = itertools.islice(self.importers_of(module), MOST_WRAPPERS)
        if any(has_passed(self.alone(module, [wrapper])) for wrapper in wrappers):
            self.outcomes[module["id"]] = {"ending": "passed", "loaded": [module["path"]]}
        elif others and has_passed(self.alone(module, others)):
            outcome["passes"] = "after the wheel's other modules"
        elif outcome.get("has_parent") and "." in module["name"]:
            bare = self.alone({**module, "kind": "bare module"})
            if has_passed(bare):
                outcome["passes"] = "without its package"

    def load_libraries(self, libraries: list[Table]) -> None:
        self.together(libraries)
        packages = self.imported("package")
        for step in libraries:
            # A plug-in expects its host, which may have shared its own symbols.
            hosts = [path for path in self.left_out if path != step["path"]]
            for shared in ([], hosts):
                if self.outcomes[step["id"]]["ending"] in ("failed", "crashed"):
                    outcome = self.alone(step, packages, shared)
                    if has_passed(outcome):
                        self.outcomes[step["id"]] = outcome

    def check_modules(self, modules: list[Table]) -> None:
        self.take_within_packages(modules)
        others = self.imported("package", "module")
        for step in modules:
            self.try_in_other_orders(step, others)

        # The file of a module that was not reached must load all the same.
        results = {step["id"]: self.outcomes[step["id"]] for step in modules}
        unreached = [
            {**step, "kind": "library"}
            for step in modules
            if is_explained(results[step["id"]])
            and step["path"] not in results[step["id"]].get("loaded", [])
        ]
        self.load_libraries(unreached)
        for step in unreached:
            if has_passed(self.outcomes[step["id"]]):
                self.outcomes[step["id"]] = results[step["id"]]

    def run(self) -> list[Table]:
        self.outcomes = {step["id"]: {"ending": "skipped"} for step in self.steps}
        for step in self.of_kind("package"):
            self.outcomes[step["id"]] = self.alone(step)
        modules = self.of_kind("module")
        self.check_modules([step for step in modules if is_for_this_python(step["path"])])
        self.load_libraries(self.of_kind("library"))
        self.together(self.of_kind("program"))
        self.take_within_packages(self.of_kind("script", "plug-in"))
        return [self.outcomes[step["id"]] for step in self.steps]


def printable(text: str) -> str:
    return text.encode("utf-8", "replace").decode()


def main(plan: str, report: str) -> None:
    check = LoadCheck(json.loads(Path(plan).read_text("utf-8")))
    outcomes = check.run()
    members = {step["path"]: step["member"] for step in check.steps}
    # Failures come last, since a failed job shows the end of its log.
    for step, outcome in sorted(zip(check.steps, outcomes), key=lambda x: not is_explained(x[1])):
        print(f"{step['kind']} {step['name']}: {outcome['ending']}")
        print(outcome.pop("output", ""), end="")
        outcome["message"] = printable(outcome.get("message", ""))
        for key in ("enable_gil", "change_float_mode"):
            outcome[key] = [members[path] for path in outcome.get(key, []) if path in members]
    Path(report).write_text(json.dumps(outcomes))


if __name__ == "__main__":
    output: Any = sys.stdout
    output.reconfigure(errors="replace")
    main(*sys.argv[1:])
