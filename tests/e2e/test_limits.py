"""Input past a limit of docs/limits.md is refused by name, with little memory and CPU time."""

import resource
import struct

import pytest

from archives import make_wheel
from projects import PYPROJECT


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (256_000_000,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (60,) * 2)


def elf(body=b"", segments=(), segment_count=None, sections=b""):
    """`segments` are types, with the place and size of their part of `body`. All is loaded."""
    start = 64 + 56 * (len(segments) + 1)
    size = start + len(body)
    table = [(1, -start, size), *segments]
    header = b"\x7fELF\2\1\1".ljust(16, b"\0") + struct.pack(
        "<HHIQQQIHHHHHH",
        *(3, 62, 1, 0, 64, size if sections else 0, 0, 64, 56),
        *(segment_count or len(table), 64, 0, 1),
    )
    for kind, at, length in table:
        header += struct.pack("<IIQQQQQQ", kind, 4, *[start + at] * 3, length, length, 8)
    return header + body + sections


BODY = 64 + 56 * 2  # where the body of a file with one such segment starts


def dynamic(entries, data=b""):
    """`data` is at BODY."""
    table = b"".join(struct.pack("<qQ", *entry) for entry in [*entries, (0, 0)])
    data += bytes(-len(data) % 8)
    return elf(data + table, [(2, len(data), len(table))])


def strings(size):
    return [(5, BODY), (10, size)]


def many_sections(count):
    return elf(sections=struct.pack("<32xQ24x", count) + bytes(64 * count))


def many_symbols(count):
    return dynamic([*strings(1), (4, BODY), (6, BODY), (11, 24)], struct.pack("<II", 0, count))


def many_versions(count):
    need = struct.pack("<HHIII", 1, count, 0, 16, 0)
    data = bytes(8) + need + struct.pack("<IHHII", 0, 0, 2, 0, 16) * count
    return dynamic([*strings(1), (0x6FFFFFFE, BODY + 8), (0x6FFFFFFF, 1)], data)


def pe(directory, data):
    """A DLL whose one section, at 0x1000, is the data directory of that number."""
    optional = bytearray(240)
    struct.pack_into("<H30xII16xII", optional, 0, 0x20B, 0x1000, 0x200, 0x2000 + len(data), 0x200)
    struct.pack_into("<I", optional, 108, 16)
    struct.pack_into("<II", optional, 112 + 8 * directory, 0x1000, len(data))
    head = b"MZ".ljust(60, b"\0") + struct.pack("<I4sHH12xHH", 64, b"PE", 0x8664, 1, 240, 0x2022)
    section = struct.pack("<8sIIII12xI", b".data", len(data), 0x1000, len(data), 0x200, 0xC0000040)
    return (head + optional + section).ljust(0x200, b"\0") + data


def many_imports(count):
    end = 0x1000 + 20 * (count + 1)
    return pe(
        1,
        struct.pack("<5I", end + 8, 0, 0, end, end + 8) * count + bytes(20) + b"a.dll" + bytes(11),
    )


BINARIES = {
    "1000 program headers": lambda: elf(bytes(60_000), segment_count=1001),
    "10000 dynamic entries": lambda: dynamic([(21, 0)] * 10_001),
    "5000000 dynamic symbols": lambda: many_symbols(5_000_001),
    "10000 symbol versions": lambda: many_versions(10_001),
    "1000000 bytes in a search path": lambda: dynamic(
        [*strings(1_000_002), (29, 0)], b":" * 1_000_001 + b"\0"
    ),
    "4096 imported DLLs": lambda: many_imports(4097),
}


@pytest.mark.parametrize("limit", BINARIES)
def test_binaries(felloe, tmp_path, limit):
    data = BINARIES[limit]()
    windows = data.startswith(b"MZ")
    name, platform = ("demo/core.pyd", "win_amd64") if windows else ("demo/core.so", "linux_x86_64")
    wheel = make_wheel(tmp_path, {name: data}, tag=f"py3-none-{platform}")
    error = felloe("repair", "-w", tmp_path / "out", wheel, code=1, preexec_fn=capped).stderr
    assert f"limit of {limit}" in error
    assert name in error
    assert not list(tmp_path.glob("out/*"))


def with_section(name, data):
    names = b"\0.shstrtab\0" + name + b"\0"
    start = 64 + 56
    records = [(0, 0, 0, 3), (1, 3, start, len(names)), (11, 1, start + len(names), len(data))]
    table = b"".join(struct.pack("<II16xQQ24x", *record) for record in records)
    return elf(names + data, sections=table)


def many_targets(count):
    names = [b"hip-amdgcn-amd-amdhsa--gfx%d" % n for n in range(1000, 1000 + count)]
    table = b"".join(struct.pack("<3Q", 32, 8, len(name)) + name for name in names)
    return with_section(
        b".hip_fatbin", b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", count) + table
    )


