"""Each hardening rule fires when its own flag is taken from a hardened build, and no other does."""

import json
import random
import re
import subprocess

import pytest

from archives import make_wheel

SOURCE = """#include <stdio.h>
#include <string.h>
int greet(const char* name) { char line[40]; strcpy(line, name); return printf("%s!", line); }
int main(int count, char** words) { return greet(words[count - 1]); }
"""
HARDENED = (
    "-O2 -g -gdwarf-5 -fPIC -D_FORTIFY_SOURCE=2 -fstack-protector-strong -fstack-clash-protection "
    "-fcf-protection=full -Wl,-z,relro,-z,now,-z,noexecstack,--build-id -nostartfiles -shared"
)
TAG = "py3-none-manylinux_2_34_x86_64"


def build(folder, flags, without=(), compiler="gcc"):
    command = [word for word in HARDENED.split() if word not in without] + flags.split()
    (folder / "a.c").write_text(SOURCE)
    subprocess.run([compiler, "-w", "a.c", "-o", "a.so", *command], cwd=folder, check=True)
    return folder / "a.so"


@pytest.fixture
def scan(felloe, tmp_path):
    def run(binary, *arguments):
        wheel = make_wheel(tmp_path, {"demo/a.so": binary.read_bytes()}, tag=TAG)
        done = felloe("scan", "--json", wheel, *arguments, code=None)
        (report,) = json.loads(done.stdout)["wheels"]
        assert done.returncode == (0 if report["passed"] else 1)
        return {f["rule"]: f["level"] for f in report["findings"] if f["rule"] != "BA4002"}

    return run


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", {}),
        ("-gz -gdwarf64", {}),
        ("-Wl,-rpath,$ORIGIN/../lib", {}),
        ("-Wl,-z,execstack", {"BA3002": "error", "BA3006": "warning"}),
        ("-fno-stack-protector", {"BA3003": "warning"}),
        ("-fstack-protector", {"BA3003": "warning"}),
        ("-fno-stack-protector -s", {"BA3003": "warning", "FE1005": "note"}),
        ("-s", {"FE1005": "note"}),
        ("-gdwarf-4", {"BA3004": "note"}),
        ("-fno-stack-clash-protection", {"BA3005": "warning"}),
        ("-fno-stack-clash-protection -gz", {"BA3005": "warning"}),
        ("-fno-stack-clash-protection -gdwarf-2", {"BA3004": "note", "BA3005": "warning"}),
        ("-Wl,-z,norelro", {"BA3010": "warning"}),
        ("-Wl,-z,lazy", {"BA3011": "warning"}),
        ("-U_FORTIFY_SOURCE", {"BA3030": "warning"}),
        ("-fcf-protection=branch", {"FE1001": "warning"}),
        ("-fno-PIC -mcmodel=large -Wl,-z,notext", {"FE1002": "error"}),
        ("-Wl,-rpath,$ORIGIN:", {"FE1003": "error"}),
        ("-Wl,-rpath,lib,--disable-new-dtags", {"FE1003": "error"}),
        ("-Wl,-rpath,/opt/site/lib", {"FE1003": "warning"}),
    ],
)
def test_a_library(scan, tmp_path, flags, expected):
    assert scan(build(tmp_path, flags)) == expected


def test_a_program(scan, tmp_path):
    assert scan(build(tmp_path, "-pie -emain", without=["-shared"])) == {}
    assert scan(build(tmp_path, "-no-pie -emain", without=["-shared"])) == {"BA3001": "warning"}


@pytest.mark.needs("llvm")
@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("-shared", {"FE1005": "note"}),
        ("-shared -grecord-command-line", {}),
        ("-shared -grecord-command-line -fno-stack-clash-protection", {"BA3005": "warning"}),
        ("-pie -Wl,-emain -grecord-command-line", {"BA3031": "note"}),
    ],
)
def test_clang(scan, tmp_path, flags, expected):
    assert scan(build(tmp_path, flags, without=["-shared"], compiler="clang")) == expected


def test_a_segment_that_is_writable_and_executable(scan, tmp_path):
    (tmp_path / "b.c").write_text('asm(".section .mixed,\\"awx\\"; .byte 0; .text");')
    assert scan(build(tmp_path, "b.c")) == {"FE1004": "warning"}


@pytest.mark.parametrize("layout", ["buildid/{0}{1}/debuginfo", ".build-id/{0}/{1}.debug"])
def test_split_symbols_stand_in_for_debug_information(scan, tmp_path, layout):
    binary = build(tmp_path, "-fno-stack-clash-protection")
    notes = subprocess.check_output(["readelf", "-n", binary], text=True)
    debug = tmp_path / "store" / layout.format(*re.findall(r"Build ID: (..)(\w+)", notes)[0])
    debug.parent.mkdir(parents=True)
    keep = ["--only-keep-debug", "--compress-debug-sections"]
    subprocess.run(["objcopy", *keep, binary, debug], check=True)
    subprocess.run(["strip", binary], check=True)
    assert scan(binary) == {"FE1005": "note"}
    assert scan(binary, "--symbols", tmp_path / "store") == {"BA3005": "warning"}


def test_an_ordinary_build_passes_unless_hardening_is_asked_for(felloe, tmp_path):
    binary = build(tmp_path, "-shared -fPIC", without=HARDENED.split())
    files = {"demo/a.so": binary.read_bytes(), "demo/cut.so": binary.read_bytes()[:300]}
    wheel = make_wheel(tmp_path, files, version="1.0+cpu", tag="py3-none-linux_x86_64")
    report = felloe("scan", wheel).stdout
    assert "fix: Link with -Wl,-z,now." in report
    assert "FE1006" in report
    felloe("scan", wheel, "--fail-on", "hardening", code=1)


def test_damaged_binaries_stop_neither_scan_nor_diff(felloe, tmp_path):
    sound = [build(tmp_path, flags).read_bytes() for flags in ("", "-gz", "-gdwarf-4")]
    chance, files = random.Random(1), {}
    for i in range(1500):
        data = bytearray(sound[i % 3])
        for _ in range(8):  # the tables are at the start, and the debug information at the end
            data[chance.randrange(-4500, 1500)] = chance.choice([0, 255, chance.randrange(256)])
        files[f"demo/{i}.so"] = bytes(data)
    wheel = make_wheel(tmp_path, files, tag=TAG)
    report = felloe("scan", "--fail-on", "never", wheel).stdout
    assert "FE1006" in report
    before = make_wheel(tmp_path / "before", dict.fromkeys(files, sound[0]), tag=TAG)
    assert "1500 changed" in felloe("diff", before, wheel, code=1).stdout
