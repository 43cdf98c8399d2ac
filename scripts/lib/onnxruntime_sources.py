"""Makes a git repository that stands in for ONNX Runtime's tag, from Debian's source packages.

Its cmake/deps.txt names Debian's archives of the third-party code, so the recipe in examples/ is
used as it is, with only `source.git` changed.
"""

import hashlib
import subprocess
import sys
import tarfile
import tempfile
import urllib.request
import zipfile
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[2] / "corpus" / "onnxruntime-sources.txt"

# Debian's Eigen is older than the commit that upstream pins, and its GCC is newer than upstream's.
PATCHES = ["disable-propagate-nan-in-eigen3.patch", "fix-compilation-g++-14.patch"]

SKIP_TESTS_WITHOUT_THEIR_MODEL = """\
import pytest


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(call):
    report = yield
    if call.excinfo and call.excinfo.errisinstance(FileNotFoundError):
        report.outcome = "skipped"
        report.longrepr = (__file__, 0, "Debian leaves out the model")
    return report
"""


def debian_mirror() -> str:
    command = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]
    mirrors = subprocess.check_output(command, text=True).split()
    if not mirrors:
        sys.exit("error: apt knows no mirror of Debian; run `apt-get update` on a Debian machine")
    return mirrors[0]


def download_archives(folder: Path) -> dict[str, Path]:
    folder.mkdir(parents=True, exist_ok=True)
    archives = {}
    for line in SOURCES.read_text().splitlines():
        if line.startswith("#"):
            continue
        name, path, sha256 = line.split()
        archive = folder / (name + "".join(Path(path).suffixes[-2:]))
        if not archive.exists():
            with urllib.request.urlopen(f"{debian_mirror()}pool/main/{path}") as response:
                archive.write_bytes(response.read())
        if hashlib.sha256(archive.read_bytes()).hexdigest() != sha256:
            sys.exit(f"error: {archive} does not have the hash that {SOURCES.name} gives")
        archives[name] = archive
    return archives


def pack(folder: Path, archive: Path) -> Path:
    with tarfile.open(archive, "w:gz") as packed:
        packed.add(folder, folder.name)
    return archive


def mp11_from(boost: Path) -> Path:
    with tempfile.TemporaryDirectory() as scratch:
        unpack = ["tar", "-xf", str(boost), "--strip-components=1", "--wildcards", "*/libs/mp11"]
        subprocess.run(unpack, cwd=scratch, check=True)
        return pack(Path(scratch, "libs/mp11"), boost.with_name("mp11-alone.tar.gz"))


def empty_archive(folder: Path) -> Path:
    """The build downloads utf8_range for a newer protobuf, and uses nothing of it."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "CMakeLists.txt").touch()
        return pack(Path(scratch), folder / "utf8_range.tar.gz")


def add_example_models(tree: Path, version: str) -> None:
    """Debian leaves out all models. The build needs the three that the published wheel has."""
    with tempfile.TemporaryDirectory() as scratch:
        download = ["pip", "download", "--quiet", "--no-deps", "--only-binary", ":all:"]
        download += ["--python-version", "3.12", f"onnxruntime=={version}"]
        subprocess.run([sys.executable, "-m", *download], cwd=scratch, check=True)
        with zipfile.ZipFile(next(Path(scratch).iterdir())) as wheel:
            for member in wheel.namelist():
                if not member.endswith(".onnx"):
                    continue
                for folder in ["onnxruntime/python/datasets", "onnxruntime/test/testdata"]:
                    (tree / folder / Path(member).name).write_bytes(wheel.read(member))
    (tree / "onnxruntime/test/python/conftest.py").write_text(SKIP_TESTS_WITHOUT_THEIR_MODEL)


def make_repository(version: str, folder: Path) -> Path:
    repository = folder / "onnxruntime.git"
    if repository.exists():
        return repository
    archives = download_archives(folder)
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch, f"onnxruntime-{version}")
        for name in ["onnxruntime", "debian"]:
            subprocess.run(["tar", "-xf", archives.pop(name)], cwd=scratch, check=True)
        for patch in PATCHES:
            apply = ["patch", "-p1", "--quiet", "--input", f"../debian/patches/{patch}"]
            subprocess.run(apply, cwd=tree, check=True)
        add_example_models(tree, version)

        archives |= {"mp11": mp11_from(archives["mp11"]), "utf8_range": empty_archive(folder)}
        with (tree / "cmake/deps.txt").open("w") as deps:
            for name, archive in archives.items():
                sha1 = hashlib.sha1(archive.read_bytes()).hexdigest()
                deps.write(f"{name};{archive.as_uri()};{sha1}\n")

        git = ["git", "-c", "user.name=corpus", "-c", "user.email=corpus@example.org"]
        steps = [["init", "-q"], ["add", "--force", "."], ["commit", "-qm", "Debian's source"]]
        steps += [["tag", f"v{version}"], ["clone", "-q", "--bare", ".", str(repository)]]
        for step in steps:
            subprocess.run([*git, *step], cwd=tree, check=True)
    return repository
