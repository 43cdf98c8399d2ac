"""cibuildwheel's settings in place of a recipe, and `felloe init`. cibuildwheel is the judge."""

import json
import re
import subprocess
import sys
import textwrap

import pytest

from projects import CP312, PYPROJECT, listing
from rigs import run
from rigs.kernels import no_confinement

MUSL = "cp312-musllinux_1_2_x86_64"
CONTAINERS = ["--set", "environment.kind=container"]


def configure(project, text, head=""):
    project.write(
        "pyproject.toml", f"{PYPROJECT}{head}\n[tool.cibuildwheel]\n{textwrap.dedent(text)}"
    )


def settings(plan):
    return {build["id"]: build["settings"] for build in plan["builds"]}


def theirs(project, env, *arguments):
    return run(sys.executable, *arguments, cwd=project.folder, env=env)


@pytest.mark.own_cache
@pytest.mark.needs("cibuildwheel")
@pytest.mark.parametrize(
    ("text", "env"),
    [
        ("", {}),
        ("build = 'cp3{10..12}-* cp314t-many*'\nskip = ['cp311-musl*', '*_i686']", {}),
        ("build = 'cp3{1{2,3},9}-*'\narchs = ['all']\nenable = ['all']", {}),
        ("skip = 'cp3[!1]*'\nenable = 'pypy'", {"CIBW_ENABLE": "graalpy pypy-eol"}),
        ("skip = '*'\nlinux.archs = ['auto', 'auto32']", {"CIBW_SKIP": "", "CIBW_ARCHS": ""}),
        ("archs = 'i686'", {"CIBW_ARCHS": "s390x", "CIBW_ARCHS_LINUX": "x86_64,aarch64"}),
        ("build = 'cp312*'\nlinux.build = 'cp313*'", {"CIBW_BUILD_LINUX": "cp39*"}),
        ("skip = 'cp39*'", {"CIBW_SKIP": "cp310*", "CIBW_INHERIT": "skip: append"}),
        ("", {"CIBW_PROJECT_REQUIRES_PYTHON": ">=3.12.4,!=3.13.*"}),
        ("enable = ['pypy']\nwindows.archs = ['auto', 'ARM64']", {"CIBW_PLATFORM": "windows"}),
    ],
)
def test_the_same_builds_are_selected(project, text, env):
    configure(project, text)
    wanted = theirs(project, env, "-m", "cibuildwheel", "--print-build-identifiers").split()
    plan = project.plan(env=env)
    assert sorted(plan["cibuildwheel"]["identifiers"]) == sorted(wanted)
    made = [re.sub(r"linux_\d_\d+", "linux", name) for name in settings(plan)]
    assert sorted([*made, *plan["cibuildwheel"]["left_out"]]) == sorted(wanted)


LAYERS = """
    build = "cp312-* cp313-*"
    test-command = "top"
    test-requires = ["a"]
    config-settings = { one = "1", many = ["x", "y z"] }
    windows.test-command = "never"
    [tool.cibuildwheel.linux]
    test-command = ["linux", "too"]
    [[tool.cibuildwheel.overrides]]
    select = "cp313-*"
    inherit = { test-command = "append", test-requires = "prepend", config-settings = "append" }
    test-command = "newer"
    test-requires = "b 'c >= 1'"
    config-settings = "one=2 two=3"
    [[tool.cibuildwheel.overrides]]
    select = ["*musl*"]
    inherit.config-settings = "prepend"
    test-command = "musl"
    config-settings.one = "loses"
"""

THEIR_OPTIONS = """
import json, os, sys
from cibuildwheel.options import CommandLineArguments, Options
options = Options("linux", CommandLineArguments.defaults(), os.environ)
each = map(options.build_options, sys.argv[1:])
print(json.dumps([[o.test_command, o.test_requires, o.config_settings] for o in each]))
"""


