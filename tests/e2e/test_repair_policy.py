"""Tags, refusals, and the flags and variables that auditwheel has too."""

import re

import pytest

from binaries import Draft, function, members, runpath
from rigs import run

NEW = "unsigned arc4random(void); int dep(void) { return arc4random() * 0 + 42; }"
COPIES = "void* memcpy(); int dep(void) { int a, b = 42; volatile long n = 4; memcpy(&a, &b, n); return a; }"
PACKED = "static int n = 42; int* volatile p = &n; int dep(void) { return *p; }"


def with_dep(draft, source, *flags):
    draft.core(draft.library(draft.lib / "libdep.so.1", source, "-fno-builtin", *flags))
    return draft


@pytest.mark.needs("auditwheel")
@pytest.mark.parametrize(
    ("flags", "env"),
    [
        ([], {}),
        (["--plat", "manylinux_2_28_x86_64"], {}),
        (["--plat", "manylinux_2_28_x86_64", "--only-plat"], {}),
        (["--plat", "manylinux2014_x86_64", "-L", "_deps"], {}),
        (["--no-update-tags", "-z", "0"], {}),
        (["--exclude", "libdep*"], {"AUDITWHEEL_PLAT": "manylinux_2_34_x86_64"}),
    ],
)
def test_the_same_command_gives_the_same_names_as_auditwheel(draft, flags, env):
    with_dep(draft, COPIES)
    env = {**env, "AUDITWHEEL_LD_LIBRARY_PATH": draft.lib, "LD_LIBRARY_PATH": ""}
    run("auditwheel", "repair", "-w", draft.root / "theirs", *flags, draft.pack(), env=env)
    (theirs,) = (draft.root / "theirs").iterdir()
    assert draft.repair(*flags, env=env).wheel.name == theirs.name
    assert set(draft.members) == {name for name in members(theirs) if not name.endswith("/")}


def test_a_variable_for_macos_cannot_stop_a_linux_repair(draft):
    with_dep(draft, COPIES)
    done = draft.repair(env={"MACOSX_DEPLOYMENT_TARGET": "latest", "LD_LIBRARY_PATH": draft.lib})
    assert "manylinux" in done.wheel.name


def test_a_refusal_names_the_file_the_chain_and_the_symbol(draft):
    assert with_dep(draft, NEW).refusal("--plat", "manylinux_2_28") == (
        "error: demo-1.0-py3-none-linux_x86_64.whl: it cannot be manylinux_2_28_x86_64\n"
        f"  demo/core.so → libdep.so.1 ({draft.lib}) uses arc4random@GLIBC_2.36\n"
        "hint: build these with an older toolchain, or ask for manylinux_2_36_x86_64\n"
    )


def test_packed_relocations_need_a_new_loader(draft):
    with_dep(draft, PACKED, "-nostdlib", "-Wl,-z,pack-relative-relocs")
    assert draft.repair().platforms == ["manylinux_2_36_x86_64"]
    assert "DT_RELR" in draft.refusal("--plat", "manylinux_2_34_x86_64")


def test_private_symbols_of_glibc_fit_no_policy(draft):
    with_dep(
        draft, "int __libc_alloca_cutoff(long); int dep(void) { return __libc_alloca_cutoff(1); }"
    )
    assert "__libc_alloca_cutoff@GLIBC_PRIVATE" in draft.refusal()
    assert draft.repair("--plat", "linux_x86_64").platforms == ["linux_x86_64"]


def test_a_symbol_that_some_systems_lack(draft):
    zlib = draft.library(draft.root / "libz.so.1", function("uncompress2", 0))
    with_dep(draft, function("dep", "uncompress2"), zlib)
    assert draft.repair().platforms == ["manylinux_2_34_x86_64"]


def test_a_library_that_only_later_policies_promise(draft):
    draft.core(draft.library(draft.lib / "libexpat.so.1", function("dep", 42)))
    assert draft.repair().platforms == ["manylinux2010_x86_64", "manylinux_2_12_x86_64"]
    assert draft.bundled == []
    assert len(draft.repair("--plat", "manylinux1_x86_64").bundled) == 1


def test_a_false_tag_is_dropped(draft):
    draft.tag = "py3-none-manylinux_2_17_x86_64"
    assert with_dep(draft, NEW).repair().platforms == ["manylinux_2_36_x86_64"]
    assert "does not fit" in draft.said


def test_only_shipped_files_count_for_the_cpu_level(draft):
    draft.core(draft.library(draft.lib / "libz.so.1", function("dep", 42), "-Wl,-z,x86-64-v3"))
    draft.repair()
    draft.core(draft.dep("-Wl,-z,x86-64-v3"))
    assert "x86-64-v3" in draft.refusal("--cpu-level", "x86-64-v2")
    draft.repair("--cpu-level", "x86-64-v3")
    draft.repair("--disable-isa-ext-check")


