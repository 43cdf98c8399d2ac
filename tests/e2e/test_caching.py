"""What is skipped, what is not, and what the cache and the lock file keep."""

import json
import re
import shutil
import time
import uuid

import pytest

from projects import PYPROJECT, expects, use_backend
from rigs import run
from rigs.servers import wait_for

ALL = ["compile", "finish", "scan", "test"]
HOST = 'environment.kind = "host"\nmatrix.platform = "manylinux_2_34"\nbuild.ccache = false'


def reasons(project, step="compile"):
    (job,) = project.jobs(step)
    assert job["result"] == "ran", job
    return " ".join(job["reasons"])


def test_an_unchanged_job_is_skipped(project):
    project.recipe(expects(42))
    project.commit()
    project.build()
    assert project.ran() == ALL
    first = project.wheel().read_bytes()
    project.clear_output()
    (project.folder / "src/answer.c").touch()
    assert "its inputs are unchanged" in project.build("--explain").stderr
    assert (project.ran(), project.wheel().read_bytes()) == ([], first)
    project.recipe(expects("6 * 7"))
    assert "test.command changed" in project.build("--explain").stderr
    assert project.ran() == ["test"]
    project.build("--rebuild")
    assert (project.ran(), project.wheel().read_bytes()) == (ALL, first)


def test_every_input_changes_the_key(project, tmp_path):
    outside = tmp_path / "include/outside.h"
    outside.parent.mkdir()
    outside.write_text("#define ANSWER 1\n")
    (tmp_path / "more.sh").write_text("export A=1\n")
    project.code("#include <outside.h>\nint answer(void) { return ANSWER; }")
    recipe = f"""
        environment.pass = ["PASSED"]
        environment.setup = ". {tmp_path}/more.sh"
        build.env.CFLAGS = "-I{outside.parent}"
    """
    project.recipe(recipe)
    project.commit()
    env = {"PASSED": "1"}

    def cause(*arguments):
        project.build("--until", "compile", *arguments, env=env)
        return reasons(project)

    cause()
    project.write("demo/new.py", "")
    assert cause() == "the source changed"
    (project.folder / "demo/new.py").chmod(0o755)
    assert cause() == "the source changed"
    project.git("tag", "v1")
    assert cause() == "the git state changed"
    env["PASSED"] = "2"
    assert cause() == "variable PASSED changed"
    (tmp_path / "more.sh").write_text("export A=2\n")
    assert "variable A" in cause()
    outside.write_text("#define ANSWER 2\n")
    assert cause() == f"path {outside.parent} changed"
    assert "build.requires changed" in cause("--set", "build.requires=six")
    assert "build.hardening changed" in cause("--set", "build.hardening=true")
    assert "environment.packages changed" in cause("--set", "environment.packages=yaml")
    env["NOT_PASSED"] = "1"
    project.build("--until", "compile", env=env)
    assert project.ran() == []


@pytest.mark.own_cache
@pytest.mark.parametrize(
    "setting",
    [
        "repair.exclude = ['libother.so']",
        "repair.strip = false",
        "repair.library-path = ['{folder}']",
        "repair.include = ['{folder}/table.txt']",
    ],
    ids=lambda setting: setting.split()[0],
)
def test_editing_a_repair_key_does_not_compile_again(project, tmp_path, setting):
    folder = tmp_path / "outside"
    folder.mkdir()
    (folder / "table.txt").write_text("data")
    project.recipe(HOST)
    project.build(python=None)
    project.clear_output()
    project.recipe(HOST, setting.format(folder=folder))
    project.build(python=None)
    assert "finish" in project.ran() and "compile" not in project.ran()
    included = any(name.endswith("/table.txt") for name in project.members())
    assert included == ("table.txt" in setting)


