"""`felloe build` in the default environment: backends, tests and sources."""

import hashlib
import json
import os
import shutil
import tarfile

import pytest

from projects import BACKEND, BACKENDS, CP312, MODULE, PYPROJECT, expects, listing, use_backend
from rigs import run

WHEEL = "demo-1.0-cp312-cp312-manylinux_2_28_x86_64.whl"


@pytest.mark.needs("auditwheel")
@pytest.mark.parametrize("backend", BACKENDS)
def test_each_backend_gives_tested_wheels_and_shares_objects(project, backend):
    use_backend(project, backend)
    project.recipe(expects(42))
    before = listing(project.folder)
    table = project.build(python="3.12,3.13").stdout
    assert project.wheels() == [WHEEL, WHEEL.replace("312", "313")]
    assert listing(project.folder) == before
    assert table.split()[:5] == ["build", "result", "time", "size", "tag"]
    for build in project.last_run()["builds"]:
        assert (build["runtime"]["glibc"], build["runtime"]["glibcxx"]) == ("2.28", "3.4.24")
    assert project.jobs("compile")[1]["ccache"]["hits"] >= 1
    verdict = json.loads(run("auditwheel", "show", "--json", project.out / WHEEL))["overall_tag"]
    assert int(verdict.split("_")[2]) <= 28
    assert list((project.out / "symbols").rglob("answer.cpp"))


@pytest.mark.needs("qemu")
@pytest.mark.full
@pytest.mark.parametrize("backend", BACKENDS)
def test_each_backend_cross_compiles_for_aarch64(project, backend):
    use_backend(project, backend)
    child = "import subprocess, sys; subprocess.check_call([sys.executable, '-c', 'import demo'])"
    project.recipe(expects(42), f'before = """python -c "{child}" """')
    project.build("--platform", "manylinux_2_28_aarch64")
    assert project.wheels() == [WHEEL.replace("x86_64", "aarch64")]
    assert "AArch64" in project.readelf("--file-header")
    runtime = project.last_run()["builds"][0]["runtime"]
    assert (runtime["machine"], runtime["glibc"]) == ("aarch64", "2.28")


@pytest.mark.full
@pytest.mark.parametrize("platform", ["manylinux2014", "manylinux_2_28"])
def test_every_python(project, platform):
    project.recipe(expects(42), "before = \"python -c 'import ctypes, sqlite3, ssl, zlib'\"")
    project.build("--platform", platform, python=None)
    assert list(project.results().values()) == ["passed"] * 9
    assert sum("t-manylinux" in name for name in project.wheels()) == 2


def test_a_package_is_bundled_with_its_licence(project):
    project.code(
        "#include <yaml.h>\nint answer(void) { yaml_parser_t p; return yaml_parser_initialize(&p); }"
    )
    project.recipe("environment.packages = ['yaml']\nbuild.env.LDFLAGS = '-lyaml'", expects(1))
    project.build()
    names = " ".join(project.members())
    assert "demo.libs/libyaml-0-" in names
    assert "licenses/bundled/conda-yaml" in names
    assert "[$ORIGIN/../demo.libs]" in project.readelf("--dynamic")


def test_nothing_of_the_host_leaks_in(project):
    assert os.path.exists("/usr/include/zlib.h")
    project.code("""
        #if __has_include(<zlib.h>) || defined(LEAKED) || defined(__SSE3__)
        #error the host leaks in
        #endif
        int answer(void) { return 42; }
    """)
    project.recipe("""
        [build]
        env.CFLAGS = "-I/usr/include -isystem /usr/include"
        before = [
          "! pkg-config --exists zlib",
          "! cc -shared -L/usr/lib/x86_64-linux-gnu -lz -o {scratch}/x.so",
          "test -z \\"$LD_LIBRARY_PATH$MY_OWN\\"",
          "cmake -S {project}/probe -B {scratch}/probe",
        ]
    """)
    project.write(
        "probe/CMakeLists.txt",
        """
        cmake_minimum_required(VERSION 3.20)
        project(probe C)
        find_package(ZLIB)
        find_library(MATH m REQUIRED)
        if(ZLIB_FOUND OR MATH MATCHES "^/usr")
          message(FATAL_ERROR "the host leaks in")
        endif()
    """,
    )
    leaks = {"CFLAGS": "-DLEAKED", "CPATH": "/usr/include", "CC": "false", "MY_OWN": "1"}
    project.build(env={**leaks, "LD_LIBRARY_PATH": "/usr/lib"})
    assert "PATH" not in project.readelf("--dynamic")


