"""Prints the counts of JUnit files. A file that is missing, as after a crash, is one failure."""

import sys
from pathlib import Path
from xml.etree import ElementTree


def count(path: Path) -> tuple[int, int]:
    if not path.exists():
        return 0, 1
    cases = list(ElementTree.parse(path).iter("testcase"))
    # No test may skip: what it lacks is a fault of the set-up.
    failed = sum(any(c.tag in ("failure", "error", "skipped") for c in case) for case in cases)
    return len(cases) - failed, failed


def main() -> int:
    counts = {path.stem: count(path) for path in map(Path, sys.argv[1:])}
    counts["total"] = sum(c[0] for c in counts.values()), sum(c[1] for c in counts.values())
    for name, (passed, failed) in counts.items():
        print(f"{name}: {passed} passed, {failed} failed")
    return 1 if counts["total"][1] else 0


sys.exit(main())
