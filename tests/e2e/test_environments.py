"""The host, modules and container environments."""

import json
import os
import signal
import uuid

import pytest

from projects import expects, listing
from rigs import run
from rigs.servers import wait_for
from tiers import first_is_quick

HOST = 'environment.kind = "host"\nmatrix.platform = "manylinux_2_34"\n'
USES_PART = "int part(void);\nint answer(void) { return part(); }"


def make_library(folder, value):
    folder.mkdir(exist_ok=True)
    run(
        "gcc",
        "-shared",
        "-fPIC",
        "-xc",
        "-",
        "-o",
        folder / "libpart.so",
        input=f"int part(void) {{ return {value}; }}",
    )


def test_the_host_builds_with_its_own_tools(project, tmp_path):
    make_library(tmp_path / "lib", 5)
    project.code(USES_PART)
    project.recipe(
        HOST,
        f"""
        environment.setup = "export LDFLAGS=-lpart LIBRARY_PATH={tmp_path}/lib LD_LIBRARY_PATH={tmp_path}/lib"
        test.before = 'test -z "$LD_LIBRARY_PATH"'
        test.command = "python -c 'import demo; assert demo.answer() == 5'"
    """,
    )
    done = project.build(python=None)
    assert "which is newer than manylinux_2_34_x86_64 promises" in done.stderr
    assert run("gcc", "-dumpfullversion").strip() in project.readelf("-p.comment")
    assert any(name.startswith("demo.libs/libpart-") for name in project.members())
    project.build(python=None)
    assert project.ran() == []
    make_library(tmp_path / "lib", 6)
    assert "AssertionError" in project.build(python=None, code=1).stderr


def test_a_changed_host_compiler_is_noticed(project, tmp_path):
    compiler = tmp_path / "my-gcc"
    project.recipe(HOST, expects("'$WANTED'"), "pass = ['WANTED']")
    for value in (1, 22):
        compiler.write_text(f'#!/bin/sh\nexec /usr/bin/gcc -DANSWER={value} "$@"\n')
        compiler.chmod(0o755)
        project.build(python=None, env={"CC": compiler, "WANTED": value})
        assert "compile" in project.ran()


def test_a_host_binary_that_is_too_new_is_refused(project):
    project.code("#include <stdlib.h>\nint answer(void) { return arc4random(); }")
    project.recipe(HOST)
    assert "arc4random" in project.build(python=None, code=1).stderr


def test_a_host_wheel_can_be_tested_on_the_oldest_runtime(project):
    project.recipe('environment = { kind = "host", python = "conda" }\ntest.runtime = "oldest"')
    project.build()
    assert project.last_run()["builds"][0]["runtime"]["glibc"] == "2.28"


def test_modules(project, lmod, tmp_path):
    lmod.add("Python/3", programs=["/usr/bin/python3"])
    for version in (1, 2):
        lmod.add_library(f"part/{version}", "part", f"int part(void) {{ return {version}; }}")
    project.code(USES_PART)
    project.recipe(
        f"""
        matrix.release = [1, 2]
        build.env.LDFLAGS = "-lpart"
        [environment]
        kind = "modules"
        modules = ["Python/3", "part/{{release}}"]
        scratch = "{tmp_path}/scratch"
    """,
        expects("{release}"),
    )
    project.build(python=None, env=lmod.env)
    assert os.listdir(tmp_path / "scratch") == []
    project.clear_output()
    project.build("--only", "*-2", python=None, env=lmod.env)
    assert project.ran() == []
    assert project.wheel().name.endswith("-linux_x86_64.whl")
    assert f"[{lmod.software}/part/2/lib]" in project.readelf("--dynamic")
    assert not any(".libs/" in name for name in project.members())

    project.build("--only", "*-2", "--keep", "--rebuild", python=None, env=lmod.env)
    assert list((tmp_path / "scratch").glob("*/source/core.so"))
    error = project.build(
        "--set", "environment.modules=absent/1", python=None, env=lmod.env, code=1
    )
    assert "absent/1" in error.stderr


def container_recipe(engine, settings, *tables):
    matrix = f'matrix = {{ platform = "manylinux_2_36", python = "{engine.python}" }}'
    return (
        matrix,
        *tables,
        f'[environment]\nkind = "container"\nengine = "{engine.client}"',
        settings,
    )


