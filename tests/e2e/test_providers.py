"""data/providers.toml against the packages that it names."""

import fnmatch
import os
import re
from pathlib import Path

import pytest
import tomllib

from rigs import conda_package_files

TABLE = tomllib.loads((Path(__file__).parents[2] / "data/providers.toml").read_text())
KINDS = ["headers", "libraries", "pkg-config", "cmake", "programs"]
ENTRIES = {**TABLE["toolchain"], **TABLE["checked"], **TABLE["unchecked"]}


def names_in(entries):
    return [(kind, name) for e in entries for kind in KINDS for name in e.get(kind, "").split()]


def is_supplied(kind, name, entry, files, cmake_modules):
    def has(pattern):
        return bool(fnmatch.filter(files, pattern))

    if kind == "headers":
        return has(os.path.join("include", entry.get("header-folder", ""), name))
    if kind == "cmake":
        configs = {f"{name}config.cmake".lower(), f"{name}-config.cmake".lower()}
        has_config = any(os.path.basename(file).lower() in configs for file in files)
        return has_config or f"Find{name}.cmake" in cmake_modules
    if kind == "pkg-config":
        return has(f"lib/pkgconfig/{name}.pc") or has(f"share/pkgconfig/{name}.pc")
    return has(f"lib/lib{name}.so" if kind == "libraries" else f"bin/{name}")


def test_the_table_is_consistent():
    assert len(ENTRIES) == sum(len(TABLE[part]) for part in ["toolchain", "checked", "unchecked"])
    names = names_in(ENTRIES.values())
    assert len(names) == len(set(names)), "a name has two providers"
    assert len(names_in(TABLE["checked"].values())) >= 150
    for entry in ENTRIES.values():
        assert set(entry) <= {*KINDS, "with", "header-folder", "cuda", "fortran"}
        assert set(entry.get("with", "").split()) <= set(ENTRIES)


@pytest.mark.full
@pytest.mark.needs("conda")
def test_each_checked_name_is_a_file_of_its_package():
    packages = conda_package_files("cmake", *TABLE["checked"])
    cmake_modules = {os.path.basename(file) for file in packages["cmake"]}
    absent = []
    for package, entry in TABLE["checked"].items():
        # CUDA's packages have their folders below targets/ARCH, where builds look too.
        files = [re.sub("^targets/[^/]+/", "", file) for file in packages[package]]
        absent += [
            (package, kind, name)
            for kind, name in names_in([entry])
            if not is_supplied(kind, name, entry, files, cmake_modules)
        ]
    assert absent == []
