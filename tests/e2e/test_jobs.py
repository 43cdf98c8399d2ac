"""The job graph: failures, time limits, interrupts, and what a run shows."""

import os
import pty
import shlex
import signal
import subprocess

import pytest

from projects import CP312, expects, is_alive
from rigs.servers import wait_for

TWO = "[matrix]\nflavour = ['bad', 'good']\n"


def test_a_failed_build_does_not_stop_the_others(project):
    project.code("#ifdef bad\n#error the cause\n#endif\nint answer(void) { return 1; }")
    project.recipe(TWO, "[build]\nenv.CFLAGS = '-D{flavour}'\nbefore = 'seq 500'")
    done = project.build("-j1", code=1)
    assert list(project.results().values()) == ["failed", "passed"]
    assert [name.split("/")[0] for name in project.wheels()] == ["good"]
    assert "#error the cause" in done.stderr
    assert "| 250" not in done.stderr
    assert "\x1b" not in done.stderr
    (rerun,) = [line for line in done.stderr.splitlines() if line.startswith("rerun: ")]
    project.felloe(*shlex.split(rerun)[2:], code=1)
    assert list(project.results()) == [f"{CP312}-bad"]

    project.build("-j1", "--fail-fast", "--rebuild", code=1)
    assert list(project.results().values()) == ["failed", "cancelled"]


def test_variants_with_one_file_name_get_a_folder_each(project):
    project.recipe(
        "matrix.value = [1, 2]\nbuild.env.CFLAGS = '-DANSWER={value}'", expects("{value}")
    )
    project.build()
    assert [name.split("/")[0] for name in project.wheels()] == ["1", "2"]
    assert len({(project.out / name).read_bytes() for name in project.wheels()}) == 2


def test_another_runs_variant_is_not_overwritten(project):
    project.recipe("build.env.CFLAGS = '-DANSWER={value}'")
    project.build("--set", "matrix.value=1")
    first = project.wheel().read_bytes()
    project.build("--set", "matrix.value=2")
    assert len(project.wheels()) == 2
    assert first in [(project.out / name).read_bytes() for name in project.wheels()]


def hang(project, tmp_path, more=""):
    """Makes the build wait, with a child that has left its process group."""
    mark = tmp_path / "pid"
    project.recipe(f"""
        environment.scratch = "{tmp_path}/scratch"
        [build]
        before = "if [ ! -e {mark} ]; then setsid sleep 600 & echo $! > {mark}.new; mv {mark}.new {mark}; wait; fi"
        {more}
    """)
    return mark


def test_a_time_limit_ends_the_job_and_its_children(project, tmp_path):
    project.build("--until", "compile")  # installs the tools
    mark = hang(project, tmp_path, "timeout = '8s'")
    assert "timed out after 8.0 s" in project.build(code=1).stderr
    assert not is_alive(int(mark.read_text()))


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_leaves_nothing_and_the_next_one_finishes(project, tmp_path, how):
    mark = hang(project, tmp_path)
    running = project.start()
    wait_for(mark.exists)
    os.killpg(running.pid, how)
    shown, _ = running.communicate()
    if how == signal.SIGINT:
        assert running.returncode == 130
        assert "cancelled" in shown
        assert not is_alive(int(mark.read_text()))
    wait_for(lambda: not is_alive(int(mark.read_text())) and not os.listdir(tmp_path / "scratch"))
    assert project.wheels() == []
    project.build()
    assert len(project.wheels()) == 1


def test_retry_runs_a_failed_job_again_without_its_caches(project, tmp_path):
    project.recipe(f"build.before = 'test -n \"$CCACHE_RECACHE\" && echo >> {tmp_path}/count'")
    project.build(code=1)
    assert "retry   compile" in project.build("--retry", "2").stderr
    assert (tmp_path / "count").read_text() == "\n"


def test_jobs_share_the_cores(project):
    project.recipe(
        TWO, "[build]\nbefore = 'echo {jobs} $CMAKE_BUILD_PARALLEL_LEVEL $MAX_JOBS > demo/jobs.txt'"
    )
    project.build("-j6")
    assert [job["cores"] for job in project.jobs("compile")] == [3, 3]
    project.clear_output()
    project.build("-j5", "--only", "*good", "--rebuild")
    assert project.members()["demo/jobs.txt"] == b"5 5 5\n"


@pytest.mark.own_cache
def test_the_text_of_a_command_does_not_make_the_pythons_wait_for_each_other(project):
    def order(command):
        project.recipe(f"build.before = '{command}'")
        jobs = project.plan("--python", "3.12,3.13,3.14")["jobs"]
        return [job["after"] for job in jobs if job["step"] == "compile"]

    # Only the first Python goes ahead, so that the others find its objects in ccache.
    first = [f"compile {CP312}"]
    assert order("ulimit -s 8192") == [[], first, first]
    assert order("ulimit -s unlimited") == [[], first, first]


def test_a_terminal_shows_live_progress(project):
    project.recipe("build.before = 'echo now at work; sleep 1'")
    ours, theirs = pty.openpty()
    command = list(map(str, [project.felloe.program, *project.arguments()]))
    environment = project.felloe.environment({"TERM": "xterm", "CI": None})
    running = subprocess.Popen(command, env=environment, stdout=theirs, stderr=theirs)
    os.close(theirs)
    shown = b""
    try:
        while more := os.read(ours, 4096):
            shown += more
    except OSError:  # how a terminal says that the other side has closed
        pass
    assert running.wait() == 0
    assert b"now at work" in shown
    assert b"\x1b[J" in shown


def test_shell_has_the_environment_of_the_build(project):
    project.recipe("build.env.OWN = 'value {python}'\ndependencies.command = 'touch {prefix}/made'")
    script = 'echo "$OWN"; python -V; gcc -dumpversion; ls backend.py; ls "$FELLOE_PREFIX"; exit 7'
    lines = project.felloe(
        "shell", "cp313-*", project.folder, "-c", script, code=7
    ).stdout.splitlines()
    assert [lines[0], lines[1][:11], lines[2][:3], *lines[3:]] == [
        "value 3.13",
        "Python 3.13",
        "14.",
        "backend.py",
        "made",
    ]
    assert "matches" in project.felloe("shell", "cp31*", project.folder, code=2).stderr


def test_doctor_names_what_is_missing(felloe, tmp_path):
    rows = {
        line.split("  ")[0]: line
        for line in felloe("doctor", env={"PATH": tmp_path}).stdout.splitlines()
    }
    assert "install micromamba" in rows["conda environment"]
    assert "install git" in rows["git sources"]
    assert "git version" in felloe("doctor").stdout
