"""The hardening rules for Windows binaries, each on a file that is linked to break it alone."""

import json

import pytest

from archives import make_wheel
from rigs import run
from rigs.windows import Linker, certificate, microsofts_build

pytestmark = pytest.mark.needs("llvm")

TAG = "py3-none-win_amd64"
# What a C runtime would bring.
SOURCE = """
    #include <stdint.h>
    extern char __guard_fids_table[], __guard_fids_count[], __guard_flags[];
    uintptr_t __security_cookie = COOKIE;
    void* __guard_check_icall_fptr;
    const uintptr_t _load_config_used[19] = {152, [11] = (uintptr_t)&__security_cookie,
        [16] = (uintptr_t)__guard_fids_table, (uintptr_t)__guard_fids_count, 0x500};
    int main(void) { return f(); }"""
COOKIE = "-DCOOKIE=0x2b992ddfa232"


@pytest.fixture
def scan(felloe, tmp_path):
    def call(files, *flags):
        wheel = make_wheel(tmp_path, files, tag=TAG)
        report = json.loads(felloe("scan", "--json", wheel, *flags, code=None).stdout)
        call.findings = [f for f in report["wheels"][0]["findings"] if f["path"] in files]
        return {f["rule"] for f in call.findings if f["rule"].startswith("BA")}

    return call


def program(linker, *flags, compile=(COOKIE,), name="t.exe"):
    stub = linker.imports("kernel32.dll", "f")
    inputs = [stub, "/guard:cf", "/cetcompat", *flags]
    return linker.link(name, SOURCE, *inputs, compile=["-ffreestanding", *compile]).read_bytes()


@pytest.mark.parametrize(
    ("flag", "rule"),
    [
        ("/nologo", None),
        ("/base:0x400000", "BA2001"),
        ("/guard:no", "BA2008"),
        ("/dynamicbase:no", "BA2009"),
        ("/merge:.rdata=.text", "BA2010"),
        ("/highentropyva:no", "BA2015"),
        ("/largeaddressaware:no", "BA2015"),
        ("/nxcompat:no", "BA2016"),
        ("/section:.data,RWS", "BA2019"),
        ("/section:.data,RWE", "BA2021"),
        ("/cetcompat:no", "BA2025"),
    ],
)
def test_a_linker_flag_breaks_one_rule(scan, linker, flag, rule):
    assert scan({"t.exe": program(linker, flag)}) == {rule} - {None}


def test_a_changed_cookie(scan, linker):
    assert scan({"t.exe": program(linker, compile=["-DCOOKIE=1"])}) == {"BA2012"}


def test_safe_exception_handlers_are_asked_of_x86_alone(scan, tmp_path):
    for platform, flag, found in [
        ("win32", "/safeseh:no", True),
        ("win32", "/safeseh", False),
        ("win_arm64", "/nologo", False),
    ]:
        linker = Linker(tmp_path / platform, platform)
        data = linker.link("a.dll", "API int f(void) { return 1; }", flag).read_bytes()
        assert ("BA2018" in scan({"a.dll": data})) == found


@pytest.mark.needs("osslsigncode")
def test_weak_and_broken_signatures(scan, linker, tmp_path):
    program(linker)

    def signed(*flags, source="t.exe", bits=2048):
        certificate(tmp_path, "c", bits=bits)
        output = linker.folder / f"{len(list(linker.folder.iterdir()))}.exe"
        keys = ["-key", tmp_path / "c.key", "-certs", tmp_path / "c.pem"]
        run("osslsigncode", "sign", *keys, *flags, "-in", linker.folder / source, "-out", output)
        return output

    good, old = signed("-h", "sha256").read_bytes(), signed("-h", "sha1")
    assert scan({"t.exe": good}) == set()
    assert scan({"t.exe": signed("-nest", "-h", "sha256", source=old).read_bytes()}) == set()
    for data, words in [
        (old.read_bytes(), "SHA1 for the file"),
        (signed("-h", "sha256", bits=1024).read_bytes(), "a key of 1024 bits"),
        (good.replace(b"DOS mode", b"DOS mood"), "altered after signing"),
    ]:
        assert scan({"t.exe": data}) == {"BA2022"}
        assert any(words in finding["message"] for finding in scan.findings)


def test_clangs_pdb_shows_missing_stack_checks(scan, linker):
    for flags, rules in [([], {"BA2011"}), (["-fstack-protector-strong"], set())]:
        data = program(linker, "/debug", compile=[COOKIE, "-g", "-gcodeview", *flags])
        assert scan({"t.exe": data}) == set()
        assert "FE1005" in [finding["rule"] for finding in scan.findings]
        assert scan({"t.exe": data}, "--symbols", linker.folder) == rules
        assert scan({"t.exe": data, "x/T.pdb": (linker.folder / "t.pdb").read_bytes()}) == rules


@pytest.mark.needs("conda")
def test_microsofts_pdb_shows_the_compiler_and_its_checks(scan):
    files = {
        name: (microsofts_build() / name).read_bytes() for name in ("python.exe", "python.pdb")
    }
    assert not scan(files) & {"BA2006", "BA2011", "BA2012"}
    assert "FE1005" not in [finding["rule"] for finding in scan.findings]

    # S_COMPILE3: kind, flags, machine, then the version of the front end.
    pdb = bytearray(files["python.pdb"])
    name = -1
    while (name := pdb.find(b"Microsoft (R) Optimizing Compiler", name + 1)) >= 0:
        pdb[name - 21] &= ~0x20
        pdb[name - 16] = 16
    assert scan({**files, "python.pdb": bytes(pdb)}) >= {"BA2006", "BA2011"}
