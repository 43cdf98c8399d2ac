"""Builds each project of corpus/ as an ordinary user, and lets auditwheel judge the wheels."""

import argparse
import json
import os
import pwd
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path
from typing import Any

import onnxruntime_sources
import sdists

CORPUS = Path(__file__).resolve().parents[2] / "corpus"


def as_ordinary_user(command: list[str | Path], work: Path) -> bool:
    variables = {**os.environ, "FELLOE_CACHE_DIR": str(work / "cache")}
    if os.getuid() != 0:
        return subprocess.run(command, cwd=work, env=variables, check=False).returncode == 0
    user = pwd.getpwnam("nobody")
    os.chown(work, user.pw_uid, user.pw_gid)
    variables |= {"HOME": str(work), "PATH": "/usr/local/bin:/usr/bin:/bin"}
    done = subprocess.run(
        command, cwd=work, env=variables, check=False,
        user=user.pw_uid, group=user.pw_gid, extra_groups=[],
    )  # fmt: skip
    return done.returncode == 0


def glibc_of(tags: str) -> int:
    return min(map(int, re.findall(r"manylinux_2_(\d+)", tags)), default=sys.maxsize)


def describe_test(test: dict[str, Any]) -> str:
    where = f" on glibc {test['runtime']['glibc']}" if test["runtime"] else ""
    return f"{test['stage']} {test['result']}{where}".strip()


def tags_by_auditwheel(wheel: Path) -> str:
    auditwheel = [sys.executable, "-m", "auditwheel"]
    with zipfile.ZipFile(wheel) as archive:
        records = [name for name in archive.namelist() if name.endswith("/linked-wheels.json")]
        linked = json.loads(archive.read(records[0]))["wheels"] if records else []
    if not linked:
        shown = subprocess.check_output([*auditwheel, "show", "--json", wheel])
        return str(json.loads(shown)["overall_tag"])
    # Only auditwheel's repair can be told that other wheels supply some libraries.
    excluded = [f"--exclude={name}" for other in linked for name in other["libraries"]]
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*auditwheel, "repair", *excluded, "-w", folder, wheel], check=False)
        return " ".join(os.listdir(folder))


def judge(wheel: Path, output: Path) -> tuple[list[str], bool]:
    """The cells that describe a wheel, and whether auditwheel finds it as portable as it claims."""
    verdict = tags_by_auditwheel(wheel)
    record = json.loads((output / "records" / f"{wheel.relative_to(output)}.json").read_text())
    with zipfile.ZipFile(wheel) as archive:
        bundled = re.findall(r"\.libs/(lib[a-zA-Z+]+)", " ".join(archive.namelist()))
    cells = [
        wheel.name.split("-")[2],
        f"2_{glibc_of(wheel.name)}",
        f"2_{glibc_of(verdict)}",
        ", ".join(bundled),
        "; ".join(map(describe_test, record["tests"])),
    ]
    return cells, glibc_of(verdict) <= glibc_of(wheel.name)


def passes_without_cache(wheel: Path, call: Path, work: Path) -> bool:
    """Runs `call` on the installed wheel while felloe's cache is not where the build had it."""
    abi = wheel.stem.split("-")[-2]
    pythons = sorted(work.glob("cache/prefixes/python3.*/bin/python3"))
    if abi != "abi3":
        pythons = [one for one in pythons if one.parts[-3].startswith(f"python3.{abi[3:]}-")]
    cache, hidden = work / "cache", work / "hidden"
    with tempfile.TemporaryDirectory() as site:
        install = ["-m", "pip", "--python", str(pythons[-1]), "install", "--quiet", "--no-compile"]
        install += ["--root-user-action", "ignore", "--target", site]
        subprocess.run([sys.executable, *install, wheel], check=True)
        cache.rename(hidden)
        try:
            python = hidden / pythons[-1].relative_to(cache)
            variables = {"PYTHONPATH": site, "PATH": os.defpath}
            return subprocess.run([python, "-B", call], env=variables, check=False).returncode == 0
        finally:
            hidden.rename(cache)


def source_and_recipe(name: str, version: str, work: Path) -> list[str]:
    """The arguments that tell `felloe build` what to build."""
    if name == "onnxruntime":
        repository = onnxruntime_sources.make_repository(version, work / "debian")
        if os.getuid() == 0:  # git reads only a repository that its user owns
            subprocess.run(["chown", "-R", "nobody", repository], check=True)
        recipe = shutil.copy(CORPUS.parent / "examples/onnxruntime/felloe.toml", work / "debian")
        return ["--config", str(recipe), "--set", f"source.git={repository.as_uri()}"]
    arguments = [str(sdists.download(f"{name}=={version}", work / "sdists"))]
    if (CORPUS / f"{name}.toml").exists():
        arguments += ["--config", str(shutil.copy(CORPUS / f"{name}.toml", work))]
    return arguments


def build(line: str, pythons: str, work: Path) -> tuple[list[list[str]], bool]:
    requirement, *options = shlex.split(line)
    name, version = requirement.split("==")
    options += source_and_recipe(name, version, work)
    if "--python" not in options:
        options += ["--python", pythons]
    output = work / name
    shutil.rmtree(output, ignore_errors=True)
    start = time.monotonic()
    command: list[str | Path] = [work / "felloe", "build", "-o", output]
    built = as_ordinary_user([*command, *options], work)
    print(f"{name} took {time.monotonic() - start:.0f} s\n", file=sys.stderr)

    wheels = sorted(output.rglob("*.whl"))
    judged = [judge(wheel, output) for wheel in wheels]
    good = built and bool(judged) and all(fits for _, fits in judged)
    call = work / "calls" / f"{name.replace('-', '_')}_call.py"
    if call.exists():
        for wheel, (cells, _) in zip(wheels, judged, strict=True):
            passed = passes_without_cache(wheel, call, work)
            cells[-1] += f"; {'passed' if passed else 'failed'} with the cache hidden"
            good = good and passed
    rows = [[f"{name} {version}", *cells] for cells, _ in judged]
    return rows if good else [*rows, [f"{name} {version}", "FAILED"]], good


def main() -> int:
    lines = (CORPUS / "projects.txt").read_text().splitlines()
    projects = {line.partition("==")[0]: line for line in lines if not line.startswith("#")}
    parser = argparse.ArgumentParser(prog="scripts/corpus")
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(projects))
    parser.add_argument("--python", default="3.12,3.13")
    parser.add_argument("--work", type=Path, metavar="DIR", help="keep wheels and cache here")
    options = parser.parse_args()
    if unknown := set(options.names) - set(projects):
        parser.error(f"the corpus has no {', '.join(unknown)}")

    with tempfile.TemporaryDirectory(prefix="felloe-corpus-") as scratch:
        work = (options.work or Path(scratch)).resolve()
        work.mkdir(parents=True, exist_ok=True)
        shutil.copy(os.environ["FELLOE"], work / "felloe")
        shutil.copytree(CORPUS / "calls", work / "calls", dirs_exist_ok=True)
        results = [build(projects[n], options.python, work) for n in options.names or projects]
    print("| Project | Python | Oldest tag | auditwheel | Bundled | Tests |\n" + "|---" * 6 + "|")
    for rows, _ in results:
        for row in rows:
            print(f"| {' | '.join(row)} |")
    return 0 if all(good for _, good in results) else 1


if __name__ == "__main__":
    sys.exit(main())
