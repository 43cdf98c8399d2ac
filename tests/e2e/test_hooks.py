"""Hooks that were written for a container, in the conda environment."""

import json
import re
import shlex
import tarfile
import textwrap
import uuid

import pytest

from projects import CP312, PYPROJECT
from rigs.kernels import no_confinement, only_landlock, unprivileged

USES_YAML = "#include <yaml.h>\nint answer(void) { return *yaml_get_version_string() != 0; }"
USES_PART = "#include <part.h>\nint answer(void) { return part(); }"

# A script stops here unless the folder is the job's own, so a fault cannot harm this machine.
IS_OWN = 'test {0} -ef "$FELLOE_WORK/machine{0}"\n'

PART_MAKEFILE = """
install:
\tgcc -shared -fPIC part.c -o libpart.so
\tinstall -D libpart.so "$(DESTDIR)/usr/local/lib/libpart.so"
\tinstall -D part.h "$(DESTDIR)/usr/local/include/part.h"
\tinstall -D say-part "$(DESTDIR)/usr/local/bin/say-part"
"""


def configure(project, **options):
    options.setdefault("skip", "*-musllinux*")
    lines = [f"{name.replace('_', '-')} = {json.dumps(value)}" for name, value in options.items()]
    project.write("pyproject.toml", "\n".join([PYPROJECT, "[tool.cibuildwheel]", *lines, ""]))


def add_part(project):
    project.write("part/part.c", "int part(void) { return 5; }\n")
    project.write("part/part.h", "int part(void);\n")
    project.write("part/say-part", "#!/bin/sh\necho 5\n")
    project.write("part/Makefile", PART_MAKEFILE)
    project.code(USES_PART)


def bundled(project):
    names = [name for name in project.members() if name.startswith("demo.libs/")]
    return sorted(re.match(r"demo\.libs/(lib[a-z]+)", name)[1] for name in names)


def sbom_names(project):
    (text,) = [data for name, data in project.members().items() if "/sboms/" in name]
    return [component["name"] for component in json.loads(text)["components"]]


def hinted_setting(done):
    return shlex.split(re.search(r"--set ('[^']*')", done.stderr)[1])[0]


def test_a_package_reaches_the_build_its_lock_and_its_sbom(project):
    project.code(USES_YAML)
    configure(
        project,
        build="cp312-manylinux*",
        environment="LDFLAGS=-lyaml",
        before_all=textwrap.dedent("""
            mkdir made-once
            if command -v apk; then apk add yaml-dev; fi
            case $(command -v apt-get) in "$FELLOE_WORK"/*) ;; *) exit 9 ;; esac
            sudo dnf -y --setopt install_weak_deps=0 install gcc-c++ libyaml-devel || exit 8
            apt-get update && sudo -E DEBIAN_FRONTEND=noninteractive apt-get install -y libyaml-dev
            pkg-config --exists yaml-0.1
            """),
    )
    project.felloe("lock", project.folder)
    lock = project.folder / "felloe.lock"
    pins = json.loads(lock.read_text())
    (request,) = [request for request in pins["pins"] if request.endswith(": yaml")]
    project.build("--offline")
    assert bundled(project) == ["libyaml"] and "yaml" in sbom_names(project)
    project.build("--offline")
    assert project.ran() == []

    del pins["pins"][request]
    lock.write_text(json.dumps(pins))
    assert "run `felloe lock`" in project.build(code=1).stderr


@pytest.mark.full
def test_a_hook_for_musl_finds_only_alpines_package_manager(project):
    hook = "command -v apk && ! command -v apt-get && ! command -v yum"
    configure(project, build="cp312-musllinux*", skip="", before_all=hook)
    project.build("--until", "compile")
    assert "compile" in project.ran()


@pytest.mark.full
def test_a_cxx_package_under_a_lock_file(project):
    project.code("#include <geos_c.h>\nint answer(void) { return *GEOSversion() != 0; }")
    configure(
        project,
        build="cp312-manylinux*",
        environment="LDFLAGS=-lgeos_c",
        before_all="dnf install -y geos-devel",
    )
    project.felloe("lock", project.folder)
    project.build("--offline")
    assert "libgeos" in bundled(project) and project.results() == {CP312: "passed"}


def test_an_unknown_name_is_told_and_the_hint_works(project):
    project.code(USES_YAML)
    project.recipe("""
        build.before = "yum install -y our-yaml-devel || apk add yaml-dev"
        build.env.LDFLAGS = "-lyaml"
    """)
    done = project.build(code=1)
    assert "yum: no conda-forge package is known for our-yaml-devel" in done.stderr
    project.build("--set", hinted_setting(done).replace("CONDA_NAME", "yaml"))
    assert bundled(project) == ["libyaml"]


def test_what_the_dependencies_and_the_test_install(project):
    project.code(USES_YAML)
    project.recipe("""
        dependencies.command = "dnf install -y libyaml-devel && pkg-config --libs yaml-0.1 > {prefix}/flags"
        build.env.LDFLAGS = "-lyaml"
        test.before = "yum install -y m4"
        test.command = "case $(command -v m4) in */prefixes/packages-*) ;; *) exit 1 ;; esac"
    """)
    project.felloe("lock", project.folder, "--python", "3.12")
    project.build()
    assert bundled(project) == ["libyaml"] and project.results() == {CP312: "passed"}


