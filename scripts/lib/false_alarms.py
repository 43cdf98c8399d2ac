"""Scans real wheels, and fails if more than one finding blocks that is not known to be true."""

import json
import os
import subprocess
import sys
from pathlib import Path

from compare_audit import download

LISTS = ["audited_wheels.txt", "scanned_wheels.txt"]
MOST_FALSE = 1
# Model-labelled, from the text around each.
TRUE = {("FE2004", "transformers/testing_utils.py"): "a token of the project's test account"}


def main(folder: Path) -> int:
    text = "".join(Path(__file__).with_name(name).read_text() for name in LISTS)
    wheels = [download(line, folder) for line in text.splitlines() if line and line[0] != "#"]
    command: list[str | Path] = [os.environ["FELLOE"], "scan", "--json", *wheels]
    reports = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)
    false = 0
    for report in reports["wheels"]:
        for finding in [finding for finding in report["findings"] if finding["blocking"]]:
            why = TRUE.get((finding["rule"], finding["path"]))
            false += why is None
            verdict = f"true ({why})" if why else "FALSE"
            print(f"{verdict}: {report['wheel']}: {finding['path']}: {finding['message']}")
    size = sum(report["bytes"] for report in reports["wheels"])
    print(f"{len(wheels)} wheels, {size / 1e9:.1f} GB unpacked; false alarms that block: {false}")
    return 0 if false <= MOST_FALSE else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
