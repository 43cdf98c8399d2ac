"""The release gate inside `felloe build`: symbols, signatures and reproducible bytes."""

import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from projects import use_backend
from rigs import conda_prefix, run


@pytest.mark.needs("gdb")
def test_gdb_reads_a_crash_in_a_bundled_library(project, tmp_path):
    project.write(
        "part.c", "int part(volatile int* nowhere) {\n  return *nowhere; /* the crash */\n}\n"
    )
    project.code("int part(volatile int*);\nint answer(void) { return part(0) + 1; }")
    project.recipe("""
        dependencies.command = "mkdir {prefix}/lib && cc -shared $CFLAGS part.c -o {prefix}/lib/libpart.so"
        build.env.LDFLAGS = "-lpart"
    """)
    project.build()
    assert ".debug_info" not in project.readelf("--sections")
    python = conda_prefix("python=3.12") / "bin/python"
    shutil.unpack_archive(project.wheel(), tmp_path / "site", "zip")
    shutil.rmtree(project.folder)
    env = {
        "DEBUGINFOD_URLS": (project.out / "symbols").as_uri(),
        "DEBUGINFOD_CACHE_PATH": tmp_path / "fetched",
    }
    gdb = ["gdb", "-batch", "-nx", "-iex", "set debuginfod enabled on", "-ex", "run", "-ex", "bt 2"]
    shown = run(
        *gdb, "--args", python, "-c", "import demo; demo.answer()", env=env, cwd=tmp_path / "site"
    )
    assert "part.c:2" in shown and "answer.c:2" in shown
    assert "/* the crash */" in shown


def test_each_variant_is_signed_with_its_record(project, tmp_path):
    run("openssl", "genpkey", "-algorithm", "ed25519", "-out", tmp_path / "key.pem")
    run("openssl", "pkey", "-in", tmp_path / "key.pem", "-pubout", "-out", tmp_path / "public.pem")
    project.recipe(
        f"matrix.value = [1, 2]\nbuild.env.CFLAGS = '-DANSWER={{value}}'\nsign.key = '{tmp_path}/key.pem'"
    )
    project.commit()
    project.build()
    for name in project.wheels():
        verified = project.felloe("verify", "--key", tmp_path / "public.pem", project.out / name)
        assert project.git("rev-parse", "HEAD")[:12] in verified.stdout + verified.stderr
        assert json.loads((project.out / f"records/{name}.json").read_text())["scanned"]


@pytest.mark.root
@pytest.mark.full
def test_another_user_in_another_folder_gets_the_same_bytes(project):
    variants = {}
    for backend in ("setuptools", "scikit-build-core", "meson-python"):
        use_backend(project, backend)
        project.code(
            '#include <cassert>\n#include <string>\nextern "C" int answer() { return std::string(__FILE__ __DATE__ __TIME__).find("x"); }',
            ".cpp",
        )
        project.recipe(
            "matrix.python = '3.12'\nenvironment.packages = ['yaml']\nbuild.env.LDFLAGS = '-Wl,--no-as-needed -lyaml'"
        )
        project.felloe("lock", project.folder)
        project.commit()
        project.build("--until", "finish")
        variants[project.git("rev-parse", "HEAD").strip()] = project.wheel().read_bytes()
        project.clear_output()

    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        shutil.copy(project.felloe.program, home / "felloe")
        run("git", "clone", "-q", project.folder, home / "clone")
        user = (
            {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.getuid() == 0 else {}
        )
        if user:
            run("chown", "-R", "nobody:nogroup", home)
        env = {
            "HOME": home,
            "FELLOE_CACHE_DIR": home / "a/deeper/cache",
            "TZ": "Asia/Tokyo",
            "PATH": f"{Path(shutil.which('micromamba')).parent}:/usr/bin:/bin",
        }
        options = {"env": env, "cwd": home / "clone", "umask": 0o077, **user}
        for commit, expected in variants.items():
            run("git", "checkout", "-q", commit, **options)
            run(home / "felloe", "build", "--until", "finish", "-o", home / commit, **options)
            (wheel,) = (home / commit).rglob("*.whl")
            first = home / wheel.name
            first.write_bytes(expected)
            assert wheel.read_bytes() == expected, project.felloe(
                "diff", first, wheel, code=None
            ).stdout
