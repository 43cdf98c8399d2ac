"""A build that lacks a library or a program says how to get it, and `init --probe` gets it."""

import re
import shlex

import pytest
import tomllib

from projects import BACKENDS, listing, use_backend

YAML_ANSWER = "#include <yaml.h>\nint answer(void) { return yaml_get_version_string() ? 42 : 0; }"
WITH_YAML = 'under [environment] in the recipe, write: packages = ["yaml"]'


def error_of(done):
    """felloe's own words, without the excerpt of the log."""
    return re.search(r"^error: .*?(?=^log: )", done.stderr, re.M | re.S)[0]


def flags_of(error):
    return shlex.split(re.search(r"or build with: (.*)", error)[1])


def run_first(project, code):
    """Makes the backend run this Python code before it builds."""
    backend = project.folder / "backend.py"
    start = "def build_wheel(folder, config_settings=None, metadata_directory=None):\n"
    backend.write_text(backend.read_text().replace(start, f"{start}    exec({code!r})\n"))


def link_with(project, flags):
    run_first(project, f"os.environ['LDFLAGS'] = {flags!r}")


def dependencies(project, *commands):
    project.write("make.sh", "\n".join(commands) + "\n")
    project.recipe('[dependencies]\ncommand = "bash -e make.sh"')


def test_a_header_gets_a_line_that_keeps_the_recipes_packages_and_works(project):
    project.code(YAML_ANSWER)
    link_with(project, "-lyaml")
    project.recipe('[environment]\npackages = ["libffi >=3"]')
    error = error_of(project.build(code=1))
    assert "for lack of the header yaml.h\nhint: yaml.h is in conda-forge's yaml\n" in error
    assert 'write: packages = ["libffi >=3", "yaml"]' in error
    project.build(*flags_of(error))


def test_a_header_in_a_folder_of_its_own_gets_that_folder_too(project):
    project.code("#include <libxml/xmlversion.h>\nint answer(void) { return LIBXML_VERSION; }")
    error = error_of(project.build(code=1))
    assert 'write: env.CPATH = "{packages}/include/libxml2"' in error
    project.build(*flags_of(error))


@pytest.mark.parametrize(
    ("command", "need", "line"),
    [
        ("gcc -shared -o x.so -xc /dev/null -lodbc", "the library -lodbc", '["unixodbc"]'),
        ("pkg-config --libs libsodium", "the pkg-config package libsodium", '["libsodium"]'),
        ("FLAGS=$(geos-config --cflags)", "the program geos-config", '["geos"]'),
        ("printf 'x:\\n\\tgrpc_cpp_plugin' | make -f-", "the program grpc_cpp_plugin", "libgrpc"),
        ("gfortran --version", "the program gfortran", "write: fortran = true"),
        ("nvcc --version", "the program nvcc", "[matrix] in the recipe, write: accelerator"),
    ],
)
def test_a_command_of_the_dependencies(project, command, need, line):
    dependencies(project, command)
    error = error_of(project.build(code=1))
    assert f"for lack of {need}\n" in error
    assert line in error


def test_an_unknown_header_is_named_and_no_package_is_made_up(project):
    project.code("#include <no/such/library.h>")
    error = error_of(project.build(code=1))
    assert "for lack of the header no/such/library.h" in error
    assert "felloe knows no package" in error
    assert "packages = " not in error


HARMLESS_CHECKS = """
import shutil, tempfile
assert shutil.which("pg_config") is None
assert os.system("command -v xml2-config") != 0
with tempfile.NamedTemporaryFile("w", suffix=".c") as check:
    print("#include <sql.h>", file=check, flush=True)
    assert os.system(f"gcc -c {check.name} -o /dev/null") != 0
assert os.system("pkg-config --libs libsodium") != 0
assert os.system("geos-config --cflags") != 0
"""


