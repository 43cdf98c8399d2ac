"""The project's own rules about its files. Paths are relative to the root, the current folder."""

import re
from collections.abc import Iterator
from pathlib import Path

MOST_LINES = 500
INCLUDE = re.compile(r'^#include "([^"]+)"', re.MULTILINE)
REGISTRY = r"\w+://[\w.-]*(?:pypi|pythonhosted|conda|prefix\.dev|debian|ubuntu|npmjs)[\w.-]*"


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    return enumerate(path.read_text(errors="replace").splitlines(), 1)


def layer_problems(files: list[Path]) -> list[str]:
    """A folder of src/ includes only itself and the folders before it in CMakeLists.txt."""
    layers = re.findall(r"felloe_layers\(([^)]*)\)", Path("CMakeLists.txt").read_text())[0].split()
    problems = []
    for file in files:
        if file.parts[0] != "src" or len(file.parts) < 3:
            continue
        layer = file.parts[1]
        if layer not in layers:
            problems.append(f"{file}: CMakeLists.txt names no layer {layer}")
            continue
        for number, line in numbered_lines(file):
            for header in INCLUDE.findall(line):
                if header.split("/")[0] not in layers[: layers.index(layer) + 1]:
                    problems.append(f"{file}:{number}: the layer {layer} may not include {header}")
    return problems


def length_problems(files: list[Path]) -> list[str]:
    long = [file for file in files if file.read_bytes().count(b"\n") > MOST_LINES]
    return [f"{file}: over {MOST_LINES} lines; split it by job" for file in long]


def address_problems(files: list[Path], root: Path) -> list[str]:
    """Registries go by name, so that mirrors work, and no path of this machine means anything on
    another."""
    folders = {root, root.parent, Path.home()} - {Path("/"), Path("/tmp"), Path("/home")}
    paths = "|".join(re.escape(str(folder)) for folder in folders)
    pattern = re.compile(rf"{REGISTRY}|(?<![\w./}})-])(?:{paths})/[\w.]+")
    return [
        f"{file}:{number}: {found} is a registry's address or a path of this machine"
        for file in files
        for number, line in numbered_lines(file)
        for found in pattern.findall(line)
    ]
