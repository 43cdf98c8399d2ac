"""The job graph on a real Slurm cluster of two nodes."""

import json
import os
import signal
import subprocess
import sys

import pytest

from projects import expects
from rigs import conda_prefix, run
from rigs.servers import start_cluster, wait_for

SLURM = ("--executor", "slurm")


def waiting(tmp_path):
    return (
        f"build.before = 'touch {tmp_path}/began; until [ -e {tmp_path}/go ]; do sleep 0.1; done'"
    )


def test_builds_run_on_cpu_and_tests_on_gpu(project, slurm, tmp_path):
    project.recipe(
        f"""
        slurm = {{ partition = "cpu", cores = 2, memory = "1G", test-partition = "gpu" }}
        environment.pass = ["SLURM_JOB_PARTITION", "SLURM_MEM_PER_NODE"]
        build.timeout = "10m"
        build.before = "echo $SLURM_JOB_PARTITION {{jobs}} $SLURM_MEM_PER_NODE > demo/where.txt"
        test.before = "echo $SLURM_JOB_PARTITION $CUDA_VISIBLE_DEVICES > {tmp_path}/tested"
    """,
        "test.needs = 'gpu'\ntest.command = 'python -c \"import demo\"'",
    )
    assert "done    compile" in project.build(*SLURM, env=slurm.env).stderr
    assert list(project.results().values()) == ["passed"]
    assert project.members()["demo/where.txt"] == b"cpu 2 1024\n"
    assert (tmp_path / "tested").read_text() == "gpu 0\n"
    assert "12:00" in slurm("squeue", "--states=all", "--format=%l")
    project.build(*SLURM, env=slurm.env)
    assert project.ran() == []


def test_a_failed_parent_leaves_nothing_queued(project, slurm):
    project.code("#error the cause")
    assert "#error the cause" in project.build(*SLURM, env=slurm.env, code=1).stderr
    wait_for(lambda: not slurm.queue(), 20)
    assert (
        "Slurm refuses"
        in project.build(*SLURM, "--set", "slurm.partition=absent", env=slurm.env, code=1).stderr
    )
    assert (
        "PartitionTimeLimit"
        in project.build(*SLURM, "--set", "slurm.partition=short", env=slurm.env, code=1).stderr
    )
    wait_for(lambda: not slurm.queue(), 20)


def test_ctrl_c_cancels(project, slurm, tmp_path):
    project.recipe(waiting(tmp_path))
    running = project.start(*SLURM, env=slurm.env)
    wait_for((tmp_path / "began").exists)
    os.killpg(running.pid, signal.SIGINT)
    assert running.wait() == 130
    wait_for(lambda: not slurm.queue(), 30)
    assert project.wheels() == []


def test_a_killed_submitter_and_a_lost_node_cost_only_unfinished_jobs(project, slurm, tmp_path):
    project.recipe(
        waiting(tmp_path),
        f"dependencies.command = 'touch {{prefix}}/made; echo >> {tmp_path}/count'",
        "slurm.args = ['--no-requeue']",
    )
    running = project.start(*SLURM, "--run-id", tmp_path.name, env=slurm.env)
    wait_for((tmp_path / "began").exists)
    os.killpg(running.pid, signal.SIGKILL)
    assert "running" in project.felloe("status", tmp_path.name, env=slurm.env).stdout
    slurm("scontrol", "update", "nodename=cpu1", "state=down", "reason=lost")
    # This fails where the node has already come back by itself.
    slurm("sh", "-c", "scontrol update nodename=cpu1 state=resume || true")
    assert (
        "NODE_FAIL"
        in project.felloe("status", tmp_path.name, "--wait", env=slurm.env, code=1).stderr
    )
    (tmp_path / "go").touch()
    project.build(*SLURM, env=slurm.env)
    assert project.ran() == ["compile", "finish", "scan", "test"]
    assert (tmp_path / "count").read_text() == "\n"


def test_a_detached_run_keeps_to_the_queue_limit(project, slurm, tmp_path):
    store = ["--store", tmp_path / "store"]
    project.recipe("slurm.max-jobs = 3", expects(42))
    project.build(
        *SLURM, "--detach", *store, "--run-id", "detached", python="3.12,3.13", env=slurm.env
    )
    assert slurm.queue()
    lengths = []
    wait_for(lambda: lengths.append(len(slurm.queue())) or lengths[-1] == 0)
    assert max(lengths) <= 3
    # With no submitter, the jobs themselves have kept the store up to date.
    shared = project.felloe(
        "status", *store, "detached", "--json", env={"FELLOE_CACHE_DIR": tmp_path / "c"}
    )
    assert [build["result"] for build in json.loads(shared.stdout)["builds"]] == ["passed"] * 2
    project.felloe("status", "detached", env=slurm.env)
    assert len(project.wheels()) == 2


@pytest.mark.alone  # `felloe status` with no id shows the last run of the shared cache.
def test_detaching_waits_for_room_in_the_queue(project, slurm):
    others = [slurm("sbatch", "--parsable", "--hold", "--wrap=true").strip() for _ in range(2)]
    project.recipe("slurm.max-jobs = 2")
    running = project.start(*SLURM, "--detach", env=slurm.env)
    try:
        with pytest.raises(subprocess.TimeoutExpired):
            running.wait(3)
    finally:
        slurm("scancel", *others)
    assert running.wait() == 0, running.stdout.read()
    project.felloe("status", "--wait", env=slurm.env)
    assert len(project.wheels()) == 1


def test_from_source_to_pip_install_unless_the_gpu_test_fails(project, slurm, tmp_path):
    shared = ["--store", tmp_path / "store"]
    index = tmp_path / "index"
    for run_id, wanted, code in (("bad", 41, 1), ("good", 42, 0)):
        project.recipe(
            f"slurm.test-partition = 'gpu'\npublish.index = '{index}'",
            expects(wanted),
            "needs = 'gpu'",
        )
        project.build(*SLURM, *shared, "--run-id", run_id, env=slurm.env, code=code)
        project.felloe("publish", *shared, "--run", run_id, code=code)
        assert index.exists() == (code == 0)
    wanted = ["--python-version", "3.12", "--only-binary", ":all:", "--target", tmp_path / "site"]
    run(
        sys.executable,
        "-m",
        "pip",
        "--isolated",
        "install",
        "--index-url",
        (index / "cpu").as_uri(),
        *wanted,
        "demo",
    )
    python = conda_prefix("python=3.12") / "bin/python"
    assert run(python, "-c", "import demo; print(demo.answer())", cwd=tmp_path / "site") == "42\n"


@pytest.mark.needs("slurm")
@pytest.mark.full
def test_a_site_that_refuses_more_jobs_gets_them_later(project):
    with start_cluster("MaxJobCount=3\nMinJobAge=2\n") as cluster:
        project.build(*SLURM, env=cluster.env)
    assert list(project.results().values()) == ["passed"]
