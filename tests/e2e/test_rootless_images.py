"""Builds in images from a registry, as `nobody` and with no daemon."""

import io
import json
import os
import shutil
import signal
import subprocess
import tarfile
import tempfile
import uuid
from pathlib import Path

import pytest

from conftest import PROGRAM, Felloe
from projects import Project, listing
from rigs import run
from rigs.servers import wait_for

NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}
ENGINES = ["bubblewrap", pytest.param("apptainer", marks=pytest.mark.full)]

RPM = """
Name: base
Version: 1
Release: 1
Summary: A header
License: MIT
BuildArch: noarch
%description
%install
mkdir -p %{buildroot}/usr/include
echo '#define BASE 40' > %{buildroot}/usr/include/base.h
%files
%attr(640, root, mail) /usr/include/base.h
"""
MAKEFILE = """
install:
\tcc -shared -fPIC part.c -o libpart.so
\tinstall -o root -g mail libpart.so /usr/lib
"""


class AsNobody(Felloe):
    """Its PATH has a Podman and a Docker that do not work."""

    def __init__(self, top):
        super().__init__(top / "home/cache")
        self.top, self.program = top, top / "felloe"
        shutil.copy(PROGRAM, self.program)
        shutil.copy(shutil.which("micromamba"), top)
        for client in ("podman", "docker"):
            (top / client).write_text("#!/bin/sh\nexit 1\n")
            (top / client).chmod(0o755)
        self.folder("home")

    def folder(self, name):
        (self.top / name).mkdir()
        os.chown(self.top / name, NOBODY["user"], NOBODY["group"])
        return self.top / name

    def environment(self, env=None):
        own = {"HOME": self.top / "home", "PATH": f"{self.top}:/usr/bin:/bin"}
        unset = dict.fromkeys(["XDG_CACHE_HOME", "XDG_CONFIG_HOME", "TMPDIR"])
        return super().environment({**own, **unset, **(env or {})})

    def __call__(self, *arguments, **options):
        return super().__call__(*arguments, cwd=self.top, **NOBODY, **options)


@pytest.fixture(scope="module")
def nobody():
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        yield AsNobody(Path(name))


@pytest.fixture
def work(nobody):
    return nobody.folder(uuid.uuid4().hex)


@pytest.fixture
def demo(nobody, work):
    return Project(work / "a project's földer, too", work / "out", nobody)


def recipe(registry, settings, *tables, image=None):
    return (
        f'matrix = {{ platform = "manylinux_2_36", python = "{registry.python}" }}',
        "build.ccache = false",
        *tables,
        f'[environment]\nkind = "container"\nimage = "{image or registry.image}"',
        settings,
    )


def build(demo, *arguments, **options):
    return demo.build("-v", *arguments, python=None, **options).stderr


@pytest.mark.needs("rpm")
@pytest.mark.parametrize("engine", ENGINES)
def test_before_all_installs_as_root_and_is_kept(registry, demo, work, tmp_path, engine):
    (tmp_path / "base.spec").write_text(RPM)
    run("rpmbuild", "-bb", "--define", f"_topdir {tmp_path}", tmp_path / "base.spec")
    shutil.copy(tmp_path / "RPMS/noarch/base-1-1.noarch.rpm", demo.folder)
    demo.write("part/Makefile", MAKEFILE)
    demo.write("part/part.c", "#include <base.h>\nint part(void) { return BASE + 1; }")
    demo.write("headers/linked.h", "#define LINKED 0")
    code = '#include <linked/linked.h>\n#include "made.h"\nint part(void);\n'
    demo.code(code + "int answer(void) { return part() + MADE + LINKED; }")
    with (demo.folder / "pyproject.toml").open("a") as file:
        file.write(f"""
            [tool.cibuildwheel]
            build = "cp{registry.python.replace(".", "")}-manylinux_x86_64"
            manylinux-x86_64-image = "{registry.image}"
            environment = {{ LDFLAGS = "-lpart", AUDITWHEEL_PLAT = "manylinux_2_36_x86_64" }}
            before-all = [
              "dnf -y --releasever 1 install ./base-1-1.noarch.rpm",
              "make -C part install",
              "ln -s $PWD/headers /usr/include/linked",
              "echo '#define MADE 1' > src/made.h",
            ]
            test-command = "python -c 'import demo; print(\\"answer\\", demo.answer())'"
        """)
    # Where neither Podman nor Docker works, bubblewrap needs no naming.
    options = ["--set", "build.ccache=false"]
    options += [] if engine == "bubblewrap" else ["--set", f"environment.engine={engine}"]
    before = listing(demo.folder)

    log = build(demo, *options)
    assert log.count("install -o root -g mail") == 1 and "answer 42" in log
    assert any(name.startswith("demo.libs/libpart-") for name in demo.members())
    assert listing(demo.folder) == before
    assert not Path("/usr/lib/libpart.so").exists()
    record = json.loads((demo.out / f"records/{demo.wheel().name}.json").read_text())
    manifest = json.loads(registry.crane("manifest", registry.image))
    assert manifest["config"]["digest"] == "sha256:" + record["image"]

    # The commands did not read this file, and their link must lead to its new content.
    demo.write("headers/linked.h", "#define LINKED 100")
    log = build(demo, *options, "--offline")
    assert "install -o root" not in log and "answer 142" in log

    demo.write("part/part.c", "#include <base.h>\nint part(void) { return BASE + 2; }")
    log = build(demo, *options)
    assert log.count("install -o root -g mail") == 1 and "answer 143" in log


