"""Building on one machine and testing on another."""

import json
import shutil

import pytest

from conftest import Felloe
from projects import CP312, expects

NO_GPU = {"CUDA_VISIBLE_DEVICES": "", "ROCR_VISIBLE_DEVICES": ""}


@pytest.fixture
def gpu(tmp_path):
    """The variables of a machine whose driver reports a GPU."""
    program = tmp_path / "driver/nvidia-smi"
    program.parent.mkdir()
    program.write_text("#!/bin/sh\necho 'GPU 0: a stand-in'\n")
    program.chmod(0o755)
    return {
        "PATH": f"{program.parent}:/usr/bin:/bin:{shutil.which('micromamba').rpartition('/')[0]}"
    }


@pytest.fixture
def other(tmp_path, warm):
    """Another machine: it has none of the build's files, only the same installed tools."""
    cache = tmp_path / "other-cache"
    for area in ("prefixes", "downloads", "choices", "locks"):
        (warm.cache / area).mkdir(parents=True, exist_ok=True)
        cache.mkdir(exist_ok=True)
        (cache / area).symlink_to(warm.cache / area)
    return Felloe(cache)


def results(done):
    return [build["result"] for build in json.loads(done.stdout)["builds"]]


@pytest.mark.parametrize("kind", ["folder", "s3"])
def test_a_gpu_test_runs_elsewhere(project, other, gpu, tmp_path, request, kind):
    bucket = request.getfixturevalue("minio") if kind == "s3" else None
    env = (
        {"FELLOE_STORE": bucket.url, **bucket.env}
        if bucket
        else {"FELLOE_STORE": tmp_path / "store"}
    )
    project.write(
        "tests/check+1.py", "import demo, os\nassert demo.answer() == int(os.environ['WANTED'])"
    )
    project.write("beside.txt", "")
    project.recipe("""
        build.after = "echo 'int main(void) { return 0; }' | cc -x c - -o check"
        build.outputs = ["check"]
        [test]
        needs = "gpu"
        pass = ["WANTED"]
        command = "python {project}/tests/check+1.py && {extras}/check && ls {recipe}/beside.txt"
    """)
    project.commit()
    assert "run: nightly-7" in project.build("--run-id", "nightly-7", env={**env, **NO_GPU}).stderr
    built = project.wheel().read_bytes()
    shutil.rmtree(project.folder)

    def test(more, code=0):
        return results(
            other(
                "test", "--run", "nightly-7", "--json", env={**env, **more}, code=code, cwd=tmp_path
            )
        )

    def status(*arguments, code=0):
        return results(other("status", "nightly-7", "--json", *arguments, env=env, code=code))

    assert test(NO_GPU) == status() == ["pending"]
    assert test({**gpu, "WANTED": 1}, code=1) == status(code=1) == ["failed"]
    assert test({**gpu, "WANTED": 42}) == status("-o", tmp_path / "fetched") == ["passed"]
    assert test(NO_GPU) == ["passed"]
    (wheel,) = (tmp_path / "fetched").glob("*.whl")
    assert wheel.read_bytes() == built
    record = json.loads((tmp_path / f"fetched/records/{wheel.name}.json").read_text())
    assert record["scanned"] and [test["result"] for test in record["tests"]] == ["passed"]
    assert other("status", env=env).stdout == "nightly-7\n"
    if bucket:
        denied = other(
            "status", env={**env, "AWS_SECRET_ACCESS_KEY": "wrong-secret"}, code=1
        ).stderr
        assert "403" in denied and "wrong-secret" not in denied


def test_several_builds_add_to_a_run_that_stopped_early(project, other, tmp_path):
    store = ["--store", tmp_path / "store"]
    project.recipe(
        "matrix.value = [1, 2]\nbuild.env.CFLAGS = '-DANSWER={value}'", expects("{value}")
    )
    running = [
        project.start(*store, "--run-id", "r", "--until", "finish", "--only", f"*-{n}")
        for n in (1, 2)
    ]
    assert [each.wait() for each in running] == [0, 0]
    assert results(other("test", *store, "--run", "r", "--only", "*-2", "--json")) == ["passed"]
    assert results(other("status", *store, "r", "--json")) == ["pending", "passed"]


def test_damage_in_the_store_is_found(project, other, tmp_path):
    store = tmp_path / "store"
    project.build("--store", store, "--run-id", "r", "--until", "finish")
    blob = store / "blobs" / project.last_run()["builds"][0]["sha256"]
    blob.write_bytes(blob.read_bytes() + b"x")
    assert f"{blob.name} is damaged" in other("test", "--store", store, "--run", "r", code=1).stderr
    document = store / f"runs/r/builds/{CP312}.json"
    document.write_text(document.read_text().replace("3.12", "3.13"))
    assert "is damaged" in other("status", "--store", store, "r", code=1).stderr
    assert "has no run" in other("status", "--store", store, "absent", code=2).stderr


def test_loose_wheels(project, gpu, tmp_path):
    project.recipe(expects(42), "needs = 'gpu'")
    project.build(env=NO_GPU)
    wheel = project.wheel()
    assert results(project.felloe("test", wheel, "--json", cwd=project.folder, env=NO_GPU)) == [
        "pending"
    ]
    assert results(
        project.felloe("test", wheel, "--json", "--source", project.folder, env=gpu)
    ) == ["passed"]
    record = json.loads((project.out / f"records/pending/{wheel.name}.json").read_text())
    assert [test["result"] for test in record["tests"]] == ["passed"]

    (tmp_path / "empty").mkdir()
    alone = shutil.copy(wheel, tmp_path / "empty")
    assert "glibc 2.28" in project.felloe("test", alone, cwd=tmp_path / "empty").stdout
    project.felloe("test", alone, "--set", "test.command=false", cwd=tmp_path / "empty", code=1)
