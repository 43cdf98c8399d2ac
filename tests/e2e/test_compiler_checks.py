"""The code fits the tag, and no extension is lost in silence: what the compilers' wrappers see."""

import json
import shutil
from pathlib import Path

import pytest

from projects import MODULE, expects, use_backend

HOST = 'environment.kind = "host"\nenvironment.python = "conda"\n'
NO_GPU = {"CUDA_VISIBLE_DEVICES": "", "ROCR_VISIBLE_DEVICES": ""}
KERNEL = """
__global__ void fill(int* out) { *out = 42; }
extern "C" int answer() { fill<<<1, 1>>>(nullptr); return 0; }
"""

# Bit 0 says that it is optimised, and bit 1 that it may use AVX.
REPORTS_FLAGS = """
int answer(void) {
  int bits = 0;
#ifdef __OPTIMIZE__
  bits |= 1;
#endif
#ifdef __AVX__
  bits |= 2;
#endif
  return bits;
}
"""
needs_avx2 = pytest.mark.skipif(
    "avx2" not in Path("/proc/cpuinfo").read_text().split(), reason="this CPU has no AVX2"
)


def warnings(project):
    (entry,) = project.last_run()["builds"]
    return "\n".join(entry["warnings"])


def scan(project, *more, **options):
    """Builds as far as the scan, and gives the warnings."""
    project.build("--until", "scan", *more, **options)
    return warnings(project)


def test_native_flags_are_left_out_and_named(project):
    project.code(REPORTS_FLAGS)
    project.recipe("build.env.CFLAGS = '-march=native -mtune=native'", expects(1))
    assert "-march=native" in project.build().stderr
    record = json.loads((project.out / f"records/{project.wheel().name}.json").read_text())
    assert "native-cpu" in [finding["name"] for finding in record["findings"]]

    assert "native-cpu" in project.build().stderr
    assert project.ran() == []


@needs_avx2
def test_a_site_build_keeps_native_flags(project):
    project.code(REPORTS_FLAGS)
    project.recipe(
        HOST, "matrix.platform = 'linux'\nbuild.env.CFLAGS = '-march=native'", expects(3)
    )
    assert "FE700" not in project.build().stderr


def test_code_that_needed_the_native_flag_is_told_what_to_set(project):
    project.code("#ifndef __AVX2__\n#error no AVX2\n#endif\nint answer(void) { return 1; }")
    project.recipe("build.env.CFLAGS = '-march=native'")
    assert "set build.cpu-level" in project.build(code=1).stderr
    scan(project, "--set", "build.cpu-level=x86-64-v3")


def test_intels_flags_are_seen(project, tmp_path):
    # This stands in for icx: GCC refuses -xHost, so the build passes only if the flag is left out.
    compiler = tmp_path / "icx"
    compiler.write_text(f'#!/bin/sh\nexec {shutil.which("gcc")} "$@"\n')
    compiler.chmod(0o755)
    project.recipe(HOST, f"build.env = {{ CC = '{compiler}', CFLAGS = '-xHost' }}")
    assert "left -xHost out" in scan(project)


def test_a_module_that_needs_avx_is_refused_until_that_is_declared(project):
    project.recipe("build.env.CFLAGS = '-march=haswell'")
    error = project.build("--until", "scan", code=1).stderr
    assert "compiled with -march=haswell" in error and "AVX2" in error
    assert "FE7002" not in scan(project, "--set", "build.cpu-level=x86-64-v3")

    project.recipe(
        "build.env.CFLAGS = '-march=haswell'",
        "scan.exclude = [{ rule = 'cpu-flags', reason = 'our machines are new' }]",
    )
    assert "FE7002" not in scan(project)


def test_single_files_need_a_check_of_the_cpu(project):
    project.write("fast.c", "int fast(void) { return 42; }")
    project.write("probe.c", "int main(void) { return 0; }")
    project.recipe("""
        build.before = [
          "cc -march=native -mavx512f probe.c -o probe",
          "cc -fPIC -mavx2 -c fast.c && ar rcsT libfast.a fast.o",
        ]
        build.env.LDFLAGS = "-L. -lfast"
    """)
    project.code("int fast(void);\nint answer(void) { return fast(); }")
    assert "fast.c was compiled with -mavx2" in scan(project)
    project.code(
        'int fast(void);\nint answer(void) { return __builtin_cpu_supports("avx2") ? fast() : 42; }'
    )
    assert "FE700" not in scan(project)


