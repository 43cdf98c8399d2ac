"""What the pipelines of large projects ask of a recipe."""

import hashlib
import signal
import time

import pytest

from projects import Project

pytestmark = pytest.mark.own_cache

HOST = 'environment.kind = "host"\nmatrix.platform = ["linux"]\nbuild.ccache = false\n'
MIXED = """
    [matrix]
    python = ["3.12"]
    platform = ["manylinux_2_28", "manylinux_2_28_aarch64", "win_amd64"]
    accelerator = ["cuda12.9"]
    [[when]]
    match = { platform = "win*" }
    environment.kind = "host"
    environment.setup = "call vcvarsall.bat amd64"
"""


def build(project, *more, **options):
    return project.build(*more, python=None, **options)


def test_the_cleanup_runs_after_success_failure_and_an_interrupt(project, tmp_path):
    mark, started = tmp_path / "cleaned", tmp_path / "started"
    project.recipe(HOST, f'build.cleanup = ["exit 3", "echo once >> {mark}"]')
    assert "build.cleanup exited with code 3" in build(project).stderr
    failed = build(project, "--set", "build.before=exit 7", code=1)
    assert "build.before exited with code 7" in failed.stderr
    assert mark.read_text() == "once\n" * 2

    with project.start("--set", f"build.before=touch {started}; sleep 600", python=None) as running:
        while not started.exists() and running.poll() is None:
            time.sleep(0.05)
        running.send_signal(signal.SIGINT)
        running.communicate()
    assert mark.read_text() == "once\n" * 3


def test_downloads_are_pinned_by_any_hash_and_listed_in_a_file(project, tmp_path):
    files = {name: tmp_path / f"{name}.txt" for name in ("one", "two", "three")}
    for name, file in files.items():
        file.write_text(name)
    (project.folder / "deps.txt").write_bytes(
        "\ufeff# name;url;hash\r\n"
        f"first;{files['one'].as_uri()};{hashlib.sha1(b'one').hexdigest().upper()}\r\n\r\n"
        f"{hashlib.sha256(b'two').hexdigest()}  {files['two'].as_uri()} second\r\n"
        f"unwanted;{(tmp_path / 'absent').as_uri()};{'0' * 40}\r\n".encode()
    )
    recipe = f"""
        source.downloads = [
            {{ list = "deps.txt", only = ["first", "sec*"], to = "demo/{{name}}.txt" }},
            {{ list = "deps.txt", only = ["first"], to = "mirror/{{url}}" }},
            {{ url = "{files["three"].as_uri()}", sha512 = "{hashlib.sha512(b"three").hexdigest()}", to = "demo/" }},
        ]
        build.before = "test -f mirror{files["one"]}"
        wheel.build-tag = "7"
    """
    project.recipe(HOST, recipe)
    build(project)
    members = project.members()
    assert [members[f"demo/{name}.txt"] for name in ("first", "second", "three")] == [
        b"one",
        b"two",
        b"three",
    ]
    assert project.wheel().name.startswith("demo-1.0-7-")

    for file in files.values():
        file.unlink()
    project.write("demo/more.txt", "")
    build(project, "--offline")

    files["one"].write_text("another")
    project.write("deps.txt", f"first;{files['one'].as_uri()};{'1' * 40}\n")
    assert "its SHA-1 is " in build(project, code=1).stderr
    project.write("deps.txt", "# a comment\nfirst;no address\n")
    assert "deps.txt: line 2 needs a URL" in build(project, code=1).stderr


def test_only_the_chosen_submodules_are_fetched(project, tmp_path):
    inner = Project(tmp_path / "inner", tmp_path / "unused", project.felloe)
    inner.commit()
    project.commit()
    for name in ("third/needed", "third/manual", "other"):
        project.git("submodule", "-q", "add", inner.folder, name)
    project.commit()
    upstream, project.folder = project.folder, tmp_path / "site"
    project.recipe(
        HOST,
        f'source.git = "{upstream}"\nsource.submodules = ["third/*", "!third/manual"]',
        'build.before = "ls third/*/backend.py other/* > demo/found.txt || true"',
    )
    allowed = {
        "GIT_CONFIG_COUNT": 1,
        "GIT_CONFIG_KEY_0": "protocol.file.allow",
        "GIT_CONFIG_VALUE_0": "always",
    }
    assert "submodule" not in build(project, env=allowed).stderr.replace(str(tmp_path), "")
    assert project.members()["demo/found.txt"] == b"third/needed/backend.py\n"


@pytest.mark.parametrize(("memory", "jobs"), [("1M", b"4 4\n"), ("100T", b"1 1\n")])
def test_no_more_compilers_start_than_fit_into_the_memory(project, memory, jobs):
    project.recipe(
        HOST,
        f'environment.memory-per-compile = "{memory}"',
        'build.before = "echo {jobs} $CMAKE_BUILD_PARALLEL_LEVEL > demo/jobs.txt"',
    )
    build(project, "-j", "4")
    assert project.members()["demo/jobs.txt"] == jobs


def test_builds_for_other_machines_are_planned_and_refused_only_when_run(project):
    project.recipe(MIXED)
    assert [one["runs_on"] for one in project.plan()["builds"]] == [
        "",
        "Linux aarch64",
        "Windows x86_64",
    ]
    assert "Windows x86_64" in project.felloe("plan", project.folder).stdout
    pipeline = project.felloe("ci", "github", project.folder).stdout
    assert '["windows-latest"]' in pipeline and '["ubuntu-24.04-arm"]' in pipeline
    assert '{vmImage: "windows-latest"}' in project.felloe("ci", "azure", project.folder).stdout

    assert "not cross-compiled" in build(project, "--dry-run", code=2).stderr
    skips = []
    for machine in ("Linux aarch64", "Windows x86_64"):
        hint = build(project, "--dry-run", *skips, code=2).stderr.partition("hint: ")[2]
        assert hint.startswith(f"build it on {machine}") and "conda" not in hint
        skips += ["--skip", hint.split("'")[1]]
    assert "1 build" in build(project, "--dry-run", *skips).stdout


def test_a_clusters_modules_are_planned_where_there_are_none(project):
    project.recipe('environment = { kind = "modules", modules = ["no-such-stack/1"] }')
    planned = project.felloe("plan", project.folder)
    assert "a machine with the modules no-such-stack/1" in planned.stdout
    assert "matrix.python" in planned.stderr


def test_a_word_that_looks_like_a_placeholder_gets_one_warning(project):
    project.recipe('wheel.requires = ["torch=={torch_version}"]', 'build.env.CU = "{cuda}"')
    said = project.felloe("plan", project.folder, code=None).stderr
    assert said.count("felloe.toml:2: build.env: there is no placeholder {cuda}") == 1
    assert "did you mean {accelerator-tag}?" in said and "did you mean {version:torch}?" in said