def test_commands_settings_and_the_set_up_script(project):
    project.write("setup.sh", "export FROM_SETUP='a b'\nunset TZ\nNOT_EXPORTED=1\n")
    project.write("build-requirements.txt", "# a comment\nsix\n")
    project.recipe("""
        environment.setup = "setup.sh"
        environment.pass = ["PASSED_*"]
        [build]
        requires = ["-r build-requirements.txt"]
        config-settings = { one.two = "{python}", many = ["a", "b"] }
        env.TEXT = "$(not run) {env:FROM_SETUP}"
        before = ['echo "$TEXT,${TZ-unset},$NOT_EXPORTED,$PASSED_ON" > demo/seen.txt', "{python} -c 'import six'"]
        after = "test -f {wheel}"
        [test]
        command = 'test "$FROM_SETUP" = "a b" -a "$FELLOE_PYTHON" = 3.12'
    """)
    project.build(env={"PASSED_ON": "yes"})
    assert project.members()["demo/seen.txt"] == b"$(not run) a b,unset,,yes\n"
    assert project.members()["demo/settings.txt"] == b"{'many': ['a', 'b'], 'one.two': '3.12'}"


def test_a_test_has_its_requirements_sources_and_data(project, tmp_path):
    (tmp_path / "models").mkdir()
    (tmp_path / "models/weights").write_text("7")
    project.write("tests/requirements.txt", "pytest\n")
    project.write("tests/__init__.py", "")
    project.write("expected/answer.txt", "42")
    project.write(
        "tests/test_it.py",
        """
        import os, subprocess, sys
        import demo, six

        def test_it():
            assert "site-packages" in demo.__file__
            assert demo.answer() == int(open("expected/answer.txt").read())
            assert open("models/weights").read() == os.environ["WEIGHT"]
            ask = "import os; print(os.confstr('CS_GNU_LIBC_VERSION'))"
            assert subprocess.check_output([sys.executable, "-c", ask]) == b"glibc 2.28\\n"
    """,
    )
    project.recipe(f"""
        [test]
        requires = ["-r tests/requirements.txt"]
        extras = ["more"]
        sources = ["expected"]
        data = ["{tmp_path}/models"]
        env.WEIGHT = 7
        command = "pytest {{project}}/tests"
    """)
    project.build()
    (tmp_path / "models/weights").write_text("8")
    assert "assert '8' == '7'" in project.build(code=1).stderr


@pytest.mark.parametrize("requirement", ["helper", "./helper"])
def test_a_requirement_with_no_wheel_is_compiled_for_the_runtime(project, tmp_path, requirement):
    for name, text in {
        "pyproject.toml": PYPROJECT,
        "backend.py": BACKEND.replace(
            '"-shared"', '"-shared", "-fopenmp", "-Wl,--no-as-needed", "-ldl"'
        ),
        "src/module.c": MODULE,
        "src/answer.c": "#include <dlfcn.h>\n#include <omp.h>\n"  # dlerror is new in glibc 2.34
        "int answer(void) { dlerror(); return omp_get_max_threads() > 0 ? __GLIBC_MINOR__ : 0; }",
        "helper/__init__.py": "from demo._core import answer",
    }.items():
        project.write(f"helper/{name}", text.replace("demo", "helper"))
    shutil.make_archive(tmp_path / "index/helper-1.0", "gztar", project.folder, "helper")
    project.recipe(f"""
        [test]
        requires = ["{requirement}"]
        pass = ["MINOR"]
        command = "python -c 'import helper, sys; assert helper.answer() == int(sys.argv[1])' $MINOR"
    """)
    env = {"PIP_FIND_LINKS": tmp_path / "index", "PIP_NO_INDEX": "1"}
    # No build of it may serve another runtime.
    for setting, minor in [
        ("test.runtime=native", os.confstr("CS_GNU_LIBC_VERSION").split(".")[1]),
        ("matrix.platform=manylinux_2_28", 28),
        ("matrix.platform=manylinux2014", 17),
    ]:
        project.build("--set", setting, env={**env, "MINOR": minor})


def test_a_module_that_does_not_load_stays_out(project):
    project.code("int absent(void);\nint answer(void) { return absent(); }")
    project.write("demo/__init__.py", "")
    assert "undefined symbol: absent" in project.build(code=1).stderr
    assert project.wheels() == []


def test_a_platform_wheel_without_a_binary_is_refused(project):
    assert "no binary" in project.build("--set", "build.env.NO_BINARY=1", code=1).stderr


