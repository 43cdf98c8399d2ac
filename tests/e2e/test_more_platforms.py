"""musllinux, PyPy and further architectures, each tested on a real Python of its own kind."""

import json

import pytest

from projects import BACKENDS, expects, use_backend
from rigs import pythons, run

pytestmark = pytest.mark.full

MUSL = "musllinux_1_2_x86_64"
CHILDREN = """
import subprocess, sys
check = "import demo, platform; assert demo.answer() == 42; print(platform.machine())"
print(subprocess.check_output([sys.executable, "-c", check]))
subprocess.run(["python", "-c", check], check=True)
"""


@pytest.fixture
def musl(tmp_path):
    with pythons.serving(tmp_path / "served", pythons.musl_python()) as variables:
        yield variables | {"FELLOE_SYSROOT_PATH": pythons.musl_root()}


def pass_on_musl(project, env):
    project.build("--platform", MUSL, python="3.13", env=env)
    assert project.results() == {f"cp313-{MUSL}": "passed"}
    assert "demo/_core.cpython-313-x86_64-linux-musl.so" in project.members()


@pytest.mark.needs("musl", "auditwheel")
@pytest.mark.parametrize("backend", BACKENDS)
def test_each_backend_builds_for_musl(project, musl, backend):
    use_backend(project, backend)
    project.recipe(expects(42))
    pass_on_musl(project, musl)
    verdict = json.loads(run("auditwheel", "show", "--json", project.wheel()))
    assert verdict["overall_tag"] == MUSL


@pytest.mark.needs("musl")
def test_one_library_catches_what_another_throws(project, musl):
    project.write("thrower.cpp", '#include <stdexcept>\nvoid f() { throw std::range_error("42"); }')
    project.code(
        """
        #include <stdexcept>
        #include <string>
        void f();
        extern "C" int answer() {
          try { f(); } catch (const std::exception& error) { return std::stoi(error.what()); }
          return 0;
        }
        """,
        ".cpp",
    )
    project.recipe(
        'dependencies.command = "mkdir -p {prefix}/lib && '
        '$CXX -shared -fPIC {project}/thrower.cpp -o {prefix}/lib/libthrower.so"',
        'build.env.LDFLAGS = "-lthrower"',
        expects(42),
    )
    pass_on_musl(project, musl)
    assert any(name.startswith("demo.libs/libthrower") for name in project.members())


@pytest.mark.needs("musl")
def test_openmp_runs_on_musl(project, musl):
    project.code("""
        #include <omp.h>
        int answer(void) {
          int sum = 0;
          #pragma omp parallel num_threads(3) reduction(+:sum)
          sum += 13 + omp_get_thread_num();
          return sum;
        }
    """)
    flags = 'build.env = { CFLAGS = "-fopenmp", LDFLAGS = "-fopenmp" }'
    project.recipe(flags, expects(42))
    failed = project.build("--platform", MUSL, python="3.13", code=1)
    assert "environment.packages" in failed.stderr
    project.recipe(flags, 'environment.packages = ["llvm-openmp"]', expects(42))
    pass_on_musl(project, musl | {"FELLOE_OPENMP_SOURCE": pythons.openmp_source()})


@pytest.mark.needs("musl")
def test_a_wrong_answer_fails_on_musl(project, musl):
    project.recipe(expects(41))
    project.build("--platform", MUSL, python="3.13", env=musl, code=1)
    assert project.wheels() == []


@pytest.mark.needs("qemu", "cross-libcs", "namespaces")
@pytest.mark.parametrize(
    "platform",
    [
        "manylinux_2_28_i686",
        "manylinux_2_31_armv7l",
        "manylinux_2_28_ppc64le",
        "manylinux_2_28_s390x",
        "manylinux_2_39_riscv64",
    ],
)
def test_further_architectures_pass_with_child_processes(project, tmp_path, platform):
    arch = platform.rpartition("_")[2]
    python = pythons.foreign_python(arch)
    use_backend(project, "setuptools")
    project.code(
        '#include <string>\nextern "C" int answer() {\n'
        'try { return std::stoi("x"); } catch (const std::exception&) { return 42; } }',
        ".cpp",
    )
    project.write("children.py", CHILDREN)
    project.recipe('test.command = "python {project}/children.py"')
    with pythons.serving(tmp_path / "served", python) as env:
        env["FELLOE_SYSROOT_PATH"] = python / "root"
        project.build("--platform", platform, python=pythons.FOREIGN[arch][2], env=env)
    assert list(project.results().values()) == ["passed"]
    assert platform in project.wheel().name


@pytest.mark.needs("qemu")
def test_a_wheel_stays_pending_where_its_python_cannot_be_had(project, tmp_path):
    use_backend(project, "setuptools")
    project.recipe(expects(42))
    with pythons.serving(tmp_path / "served") as env:
        env["FELLOE_SYSROOT_PATH"] = pythons.musl_root("arm64")
        done = project.build("--platform", "musllinux_1_2_aarch64", env=env)
    assert project.wheels() == ["pending/demo-1.0-cp312-cp312-musllinux_1_2_aarch64.whl"]
    assert "not loaded" in done.stdout + done.stderr
    assert "AArch64" in project.readelf("--file-header")


@pytest.mark.needs("patchelf")
@pytest.mark.parametrize(("version", "tag"), [("3.9", "pp39"), ("3.11", "pp311")])
def test_pypy(project, tmp_path, version, tag):
    use_backend(project, "setuptools")
    # The stand-in for 3.11 is Debian's, which needs a newer glibc than the tag's.
    project.recipe(expects(42), 'runtime = "native"' if version == "3.11" else "")
    with pythons.serving(tmp_path / "served", pythons.pypy()) as env:
        project.build(python=f"pypy{version}", env=env)
    assert list(project.results().values()) == ["passed"]
    assert project.wheel().name.startswith(f"demo-1.0-{tag}-pypy{tag[2:]}_pp73-")