@pytest.mark.parametrize("engine", ENGINES)
def test_what_a_container_sees(registry, demo, nobody, engine):
    mounted = nobody.folder(uuid.uuid4().hex)
    (mounted / "file").write_text("outside\n")
    demo.recipe(
        *recipe(
            registry,
            f"""
            engine = "{engine}"
            mounts = ["{mounted}:/mounted:ro"]
            devices = ["/dev/full"]
            network = "none"
            pass = ["PASSED"]
            """,
            """
            build.before = [
              "if touch {recipe}/written || touch /mounted/written; then exit 1; fi",
              "test -c /dev/full && touch /usr/lib/left-by-the-build",
              "(id -u; cat /mounted/file; echo $FROM_IMAGE $PASSED $OTHER) > demo/seen.txt",
              "cat /proc/net/route > demo/routes.txt",
            ]
            test.command = "test ! -e /usr/lib/left-by-the-build"
            """,
        )
    )
    build(demo, env={"PASSED": "$(c),d", "OTHER": "e", "APPTAINERENV_OTHER": "e"})
    assert demo.members()["demo/seen.txt"].split() == b"0 outside a b $(c),d".split()
    assert not demo.members()["demo/routes.txt"].splitlines()[1:]


def check(demo, *arguments, **options):
    """Opens the build's environment, and gives what a command prints there, and the log."""
    done = demo.felloe("shell", "*", demo.folder, "-v", "-c", *arguments, **options)
    return done.stdout, done.stderr


@pytest.mark.full
def test_when_a_layer_is_made_again(registry, demo, nobody):
    mounted = nobody.folder(uuid.uuid4().hex)
    (mounted / "input").write_text("one\n")
    commands = "echo >> /mounted/runs; cat /mounted/input > /kept; echo $TOKEN $SHOWN >> /kept"
    settings = f"""
        mounts = ["{mounted}:/mounted"]
        pass = ["SHOWN"]
        secrets = ["TOKEN"]
        before-all = ["{commands}", "test $SHOWN != fail"]
    """
    demo.recipe(*recipe(registry, settings))

    def kept(shown="x", **env):
        (mounted / "runs").unlink(missing_ok=True)
        shown = check(demo, "cat /kept", env={"SHOWN": shown, **env})[0].split()
        return shown, (mounted / "runs").exists()

    assert kept() == (["one", "x"], True)
    assert kept() == (["one", "x"], False)
    assert kept("y") == (["one", "y"], True)
    (mounted / "input").write_text("two\n")
    assert kept("y") == (["two", "y"], True)
    for file in nobody.cache.glob("images/layer-*/upper/kept"):
        file.write_text("damaged")
    assert kept("y") == (["two", "y"], True)

    layers = set(nobody.cache.glob("images/layer-*"))
    assert "environment.before-all exited" in build(demo, env={"SHOWN": "fail"}, code=1)
    assert kept("z", TOKEN=uuid.uuid4().hex)[1]
    assert set(nobody.cache.glob("images/layer-*")) == layers


