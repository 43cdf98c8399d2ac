"""Secrets stay out of arguments, files and stores, and placeholders stay text."""

import base64
import functools
import hashlib
import http.server
import json
import os
import subprocess
import threading

import pytest

from conftest import Felloe
from projects import Project
from rigs import run

pytestmark = pytest.mark.own_cache

HOST = """
    matrix.platform = "linux"
    environment.kind = "host"
    environment.secrets = ["MY_*"]
    build.ccache = false
"""


def made_up(kind):
    return f"{kind}-{os.urandom(8).hex()}"


def files_with(secret, *folders):
    return run("sh", "-c", 'grep -rlF -- "$0" "$@" || true', secret, *folders).splitlines()


def stored_builds(felloe, store, code):
    done = felloe("status", "--store", store, "r", "--json", code=code)
    return json.loads(done.stdout)["builds"]


@pytest.fixture
def server(tmp_path):
    """Serves a folder to one user. Gives the folder, its URL with the login, and the password."""
    folder = tmp_path / "served"
    folder.mkdir()
    password = made_up("password")
    wanted = "Basic " + base64.b64encode(f"me:{password}".encode()).decode()

    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            if self.headers["Authorization"] == wanted:
                return super().do_GET()
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="files"')
            return self.end_headers()

    handler = functools.partial(Handler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as served:
        threading.Thread(target=served.serve_forever, daemon=True).start()
        yield folder, f"http://me:{password}@127.0.0.1:{served.server_port}", password
        served.shutdown()


@pytest.mark.needs("strace")
def test_a_secret_is_in_no_argument_or_file_however_it_is_given(project, server, tmp_path):
    served, url, password = server
    kinds = ["outer", "dependencies", "build", "test", "set", "setup", "minted", "pin"]
    secrets = {kind: made_up(kind) for kind in kinds}
    project.commit()
    run("git", "clone", "-q", "--bare", project.folder, served / "demo.git")
    run("git", "update-server-info", cwd=served / "demo.git")
    (served / "data.txt").write_text("data")
    (tmp_path / "minted").write_text(secrets["minted"])
    key = tmp_path / "key.pem"
    run("openssl", "genpkey", "-algorithm", "ed25519", "-out", key)

    # Each command compares digests, and prints the value, which the log must mask.
    def check(name, kind):
        digest = hashlib.sha256(secrets[kind].encode()).hexdigest()
        return f"echo ${name}; printf %s ${name} | sha256sum | grep {digest}"

    recipe = tmp_path / "recipe/felloe.toml"
    recipe.parent.mkdir()
    recipe.write_text(f"""{HOST}
        environment.setup = '''set -x; export MY_SETUP={secrets["setup"]}
            export MY_MINTED=$(cat {tmp_path}/minted)'''
        source.git = "{url}/demo.git"
        source.downloads = [
            {{ url = "{url}/data.txt", sha256 = "{hashlib.sha256(b"data").hexdigest()}", to = "d" }},
        ]
        dependencies.env.MY_DEPENDENCIES = "{secrets["dependencies"]}"
        dependencies.command = "{check("MY_DEPENDENCIES", "dependencies")}"
        build.env.MY_BUILD = "{secrets["build"]}"
        build.before = ["{check("MY_BUILD", "build")}", "{check("MY_SET", "set")}",
                        "{check("MY_SETUP", "setup")}", "{check("MY_MINTED", "minted")}",
                        "test $MY_OUTER = {secrets["outer"]}", 'test -z "$FELLOE_SECRETS"']
        test.env.MY_TEST = "{secrets["test"]}"
        test.command = ["{check("MY_TEST", "test")}", "echo {url}"]
        scan.command = ''': {secrets["outer"]}; echo '{{"version": "2.1.0", "runs": [{{"results": []}}]}}' '''
        sign.command = ": {secrets["pin"]}; openssl pkeyutl -sign -rawin -inkey {key} -in {{input}}"
    """)
    trace, store = tmp_path / "trace", tmp_path / "store"
    arguments = project.arguments(
        *("--config", recipe, "--store", store, "-v"),
        *("--set", f"build.env.MY_SET={secrets['set']}"),
        *("--set", f"symbols.upload-command=: {secrets['pin']}"),
        python=None,
    )
    strace = ["strace", "-f", "--seccomp-bpf", "-e", "trace=execve", "-s", "100000", "-o", trace]
    done = subprocess.run(
        list(map(str, [*strace, project.felloe.program, *arguments])),
        env=project.felloe.environment({"MY_OUTER": secrets["outer"], "no_proxy": "127.0.0.1"}),
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    started = trace.read_text().splitlines()[1:]  # the first is the user's own command
    assert any("run-job" in line for line in started)
    for secret in [*secrets.values(), password]:
        assert secret not in done.stdout + done.stderr
        assert [line for line in started if secret in line] == []
        assert files_with(secret, project.felloe.cache, project.out, store) == []


def test_another_machine_takes_a_secret_from_its_own_variable(project, tmp_path):
    secret, store = made_up("token"), tmp_path / "store"
    project.recipe(
        HOST,
        f"""
        test.command = 'test {secret} = "$MY_TOKEN"'
        scan.exclude = [{{ rule = "secret-value", path = "*", reason = "a common word" }}]
        """,
    )
    env = {"MY_TOKEN": secret, "MY_KIND": "host", "MY_RUNTIME": "native"}
    project.build("--store", store, "--run-id", "r", "--until", "scan", python=None, env=env)
    assert files_with(secret, store) == []
    other = Felloe(tmp_path / "other")
    test = ["test", "--store", store, "--run", "r"]
    assert "set the variable MY_TOKEN" in other(*test, code=1).stderr
    other(*test, env={"MY_TOKEN": made_up("other")})


def test_a_set_up_script_that_fails_shows_no_secret(project, tmp_path):
    secret = made_up("token")
    (tmp_path / "token").write_text(secret)
    project.recipe(
        HOST, f"environment.setup = 'set -ex; export MY_TOKEN=$(cat {tmp_path}/token); false'"
    )
    done = project.build(python=None, code=1)
    assert "MY_TOKEN=***" in done.stderr
    assert files_with(secret, project.felloe.cache, project.out) == []


LEAKS = {
    "demo/leak.txt": 'build.before = "echo $MY_TOKEN >demo/leak.txt"',
    "extras/log.gz": 'build.after = "echo $MY_TOKEN | gzip >log.gz"\nbuild.outputs = ["log.gz"]',
}


@pytest.mark.parametrize(
    ("place", "options", "code"),
    [
        ("demo/leak.txt", [], 1),
        ("demo/leak.txt", ["--until", "finish"], 0),
        ("demo/leak.txt", ["--set", "scan.enabled=false"], 0),
        ("demo/leak.txt", ["--set", "scan.fail-on=never"], 0),
        ("extras/log.gz", [], 1),
        ("extras/log.gz", ["--set", "scan.enabled=false"], 0),
    ],
)
def test_an_output_with_a_secret_stays_on_the_machine(project, tmp_path, place, options, code):
    store, index = tmp_path / "store", tmp_path / "index"
    # Each job gets another value, so only the one that leaks it can know it.
    project.recipe(HOST, 'environment.setup = "export MY_TOKEN=token-$$-$RANDOM"', LEAKS[place])
    done = project.build("--store", store, "--run-id", "r", *options, python=None, code=code)
    reason = f"{place} holds the value of MY_TOKEN"
    assert reason in done.stderr
    assert list(store.glob("blobs/*")) == []
    assert reason in stored_builds(project.felloe, store, code=1)[0]["error"]
    project.felloe("test", "--store", store, "--run", "r", code=1)
    for origin in ([project.out], ["--store", store, "--run", "r"]):
        project.felloe("publish", *origin, "--index", index, "--override", "in a hurry", code=1)
    assert not index.exists()

    accept = f'scan.exclude=[{{ rule = "secret-value", path = "{place}", reason = "made up" }}]'
    project.build("--store", store, "--run-id", "r", *options, "--set", accept, python=None)
    assert "error" not in stored_builds(project.felloe, store, code=0)[0]


def test_a_key_in_a_wheel_that_was_not_scanned_stays_too(project, tmp_path):
    run("openssl", "genpkey", "-algorithm", "ed25519", "-out", project.folder / "demo/key.pem")
    project.recipe(HOST)
    done = project.build("--store", tmp_path / "store", "--until", "finish", python=None)
    assert "demo/key.pem holds" in done.stderr
    assert list(tmp_path.glob("store/blobs/*")) == []


@pytest.mark.parametrize(
    "setting", ["environment.setup = 'export MY_TOKEN=$(cat token)'", "test.env.MY_TOKEN = '{}'"]
)
def test_source_with_a_secret_stays_on_the_machine(project, tmp_path, setting):
    secret, store = made_up("token"), tmp_path / "store"
    project.write("token", secret)
    project.recipe(HOST, 'test.command = "ls {project}"', setting.format(secret))
    done = project.build("--store", store, python=None)
    assert "source/token holds the value of MY_TOKEN" in done.stderr
    assert files_with(secret, store) == []


def test_paths_and_axis_values_stay_text_in_commands(felloe, tmp_path):
    project = Project(tmp_path / "it's $(touch marker) *", tmp_path / "out", felloe)
    flavour = 'a  "b" `touch marker`'
    project.recipe(
        HOST,
        f"matrix.flavour = ['{flavour}']",
        f"environment.setup = '''cd {tmp_path}; export SEEN=\"`printf %s {{recipe}}`\"'''",
        f"build.before = '''\ncd {tmp_path}",
        """
        cat >seen <<END
        {recipe}
        can't {flavour}
        END
        cat >>seen <<'END'
        $HOME {recipe} {flavour}
        END
        printf '%s\\n' {recipe} '{flavour}' "$SEEN" >>seen
        '''
        """,
    )
    done = project.build("-v", "--until", "compile", python=None)
    folder = str(project.folder)
    assert (tmp_path / "seen").read_text().splitlines() == [
        *(folder, f"can't {flavour}", f"$HOME {folder} {flavour}"),
        *(folder, flavour, folder),
    ]
    assert not (tmp_path / "marker").exists()
    assert f"$HOME {folder}" in done.stderr


def test_a_secret_of_the_recipe_reaches_a_job_on_slurm(project, slurm, tmp_path):
    secret = made_up("token")
    digest = hashlib.sha256(secret.encode()).hexdigest()
    project.recipe(HOST, f'build.before = "printf %s $MY_TOKEN | sha256sum | grep {digest}"')
    options = ["--executor", "slurm", "--until", "compile", "--set", f"build.env.MY_TOKEN={secret}"]
    project.build(*options, python=None, env=slurm.env)
    assert files_with(secret, project.felloe.cache, project.out) == []
