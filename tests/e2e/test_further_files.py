"""What a build releases beside its wheel: further wheels and artifacts. And no repair at all."""

import json
import shutil
import zipfile

import pytest

import archives
from projects import expects
from rigs import conda_prefix, run

NO_GPU = {"CUDA_VISIBLE_DEVICES": "", "HIP_VISIBLE_DEVICES": ""}
GPU = {"SLURM_JOB_GPUS": "0"}  # stands in for one
VARIANT = "manylinux_2_28_x86_64"

# The library goes into a wheel of its own, which the module's wheel requires.
SPLIT = """
import os, subprocess, sys, zipfile
import backend
from archives import make_wheel
from pathlib import Path

subprocess.check_call("cc -shared -fPIC $CFLAGS part.c -o libpart.so", shell=True)
files = {"demo_core/__init__.py": "", "demo_core/libpart.so": Path("libpart.so").read_bytes()}
output = Path(sys.argv[1])
make_wheel(output, files, name="demo_core", tag="py3-none-linux_x86_64")

os.environ["LDFLAGS"] = f"-L{os.getcwd()} -lpart"
made = backend.build_wheel(".")
with zipfile.ZipFile(made) as wheel:
    files = {name: wheel.read(name) for name in wheel.namelist() if ".dist-info" not in name}
tag = made.removesuffix(".whl").split("-", 2)[2]
make_wheel(output, files, tag=tag, metadata="Requires-Dist: demo-core==1.0\\n")
"""


@pytest.fixture
def split(project):
    shutil.copy(archives.__file__, project.folder)
    project.write("split.py", SPLIT)
    project.write("part.c", "int part(void) { return 42; }")
    project.code("int part(void);\nint answer(void) { return part(); }")
    return "build.command = 'python split.py {output}'\n"


def test_wheels_of_one_build_are_finished_tested_and_published_together(project, split, tmp_path):
    project.recipe(split, expects(42))
    assert "build.more-wheels" in project.build(code=1).stderr

    project.recipe(split, "build.more-wheels = 'demo-core'\nwheel.nightly = 20260101", expects(42))
    assert "with 1 further wheel" in project.build(python="3.12,3.13").stderr
    names = project.wheels()
    assert [name.split("-")[:3] for name in names] == [
        ["demo", "1.0.dev20260101", "cp312"],
        ["demo", "1.0.dev20260101", "cp313"],
        ["demo_core", "1.0.dev20260101", "py3"],
    ]
    assert all(VARIANT in name for name in names)
    with zipfile.ZipFile(project.out / names[0]) as wheel:
        assert not any("libpart" in member for member in wheel.namelist())
        metadata = wheel.read("demo-1.0.dev20260101.dist-info/METADATA").decode()
    assert "Requires-Dist: demo-core==1.0.dev20260101" in metadata

    project.felloe("publish", project.out, "--index", tmp_path / "index")
    python = conda_prefix("python=3.12") / "bin/python"
    index = ["--index-url", (tmp_path / "index/cpu").as_uri(), "--target", tmp_path / "site"]
    run(python, "-m", "pip", "--isolated", "install", "--pre", *index, "demo")
    assert run(python, "-c", "import demo; print(demo.answer())", cwd=tmp_path / "site") == "42\n"


def test_a_further_wheel_waits_with_the_main_one(project, split):
    project.recipe(split, "build.more-wheels = 'demo-core'", expects(42), "needs = 'gpu'")
    project.build(env=NO_GPU)
    main, core = project.wheels()
    assert core.startswith("pending/")
    project.felloe("test", project.out / main, "--source", project.folder, env=GPU)
    project.build(env=GPU)
    assert [name.partition("-")[0] for name in project.wheels()] == ["demo", "demo_core"]


def test_a_missing_further_wheel_is_named(project):
    project.recipe("build.more-wheels = 'demo-core'")
    assert "made no wheel of demo-core, only demo-1.0-" in project.build(code=1).stderr


ARCHIVES = """
build.after = ["tar -czf libdemo.tgz core.so", "python -m zipfile -c demo.jar core.so notes.txt"]
build.artifacts = ["*.tgz", "*.jar"]
"""


