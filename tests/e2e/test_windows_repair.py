"""Repair and audit of Windows wheels. wine's loader, llvm-readobj and pefile are the judges."""

import json
import random
import re
import shutil
import struct

import pytest

from archives import make_wheel, read_checked
from rigs import run
from rigs.windows import Linker, mingw, windows_python

pytestmark = pytest.mark.needs("llvm")

TAG = "cp312-cp312-win_amd64"
HASHED = r"-[0-9a-f]{32}\.dll"
DELAY_HELPER = """
    void* LoadLibraryA(const char*); void* GetProcAddress(void*, const char*);
    extern char __ImageBase[];
    void* __delayLoadHelper2(unsigned* entry, void** slot) {
        void* dll = LoadLibraryA(__ImageBase + entry[1]);
        return *slot = GetProcAddress(dll, __ImageBase + *(unsigned*)(__ImageBase + entry[4]) + 2);
    }"""


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    """core.pyd needs Dep.dll, which needs base.dll."""
    linker = Linker(tmp_path_factory.mktemp("parts"))
    base = linker.link("dlls/base.dll", "API int base(void) { return 40; }")
    dep = linker.link("dlls/Dep.dll", "API int dep(void) { return base() + 2; }", base)
    linker.core = linker.module("core", "dep()", dep).read_bytes()
    linker.base, linker.dep, linker.dlls = base, dep, dep.parent
    return linker


@pytest.fixture
def repair(felloe, tmp_path):
    """Gives the repaired wheel, after seeing that a second repair would change nothing."""

    def call(files, *flags, code=0, tag=TAG, **options):
        call.input = make_wheel(tmp_path / "in", files, tag=tag, **options)
        call.done = felloe("repair", call.input, "-w", tmp_path / "out", *flags, code=code)
        if code:
            assert not list(tmp_path.glob("out/*"))
            return call.done.stderr
        output = tmp_path / "out" / call.input.name
        call.members = read_checked(output)
        felloe("repair", output, "-w", tmp_path / "again", *flags)
        assert read_checked(tmp_path / "again" / output.name) == call.members
        return output

    return call


@pytest.fixture
def value(wine, tmp_path):
    def call(module, *wheels):
        code = f"import {module}; print({module}.value)"
        done = wine.python(code, *wheels, site=tmp_path / "site")
        return done.stdout.strip() or done.stderr.strip().splitlines()[-1]

    return call


def imports(data):
    import pefile

    image = pefile.PE(data=data)
    tables = ("DIRECTORY_ENTRY_IMPORT", "DIRECTORY_ENTRY_DELAY_IMPORT")
    return [entry.dll.decode() for table in tables for entry in getattr(image, table, [])]


def dlls(members):
    return sorted(re.sub(HASHED, "-#.dll", name) for name in members if name.endswith(".dll"))


