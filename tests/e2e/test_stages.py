"""Several named tests of one wheel."""

import json

import pytest

from projects import CP312, expects

NO_GPU = {"CUDA_VISIBLE_DEVICES": "", "HIP_VISIBLE_DEVICES": ""}
GPU = {"SLURM_JOB_GPUS": "0"}  # stands in for one

STAGES = """
[test.stages.slow]
requires = ["six"]
command = "python -c 'import demo, six'"

[test.stages.gpu]
needs = "gpu"
pass = ["BROKEN"]
command = 'test -z "$BROKEN"'
"""


def results(project):
    (record,) = project.out.glob("records/**/*.whl.json")
    return {test["stage"]: test["result"] for test in json.loads(record.read_text())["tests"]}


def test_publishing_needs_every_stage(project, tmp_path):
    project.recipe(expects(42), STAGES)
    assert "stage gpu: its test needs a GPU" in project.build(env=NO_GPU).stderr
    assert results(project) == {"": "passed", "slow": "passed", "gpu": "pending"}
    publish = ["publish", project.out, "--index", tmp_path / "index"]
    assert "these test stages have not passed: gpu" in project.felloe(*publish, code=1).stderr

    test = ["test", project.wheel(), "--source", project.folder, "--stage"]
    assert "the stages are main, gpu, slow" in project.felloe(*test, "gup", code=2).stderr
    project.felloe(*test, "gpu", env={**GPU, "BROKEN": "1"}, code=1)
    assert "its test stage gpu failed" in project.felloe(*publish, code=1).stderr
    project.felloe(*test, "slow")
    project.felloe(*publish, code=1)
    project.felloe(*test, "gpu", env=GPU)
    project.felloe(*publish)


def test_a_stage_of_a_shared_run_is_tested_elsewhere(project, tmp_path):
    project.recipe(expects(42), STAGES)
    store = ["--store", tmp_path / "store"]
    project.build(*store, "--run-id", "one", env=NO_GPU)
    publish = ["publish", *store, "--run", "one", "--index", tmp_path / "index"]
    project.felloe(*publish, code=1)
    tested = project.felloe("test", *store, "--run", "one", "--json", env=GPU)
    ran = [job["name"] for job in json.loads(tested.stdout)["jobs"] if job["result"] == "ran"]
    assert ran == [f"test {CP312} gpu"]
    project.felloe(*publish)


def test_a_failed_stage_fails_the_build_and_runs_again_alone(project):
    project.recipe(expects(42), "[test.stages.lint]\ncommand = 'exit 3'")
    said = project.build(code=1).stderr
    assert f"test {CP312} lint: test.stages.lint.command" in said
    assert project.wheels() == []
    project.recipe(expects(42), "[test.stages.lint]\ncommand = 'true'")
    project.build()
    assert project.ran() == ["test"]


def test_a_later_stage_cannot_be_dropped_to_pass_a_wheel(project, tmp_path):
    project.recipe(expects(42), STAGES)
    project.build(env=NO_GPU)
    project.recipe(expects(42), STAGES.replace('test -z "$BROKEN"', "true"))
    said = project.felloe("test", project.wheel(), "--source", project.folder, env=GPU).stderr
    assert "was built with another test" in said
    assert results(project)["gpu"] == "pending"


@pytest.mark.full
def test_a_stage_gets_a_jdk_and_the_jar(project):
    project.write(
        "Answer.java",
        "public class Answer { public static void main(String[] all) { System.exit(0); } }",
    )
    project.recipe("""
        environment.packages = ["openjdk=21"]
        build.after = "javac Answer.java && jar cfe answer.jar Answer Answer.class"
        build.artifacts = ["answer.jar"]

        [test.stages.java]
        packages = ["openjdk=21"]
        command = ["java -version 2>&1 | grep 21", "java -jar {extras}/answer.jar"]
    """)
    project.felloe("lock", project.folder, "--python", "3.12")
    project.build()
    assert results(project) == {"": "passed", "java": "passed"}
