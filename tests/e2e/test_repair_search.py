"""Which library a repair takes, judged by what the installed wheel then computes."""

import json
import os
import re
import shutil

import pytest

from binaries import DATA, MAIN, dynamic, function, rpath, runpath
from rigs import run


@pytest.mark.parametrize(("kind", "expected"), [(rpath, 1), (runpath, 2)])
def test_library_path_comes_after_rpath_and_before_runpath(draft, kind, expected):
    draft.dep(value=2)
    draft.core(draft.dep(folder=draft.outside / "own", value=1), kind(draft.outside / "own"))
    assert draft.repair().install().answer() == expected


def chain_to_leaf(draft, *dep_flags):
    leaf = draft.library(draft.outside / "far/libleaf.so.1", function("leaf", 42))
    return draft.library(draft.lib / "libdep.so.1", function("dep", "leaf"), leaf, *dep_flags)


def test_rpath_is_inherited(draft):
    draft.core(chain_to_leaf(draft), rpath(draft.outside / "far"))
    assert draft.repair().install().answer() == 42


def test_runpath_is_not_inherited(draft):
    draft.core(chain_to_leaf(draft), runpath(draft.outside / "far"))
    said = draft.refusal()
    assert f"demo/core.so → libdep.so.1 ({draft.lib}) needs libleaf.so.1" in said
    assert "not inherited" in said


def test_runpath_cuts_a_file_off_from_rpaths_above(draft):
    draft.core(chain_to_leaf(draft, runpath("/nowhere")), rpath(draft.outside / "far"))
    assert "libleaf.so.1" in draft.refusal()


def test_a_loaded_library_serves_one_that_cannot_find_it(draft):
    dep = chain_to_leaf(draft)
    draft.core(dep, draft.outside / "far/libleaf.so.1", runpath(draft.outside / "far"))
    assert draft.repair().install().answer() == 42


def test_the_first_of_two_builds_to_load_serves_all(draft):
    deep = draft.library(draft.outside / "deep/libleaf.so.1", function("leaf", 1))
    near = draft.library(draft.lib / "libleaf.so.1", function("leaf", 2))
    dep = draft.library(
        draft.lib / "libdep.so.1", function("dep", "leaf"), deep, rpath(deep.parent)
    )
    draft.core(dep, near)
    assert len(draft.repair().bundled) == 2
    assert draft.install().answer() == 2


def test_one_file_bound_to_two_builds_is_bundled_twice(draft):
    dep = chain_to_leaf(draft)
    for name, value in ("one", 1), ("two", 2):
        leaf = draft.library(draft.outside / name / "libleaf.so.1", function("leaf", value))
        draft.core(dep, rpath(leaf.parent), path=f"demo/{name}.so")
    environment = draft.repair().install()
    paths = [str(environment.site / f"demo/{name}.so") for name in ("one", "two")]
    assert (
        environment.run(f"import ctypes; print([ctypes.CDLL(p).answer() for p in {paths}])")
        == "[1, 2]"
    )


def test_origin_of_a_library_is_where_its_link_is(draft):
    real = draft.outside / "store"
    draft.library(real / "sub/libleaf.so.1", function("leaf", 1))
    leaf = draft.library(draft.lib / "sub/libleaf.so.1", function("leaf", 2))
    dep = draft.library(
        real / "libdep.so.1.5",
        function("dep", "leaf"),
        leaf,
        runpath("${ORIGIN}/sub"),
        soname="libdep.so.1",
    )
    (draft.lib / "libdep.so.1").symlink_to(dep)
    draft.core(dep)
    assert re.fullmatch(r"libdep-[0-9a-f]{8}\.so\.1\.5", draft.repair().bundled[0])
    assert draft.install().answer() == 2


def test_libraries_that_need_each_other(draft):
    back = draft.library(draft.lib / "libback.so", function("back", "base"))
    dep = draft.library(
        draft.lib / "libdep.so.1", function("dep", "back") + function("base", 42), back
    )
    draft.library(back, function("back", "base"), dep)
    draft.core(dep)
    assert draft.repair().install().answer() == 42


@pytest.mark.parametrize("relative", [False, True])
def test_a_library_without_a_soname_is_needed_by_its_path(draft, relative, monkeypatch):
    dep = draft.library(draft.lib / "libdep.so", function("dep", 42), soname="")
    with monkeypatch.context() as patch:
        patch.chdir(draft.outside)
        draft.core("lib/libdep.so" if relative else dep)
    assert draft.repair().install().answer() == 42