@pytest.mark.parametrize("ending", ["", "raise RuntimeError('the licence check failed')"])
def test_lookups_fail_as_ever_and_are_not_blamed_for_another_fault(project, ending):
    project.code("int answer(void) { return 42 }")
    run_first(project, HARMLESS_CHECKS + ending)
    done = project.build(code=1)
    assert ("licence check" if ending else "expected") in done.stderr
    assert "AssertionError" not in done.stderr
    assert "lack" not in error_of(done)


@pytest.mark.parametrize(
    ("reason", "need"),
    [("pg_config is required", "the program pg_config"), ("install unixODBC", "the header sql.h")],
)
def test_of_many_failed_checks_the_one_that_the_project_stops_for(project, reason, need):
    run_first(project, f"{HARMLESS_CHECKS}raise RuntimeError({reason!r})")
    assert f"for lack of {need}\n" in error_of(project.build(code=1))


CMAKE_START = """
cmake_minimum_required(VERSION 3.20)
project(demo C)
find_package(JPEG)
find_library(SODIUM sodium)
find_program(TOOL pg_config)
if(JPEG_FOUND OR SODIUM OR TOOL)
  message(FATAL_ERROR "found what is not there")
endif()
"""


@pytest.mark.parametrize(
    ("lines", "packages"),
    [
        ("find_package(PNG REQUIRED)", '["libpng", "zlib"]'),
        ("find_package(Crc32c CONFIG REQUIRED)", '["libcrc32c"]'),
        ("find_library(FOUND odbc REQUIRED)", '["unixodbc"]'),
        ('find_path(FOUND yajl/yajl_gen.h)\nmessage(FATAL_ERROR "No YAJL")', '["yajl"]'),
        ("find_package(PkgConfig)\npkg_check_modules(Y REQUIRED yaml-0.1)", '["yaml"]'),
        ('message(FATAL_ERROR "the licence check failed")', None),
    ],
)
def test_cmake(project, lines, packages):
    project.write("CMakeLists.txt", CMAKE_START + lines)
    dependencies(project, "cmake -B build -G Ninja")
    done = project.build(code=1)
    assert "found what is not there" not in done.stderr
    written = re.search("write: packages = (.*)", error_of(done))
    assert (written and written[1]) == packages


@pytest.mark.parametrize(
    "line",
    [
        "dependency('yaml-0.1')",
        pytest.param("cc.find_library('yaml')", marks=pytest.mark.full),
        pytest.param("cc.has_header('yaml.h', required: true)", marks=pytest.mark.full),
    ],
)
def test_meson(project, line):
    use_backend(project, "meson-python")
    checks = "cc = meson.get_compiler('c')\ncc.has_header('sql.h')\n"
    checks += "find_program('pg_config', required: false)\n"
    project.write("meson.build", f"project('demo', 'c')\n{checks}{line}\n")
    assert WITH_YAML in error_of(project.build(code=1))


@pytest.mark.full
@pytest.mark.parametrize("backend", BACKENDS)
def test_a_header_under_each_backend(project, backend):
    use_backend(project, backend)
    project.code("#include <yaml.h>", ".cpp")
    assert WITH_YAML in error_of(project.build(code=1))


@pytest.mark.full
@pytest.mark.parametrize(
    "check",
    [
        "AC_CHECK_HEADER([yaml.h], [], [AC_MSG_ERROR([libyaml is needed])])",
        "AC_CHECK_LIB([yaml], [yaml_get_version], [], [AC_MSG_ERROR([cannot link to YAML])])",
    ],
)
def test_autoconf(project, check):
    project.write(
        "configure.ac", f"AC_INIT([demo], [1])\nAC_PROG_CC\nAC_CHECK_HEADERS([sql.h])\n{check}\n"
    )
    dependencies(project, "autoconf", "./configure")
    error = error_of(project.build("--set", "environment.packages=autoconf", code=1))
    assert 'write: packages = ["autoconf", "yaml"]' in error
    project.build(*flags_of(error))


