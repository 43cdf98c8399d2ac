"""Requirements mean what they mean to pip, are inputs of their jobs, and never replace the wheel."""

import hashlib
import json
import os
import shutil
import sys
import time

import pytest

from archives import make_wheel
from projects import PYPROJECT
from rigs.indexes import file_server

pytestmark = pytest.mark.own_cache

HOST = """
    environment.kind = "host"
    matrix.platform = "linux"
    build.ccache = false
"""
NOTE_TOOL = "build.before = 'python -m tool > demo/tool.txt'"
TOOL_BACKEND = """
import zipfile

def build_wheel(folder, config_settings=None, metadata_directory=None):
    name, info = "tool-1-py3-none-any.whl", "tool-1.dist-info/"
    with zipfile.ZipFile(f"{folder}/{name}", "w") as archive:
        archive.write("tool.py")
        archive.writestr(info + "METADATA", "Metadata-Version: 2.1\\nName: tool\\nVersion: 1\\n")
        archive.writestr(info + "WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n")
        archive.writestr(info + "RECORD", "")
    return name
"""


@pytest.fixture(autouse=True)
def no_settings(monkeypatch, tmp_path):
    for name in ("PIP_FIND_LINKS", "PIP_EXTRA_INDEX_URL", "PIP_CONSTRAINT"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))


def release(folder, version, says=None, name="tool"):
    """A wheel whose module prints `says`, or else its version."""
    files = {f"{name}.py": f"print({says or version!r})"}
    return make_wheel(folder, files, name, version, "py3-none-any")


def index(folder, *versions, name="tool"):
    for version in versions:
        release(folder / name, version, name=name)
    links = [f'<a href="{file.name}">{file.name}</a>' for file in (folder / name).glob("*.whl")]
    (folder / name / "index.html").write_text("\n".join(links))
    return folder.as_uri()


def tool_folder(folder, says):
    if not folder.exists():
        folder.mkdir()
        (folder / "pyproject.toml").write_text(PYPROJECT.partition("[project]")[0])
        (folder / "backend.py").write_text(TOOL_BACKEND)
    (folder / "tool.py").write_text(f"print({says!r})")
    return folder


def build(project, *arguments, **options):
    return project.build(*arguments, python=None, **options)


def built_with(project, *arguments, **env):
    build(project, *arguments, env=env)
    return project.members()["demo/tool.txt"].decode().strip()


def expects_tool(says):
    return f"test.command = 'test $(python -m tool) = {says}'"


def test_a_file_names_its_index_constraints_and_other_files(project, tmp_path):
    usual, own = index(tmp_path / "usual", "9"), index(tmp_path / "own", "1", "2", "3")
    project.write("needs/all.txt", f"--index-url {own}\n-c limits.txt\n-r more.txt\n")
    project.write("needs/limits.txt", "tool<3\n")
    (project.folder / "needs/more.txt").write_text("tool\r\n", encoding="utf-16")
    requires = "requires = ['-r needs/all.txt']"
    project.recipe(HOST, NOTE_TOOL, f"build.{requires}", f"test.{requires}", expects_tool(2))
    assert built_with(project, PIP_INDEX_URL=usual) == "2"


@pytest.mark.parametrize("entries", ["'-r needs.txt'", "'tool', '-c needs.txt'"])
def test_the_hashes_of_a_file_are_checked(project, entries):
    digest = hashlib.sha256(release(project.folder / "links", "1").read_bytes()).hexdigest()
    project.recipe(HOST, NOTE_TOOL, f"build.requires = [{entries}]")
    text = "--no-index\n--find-links ./links\ntool==1 \\\n    --hash=sha256:{}\n"
    project.write("needs.txt", text.format(digest))
    assert built_with(project) == "1"
    project.write("needs.txt", text.format("0" * 64))
    assert "hash" in build(project, code=1).stderr