def layer(path, files):
    """A value is a file's text, or (type, target) for a link."""
    with tarfile.open(path, "w") as archive:
        for name, value in files.items():
            member, text = tarfile.TarInfo(name), ""
            if isinstance(value, tuple):
                member.type, member.linkname = value
            else:
                text, member.size = value, len(value)
            archive.addfile(member, io.BytesIO(text.encode()))
    return path


@pytest.mark.full
def test_layers_apply_in_order_and_a_tag_moves_on_refresh(registry, demo, tmp_path):
    first = {
        "opt/folder/old": "old",
        "opt/one": "linked",
        "opt/two": (tarfile.LNKTYPE, "opt/one"),
        "opt/link": (tarfile.SYMTYPE, "/opt/folder"),
        "dev/null": (tarfile.CHRTYPE, ""),
    }
    second = {"opt/folder/.wh..wh..opq": "", "opt/folder/new": "", "opt/.wh.one": ""}
    layers = [layer(tmp_path / "1.tar", first), layer(tmp_path / "2.tar", second)]
    image = registry.push("moving:1", *layers, base=registry.image)
    demo.recipe(*recipe(registry, f'mounts = ["{demo.folder}/src:/opt/link/src"]', image=image))
    look = "cd /opt; echo [flot]* folder/* folder/src/m*; cat two"
    assert (
        check(demo, look)[0] == "folder link two folder/new folder/src folder/src/module.c\nlinked"
    )

    registry.push("moving:1", layer(tmp_path / "3.tar", {"opt/two": "moved"}), base=image)
    assert check(demo, "cat /opt/two")[0] == "linked"
    build(demo, "--refresh")
    assert check(demo, "cat /opt/two")[0] == "moved"


@pytest.mark.full
def test_apt_installs_a_package(registry, demo, tmp_path):
    (tmp_path / "deb/DEBIAN").mkdir(parents=True)
    (tmp_path / "deb/DEBIAN/control").write_text(
        "Package: part\nVersion: 1\nArchitecture: all\nMaintainer: A <a@b.c>\nDescription: x\n"
    )
    (tmp_path / "deb/part").write_text("from apt")
    os.chown(tmp_path / "deb/part", 0, 8)
    run("dpkg-deb", "--build", tmp_path / "deb", demo.folder / "part.deb")
    commands = '["touch /var/lib/dpkg/status", "apt-get -y install ./part.deb"]'
    demo.recipe(*recipe(registry, f"before-all = {commands}"))
    assert check(demo, "cat /part")[0] == "from apt"


@pytest.mark.full
@pytest.mark.parametrize("engine", ["bubblewrap", "apptainer"])
def test_nothing_outlives_a_killed_run(registry, demo, nobody, engine):
    shared = nobody.folder(uuid.uuid4().hex)
    hold = "import fcntl, time; f = open('/shared/lock', 'w'); fcntl.flock(f, 2); open('/shared/began', 'w'); time.sleep(600)"
    demo.write("hold.py", hold)
    settings = f'engine = "{engine}"\nmounts = ["{shared}:/shared"]'
    demo.recipe(*recipe(registry, settings, "build.before = 'python hold.py'"))
    command = [nobody.program, *demo.arguments(python=None)]
    running = subprocess.Popen(
        command, env=nobody.environment(), cwd=shared, start_new_session=True, **NOBODY
    )
    wait_for(lambda: (shared / "began").exists() or running.poll() is not None, 600)
    assert running.poll() is None
    os.killpg(running.pid, signal.SIGKILL)
    running.wait()
    run("flock", "--wait", "120", shared / "lock", "true")


def test_what_bubblewrap_cannot_do_is_named(registry, demo):
    demo.recipe(*recipe(registry, "", image=f"{registry.host}/absent:1"))
    assert "bubblewrap does not have the image" in build(demo, code=1)
    assert "is not on this machine" in build(demo, "--offline", code=1)
    demo.write("Dockerfile", f"FROM {registry.image}\n")
    error = build(
        demo, "--set", "environment.image=", "--set", "environment.dockerfile=Dockerfile", code=1
    )
    assert "cannot build a Dockerfile" in error and "environment.before-all" in error
