"""A kept result is used only while everything that its job could reach is the same."""

import os
import shutil
import signal
import uuid

import pytest

from projects import expects, use_backend
from rigs.servers import wait_for

HOST = 'environment.kind = "host"\nmatrix.platform = "linux"\nbuild.ccache = false'


def build(project, *arguments, **options):
    return project.build(*arguments, python=None, **options)


def reasons(project, step):
    (job,) = project.jobs(step)
    assert job["result"] in ("ran", "failed"), job
    return " ".join(job["reasons"])


@pytest.mark.parametrize(
    "command",
    [
        'sh "{recipe}/checks/smoke test.sh"',
        "cd {recipe}/checks && sh *.sh",
        'sh "{recipe}"/checks/*.sh',
        'sh "$CHECKS/smoke test.sh"',
    ],
)
def test_a_script_that_is_reached_through_the_recipes_folder_is_an_input(project, command):
    script = project.write("checks/smoke test.sh", "true")
    project.write(".gitignore", "checks\n")
    project.recipe(HOST, f"test.command = '{command}'\ntest.env.CHECKS = '{{recipe}}/checks'")
    project.commit()
    build(project)
    build(project)
    assert project.ran() == []
    script.write_text("false")
    build(project, code=1)
    assert "{recipe}" in reasons(project, "test")


def test_a_test_that_can_leave_the_recipes_folder_runs_every_time(project):
    script = project.write("../outside.sh", "true")
    project.recipe(HOST, "test.command = 'cd {recipe} && sh ../outside.sh'")
    build(project)
    script.write_text("false")
    build(project, code=1)
    assert project.ran() == [] and ".." in reasons(project, "test")


def test_a_scripts_mode_is_an_input(project):
    script = project.write("check", "#!/bin/sh\n")
    script.chmod(0o755)
    project.recipe(HOST, "test.command = '{recipe}/check'")
    build(project)
    script.chmod(0o644)
    build(project, code=1)


def test_editing_the_recipe_or_delivering_into_its_folder_does_not_compile_again(project):
    project.out = project.folder / "wheelhouse"
    project.recipe(HOST, "build.before = 'ls {recipe}'")
    build(project)
    project.recipe(HOST, "build.before = 'ls {recipe}'", expects(42))
    build(project)
    assert project.ran() == ["test"]


def test_two_checkouts_each_get_their_own_outside_files(project, tmp_path):
    project.recipe(
        HOST,
        "test.data = ['../expected']",
        "test.command = 'test \"$(cat expected/answer)\" = right'",
    )
    for name, answer in [("first", "right"), ("second", "wrong")]:
        shutil.copytree(project.folder, tmp_path / name / "project")
        (tmp_path / name / "expected").mkdir()
        (tmp_path / name / "expected/answer").write_text(answer)
    project.folder = tmp_path / "first/project"
    build(project)
    project.folder = tmp_path / "second/project"
    build(project, code=1)
    assert str(tmp_path / "first/project") in reasons(project, "test")


@pytest.mark.parametrize("undone", [False, True])
def test_a_header_that_is_edited_while_the_job_runs(project, tmp_path, undone):
    header = tmp_path / "include/answer.h"
    header.parent.mkdir()
    header.write_text("#define ANSWER 2\n" if undone else "#define ANSWER 1\n")
    # In the first run the compiler reads 1, and the header holds 2 by the time that the job ends.
    edit = f"test -e {tmp_path}/edited || echo '#define ANSWER %d' > {header}"
    project.recipe(
        HOST,
        f'build.env.CFLAGS = "-I{header.parent} -include answer.h"',
        f'build.before = "{edit % 1}"' if undone else "",
        f'build.after = "{edit % 2}; touch {tmp_path}/edited"',
        expects(2),
    )
    build(project, code=1)
    build(project)
    assert "changed while the job last ran" in reasons(project, "compile")
    build(project)
    assert project.ran() == []


def test_a_build_in_place_sees_what_git_ignores(project):
    project.write(".gitignore", "local.h\n*.o\n*.so\nbuild\n__pycache__\n")
    project.write("local.h", "#define ANSWER 1\n")
    project.recipe(
        HOST, "environment.in-place = true\nbuild.env.CFLAGS = '-include local.h'", expects(1)
    )
    project.commit()
    build(project)
    project.write("local.h", "#define ANSWER 2\n")
    build(project, code=1)
    assert "in place" in reasons(project, "compile")


@pytest.fixture
def kept(project, tmp_path):
    """A CMake project that has been built once in a kept folder. It finds answer.h outside."""
    use_backend(project, "scikit-build-core")
    (tmp_path / "sdk").mkdir()
    (tmp_path / "sdk/answer.h").write_text("#define ANSWER 1\n")
    with (project.folder / "CMakeLists.txt").open("a") as file:
        file.write(f"target_include_directories(_core PRIVATE first {tmp_path}/sdk)\n")
    project.write("first/other.h", "")
    project.code('#include <answer.h>\nextern "C" int answer() { return ANSWER; }', ".cpp")
    project.recipe(
        f"""
        [build]
        keep-dir = true
        ccache = false
        env.ONLY_THIS_TEST = "{uuid.uuid4()}"
        after = "if [ -e {tmp_path}/hang ]; then touch {tmp_path}/hanging; sleep 600; fi"
        """
    )
    project.build("--until", "compile")
    return project


def assert_answer(project, value):
    project.build("--set", f"test.command=python -c 'import demo; assert demo.answer() == {value}'")


def test_a_new_header_in_a_kept_folder_hides_the_old_one(kept):
    kept.write("first/answer.h", "#define ANSWER 2\n")
    assert_answer(kept, 2)


def test_a_kept_folder_notices_an_outside_header_that_got_older(kept, tmp_path):
    (tmp_path / "sdk/answer.h").write_text("#define ANSWER 3\n")
    os.utime(tmp_path / "sdk/answer.h", (1e9, 1e9))
    assert_answer(kept, 3)


@pytest.mark.full
def test_a_kept_folder_is_emptied_after_a_killed_build(kept, tmp_path):
    (tmp_path / "hang").touch()
    kept.write("demo/more.py", "")
    running = kept.start()
    wait_for((tmp_path / "hanging").exists)
    os.killpg(running.pid, signal.SIGKILL)
    running.communicate()
    (tmp_path / "hang").unlink()
    assert "its last build was cut short" in kept.build("-v").stderr
