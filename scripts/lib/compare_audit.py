"""Audits the wheels of audited_wheels.txt with felloe and auditwheel, and lists what differs."""

import json
import os
import re
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

LIST = Path(__file__).with_name("audited_wheels.txt")
UNEXPLAINED = "UNEXPLAINED"
KEYS = ("overall_tag", "sym_tag", "versioned_symbols", "external_libs", "pyfpe", "ucs2",
        "unsupported_isa")  # fmt: skip


def download(line: str, folder: Path) -> Path:
    requirement, python, platform = line.split()
    stem = requirement.replace("-", "_").replace("==", "-")

    def present() -> list[Path]:
        return [
            w for w in folder.glob(f"*{platform}*.whl") if w.name.lower().startswith(stem + "-")
        ]

    if not present():
        options = ["--quiet", "--no-deps", "--only-binary=:all:", f"--dest={folder}"]
        target = [f"--python-version={python}", f"--platform={platform}"]
        subprocess.run(
            [sys.executable, "-m", "pip", "download", *options, *target, requirement], check=True
        )
    return present()[0]


def verdict(command: list[str], wheel: Path) -> dict[str, Any]:
    done = subprocess.run([*command, "--json", wheel], capture_output=True, text=True, check=False)
    answer: dict[str, Any] = json.loads(done.stdout) if done.stdout else {"error": done.stderr}
    # Where this machine has a library is not part of the verdict.
    answer["external_libs"] = sorted(answer.get("external_libs", {}))
    versions = answer.get("versioned_symbols", {})
    answer["versioned_symbols"] = sorted(f"{name} {v}" for name in versions for v in versions[name])
    return answer


def explanation(key: str, mine: Any, other: Any, bundled: set[str]) -> str | None:
    """Why felloe is right about this kind of difference. docs/corpus.md says more."""
    if key == "error" and mine is None and "Magic number does not match" in other:
        return "auditwheel crashes on a file of this machine that is not ELF"
    if key == "versioned_symbols":
        of_loader = all(re.match(r"ld-linux|ld64\.", entry) for entry in mine)
        if of_loader and all(entry.split()[0] in bundled for entry in other):
            return "felloe counts the loader's versions, and not those of the wheel's own libraries"
    if key.endswith("_tag") and other == str(mine).replace("musllinux_1_1", "musllinux_1_2"):
        return "auditwheel assumes musl 1.2 where the machine has no musl"
    return None


def differences(ours: dict[str, Any], theirs: dict[str, Any]) -> set[str]:
    bundled = {Path(binary["file"]).name for binary in ours.get("binaries", [])}
    found = set()
    for key in ["error"] if "error" in ours or "error" in theirs else KEYS:
        mine, other = ours.get(key), theirs.get(key)
        if mine == other:
            continue
        if isinstance(mine, list) and isinstance(other, list):
            mine, other = sorted(set(mine) - set(other)), sorted(set(other) - set(mine))
        unexplained = f"{UNEXPLAINED} {key}: felloe {mine}, auditwheel {other}"
        found.add(explanation(key, mine, other, bundled) or unexplained)
    return found


def main() -> int:
    folder = Path(sys.argv[1])
    lines = [line for line in LIST.read_text().splitlines() if not line.startswith("#")]
    commands = {
        "felloe": [os.environ["FELLOE"], "audit"],
        "auditwheel": [sys.executable, "-m", "auditwheel", "show"],
    }
    seconds = dict.fromkeys(commands, 0.0)
    counts: Counter[str] = Counter()
    for line in lines:
        wheel = download(line, folder)
        verdicts = []
        for name, command in commands.items():
            start = time.monotonic()
            verdicts.append(verdict(command, wheel))
            seconds[name] += time.monotonic() - start
        found = differences(*verdicts)
        counts.update(found or ["no difference"])
        print(f"{line}: {verdicts[0].get('overall_tag')}", *sorted(found), sep="\n    ", flush=True)
        for finding in verdicts[0].get("findings", []):
            if finding["level"] == "error":
                print(f"    felloe also finds {finding['id']}: {finding['message']}")
    print(f"\nOf {len(lines)} wheels:")
    for outcome, count in counts.most_common():
        print(f"{count:4} {outcome}")
    print(", ".join(f"{name} took {total:.1f} s" for name, total in seconds.items()))
    return 1 if any(outcome.startswith(UNEXPLAINED) for outcome in counts) else 0


if __name__ == "__main__":
    sys.exit(main())
