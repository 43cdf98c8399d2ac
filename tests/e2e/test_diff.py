"""`felloe diff`, with the linker's own output and `size` as judges."""

import json
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from archives import make_wheel, wheel_files, write_zip

FILES = {"demo/a.py": "one\ntwo\n" * 20, "demo/b.py": "b", "{info}/licenses/L": "text"}


def library(tmp_path, source, *flags):
    path = tmp_path / "lib.so"
    command = ["gcc", "-shared", "-fPIC", "-Wl,--build-id=none", "-o", path, "-xc", "-", *flags]
    subprocess.run(command, input=source.encode(), check=True)
    table = subprocess.check_output(["size", "-A", path], text=True).splitlines()
    sizes = {row.split()[0]: int(row.split()[1]) for row in table if row.startswith(".")}
    return path.read_bytes(), sizes


@pytest.fixture
def diff(felloe, tmp_path):
    def run(before, after, **options):
        wheels = make_wheel(tmp_path / "a", before), make_wheel(tmp_path / "b", after, **options)
        report = json.loads(felloe("diff", "--json", *wheels, code=1).stdout)
        members = {member["name"]: member for member in report["members"]}
        return members, felloe("diff", *wheels, code=1).stdout

    return run


def test_the_same_bytes_are_identical_under_any_name(felloe, tmp_path):
    wheel = make_wheel(tmp_path, FILES)
    copy = shutil.copy(wheel, tmp_path / "demo-1.0-py2-none-any.whl")
    assert "are identical" in felloe("diff", wheel, copy).stdout


def test_members_and_metadata(diff):
    after = {**FILES, "demo/a.py": FILES["demo/a.py"] + "three\n", "demo/new": bytes(5000)}
    after["demo/moved.py"] = after.pop("demo/b.py")
    members, text = diff(
        {**FILES, "demo/gone": "x", "demo/tool": "t"},
        {**after, "demo/tool": "t"},
        version="2.0",
        metadata="Requires-Dist: numpy\n",
        modes={"demo/tool": 0o100755},
    )
    assert {name: member["change"] for name, member in members.items()} == {
        "demo-2.0.dist-info/METADATA": "changed",
        "demo/a.py": "changed",
        "demo/gone": "removed",
        "demo/moved.py": "renamed",
        "demo/new": "added",
        "demo/tool": "changed",
    }
    assert (members["demo/a.py"]["added"], members["demo/a.py"]["growth"]) == (["three"], 6)
    assert "    - Version: 1.0\n    + Version: 2.0\n    + Requires-Dist: numpy\n" in text
    assert "mode 644 → 755" in text
    assert text.split("grew most:\n")[1].splitlines()[0].endswith("demo/new")


def test_a_date_in_a_binary_is_traced_to_its_section(diff, tmp_path):
    source = 'const char* built(void) {{ return "built on {}"; }}'
    before, after = (library(tmp_path, source.format(day))[0] for day in ("May 10", "May 22"))
    members, text = diff({"demo/a.so": before}, {"demo/a.so": after})
    assert [section["name"] for section in members["demo/a.so"]["sections"]] == [".rodata"]
    assert '2 bytes differ from offset 0xd: "built on May 10" → "built on May 22"' in text


def test_growth_is_traced_to_its_section_across_a_new_hash(diff, tmp_path):
    before, old_sizes = library(tmp_path, "int f(void) { return 1; }")
    source = "char table[90000] = {1}; char zeros[500]; int f(void) { return 1; }"
    after, new_sizes = library(tmp_path, source, "-Wl,--no-as-needed", "-lm")
    name = "demo.libs/libf-89abcdef.so.2"
    members, text = diff({"demo.libs/libf-01234567.so.1": before}, {name: after})
    sections = {s["name"]: (s["old_size"], s["new_size"]) for s in members[name]["sections"]}
    for section, size in new_sizes.items():
        if old_sizes.get(section) != size:
            assert sections[section] == (old_sizes.get(section), size)
    assert {"needs libm.so.6", "exports table"} <= set(members[name]["added"])
    assert f"{name} (+90.0 kB in .data)" in text


def test_bytes_outside_any_section_and_malformed_binaries(diff, tmp_path):
    binary, _ = library(tmp_path, "")
    members, _ = diff({"a": binary, "b": binary[:99]}, {"a": binary + b"x", "b": binary[:98]})
    assert members["a"]["detail"].startswith("outside its sections")
    assert members["b"]["detail"] == "differs from offset 0x62"


def test_lines_that_only_changed_places(diff):
    assert "another order" in diff({"a": "x\ny\n"}, {"a": "y\nx\n"})[1]


def test_archives_that_differ_while_their_members_do_not(felloe, tmp_path):
    wheel = make_wheel(tmp_path / "a", FILES)
    other = tmp_path / wheel.name

    def notes(second):
        report = json.loads(felloe("diff", "--json", wheel, second, code=1).stdout)
        assert report["members"] == []
        return " ".join(report["archive"])

    assert "another order" in notes(write_zip(other, reversed(wheel_files(FILES).items())))
    assert "compression" in notes(write_zip(other, wheel_files(FILES), method=zipfile.ZIP_STORED))
    assert "ZIP headers" in notes(write_zip(other, {"demo/": "", **wheel_files(FILES)}))
    again = ["edit", "--version", "1.0", "-w", tmp_path / "b", wheel]
    dated = Path(felloe(*again, env={"SOURCE_DATE_EPOCH": 10**9}).stdout.strip())
    assert "2024-05-06 07:08:10 → 2001-09-09 01:46:40" in notes(dated)


def test_a_broken_wheel_is_named(felloe, tmp_path):
    wheel = make_wheel(tmp_path / "a", FILES)
    (tmp_path / wheel.name).write_bytes(wheel.read_bytes()[:-5])
    done = felloe("diff", wheel, tmp_path / wheel.name, code=1)
    assert done.stderr.startswith(f"error: {tmp_path / wheel.name}: ")
    assert done.stdout == ""