NAMESPACE = "__path__ = __import__('pkgutil').extend_path(__path__, __name__)\n"
INIT = '"""Docs."""\r\nfrom __future__ import annotations\r\nfrom . import core\r\n'
LAYOUTS = {
    "package": ("demo/core.pyd", {"demo/__init__.py": INIT}, "demo.core", "demo.libs/"),
    "top level": ("core.pyd", {}, "core", ""),
    "platlib": (
        "{data}/platlib/demo/core.pyd",
        {"demo/__init__.py": ""},
        "demo.core",
        "demo.libs/",
    ),
    "namespace": ("space/core.pyd", {}, "space.core", "space/"),
    "in a namespace": ("a/b/core.pyd", {"a/b/__init__.py": ""}, "a.b.core", "demo.libs/"),
    "pkgutil": ("space/core.pyd", {"space/__init__.py": NAMESPACE}, "space.core", "space/"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_module_imports_only_once_it_is_repaired(parts, repair, value, layout):
    member, others, module, folder = LAYOUTS[layout]
    output = repair({member: parts.core, **others}, "--add-path", parts.dlls)
    assert dlls(repair.members) == [f"{folder}Dep-#.dll", f"{folder}base-#.dll"]
    assert f"from {parts.dep}" in repair.done.stderr
    assert "DLL load failed" in value(module, repair.input)
    assert value(module, output) == "42"
    assert repair.members.get("space/__init__.py", NAMESPACE.encode()) == NAMESPACE.encode()


@pytest.mark.needs("pefile")
@pytest.mark.parametrize("platform", ["win32", "win_arm64", "win_amd64"])
def test_each_platform_takes_its_own_dll_in_any_letter_case(repair, tmp_path, parts, platform):
    other = Linker(tmp_path / "other", "win32" if platform == "win_amd64" else "win_amd64")
    other.link("dep.dll", "API int dep(void) { return 0; }")
    linker = Linker(tmp_path / platform, platform)
    dep = linker.link("dep.dll", "API int dep(void) { return 1; }")
    stubs = [linker.imports("DEP.DLL", "dep"), linker.imports("KeRnEl32", "f")]
    files = {"demo/__init__.py": "", "demo/m.pyd": linker.module("m", "dep() + f()", *stubs)}
    files["demo/m.pyd"] = files["demo/m.pyd"].read_bytes()
    tag = f"cp312-cp312-{platform}"
    message = repair(files, "--add-path", other.folder, tag=tag, code=1)
    assert f"demo/m.pyd → DEP.DLL is not found; {other.folder}/dep.dll is for" in message
    repair(files, "--add-path", f"{other.folder};{linker.folder}", tag=tag)
    [bundled] = [name for name in repair.members if name.endswith(".dll")]
    assert repair.members[bundled] == dep.read_bytes()
    assert bundled.split("/")[1] in imports(repair.members["demo/m.pyd"])


@pytest.mark.parametrize("member", ["demo/late.pyd", "late.pyd"])
def test_delay_imports_are_found(parts, linker, repair, value, member):
    kernel = linker.imports("kernel32.dll", "LoadLibraryA", "GetProcAddress")
    inputs = [parts.dep, kernel, "/delayload:Dep.dll"]
    late = linker.module("late", "dep()", *inputs, prelude=DELAY_HELPER).read_bytes()
    output = repair({member: late, "demo/__init__.py": ""}, "--add-path", parts.dlls)
    assert value(member[:-4].replace("/", "."), output) == "42"


def test_a_forwarder_brings_its_target_under_the_old_name(parts, linker, repair, value):
    front = linker.link("front.dll", "API int unused;", "/export:answer=base.base")
    files = {"demo/m.pyd": linker.module("m", "answer()", front).read_bytes()}
    output = repair({**files, "demo/__init__.py": ""}, "--add-path", f"{parts.dlls}:{front.parent}")
    assert dlls(repair.members) == ["demo.libs/base.dll", "demo.libs/front-#.dll"]
    assert value("demo.m", output) == "40"


def test_dlls_and_programs_in_the_wheel_are_followed(parts, linker, repair, value, wine, tmp_path):
    tool = linker.link("tool.exe", "int main(void) { return dep(); }", parts.dep)
    files = {"demo/__init__.py": "", "demo/core.pyd": parts.core, "demo/note.txt": "MZ, no more"}
    files |= {"demo/lib/dep.dll": parts.dep.read_bytes(), "demo/bin/tool.exe": tool.read_bytes()}
    assert value("demo.core", repair(files, "--add-path", parts.dlls)) == "42"
    assert wine(tmp_path / "site/demo/bin/tool.exe").returncode == 42
    assert repair.members["demo/core.pyd"] == parts.core

    output = repair(files, "--add-path", parts.dlls, "--ignore-existing")
    assert repair.members["demo/lib/dep.dll"] == parts.dep.read_bytes()
    assert value("demo.core", output) == "42"


def test_delvewheels_flags(parts, linker, repair, value):
    files = {"demo/__init__.py": "", "demo/core.pyd": parts.core}
    path = ["--add-path", parts.dlls]
    repair(files, *path, "--no-mangle", "x.dll;BASE.dll", "-L", ".dlls", "--include-imports")
    assert dlls(repair.members) == ["demo.dlls/Dep-#.dll", "demo.dlls/base.dll"]
    assert "demo.dlls/base.lib" in repair.members
    repair(files, *path, "--no-mangle-all", "--analyze-existing", "--no-diagnostic")
    assert repair.members["demo/core.pyd"] == parts.core
    repair(files, *path, "--exclude", "B*.dll:nothing.dll", "--namespace-pkg", "demo")
    assert dlls(repair.members) == ["demo/Dep-#.dll"]
    assert "nothing.dll matches no DLL" in repair.done.stderr

    assert "no Python file has" in repair_fresh(repair, files, *path, "--custom-patch")
    custom = "if True:\n    # delvewheel: patch\n    pass\n"
    output = repair({**files, "demo/__init__.py": custom}, *path, "--custom-patch")
    assert repair.members["demo/__init__.py"].startswith(b"if True:\n    # felloe: begin")
    assert value("demo.core", output) == "42"


def repair_fresh(repair, *arguments, **options):
    shutil.rmtree(repair.input.parents[1] / "out", ignore_errors=True)
    return repair(*arguments, code=1, **options)


def test_an_included_dll_answers_to_loadlibrary(parts, linker, repair, value):
    kernel = linker.imports("kernel32.dll", "LoadLibraryA", "GetProcAddress")
    call = '((int (*)(void))GetProcAddress(LoadLibraryA("dep.dll"), "dep"))()'
    prelude = "void* LoadLibraryA(const char*); void* GetProcAddress(void*, const char*);"
    files = {"demo/m.pyd": linker.module("m", call, kernel, prelude=prelude).read_bytes()}
    output = repair(
        {**files, "demo/__init__.py": ""}, "--add-path", parts.dlls, "--include=dep.dll"
    )
    assert dlls(repair.members) == ["demo.libs/Dep.dll", "demo.libs/base-#.dll"]
    assert value("demo.m", output) == "42"


@pytest.mark.parametrize("member", ["demo/core.pyd", "core.pyd"])
def test_dlls_from_another_wheel(parts, repair, value, tmp_path, member):
    theirs = {f"vendor/bin/{dll.name}": dll.read_bytes() for dll in (parts.dep, parts.base)}
    vendor = make_wheel(tmp_path / "v", theirs, name="vendor", tag="py3-none-win_amd64")
    files = {"demo/__init__.py": "", member: parts.core}
    assert "no Requires-Dist" in repair(files, "--from-wheel", vendor, code=1)
    output = repair(files, "--from-wheel", vendor, metadata="Requires-Dist: vendor\n")
    assert dlls(repair.members) == []
    assert value(member[:-4].replace("/", "."), output, vendor) == "42"


def test_the_driver_is_never_bundled(linker, repair):
    driver = linker.link("nvcuda.dll", "API int cuInit(void) { return 0; }")
    files = {"m.pyd": linker.module("m", "cuInit()", driver).read_bytes()}
    assert "belongs to the driver" in repair(files, "--include", driver, code=1)
    assert "no binary has code for sm_90" in repair(files, "--gpu-targets", "sm_90", code=1)
    repair(files, "--add-path", linker.folder)
    assert dlls(repair.members) == []
    assert "left nvcuda.dll to the driver" in repair.done.stderr


def test_gpu_code_is_read(linker, repair):
    ptx = b".version 8.0\n.target sm_80\n".ljust(32, b"\0")
    entry = struct.pack("<HHIQIIHHIIIQQQ", 1, 0x101, 64, len(ptx), 0, 0, 0, 8, 80, 0, 0, 0x11, 0, 0)
    fatbin = struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entry + ptx)) + entry + ptx
    data = ",".join(map(str, fatbin))
    prelude = f'__attribute__((section(".nv_fatb"))) API const unsigned char code[] = {{{data}}};'
    files = {"m.pyd": linker.module("m", "0", prelude=prelude).read_bytes()}
    assert "no code for sm_90, only compute_80" in repair(files, "--gpu-targets=sm_90", code=1)
    repair(files, "--gpu-targets=compute_80")


