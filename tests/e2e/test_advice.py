"""What a build advises about hardening can be followed, and a repair leaves no dead weight."""

import json
import re

import pytest

from archives import wheel_files, write_zip
from binaries import function
from rigs import run

STREAMS = """#include <exception>
#include <filesystem>
#include <iostream>
extern "C" int answer() {
  std::set_terminate([] { std::cout << std::filesystem::current_path(); });
  return 42;
}"""
OPENMP = "#include <omp.h>\nint answer(void) { return omp_get_max_threads() > 0 ? 42 : 0; }"


def findings(project):
    (record,) = (project.out / "records").glob("*.whl.json")
    return json.loads(record.read_text())["findings"]


def open_warnings(project):
    return {f["rule"]: f for f in findings(project) if f["level"] == "warning"}


def test_a_hardened_cxx_library_is_marked_until_an_assembly_file_prevents_it(project):
    project.code(STREAMS, ".cpp")
    project.recipe("build.hardening = true")
    project.build()
    assert "IBT, SHSTK" in project.readelf("--notes")
    assert open_warnings(project) == {}

    project.clear_output()
    project.write("extra.S", '.section .note.GNU-stack,"",@progbits\n')
    project.recipe("build.hardening = true", "build.env.LDFLAGS = 'extra.S'")
    project.build()
    fix = open_warnings(project)["FE1001"]["fix"]
    assert "an assembly file" in fix
    assert "-fcf-protection" not in fix

    project.clear_output()
    project.write("extra.S", '#include <cet.h>\n.section .note.GNU-stack,"",@progbits\n')
    project.build()
    assert open_warnings(project) == {}


def test_start_files_without_the_protection_are_named_as_the_cause(draft, tmp_path):
    (tmp_path / "start.s").write_text(
        '.text\n.globl _init\n_init: sub $8,%rsp; add $8,%rsp; ret\n.section .note.GNU-stack,""\n'
    )
    flags = ["-fcf-protection=full", "-nostartfiles", tmp_path / "start.s"]
    draft.library("demo/core.so", function("answer", 42), *flags)
    said = draft.run("scan", draft.pack()).stdout
    assert "start files that it was linked with lack that protection" in said
    assert "-fcf-protection" not in said


def test_findings_on_the_toolchains_libraries_are_folded(project, felloe):
    project.code(OPENMP)
    project.recipe("build.env.LDFLAGS = '-fopenmp'")
    said = project.build("-v").stderr
    assert re.search(
        r"hardening findings? on ready-made libraries that felloe bundled: libgomp", said
    )
    assert not re.search(r"libgomp\S*: it ", said)
    assert "fix: Set build.hardening = true." in said
    hardening = [f for f in findings(project) if f["group"] == "hardening"]
    assert all(f.get("folded", False) == ("libgomp" in f["path"]) for f in hardening)


@pytest.mark.parametrize(
    "linker", ["bfd", "gold", pytest.param("lld", marks=pytest.mark.needs("llvm"))]
)
def test_new_names_do_not_double_a_large_string_table(draft, linker):
    exports = "".join(f"int name_{n}_{'x' * 200}_{n};" for n in range(1500))
    source = exports + "int puts(const char*);" + function("answer", "dep")
    source += 'void greet(void) { puts(""); }'
    before = draft.library("demo/core.so", source, f"-fuse-ld={linker}", "-s", draft.dep())
    size = before.stat().st_size
    environment = draft.repair("--strip").install()
    after = environment.site / "demo/core.so"
    assert after.stat().st_size < size + 100_000  # the strings alone take 300 kB
    covers = re.findall(r"\.vacated +\w+ +\w+ \w+ (\w+)", run("readelf", "-SW", after))
    assert sum(int(cover, 16) for cover in covers) < 1000
    assert environment.answer() == 42
    run("strip", after)
    assert environment.answer() == 42


@pytest.mark.parametrize(
    ("file_name", "stray", "rule", "command"),
    [
        ("demo-1.0", {"demo/stray.py": b""}, "FE3008", "repair --allow-pure-python-wheel"),
        ("Demo-1.0", {}, "FE3007", "edit --name Demo"),
        ("demo-2.0", {}, "FE3007", "edit --version 2.0"),
    ],
)
def test_the_command_that_a_fix_names_mends_the_wheel(
    felloe, tmp_path, file_name, stray, rule, command
):
    members = {**wheel_files({"demo/a.py": ""}), **stray}
    wheel = write_zip(tmp_path / f"{file_name}-py3-none-any.whl", members)
    said = felloe("scan", wheel).stdout
    assert rule in said and command.split()[1] in said
    mended = felloe(*command.split(), "-w", tmp_path / "out", wheel).stdout.strip()
    assert "no findings" in felloe("scan", mended).stdout