def test_the_search_passes_over_what_is_no_library_of_the_target(draft):
    draft.core(draft.dep())
    narrow = draft.dep("-m32", "-nostdlib", folder=draft.outside / "narrow", value=1)
    script = draft.write(draft.outside / "text/libdep.so.1", "INPUT(libother.so)")
    (draft.outside / "folder/libdep.so.1").mkdir(parents=True)
    path = f"{narrow.parent}:{script.parent}:{draft.outside}/folder:{draft.lib}"
    assert draft.repair(env={"LD_LIBRARY_PATH": path}).install().answer() == 42


def test_a_build_for_a_newer_cpu_is_not_taken(draft):
    draft.core(draft.dep())
    draft.dep(folder=draft.lib / "glibc-hwcaps/x86-64-v2", value=1)
    assert draft.repair().install().answer() == 42


def test_tokens_in_a_search_path(draft):
    draft.core(
        draft.dep(folder=draft.outside / "x86_64/lib64"), rpath(draft.outside / "$PLATFORM/$LIB")
    )
    assert draft.repair().install().answer() == 42


@pytest.mark.needs("patchelf")
def test_a_version_need_of_a_library_that_another_file_loads(draft):
    script = draft.write(draft.root / "versions", "V1 { global: leaf; };")
    leaf = draft.library(
        draft.lib / "libleaf.so.1", function("leaf", 42), f"-Wl,--version-script,{script}"
    )
    dep = draft.library(draft.lib / "libdep.so.1", function("dep", "leaf"), leaf)
    run("patchelf", "--remove-needed", leaf.name, dep)
    draft.core(dep, leaf)
    assert draft.repair().install().answer() == 42


@pytest.mark.parametrize(("option", "present"), [("-F", True), ("-f", True), ("-f", False)])
def test_the_library_behind_a_filter(draft, option, present):
    if present:
        draft.library(draft.lib / "libreal.so.1", function("dep", 42))
    draft.core(draft.dep(f"-Wl,{option},libreal.so.1", value=1))
    assert draft.repair().install().answer() == (42 if present else 1)


def test_a_library_that_lacks_the_needed_version_is_refused(draft):
    def build(version):
        script = draft.write(draft.root / "versions", f"{version} {{ global: dep; }};")
        return draft.dep(f"-Wl,--version-script,{script}")

    draft.core(build("DEP_2"))
    build("DEP_1")
    assert "needs version DEP_2 of libdep.so.1" in draft.refusal()


@pytest.mark.parametrize("build_copy", ["present", "gone"])
def test_a_library_in_the_wheel_is_used_though_the_path_leads_to_the_build(draft, build_copy):
    dep = draft.dep("-Wl,--build-id=none")
    draft.write("demo/lib/libdep.so.1", dep.read_bytes())
    run("strip", draft.tree / "demo/lib/libdep.so.1")
    draft.core(dep, rpath(draft.lib))
    if build_copy == "gone":
        dep.unlink()
    assert draft.repair().bundled == []
    environment = draft.install()
    assert environment.answer() == 42
    assert dynamic(environment.site / "demo/core.so", "RPATH") == ["$ORIGIN/lib"]


def test_a_search_path_to_a_different_build_outranks_the_wheels_copy(draft):
    draft.dep(folder=draft.tree / "demo/lib", value=1)
    draft.core(draft.dep(value=2), rpath(draft.lib))
    assert draft.repair().install().answer() == 2


def test_an_unreachable_namesake_in_the_wheel_does_not_replace_what_ran(draft):
    draft.dep(folder=draft.tree / "demo/tests/data", value=1)
    draft.core(draft.dep(value=2))
    assert draft.repair().install().answer() == 2
    assert "demo/tests/data/libdep.so.1 is a different build" in draft.said


@pytest.mark.parametrize(("exports", "expected"), [("dep", 1), ("unrelated", 2)])
def test_the_wheels_copy_outranks_the_systems_if_it_can_stand_in(draft, exports, expected):
    draft.library("demo/lib/libdep.so.1", function(exports, 1))
    draft.core(draft.dep(value=2))
    assert draft.repair("--ldpaths", draft.lib).install().answer() == expected


def test_a_module_may_have_the_name_of_the_library_that_it_wraps(draft):
    dep = draft.library(draft.lib / "libdep.so", function("dep", 42))
    draft.library("demo/libdep.so", function("answer", "dep"), dep, soname="")
    assert draft.repair().install().answer("demo/libdep.so") == 42