def test_the_dependencies_are_judged_too(project):
    project.write("third/part.c", "int part(void) { return 42; }")
    project.write("third/own.c", "int own(void) { return 42; }")
    project.recipe("""
        [dependencies]
        command = [
          "mkdir {prefix}/lib",
          "cc -fPIC -mavx2 -c third/part.c && ar rcs {prefix}/lib/libpart_with_a_long_name.a part.o",
          "cc -fPIC -march=native -shared third/own.c -o libown.so && strip libown.so -o {prefix}/lib/libown.so",
        ]
    """)
    found = scan(project)
    assert "libpart_with_a_long_name.a: in the dependencies, it was compiled with -mavx2" in found
    assert "libown.so: in the dependencies, felloe left -march=native out" in found


def test_findings_hold_where_nothing_is_compiled_again(project):
    """The project's own ccache stands in front of the wrapper, and then make keeps the object."""
    project.write("fast.c", "int fast(void) { return 42; }")
    project.write("Makefile", "fast.o: fast.c\n\tccache cc -fPIC -mavx2 -c fast.c\n")
    project.code("int fast(void);\nint answer(void) { return fast(); }")
    recipe = "build.before = 'make'\nbuild.env.LDFLAGS = 'fast.o'\n"
    hits = []
    for number, more in enumerate(["", "", "build.keep-dir = true", "build.keep-dir = true"]):
        project.write("demo/round.py", f"round = {number}")
        project.recipe(recipe, more)
        assert "fast.c was compiled with -mavx2" in scan(project)
        hits.append(project.jobs("compile")[0]["ccache"]["hits"])
    assert (hits[1], hits[3]) == (3, 2)


@pytest.mark.parametrize("way", ["cibuildwheel", "host"])
def test_a_release_is_optimised_whatever_sets_cflags(project, way):
    project.code(REPORTS_FLAGS)
    if way == "host":
        project.recipe(
            HOST, "matrix.platform = 'linux'", "environment.setup = 'export CFLAGS=-g0'", expects(1)
        )
    else:
        with open(project.folder / "pyproject.toml", "a") as file:
            file.write(
                '[tool.cibuildwheel]\nskip = "*-musllinux*"\nenvironment = { CFLAGS = "-g0" }\n'
                "test-command = \"python -c 'import demo; assert demo.answer() == 1'\"\n"
            )
    assert "FE700" not in project.build().stderr


def test_an_explicit_o0_is_named_outside_a_debug_build(project):
    project.recipe("build.env.CFLAGS = '-O0'")
    assert "-O0 was given for 2 of its 2 files" in scan(project)
    assert "FE7004" not in scan(project, "--set", "build.type=debug")


@pytest.mark.full
def test_cuda_targets_that_nobody_chose_are_named(project):
    project.write("kernel.cu", KERNEL)
    project.code("")

    def build(flags, *more):
        project.recipe(f"""
            matrix.accelerator = "cuda12.9"
            build.before = "nvcc {flags} -c kernel.cu"
            build.env.LDFLAGS = "kernel.o -lcudart_static -lstdc++ -lrt -ldl -pthread"
        """)
        return scan(project, *more, env=NO_GPU)

    native = "-arch=native -Xcompiler -fPIC,-march=native"
    found = build(native)
    assert "the target `native`" in found and "left -march=native out" in found
    assert "FE7003" not in build(native, "--set", "build.gpu-targets=sm_80")
    assert "sm_52, compute_52: that is the compiler's default" in build("-Xcompiler -fPIC")
    assert "FE7003" not in build("-arch=sm_80 -Xcompiler -fPIC")


@pytest.mark.full
@pytest.mark.needs("hipcc")
def test_hipccs_default_target_is_named(project):
    project.write("kernel.hip", "#include <hip/hip_runtime.h>\n" + KERNEL)
    project.code("")
    project.recipe(
        HOST,
        """
        environment.toolkit = "/usr"
        matrix = { platform = "linux", accelerator = "rocm5.2" }
        build.before = "hipcc -fPIC -c kernel.hip -o kernel.o"
        build.env.LDFLAGS = "kernel.o -lamdhip64"
        repair.exclude = ["libamdhip64*"]
        """,
    )
    assert "that is the compiler's default" in scan(project, env=NO_GPU)