def with_versions(data, major, minor):
    import pefile

    image = pefile.PE(data=data)
    image.OPTIONAL_HEADER.MajorLinkerVersion = major
    image.OPTIONAL_HEADER.MinorLinkerVersion = minor
    return bytes(image.write())


@pytest.mark.needs("conda", "pefile")
def test_the_newest_cpp_runtime_is_taken_and_an_old_one_is_named(linker, repair, tmp_path):
    old = linker.link("jdk/msvcp140.dll", "API int _Mtx_lock(void) { return 0; }")
    old.write_bytes(with_versions(old.read_bytes(), 14, 29))
    module = linker.module("m", "_Mtx_lock()", old).read_bytes()
    files = {"demo/__init__.py": "", "demo/m.pyd": with_versions(module, 14, 40)}
    assert "older 14.29, with which std::mutex" in repair(files, "--add-path", old.parent, code=1)
    repair(files, "--add-path", f"{old.parent};{windows_python()}")
    [bundled] = [name for name in repair.members if name.endswith(".dll")]
    assert repair.members[bundled] == (windows_python() / "msvcp140.dll").read_bytes()
    assert re.fullmatch("demo.libs/msvcp140" + HASHED, bundled)
    assert "warning" not in repair.done.stderr
    repair({**files, "demo/m.pyd": with_versions(module, 14, 36)}, "--add-path", old.parent)
    assert "warning: demo/m.pyd was linked by Visual C++ 14.36" in repair.done.stderr


@pytest.mark.needs("pefile")
def test_a_signed_dll_loses_its_signature_only_if_its_imports_change(linker, repair, value):
    import pefile

    stub = linker.imports("msvcp140_1.dll", "_Aligned_get_default_resource")
    module = linker.module("m", "!!_Aligned_get_default_resource()", stub)
    output = repair({"m.pyd": module.read_bytes()}, "--add-path", windows_python())
    assert "msvcp140_1.dll loses its signature" in repair.done.stderr
    for name in filter(lambda name: name.endswith(".dll"), repair.members):
        image = pefile.PE(data=repair.members[name])
        edited = name.startswith("msvcp140_1")
        assert (image.OPTIONAL_HEADER.DATA_DIRECTORY[4].Size == 0) == edited
        assert (image.get_overlay() is None) == edited
        assert image.verify_checksum()
    assert value("m", output) == "1"