def test_a_member_that_was_bound_to_two_builds_gets_a_warning(draft):
    leaf = draft.library(draft.outside / "one/libleaf.so.1", function("leaf", 1))
    draft.library(draft.outside / "two/libleaf.so.1", function("leaf", 2))
    dep = draft.library("demo/libdep.so.1", function("dep", "leaf"), leaf)
    for name in "one", "two":
        draft.core(dep, rpath("$ORIGIN", draft.outside / name), path=f"demo/{name}.so")
    assert "demo/libdep.so.1 now always gets" in draft.repair().said


def test_a_stale_library_that_lacks_a_symbol_gets_a_warning(draft):
    draft.core(draft.dep())
    draft.library(draft.lib / "libdep.so.1", function("older", 0))
    assert "demo/core.so uses dep, which nothing provides" in draft.repair().said


def test_an_rpath_that_a_runpath_cancels_is_removed(draft):
    core = draft.library(
        "demo/core.so", function("answer", 42), runpath("$ORIGIN"), soname="/build/secret"
    )
    image = bytearray(core.read_bytes())
    start = int(re.search(r"offset (0x\w+)", run("readelf", "-d", core))[1], 16)
    image[next(at for at in range(start, len(image), 16) if image[at] == 14)] = (
        15  # SONAME to RPATH
    )
    core.write_bytes(image)
    assert draft.repair().install().answer() == 42
    assert b"secret" not in draft.members["demo/core.so"]


def test_the_wheels_copy_outranks_the_library_path(draft):
    draft.dep(value=2)
    draft.core(draft.dep(folder=draft.tree / "demo/lib", value=1), runpath("$ORIGIN/lib"))
    assert draft.repair().install().answer() == 1


def test_a_library_whose_link_was_lost_is_found_by_its_soname(draft):
    draft.core(draft.library("demo/libdep.so.1.2.3", function("dep", 42), soname="libdep.so.1"))
    assert draft.repair().install().answer() == 42


def test_a_path_through_a_missing_folder_leads_nowhere(draft):
    draft.core(draft.dep(folder=draft.tree / "demo/lib"), runpath("$ORIGIN/build/../lib"))
    assert draft.repair().install().answer() == 42


def test_two_different_copies_and_no_path_are_refused(draft):
    draft.dep(folder=draft.tree / "demo/a", value=1)
    draft.core(draft.dep(folder=draft.tree / "demo/b", value=2))
    assert "demo/a/libdep.so.1, demo/b/libdep.so.1" in draft.refusal()


def test_a_bundled_library_may_need_one_of_the_wheel(draft):
    leaf = draft.library("demo/lib/libleaf.so.1", function("leaf", 42))
    draft.core(draft.library(draft.lib / "libdep.so.1", function("dep", "leaf"), leaf))
    assert len(draft.repair().bundled) == 1
    assert draft.install().answer() == 42


def test_each_bundled_library_loads_alone(draft):
    leaf = draft.library(draft.lib / "libleaf.so.1", function("leaf", 42))
    source = function("dep", "leaf") + function("answer", "dep")
    draft.core(draft.library(draft.lib / "libdep.so.1", source, leaf))
    assert draft.repair().install().answer("demo.libs/" + draft.bundled[0]) == 42


def test_build_paths_go_even_when_nothing_is_bundled(draft):
    path = runpath("$ORIGIN/b", "/home/builder/secret", "", "relative", "$ORIGIN/../a")
    draft.library("demo/core.so", function("answer", 42), path)
    environment = draft.repair().install()
    assert dynamic(environment.site / "demo/core.so", "RUNPATH") == ["$ORIGIN/b:$ORIGIN/../a"]
    assert b"secret" not in draft.members["demo/core.so"]
    assert environment.answer() == 42


def test_programs_and_libraries_in_every_scheme(draft):
    dep = draft.dep()
    for path in "purelib/demo/pure.so", "platlib/demo/plat.so", "data/lib/libdata.so":
        draft.core(dep, path=f"{DATA}/{path}")
    draft.program(f"{DATA}/scripts/tool", MAIN, dep).chmod(0o644)
    draft.program(f"{DATA}/data/libexec/deep/helper", MAIN, dep)
    draft.program(f"{DATA}/scripts/alone", "int main(void) { return 0; }")
    environment = draft.repair().install()
    for library in "demo/pure.so", "demo/plat.so", environment.prefix / "lib/libdata.so":
        assert environment.answer(library) == 42
    assert run(environment.prefix / "bin/tool") == "42"
    assert run(environment.prefix / "libexec/deep/helper") == "42"
    assert draft.members[f"{DATA}/scripts/alone"].startswith(b"\x7fELF")


