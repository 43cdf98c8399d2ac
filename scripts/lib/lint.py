"""Runs every check of `scripts/lint`, and says at the end which ones failed."""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import tidy
import tree_rules

ROOT = Path(__file__).resolve().parents[2]


def project_files() -> list[Path]:
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(command, text=True).split("\0")
    return sorted({path for path in map(Path, names) if path.is_file()})


def chosen_files(wanted: list[Path]) -> list[Path]:
    files = project_files()
    for path in wanted:
        if not any(file.resolve().is_relative_to(path) for file in files):
            sys.exit(f"error: {path} is not a file or folder of the project")
    return [f for f in files if not wanted or any(f.resolve().is_relative_to(p) for p in wanted)]


def language(path: Path) -> str:
    if path.suffix:
        return {
            ".cpp": "c++",
            ".hpp": "c++",
            ".py": "python",
            ".pyi": "python",
            ".sh": "shell",
            ".bash": "shell",
        }.get(path.suffix, "")
    first_line = path.read_bytes().partition(b"\n")[0]
    if not first_line.startswith(b"#!"):
        return ""
    return "python" if b"python" in first_line else "shell"


def run(command: str, files: list[Path]) -> bool:
    return not files or subprocess.run([*command.split(), *files], check=False).returncode == 0


def check_types(files: list[Path]) -> bool:
    """What felloe embeds runs on the oldest Python that it builds for. Each folder is checked
    alone, because it is a program of its own and may share module names with another."""
    groups: dict[Path, list[Path]] = {}
    for file in files:
        if "tests" not in file.parts:
            groups.setdefault(file.parent, []).append(file)
    results = []
    for folder, group in groups.items():
        version = "3.9" if folder.parts[:1] == ("data",) else "3.11"
        results.append(run(f"mypy --python-version {version} --no-error-summary", group))
    return all(results)


def report(problems: list[str]) -> bool:
    for problem in problems:
        print(problem)
    return not problems


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/lint")
    parser.add_argument("files", nargs="*", type=lambda name: Path(name).resolve(), metavar="FILE")
    parser.add_argument("--fix", action="store_true", help="reformat, and apply ruff's fixes")
    parser.add_argument("--no-tidy", action="store_true", help="leave out clang-tidy")
    parser.add_argument("--compile-commands", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    os.chdir(ROOT)

    files = chosen_files(options.files)
    cpp, python, shell = (
        [file for file in files if language(file) == name] for name in ("c++", "python", "shell")
    )
    fix = options.fix
    checks: dict[str, Callable[[], bool]] = {
        "clang-format": lambda: run(f"clang-format-14 {'-i' if fix else '-n --Werror'}", cpp),
        "ruff check": lambda: run(f"ruff check -q {'--fix' if fix else ''}", python),
        "ruff format": lambda: run(f"ruff format -q {'' if fix else '--diff'}", python),
        "shellcheck": lambda: run("shellcheck --external-sources", shell),
        "mypy": lambda: check_types(python),
        "layers": lambda: report(tree_rules.layer_problems(cpp)),
        "choices": lambda: report(tree_rules.choice_problems(cpp)),
        "formats": lambda: report(tree_rules.format_problems(cpp)),
        "nlohmann": lambda: report(tree_rules.json_library_problems(cpp)),
        "ternaries": lambda: report(tree_rules.ternary_problems(cpp)),
        "length": lambda: report(tree_rules.length_problems(cpp + python + shell)),
        "addresses": lambda: report(tree_rules.address_problems(files, ROOT)),
    }
    if not options.no_tidy:
        checks["clang-tidy"] = lambda: tidy.check(cpp, options.compile_commands)
    failed = [name for name, check in checks.items() if not check()]
    print(f"lint failed: {', '.join(failed)}" if failed else f"lint: {len(files)} files are clean")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