def test_an_executable_stack_is_refused_or_cleared(draft):
    draft.core(draft.dep("-Wl,-z,execstack"))
    assert "executable stack" in draft.refusal()
    environment = draft.repair("--executable-stack", "clear").install()
    assert re.search(
        r"GNU_STACK.* RW ", run("readelf", "-lW", environment.site / "demo.libs" / draft.bundled[0])
    )
    assert environment.answer() == 42


@pytest.mark.needs("llvm")
def test_a_library_with_no_stack_mark_gets_one(draft):
    draft.core(draft.dep("-fuse-ld=lld", "-Wl,-z,nognustack"))
    environment = draft.repair().install()
    headers = run("readelf", "-lW", environment.site / "demo.libs" / draft.bundled[0])
    assert re.search(r"GNU_STACK.* RW ", headers)
    assert environment.answer() == 42


def test_a_tag_for_another_architecture_is_changed_only_on_request(draft):
    draft.tag = "py3-none-linux_aarch64"
    draft.core(draft.dep())
    assert "tagged for aarch64, but its binaries are for x86_64" in draft.refusal()
    assert draft.repair("--plat", "manylinux_2_28_x86_64").install().answer() == 42


@pytest.mark.parametrize(
    ("flags", "code", "words"),
    [
        (["--plat", "manylinux_2_28_aarch64"], 1, "for x86_64, not for aarch64"),
        (["--plat", "musllinux_1_2_x86_64"], 1, "linked to glibc"),
        (["--plat", "manylinux_2_29_x86_64"], 2, "manylinux_2_28_x86_64"),
        (["--patcher", "none"], 1, "demo/core.so would have to be edited"),
        (["--ldpaths", "/nowhere"], 1, "libdep.so.1, which cannot be found"),
        (["--sysroot", "/nowhere"], 1, "is not a folder"),
        (["--cpu-level", "fast"], 2, "x86-64-v3"),
        (["--gpu-targets", "volta"], 2, "volta"),
        (["-z", "10"], 2, "0 to 9"),
        (["-L", "/../../x"], 1, "x/libdep"),
    ],
)
def test_requests_that_cannot_be_met(draft, flags, code, words):
    draft.core(draft.dep())
    assert words in draft.refusal(*flags, code=code)


def test_a_pure_wheel(draft):
    draft.tag = "py3-none-any"
    assert "--allow-pure-python-wheel" in draft.refusal()
    assert draft.repair("--allow-pure-python-wheel").platforms == ["any"]


def test_strip_comes_before_the_edit(draft):
    draft.core(draft.dep("-g"), "-g")
    draft.repair("--strip")
    assert not any(b".debug_info" in body or b".symtab" in body for body in draft.members.values())
    assert draft.install().answer() == 42


def test_a_file_that_strip_damages_stays_whole(draft):
    draft.core(draft.dep())
    strip = draft.write(draft.root / "strip", '#!/bin/sh\nobjcopy -R .text "$4" "$3"\n', 0o755)
    assert draft.repair("--strip", "--strip-program", strip).install().answer() == 42
    assert draft.said.count("as strip would damage it") == 2


def test_the_bytes_depend_on_neither_threads_nor_cache_nor_folder(draft):
    blob = 'const char blob[3 << 20] = "x";'
    with_dep(draft, blob + COPIES)
    first = draft.repair("-j", "1").wheel.read_bytes()
    moved = draft.lib.rename(draft.outside / "moved")
    env = {"LD_LIBRARY_PATH": moved, "FELLOE_CACHE_DIR": draft.root / "other-cache"}
    assert draft.repair("-j", "7", env=env).wheel.read_bytes() == first


def test_two_wheels_may_not_get_one_name(draft):
    draft.core(draft.dep())
    other = Draft(draft.root / "other", draft.felloe)
    other.core(draft.lib / "libdep.so.1", runpath("$ORIGIN"))
    done = draft.run("repair", "-w", draft.root / "out", draft.pack(), other.pack(), code=1)
    assert "would replace" in done.stderr


@pytest.mark.parametrize("length", [4, 40, 100, 700, 5000])
def test_a_library_that_is_cut_short_is_refused(draft, length):
    dep = draft.dep()
    core = draft.core(dep)
    whole = core.read_bytes()
    core.write_bytes(whole[:length])
    assert "demo/core.so: " in draft.refusal()
    core.write_bytes(whole)
    dep.write_bytes(dep.read_bytes()[:length])
    assert str(dep) in draft.refusal()