def test_choices_follow_pips_configuration(project, tmp_path):
    one, two = index(tmp_path / "one", "1"), index(tmp_path / "two", "2")
    project.recipe(HOST, NOTE_TOOL, "build.requires = ['tool']")
    configuration = tmp_path / "pip.conf"
    configuration.write_text(f"[install] # wins\n  index-url={one}\n[global]\nindex-url={two}")
    assert built_with(project, PIP_INDEX_URL=None) == "1"
    configuration.write_text(f"[global]\n  retries = 1\n  index_url = {two}")
    assert built_with(project, PIP_INDEX_URL=None) == "2"
    index(tmp_path / "one", "3")
    assert built_with(project, PIP_INDEX_URL=one) == "1"


def test_pips_settings_are_remembered_until_its_file_changes(project, tmp_path, monkeypatch):
    # The machine's python3 may be a shim, whose answers are never remembered.
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    one, two = index(tmp_path / "one", "1"), index(tmp_path / "two", "2")
    configuration = tmp_path / "pip.conf"
    configuration.write_text(f"[global]\nindex-url = {one}")
    project.recipe(HOST, NOTE_TOOL, "build.requires = ['tool']")
    time.sleep(2.1)  # felloe does not trust the status of a newer file
    assert built_with(project, PIP_INDEX_URL=None) == "1"
    assert list(project.felloe.cache.glob("downloads/pip-*"))
    configuration.write_text(f"[global]\nindex-url = {two}")
    assert built_with(project, PIP_INDEX_URL=None) == "2"


def test_pip_constraint_is_an_input_of_builds_and_tests(project, tmp_path):
    env = {"PIP_INDEX_URL": index(tmp_path / "index", "1", "2", "3")}
    requires = "requires = ['tool']"
    project.recipe(HOST, NOTE_TOOL, f"build.{requires}")
    assert built_with(project, **env) == "3"
    env["PIP_CONSTRAINT"] = limits = tmp_path / "limits.txt"
    limits.write_text("tool==1")
    assert built_with(project, **env) == "1"
    project.recipe(HOST, f"test.{requires}", expects_tool(1))
    build(project, env=env)
    limits.write_text("tool==2")
    assert "test.command" in build(project, env=env, code=1).stderr


def test_the_hint_for_several_indexes_works(project, tmp_path):
    env = {
        "PIP_INDEX_URL": index(tmp_path / "main", "2"),
        "PIP_EXTRA_INDEX_URL": index(tmp_path / "extra", "1"),
    }
    project.recipe(HOST, NOTE_TOOL, "build.requires = ['tool>=2']")
    assert "environment.index-strategy" in build(project, env=env, code=1).stderr
    assert built_with(project, "--set", "environment.index-strategy=best-match", **env) == "2"


@pytest.mark.parametrize("kind", ["folder", "wheel", "find-links"])
def test_an_edited_local_requirement_is_installed_anew(project, tmp_path, kind):
    def edit(says):
        if kind == "folder":
            return str(tool_folder(tmp_path / "tool", says))
        wheel = release(tmp_path / "links", "1", says)
        return f"tool @ {wheel.as_uri()}" if kind == "wheel" else "tool"

    env = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": tmp_path / "links"}
    requires = f"requires = ['{edit('old')}']"
    project.recipe(HOST, NOTE_TOOL, f"build.{requires}")
    assert built_with(project, **env) == "old"
    edit("new")
    assert built_with(project, **env) == "new"

    project.recipe(HOST, f"test.{requires}", expects_tool("new"))
    build(project, env=env)
    build(project, env=env)
    assert project.ran() == []
    edit("newer")
    assert "test.command" in build(project, env=env, code=1).stderr


def test_a_nested_file_outside_the_project_is_an_input(project, tmp_path):
    env = {"PIP_INDEX_URL": index(tmp_path / "index", "1", "2")}
    nested = tmp_path / "nested.txt"
    nested.write_text("")
    project.write("needs.txt", f"tool\n-c {nested}\n")
    project.recipe(HOST, "test.requires = ['-r needs.txt']", expects_tool(2))
    build(project, env=env)
    nested.write_text("tool==1")
    assert "test.command" in build(project, env=env, code=1).stderr


