"""Ordinary conditions of real machines: busy folders, odd caches, bad networks and large logs."""

import contextlib
import hashlib
import http.server
import os
import re
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import zipfile
from pathlib import Path

import pytest

from archives import make_wheel
from projects import Project, expects
from rigs import run
from tiers import first_is_quick

pytestmark = pytest.mark.own_cache

HOST = 'environment.kind = "host"\nmatrix.platform = ["linux"]\n'
# Without these two, root too is held to the modes of files.
AS_ANYONE = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.getuid() == 0 else []


def build(project, *more, before=(), code=0, env=None):
    done = subprocess.run(
        [*before, project.felloe.program, *project.arguments(*more, python=None)],
        env=project.felloe.environment(env),
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == code, done.stdout + done.stderr
    return done.stderr


def test_files_may_come_go_and_grow_during_a_run(project):
    project.recipe(HOST, expects(42))
    stop = threading.Event()

    def churn():
        while not stop.wait(0.001):
            for number in range(10):
                project.write(f"scratch/{number}/part", "x" * 100_000)
            shutil.rmtree(project.folder / "scratch")

    writer = threading.Thread(target=churn)
    writer.start()
    try:
        with project.write("nohup.out", "yesterday\n").open("a") as log:
            command = [project.felloe.program, *project.arguments(python=None)]
            done = subprocess.run(
                command, env=project.felloe.environment(), stdout=log, stderr=log, check=False
            )
    finally:
        stop.set()
        writer.join()
    assert done.returncode == 0, (project.folder / "nohup.out").read_text()


@pytest.mark.parametrize("in_git", [False, True])
def test_what_cannot_be_read_is_named_and_can_be_excluded(project, in_git):
    project.recipe(HOST)
    closed = [project.write("db [1]/table", "").parent, project.write("demo/key.pem", "")]
    if in_git:
        project.commit()
    for path in closed:
        path.chmod(0)
    excluded = []
    for _ in closed:
        error = build(project, before=AS_ANYONE, code=1)
        assert "Permission denied" in error
        excluded += re.findall(r'add (".*") to source.exclude', error)
        project.recipe(HOST, f"source.exclude = [{', '.join(excluded)}]")
    project.recipe(HOST, "source.include = ['*.h']\nsource.exclude = ['db*', 'demo/key.pem']")
    assert "warning" not in build(project, "--until", "environment", before=AS_ANYONE)
    closed[0].chmod(0o700)


@pytest.mark.parametrize("in_git", [False, True])
def test_a_package_that_was_an_output_folder_keeps_its_files(project, in_git):
    project.recipe(HOST, expects(42))
    if in_git:
        project.commit()
    elsewhere, project.out = project.out, project.folder / "demo"
    build(project)
    project.out = elsewhere
    build(project)
    assert project.ran() == []
    assert "demo/__init__.py" in project.members()


@pytest.mark.parametrize("setting", ["FELLOE_CACHE_DIR", "environment.scratch"])
@pytest.mark.parametrize(
    "fault", ["colon", pytest.param("noexec", marks=pytest.mark.needs("namespaces"))]
)
def test_a_folder_in_which_jobs_cannot_work_is_named(project, tmp_path, setting, fault):
    folder = tmp_path / ("12:30" if fault == "colon" else "mount")
    folder.mkdir()
    mount = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o noexec none "$0" && "$@"', folder]
    project.recipe(HOST, f"{setting} = '{folder}'" if setting == "environment.scratch" else "")
    error = build(project, before=mount if fault == "noexec" else (), code=1, env={setting: folder})
    assert re.search(f"jobs cannot work in .*{fault}", error) and f"set {setting}" in error


@pytest.mark.root
@pytest.mark.needs("conda", "ccache")
@pytest.mark.parametrize("kind", ["host", pytest.param("conda", marks=pytest.mark.full)])
def test_two_users_share_a_cache(felloe, kind):
    with tempfile.TemporaryDirectory() as name:
        top = Path(name)
        top.chmod(0o755)
        for program in (felloe.program, shutil.which("uv"), shutil.which("micromamba")):
            shutil.copy(program, top)
        cache, group = top / "cache", 61000
        cache.mkdir()
        os.chown(cache, 0, group)
        cache.chmod(0o2775)
        project = Project(top / "project", None, felloe)
        project.recipe(
            HOST if kind == "host" else "matrix.python = '3.12'",
            "dependencies.command = 'mkdir {prefix}/share && echo > {prefix}/share/a'",
            expects(42),
        )

        def as_user(user, umask, *arguments):
            home = top / str(user)
            home.mkdir(exist_ok=True)
            os.chown(home, user, user)
            # On the host, HOME is among the inputs of a job.
            env = {"HOME": top if kind == "host" else home}
            env |= {"FELLOE_CACHE_DIR": cache, "PATH": f"{top}:/usr/bin:/bin"}
            who = {"user": user, "group": user, "extra_groups": [group], "umask": umask}
            run(top / felloe.program.name, *arguments, env=env, cwd=home, **who)
            project.out = home / "wheelhouse"

        as_user(61001, 0o002, "build", project.folder)
        first = project.wheel().read_bytes()
        with zipfile.ZipFile(project.wheel()) as wheel:
            assert not any(member.external_attr >> 16 & 0o022 for member in wheel.infolist())

        as_user(61002, 0o022, "build", project.folder)
        assert "compile" not in project.ran()
        assert list(cache.glob("locks/blobs/*.used"))
        as_user(61002, 0o022, "build", project.folder, "--rebuild")
        assert project.wheel().read_bytes() == first
        objects = [path for path in cache.glob("ccache/**/*") if path.is_dir()]
        assert objects and all(path.stat().st_mode & 0o020 for path in objects)

        project.code("int answer(void) { return 6 * 7; }")
        as_user(61001, 0o002, "build", project.folder)
        assert "compile" in project.ran()

        as_user(61002, 0o022, "cache", "prune", "--max-size", "0")
        for area in ("blobs", "results", "prefixes", "dependencies", "ccache"):
            assert not list((cache / area).iterdir())
        as_user(61001, 0o002, "cache", "prune", "--max-size", "0")
        assert not list((cache / "downloads").glob("uv")) + list(cache.glob("felloe-trash/*"))


@contextlib.contextmanager
def unsteady_server(files, faults):
    """Serves and stores `files`. Each fault spoils the first answer that it can, by its name."""
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def answer(self, status, body=b""):
            asked.append(self.path)
            can_fail = body or self.command == "PUT"
            fault = faults.pop(0) if faults and can_fail else None
            if fault == "reset":
                linger = struct.pack("ii", 1, 0)
                self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
                os.close(self.connection.detach())
            elif fault != "silence":
                self.send_response(status)
                if fault != "short, with no length":
                    self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body[:-1] if fault else body)

        def do_HEAD(self):
            self.answer(200 if self.path in files else 404)

        def do_GET(self):
            if "list-type" in self.path:
                keys = "".join(f"<Key>{path.split('/', 2)[2]}</Key>" for path in files)
                self.answer(200, keys.encode())
            else:
                self.answer(200 if self.path in files else 404, files.get(self.path, b""))

        def do_PUT(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            taken = "if-none-match" in self.headers and self.path in files
            if not taken:
                files[self.path] = body
            self.answer(412 if taken else 200)

        def do_DELETE(self):
            files.pop(self.path, None)
            self.answer(204)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


def test_a_download_outlasts_a_bad_connection_but_does_not_wait_for_a_wrong_file(project):
    files = {"/wrong": b"other", "/right": b"content"}
    digest = hashlib.sha256(b"content").hexdigest()
    faults = []

    def download(url, code):
        entry = f"url = '{url}', sha256 = '{digest}', to = 'demo/data.txt'"
        project.recipe(HOST, f"source.downloads = [{{ {entry} }}]")
        build(project, "--until", "compile", code=code)

    with unsteady_server(files, faults) as (url, asked):
        download(f"{url}/missing", 1)
        download(f"{url}/wrong", 1)
        assert asked == ["/missing", "/wrong", "/wrong"]
        faults += ["reset", "short", "short, with no length", "silence"]
        download(f"{url}/right", 0)
    assert not faults and project.members()["demo/data.txt"] == b"content"


def s3_settings(url):
    return {
        "AWS_ENDPOINT_URL_S3": url,
        "AWS_ACCESS_KEY_ID": "tester",
        "AWS_SECRET_ACCESS_KEY": "of this test",
        "AWS_SESSION_TOKEN": None,
    }


def test_s3_outlasts_a_bad_connection(felloe, tmp_path):
    wheel = make_wheel(tmp_path, {"demo.py": ""}, "demo", "1")
    files, faults = {}, ["reset", None, None, "silence", None, "short"]
    with unsteady_server(files, faults) as (url, _):
        felloe("index", "s3://bucket", wheel, env=s3_settings(url))
    assert not faults and files[f"/bucket/demo/{wheel.name}"] == wheel.read_bytes()
    assert wheel.name.encode() in files["/bucket/demo/index.html"]


@pytest.mark.parametrize("ending", ["\\n", ""])
def test_a_large_log_is_shown_and_masked_in_little_memory(project, tmp_path, ending):
    secret = "correct-horse-battery-staple"
    project.write(
        "noise.py",
        f"""
        import os, sys
        for _ in range(100):
            sys.stdout.write(("x" * 970 + os.environ["TOKEN"] + "{ending}") * 1000)
        sys.exit(1)
    """,
    )
    project.recipe(HOST, "environment.secrets = ['TOKEN']\nbuild.before = 'python noise.py'")
    build(project, "--until", "environment", env={"TOKEN": secret})
    # A new Python is the parent, since a process starts with the peak of the one that made it.
    measure = (
        "import resource, subprocess, sys\n"
        "subprocess.run(sys.argv[2:], stderr=open(sys.argv[1], 'w'), stdout=subprocess.DEVNULL)\n"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)"
    )
    command = [project.felloe.program, *project.arguments(python=None)]
    env = project.felloe.environment({"TOKEN": secret, "GITHUB_ACTIONS": "true"})
    assert int(run(sys.executable, "-c", measure, tmp_path / "shown", *command, env=env)) < 90
    shown = (tmp_path / "shown").read_bytes()
    assert shown.count(b"x***") >= 100_000 and b"horse" not in shown


