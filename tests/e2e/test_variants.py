"""Axes reach the compilers, and the wheel is checked against them."""

import json

import pytest

from projects import expects, use_backend
from rigs import run

KERNEL = """
__global__ void fill(int* out) { *out = 42; }
extern "C" int answer() {
  int* memory = nullptr;
  if (cudaMalloc(&memory, sizeof(int)) != cudaSuccess) return -1;
  fill<<<1, 1>>>(memory);
  int value = 0;
  cudaMemcpy(&value, memory, sizeof value, cudaMemcpyDeviceToHost);
  return value;
}
"""
CUDA = """
    matrix.accelerator = "cuda12.9"
    build.gpu-targets = ["sm_80", "sm_90", "compute_90"]
"""
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def gpu_targets(project):
    record = json.loads((project.out / f"records/{project.wheels()[0]}.json").read_text())
    return set(record["gpu_targets"])


def test_cpu_levels(project):
    project.code("""
        int answer(void) {
          int level = 0;
        #ifdef __SSE3__
          level = 1;
        #endif
        #ifdef __AVX__
          level = 2;
        #endif
        #ifdef __AVX2__
          level = 3;
        #endif
          return level;
        }
    """)
    whens = [
        f"[[when]]\nmatch.cpu-level = '{name}'\ntest.env.LEVEL = {level}"
        for level, name in enumerate(["x86-64", "sse3", "avx", "x86-64-v3"])
    ]
    project.recipe(
        "matrix.cpu-level = ['x86-64', 'sse3', 'avx', 'avx2']", expects("'$LEVEL'"), *whens
    )
    project.build()
    assert list(project.results().values()) == ["passed"] * 4


def test_only_a_declared_level_permits_a_marked_binary(project):
    project.recipe("build.env.LDFLAGS = '-Wl,-z,x86-64-v3'")
    assert "x86-64-v3" in project.build(code=1).stderr
    project.build("--set", "build.cpu-level=x86-64-v2", code=1)
    project.build("--set", "build.cpu-level=avx2")


@pytest.mark.parametrize(
    "backend",
    [
        "setuptools",
        *(pytest.param(b, marks=pytest.mark.full) for b in ("scikit-build-core", "meson-python")),
    ],
)
def test_build_type_abi_level_and_hardening_reach_the_backend(project, backend):
    use_backend(project, backend)
    project.code(
        """
        #include <string>
        #if _GLIBCXX_USE_CXX11_ABI || !defined(__SSE4_2__) || !defined(__SSP_STRONG__) || __CET__ != 3
        #error a setting was lost
        #endif
        extern "C" int answer() {
        #if defined(__OPTIMIZE__) && defined(NDEBUG) && _FORTIFY_SOURCE == 2
          return std::stoi("1");
        #elif !defined(__OPTIMIZE__) && !defined(NDEBUG)
          return std::stoi("2");
        #endif
        }
    """,
        ".cpp",
    )
    project.recipe(
        """
        matrix.build-type = ["release", "debug"]
        build = { cxx11-abi = false, cpu-level = "x86-64-v2", hardening = true }
    """,
        expects('{\\"release\\": 1, \\"debug\\": 2}[\\"{build-type}\\"]'),
    )
    project.build()
    project.clear_output()
    project.build("--only", "*release")
    assert "BIND_NOW" in project.readelf("--dynamic")
    assert ".debug_info" not in project.readelf("--sections")


def test_the_string_abi_is_checked(project):
    project.code(
        '#include <string>\nextern "C" int answer() { static std::string text; return text.append("abc").find("c"); }',
        ".cpp",
    )
    project.recipe("[build]\ncxx11-abi = true\nenv.CFLAGS = '-w -D_GLIBCXX_USE_CXX11_ABI=0'")
    assert "though cxx11-abi is true" in project.build(code=1).stderr


@pytest.mark.parametrize(
    ("flag", "rule"),
    [("-fno-stack-protector", "BA3003"), ("-fno-stack-clash-protection", "BA3005")],
)
def test_hardening_is_checked(project, flag, rule):
    project.recipe(f"[build]\nhardening = true\nenv.CFLAGS = '{flag}'")
    error = project.build(code=1).stderr
    assert rule in error
    assert "though build.hardening is on" in error
    project.build("--set", "scan.fail-on=never")
    project.build("--set", f"scan.exclude=[{{rule = '{rule}', reason = 'it is slow'}}]")


def test_hardening_is_asked_of_ready_made_binaries_but_not_of_bundled_ones(project, tmp_path):
    project.write("seven.c", "int seven(void) { return 7; }")
    library = tmp_path / "libseven.so"
    run("gcc", "-shared", "-fPIC", "-Wl,-z,lazy", project.folder / "seven.c", "-o", library)
    project.code("int seven(void);\nint answer(void) { return seven() * 6; }")
    project.recipe(f"[build]\nhardening = true\nenv.LDFLAGS = '-L{tmp_path} -lseven'", expects(42))
    project.build()
    assert "demo.libs/libseven-" in " ".join(project.members())
    (project.folder / "demo/libready.so").write_bytes(library.read_bytes())
    assert "demo/libready.so: it does not ask for BIND_NOW, though" in project.build(code=1).stderr


def test_the_compiler_is_checked(project):
    assert "was compiled by" not in project.build().stderr
    project.clear_output()
    project.recipe("build.env.CC = '/usr/bin/gcc'")
    compiler = "gcc13" if run("/usr/bin/gcc", "-dumpversion").startswith("14") else "gcc14"
    complaint = f"was compiled by {compiler}"
    assert complaint in project.build("--set", f"environment.compiler={compiler}").stderr
    assert complaint in project.build("--set", f"matrix.compiler={compiler}", code=1).stderr


