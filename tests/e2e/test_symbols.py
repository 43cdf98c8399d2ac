"""A crash in an installed wheel, read by gdb from the symbol store alone."""

import functools
import http.server
import os
import re
import shutil
import subprocess
import threading

import pytest

from archives import read_checked
from binaries import Environment, function
from rigs import run

LIBRARY = """#include "../include/fault.h"
int dep(int* volatile where) {
  return fault(where) + 1; /* in the library */
}
"""
HEADER = """__attribute__((noinline)) static int fault(int* where) {
  return *where; /* in the header */
}
"""
MODULE = """int dep(int*);
int answer(void) {
  return dep(0) + 1; /* in the module */
}
"""


def build(draft, *flags, compiler="gcc"):
    """As build systems do: in a folder of its own, from relative paths."""
    source, folder = draft.outside / "source code", draft.outside / "source code/build"
    draft.write(source / "lib/dep.c", LIBRARY)
    draft.write(source / "include/fault.h", HEADER)
    draft.write(source / "core.c", MODULE)
    folder.mkdir()
    command = [compiler, "-shared", "-fPIC", "-O1", "-g", *flags]
    dep = draft.lib / "libdep.so.1"
    run(*command, "../lib/dep.c", "-o", dep, "-Wl,-soname,libdep.so.1", cwd=folder)
    run(*command, "../core.c", dep, "-o", draft.tree / "demo/core.so", cwd=folder)
    return source


def debug_crash(draft, url):
    code = f"import ctypes; ctypes.CDLL({str(draft.install().site / 'demo/core.so')!r}).answer()"
    steps = ["run", "bt 3", "frame 1", "frame 2"]
    command = ["gdb", "-nx", "-batch", "-iex", "set debuginfod enabled on"]
    command += [
        *(f"-ex={step}" for step in steps),
        "--args",
        draft.root / "venv/bin/python",
        "-I",
        "-c",
        code,
    ]
    env = {"PATH": os.environ["PATH"], "HOME": str(draft.root), "DEBUGINFOD_URLS": url}
    return subprocess.run(command, env=env, capture_output=True, text=True, check=False).stdout


def assert_readable(draft, url):
    assert not any(b".debug_info" in body for body in read_checked(draft.wheel).values())
    shown = debug_crash(draft, url)
    assert re.search(
        r"#0 .*fault .*include/fault\.h:2\n#1 .*dep .*lib/dep\.c:3\n#2 .*answer .*core\.c:3", shown
    )
    for place in "header", "library", "module":
        assert f"/* in the {place} */" in shown


@pytest.fixture
def store_url(tmp_path):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "store")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.needs("gdb", "llvm")
@pytest.mark.parametrize(
    ("compiler", "flags"),
    [("gcc", []), ("gcc", ["-gdwarf-4", "-gz", "-Wl,--build-id=none"]), ("clang", ["-gdwarf-5"])],
)
def test_symbols_are_split_before_the_repair(draft, store_url, compiler, flags):
    source = build(
        draft, f"-ffile-prefix-map={draft.outside}/source code=/src", *flags, compiler=compiler
    )
    draft.repair("--symbols", draft.root / "store", "--source-map", f"/src={source}")
    assert_readable(draft, store_url)


@pytest.mark.needs("gdb")
def test_a_repaired_wheel_can_be_split_too(draft):
    build(draft)
    repaired = draft.repair().wheel
    draft.run("symbols", "-w", draft.root / "split", "--store", draft.root / "store", repaired)
    draft.wheel = draft.root / "split" / repaired.name
    assert draft.wheel.stat().st_size < repaired.stat().st_size
    assert_readable(draft, f"file://{draft.root}/store")


@pytest.mark.needs("gdb")
def test_a_library_with_only_a_symbol_table_keeps_its_names(draft):
    source = "static int hidden(int* p) { return *p; } int dep(void) { return hidden(0); }"
    draft.core(draft.library(draft.lib / "libdep.so.1", source))
    draft.repair("--symbols", draft.root / "store")
    assert b"hidden" not in draft.members["demo.libs/" + draft.bundled[0]]
    assert "in hidden ()" in debug_crash(draft, f"file://{draft.root}/store")


@pytest.mark.needs("auditwheel")
def test_a_wheel_that_patchelf_edited_still_loads(draft):
    draft.core(draft.dep("-g"), "-g")
    run(
        "auditwheel",
        "repair",
        "-w",
        draft.root / "theirs",
        draft.pack(),
        env={"LD_LIBRARY_PATH": draft.lib},
    )
    (theirs,) = (draft.root / "theirs").iterdir()
    draft.run("symbols", "-w", draft.root / "split", "--store", draft.root / "store", theirs)
    assert len(list((draft.root / "store").glob("buildid/*/debuginfo"))) == 2
    shutil.rmtree(draft.outside)
    assert Environment(draft.root / "venv", draft.root / "split" / theirs.name).answer() == 42


def split(draft, *flags, code=0):
    return draft.run(
        "symbols",
        "-w",
        draft.root / "split",
        "--store",
        draft.root / "store",
        *flags,
        draft.pack(),
        code=code,
    )


def test_only_source_files_reach_the_store(draft):
    secret = draft.write(draft.outside / "token.txt", "secret")
    honest = draft.write(draft.outside / "honest.c", "source")
    climber = "/" + "../" * 12 + str(honest)
    names = [secret, honest, climber]
    source = "".join(f'\n#line 1 "{name}"\n' + function(f"f{i}", i) for i, name in enumerate(names))
    draft.library("demo/core.so", source, "-g")
    split(draft)
    (entry,) = (draft.root / "store/buildid").iterdir()
    files = {path.relative_to(entry).as_posix() for path in entry.rglob("*") if path.is_file()}
    assert files == {"debuginfo", "executable", f"source{honest}"}
    shutil.rmtree(draft.root / "store")
    split(draft, "--no-sources")
    assert not (entry / "source").exists()


def test_relative_source_paths_get_a_warning(draft):
    build(draft, f"-ffile-prefix-map={draft.outside}=.")
    assert "an absolute prefix" in split(draft).stderr


def test_a_wheel_without_debug_information_stays_as_it_is(draft):
    core = draft.core(draft.dep())
    assert split(draft).stderr == "no debug information in demo/core.so\n"
    assert (
        read_checked(draft.root / "split" / draft.pack().name)["demo/core.so"] == core.read_bytes()
    )


@pytest.mark.needs("llvm")
def test_another_architecture(draft):
    draft.compiler = ["clang", "--target=aarch64-linux-gnu", "-nostdlib", "-fuse-ld=lld"]
    draft.library("demo/core.so", function("answer", 42), "-g")
    assert "split demo/core.so" in split(draft).stderr


def test_a_failing_objcopy_leaves_no_wheel(draft):
    draft.core(draft.dep(), "-g")
    assert "cannot split demo/core.so" in split(draft, "--objcopy", "false", code=1).stderr
    assert not list(draft.root.glob("split/*"))
