"""A wheel is complete, and is of the source that it was built from."""

import json

import pytest

from projects import BACKEND, PYPROJECT, Project, expects, use_backend
from rigs import run

HOST = 'environment.kind = "host"\nmatrix.platform = ["linux"]\nbuild.ccache = false\n'

# It derives the version as setuptools-scm does: a clean, tagged commit alone gives a release.
VERSION_FROM_GIT = """
described = subprocess.run("git describe --tags --dirty", shell=True, capture_output=True, text=True)
tag, _, rest = described.stdout.strip().partition("-")
os.environ["VERSION"] = tag + ("+" + rest.replace("-", ".") if rest else "") if tag else "0.1.dev1"
"""


def build(project, *more, **options):
    return project.build(*more, python=None, **options)


def warned_rules(project):
    """The rules of completeness that the record holds, each of which the summary must show."""
    (entry,) = project.last_run()["builds"]
    findings = json.loads((project.out / entry["record"]).read_text())["findings"]
    found = [f for f in findings if f["group"] == "completeness" and f["state"] == "open"]
    for finding in found:
        assert any(finding["name"] in warning for warning in entry["warnings"])
    return sorted(finding["name"] for finding in found)


def version(project):
    return project.last_run()["builds"][0]["wheel"].split("-")[1]


@pytest.fixture
def versioned(project):
    project.write("backend.py", BACKEND + VERSION_FROM_GIT)
    project.write("pyproject.toml", PYPROJECT.replace('version = "1.0"', 'dynamic = ["version"]'))
    project.write("docs/page.txt", "text\n")
    project.recipe(HOST)
    project.commit()
    project.git("tag", "2.5")
    return project


@pytest.mark.network
@pytest.mark.parametrize("committed", [False, True])
def test_what_an_earlier_build_left_does_not_reach_the_wheel(project, committed):
    use_backend(project, "setuptools")
    project.recipe(expects(42))
    project.commit()
    project.write("build/lib.linux-x86_64-cpython-312/demo/removed.py", "")
    project.write("build/lib.linux-x86_64-cpython-312/demo/__init__.py", "answer = lambda: 1\n")
    project.write("build/notes.txt", "This folder holds source too.\n")
    if committed:
        project.commit()
    project.build("--set", "build.before=test -f build/notes.txt")
    assert "demo/removed.py" not in project.members()


@pytest.mark.own_cache
class TestVersion:
    def test_excluding_and_copying_leave_it_clean(self, versioned, tmp_path):
        (tmp_path / "outside.txt").write_text("text")
        (versioned.folder / "leaves").symlink_to(tmp_path / "outside.txt")
        (versioned.folder / "absolute").symlink_to(versioned.folder / "backend.py")
        versioned.write("sparse.txt", "text")
        versioned.commit()
        versioned.git("tag", "2.6")
        versioned.git("update-index", "--skip-worktree", "sparse.txt")
        (versioned.folder / "sparse.txt").unlink()
        versioned.recipe(HOST, 'source.exclude = ["docs"]')
        build(versioned)
        assert (version(versioned), warned_rules(versioned)) == ("2.6", [])

    def test_an_edit_of_the_users_makes_it_dirty(self, versioned):
        versioned.write("docs/page.txt", "edited\n")
        build(versioned)
        assert (version(versioned), warned_rules(versioned)) == ("2.5+dirty", [])

    def test_a_hook_that_makes_it_dirty_is_named(self, versioned):
        versioned.recipe(HOST, 'build.before = "echo more >> docs/page.txt"')
        said = build(versioned).stderr
        assert warned_rules(versioned) == ["dirty-version"]
        assert "build.before" in said and "docs/page.txt" in said and "2.5+dirty" in said

    def test_a_patch_that_makes_it_dirty_is_named(self, versioned):
        versioned.write(
            "fix.patch", "--- a/docs/page.txt\n+++ b/docs/page.txt\n@@ -1 +1 @@\n-text\n+new\n"
        )
        versioned.recipe(HOST, 'source.patches = ["fix.patch"]')
        assert "source.patches" in build(versioned).stderr
        assert version(versioned) == "2.5+dirty"

    def test_a_shallow_clone_is_named_and_the_hint_mends_it(self, versioned, tmp_path):
        versioned.commit()
        clone = tmp_path / "clone"
        run("git", "clone", "-q", "--depth=1", versioned.folder.as_uri(), clone)
        versioned.folder = clone
        assert "git fetch --unshallow --tags" in build(versioned).stderr
        assert warned_rules(versioned) == ["shallow-version"]
        versioned.git("fetch", "-q", "--unshallow", "--tags")
        build(versioned)
        assert version(versioned).startswith("2.5+1.g") and warned_rules(versioned) == []


@pytest.mark.own_cache
def test_a_submodule_that_is_missing_or_moved_is_named(project, tmp_path):
    inner = Project(tmp_path / "inner", tmp_path / "unused", project.felloe)
    inner.commit()
    inner.commit()
    project.recipe(HOST)
    project.commit()
    project.git("submodule", "-q", "add", inner.folder, "vendor")
    project.commit()
    project.git("-C", "vendor", "checkout", "-q", "HEAD~")
    build(project)
    assert warned_rules(project) == ["moved-submodule"]

    project.git("submodule", "-q", "deinit", "-f", "vendor")
    failed = build(project, "--set", "build.before=cat vendor/backend.py", code=1)
    assert "source/vendor: the submodule is not checked out" in failed.stderr
    build(project)
    assert warned_rules(project) == ["missing-submodule"]
    build(project, "--set", "source.exclude=vendor")
    assert warned_rules(project) == []
    project.git("submodule", "-q", "update", "--init", "--recursive")
    build(project)
    assert warned_rules(project) == []


@pytest.mark.own_cache
def test_a_pointer_that_the_build_could_read_is_named_and_can_stop_it(project):
    project.write(".gitattributes", "*.table filter=lfs\n")
    project.write("fetched.table", "1 2 3\n")
    project.write(
        "big.table", f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 9\n"
    )
    project.recipe(HOST)
    project.commit()
    said = build(project).stderr
    assert warned_rules(project) == ["lfs-source"]
    assert "source/big.table" in said and "fetched.table" not in said

    project.recipe(HOST, 'scan.fail-on = ["completeness"]')
    said = build(project, code=1).stderr
    assert "did not pass the scan: source/big.table" in said and 'rule = "lfs-source"' in said
    project.recipe(
        HOST,
        'scan.fail-on = ["completeness"]',
        'scan.exclude = [{ rule = "lfs-source", reason = "only the manual uses it" }]',
    )
    build(project)
    assert "compile" not in project.ran() and warned_rules(project) == []


@pytest.mark.own_cache
def test_a_lost_init_file_and_a_module_of_an_earlier_build_are_named(project):
    project.recipe(HOST)
    build(project)
    (name,) = [name for name in project.members() if "/_core." in name]
    (project.folder / name).write_bytes(project.members()[name])
    project.clear_output()
    project.recipe(HOST, 'build.before = "rm demo/__init__.py"\nbuild.env.NO_BINARY = "1"')
    assert "demo/__init__.py" in build(project).stderr
    assert warned_rules(project) == ["copied-module", "lost-package"]
