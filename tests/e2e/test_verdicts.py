"""A verdict belongs to one wheel's bytes and one test."""

import json

import pytest

HOST = 'environment.kind = "host"\nmatrix.platform = "manylinux_2_34"\nbuild.ccache = false'
NO_GPU = {"CUDA_VISIBLE_DEVICES": "", "ROCR_VISIBLE_DEVICES": ""}


def build(project, *arguments, **options):
    return project.build(*arguments, python=None, **options)


def publish(project, *arguments, code=0):
    arguments = arguments or [project.out]
    index = project.out.parent / "index"
    return project.felloe("publish", *arguments, "--index", index, "--dry-run", code=code)


def recorded_results(project):
    (record,) = (project.out / "records").rglob("*.whl.json")
    return [test["result"] for test in json.loads(record.read_text())["tests"]]


@pytest.fixture
def untested(project):
    """A wheel that was scanned and not tested. Its own test runs check.sh, and needs $WORKS."""
    project.write("check.sh", 'test "$WORKS" = yes')
    project.recipe(HOST, "test.command = 'sh {recipe}/check.sh'\ntest.pass = 'WORKS'")
    build(project, "--until", "scan")
    return project


def run_test(project, *arguments, works="yes", **options):
    options.setdefault("cwd", project.folder)
    return project.felloe("test", project.wheel(), *arguments, env={"WORKS": works}, **options)


def test_an_import_check_does_not_pass_a_wheel_and_the_hint_does(untested, tmp_path):
    (tmp_path / "empty").mkdir()
    host = ["--set", "environment.kind=host"]
    assert "--source" in run_test(untested, *host, cwd=tmp_path / "empty").stderr
    assert "has not been tested" in publish(untested, code=1).stderr
    run_test(untested, "--source", untested.folder, cwd=tmp_path / "empty")
    publish(untested)


def test_a_test_whose_script_has_changed_does_not_pass_a_wheel(untested):
    untested.write("check.sh", "true")
    assert "another test" in run_test(untested, works="no").stderr
    publish(untested, code=1)


def test_a_failure_outlasts_a_weaker_check_but_not_its_own_test(untested):
    run_test(untested, works="no", code=1)
    run_test(untested, "--set", "test.command=true")
    assert recorded_results(untested) == ["failed"]
    build(untested, "--until", "scan")
    assert recorded_results(untested) == ["failed"]
    run_test(untested)
    assert recorded_results(untested) == ["passed"]


def test_a_kept_pass_does_not_replace_a_later_failure(project, tmp_path):
    project.recipe(HOST, f"test.command = 'test ! -e {tmp_path}/broken'")
    build(project)
    (tmp_path / "broken").touch()
    run_test(project, code=1)
    build(project, code=1)
    assert project.jobs("test")[0]["reasons"] == ["its wheel has since failed a test"]


def test_a_wheel_leaves_the_output_folder_when_its_new_test_fails(project):
    project.recipe(HOST, "test.command = 'true'")
    build(project)
    project.recipe(HOST, "test.command = 'false'")
    build(project, code=1)
    assert project.wheels() == []


def test_a_wheel_waits_again_when_its_test_changes(project):
    project.recipe(HOST, "test.command = 'true'")
    build(project)
    project.recipe(HOST, "test = { command = 'false', needs = 'gpu' }")
    build(project, env=NO_GPU)
    assert [name.split("/")[0] for name in project.wheels()] == ["pending"]


def test_an_earlier_run_under_the_same_id_passes_nothing(project, tmp_path):
    store = ["--store", tmp_path / "store"]
    project.recipe(HOST, "test.command = 'true'")
    build(project, *store, "--run-id", "nightly", "--until", "scan")
    project.felloe("test", *store, "--run", "nightly")
    publish(project, *store, "--run", "nightly")
    project.recipe(HOST, "test.command = 'false'")
    build(project, *store, "--run-id", "nightly", "--until", "scan")
    publish(project, *store, "--run", "nightly", code=1)
    project.felloe("test", *store, "--run", "nightly", code=1)


def test_the_recipes_folder_travels_without_the_key_that_signs(project, tmp_path):
    store = ["--store", tmp_path / "store"]
    project.write("checks/one.sh", "true")
    key = project.write("signing.pem", "not for other machines")
    project.recipe(
        HOST,
        "authenticode.key = 'signing.pem'",
        "test.command = 'cd {recipe} && sh checks/*.sh && test ! -e signing.pem'",
    )
    build(project, *store, "--run-id", "r", "--until", "scan")
    project.felloe("test", *store, "--run", "r", cwd=tmp_path)
    assert key.read_bytes() not in [blob.read_bytes() for blob in (store[1] / "blobs").iterdir()]