def test_until_stops_early_and_says_so(project):
    project.recipe("test.command = 'false'")
    assert "not tested" in project.build("--until", "finish").stderr
    assert project.wheels() == ["untested/" + WHEEL]
    project.build("--set", "test.command=true")
    assert (project.ran(), project.wheels()) == (["scan", "test"], [WHEEL])


def test_an_abi3_wheel_is_built_once_and_tested_on_each(project):
    project.write("src/module.c", "#define Py_LIMITED_API 0x030c0000\n" + MODULE)
    project.recipe(
        "build.env.ABI3 = 1\ntest.command = 'python -c \"import demo\"; test {python} != {env:BAD}'\ntest.pass = 'BAD'"
    )
    project.build(python="3.12,3.13", env={"BAD": "3.13"}, code=1)
    assert sorted(project.ran()) == ["compile", "finish", "scan", "test"]
    assert (list(project.results().values()), project.wheels()) == (["withheld", "failed"], [])
    project.build(python="3.12,3.13", env={"BAD": "none"})
    assert project.ran() == ["test", "test"]
    assert project.wheels() == [WHEEL.replace("cp312-many", "abi3-many")]
    record = json.loads((project.out / f"records/{project.wheels()[0]}.json").read_text())
    assert [test["runtime"]["python"][:4] for test in record["tests"]] == ["3.12", "3.13"]


def test_a_version_from_git(project):
    use_backend(project, "setuptools")
    project.write(
        "pyproject.toml",
        """
        [build-system]
        requires = ["setuptools", "setuptools-scm"]
        build-backend = "setuptools.build_meta"
        [project]
        name = "demo"
        dynamic = ["version"]
        [tool.setuptools_scm]
    """,
    )
    project.commit()
    project.git("tag", "-a", "-m", "A release", "v3.1")
    before = listing(project.folder)
    project.build()
    assert project.wheels() == [WHEEL.replace("1.0", "3.1")]
    assert listing(project.folder) == before
    record = json.loads((project.out / f"records/{project.wheels()[0]}.json").read_text())
    assert record["source"]["commit"] == project.git("rev-parse", "HEAD").strip()
    assert "gcc_impl_linux-64" in [package["name"] for package in record["toolchain"]]
    assert "setuptools-scm" in [package["name"] for package in record["requirements"]]


def test_an_sdist(project, tmp_path):
    sdist = tmp_path / "demo-1.0.tar.gz"
    with tarfile.open(sdist, "w:gz") as archive:
        archive.add(project.folder, "demo-1.0")
    project.felloe("build", sdist, "--python", "3.12", "-o", project.out)
    assert project.wheels() == [WHEEL]


def test_a_git_tag_with_a_submodule_a_patch_and_a_download(project, tmp_path):
    upstream, inner = project.folder, tmp_path / "inner"
    project.folder = inner
    project.write("inner.h", "#define INNER 30\n")
    project.commit()
    project.folder = upstream
    project.code(
        '#include "../inner/inner.h"\n#include "../got/got.h"\nint answer(void) { return INNER + GOT + 0; }'
    )
    project.commit()
    project.git("submodule", "-q", "add", inner, "inner")
    project.commit()
    project.git("tag", "v1")
    project.code((upstream / "src/answer.c").read_text().replace("+ 0", "+ 2").strip())
    patch = project.git("diff")
    project.code("#error after the tag")
    project.commit()

    project.folder = tmp_path / "site"
    (project.write("fix.patch", "")).write_text(patch)
    project.write("got-1/got.h", "#define GOT 10\n")
    archive = shutil.make_archive(tmp_path / "got", "gztar", project.folder, "got-1")
    digest = hashlib.sha256((tmp_path / "got.tar.gz").read_bytes()).hexdigest()
    recipe = f"""
        [source]
        git = "{upstream}"
        ref = "v1"
        patches = ["fix.patch"]
        [[source.downloads]]
        url = ["file://{tmp_path}/absent.tar.gz", "file://{archive}"]
        sha256 = "{digest}"
        to = "got"
        unpack = true
    """
    allow = {
        "GIT_CONFIG_COUNT": 1,
        "GIT_CONFIG_KEY_0": "protocol.file.allow",
        "GIT_CONFIG_VALUE_0": "always",
    }
    project.recipe(recipe, expects(42))
    project.build(env=allow)
    project.recipe(recipe.replace(digest, "0" * 64))
    assert f"its SHA-256 is {digest}" in project.build(env=allow, code=1).stderr


