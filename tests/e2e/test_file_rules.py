"""The rules that read a wheel's files: what they find is held against what the loader does."""

import json
import sys

import pytest

from archives import make_wheel
from binaries import function
from rigs import run

PORTABLE = "py3-none-manylinux_2_36_x86_64"
MODULE = "void* PyInit_core(void) { return 0; }"
STREAMS = """#include <sstream>
extern "C" int answer() { std::ostringstream text; text << 4.2; return text.str().size(); }"""
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'ab' * 32}\nsize 3000000\n"
CONSTRUCTOR = """#include <fenv.h>
#include <pmmintrin.h>
volatile double input = 3, output;
__attribute__((constructor)) static void start(void) { %s }"""
FLUSH = "_MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);"
RESTORED = f"unsigned old = _mm_getcsr(); {FLUSH} output = input / 7; _mm_setcsr(old);"
# The control words of the x87 unit and of SSE, without the flags that record exceptions.
CHANGES_MODE = """import ctypes, sys
def mode():
    state = ctypes.create_string_buffer(32)
    ctypes.CDLL("libm.so.6").fegetenv(state)
    return state.raw[:2], int.from_bytes(state.raw[28:], "little") >> 6
before = mode()
ctypes.CDLL(sys.argv[1])
print(mode() != before)"""


def scanned(draft, *flags):
    """The open findings of the rules that read the files, as {member: (name, level)}."""
    report = json.loads(draft.run("scan", "--json", *flags, draft.pack(), code=None).stdout)
    return {
        finding["path"]: (finding["name"], finding["level"])
        for finding in report["wheels"][0]["findings"]
        if finding["group"] in ("portability", "neighbour", "completeness")
        and finding["state"] == "open"
    }


def start_file(name):
    return run("gcc", f"-print-file-name={name}").strip()


def thread_variable(size, name="answer", model="initial-exec"):
    return (
        f'static __thread char room[{size}] __attribute__((tls_model("{model}")));'
        f"char* {name}(void) {{ return room; }}"
    )


def loads(library):
    code = "import ctypes, sys\ntry: ctypes.CDLL(sys.argv[1])\nexcept OSError as why: print(why)"
    return run(sys.executable, "-c", code, library) == ""


def test_start_up_code_that_changes_the_floating_point_mode_is_found_without_symbols(draft):
    plain = function("answer", 42)
    fast = start_file("crtfastmath.o")
    sources = {
        "fast": (plain, fast),
        "packed": (plain, fast, "-Wl,-z,pack-relative-relocs"),
        "precision": (plain, start_file("crtprec64.o")),
        "by_hand": (CONSTRUCTOR % FLUSH, "-O2"),
        "unoptimised": (CONSTRUCTOR % FLUSH, "-O0"),
        "avx": (CONSTRUCTOR % FLUSH, "-O2", "-mavx"),
        "exported": ((CONSTRUCTOR % FLUSH).replace("static ", ""), "-O2"),
        "rounding": (CONSTRUCTOR % "fesetround(FE_UPWARD);", "-O2", "-lm"),
        "no_plt": (CONSTRUCTOR % "fesetround(FE_UPWARD);", "-O2", "-fno-plt", "-lm"),
        "plain": (plain,),
        "restored": (CONSTRUCTOR % RESTORED, "-O2"),
        "truncates": (CONSTRUCTOR % "output = (long)(input * 1.5L);", "-O2"),
        "on_request": (CONSTRUCTOR % "" + f"void fast(void) {{ {FLUSH} }}", "-O2"),
    }
    changing = set()
    for name, (source, *flags) in sources.items():
        library = draft.library(f"demo/lib{name}.so", source, "-s", *flags)
        if run(sys.executable, "-c", CHANGES_MODE, library).strip() == "True":
            changing.add(f"demo/lib{name}.so")
    draft.program("demo/tool", "int main(void) { return 0; }", fast)
    assert len(changing) == 9
    assert scanned(draft) == dict.fromkeys(changing, ("floating-point-mode", "warning"))


