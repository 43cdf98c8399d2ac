"""Audit, repair, scan, sign and merge macOS wheels. LLVM reads the results, and delocate judges."""

import json
import zipfile

import pytest

from archives import make_wheel
from rigs.macos import (
    apple_tools,
    assert_delocate_is_satisfied,
    badly_signed,
    delocate,
    link,
    load_commands,
    slices_of,
)

pytestmark = pytest.mark.needs("llvm")

MODULE = "int outer(void); void* PyInit__core(void) { outer(); return 0; }"
OUTER = "int inner(void); int outer(void) { return inner(); }"
INNER = "int inner(void) { return 42; }"
CORE = "demo/_core.cpython-312-darwin.so"
ARCHS = {"arm64": ["arm64"], "x86_64": ["x86_64"], "universal2": ["x86_64", "arm64"]}
ROOM = "-headerpad", "0x400"


class Mac:
    """A module that needs libouter through @rpath, which needs libinner by its whole path."""

    def __init__(self, folder, felloe, arch="arm64", oldest="11.0", inner=INNER):
        self.folder, self.felloe, self.arch, self.lib = folder, felloe, arch, folder / "lib"
        options = {"archs": ARCHS[arch]}
        self.inner = link(self.lib / "libinner.dylib", INNER, *ROOM, **options)
        name = "@rpath/libouter.dylib"
        outer = link(self.lib / "libouter.dylib", OUTER, self.inner, *ROOM, name=name, **options)
        link(self.inner, inner, *ROOM, oldest=oldest, **options)
        module = link(folder / "core.so", MODULE, outer, "-rpath", self.lib, *ROOM, **options)
        self.files = {"demo/__init__.py": "", CORE: module.read_bytes()}

    def pack(self):
        tag = f"cp312-cp312-macosx_11_0_{self.arch}"
        return make_wheel(self.folder / "dist", self.files, tag=tag)

    def repair(self, *flags, **options):
        self.done = self.felloe("repair", "-w", self.folder / "out", *flags, self.pack(), **options)
        return next(self.folder.glob("out/*.whl"), None)

    def problems(self, wheel):
        report = json.loads(self.felloe("audit", "--json", wheel, code=None).stdout)
        return sorted({finding["id"] for finding in report["findings"]})


def members(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist() if name[-1] != "/"}


def commands(wheel, name):
    (file := wheel.with_name("member")).write_bytes(members(wheel)[name])
    return {entry for entry in load_commands(file) if "libSystem" not in entry[1]}


@pytest.mark.needs("delocate", "conda")
@pytest.mark.parametrize("arch", ARCHS)
def test_libraries_are_bundled_as_delocate_bundles_them(felloe, tmp_path, arch):
    mac = Mac(tmp_path, felloe, arch)
    assert mac.problems(mac.pack()) == ["build-path", "outside-library"]
    ours = mac.repair()
    assert mac.problems(ours) == []
    assert commands(ours, CORE) == {("LC_LOAD_DYLIB", "@loader_path/.dylibs/libouter.dylib")}
    assert_delocate_is_satisfied(ours, tmp_path / "judged")

    assert delocate("wheel", "-w", tmp_path / "theirs", mac.pack()).returncode == 0
    theirs = tmp_path / "theirs" / ours.name
    for name in (CORE, "demo/.dylibs/libouter.dylib", "demo/.dylibs/libinner.dylib"):
        assert commands(ours, name) == commands(theirs, name)


def test_the_tag_follows_the_newest_library(felloe, tmp_path):
    mac = Mac(tmp_path, felloe, oldest="13.0")
    assert mac.repair("--require-target-macos-version", "12.0", code=1) is None
    assert "libinner.dylib" in mac.done.stderr
    assert mac.repair("--require-target-macos-version", "latest", code=2) is None
    assert mac.repair().name.endswith("-macosx_13_0_arm64.whl")


def test_a_missing_library_is_refused_until_it_is_found(felloe, tmp_path):
    mac = Mac(tmp_path, felloe)
    moved = mac.lib.rename(tmp_path / "moved")
    assert mac.repair(code=1) is None
    assert "@rpath/libouter.dylib" in mac.done.stderr
    wheel = mac.repair("-L", ".libs", env={"DYLD_LIBRARY_PATH": moved})
    assert "demo/.libs/libinner.dylib" in members(wheel)


def test_an_excluded_library_stays_outside(felloe, tmp_path):
    wheel = Mac(tmp_path, felloe).repair("-e", "libinner")
    assert [name for name in members(wheel) if ".dylibs" in name] == ["demo/.dylibs/libouter.dylib"]