def test_a_custom_command_and_extra_outputs(project):
    project.recipe("""
        [build]
        command = [
          "mkdir dist && python -c \\"import backend; backend.build_wheel('dist')\\"",
          "echo 'int main(void) { return 0; }' | cc -x c - -o {scratch}/check",
        ]
        outputs = ["{scratch}/check", "src/*.o"]
        [test]
        command = "{extras}/check"
    """)
    project.build()
    extras = project.out / "extras" / CP312
    assert os.access(extras / "check", os.X_OK)
    assert not os.access(extras / "src/answer.c.o", os.X_OK)
    assert "made no wheel" in project.build("--set", "build.command=true", code=1).stderr


def test_a_library_that_the_build_leaves_behind_is_bundled(project):
    project.code("int part(void);\nint answer(void) { return part(); }")
    project.write("part.c", "int part(void) { return 9; }")
    project.recipe(
        """
        [build]
        before = ["cc -shared -fPIC part.c -o libpart.so", "cp libpart.so {scratch}/libplugin.so"]
        env.LDFLAGS = "-L. -lpart"
        [repair]
        include = ["{scratch}/libplugin.so"]
    """,
        expects(9),
    )
    project.build()
    assert "demo.libs/libplugin.so" in project.members()
    assert list((project.out / "symbols").rglob("part.c"))


def test_editing_a_repair_key_does_not_compile_again(project):
    project.write("part.c", "int part(void) { return 9; }")
    build = """
        [build]
        before = [
          "cc -shared -fPIC part.c -o {scratch}/libplugin.so",
          "mkdir made && echo table > made/table.dat",
        ]
        [repair]
    """
    project.recipe(build + 'include = ["made=demo/"]\n')
    project.build()
    assert "demo/made/table.dat" in project.members()
    project.recipe(
        build + 'include = ["made=demo/data", "libplugin.so"]\nlibrary-path = ["{scratch}"]\n'
    )
    project.build()
    assert {"demo/data/table.dat", "demo.libs/libplugin.so"} <= set(project.members())
    assert "compile" not in project.ran()


def test_secrets_reach_no_log_or_record_and_no_wheel(project):
    secret = "s3cret-" + os.urandom(8).hex()
    project.recipe("""
        environment.secrets = ["TOKEN"]
        build.before = "echo $TOKEN {env:TOKEN}; test -n {env:TOKEN}"
    """)
    done = project.build("-v", env={"TOKEN": secret})
    assert "*** ***" in done.stderr
    logs = os.path.dirname(os.path.dirname(project.jobs("compile")[0]["log"]))
    assert "TOKEN" in run("grep", "-r", "TOKEN", logs)
    assert run("sh", "-c", 'grep -rl "$0" "$@" || true', secret, logs, project.out) == ""
    project.clear_output()
    done = project.build(
        "--set", "build.before=echo $TOKEN > demo/leak.txt", env={"TOKEN": secret}, code=1
    )
    assert "demo/leak.txt" in done.stderr
    assert secret not in done.stderr
    assert project.wheels() == []


@pytest.mark.own_cache
def test_a_secret_that_spells_a_json_word_leaves_the_records_whole(project, tmp_path):
    project.recipe("""
        matrix.platform = "linux"
        environment = { kind = "host", secrets = ["MYAPP_*"] }
        build.ccache = false
        scan.exclude = [{ rule = "secret-value", path = "*", reason = "WHEEL has this word too" }]
    """)
    store = ["--store", tmp_path / "store"]
    project.build(*store, "--run-id", "r", python=None, env={"MYAPP_DEBUG": "false"})
    record = json.loads((project.out / f"records/{project.wheel().name}.json").read_text())
    assert record["recipe"]["build.ccache"] is False
    shared = json.loads(project.felloe("status", *store, "r", "--json").stdout)
    assert [build["result"] for build in shared["builds"]] == ["passed"]


@pytest.mark.full
def test_micromamba_is_obtained_where_there_is_none(project, felloe, tmp_path):
    programs = tmp_path / "programs"
    programs.mkdir()
    for name in ("sh", "python3"):
        (programs / name).symlink_to(shutil.which(name, path="/usr/bin:/bin"))
    project.felloe = felloe
    project.build(env={"PATH": programs, "MAMBA_EXE": None, "HOME": tmp_path / "home"})
    assert project.wheels() == [WHEEL]
    assert list(felloe.cache.glob("prefixes/micromamba/*/bin/micromamba"))
    felloe("cache", "clean")
    assert json.loads(felloe("cache", "info", "--json").stdout)["bytes"] == 0