def one_long_name(count, length):
    symbols = struct.pack("<IBBHQQ", 0, 0x12, 0, 0, 0, 0) * count
    data = struct.pack("<II", 0, count) + symbols + b"a" * length + b"\0"
    table = [(5, BODY + 8 + len(symbols)), (10, length + 1), (4, BODY), (6, BODY + 8), (11, 24)]
    return dynamic(table, data)


def many_streams(count):
    header = b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0" + struct.pack("<6I", 512, 0, 3, 4, 0, 1)
    return b"".join(part.ljust(512, b"\0") for part in (header, b"\2", struct.pack("<I", count)))


OTHERS = {
    "1000 GPU targets": ("audit", "core.so", lambda: many_targets(1001)),
    "1000000000 bytes of names": ("audit", "core.so", lambda: one_long_name(20_000, 100_000)),
    "100000 functions": ("audit", "core.pyd", lambda: pe(0, struct.pack("<20xI16x", 100_001))),
    "1000 debug entries": ("symbols", "core.pyd", lambda: pe(6, bytes(28 * 1001))),
    "100000 streams": ("symbols", "core.pdb", lambda: many_streams(100_001)),
}


@pytest.mark.parametrize("limit", OTHERS)
def test_other_tables(felloe, tmp_path, limit):
    command, name, make = OTHERS[limit]
    platform = "linux_x86_64" if name.endswith(".so") else "win_amd64"
    wheel = make_wheel(tmp_path, {"demo/" + name: make()}, tag=f"py3-none-{platform}")
    flags = ["-w", "out", "--store", "store"] if command == "symbols" else []
    done = felloe(command, *flags, wheel, code=None, preexec_fn=capped, cwd=tmp_path)
    assert done.returncode in (0, 1)
    assert f"limit of {limit}" in done.stdout + done.stderr


def test_too_many_sections_are_passed_over_as_the_loader_does(felloe, tmp_path):
    wheel = make_wheel(tmp_path, {"core.so": many_sections(3_000_000)}, tag="py3-none-linux_x86_64")
    assert "manylinux" in felloe("repair", "-w", tmp_path / "out", wheel, preexec_fn=capped).stdout


@pytest.mark.parametrize(
    ("metadata", "words"),
    [
        (lambda: "Classifier: a\n" * 100_001, "limit of 100000 metadata fields"),
        (lambda: "Summary: " + "a" * 17_000_000 + "\n", "METADATA"),
        (str, "limit of 65536 bytes"),
    ],
)
def test_metadata(felloe, tmp_path, metadata, words):
    wheel = make_wheel(tmp_path, {"demo/a.py": ""}, metadata=metadata())
    edit = [
        "edit",
        "--add-requirement",
        "b" if metadata() else "b; " + "(" * 70_000,
        "-w",
        tmp_path / "out",
        wheel,
    ]
    done = felloe(*edit, code=None, preexec_fn=capped)
    assert done.returncode in (1, 2)
    assert words in done.stderr


RECIPES = {
    "1000000 bytes of TOML": "#" * 1_000_001,
    "32 levels": "a = " + "[" * 100_000,
    "32 levels of nested TOML": "a." * 100_000 + "b = 1",
    "over 10000 builds": "[matrix]\n" + "".join(f"own{n} = [1, 2, 3, 4]\n" for n in range(20)),
    "over 32 axes": "[matrix]\n" + "".join(f"own{n} = [1]\n" for n in range(40)),
    "1000 bytes for its name": "matrix.own = '" + "a" * 1001 + "'",
    "1000 placeholders": "test.command = '" + "{id}" * 1001 + "'",
    "limit of 1000000 bytes": "test.command = 'a'\n"
    + "[[when]]\nmatch = {}\ntest.command = ['...', '...']\n" * 60,
}


@pytest.mark.parametrize("limit", RECIPES)
def test_recipes(felloe, tmp_path, limit):
    (tmp_path / "pyproject.toml").write_text(PYPROJECT)
    (tmp_path / "felloe.toml").write_text(RECIPES[limit])
    error = felloe("plan", tmp_path, code=2, preexec_fn=capped).stderr
    assert limit in error
    assert "felloe.toml" in error


@pytest.mark.parametrize(
    ("text", "limit"),
    [(lambda: "[" * 1_000_000, "100 levels"), (lambda: " " * 64_000_001, "64000000 bytes")],
)
def test_json(felloe, tmp_path, text, limit):
    (tmp_path / "records").mkdir()
    (tmp_path / "records/run.json").write_text(text())
    error = felloe("report", tmp_path, code=1, preexec_fn=capped).stderr
    assert f"run.json passes the limit of {limit}" in error
