"""The compilers' wrappers with real compilers, ccache, and the program that a run keeps."""

import hashlib
import shutil
from pathlib import Path

import pytest

from projects import expects
from rigs.servers import wait_for

HOST = 'environment.kind = "host"\nenvironment.python = "conda"\nmatrix.platform = "linux"'
FROM_HEADER = "int answer(void) { return VALUE; }"


def compile_only(project, *more, **options):
    project.build("--until", "compile", *more, **options)
    (job,) = project.jobs("compile")
    return job


def test_stripping_is_dropped_in_any_spelling(project):
    project.write("outer.rsp", "@inner.rsp")
    project.write("inner.rsp", "'-Wl,-O1,--strip-all'")
    project.recipe("build.env.LDFLAGS = '@outer.rsp --for-linker=-S -Xlinker -s'")
    compile_only(project)
    assert ".debug_info" in project.readelf("--sections")


def test_the_hosts_folders_stay_out_in_any_spelling(project):
    project.write(
        "check.sh",
        """
        set -e
        echo '-iquote "/usr/include"' >options
        for flags in @options -Wp,-I,/usr/include --include-directory=/usr/lib/../include; do
          env -i "$(command -v cc)" $flags -v -E -x c /dev/null >searched 2>&1
          if grep '^ /usr/.*include$' searched; then exit 1; fi
        done
        cc -shared src/answer.c -Xlinker -L -Xlinker /usr/lib -Wl,--verbose -lm >searched
        if grep 'open /usr/lib/' searched; then exit 1; fi
        cc -c -include /usr/include/stdio.h src/answer.c 2>&1 | grep "is the host's"
        """,
    )
    project.recipe("build.before = 'sh check.sh'")
    compile_only(project)


def test_a_long_command_stays_in_a_response_file(project):
    # Linux allows a command of 2 MB.
    padding = f"-Wl,-L{'/absent' * 100}\n" * 4000
    project.write("long.rsp", "-s\n" + f"-L{'./' * 400}\n" * 50 + padding)
    project.recipe("build.env.LDFLAGS = '@long.rsp'")
    compile_only(project)
    assert ".debug_info" in project.readelf("--sections")


@pytest.mark.parametrize(
    "flags",
    [
        "-iquote {0} -include value.h",
        "--include={0}/value.h",
        "-Wp,-imacros,{0}/value.h",
        "@{0}/rsp",
    ],
)
def test_outside_headers_are_inputs(project, tmp_path, flags):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "rsp").write_text(f"-include {outside}/value.h")
    (outside / "value.h").write_text('#include "beside.h"\n')
    (outside / "beside.h").write_text("#define VALUE 1\n")
    project.code(FROM_HEADER)
    recipe = f"{HOST}\nbuild.env.CFLAGS = '{flags.format(outside)}'"
    project.recipe(recipe)
    compile_only(project)
    assert compile_only(project)["result"] == "cached"
    (outside / "beside.h").write_text("#define VALUE 2\n")
    project.recipe(recipe, expects(2))
    project.build()


def test_ccache_sees_new_headers(project, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    project.write("first/other.h", "")
    project.write("second/value.h", "#define VALUE 1\n")
    project.code(
        """
        #include <value.h>
        #if __has_include(<optional.h>)
        int answer(void) { return 3; }
        #else
        int answer(void) { return VALUE; }
        #endif
        """
    )
    careless = {"CCACHE_DIRECT": "1", "CCACHE_DEPEND": "1", "CCACHE_SLOPPINESS": "system_headers"}

    def build(value):
        project.recipe(f"build.env.CFLAGS = '-MD -Ifirst -Isecond -I{outside}'", expects(value))
        project.build(env=careless)

    build(1)
    project.write("first/value.h", "#define VALUE 2\n")
    build(2)
    (outside / "optional.h").touch()
    build(3)


def test_ccache_sees_a_changed_compiler(project, tmp_path):
    # The flag changes the code, but not what the preprocessor prints.
    compiler = tmp_path / "own-gcc"
    project.code("int answer(void) { return sizeof(enum { one }); }")
    for flag, size in ("-fno-short-enums", 4), ("-fshort-enums", 1):
        compiler.write_text(f'#!/bin/sh\nexec {shutil.which("gcc")} {flag} "$@"\n')
        compiler.chmod(0o755)
        project.recipe(HOST, f"build.env.CC = '{compiler}'", expects(size))
        project.build("--set", f"build.env.ROUND={size}")


def test_rebuild_takes_nothing_from_ccache(project):
    compile_only(project)
    assert compile_only(project, "--rebuild")["ccache"]["hits"] == 0


def test_links_to_a_header_do_not_change_the_wheel(project, tmp_path):
    """Another job's installer links the same files, which changes their ctime."""
    project.code("int answer(void) { return linked(); }")
    project.write(
        "beside.sh",
        """
        [ -z "$CCACHE_BESIDE" ] ||
          while ln linked.h "$TMPDIR/link" && rm "$TMPDIR/link"; do :; done >/dev/null 2>&1 &
        """,
    )
    # ccache rewrites an absolute path, unless it gives up on the compile.
    project.recipe(
        "build.before = 'sh beside.sh'\nbuild.env.CFLAGS = '-include {project}/linked.h'"
    )
    project.write("linked.h", "static int linked(void) { return 0; }\n")
    results = []
    for beside in "", "1":
        env = {"CCACHE_BESIDE": beside, "CCACHE_DIR": tmp_path / f"ccache{beside}"}
        project.build("--rebuild", env=env)
        digest = hashlib.sha256(project.wheel().read_bytes()).hexdigest()
        results.append((digest, project.jobs("compile")[0]["ccache"]))
    assert results[0] == results[1]


def test_a_run_outlives_its_program(project, tmp_path, monkeypatch):
    program = tmp_path / "felloe"
    shutil.copy(project.felloe.program, program)
    monkeypatch.setattr(project.felloe, "program", program)
    wait = f"touch {tmp_path}/waiting; until [ -e {tmp_path}/go ]; do sleep 0.1; done"
    project.recipe(HOST, f"build.before = '{wait}'", expects(42))
    started = project.start()
    try:
        wait_for(lambda: (tmp_path / "waiting").exists() or started.poll() is not None)
        program.unlink()
        program.write_text("#!/bin/sh\nexit 1\n")
        program.chmod(0o755)
    finally:
        (tmp_path / "go").touch()
        shown = started.communicate()[0]
    assert started.returncode == 0, shown


@pytest.mark.needs("wine")
@pytest.mark.full
def test_wine_leaves_the_shared_python_alone(project):
    project.recipe("matrix.platform = 'win_amd64'", expects(42).replace("'", '\\"'))
    project.build(python="3.10")
    project.build("--rebuild", python="3.10")
    (job,) = project.jobs("compile")
    assert "installing python" not in Path(job["log"]).read_text()
