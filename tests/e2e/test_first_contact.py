"""Obtaining micromamba, and the user's settings for conda channels."""

import base64
import json
import os
import shutil
import sys

import pytest

from rigs import KEPT, locked, run
from rigs.indexes import Files, file_server

pytestmark = pytest.mark.own_cache

PASSWORD = "pass-w0rd"
NO_SETTINGS = dict.fromkeys(
    ["CONDARC", "MAMBARC", "XDG_CONFIG_HOME", "CONDA_CHANNEL_ALIAS", "MAMBA_CHANNEL_ALIAS"]
)


class Private(Files):
    def do_GET(self):
        login = base64.b64encode(f"user:{PASSWORD}".encode()).decode()
        if self.path.startswith("/private") and self.headers["Authorization"] != f"Basic {login}":
            self.send_error(401)
        else:
            super().do_GET()


@pytest.fixture
def server(tmp_path):
    """It has the empty channels `private`, behind a login, and `other`."""
    for channel in ("private", "other"):
        for subdir in ("linux-64", "noarch"):
            (tmp_path / "www" / channel / subdir).mkdir(parents=True)
            (tmp_path / "www" / channel / subdir / "repodata.json").write_text('{"packages": {}}')
    with file_server(tmp_path / "www", Private) as running:
        running.private = running.url.replace("://", f"://user:{PASSWORD}@") + "/private"
        yield running


@pytest.fixture
def home(tmp_path):
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


@pytest.fixture
def bare(tmp_path):
    """A PATH with Python and no micromamba."""
    (tmp_path / "programs").mkdir()
    (tmp_path / "programs/python3").symlink_to(os.path.realpath(sys.executable))
    return tmp_path / "programs"


def first_build(project, home, channel, **env):
    """The channels are empty, so it fails."""
    env = {**NO_SETTINGS, "HOME": home, "FELLOE_CONDA_CHANNEL": channel, **env}
    error = project.build(env=env, code=1).stderr
    kept = [path for path in project.felloe.cache.rglob("*") if path.is_file()]
    assert PASSWORD not in error
    assert not [path for path in kept if PASSWORD.encode() in path.read_bytes()]
    return error


def published_archive():
    """conda-forge's own file of the build that felloe pins."""
    folder = KEPT / "micromamba-archive"
    archive = folder / "micromamba-2.9.0-0.tar.bz2"
    with locked(folder.name):
        if not archive.exists():
            channel = os.environ.get("FELLOE_CONDA_CHANNEL", "conda-forge")
            plan = ["create", "--dry-run", "--json", "--yes", "--prefix", folder / "unused"]
            channels = ["--override-channels", "--channel", channel]
            answer = json.loads(run("micromamba", *plan, *channels, "micromamba=2.9.0=0"))
            (package,) = answer["actions"]["LINK"]
            run("curl", "-fL", "--create-dirs", "-o", folder / "partial", package["url"])
            (folder / "partial").rename(archive)
    return archive


@pytest.mark.needs("conda")
def test_micromamba_comes_from_the_mirror_and_only_with_its_hash(
    project, server, home, bare, tmp_path
):
    obtained = project.felloe.cache / "prefixes/micromamba"
    error = first_build(project, home, server.private, PATH=bare)
    assert "does not give linux-64/micromamba-" in error and "404" in error

    archive = tmp_path / "www/private/linux-64" / published_archive().name
    archive.write_bytes(published_archive().read_bytes() + b"\0")
    assert "not the pinned" in first_build(project, home, server.private, PATH=bare)
    assert not obtained.exists()

    shutil.copy(published_archive(), archive)
    error = first_build(project, home, server.private, PATH=bare, PIP_INDEX_URL="file:///absent")
    assert "cannot choose conda packages" in error
    assert run(obtained / "env/bin/micromamba", "--version").strip() == "2.9.0"


@pytest.mark.full
@pytest.mark.needs("conda")
@pytest.mark.parametrize("lacking", ["pip", "venv"])
def test_a_condarc_names_the_mirror_for_micromamba_itself(
    project, server, home, bare, tmp_path, lacking
):
    own = tmp_path / "python"
    run(sys.executable, "-m", "venv", own, *(["--without-pip"] if lacking == "pip" else []))
    if lacking == "venv":
        (site,) = own.glob("lib/*/site-packages")
        (site / "hide.pth").write_text("import sys; sys.modules['venv'] = None")
    (bare / "python3").unlink()
    (bare / "python3").write_text(f'#!/bin/sh\nexec "{own}/bin/python" "$@"\n')
    (bare / "python3").chmod(0o755)
    (home / ".condarc").write_text("channel_alias: [\n")
    assert f"cannot read {home}/.condarc" in first_build(project, home, None, PATH=bare)

    shutil.copy(published_archive(), tmp_path / "www/private/linux-64")
    (home / ".condarc").write_text(f"mirrored_channels:\n  conda-forge:\n    - {server.private}\n")
    assert "cannot choose conda packages" in first_build(project, home, None, PATH=bare)
    assert f"/private/linux-64/{published_archive().name}" in server.asked


@pytest.mark.needs("conda")
def test_a_private_channel_is_the_only_one(project, server, home):
    other = f"{server.url}/other"
    (home / ".condarc").write_text(f"channels: [{other}, defaults]\ndefault_channels: [{other}]\n")
    error = first_build(project, home, server.private, CONDA_CHANNELS=other)
    assert "check the names and versions" in error
    assert {path.split("/")[1] for path in server.asked} == {"private"}


@pytest.mark.needs("conda")
def test_a_condarc_that_cannot_be_read_is_named(project, server, home):
    (home / ".condarc").write_text("channel_alias: [\n")
    error = first_build(project, home, server.private)
    assert f"cannot read {home}/.condarc" in error and "set CONDARC" in error
    assert not server.asked
    error = first_build(project, home, server.private, CONDARC=home / "absent.yml")
    assert "cannot read its settings" in error and "home/absent.yml" in error

    (home / "empty.yml").write_text("# Nothing is set here.\n")
    error = first_build(project, home, server.private, CONDARC=home / "empty.yml")
    assert "cannot choose conda packages" in error