@pytest.fixture
def signed(felloe, tmp_path):
    """Makes a signed wheel with this content, always of one name."""
    key = tmp_path / "key.pem"
    run("openssl", "genpkey", "-algorithm", "ed25519", "-out", key)

    def make(text):
        (tmp_path / text).mkdir()
        wheel = make_wheel(tmp_path / text, {"demo.py": f"# {text}"}, "demo", "1")
        felloe("sign", "--key", key, wheel)
        return wheel

    return make


def statement_of(wheel):
    return Path(f"{wheel}.intoto.jsonl")


@pytest.mark.parametrize(
    "successor", first_is_quick(["signed", "unsigned", "with the old statement"])
)
def test_an_index_keeps_no_statement_of_a_withdrawn_wheel(felloe, signed, tmp_path, successor):
    old, new = signed("old"), signed("new")
    expected = statement_of(new).read_bytes() if successor == "signed" else None
    if successor == "unsigned":
        statement_of(new).unlink()
    elif successor != "signed":
        shutil.copy(statement_of(old), statement_of(new))

    published, files = tmp_path / "index/demo" / old.name, {}
    with unsteady_server(files, []) as (url, _):
        for wheel in (old, new):
            published.unlink(missing_ok=True)
            files.pop(f"/bucket/demo/{old.name}", None)
            felloe("index", tmp_path / "index", wheel)
            felloe("index", "s3://bucket", wheel, env=s3_settings(url))
    assert files.get(f"/bucket/demo/{old.name}.intoto.jsonl") == expected
    found = statement_of(published)
    assert (found.read_bytes() if found.exists() else None) == expected


@pytest.mark.parametrize(
    "command", ["edit --add-requirement six", "repair --allow-pure-python-wheel", "sbom"]
)
def test_a_wheel_that_is_written_over_loses_its_statement(felloe, signed, tmp_path, command):
    old, new = signed("old"), signed("new")
    write = [*command.split(), new, "-w", old.parent]
    felloe(*write)
    assert not statement_of(old).exists()
    felloe("sign", "--key", tmp_path / "key.pem", old)
    felloe(*write)
    assert statement_of(old).exists()


@pytest.mark.needs("conda")
def test_the_environment_step_fetches_every_tool_of_a_host_build(project):
    without_uv = [
        f for f in project.felloe.environment()["PATH"].split(":") if not shutil.which("uv", path=f)
    ]
    env = {"PATH": ":".join(without_uv)}
    project.recipe(HOST)
    build(project, "--until", "environment", env=env)
    build(project, "--offline", env=env)
    assert list(project.results().values()) == ["passed"]
