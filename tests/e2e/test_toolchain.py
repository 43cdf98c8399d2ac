"""Qualifies each compiler and policy pair of data/toolchains.toml."""

import shutil
from pathlib import Path

import pytest
import tomllib

from projects import expects
from rigs import run

HERE = Path(__file__).parent
ROWS = tomllib.loads((HERE.parents[1] / "data/toolchains.toml").read_text())["gcc"]
QUICK = [("x86_64", "2.28", "gcc14"), ("x86_64", "2.17", "gcc14"), ("x86_64", "2.28", "clang")]
PAIRS = [(row["arch"], row["glibc"], f"gcc{major}") for row in ROWS for major in row["versions"]]
# Clang has no OpenMP runtime of its own for another architecture.
PAIRS += [(row["arch"], row["glibc"], "clang") for row in ROWS if row["arch"] == "x86_64"]
OLDEST_CXX = {"2.17": "3.4.19", "2.28": "3.4.24", "2.34": "3.4.29"}
NEIGHBOUR = """
#include <sstream>
#include <iostream>
extern "C" int neighbour() { std::ostringstream text; text << 1.5; std::cout << ""; return text.str() == "1.5"; }
"""


def marks_of(pair):
    marks = [] if pair in QUICK else [pytest.mark.full]
    if pair[0] != "x86_64":
        marks.append(pytest.mark.needs("qemu"))
    return marks


@pytest.mark.parametrize(
    ("architecture", "glibc", "compiler"),
    [pytest.param(*pair, marks=marks_of(pair)) for pair in PAIRS],
)
def test_the_cxx_runtime_is_one_and_whole(project, tmp_path, architecture, glibc, compiler):
    shutil.copytree(HERE / "toolchain", project.folder / "toolchain")
    project.code('#include "../toolchain/checks.cpp"', ".cpp")
    project.recipe(f"""
        matrix.platform = "manylinux_{glibc.replace(".", "_")}_{architecture}"
        environment.compiler = "{compiler}"
        [build]
        before = "c++ -std=c++20 -O2 -fPIC -shared -pthread toolchain/core.cpp -o libcore.so"
        env.CXX = "g++ -std=c++20 -fopenmp -pthread"
        env.LDFLAGS = "-L. -lcore"
        [test]
        command = "python {{project}}/toolchain/run_checks.py"
    """)
    project.build()
    runtime = project.last_run()["builds"][0]["runtime"]
    assert runtime["glibc"] == glibc
    openmp = "libomp" if compiler == "clang" else "libgomp"
    assert any(name.startswith(f"demo.libs/{openmp}-") for name in project.members())
    if architecture != "x86_64":
        return
    assert runtime["glibcxx"] == OLDEST_CXX[glibc]

    # On a new runtime too, beside a library that the machine's own compiler made.
    run("g++", "-shared", "-fPIC", "-xc++", "-", "-o", tmp_path / "neighbour.so", input=NEIGHBOUR)
    command = f"python {{project}}/toolchain/run_checks.py {tmp_path}/neighbour.so"
    project.build("--set", "test.runtime=native", "--set", f"test.command={command}")
    assert project.ran() == ["test"]
    assert "newer than" in project.last_run()["builds"][0]["warnings"][0]


def test_the_link_guard_stops_a_second_set_of_locales(project):
    """The new ABI, forced on manylinux2014, would crash at the first facet."""
    project.code(
        """
        #undef _GLIBCXX_USE_CXX11_ABI
        #define _GLIBCXX_USE_CXX11_ABI 1
        #include <sstream>
        extern "C" int answer() {
          std::ostringstream text;
          text.imbue(std::locale("C"));
          text << 1.5;
          const std::locale locale = text.getloc();
          return std::use_facet<std::numpunct<char>>(locale).grouping().size() + locale.name().size();
        }
    """,
        ".cpp",
    )
    assert "felloe_link_guard" in project.build("--platform", "manylinux2014", code=1).stderr


def test_the_test_really_runs_on_the_old_runtime(project, tmp_path):
    source = "#include <stdlib.h>\nint new_call(void) { return arc4random(); }"
    run("gcc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "new.so", input=source)
    project.recipe(
        f"""test.command = "python -c 'import ctypes; ctypes.CDLL(\\"{tmp_path}/new.so\\")'" """
    )
    assert "GLIBC_2.36' not found" in project.build(code=1).stderr


@pytest.mark.full
def test_fortran(project):
    project.code(
        """
        integer(c_int) function answer() bind(c)
          use iso_c_binding
          character(8) :: text
          write (text, '(I0)') 6 * 7
          read (text, *) answer
        end function
    """,
        ".f90",
    )
    project.recipe("environment.fortran = true\nbuild.env.LDFLAGS = '-lgfortran'", expects(42))
    project.build()
    assert any(name.startswith("demo.libs/libgfortran-") for name in project.members())