def test_later_steps_find_what_a_hook_installed(project):
    add_part(project)
    note = f"/tmp/note-{uuid.uuid4().hex}"
    configure(
        project,
        environment="LDFLAGS='/usr/local/lib/libpart.so -L/usr/local/lib' TOKEN=not-to-be-kept-123",
        before_all=IS_OWN.format("/usr/local")
        + IS_OWN.format("/tmp")
        + "sudo make -C part install && ldconfig\n"
        + f"echo 5 > {note} && echo $TOKEN > {note}.secret",
        before_build=f"cp {note} demo/note.txt",
        test_command=f"test $(say-part) = $(cat {note}) && test ! -e {note}.secret"
        " && python -c 'import demo; assert demo.answer() == 5'",
    )
    project.write(
        "part/Makefile", PART_MAKEFILE.replace("-shared", "-shared -Wl,-soname,libpart.so")
    )
    project.build("--set", "environment.secrets=['TOKEN']", **unprivileged())
    assert bundled(project) == ["libpart"] and project.members()["demo/note.txt"] == b"5\n"


def test_with_only_landlock_make_install_still_works(project):
    add_part(project)
    configure(
        project,
        environment="LDFLAGS=-lpart",
        before_all='test "$DESTDIR" -ef "$FELLOE_WORK/machine"\nmake -C part install\n'
        'install -D part/part.h "$DESTDIR$PWD/own/part.h" && test -e own/part.h',
        test_command="test $(say-part) = 5",
    )
    project.build(**only_landlock())
    assert bundled(project) == ["libpart"]


@pytest.mark.parametrize("kernel", [dict, unprivileged, only_landlock])
def test_a_hook_cannot_write_outside_the_job(project, tmp_path, kernel):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "file").write_text("as it was")
    script = f"""
        import os, sys
        os.chdir({str(outside)!r})
        assert open("file").read() == "as it was"
        for change in [lambda: os.remove("file"), lambda: os.mkdir("new"),
                       lambda: os.rename("file", "moved"), lambda: open("file", "a")]:
            try:
                change()
                sys.exit("it was allowed")
            except OSError:
                pass
        open("file", "w")
    """
    project.write("hook.py", script)
    configure(project, before_build="python hook.py")
    error = project.build(code=1, **kernel()).stderr
    assert "build.before exited with code 1: it may not change this machine" in error
    assert {path.name: path.read_text() for path in outside.iterdir()} == {"file": "as it was"}


@pytest.mark.own_cache
def test_a_recipe_that_asks_for_confinement_never_runs_without(project):
    project.recipe("environment = { kind = 'host', confine = true }\nbuild.ccache = false")
    error = project.build(python=None, code=1, **no_confinement()).stderr
    assert "neither a mount namespace nor Landlock" in error


def test_a_repair_command_of_the_projects_own(project):
    add_part(project)
    project.write("part/extra.c", "int extra(void) { return 0; }\n")
    project.write(
        "stamp.py",
        """
        import base64, hashlib, pathlib, sys, zipfile
        (wheel,) = pathlib.Path(sys.argv[1]).glob("*manylinux*.whl")
        with zipfile.ZipFile(wheel) as archive:
            files = {name: archive.read(name) for name in archive.namelist()}
        stamp = " ".join(name for name in files if ".libs/lib" in name).encode()
        digest = base64.urlsafe_b64encode(hashlib.sha256(stamp).digest()).rstrip(b"=")
        files["demo/stamp.txt"] = stamp
        files["demo-1.0.dist-info/RECORD"] += b"demo/stamp.txt,sha256=%s,%d\\n" % (digest, len(stamp))
        with zipfile.ZipFile(wheel, "w") as archive:
            for name, data in files.items():
                archive.writestr(name, data)
        """,
    )
    configure(
        project,
        environment="LDFLAGS='-Wl,--no-as-needed -lpart -lyaml -lcrypto -L. -lextra'",
        before_all=IS_OWN.format("/usr/local")
        + "yum install -y libyaml-devel openssl-devel\nmake -C part install\n"
        + "gcc -shared part/extra.c -o libextra.so",
        repair_wheel_command=[
            "python -m auditwheel show {wheel}",
            "auditwheel -v repair --exclude libextra.so -w {dest_dir} {wheel}",
            "python stamp.py {dest_dir}",
        ],
    )
    project.build("--until", "scan")
    assert bundled(project) == ["libcrypto", "libfelloe", "libpart", "libyaml"]
    assert {"openssl", "yaml"} <= set(sbom_names(project))
    assert not any(bytes(project.felloe.cache) in data for data in project.members().values())
    assert b"demo.libs/libyaml" in project.members()["demo/stamp.txt"]
    done = project.build(env={"CIBW_REPAIR_WHEEL_COMMAND": "true"}, code=1)
    assert "repair.command left no wheel" in done.stderr


def test_a_python_that_only_an_image_has_is_named_and_the_hint_works(project):
    configure(project, before_build="python3.99 --version")
    done = project.build(code=1)
    assert "it runs python3.99, which is not on the job's PATH" in done.stderr
    project.build("--set", hinted_setting(done))
    assert project.results() == {CP312: "passed"}


def test_a_script_that_the_sdist_lacks_is_named_and_the_hint_works(project, tmp_path):
    configure(project, before_all="bash -c 'cd \"$PWD\"; sh .ci/prepare.sh'")
    project.write("PKG-INFO", "Metadata-Version: 2.1\nName: demo\nVersion: 1.0\n")
    sdist = tmp_path / "demo-1.0.tar.gz"
    with tarfile.open(sdist, "w:gz") as archive:
        archive.add(project.folder, "demo-1.0")
    project.folder = sdist
    done = project.build(code=1)
    assert "it runs .ci/prepare.sh, which the sdist leaves out" in done.stderr
    project.build("--set", hinted_setting(done))
    assert project.results() == {CP312: "passed"}
