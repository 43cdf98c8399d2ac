"""What PyPI would refuse is found before anything is sent."""

import datetime
import json

import pytest

from archives import make_wheel
from rigs.indexes import Files, file_server

ENTRY_POINTS = "{info}/entry_points.txt"

# PyPI's own validation refuses each of these.
REFUSED = {
    "unknown classifier": {"metadata": "Classifier: Topic :: Wheelwrights\n"},
    "deprecated classifier": {"metadata": "Classifier: Natural Language :: Ukranian\n"},
    "description": {"metadata": "Description-Content-Type: text/x-rst\n\n`broken\n====\n.. x::\n"},
    "licence": {"metadata": "License-Expression: BSD\n"},
    "email": {"metadata": "Author-email: nobody at home\n"},
    "home page": {"metadata": "Home-page: www.python.org\n"},
    "label": {"metadata": "Project-URL: A, https://a.org\nProject-URL: A, https://b.org\n"},
    "dynamic": {"metadata": "Dynamic: Version\n"},
    "charset": {"metadata": "Description-Content-Type: text/plain; charset=latin-1\n\ntext\n"},
    "provides": {"metadata": "Provides-Dist: not a name!\n"},
    "import name": {
        "files": {
            "{info}/METADATA": "Metadata-Version: 2.5\nName: demo\nVersion: 1.0\nImport-Name: 1 2\n"
        }
    },
    "script name": {"files": {ENTRY_POINTS: "[console_scripts]\nrun+it = demo:main\n"}},
    "script twice": {"files": {ENTRY_POINTS: "[console_scripts]\nrun = demo:a\nrun = demo:b\n"}},
}

GOOD = """\
Classifier: Programming Language :: C++
License-Expression: BSD-3-Clause OR MIT
Author-email: The Developers <developers@python.org>, other@python.org
Project-URL: Source, https://python.org/demo
Description-Content-Type: text/markdown; charset=UTF-8; variant=GFM

# Demo
"""


def scan(warm, wheel, code):
    done = warm("scan", wheel, "--fail-on", "index", "--json", code=code)
    return [one["rule"] for one in json.loads(done.stdout)["wheels"][0]["findings"]]


@pytest.mark.parametrize("fault", REFUSED)
def test_what_pypi_refuses_fails_the_index_rules(warm, tmp_path, fault):
    rules = scan(warm, make_wheel(tmp_path, **REFUSED[fault]), code=1)
    assert {"FE3009", "FE3011"} & set(rules) and "FE3013" not in rules


def test_what_pypi_takes_passes(warm, tmp_path):
    assert scan(warm, make_wheel(tmp_path / "[odd]", metadata=GOOD), code=0) == []
    bare = make_wheel(tmp_path)
    assert set(scan(warm, bare, code=0)) == {"FE3012"}
    warm("scan", bare, "--fail-on", "twine-warning", code=1)


def test_without_the_tools_nothing_passes_in_silence(felloe, tmp_path):
    wheel = make_wheel(tmp_path, metadata=GOOD)
    assert "FE3013" in felloe("scan", wheel, "--fail-on", "index", code=1).stdout
    felloe("scan", wheel, "--fail-on", "index", "--exclude", "upload-unchecked:*:no network")


class Warehouse(Files):
    """Answers as PyPI's simple API does where JSON is asked for."""

    def do_GET(self):
        assert self.path == "/simple/demo/" and "v1+json" in self.headers["Accept"]
        body = json.dumps({"files": self.server.files}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/vnd.pypi.simple.v1+json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def released(name, days_ago, sha256="0" * 64):
    time = datetime.datetime.now(datetime.timezone.utc) - datetime.timedelta(days=days_ago)
    stamp = time.strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    return {"filename": name, "url": name, "hashes": {"sha256": sha256}, "upload-time": stamp}


def test_a_dry_run_asks_the_index(project, tmp_path):
    project.recipe('publish = { repository = "pypi", size-limit = 0 }')
    project.build()
    name = project.wheel().name
    with file_server(tmp_path, Warehouse) as server:
        (tmp_path / ".pypirc").write_text(f"[pypi]\nrepository = {server.url}/legacy/\n")

        def dry_run(files, *more, code):
            server.files = files
            arguments = ["publish", project.out, "--dry-run", *more]
            done = project.felloe(*arguments, env={"HOME": tmp_path}, code=code)
            return done.stdout + done.stderr

        assert "FE3001" in dry_run([], code=1)
        raised = ["--size-limit", "200"]
        older = [released("demo-0.9.tar.gz", 400), released("demo-0.1.zip", 900)]
        assert "would publish" in dry_run(
            [*older, released("demo-1.0.tar.gz", 13)], *raised, code=0
        )
        closed = [released("demo-1.0.tar.gz", 15)]
        assert "closes a release after 14 days" in dry_run(closed, *raised, code=1)
        dry_run(closed, *raised, "--check-url", "none", code=0)
        assert "with other bytes" in dry_run([released(name, 1)], *raised, code=1)
        same = released(name, 20, project.last_run()["builds"][0]["sha256"])
        assert "is already in pypi" in dry_run([same], *raised, code=0)