def test_identity(project):
    project.recipe("""
        [wheel]
        name = "demo-gpu"
        local-version = "cu129"
        nightly = 2026-03-01
        requires = ["six>=1"]
        [test]
        command = "python -c 'import demo, six'"
    """)
    project.build()
    assert project.wheel().name.startswith("demo_gpu-1.0.dev20260301+cu129-cp312-")


def test_minimum_versions(project):
    project.build("--until", "environment", "--set", "environment.minimum-versions.cmake=3.20")
    error = project.build("--set", "environment.minimum-versions.gcc=99", code=1).stderr
    assert "gcc is version 14." in error


def test_a_cuda_wheel_needs_gpu_code(project):
    project.recipe("matrix.accelerator = 'cuda12.9'")
    assert "no GPU code" in project.build(code=1).stderr


def test_nvcc_takes_a_project_that_asks_for_native_and_cxx11(project):
    project.write("old.cu", "#include <vector>\n__global__ void kernel() {}\n")
    project.recipe(
        CUDA,
        """
        build.before = "nvcc -std=c++11 -arch=native -Xcompiler -fPIC -c old.cu"
        build.env.LDFLAGS = "old.o -lcudart_static -lstdc++ -lrt -ldl -pthread"
    """,
    )
    project.build(env=NO_GPU)
    assert gpu_targets(project) == {"sm_80", "sm_90", "compute_90"}


def test_two_compiles_of_cuda_code_give_the_same_wheel(project):
    project.code(
        "namespace { __device__ int table[4]; }\n" + KERNEL.replace("42", "table[1]++"), ".cu"
    )
    project.write(
        "src/private.cu",
        "namespace { __global__ void hidden() {} struct Run { void go() { hidden<<<1, 1>>>(); } }; "
        "auto __attribute__((used)) kept = &Run::go; }",
    )
    project.recipe(
        """
        matrix.accelerator = "cuda12.9"
        build = { gpu-targets = ["sm_80"], ccache = false, env.LDFLAGS = "-lcudart_static -lrt -ldl -pthread" }
        """
    )
    project.build(env=NO_GPU)
    first = project.members()
    project.clear_output()
    project.build("--rebuild", env=NO_GPU)
    assert project.members() == first


def test_a_wheel_that_needs_a_gpu_is_load_checked_and_waits(project):
    project.code('#include <cuda.h>\nextern "C" int driver() { return cuInit(0); }' + KERNEL, ".cu")
    project.recipe(
        CUDA,
        """
        build.env.LDFLAGS = "-lcudart_static -lrt -ldl -pthread -L\\"{toolkit}/lib/stubs\\" -lcuda"
        build.before = 'test "$TORCH_CUDA_ARCH_LIST" = "8.0;9.0+PTX"'
    """,
        expects(42),
        "needs = 'gpu'",
    )
    done = project.build(env=NO_GPU)
    assert project.wheels()[0].startswith("pending/")
    assert "needs a GPU" in done.stderr and "pending" in done.stdout
    assert gpu_targets(project) == {"sm_80", "sm_90", "compute_90"}
    assert not any("libcuda" in name for name in project.members())

    project.clear_output()
    project.write("demo/__init__.py", "import absent")
    assert "No module named 'absent'" in project.build(env=NO_GPU, code=1).stderr
    assert project.jobs("compile")[0]["ccache"]["misses"] == 0
    assert project.wheels() == []


@pytest.mark.full
@pytest.mark.parametrize(
    ("backend", "cuda"),
    [("scikit-build-core", "12.9"), ("scikit-build-core", "13.0"), ("meson-python", "12.9")],
)
def test_cuda_reaches_the_backend(project, backend, cuda):
    use_backend(project, backend)
    project.code(KERNEL, ".cu")
    for name in ("CMakeLists.txt", "meson.build"):
        if (path := project.folder / name).exists():
            text = path.read_text().replace("answer.cpp", "answer.cu")
            path.write_text(text.replace("C CXX", "C CXX CUDA").replace("'cpp')", "'cpp', 'cuda')"))
    project.recipe(CUDA.replace("12.9", cuda), expects(-1))
    project.build(env=NO_GPU)
    assert gpu_targets(project) == {"sm_80", "sm_90", "compute_90"}


@pytest.mark.full
def test_cudnn_and_a_library_from_another_wheel(project):
    project.code("""
        #include <cuda_runtime_api.h>
        #include <cudnn_version.h>
        int answer(void) { return CUDNN_MAJOR + (cudaGetErrorName(cudaSuccess)[0] != 'c'); }
    """)
    project.recipe(
        """
        matrix.accelerator = "cuda12.9"
        environment.cudnn = "9"
        build.env.LDFLAGS = "-lcudart"
        wheel.requires = ["nvidia-cuda-runtime-cu12"]
        repair.from-wheels = ["nvidia-cuda-runtime-cu12"]
    """,
        expects(9),
    )
    project.build()
    assert not any("libcudart" in name for name in project.members())


@pytest.mark.own_cache
def test_rocms_own_version_counts_where_hip_has_another(project, tmp_path):
    toolkit = tmp_path / "rocm"
    for folder in "bin", ".info":
        (toolkit / folder).mkdir(parents=True)
    (toolkit / "bin/hipcc").write_text("#!/bin/sh\necho 'HIP version: 7.1.25424'\n")
    (toolkit / "bin/hipcc").chmod(0o755)
    project.recipe(f"""
        environment = {{ kind = "host", toolkit = "{toolkit}" }}
        matrix = {{ platform = "linux", accelerator = "rocm7.9" }}
        build.ccache = false
    """)
    assert "is version 7.1" in project.build("--until", "compile", python=None, code=1).stderr
    (toolkit / ".info/version").write_text("7.9.0\n")
    project.build("--until", "compile", python=None)
