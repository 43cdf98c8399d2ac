"""Libraries that come ready-built: their paths, their data, and the newer C++ runtime they use."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from projects import expects
from rigs import run

HERE = Path(__file__).parent
# Links as conda-forge does: with the newest libstdc++ in place of the platform's, and gc-sections.
AS_READY_BUILT = (
    "-fPIC -shared -nostdlib++ -Wl,--no-as-needed $(realpath $(g++ -print-file-name=libstdc++.so))"
)


def assert_auditwheel_agrees(wheel):
    shown = json.loads(run(sys.executable, "-m", "auditwheel", "show", "--json", wheel))
    assert int(shown["overall_tag"].split("_")[2]) <= 28


def assert_cache_is_not_named(project):
    for name, data in project.members().items():
        assert bytes(project.felloe.cache) not in data, name


def warnings_of(project):
    return "\n".join(project.last_run()["builds"][0]["warnings"])


@pytest.mark.full
@pytest.mark.needs("auditwheel")
@pytest.mark.parametrize("compiler", ["gcc14", "gcc15"])
def test_libraries_of_a_newer_libstdcxx_share_one_runtime(project, compiler):
    shutil.copytree(HERE / "toolchain", project.folder / "toolchain")
    project.code("int unused;")
    compile_as = f"g++ -std=c++20 -O2 -pthread {AS_READY_BUILT}"
    project.recipe(f"""
        environment.compiler = "{compiler}"
        [build]
        before = [
          "{compile_as} toolchain/core.cpp -o libcore.so",
          "{compile_as} -fopenmp toolchain/checks.cpp -L. -lcore -o libchecks.so",
        ]
        env.LDFLAGS = "-L. -lchecks"
        [test]
        command = "python {{project}}/toolchain/run_checks.py"
    """)
    project.build()
    assert project.last_run()["builds"][0]["runtime"]["glibcxx"] == "3.4.24"
    assert sum("/libfelloe_cxx-" in name for name in project.members()) == 1
    assert_auditwheel_agrees(project.wheel())
    project.felloe("audit", project.wheel())

    project.build("--set", "test.runtime=native")
    assert project.ran() == ["test"]


def test_a_library_that_leaves_the_streams_to_the_runtime_gets_them(project):
    """No symbol version tells of this need, and the library would crash at its first output."""
    source = '#include <iostream>\nextern "C" int answer() { return (std::cout << 4).good() * 42; }'
    project.write("printer.cpp", source)
    project.code("int unused;")
    project.recipe(
        f"""
        [build]
        before = "g++ {AS_READY_BUILT} printer.cpp -o libprinter.so"
        env.LDFLAGS = "-L. -lprinter"
        """,
        expects(42),
    )
    project.build()
    assert any("/libfelloe_cxx-" in name for name in project.members())


def test_a_refusal_names_only_platforms_that_can_be_built(project, tmp_path):
    def hint_for(header, call):
        source = f"#include <{header}>\nint answer(void) {{ return {call} * 0 + 42; }}"
        library = tmp_path / "libnew.so"
        run("gcc", "-shared", "-fPIC", "-D_GNU_SOURCE", "-xc", "-", "-o", library, input=source)
        return project.build(code=1).stderr.partition("hint: ")[2].splitlines()[0]

    project.code("int unused;")
    project.recipe(f"build.env.LDFLAGS = '-L{tmp_path} -lnew'", expects(42))
    hint = hint_for("stdlib.h", "arc4random()")  # of glibc 2.36
    assert "[dependencies]" in hint
    assert "manylinux" not in hint
    assert hint_for("unistd.h", "gettid()").endswith("ask for manylinux_2_34_x86_64")  # of 2.30
    project.plan("--platform", "manylinux_2_34_x86_64")


MAGIC = """
#include <magic.h>
#include <string.h>
int answer(void) {
  magic_t magic = magic_open(MAGIC_MIME_TYPE);
  if (!strstr(magic_getpath(NULL, 0), "site-packages/demo") || magic_load(magic, NULL)) return 0;
  return strcmp(magic_buffer(magic, "%PDF-1.4\\n", 9), "application/pdf") ? 1 : 42;
}
"""
WITH_MAGIC = 'environment.packages = ["libmagic", "zstd"]\nbuild.env.LDFLAGS = "-lmagic"'


def test_data_that_stays_in_the_prefix_is_named_and_can_be_bundled(project):
    project.code(MAGIC)
    project.recipe(WITH_MAGIC)
    project.build()
    assert_cache_is_not_named(project)
    warning = warnings_of(project)
    assert "libmagic" in warning
    assert "/usr/share/misc/magic," in warning

    advice = warning[warning.index("repair.data = ") :].partition(" bundles")[0]
    project.recipe(WITH_MAGIC, advice, expects(42))
    project.build()
    assert "FE7010" not in warnings_of(project)
    assert "demo.libs/share/misc/magic.mgc" in project.members()
    assert_cache_is_not_named(project)


def test_a_library_that_the_projects_own_repair_bundled_finds_its_data_too(project):
    project.code(MAGIC)
    project.recipe(
        WITH_MAGIC,
        "repair.command = 'auditwheel repair -w {output} {wheel}'",
        "repair.data = ['share/misc/magic.mgc']",
        expects(42),
    )
    project.build()
    assert_cache_is_not_named(project)


def test_a_search_path_into_the_prefix_is_left_to_the_repair(project):
    """The zeros of many unversioned symbols follow it in the file, and look like conda's padding."""
    names = [f"absent_{number}" for number in range(200)]
    declarations = "".join(f"__attribute__((weak)) extern int {name};" for name in names)
    project.code(
        f"#include <magic.h>\n{declarations} int* all[] = {{&{', &'.join(names)}}};\n"
        "int answer(void) { return magic_version() ? 42 : 0; }"
    )
    recipe = WITH_MAGIC.replace("-lmagic", "-lmagic -Wl,-rpath,{packages}/lib")
    project.recipe(recipe, expects(42))
    project.build()
    assert "[$ORIGIN/../demo.libs]" in project.readelf("--dynamic")


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("share/nothing", "no package of environment.packages has share/nothing"),
        ("../outside", "is not a relative path"),
        ("share/misc=../outside", "is not a relative path"),
        ("include/magic.h", "no bundled library has a path that leads to include/magic.h"),
    ],
)
def test_data_that_cannot_serve_a_library_is_refused(project, entry, message):
    project.code(MAGIC)
    project.recipe(WITH_MAGIC, f"repair.data = ['{entry}']")
    assert message in project.build(code=1).stderr


