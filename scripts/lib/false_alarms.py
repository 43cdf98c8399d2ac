"""Scans real wheels, and fails if findings block that are not known to be true."""

import argparse
import json
import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from compare_audit import download

LISTS = ["audited_wheels.txt", "scanned_wheels.txt"]
MOST_FALSE = 1
# The rules on whether a wheel works for its users were written with only the first half at hand.
HALVES = {"first half": "checked_wheels_1.txt", "second half": "checked_wheels_2.txt"}
CHECKED_GROUPS = {"loading", "portability", "neighbour", "completeness", "release"}
# Model-labelled, from the text around each.
TRUE = {("FE2004", "transformers/testing_utils.py"): "a token of the project's test account"}


def scan(lists: list[str], folder: Path) -> list[dict[str, Any]]:
    text = "".join(Path(__file__).with_name(name).read_text() for name in lists)
    wheels = [download(line, folder) for line in text.splitlines() if line and line[0] != "#"]
    command: list[str | Path] = [os.environ["FELLOE"], "scan", "--json", *wheels]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    reports: list[dict[str, Any]] = json.loads(done.stdout)["wheels"]
    return reports


def count_false(reports: list[dict[str, Any]], title: str) -> int:
    """Prints each finding that blocks, and then the sum."""
    false = 0
    for report in reports:
        for finding in [finding for finding in report["findings"] if finding["blocking"]]:
            why = TRUE.get((finding["rule"], finding["path"]))
            false += why is None
            verdict = f"true ({why})" if why else "FALSE"
            print(f"{verdict}: {report['wheel']}: {finding['path']}: {finding['message']}")
    size = sum(report["bytes"] for report in reports) / 1e9
    print(
        f"{title}: {len(reports)} wheels, {size:.1f} GB unpacked; false alarms that block: {false}"
    )
    return false


def print_warnings(report: dict[str, Any]) -> None:
    paths = defaultdict(list)
    for finding in report["findings"]:
        if not finding["blocking"]:
            paths[finding["name"]].append(finding["path"])
    for name, found in paths.items():
        more = f" and {len(found) - 1} more" if len(found) > 1 else ""
        print(f"warning: {report['wheel']}: {name}: {found[0]}{more}")


def check_halves(folder: Path) -> int:
    false = 0
    for title, name in HALVES.items():
        reports = scan([name], folder)
        for report in reports:
            report["findings"] = [f for f in report["findings"] if f["group"] in CHECKED_GROUPS]
            print_warnings(report)
        false += count_false(reports, title)
    return false


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("--checks", action="store_true")
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    if arguments.checks:
        return 0 if check_halves(arguments.folder) == 0 else 1
    return 0 if count_false(scan(LISTS, arguments.folder), "all rules") <= MOST_FALSE else 1


if __name__ == "__main__":
    sys.exit(main())