@pytest.mark.needs("llvm")
def test_the_floating_point_mode_and_static_tls_on_aarch64(draft):
    draft.compiler = ["clang", "--target=aarch64-linux-gnu", "-fuse-ld=lld", "-nostdlib"]
    draft.tag = "py3-none-linux_aarch64"
    flush = '__attribute__((constructor)) static void f() { asm("msr fpcr, %0" :: "r"(1L << 24)); }'
    draft.library("demo/libfast.so", flush, "-s")
    draft.library("demo/libplain.so", thread_variable(4096, model="global-dynamic"))
    draft.library("demo/core.so", thread_variable(4096) + MODULE)
    assert scanned(draft) == {
        "demo/libfast.so": ("floating-point-mode", "warning"),
        "demo/core.so": ("static-tls", "error"),
    }


def test_an_exported_libstdcxx_is_named_once_by_each_command_and_both_fixes_work(draft):
    static = "-static-libstdc++"
    draft.library("demo/libexports.so", STREAMS, static, cxx=True)
    draft.library("demo/libhides.so", STREAMS, static, "-Wl,--exclude-libs,libstdc++.a", cxx=True)
    draft.library("demo/libshares.so", STREAMS, cxx=True)
    assert scanned(draft) == {"demo/libexports.so": ("exported-libstdcxx", "warning")}
    assert draft.repair().said.count("static copy of libstdc++") == 1
    (finding,) = [f for f in draft.audit()["findings"] if f["id"] == "exported-libstdcxx"]
    assert (finding["file"], finding["level"]) == ("demo/libexports.so", "warning")
    assert "libstdc++" not in draft.repair("--accept", "FE8002:demo/*:it is alone").said


def test_a_second_libstdcxx_is_a_risk_only_beside_the_systems(draft):
    with open(start_file("libstdc++.so.6"), "rb") as library:
        draft.write("demo.libs/libstdc++-0123abcd.so.6", library.read())
    assert list(scanned(draft).values()) == [("second-libstdcxx", "warning")]
    draft.tag = "py3-none-musllinux_1_2_x86_64"
    assert scanned(draft) == {}


@pytest.mark.parametrize(
    ("size", "model", "level"),
    [
        (200, "initial-exec", None),
        (1024, "initial-exec", "warning"),
        (4096, "initial-exec", "error"),
        (4096, "global-dynamic", None),
    ],
)
def test_static_tls_is_refused_where_the_loader_refuses_it(draft, size, model, level):
    library = draft.library("demo/core.so", thread_variable(size, model=model) + MODULE)
    assert loads(library) == (level != "error")
    assert scanned(draft) == ({"demo/core.so": ("static-tls", level)} if level else {})


def test_static_tls_adds_up_over_the_libraries_that_a_repair_bundles(draft):
    first = draft.library(draft.lib / "libfirst.so.1", thread_variable(1200, "first"))
    second = draft.library(draft.lib / "libsecond.so.1", thread_variable(1000, "second"))
    core = draft.library("demo/core.so", MODULE, first, second, f"-Wl,-rpath,{draft.lib}")
    assert not loads(core)
    said = draft.refusal()
    assert "needs 1200 bytes of static TLS" in said
    assert "so demo/core.so cannot be imported" in said
    assert "--accept 'static-tls:*:REASON'" in said
    draft.repair("--accept", "static-tls:*:users preload it")


def test_a_library_that_no_module_loads_may_be_for_preloading(draft):
    draft.library("demo/liballocator.so", thread_variable(4096))
    assert scanned(draft) == {"demo/liballocator.so": ("static-tls", "warning")}


def test_musl_has_no_static_tls_to_spare(draft):
    draft.tag = "py3-none-musllinux_1_2_x86_64"
    draft.library("demo/core.so", thread_variable(8) + MODULE)
    assert scanned(draft) == {"demo/core.so": ("static-tls", "error")}