GEOGRAPHY = """
#include <curl/curl.h>
#include <geos_c.h>
#include <proj.h>
#include <string.h>
#include <unistd.h>
extern "C" int answer() {
  const char* certificates = curl_version_info(CURLVERSION_NOW)->cainfo;
  if (strncmp(certificates, "/etc/", 5) != 0 || access(certificates, R_OK) != 0) return 1;
  GEOSContextHandle_t geos = GEOS_init_r();
  if (GEOSGeomFromWKT_r(geos, "POINT (a b)") || !GEOSGeomFromWKT_r(geos, "POINT (1.5 2)")) return 2;
  if (!proj_create(nullptr, "EPSG:27700")) return 3;
  return strstr(proj_context_get_database_path(nullptr), "/demo/proj/") ? 42 : 4;
}
"""


@pytest.mark.full
@pytest.mark.needs("auditwheel")
def test_geos_proj_and_libcurl_work_on_the_oldest_runtime(project):
    project.code(GEOGRAPHY, ".cpp")
    # A build system's checks link programs to such libraries, and run them.
    project.write("check.cpp", 'extern "C" void GEOS_init_r();\nint main() { GEOS_init_r(); }')
    project.recipe(
        """
        environment.packages = ["geos", "proj", "libcurl"]
        repair.data = ["share/proj=demo/proj"]
        [build]
        before = "c++ check.cpp -lgeos_c -o check && ./check"
        env.LDFLAGS = "-lgeos_c -lproj -lcurl"
        """,
        expects(42),
    )
    project.build()
    assert "FE701" not in warnings_of(project)
    assert_cache_is_not_named(project)
    assert_auditwheel_agrees(project.wheel())


def test_paths_of_the_build_are_named_but_source_names_are_not(project):
    project.code("""
        #include <assert.h>
        #include <stdio.h>
        #include "../folder.h"
        int answer(void) {
          assert(puts(FOLDER "/src/answer.c") && puts("cc -I" FOLDER "/headers"));
          return fopen(FOLDER "/table.bin", "r") != NULL;
        }
    """)
    project.recipe("""
        build.before = [
          'echo "#define FOLDER \\"$PWD\\"" > folder.h',
          'echo "plugins = $PWD/plugins" > demo/settings.ini',
        ]
    """)
    project.build()
    warning = warnings_of(project)
    assert "/source/table.bin, a path in the work folder" in warning
    assert "demo/settings.ini: holds " in warning
    assert "answer.c" not in warning
    assert "headers" not in warning

    for command in (["audit"], ["scan"], ["repair", "-w", project.out.parent / "repaired"]):
        done = project.felloe(*command, project.wheel())
        assert "/source/table.bin" in done.stdout + done.stderr, command