def test_a_library_that_lacks_a_symbol_is_refused(felloe, tmp_path):
    mac = Mac(tmp_path, felloe, inner="int other(void) { return 1; }")
    assert mac.repair(code=1) is None
    assert "takes inner from" in mac.done.stderr


def test_a_library_that_lacks_a_slice_is_refused(felloe, tmp_path):
    mac = Mac(tmp_path, felloe, "universal2")
    link(mac.inner, INNER, *ROOM)
    assert mac.repair(code=1) is None
    assert "no code for x86_64" in mac.done.stderr


def test_a_broken_signature_is_found_and_mended(felloe, tmp_path):
    mac = Mac(tmp_path, felloe)
    module = link(tmp_path / "plain.so", 'void* PyInit__core(void) { return "some words"; }')
    mac.files[CORE] = module.read_bytes().replace(b"some words", b"more words")
    assert badly_signed(mac.pack()) == [CORE]
    assert mac.problems(mac.pack()) == ["signature"]
    assert badly_signed(mac.repair()) == []


def test_a_header_with_no_room_names_the_linkers_flag(felloe, tmp_path):
    mac = Mac(tmp_path, felloe)
    del mac.files[CORE]
    module = link(tmp_path / "full.so", MODULE, mac.lib / "libouter.dylib", "-headerpad", "0")
    mac.files["demo/" + "deep/" * 40 + "_core.so"] = module.read_bytes()
    assert mac.repair(env={"DYLD_LIBRARY_PATH": mac.lib}, code=1) is None
    assert "-headerpad_max_install_names" in mac.done.stderr


def test_a_damaged_binary_is_named(felloe, tmp_path):
    mac = Mac(tmp_path, felloe)
    mac.files[CORE] = mac.files[CORE][:200]
    assert mac.repair(code=1) is None
    assert CORE in mac.done.stderr


@pytest.mark.needs("delocate", "conda")
def test_two_wheels_merge_into_universal2(felloe, tmp_path):
    halves = [
        Mac(tmp_path / arch, felloe, arch).repair("--no-sbom") for arch in ("arm64", "x86_64")
    ]
    felloe("merge", "-w", tmp_path / "ours", *halves)
    [ours] = tmp_path.glob("ours/*.whl")
    assert_delocate_is_satisfied(ours, tmp_path / "judged")
    assert delocate("merge", "-w", tmp_path / "theirs", *halves).returncode == 0
    theirs = tmp_path / "theirs" / ours.name
    assert members(ours).keys() == members(theirs).keys()
    assert commands(ours, CORE) == commands(theirs, CORE)
    thin = [members(half)[CORE] for half in halves]
    assert sorted(slices_of(members(ours)[CORE])) == sorted(thin)


def test_differing_files_stop_a_merge(felloe, tmp_path):
    halves = []
    for arch in ("arm64", "x86_64"):
        mac = Mac(tmp_path / arch, felloe, arch)
        mac.files["demo/config.py"] = f"machine = '{arch}'"
        halves.append(mac.repair())
    assert "demo/config.py" in felloe("merge", "-w", tmp_path, *halves, code=1).stderr
    felloe("merge", "-w", tmp_path, "--take-first", "demo/config.py", "--", *halves)
    assert members(next(tmp_path.glob("*.whl")))["demo/config.py"] == b"machine = 'arm64'"


def test_scan_finds_a_symbol_that_nothing_supplies(felloe, tmp_path):
    mac = Mac(tmp_path, felloe)
    source = (
        "int PyLong_FromLong(); int lost(); int PyInit__core() { return PyLong_FromLong(lost()); }"
    )
    mac.files[CORE] = link(tmp_path / "loose.so", source).read_bytes()
    output = felloe("scan", mac.pack(), code=None).stdout
    assert "FE7035" in output
    assert "lost" in output
    assert "PyLong_FromLong" not in output


def test_diff_names_a_library_that_is_needed_no_more(felloe, tmp_path):
    mac = Mac(tmp_path, felloe)
    old = mac.repair()
    mac.files[CORE] = link(tmp_path / "plain.so", "int PyInit__core() { return 0; }").read_bytes()
    assert "libouter.dylib" in felloe("diff", old, mac.pack(), code=None).stdout


@pytest.mark.needs("conda")
def test_a_signing_command_gets_each_binary(felloe, tmp_path):
    wheel = Mac(tmp_path, felloe).repair()
    command = "codesign -f -s - -i org.example.demo {files}"
    path = {"PATH": f"{apple_tools()}:/usr/bin:/bin"}
    felloe("sign", "--codesign-command", command, "-w", tmp_path / "signed", wheel, env=path)
    signed = tmp_path / "signed" / wheel.name
    assert sum(b"org.example.demo" in data for data in members(signed).values()) == 3
    assert badly_signed(signed) == []
