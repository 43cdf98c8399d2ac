"""The project's own rules about its files. Paths are relative to the root, the current folder."""

import re
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

MOST_LINES = 500
INCLUDE = re.compile(r'^#include "([^"]+)"', re.MULTILINE)
REGISTRY = r"\w+://[\w.-]*(?:pypi|pythonhosted|conda|prefix\.dev|debian|ubuntu|npmjs)[\w.-]*"
COMMENT_OR_LITERAL = re.compile(
    r"""//[^\n]*|/\*.*?\*/|R"(\w*)\(.*?\)\1"|"(?:\\.|[^"\\\n])*"|'(?:\\\w+|\\?.)'(?!\d)""",
    re.DOTALL,
)

# The names of systems and of kinds of environment, as text: "win_amd64", "win", "conda".
CHOICE_NAME = r'"(?:win(?:dows|32|_\w*)?\*?|conda|host|modules|container)"'
CHOICE = re.compile(
    r"\bOs::\w+|\bEnvironmentKind::\w+|\busing enum (?:\w+::)*(?:Os|EnvironmentKind)\b"
    r"|\bon_windows\b|\bhost_os\(\)|\b_WIN32\b"
    rf"|[=!]=\s*{CHOICE_NAME}|{CHOICE_NAME}\s*[=!]=|\b(?:starts_with|glob_match)\({CHOICE_NAME}"
)
# Globs on the files that may choose by system or by kind of environment, and why each may.
MAY_CHOOSE = {
    "src/*/choose.cpp": "it picks the implementation of an interface",
    "src/base/os/*": "it is the code for one system",
    "src/base/os.hpp": "it declares on_windows",
    "src/base/path.hpp": "it picks the type of a path",
    "src/model/target.?pp": "it defines the systems, and how their tags are spelled",
    "src/recipe/build.hpp": "it gives the default kind, and spells environment.python's choice",
    "src/recipe/matrix.cpp": "a match may name a Windows tag that this release does not know",
}

FORMAT_NAMESPACE = re.compile(r"\b(?:elf|pe|macho)::")
FORMAT_WORDS = {"elf", "pe", "macho"}
# Globs on further files that may use the parser of one binary format, and why each may.
MAY_NAME_FORMAT = {
    "src/binary/*": "it parses and edits the formats",
    "src/*/choose.cpp": "it picks the implementation for a format",
    "src/codesign/authenticode.cpp": "Authenticode is a part of the PE format",
    "src/symbols/pdbs.cpp": "PDBs belong to PE files, and only symbols/pe.cpp files them",
    "src/symbols/splitter.cpp": "it splits DWARF off ELF files, for symbols/elf.cpp",
    "src/runner/old_runtime.cpp": "it points an ELF interpreter at an old glibc",
    "src/toolchain/stubs.cpp": "it copies the symbols of an ELF library",
}

JSON_LIBRARY = re.compile(r'#include [<"]nlohmann/')
JSON_LIBRARY_USER = Path("src/base/json_text.cpp")

# The tokens that tell whether the value of a `?` is used.
STATEMENT_TOKEN = re.compile(r"<=>|<<=|>>=|[=!<>]=|\w+|[][(){};?=]")
CONTROL_WORDS = {"if", "for", "while", "switch", "else", "do", "try", "catch"}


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


def code_of(file: Path, *, literals: bool) -> str:
    """The C++ text with spaces in place of its comments and, unless `literals` is set, with quotes
    in place of each literal's characters. Everything stays on its line."""

    def blank(found: re.Match[str]) -> str:
        if found[0].startswith("/"):
            return re.sub(r"[^\n]", " ", found[0])
        return found[0] if literals else re.sub(r"[^\n]", '"', found[0])

    return COMMENT_OR_LITERAL.sub(blank, file.read_text())


def located(file: Path, code: str, offset: int) -> str:
    line = code.count("\n", 0, offset) + 1
    return f"{file}:{line}"


def sources_outside(files: list[Path], allowed: dict[str, str]) -> list[Path]:
    sources = [file for file in files if file.parts[0] == "src"]
    return [file for file in sources if not any(fnmatch(str(file), glob) for glob in allowed)]


def choice_problems(files: list[Path]) -> list[str]:
    """A new platform must not need an edit in every layer, so few files may ask which it is."""
    problems = []
    for file in sources_outside(files, MAY_CHOOSE):
        code = code_of(file, literals=True)
        problems += [
            f"{located(file, code, found.start())}: `{found[0]}` chooses a system or a kind of"
            " environment; ask an interface, or choose in a choose.cpp"
            for found in CHOICE.finditer(code)
        ]
    return problems


def format_problems(files: list[Path]) -> list[str]:
    """Code for one binary format says so in the name of its file or folder."""
    problems = []
    for file in sources_outside(files, MAY_NAME_FORMAT):
        if not FORMAT_WORDS.isdisjoint(re.split(r"[/_.]", str(file))):
            continue
        code = code_of(file, literals=False)
        problems += [
            f"{located(file, code, found.start())}: `{found[0]}` is for one binary format; ask"
            " Format, or move this to a file or folder that is named for the format"
            for found in FORMAT_NAMESPACE.finditer(code)
        ]
    return problems


def json_library_problems(files: list[Path]) -> list[str]:
    """nlohmann's header costs seconds in each file that includes it."""
    return [
        f"{file}:{number}: only {JSON_LIBRARY_USER} may include nlohmann; use base/json.hpp"
        for file in files
        if file != JSON_LIBRARY_USER
        for number, line in numbered_lines(file)
        if JSON_LIBRARY.match(line)
    ]


def discarded_conditionals(code: str) -> Iterator[int]:
    """The offset of each `?` that is directly in a block, in a statement that has no assignment
    or `return` before it."""
    # For each open bracket: whether it is a block, and whether its statement uses a value.
    in_block, used = [False], [False]
    for token in STATEMENT_TOKEN.finditer(code):
        text = token[0]
        if text in ("(", "[", "{"):
            in_block.append(text == "{" and opens_block(code, token.start()))
            used.append(False)
        elif text in (")", "]", "}") and len(used) > 1:
            in_block.pop()
            used.pop()
        elif text == ";" or text in CONTROL_WORDS:
            used[-1] = False
        elif text in ("=", "<<=", ">>=", "return", "throw"):
            used[-1] = True
        elif text == "?" and in_block[-1] and not used[-1]:
            used[-1] = True
            yield token.start()


def opens_block(code: str, offset: int) -> bool:
    """clang-format puts a space before the brace of a block, and none inside that of a list
    unless the list starts on a new line, after `=`, `return`, a comma or another bracket."""
    before = code[max(0, offset - 200) : offset]
    spaced = before[-1:].isspace() and code[offset + 1 : offset + 2].isspace()
    return spaced and not before.rstrip().endswith(("=", "return", ",", "(", "{"))


def ternary_problems(files: list[Path]) -> list[str]:
    problems = []
    for file in files:
        code = code_of(file, literals=False)
        problems += [
            f"{located(file, code, offset)}: this `?:` is a statement; write `if` and `else`"
            for offset in discarded_conditionals(code)
        ]
    return problems