def test_a_cuda_library(project):
    project.code("#include <cusparse.h>\nint answer(void) { return CUSPARSE_VERSION; }")
    error = error_of(project.build(code=1))
    assert "cusparse.h is in conda-forge's libcusparse-dev" in error
    assert "write: accelerator = " in error


def test_a_pure_wheel_in_place_of_an_extension_says_what_was_missing(project):
    use_backend(project, "setuptools")
    project.write("check.c", "#include <yaml.h>\n")
    project.write(
        "setup.py",
        "import os, setuptools\nos.system('gcc -c check.c')\nsetuptools.setup(packages=['demo'])",
    )
    project.write("demo/__init__.py", "")
    printed = project.build(code=None).stderr
    assert "code was left out for lack of the header yaml.h" in printed
    assert WITH_YAML in printed


def test_a_build_that_passes_is_not_told_of_its_failed_checks(project):
    project.write("check.c", "#include <yaml.h>\nint main(void) { return 0; }\n")
    run_first(project, HARMLESS_CHECKS + "os.system('gcc -c check.c')")
    assert "lack" not in project.build().stderr


def test_the_host_is_not_told_to_write_a_key_that_it_refuses(project):
    project.code("#include <crc32c/crc32c.h>")
    project.recipe('[environment]\nkind = "host"\npython = "conda"')
    error = error_of(project.build(code=1))
    assert "development package with crc32c/crc32c.h on this machine" in error
    assert 'environment.kind = "conda" and environment.packages = ["libcrc32c"]' in error


def test_a_container_is_told_to_install_into_its_image(project, containers):
    project.code("#include <crc32c/crc32c.h>")
    project.recipe(f'[environment]\nkind = "container"\nimage = "{containers.image}"')
    done = project.build(python=containers.python, env=containers.env, code=1)
    assert "with crc32c/crc32c.h in the image" in error_of(done)


def probe(project, *more, **options):
    return project.felloe("init", project.folder, "--probe", "--python", "3.12", *more, **options)


def test_probing_adds_one_thing_after_another_and_writes_only_the_recipe(project):
    project.code(YAML_ANSWER)
    link_with(project, "-lyaml -lffi")
    before = listing(project.folder)
    probe(project)
    recipe = project.folder / "felloe.toml"
    assert tomllib.loads(recipe.read_text())["environment"] == {"packages": ["yaml", "libffi"]}
    assert listing(project.folder) == {**before, recipe: listing(project.folder)[recipe]}
    project.build(python=None)


def test_probing_keeps_the_settings_for_cibuildwheel(project):
    project.code(YAML_ANSWER)
    with (project.folder / "pyproject.toml").open("a") as file:
        file.write('[tool.cibuildwheel]\nbuild = "*manylinux*"\nenvironment = "LDFLAGS=-lyaml"\n')
    recipe = tomllib.loads(probe(project, "-o", "-").stdout)
    assert recipe["environment"]["packages"] == ["yaml"]
    assert "LDFLAGS=-lyaml" in recipe["environment"]["setup"]
    assert not (project.folder / "felloe.toml").exists()


def test_probing_writes_nothing_where_the_build_still_fails(project):
    project.code(YAML_ANSWER + "\nthis is not C")
    before = listing(project.folder)
    printed = probe(project, code=1).stderr
    assert "this is not C" in printed
    assert "no recipe was written" in printed
    assert 'add environment.packages = ["yaml"]' in printed
    assert listing(project.folder) == before


@pytest.mark.own_cache
def test_probing_harms_no_file(project, tmp_path):
    other = tmp_path / "other.toml"
    other.write_text("mine")
    assert "exists already" in probe(project, "-o", other, code=2).stderr
    recipe = project.recipe("# mine\n")
    assert "is a recipe already" in probe(project, code=2).stderr
    assert (other.read_text(), recipe.read_text()) == ("mine", "# mine\n")