@pytest.mark.own_cache
@pytest.mark.needs("cibuildwheel")
@pytest.mark.parametrize(
    "env",
    [
        {},
        {"CIBW_TEST_COMMAND": "variable", "CIBW_CONFIG_SETTINGS": "k=v k=w flag="},
        {"CIBW_TEST_COMMAND": "variable", "CIBW_TEST_COMMAND_LINUX": "own"},
        {"CIBW_TEST_REQUIRES": "", "CIBW_TEST_COMMAND_WINDOWS": "never"},
        {"CIBW_TEST_COMMAND": "first", "CIBW_INHERIT": "test-command: prepend"},
    ],
)
def test_the_same_values_win(project, env):
    configure(project, LAYERS)
    plan = settings(project.plan(*CONTAINERS, env=env))
    names = [re.sub(r"linux_\d_\d+", "linux", name) for name in plan]
    wanted = json.loads(theirs(project, env, "-c", THEIR_OPTIONS, *names))
    assert len(wanted) == 4
    for ours, (command, requires, table) in zip(plan.values(), wanted, strict=True):
        assert ours["test.command"] == [command]
        assert ours.get("test.requires", []) == requires
        listed = {key: [value] if isinstance(value, str) else value for key, value in table.items()}
        assert ours["build.config-settings"] == listed


def test_a_whole_build(project):
    project.write("checks/answer.py", "import demo, six, idna\nassert demo.answer() == 7\n")
    configure(
        project,
        """
        build = "cp312-manylinux*"
        environment = { N = "$(expr 3 + 4)", CFLAGS = "-DANSWER=$N", BRACES = "{project} {id}" }
        environment-pass = ["OUTSIDE"]
        before-all = "echo $CIBUILDWHEEL $OUTSIDE > demo/notes.txt"
        before-build = [
            'echo $CIBUILDWHEEL_BUILD_IDENTIFIER "$BRACES" "#{project}" >> {package}/demo/notes.txt',
            "python -c 'import sys; assert sys.version_info[1] == 12'",
        ]
        before-test = "test -e backend.py"
        test-sources = ["checks"]
        test-extras = "more"
        test-groups = ["Test"]
        test-environment = { TWICE = "$N$N" }
        test-command = "test $TWICE = 77 && test -e {wheel} && python checks/answer.py"
        """,
        head="[dependency-groups]\nbase = ['idna']\ntest = [{ include-group = 'base' }]",
    )
    env = {"OUTSIDE": "passed", "CIBW_OUTPUT_DIR": project.out}
    project.felloe("build", project.folder, env=env)
    notes = project.members()["demo/notes.txt"].decode()
    assert notes == "1 passed\ncp312-manylinux_x86_64 {project} {id} {project}\n"
    assert project.results() == {CP312: "passed"}
    project.build(env={**env, "CIBW_TEST_COMMAND": "false"}, code=1)
    assert "compile" not in project.ran()


def test_a_package_below_the_current_folder(project):
    top = project.folder.parent / "repository"
    top.mkdir()
    project.folder = project.folder.rename(top / "package")
    (top / "shared.txt").write_text("from the top")
    configure(
        project,
        """
        skip = "*-musllinux*"
        before-build = "cp shared.txt {package}/demo"
        test-sources = "shared.txt"
        test-command = "cmp shared.txt {project}/shared.txt && test -e {package}/backend.py"
        """,
    )
    run("git", "init", "-q", top)
    run("git", "add", "-A", cwd=top)
    project.build(cwd=top)
    assert project.members()["demo/shared.txt"] == b"from the top"


@pytest.mark.own_cache
@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            "before-all = 'yum install -y libffi-devel || apk add libffi-dev'",
            ["pyproject.toml:13: before-all", "`yum install -y libffi-devel`", '["libffi"]'],
        ),
        ("before-test = 'if true; then sudo rm x; fi'", ["before-test", "`sudo rm x`"]),
        (
            "before-build = 'bash -c \"sh {project}/tools/get.sh\"'",
            ["`make install` in `tools/more.sh`"],
        ),
        (
            "repair-wheel-command = 'auditwheel repair {wheel} && sudo ./sign'",
            ["repair-wheel-command", "`sudo ./sign`"],
        ),
    ],
)
def test_what_cannot_be_confined_stops_the_build(project, text, words):
    project.write("tools/get.sh", '# yum install nothing\nsource "$(dirname "$0")/more.sh"\n')
    project.write("tools/more.sh", "./configure && make install\n")
    configure(project, f"test-command = 'true'\n{text}")
    before = listing(project.folder)
    kernel = no_confinement()
    for done in [project.build(code=2, **kernel), project.felloe("plan", project.folder, **kernel)]:
        assert all(word in done.stderr for word in [*words, "hint: "]), done.stderr
    assert listing(project.folder) == before and not project.out.exists()
    assert "TODO: " in project.felloe("init", project.folder, "-o", "-", **kernel).stdout


