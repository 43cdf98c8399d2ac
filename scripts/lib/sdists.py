"""Downloads sdists from pip's index. `pip download` would compile some of them first."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import unearth


def pip_index() -> list[str]:
    command = [sys.executable, "-m", "pip", "config", "get", "global.index-url"]
    configured = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    return (os.environ.get("PIP_INDEX_URL") or configured).split()


def download(requirement: str, folder: Path, unpack_to: Path | None = None) -> Path:
    finder = unearth.PackageFinder(
        index_urls=pip_index(), no_binary=[":all:"], ignore_compatibility=True
    )
    package = finder.find_best_match(requirement).best
    if package is None:
        sys.exit(f"error: the package index has no sdist of {requirement}")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        finder.download_and_unpack(package.link, unpack_to or scratch, download_dir=folder)
    return folder / str(package.link.filename)
