"""`felloe index`, judged by pip and uv."""

import hashlib
import json
import re
import subprocess
from urllib.parse import unquote

import pytest

from archives import make_wheel
from projects import listing
from rigs.indexes import Files, file_server, install


def module(folder, version, metadata="", name="my_demo"):
    files = {f"{name}.py": f"VERSION = {version!r}"}
    return make_wheel(folder, files, name, version, metadata=metadata)


def listed(folder):
    """The file names on a project's pages, which must agree with each other and the files."""
    files = json.loads((folder / "index.json").read_text())["files"]
    html = (folder / "index.html").read_text()
    links = [(file["url"], file["hashes"]["sha256"]) for file in files]
    assert re.findall(r'href="(.*?)#sha256=(\w+)"', html) == links
    for file in files:
        path = folder / unquote(file["url"])
        assert file["hashes"]["sha256"] == hashlib.sha256(path.read_bytes()).hexdigest()
        assert file["size"] == path.stat().st_size
        metadata = path.with_suffix(".whl.metadata").read_bytes()
        assert file["core-metadata"]["sha256"] == hashlib.sha256(metadata).hexdigest()
    return [file["filename"] for file in files]


class JsonPages(Files):
    def send_head(self):
        self.path += "index.json" if self.path.endswith("/") else ""
        return super().send_head()

    def guess_type(self, path):
        return "application/vnd.pypi.simple.v1+json"


@pytest.mark.parametrize("pages", [Files, JsonPages])
@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_installers_take_the_right_wheel(felloe, tmp_path, installer, pages):
    root = tmp_path / "index"
    needs = "Requires-Dist: other\nRequires-Python: >=3.8,<4\n"
    felloe("index", root, module(tmp_path, "1.0"), module(tmp_path, "1.1+cu129", needs))
    too_new = module(tmp_path, "2.0", "Requires-Python: >=4\n")
    felloe("index", root, too_new, module(tmp_path, "1!3", name="other"))
    assert len(listed(root / "my-demo")) == 3
    page = json.loads((root / "index.json").read_text())
    assert page["projects"] == [{"name": "my-demo"}, {"name": "other"}]
    with file_server(root, pages) as server:
        site = install(installer, server.url, "My.Demo", tmp_path / "site")
    assert "1.1+cu129" in (site / "my_demo.py").read_text() and (site / "other.py").exists()
    assert "/my-demo/my_demo-1.1%2Bcu129-py3-none-any.whl.metadata" in server.asked
    assert not any("2.0" in path for path in server.asked)


def test_a_published_file_never_changes(felloe, tmp_path):
    root, wheel = tmp_path / "index", module(tmp_path, "1.0")
    assert "would publish" in felloe("index", root, wheel, "--dry-run").stdout
    assert not root.exists()
    felloe("index", root, wheel)
    before = listing(root)
    assert "is already in" in felloe("index", root, wheel).stdout
    other = module(tmp_path / "other", "1.0", "Summary: other\n")
    new = module(tmp_path, "1.1")
    assert "with other bytes" in felloe("index", root, new, other, code=1).stderr
    assert "differ" in felloe("index", tmp_path / "second", wheel, other, code=1).stderr
    broken = tmp_path / "broken-1-py3-none-any.whl"
    broken.write_bytes(wheel.read_bytes()[:-9])
    assert broken.name in felloe("index", root, new, broken, code=1).stderr
    assert "not a folder" in felloe("index", wheel, new, code=2).stderr
    assert listing(root) == before and not (tmp_path / "second").exists()


def test_what_an_interrupt_left_is_completed(felloe, tmp_path):
    root = tmp_path / "index"
    left = module(root / "my-demo", "1.0")
    other = module(tmp_path, "1.0", "Summary: other\n")
    assert "with other bytes" in felloe("index", root, other, code=1).stderr
    new = module(tmp_path, "1.1")
    felloe("index", root, new)
    assert listed(root / "my-demo") == [left.name, new.name]
    left.unlink()
    (root / "my-demo/index.html").unlink()
    felloe("index", root, new)
    assert listed(root / "my-demo") == [new.name]


def race(felloe, root, wheels, env=None):
    started = [
        subprocess.Popen([felloe.program, "index", root, wheel], env=felloe.environment(env))
        for wheel in wheels
    ]
    return [process.wait() for process in started]


def test_publishers_may_race(felloe, tmp_path):
    root = tmp_path / "index"
    wheels = [module(tmp_path, f"1.{number}") for number in range(10)]
    rivals = [module(tmp_path / name, "2.0", f"Summary: {name}\n") for name in "abcd"]
    codes = race(felloe, root, wheels + rivals)
    assert codes[:10] == [0] * 10 and sorted(codes[10:]) == [0, 1, 1, 1]
    assert listed(root / "my-demo") == [wheel.name for wheel in [*wheels, rivals[0]]]
    winner = rivals[codes[10:].index(0)]
    assert (root / "my-demo" / winner.name).read_bytes() == winner.read_bytes()


def test_an_index_in_a_bucket(felloe, tmp_path, minio):
    wheels = [module(tmp_path, version) for version in ("1.0", "1.1+cu129")]
    assert race(felloe, minio.url, wheels, minio.env) == [0, 0]
    other = module(tmp_path / "other", "1.0", "Summary: other\n")
    assert "other bytes" in felloe("index", minio.url, other, env=minio.env, code=1).stderr

    class Website(Files):
        """Serves index.html for a folder, as a bucket's website does."""

        def translate_path(self, path):
            path += "index.html" if path.endswith("/") else ""
            file = tmp_path / ("page.html" if path.endswith(".html") else "object")
            minio.curl("/felloe" + path, "--output", file)
            return str(file)

    with file_server(tmp_path, Website) as server:
        site = install("pip", server.url, "my-demo", tmp_path / "site")
    assert "1.1+cu129" in (site / "my_demo.py").read_text()
    assert len(json.loads(minio.curl("/felloe/my-demo/index.json"))["files"]) == 2