def test_the_way_out_that_is_named_works(project):
    project.code("#include <yaml.h>\nint answer(void) { return *yaml_get_version_string(); }")
    configure(
        project,
        "before-all = 'dnf -y install yaml-devel'\nenvironment = 'LDFLAGS=-lyaml'\nskip = '*-musllinux*'",
    )
    error = project.build(code=2, **no_confinement()).stderr
    hint = error.partition("names: ")[2].partition("; or")[0]
    subprocess.run(
        ["bash", "-c", f'{hint} --python 3.12 -o "$0"', project.out],
        cwd=project.folder,
        env=project.felloe.environment({"PATH": f"{project.felloe.program.parent}:/usr/bin:/bin"}),
        check=True,
    )
    assert any("libyaml" in name for name in project.members())


def test_in_an_image_a_hook_may_change_the_system(project, containers):
    project.write("part.c", "int part(void) { return 5; }")
    project.code("int part(void);\nint answer(void) { return part(); }")
    configure(
        project,
        f"""
        archs = ["x86_64", "aarch64"]
        skip = "*musl*"
        manylinux-x86_64-image = "{containers.image}"
        container-engine = "podman"
        before-all = "gcc -shared -fPIC part.c -o libpart.so && cp libpart.so /usr/lib"
        environment = {{ LDFLAGS = "-lpart", AUDITWHEEL_PLAT = "manylinux_2_36_$AUDITWHEEL_ARCH" }}
        test-command = "python -c 'import demo; assert demo.answer() == 5'"
        """,
    )
    done = project.build(*CONTAINERS, python=containers.python, env=containers.env)
    assert "only the conda environment cross-compiles" in done.stderr
    assert any(name.startswith("demo.libs/libpart-") for name in project.members())


@pytest.mark.own_cache
def test_a_hook_of_another_build_stops_nothing(project):
    configure(project, "overrides = [{ select = 'cp39-*', before-all = 'yum install x' }]")
    assert (
        "yum"
        not in project.felloe("plan", project.folder, "--skip", "cp39-*", **no_confinement()).stderr
    )


@pytest.mark.own_cache
def test_nothing_is_left_out_in_silence(project):
    configure(
        project,
        """
        archs = ["x86_64", "ppc64le"]
        enable = ["graalpy"]
        build-verbosity = 1
        build-frontend = "pip; args: --require-hashes -Ckey=value"
        dependency-versions = "latest"
        repair-wheel-command = "auditwheel repair --lib-sdir .x -w {dest_dir} {wheel}"
        """,
    )
    done = project.felloe("plan", project.folder, "--json", env={"CIBW_BILD": "x"})
    for word in ["CPython and PyPy", "build-verbosity", "--require-hashes"]:
        assert word in done.stderr
    for word in ["felloe lock", "--lib-sdir", "CIBW_BILD"]:
        assert word in done.stderr
    assert settings(json.loads(done.stdout))[CP312]["build.config-settings"] == {"key": ["value"]}


@pytest.mark.own_cache
def test_asking_for_fortran_leaves_out_the_platforms_that_have_none(project):
    configure(project, 'build = "cp312-*x86_64"')
    plan = project.plan("--set", "environment.fortran=true")
    assert list(settings(plan)) == [CP312]
    assert list(plan["cibuildwheel"]["left_out"]) == ["cp312-musllinux_x86_64"]


