"""Runs fuzz targets, each until it has had its CPU time or has found something.

Under FOLDER, corpus/TARGET keeps what was learned from run to run, findings/ gets the inputs that
fail, and TARGET.log has libFuzzer's output.
"""

import argparse
import os
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from seeds import SEEDS

MEMORY = Path("/dev/shm")  # some targets write a file for each input
BOUNDS = ["-timeout=20", "-rss_limit_mb=2048", "-malloc_limit_mb=256"]


def cpu_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def run_once(folder: Path, target: str, seconds: int) -> tuple[bool, str]:
    """With no seconds, each known input is tried once."""
    length = f"-max_total_time={seconds}" if seconds else "-runs=0"
    options = [length, *BOUNDS, "-print_final_stats=1", f"-artifact_prefix=findings/{target}-"]
    command = [f"./fuzz_{target}", *options, f"corpus/{target}", f"seeds/{target}"]
    log = folder / f"{target}.log"
    parent = MEMORY if os.access(MEMORY, os.W_OK) else None
    with tempfile.TemporaryDirectory(dir=parent) as scratch, log.open("w") as output:
        own = {"TMPDIR": scratch, "FELLOE_CACHE_DIR": scratch}
        variables = {"UBSAN_OPTIONS": "print_stacktrace=1", **os.environ, **own}
        done = subprocess.run(command, cwd=folder, env=variables, stderr=output, check=False)
    return done.returncode == 0, log.read_text(errors="replace")


def fuzz(folder: Path, target: str, seconds: int) -> bool:
    for name in ("findings", f"corpus/{target}"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    start, spent, inputs = cpu_seconds(), 0.0, 0
    while True:
        # libFuzzer goes by the clock on the wall, so a busy machine takes more than one round.
        clean, log = run_once(folder, target, seconds and max(round(seconds - spent), 5))
        spent = cpu_seconds() - start
        inputs += sum(map(int, re.findall(r"number_of_executed_units: (\d+)", log)))
        if not clean or spent >= seconds:
            break
    if not clean:
        print("\n".join(log.splitlines()[-80:]), file=sys.stderr)
    edges = ["0", *re.findall(r" cov: (\d+)", log)][-1]
    verdict = "clean" if clean else f"FAILED, see {folder / 'findings'}"
    print(f"{target}: {inputs} inputs, {spent:.0f} s of CPU, {edges} edges: {verdict}", flush=True)
    return clean


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/fuzz")
    parser.add_argument("--folder", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("target", nargs="?", choices=["all", *SEEDS], default="all")
    parser.add_argument("seconds", nargs="?", type=int, default=600, help="of CPU, for each target")
    options = parser.parse_args()
    results = []
    for target in SEEDS if options.target == "all" else [options.target]:
        seeds = options.folder / "seeds" / target
        seeds.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=options.folder) as scratch:
            for number, seed in enumerate(SEEDS[target](Path(scratch))):
                (seeds / str(number)).write_bytes(seed)
        results.append(fuzz(options.folder, target, options.seconds))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