def without_room(data, header_too):
    """Fills the padding of every section, and maybe the room for another section header."""
    import pefile

    image = pefile.PE(data=data)
    for section in image.sections:
        section.Misc_VirtualSize = max(section.Misc_VirtualSize, section.SizeOfRawData)
    if header_too:
        image.set_bytes_at_offset(image.sections[-1].get_file_offset() + 40, b"taken")
    return bytes(image.write())


@pytest.mark.needs("pefile")
@pytest.mark.parametrize("room", ["padding", "header", "none"])
def test_trailing_data_and_the_checksum_survive(parts, repair, value, tmp_path, room):
    import pefile

    source, dep = tmp_path / "dep.c", tmp_path / "dlls/dep.dll"
    source.write_text("int base(void); int dep(void) { return base() + 2; }")
    dep.parent.mkdir()
    run(mingw("gcc"), "-g", "-shared", source, parts.base, "-o", dep)
    data = dep.read_bytes() + b"an archive, read from the end"
    dep.write_bytes(data if room == "padding" else without_room(data, room == "none"))
    output = repair({"core.pyd": parts.core}, "--add-path", f"{dep.parent}:{parts.dlls}")
    [name] = [name for name in repair.members if name.startswith("dep-")]
    before, after = pefile.PE(data=data), pefile.PE(data=repair.members[name])
    assert after.get_overlay() == before.get_overlay()
    assert after.verify_checksum()
    assert len(after.sections) - len(before.sections) == (room == "header")
    assert value("core", output) == "42"
    assert run(mingw("nm"), tmp_path / "site" / name) == run(mingw("nm"), dep)


@pytest.mark.needs("pefile")
def test_flags_that_keep_the_loader_from_looking_are_cleared(parts, linker, repair):
    import pefile

    config = "const unsigned short _load_config_used[128] = {256, [39] = 0x800};"
    module = linker.module("m", "base()", parts.base, prelude=config).read_bytes()
    repair({"m.pyd": module}, "--add-path", parts.dlls, "--no-mangle-all")
    for data, flags in ((module, 0x800), (repair.members["m.pyd"], 0)):
        image = pefile.PE(data=data)
        table = image.OPTIONAL_HEADER.DATA_DIRECTORY[10].VirtualAddress
        assert image.get_word_at_rva(table + 78) == flags


def test_what_would_not_load_is_refused(parts, linker, repair):
    wrong = linker.link("wrong/dep.dll", "API int other(void) { return 0; }")
    message = repair({"core.pyd": parts.core}, "--add-path", wrong.parent, code=1)
    assert f"core.pyd needs dep, which {wrong} does not export" in message
    plain = linker.module("m", "0").read_bytes()
    assert "is for win_amd64, not win32" in repair(
        {"m.pyd": plain}, tag="cp312-cp312-win32", code=1
    )
    assert "has a suffix" in repair({"m.cp311-win_amd64.pyd": plain}, code=1)
    assert "another system" in repair({"m.cpython-312-x86_64-linux-gnu.so": plain[2:]}, code=1)
    exact = linker.module("m", "f()", linker.imports("python312.dll", "f")).read_bytes()
    assert "links to python312.dll" in repair({"m.pyd": exact}, tag="cp312-abi3-win_amd64", code=1)
    assert "m.pyd: it is cut short" in repair({"m.pyd": plain[:1100]}, code=1)


def test_damaged_files_never_crash_the_repair(parts, felloe, tmp_path):
    chance = random.Random(7)
    for _ in range(60):
        data = bytearray(parts.core)
        filled = [at for at, byte in enumerate(data) if byte and at > 2]
        for at in chance.sample(filled, 4):
            data[at] = chance.choice([0, 0x7F, 0xFF, chance.randrange(256)])
        wheel = make_wheel(tmp_path, {"core.pyd": bytes(data)}, tag=TAG)
        done = felloe("repair", wheel, "-w", tmp_path / "out", "--add-path", parts.dlls, code=None)
        assert done.returncode == 0 or (done.returncode == 1 and wheel.name in done.stderr)


def test_the_audit_says_what_a_repair_would_do(parts, felloe, repair):
    output = repair({"demo/__init__.py": "", "demo/core.pyd": parts.core}, "--add-path", parts.dlls)
    report = json.loads(felloe("show", "--json", "--add-path", parts.dlls, repair.input).stdout)
    assert report["overall_tag"] == "win_amd64"
    assert report["external_libs"] == {"dep.dll": str(parts.dep), "base.dll": str(parts.base)}
    assert "Dep.dll is not found" in felloe("audit", "--strict", repair.input, code=1).stdout
    assert json.loads(felloe("audit", "--json", "--strict", output).stdout)["findings"] == []