@pytest.mark.needs("podman")
@pytest.mark.parametrize("client", first_is_quick(["containers", "docker"]))
def test_a_container_from_a_dockerfile(project, request, tmp_path, client):
    engine = request.getfixturevalue(client)
    (tmp_path / "mounted").mkdir()
    (tmp_path / "mounted/file").write_text("from outside\n")
    project.write("docker/part.c", f"/* {uuid.uuid4()} */ int part(void) {{ return VALUE; }}")
    project.write(
        "docker/Dockerfile",
        f"""
        FROM {engine.image}
        ARG VALUE
        COPY part.c /
        RUN gcc -shared -fPIC -DVALUE=$VALUE /part.c -o /usr/lib/libpart.so
    """,
    )
    project.code(USES_PART)
    project.recipe(
        *container_recipe(
            engine,
            f"""
        dockerfile = "docker/Dockerfile"
        build-args.VALUE = 3
        mounts = ["{tmp_path}/mounted:/mounted:ro"]
        shm-size = "96m"
        engine-args = ["--hostname=builder"]
        pass = ["PASSED"]
    """,
            """
        [build]
        env.LDFLAGS = "-lpart"
        before = [
          "! touch {recipe}/written",
          "(cat /mounted/file /proc/sys/kernel/hostname; echo $PASSED; df -k --output=size /dev/shm | tail -1) > demo/seen.txt",
        ]
    """,
            expects("'$PASSED'"),
        )
    )
    before, containers = listing(project.folder), engine.all_containers()
    project.build(python=None, env={**engine.env, "PASSED": "3"})
    assert project.members()["demo/seen.txt"].split() == b"from outside builder 3 98304".split()
    assert any(name.startswith("demo.libs/libpart-") for name in project.members())
    assert listing(project.folder) == before
    assert json.loads((project.out / f"records/{project.wheel().name}.json").read_text())["image"]
    assert project.wheel().stat().st_uid == os.getuid()

    def built_image(*arguments, **options):
        done = project.build(
            "-v", *arguments, python=None, env={**engine.env, "PASSED": "3"}, **options
        )
        return "building the image" in done.stderr

    assert not built_image() and project.ran() == []
    assert built_image("--set", "environment.build-args.VALUE=4", code=1)
    assert (
        project.results().popitem()[1] == "failed" and project.jobs("test")[0]["result"] == "failed"
    )
    assert engine.all_containers() <= containers


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_no_container_outlives_the_run(project, containers, tmp_path, how):
    (tmp_path / "shared").mkdir()
    settings = f'image = "{containers.image}"\nmounts = ["{tmp_path}/shared:/shared"]'
    project.recipe(
        *container_recipe(containers, settings, "build.before = 'touch /shared/began; sleep 600'")
    )
    before = containers.all_containers()
    running = project.start(python=None, env=containers.env)
    wait_for(lambda: (tmp_path / "shared/began").exists() or running.poll() is not None)
    ours = containers.all_containers() - before
    assert ours
    os.killpg(running.pid, how)
    running.wait()
    wait_for(lambda: not ours & containers.all_containers(), 0 if how == signal.SIGINT else 60)


@pytest.mark.full
def test_an_alias_in_place_and_without_a_network(project, containers):
    name = "localhost/mirror/pypa/manylinux_2_34_x86_64"
    containers("tag", containers.image, name)
    settings = 'image = "manylinux_2_34"\nin-place = true\nnetwork = "none"\ndevices = "/dev/zero:/dev/other"'
    project.recipe(
        *container_recipe(
            containers,
            settings,
            """
        build.requires = ["six"]
        build.before = "python -c 'import six'; test -c /dev/other; ls /sys/class/net > demo/net.txt"
        test.requires = ["iniconfig"]
    """,
        )
    )
    project.build(python="3.12", env=containers.env)  # the image has no such Python
    assert (project.folder / "core.so").exists()
    assert project.members()["demo/net.txt"] == b"lo\n"
    shown = project.felloe(
        "shell",
        "*",
        project.folder,
        "-c",
        "ls /usr/bin | grep -c podman",
        env=containers.env,
        code=1,
    )
    assert shown.stdout.strip() == "0"