def publish_tool(folder, version):
    info = folder / f"unpacked/tool-{version}.dist-info"
    shutil.rmtree(info.parent, ignore_errors=True)
    info.mkdir(parents=True)
    (info / "METADATA").write_text(
        f"Metadata-Version: 2.1\nName: felloe-test-tool\nVersion: {version}\n"
    )
    (info / "WHEEL").write_text("Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
    (info / "RECORD").write_text("")
    (info.parent / "tool.py").write_text(f"print({version})")
    info.rename(info.with_name(f"felloe_test_{info.name}"))
    archive = shutil.make_archive(folder / "tool", "zip", info.parent)
    shutil.move(archive, folder / f"felloe_test_tool-{version}-py3-none-any.whl")


@pytest.mark.full
def test_versions_stay_until_they_are_chosen_again(project, tmp_path):
    env = {"PIP_FIND_LINKS": tmp_path / "index", "PIP_NO_INDEX": "1"}
    project.write("pyproject.toml", PYPROJECT.replace("[]", '["felloe-test-tool"]'))
    project.recipe("matrix.python = '3.12'\nbuild.before = 'python -m tool > demo/tool.txt'")

    def version(*arguments):
        project.build(*arguments, env=env)
        return int(project.members()["demo/tool.txt"])

    publish_tool(tmp_path / "index", 1)
    assert version() == 1
    publish_tool(tmp_path / "index", 2)
    assert version("--rebuild") == 1
    assert version("--refresh") == 2

    project.felloe("lock", project.folder, env=env)
    lock = project.folder / "felloe.lock"
    text = lock.read_text()
    assert "://" not in text and str(tmp_path) not in text
    pins = [pin for pins in json.loads(text)["pins"].values() for pin in pins]
    assert all("sha256" in pin for pin in pins)
    assert {"felloe-test-tool", "gcc_impl_linux-64", "python"} <= {p.split("==")[0] for p in pins}
    publish_tool(tmp_path / "index", 3)
    assert version() == 2
    assert project.ran() == []
    project.felloe("lock", project.folder, "--refresh", env=env)
    assert version() == 3
    assert "felloe-test-tool" in reasons(project)

    assert "felloe lock" in project.build("--set", "build.requires=six", env=env, code=1).stderr
    lock.write_text(re.sub(r"(?<=--hash=sha256:)\w+", "0" * 64, lock.read_text()))
    assert "ash mismatch" in project.build(env=env, code=1).stderr


@pytest.mark.needs("namespaces")
def test_a_lock_and_a_warm_cache_build_with_no_network(project, tmp_path):
    use_backend(project, "setuptools")
    project.recipe("matrix.python = '3.12'\ntest.requires = ['six']")
    project.felloe("lock", project.folder)
    project.build()
    project.folder = shutil.copytree(project.folder, tmp_path / "elsewhere")
    command = [project.felloe.program, *project.arguments("--offline", "--rebuild")]
    run("unshare", "--map-root-user", "--net", *command, env=project.felloe.environment())
    assert project.ran() == ALL


def test_dependencies_are_built_once_for_all_pythons(project):
    project.write("third_party/part.c", f"/* {project.out} */ int part(void) {{ return 5; }}")
    project.write("third_party/part.h", "int part(void);")
    project.write(
        "deps.sh",
        """
        test ! -e src
        mkdir "$1/lib" "$1/include" && cp third_party/part.h "$1/include"
        cc -shared $CFLAGS third_party/part.c -o "$1/lib/libpart.so"
    """,
    )
    project.code("#include <part.h>\nint answer(void) { return part(); }")
    project.recipe(
        """
        dependencies = { command = "sh -e deps.sh {prefix}", inputs = ["third_party/**"] }
        build.env.LDFLAGS = "-lpart"
    """,
        expects(5),
    )
    project.build(python="3.12,3.13")
    assert project.ran().count("dependencies") == 1
    project.clear_output()
    project.write("demo/other.py", "")
    project.build()
    assert project.ran() == ALL
    assert any(name.startswith("demo.libs/libpart-") for name in project.members())
    project.write("third_party/part.c", f"/* {project.out} */ int part(void) {{ return 6; }}")
    assert "AssertionError" in project.build(code=1).stderr


@pytest.mark.own_cache
def test_a_rebuild_leaves_the_dependencies_that_another_run_is_using(project, tmp_path):
    project.recipe(
        HOST,
        f"""
        dependencies.command = '''
          cd {tmp_path}
          if [ -e compiling ]; then touch rebuilding; until [ -e resume ]; do sleep 0.1; done; fi
          touch {{prefix}}/made
        '''
        build.before = '''
          cd {tmp_path}
          touch compiling; until [ -e look ]; do sleep 0.1; done
          if [ -e {{prefix}}/made ]; then echo kept; else echo removed; fi >> seen
        '''
    """,
    )
    seen = tmp_path / "seen"
    seen.touch()
    runs = [project.start(python=None)]
    try:
        wait_for(lambda: (tmp_path / "compiling").exists() or runs[0].poll() is not None)
        project.out = tmp_path / "rebuilt"
        runs.append(project.start("--rebuild", python=None))
        # The second run may rightly wait for the first, and then never gets this far.
        deadline = time.monotonic() + 15
        wait_for(lambda: (tmp_path / "rebuilding").exists() or time.monotonic() > deadline)
        (tmp_path / "look").touch()
        wait_for(lambda: seen.read_text() or runs[0].poll() is not None)
    finally:
        (tmp_path / "look").touch()
        (tmp_path / "resume").touch()
        shown = [each.communicate()[0] for each in runs]
    assert [each.returncode for each in runs] == [0, 0], shown
    assert seen.read_text().split() == ["kept", "kept"]
    assert (tmp_path / "rebuilding").exists()


def test_ccache_hits_across_checkouts(project, tmp_path):
    project.code(f'int answer(void) {{ return sizeof "{uuid.uuid4()}" + sizeof __FILE__; }}')
    project.build("--until", "compile")
    assert project.jobs("compile")[0]["ccache"]["misses"] >= 1
    project.folder = shutil.copytree(project.folder, tmp_path / "second")
    project.commit()
    assert "2/2 hits (100%)" in project.build("--until", "compile").stdout


def test_remote_storage_reaches_ccache(project, tmp_path):
    env = {"CCACHE_REMOTE_STORAGE": f"file:{tmp_path}/remote", "CCACHE_DIR": tmp_path / "first"}
    project.build("--until", "compile", env=env)
    project.build("--until", "compile", "--rebuild", env={**env, "CCACHE_DIR": tmp_path / "second"})
    assert project.jobs("compile")[0]["ccache"] == {"hits": 2, "misses": 0}


def test_a_kept_folder_builds_incrementally(project):
    use_backend(project, "scikit-build-core")
    with (project.folder / "CMakeLists.txt").open("a") as file:
        file.write("add_library(own STATIC own.c)\n")
    # An earlier run may have had this path, and so this kept folder.
    project.write("own.c", f"int own; /* {uuid.uuid4()} */")
    project.write("demo/gone.py", "")
    project.recipe("[build]\nkeep-dir = true\nccache = false")

    def compiled(index):
        with open(project.jobs("compile")[index]["log"]) as log:
            return sorted(line.split("/")[-1].strip() for line in log if "Building C" in line)

    project.build(python="3.12,3.13")
    assert "own.c.o" in compiled(0)
    assert "own.c.o" not in compiled(1) and "module.c.o" in compiled(1)
    project.clear_output()
    (project.folder / "demo/gone.py").unlink()
    project.code('extern "C" int answer() { return 3; }', ".cpp")
    project.build(
        "--set", "test.command=python -c 'import demo; assert demo.answer() == 3'", python="3.13"
    )
    assert compiled(0) == ["answer.cpp.o"]
    assert "demo/gone.py" not in project.members()


OWN_BUILDS = {
    "cmake": (
        "cmake -S own -B own/build -DPython_EXECUTABLE=$(command -v python)"
        " && cmake --build own/build && cp own/build/libown.so demo/"
    ),
    "make": (
        "make -C own CPPFLAGS=-I$(python -c 'import sysconfig as s; print(s.get_path(\"include\"))')"
        " && cp own/libown.so demo/"
    ),
}


@pytest.mark.parametrize("tool", OWN_BUILDS)
def test_a_projects_own_build_in_a_kept_folder_follows_the_python(project, tool):
    project.write("own/own.c", "#include <Python.h>\nint minor(void) { return PY_MINOR_VERSION; }")
    project.write("own/Makefile", "libown.so: own.o\n\t$(CC) -shared $< -o $@\n")
    project.write(
        "own/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.20)\nproject(own C)\n"
        "find_package(Python COMPONENTS Interpreter Development.Module)\n"
        "add_library(own MODULE own.c)\ntarget_link_libraries(own Python::Module)\n",
    )
    project.write(
        "check.py",
        "import ctypes, demo, sys\n"
        "assert ctypes.CDLL(demo.__path__[0] + '/libown.so').minor() == sys.version_info.minor",
    )
    project.recipe(
        f"build.keep-dir = true\nbuild.before = {json.dumps(OWN_BUILDS[tool])}",
        "test.command = 'python {project}/check.py'",
    )
    project.build(python="3.12,3.13")
    assert list(project.results().values()) == ["passed", "passed"]


def test_the_cache_is_cleaned_safely_beside_a_build(project, felloe, tmp_path):
    project.felloe = felloe
    project.recipe(f"""
        environment.kind = "host"
        matrix.platform = "linux"
        dependencies.command = "touch {{prefix}}/made"
        build.before = "touch {tmp_path}/began; until [ -e {tmp_path}/go ]; do sleep 0.1; done; ls {{prefix}}/made"
    """)
    running = project.start(python=None)
    wait_for((tmp_path / "began").exists)
    assert "running build" in felloe("cache", "clean").stdout
    (tmp_path / "go").touch()
    assert running.wait() == 0, running.stdout.read()
    (felloe.cache / "mine.txt").write_text("not felloe's")
    assert "removed 0" in felloe("cache", "prune", "--older-than", "1d").stdout
    felloe("cache", "prune", "--max-size", "1k")
    areas = json.loads(felloe("cache", "info", "--json").stdout)["areas"]
    areas.pop("choices", None)  # of versions, which only `clean` removes
    assert sum(area["bytes"] for area in areas.values()) <= 1000
    assert (felloe.cache / "mine.txt").exists()
    project.build(python=None)
    assert "compile" in project.ran()