@pytest.mark.own_cache
def test_images_and_the_repair_command(project):
    configure(
        project,
        """
        build = "cp3{11,12,13}-manylinux*"
        container-engine = "podman; create_args: --gpus all"
        test-command = "pytest"
        test-skip = "cp311-*"
        repair-wheel-command = "LD_LIBRARY_PATH=$HOME/lib:lib auditwheel repair --exclude=liba.so --exclude 'libb*' {wheel}"
        overrides = [
            { select = "cp311-*", manylinux-x86_64-image = "manylinux2014" },
            { select = "cp313-*", manylinux-x86_64-image = "localhost/manylinux_2_34_cuda:1" },
        ]
        """,
    )
    old, usual, own = settings(plan := project.plan()).values()
    assert list(settings(plan)) == [
        "cp311-manylinux2014_x86_64",
        CP312,
        "cp313-manylinux_2_34_x86_64",
    ]
    assert ("test.command" in old, "test.command" in usual) == (False, True)
    assert usual["repair.exclude"] == ["liba.so", "libb*"]
    assert usual["repair.library-path"] == ["{env:HOME}/lib", "{project}/lib"]
    assert "environment.kind" not in usual
    assert own["environment.image"] == "localhost/manylinux_2_34_cuda:1"
    assert (own["environment.engine"], own["environment.engine-args"]) == (
        "podman",
        ["--gpus", "all"],
    )
    musl = settings(project.plan("--platform", "musllinux_1_2", "--python", "3.12"))
    assert "environment.kind" not in musl[MUSL]
    assert list(settings(project.plan("--python", "3.9")))[0].startswith("cp39-")


@pytest.mark.own_cache
@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("test-comand = 'x'", ["pyproject.toml:12", "did you mean test-command?"]),
        ("environment = 'A=b c'", ["pyproject.toml:12", "not NAME=VALUE"]),
        ("environment = 'A=\"b'", ["pyproject.toml:12", "never closed"]),
        ("overrides = [{ test-command = 'x' }]", ["needs a select"]),
        ("overrides = [{ select = '*', archs = 'x86_64' }]", ["cannot have archs"]),
        ("archs = 'amd64'", ["no architecture of linux"]),
        ("test-command = 'x'\ntest-groups = 'none'", [":13", 'no group "none"']),
        ("build = 'nothing'", ["select no build"]),
        ("build = 'gp*'\nenable = 'graalpy'", ["none of the builds", "CPython"]),
        ("skip = '" + "{a,b}" * 40 + "'", ["passes the limit"]),
    ],
)
def test_wrong_settings_are_refused(project, text, words):
    configure(project, text)
    error = project.felloe("plan", project.folder, code=2).stderr
    assert all(word in error for word in words), error


@pytest.mark.own_cache
def test_variables_alone_count_and_a_recipe_wins(project):
    env = {"CIBW_BUILD": "cp312-manylinux*"}
    assert list(settings(project.plan(env=env))) == [CP312]
    other = project.write("other.toml", "[tool.cibuildwheel]\nbuild = 'cp310-many*'")
    assert [build["python"] for build in project.plan("--config", other)["builds"]] == ["3.10"]
    project.recipe("matrix.python = '3.13'")
    assert [build["python"] for build in project.plan(env=env)["builds"]] == ["3.13"]


@pytest.mark.own_cache
@pytest.mark.parametrize("containers", [False, True])
def test_init_writes_the_same_builds(project, containers):
    odd = """before-build = "echo 'it'\\"'\\"'s' \\\\ \\u00e9 \\t '''\\n{wheel} \\u0001"\n"""
    configure(project, f"skip = 'cp312-musl*'\n{odd}" + textwrap.dedent(LAYERS))
    before = settings(project.plan(*CONTAINERS * containers))
    project.felloe("init", project.folder, *["--containers"] * containers)
    plan = project.plan()
    assert "cibuildwheel" not in plan
    release = {"publish.repository": "pypi", "publish.tags": ["v*"]}
    assert settings(plan) == {build: {**keys, **release} for build, keys in before.items()}
    text = (project.folder / "felloe.toml").read_text()
    assert "is a recipe already" in project.felloe("init", project.folder, code=2).stderr
    assert (project.folder / "felloe.toml").read_text() == text


def test_init_guesses_a_first_recipe(project):
    project.write("pyproject.toml", PYPROJECT + 'requires-python = "==3.12.*"\n')
    project.write("tests/test_it.py", "import demo\ndef test_it(): assert demo.answer() == 41\n")
    project.felloe("init", cwd=project.folder)
    assert "assert 42 == 41" in project.build(python=None, code=1).stderr
    assert list(project.results()) == [CP312]