def test_a_url_with_no_hash_is_fetched_every_time(project, tmp_path):
    wheel = release(tmp_path / "served", "1")
    with file_server(wheel.parent) as server:
        url = f"{server.url}/{wheel.name}"
        digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
        for ending, again in [("", ["test"]), (f"#sha256={digest}", [])]:
            project.recipe(HOST, f"test.requires = ['tool @ {url}{ending}']")
            for _ in range(2):
                build(project, env={"no_proxy": "127.0.0.1"})
            assert project.ran() == again


@pytest.mark.parametrize("entry", [".[more]", "{project}[more]", "-r needs.txt", "demo[more]==2"])
def test_a_requirement_of_the_project_itself_means_the_wheel(project, tmp_path, entry):
    index(tmp_path / "index", "2", name="demo")
    env = {"PIP_INDEX_URL": index(tmp_path / "index", "1", name="six")}
    project.write("needs.txt", "-e .[more]\n")
    project.recipe(
        HOST,
        "build.env.CFLAGS = '-DANSWER=7'",
        f"test.requires = ['{entry}']",
        """test.command = 'python -c "import demo, six; assert demo.answer() == 7"'""",
    )
    build(project, env=env)


@pytest.mark.parametrize("key", ["before", "command"])
def test_a_test_that_replaces_the_wheel_does_not_pass(project, tmp_path, key):
    other = make_wheel(tmp_path / "other", {"demo/__init__.py": ""}, "demo", "2", "py3-none-any")
    project.recipe(HOST, f"test.{key} = 'python -m pip install {other}'")
    assert f"test.{key} changed or removed" in build(project, code=1).stderr
    assert project.wheels() == []


def test_a_file_may_be_changed_on_purpose(project):
    patch = "echo | tee -a $VIRTUAL_ENV/lib/*/site-packages/demo/__init__.py"
    project.recipe(HOST, f"test.before = '{patch}'")
    assert "test.may-change" in build(project, code=1).stderr
    build(project, "--set", "test.may-change=demo/__init__.py")


def test_no_requirement_is_an_argument_or_is_kept(project, tmp_path):
    token = "not-a-real-token-4711"
    wheel = release(tmp_path / token, "1")
    log = tmp_path / "arguments"
    spy = tmp_path / "bin/uv"
    spy.parent.mkdir()
    spy.write_text(f'#!/bin/sh\necho "$@" >> {log}\nexec {shutil.which("uv")} "$@"\n')
    spy.chmod(0o755)
    requires = f"requires = ['tool @ {wheel.as_uri().replace(token, '{env:TOKEN}')}']"
    project.recipe(HOST, "environment.secrets = ['TOKEN']", f"build.{requires}", f"test.{requires}")
    path = f"{spy.parent}:{project.felloe.environment()['PATH']}"
    build(project, env={"TOKEN": token, "PATH": path})
    assert "install" in log.read_text()
    kept = [log, *project.out.rglob("*.json"), *project.felloe.cache.glob("results/**/*")]
    assert not [file for file in kept if file.is_file() and token.encode() in file.read_bytes()]


def test_a_warm_cache_serves_while_the_index_is_down(project, tmp_path):
    index(tmp_path / "index", "1")
    index(tmp_path / "index", "1", name="six")
    helper = tool_folder(tmp_path / "tool", "built")
    (helper / "pyproject.toml").write_text(
        PYPROJECT.partition("[project]")[0].replace("[]", "['six']")
    )
    project.recipe(HOST, NOTE_TOOL, "build.requires = ['tool']", f"test.requires = ['{helper}']")
    with file_server(tmp_path / "index") as server:
        env = {"PIP_INDEX_URL": server.url, "no_proxy": "127.0.0.1"}
        assert built_with(project, **env) == "1"
    project.code("int answer(void) { return 1; }")
    assert built_with(project, **env) == "1"
    assert built_with(project, "--rebuild", **env) == "1"