def test_optional_extensions_that_failed_are_named_and_checks_are_not(project):
    use_backend(project, "setuptools")
    project.write("src/fast.c", "#include <absent.h>\n" + MODULE.replace("_core", "_fast"))
    project.write("src/helper.c", "int helper(void) { return undeclared; }")
    project.write("checks/feature.c", "#include <absent.h>\nint main(void) { return 0; }")
    project.write("retry.c", "#ifdef FIRST\n#error not so\n#endif\n")
    project.write(
        "setup.py",
        """
        import os, pathlib
        from setuptools import Extension, setup

        pathlib.Path("written.c").write_text("#include <absent.h>")
        os.system("cc -c written.c; cc -c checks/feature.c; cc -DFIRST -c retry.c || cc -c retry.c")
        both = ["src/module.c", "src/answer.cpp"]
        setup(packages=["demo"], ext_modules=[
            Extension("demo._core", both),
            Extension("demo._fast", ["src/fast.c"], optional=True),
            Extension("demo._helped", ["src/helper.c"], optional=True),
            Extension("demo._linked", both, libraries=["absent"], optional=True),
        ])
        """,
    )
    (line,) = [line for line in scan(project).splitlines() if "FE9010" in line]
    assert "src/fast.c of the module _fast, which failed to compile: src/fast.c:1" in line
    assert "without src/helper.c" in line
    assert "failed to link" in line and "cannot find -labsent" in line
    assert line.count("went on without") == 3 and "more (" not in line


@pytest.mark.parametrize(
    ("backend", "checks"),
    [
        (
            "scikit-build-core",
            "try_compile(FOUND ${CMAKE_BINARY_DIR} ${CMAKE_SOURCE_DIR}/check.c)\n"
            "include(CheckCCompilerFlag)\ncheck_c_compiler_flag(-march=native NATIVE)\n",
        ),
        (
            "meson-python",
            "meson.get_compiler('c').compiles(files('check.c'))\n"
            "meson.get_compiler('c').has_argument('-march=native')\n",
        ),
    ],
    ids=["cmake", "meson"],
)
@pytest.mark.full
def test_the_checks_of_build_systems_are_not_reported(project, backend, checks):
    use_backend(project, backend)
    project.write("check.c", "#include <absent.h>\n")
    name = "meson.build" if backend == "meson-python" else "CMakeLists.txt"
    project.write(name, (project.folder / name).read_text() + checks)
    found = scan(project)
    assert "FE700" not in found and "FE901" not in found


FALLS_BACK = """
import os
from setuptools import Extension, setup

modules = [Extension("demo._core", ["src/module.c", "src/answer.cpp"], optional="OPTIONAL" in os.environ)]
try:
    setup(packages=["demo"], ext_modules=modules if "WITH_C" in os.environ else [])
except SystemExit:
    setup(packages=["demo"])
"""


def test_a_wheel_with_no_extension_says_why(project):
    use_backend(project, "setuptools")
    project.write("setup.py", FALLS_BACK)
    project.write("src/answer.cpp", "#include <absent.h>\n")
    found = scan(project)
    assert "is pure Python" in found and "build.env" in found

    project.recipe("build.env.WITH_C = '1'")
    error = project.build("--until", "scan", code=1).stderr
    assert "went on without src/answer.cpp" in error and "failed-extension" in error
    project.recipe("build.env = { WITH_C = '1', OPTIONAL = '1' }")
    error = project.build("--until", "scan", code=1).stderr
    assert "no binary in it; the build went on without src/answer.cpp" in error

    project.recipe(
        "build.env.WITH_C = '1'",
        "scan.exclude = [{ rule = 'failed-extension', reason = 'Python will do' }]",
    )
    assert "is pure Python" in scan(project)


@pytest.mark.own_cache
def test_the_headers_of_another_python_are_refused(project):
    project.write("old/Python.h", "")
    project.write("old/patchlevel.h", "#define PY_MAJOR_VERSION 3\n#define PY_MINOR_VERSION 7\n")
    project.write("part.c", "int part(void) { return 42; }")
    project.code("int part(void);\nint answer(void) { return part(); }")
    recipe = """
        environment.kind = "host"
        matrix.platform = "linux"
        build = { ccache = false, before = "cc -fPIC -Iold -c part.c", env.LDFLAGS = "part.o" }
    """
    project.recipe(recipe)
    said = project.build(python=None, code=1).stderr
    assert "part.c was compiled with the headers of Python 3.7" in said
    project.recipe(recipe, "scan.exclude = [{ rule = 'FE7034', reason = 'it uses none' }]")
    project.build(python=None)