def test_artifacts_are_tested_signed_and_published(project, tmp_path):
    run("openssl", "genpkey", "-algorithm", "ed25519", "-out", tmp_path / "key.pem")
    run("openssl", "pkey", "-in", tmp_path / "key.pem", "-pubout", "-out", tmp_path / "key.pub")
    project.write("notes.txt", "notes")
    project.recipe(
        ARCHIVES,
        f"sign.key = '{tmp_path}/key.pem'",
        "test.command = 'tar -tf {extras}/libdemo.tgz'",
    )
    store = ["--store", tmp_path / "store"]
    assert "with 2 artifacts" in project.build(*store, "--run-id", "one").stderr
    jar = project.out / f"artifacts/{VARIANT}/demo.jar"
    project.felloe("verify", "--key", tmp_path / "key.pub", jar)

    project.felloe("publish", *store, "--run", "one", "--index", tmp_path / "index")
    published = tmp_path / f"index/artifacts/demo/1.0/{VARIANT}/demo.jar"
    assert published.read_bytes() == jar.read_bytes()
    wheels = tmp_path.glob("index/cpu/demo/*.whl")
    project.felloe("verify", "--key", tmp_path / "key.pub", published, *wheels)

    jar.write_bytes(b"another")
    said = project.felloe("publish", project.out, "--artifacts", tmp_path / "more", code=1).stderr
    assert "demo.jar is not the file that the run built" in said


def test_artifacts_are_scanned_inside(project, tmp_path):
    run("openssl", "genpkey", "-algorithm", "ed25519", "-out", project.folder / "notes.txt")
    project.recipe(ARCHIVES)
    assert "artifacts/demo.jar/notes.txt" in project.build(code=1).stderr

    project.write("notes.txt", "notes")
    project.write("stack.c", "int stack;")
    project.recipe("""
        build.after = "cc -shared -Wl,-z,execstack stack.c -o libstack.so && tar -czf c.tgz libstack.so"
        build.artifacts = "c.tgz"
    """)
    project.build(code=1)
    (build,) = project.last_run()["builds"]
    blocking = [(one["rule"], one["path"]) for one in build["findings"] if one["blocking"]]
    assert blocking == [("BA3002", "artifacts/c.tgz/libstack.so")]


def test_artifacts_that_differ_by_python_are_refused_and_the_hint_works(project):
    after = "build.after = 'python -V > tool.txt'"
    project.recipe(after, "build.artifacts = 'tool.txt'")
    said = project.build(python="3.12,3.13", code=1).stderr
    assert "also made tool.txt, with other content" in said and "in a [[when]]" in said
    project.recipe(after, "[[when]]\nmatch.python = '3.12'\nbuild.artifacts = 'tool.txt'")
    project.build(python="3.12,3.13")


def test_without_the_repair_the_wheel_keeps_its_tag_and_still_has_to_load(project):
    project.recipe("repair.enabled = false", expects(42))
    project.build()
    assert project.wheel().name == "demo-1.0-cp312-cp312-linux_x86_64.whl"
    assert list(project.out.glob("symbols/buildid/*/debuginfo"))

    project.write("part.c", "int part(void) { return 42; }")
    project.code("int part(void);\nint answer(void) { return part(); }")
    linked = (
        "build.before = 'cc -shared -fPIC part.c -o libpart.so'\nbuild.env.LDFLAGS = '-L. -lpart'"
    )
    project.recipe("repair.enabled = false", linked)
    assert "libpart.so" in project.build(code=1).stderr

    claim = (
        "build.after = 'python -m wheel tags --remove --platform-tag manylinux_2_28_x86_64 {wheel}'"
    )
    project.recipe("repair.enabled = false\nbuild.requires = 'wheel'", linked, claim)
    assert "must keep the promise of its tag" in project.build(code=1).stderr
    project.code("int answer(void) { return 42; }")
    project.recipe("repair.enabled = false\nbuild.requires = 'wheel'", claim)
    project.clear_output()
    project.build()
    assert project.wheel().name.endswith("-manylinux_2_28_x86_64.whl")
    assert json.loads(next(project.out.glob("records/*.whl.json")).read_text())["bundled"] == []