def test_a_lock_file_names_no_index_and_that_of_the_first_release_is_honoured(project, tmp_path):
    own = index(tmp_path / "own", "1")
    project.write("needs.txt", f"--extra-index-url {own}\ntool >=1  # a comment\n")
    project.recipe(HOST, NOTE_TOOL, "build.requires = ['-r needs.txt']")
    project.felloe("lock", project.folder)
    lock = project.folder / "felloe.lock"
    assert "://" not in lock.read_text() and str(tmp_path) not in lock.read_text()
    index(tmp_path / "own", "2")
    assert built_with(project) == "1"

    ((request, pins),) = json.loads(lock.read_text())["pins"].items()
    first_spelling = request.partition(" with ")[0] + ": tool >=1"
    lock.write_text(json.dumps({"format": 1, "pins": {first_spelling: pins}}))
    assert built_with(project, "--rebuild") == "1"

    release(tmp_path / "own/tool", "1", "tampered")
    assert "Hash mismatch" in build(project, "--rebuild", code=1).stderr


def test_each_variant_takes_its_requirements_from_its_own_index(project, tmp_path):
    index(tmp_path / "usual", "9")
    for flavour, version in {"old": "1.2.3", "new": "2.0.1+new"}.items():
        index(tmp_path / "indexes" / flavour, version)
    project.recipe(
        HOST,
        NOTE_TOOL,
        f"""
        matrix.flavour = ["old", "new"]
        environment.extra-indexes = ["{tmp_path}/indexes/{{flavour}}"]
        build.requires = ["tool"]
        build.env.TOOL = "{{version:tool}}"
        build.after = "test $TOOL = {{version:tool}}"
        wheel.local-version = "{{accelerator-tag}}.tool{{series:tool}}"
        wheel.requires = ["tool=={{version:tool}}"]
        test.command = "python -m tool | grep -F {{version:tool}}"
        """,
    )
    usual = {"PIP_INDEX_URL": (tmp_path / "usual").as_uri()}
    project.felloe("lock", project.folder, env=usual)
    lock = (project.folder / "felloe.lock").read_text()
    assert "tool==1.2.3" in lock and "tool==2.0.1+new" in lock
    build(project, env=usual)
    assert [name.split("-")[1] for name in project.wheels()] == [
        "1.0+cpu.tool2.0",
        "1.0+cpu.tool1.2",
    ]


def test_the_recipes_index_replaces_the_users(project, tmp_path):
    usual = index(tmp_path / "usual", "9")
    own = index(tmp_path / "own", "1")
    project.recipe(
        HOST,
        NOTE_TOOL,
        f'environment.index = "{own}"',
        'build.requires = ["tool"]\ntest.requires = ["tool"]',
        expects_tool(1),
    )
    assert built_with(project, PIP_INDEX_URL=usual, UV_DEFAULT_INDEX=usual) == "1"


def test_the_version_of_what_was_not_installed_is_an_error(project):
    project.recipe(HOST, 'wheel.requires = ["tool=={version:tool}"]')
    assert "the version of tool, which the build did not install" in build(project, code=1).stderr


def test_a_hook_finds_the_users_pip_settings_and_logins(project, tmp_path):
    home = tmp_path / "home"
    (home / ".config/pip").mkdir(parents=True)
    own = index(tmp_path / "own", "7")
    (home / ".config/pip/pip.conf").write_text(f"[global]\nindex-url = {own}\n")
    (home / ".netrc").write_text("machine files.example.org login ann password hunter22\n")
    hook = f'{sys.executable} -m pip install --target lib tool && grep -q ann "$NETRC"'
    project.recipe(HOST, f"build.before = ['{hook}', 'python lib/tool.py > demo/tool.txt']")
    unset = dict.fromkeys(["PIP_CONFIG_FILE", "PIP_INDEX_URL", "XDG_CONFIG_HOME", "NETRC"])
    assert built_with(project, HOME=home, **unset) == "7"
