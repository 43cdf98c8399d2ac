"""Prints the table of docs/corpus.md that compares the builds selected from real settings."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import sdists

PROJECTS = Path(__file__).resolve().parents[2] / "corpus/cibuildwheel.txt"


def run(folder: Path, system: str, *command: str | Path) -> subprocess.CompletedProcess[str]:
    variables = {**os.environ, "CIBW_PLATFORM": system}
    return subprocess.run(
        command, cwd=folder, env=variables, capture_output=True, text=True, check=False
    )


def plan(folder: Path, system: str, *options: str | Path) -> dict[str, Any]:
    done = run(folder, system, os.environ["FELLOE"], "plan", "--json", *options)
    if "can make none of the builds" in done.stderr:
        return {}
    if done.returncode != 0:
        sys.exit(f"error: {folder.name} for {system}: {done.stderr}")
    return dict(json.loads(done.stdout))


def compare(folder: Path, system: str) -> tuple[str, bool]:
    """The cell for one system, and whether all agrees."""
    ours = plan(folder, system)
    if not ours:
        return "none", True
    names = [re.sub(r"(linux|macosx)[\d_]*\d_", r"\1_", build["id"]) for build in ours["builds"]]
    with tempfile.TemporaryDirectory() as scratch:
        recipe = Path(scratch, "felloe.toml")
        run(folder, system, os.environ["FELLOE"], "init", "-o", recipe)
        if plan(folder, system, "--config", recipe)["builds"] != ours["builds"]:
            return "init differs", False
    theirs = run(folder, system, sys.executable, "-m", "cibuildwheel", "--print-build-identifiers")
    if theirs.returncode != 0:
        return "cibuildwheel refuses", True
    same = sorted(theirs.stdout.split()) == sorted([*names, *ours["cibuildwheel"]["left_out"]])
    return f"{len(names)} of {len(theirs.stdout.split())}{'' if same else ', DIFFERENT'}", same


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/compare-cibuildwheel")
    parser.add_argument("--work", type=Path, metavar="DIR", help="keep the sdists here")
    options = parser.parse_args()
    good = True
    print("| Project | Linux | macOS | Windows | Stops a build |\n" + "|---" * 5 + "|")
    with tempfile.TemporaryDirectory(prefix="felloe-compare-") as scratch:
        for requirement in re.findall(r"^[^#\n]+", PROJECTS.read_text(), re.M):
            folder = Path(scratch, requirement)
            sdists.download(requirement, options.work or Path(scratch), folder)
            compared = [compare(folder, system) for system in ("linux", "macos", "windows")]
            cells = [cell for cell, _ in compared]
            good = good and all(same for _, same in compared)
            recipe = run(folder, "linux", os.environ["FELLOE"], "init", "-o", "-").stdout
            stops = sorted(set(re.findall(r"^# TODO: \S+ ([\w-]+):", recipe, re.M)))
            print(
                f"| {requirement.replace('==', ' ')} | {' | '.join(cells)} | {', '.join(stops)} |"
            )
    return 0 if good else 1


if __name__ == "__main__":
    sys.exit(main())
