"""The compilers of all jobs share the run's cores, whichever build system starts them."""

import pytest

from projects import MODULE, expects, use_backend

# It stands in for the assembler, and so runs while its compile has a core. It notes how many run at
# once, and waits until as many as are wanted have been seen together.
ASSEMBLER = """#!/bin/sh
touch {folder}/running/$$ && ls {folder}/running | wc -l >>{folder}/counts
until [ "$(sort -n {folder}/counts | tail -1)" -ge {wanted} ]; do sleep 0.05; done
sleep 0.2 && rm {folder}/running/$$ && exec as "$@"
"""

MAKEFILE = "all: $(patsubst %.c,%.o,$(wildcard *.c))\n%.o: %.c\n\t$(CC) -B./ -c $<\n"
NINJA_FILE = "rule cc\n  command = $$CC -B./ -c $in\n" + "".join(
    f"build {number}.o: cc {number}.c\n" for number in range(6)
)


def most_at_once(project, tmp_path, command, cores):
    (tmp_path / "running").mkdir()
    project.write("many/as", ASSEMBLER.format(folder=tmp_path, wanted=cores)).chmod(0o755)
    project.write("many/Makefile", MAKEFILE)
    project.write("many/build.ninja", NINJA_FILE)
    for number in range(6):
        project.write(f"many/{number}.c", f"int f{number};")
    project.recipe(
        f"build = {{ ccache = false, timeout = '2m', before = 'cd many && {command}' }}",
        "matrix.flavour = ['a', 'b']",
    )
    project.build("--until", "compile", "-j", cores)
    return max(map(int, (tmp_path / "counts").read_text().split()))


@pytest.mark.parametrize("command", ["make", "ninja -j 99"])
def test_two_jobs_together_run_as_many_compilers_as_there_are_cores(project, tmp_path, command):
    assert most_at_once(project, tmp_path, command, cores=3) == 3


def test_a_job_that_is_alone_gets_every_core(project, tmp_path):
    command = "if [ $FELLOE_FLAVOUR = a ]; then make; fi"
    assert most_at_once(project, tmp_path, command, cores=4) == 4
    assert [job["cores"] for job in project.jobs("compile")] == [2, 2]


def test_a_killed_compiler_gives_its_core_back_and_a_pipe_needs_only_one(project):
    project.write("many/as", "#!/bin/sh\nkill -KILL $WRAPPER\n").chmod(0o755)
    project.write(
        "before.sh",
        """
        sh -c 'WRAPPER=$$ exec $CC -Bmany/ -c src/answer.c -o killed.o' && exit 1
        $CC -E src/answer.c -include stdlib.h -dD | $CC -w -x cpp-output -c - -o piped.o
        """,
    )
    project.recipe(
        "build = { ccache = false, timeout = '2m', before = 'sh before.sh' }", expects(42)
    )
    project.build("-j1")
    assert list(project.results().values()) == ["passed"]


def test_a_later_python_starts_once_the_first_needs_the_full_api(project, tmp_path):
    # The first Python's job ends only when the second one's has come this far.
    mark = tmp_path / "started"
    after = f"[ $FELLOE_PYTHON = 3.12 ] || touch {mark}; until [ -e {mark} ]; do sleep 0.1; done"
    project.recipe(f"build = {{ timeout = '2m', after = '{after}' }}", expects(42))
    project.build("-j2", python="3.12,3.13")
    assert list(project.results().values()) == ["passed", "passed"]


def test_a_later_python_waits_for_a_wheel_of_the_limited_api(project):
    project.write("src/module.c", "#define Py_LIMITED_API 0x030C0000\n" + MODULE)
    project.recipe("build = { env.ABI3 = '1', after = 'sleep 1' }", expects(42))
    project.build("-j2", python="3.12,3.13")
    assert [job["result"] for job in project.jobs("compile")] == ["ran", "cached"]


def test_pythons_start_together_where_the_last_wheel_suited_only_one(project, tmp_path):
    project.build("-j2", python="3.12,3.13")
    # The first Python compiles nothing until the second one has begun.
    mark = tmp_path / "started"
    wait = f"[ $FELLOE_PYTHON = 3.12 ] || touch {mark}; until [ -e {mark} ]; do sleep 0.1; done"
    project.recipe(f"build = {{ timeout = '2m', before = '{wait}' }}", expects(42))
    project.build("-j2", python="3.12,3.13")
    assert list(project.results().values()) == ["passed", "passed"]


def test_a_stable_abi_that_began_at_the_second_python_spares_the_third(project):
    project.recipe(
        "[[when]]\nmatch = { python = ['3.12', '3.13'] }",
        "build.env = { ABI3 = '1', CFLAGS = '-DPy_LIMITED_API=0x030C0000' }",
    )
    project.build("-j4", python="3.11,3.12,3.13")
    project.code("int answer(void) { return 43; }")
    project.build("-j4", python="3.11,3.12,3.13")
    assert [job["result"] for job in project.jobs("compile")] == ["ran", "ran", "cached"]


def test_a_declared_stable_abi_spares_the_third_python_in_the_first_run(project):
    use_backend(project, "scikit-build-core")
    with (project.folder / "pyproject.toml").open("a") as file:
        file.write('[tool.scikit-build]\nwheel.py-api = "cp312"\n')
    project.write(
        "CMakeLists.txt",
        """
        cmake_minimum_required(VERSION 3.26)
        project(demo C CXX)
        find_package(Python REQUIRED
                     COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
        if(SKBUILD_SABI_COMPONENT)
          set(abi USE_SABI 3.12)
        endif()
        python_add_library(_core MODULE WITH_SOABI ${abi} src/module.c src/answer.cpp)
        install(TARGETS _core DESTINATION demo)
        """,
    )
    project.build("-j4", python="3.11,3.12,3.13")
    assert [job["result"] for job in project.jobs("compile")] == ["ran", "ran", "cached"]
    assert list(project.results().values()) == ["passed"] * 3