def test_a_git_lfs_pointer_is_refused_and_can_be_accepted_in_each_command(draft):
    draft.library("demo/core.so", function("answer", 42))
    draft.write("demo/model.bin", POINTER)
    draft.write("demo/tests/sample.bin", POINTER.replace("\n", "\r\n"))
    draft.write("demo/lfs.txt", POINTER.splitlines()[0] + "\nis how a pointer starts\n")
    assert scanned(draft) == {
        "demo/model.bin": ("lfs-pointer", "error"),
        "demo/tests/sample.bin": ("lfs-pointer", "warning"),
    }
    assert "demo/model.bin: is a Git LFS pointer" in draft.refusal()
    draft.audit("--strict", code=1)
    accepted = "lfs-pointer:demo/*:fetched on first use"
    assert scanned(draft, "--exclude", accepted) == {}
    draft.audit("--strict", "--accept", accepted)
    draft.repair("--accept", accepted)
    assert "did you mean lfs-pointer" in draft.refusal("--accept", "lfs-pointr:*:why", code=2)


def test_a_pointer_in_place_of_the_only_binary_is_named_as_the_cause(felloe, tmp_path):
    wheel = make_wheel(tmp_path, {"demo/libcore.so": POINTER}, tag=PORTABLE)
    assert "Git LFS pointer" in felloe("audit", wheel, code=1).stderr
    assert "Git LFS pointer" in felloe("repair", "-w", tmp_path / "out", wheel, code=1).stderr


def test_recorded_processor_flags_count_unless_the_project_may_choose_at_run_time(draft):
    draft.tag = PORTABLE
    kernel = draft.program(draft.root / "kernel.o", function("fast", 1), "-c", "-g", "-mavx2")
    draft.library("demo/native.so", function("answer", 1), "-g", "-march=native")
    draft.library("demo/haswell.so", MODULE, "-g", "-march=haswell")
    draft.library("demo/chooses.so", MODULE, "-g", kernel)
    draft.library("demo/libhaswell.so", function("answer", 1), "-g", "-march=haswell")
    draft.library("demo/tuned.so", MODULE, "-g", "-mtune=native")
    expected = dict.fromkeys(
        ["demo/native.so", "demo/haswell.so"], ("recorded-cpu-flags", "warning")
    )
    assert scanned(draft) == expected
    assert "-march=native" in draft.repair().said
    assert "FE7032" not in draft.repair("--cpu-level", "x86-64-v4").said
    draft.library("demo/marked.so", MODULE, "-Wl,-z,x86-64-v3")
    assert scanned(draft) == {**expected, "demo/marked.so": ("cpu-mark", "warning")}
    assert [f["id"] for f in draft.audit()["findings"] if f["file"] == "demo/marked.so"] == [
        "cpu-level"
    ]
    draft.tag = "py3-none-linux_x86_64"
    assert scanned(draft) == {}


def test_a_function_that_the_tagged_python_has_removed(draft):
    draft.library("demo/core.so", function("answer", "PyUnicode_FromUnicode") + MODULE)
    draft.tag = "cp311-cp311-linux_x86_64"
    assert scanned(draft) == {}
    draft.tag = "cp312-cp312-linux_x86_64"
    assert "uses PyUnicode_FromUnicode" in draft.refusal()
    older = (draft.tree / "demo/core.so").rename(
        draft.tree / "demo/core.cpython-311-x86_64-linux-gnu.so"
    )
    assert scanned(draft) == {}
    older.rename(draft.tree / "demo/core.so")
    draft.library("demo/libcompat.so", function("PyUnicode_FromUnicode", 0))
    assert scanned(draft) == {}


@pytest.mark.own_cache
def test_a_build_keeps_its_libraries_from_harming_the_process_and_reports_the_rest(project):
    project.code(STREAMS, ".cpp")
    project.write("demo/model.bin", POINTER)
    project.recipe(
        """
        environment.kind = "host"
        matrix.platform = "linux"
        build.ccache = false
        build.env.LDFLAGS = "-ffast-math -mpc64 -static-libstdc++"
        """
    )
    project.write(".gitattributes", "*.bin filter=lfs\n")
    project.commit()
    said = project.build(python=None, code=1).stderr
    assert "lfs-source" not in said
    assert "demo/model.bin: is a Git LFS pointer" in said
    assert "FE800" not in said

    (project.folder / "demo/model.bin").unlink()
    project.write("src/start.c", CONSTRUCTOR % FLUSH)
    project.build(python=None)
    (build,) = project.last_run()["builds"]
    assert ["(FE8001 " in line for line in build["warnings"]].count(True) == 1