def test_a_script_keeps_its_arguments_and_its_libraries_in_the_wheel(draft):
    inner = draft.library(f"{DATA}/data/lib/libinner.so", function("inner", 2))
    source = """#include <stdio.h>
        int dep(void), inner(void);
        int main(int n, char** v) { printf("%d %s", dep() + inner(), v[n - 1]); return 0; }"""
    draft.program(f"{DATA}/scripts/tool", source, draft.dep(), inner, runpath("$ORIGIN/../lib"))
    assert run(draft.repair().install().prefix / "bin/tool", "a b") == "44 a b"


def test_a_library_outside_site_packages_cannot_reach_into_it(draft):
    draft.core(draft.dep(folder=draft.tree / "demo"), path=f"{DATA}/data/lib/libdata.so")
    assert "no relative path" in draft.refusal()


def test_a_program_gets_the_standard_interpreter(draft):
    for name, path in ("short", "/l"), ("long", "/opt/some/toolchain/sysroot/lib64/ld-2.17.so"):
        draft.program(f"demo/{name}", MAIN, draft.dep(), f"-Wl,--dynamic-linker,{path}")
    site = draft.repair().install().site
    assert run(site / "demo/short") == run(site / "demo/long") == "42"


def test_ordinary_files_do_not_upset_the_repair(draft):
    core = draft.core(draft.dep("-g"), "-g")
    others = [
        draft.write("demo/magic.txt", b"\x7fELF is how these files begin"),
        draft.write("demo/tests/truncated.bin", core.read_bytes()[:300]),
        draft.write("demo/tests/corrupt.so", core.read_bytes()[:300], 0o755),
        draft.write("demo/empty.so", ""),
        draft.write("demo/libscript.so", "INPUT(libdep.so.1)"),
        draft.write("demo/folder.so/file", "x"),
        draft.program("demo/part.o", function("part", "dep"), "-c"),
        draft.program("demo/static", "int main(void) { return 0; }", "-static"),
        draft.library("demo/narrow.so", function("f", "absent"), "-m32", "-nostdlib"),
        draft.tree / "demo/core.so.debug",
    ]
    run("objcopy", "--only-keep-debug", core, others[-1])
    assert draft.repair().install().answer() == 42
    for path in others:
        assert draft.members[str(path.relative_to(draft.tree))] == path.read_bytes()
    assert "demo/narrow.so is not for x86_64" in draft.said


def test_a_sysroot_has_its_own_configuration_and_links(draft):
    root = draft.outside / "root"
    dep = draft.dep(folder=root / "opt/real")
    draft.write(root / "etc/ld.so.conf", "# comment\ninclude ld.so.conf.d/*.conf\n")
    draft.write(root / "etc/ld.so.conf.d/vendor.conf", "/opt/vendor\n")
    (root / "opt/vendor").mkdir()
    (root / "opt/vendor/libdep.so.1").symlink_to("/opt/real/libdep.so.1")
    draft.core(dep)
    assert draft.repair("--sysroot", root).install().answer() == 42


def test_the_loaders_cache_is_read(draft):
    root = draft.outside / "root"
    draft.core(draft.dep(folder=root / "opt/cached"))
    draft.write(root / "etc/ld.so.conf", "/opt/cached\n")
    run(shutil.which("ldconfig", path=f"/sbin:{os.environ['PATH']}"), "-r", root)
    (root / "etc/ld.so.conf").unlink()
    assert draft.repair("--sysroot", root).install().answer() == 42


@pytest.mark.needs("gdb")
@pytest.mark.parametrize("program", ["gdb", "git", "readelf"])
def test_lddtree_agrees_with_ldd(felloe, program):
    path = shutil.which(program)
    tree = json.loads(felloe("lddtree", "--json", path).stdout)
    found = {
        name: entry["realpath"]
        for name, entry in tree["libraries"].items()
        if "ld-linux" not in name
    }
    listed = re.findall(r"(\S+) => (\S+)", run("ldd", path))
    assert found == {name: os.path.realpath(place) for name, place in listed}


def test_lddtree_shows_how_each_library_was_found(draft):
    core = draft.core(chain_to_leaf(draft))
    lines = draft.run("lddtree", core).stdout.splitlines()
    assert lines[1] == f"    libdep.so.1 => {draft.lib}/libdep.so.1 (LD_LIBRARY_PATH)"
    assert lines[2] == "        libleaf.so.1 => not found"
    assert "ELF header" in draft.run("lddtree", draft.tree / "demo/__init__.py", code=1).stderr
