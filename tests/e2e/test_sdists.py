"""Sdists: made, built from, scanned and published. And releases by tag."""

import json
import os
import sys
import tarfile

import pytest

from projects import BACKENDS, expects, use_backend
from rigs import run
from rigs.indexes import pypiserver
from tiers import first_is_quick


@pytest.fixture
def packaged(project):
    use_backend(project, "setuptools")
    project.recipe("build.sdist = true", expects(42))
    return project


@pytest.mark.parametrize("backend", first_is_quick(BACKENDS))
def test_an_sdist_is_reproducible(project, backend):
    use_backend(project, backend)
    project.commit()
    project.build("--sdist", python="3.12,3.13")
    assert len(project.jobs("sdist")) == 1
    first = (project.out / "demo-1.0.tar.gz").read_bytes()
    with tarfile.open(project.out / "demo-1.0.tar.gz") as sdist:
        assert "demo-1.0/src/module.c" in sdist.getnames()
        assert {(member.uid, member.uname) for member in sdist} == {(0, "")}

    project.clear_output()
    for file in project.folder.glob("src/*"):
        os.utime(file, (1e9, 1e9))
    project.build("--sdist", "--rebuild", python="3.13", env={"TZ": "Asia/Tokyo"}, umask=0o077)
    assert (project.out / "demo-1.0.tar.gz").read_bytes() == first


def test_an_incomplete_sdist_fails_and_the_hint_mends_it(packaged):
    packaged.write("src/value.h", "#define VALUE 42\n")
    packaged.code('#include "value.h"\nextern "C" int answer() { return VALUE; }', ".cpp")
    said = packaged.build(code=1).stderr
    assert "built from the sdist, which lacks src/value.h" in said
    packaged.build("--set", "build.sdist=false")
    packaged.write("MANIFEST.in", "include src/*.h\n")
    packaged.build()


def test_an_sdist_in_the_source_is_not_taken_for_source(packaged):
    packaged.out = packaged.folder / "wheelhouse"
    packaged.build()
    packaged.build()
    assert packaged.ran() == []


def test_an_sdist_is_scanned(packaged):
    run("openssl", "genpkey", "-algorithm", "ed25519", "-out", packaged.folder / "deploy.pem")
    packaged.write("MANIFEST.in", "include *.pem\n")
    assert "sdist/deploy.pem" in packaged.build(code=1).stderr
    assert not list(packaged.out.glob("*.tar.gz"))
    packaged.build("--set", "scan.exclude=[{path='sdist/*.pem', reason='for the test'}]")


def test_a_nightly_does_not_release_the_sdist_of_the_coming_version(packaged):
    said = packaged.build("--set", "wheel.nightly=true").stderr
    assert "demo-1.0.tar.gz is not released" in said
    assert not list(packaged.out.glob("*.tar.gz"))


@pytest.mark.needs("twine")
def test_a_tag_releases_the_sdist_and_the_wheels(packaged, tmp_path):
    run("openssl", "genpkey", "-algorithm", "ed25519", "-out", tmp_path / "key.pem")
    env = {"TWINE_USERNAME": "any", "TWINE_PASSWORD": "anything"}
    with pypiserver(tmp_path / "served") as url:
        packaged.recipe(f"""
            build.sdist = true
            publish = {{ tags = "v*", repository = "{url}", index = "{tmp_path}/index" }}
            [[when]]
            match.tag = "v*"
            sign.key = "{tmp_path}/key.pem"
        """)

        def refusal():
            packaged.build()
            return packaged.felloe("publish", packaged.out, env=env, code=1).stderr

        packaged.commit()
        assert "built from no tag, and publish.tags has v*" in refusal()
        assert not list(packaged.out.glob("records/*.intoto.jsonl"))
        packaged.git("tag", "v1.1")
        assert "its version is 1.0, but the tag is v1.1" in refusal()
        packaged.git("tag", "v1.0")
        packaged.write("demo/unique.txt", "edited")
        assert "changes that the tag does not have" in refusal()
        packaged.git("checkout", ".")

        packaged.build()
        (packaged.out / "stray-2.0.tar.gz").write_text("left over")
        done = packaged.felloe("publish", packaged.out, "--json", env=env)
    assert (
        "not published, since no selected build of the run made them:\n  stray-2.0" in done.stderr
    )
    assert [sdist["name"] for sdist in json.loads(done.stdout)["sdists"]] == ["demo-1.0.tar.gz"]
    assert sorted(file.suffix for file in (tmp_path / "served").iterdir()) == [".gz", ".whl"]
    assert (tmp_path / "index/cpu/demo/demo-1.0.tar.gz.intoto.jsonl").exists()

    # This Python has no wheel there, or is told to pass it over.
    index = ["--extra-index-url", (tmp_path / "index/cpu").as_uri(), "--no-binary", "demo"]
    target = ["--target", tmp_path / "site", "--no-cache-dir", "demo==1.0"]
    run(sys.executable, "-m", "pip", "install", *index, *target)
    assert (
        run(sys.executable, "-c", "import demo; print(demo.answer())", cwd=tmp_path / "site")
        == "42\n"
    )
