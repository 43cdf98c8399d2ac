"""`felloe publish`: the gate, and each kind of place."""

import json
import os
import re
import shutil
import sys
import uuid
from pathlib import Path

import pytest

from conftest import warm_felloe
from projects import Project, expects, listing
from rigs import run
from rigs.indexes import install, pypiserver

pytestmark = pytest.mark.needs("conda")

RECIPE = """
environment.kind = "host"
matrix.platform = "manylinux_2_34"
matrix.flavour = ["plain", "fast"]
publish.branches = ["main", "release/*"]
publish.symbol-branches = "main"
test.pass = "BROKEN"
test.command = ["python -c 'import demo'", 'test -z "$BROKEN"']

[[when]]
match = { flavour = "fast" }
build.env.CFLAGS = "-DANSWER=43"
wheel.local-version = "fast"
publish.channel = "fast"
test.needs = "gpu"
"""

NO_GPU = {"CUDA_VISIBLE_DEVICES": "", "HIP_VISIBLE_DEVICES": ""}
GPU = {"SLURM_JOB_GPUS": "0"}  # stands in for one
PLAIN = ["--only", "*plain"]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A run on main, in the store as `one`: "plain" has passed, and "fast" waits for a GPU."""
    top = tmp_path_factory.mktemp("release")
    project = Project(top / "project", top / "out", warm_felloe())
    project.recipe(RECIPE)
    project.commit()
    project.build("--store", top / "store", "--run-id", "one", python=None, env=NO_GPU)
    return project


@pytest.fixture
def out(built, tmp_path):
    return shutil.copytree(built.out, tmp_path / "wheelhouse")


@pytest.fixture
def publish(warm, tmp_path, out):
    def call(*arguments, env=(), **options):
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        env = {"HOME": tmp_path, "PATH": path, "no_proxy": "127.0.0.1", **dict(env)}
        return warm("publish", *arguments, cwd=tmp_path, env=env, **options)

    return call


def edit_record(out, change):
    (path,) = out.glob("records/*.whl.json")
    record = json.loads(path.read_text())
    change(record)
    path.write_text(json.dumps(record))


def publications(folder):
    return [json.loads(path.read_text()) for path in folder.glob("publications/**/*.json")]


def test_a_pending_test_stops_everything_until_it_passes(built, publish, out, tmp_path):
    refusal = publish("--index", "index", "--symbols", "symbols", code=1).stderr
    assert "-fast: it is pending" in refusal and "-plain" not in refusal
    assert sorted(tmp_path.iterdir()) == [out]

    (waiting,) = out.glob("pending/*.whl")
    built.felloe("test", waiting, "--source", built.folder, env={**GPU, "BROKEN": "1"}, code=1)
    assert "its test failed" in publish("--index", "index", code=1).stderr
    built.felloe("test", waiting, "--source", built.folder, env=GPU)

    before = listing(tmp_path)
    assert publish("--index", "index", "--dry-run").stdout.count("would publish") == 2
    assert listing(tmp_path) == before
    publish("--index", "index")
    for installer, channel, answer in [("pip", "cpu-plain", "42"), ("uv", "fast", "43")]:
        url = (tmp_path / "index" / channel).as_uri()
        site = install(installer, url, "demo", tmp_path / installer)
        assert (
            run(sys.executable, "-c", "import demo; print(demo.answer())", cwd=site)
            == answer + "\n"
        )
    before = listing(tmp_path / "index")
    assert publish("--index", "index").stdout.count("is already in") == 2
    assert listing(tmp_path / "index") == before


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (lambda record: record.update(scanned=False), "has not been scanned"),
        (lambda record: record.update(tests=[]), "has not been tested"),
        (lambda record: record["tests"][0].update(build="other"), "has not been tested"),
        (
            lambda record: record["tests"].append({"build": "other", "result": "failed"}),
            "failed the test of other",
        ),
        (lambda record: record["source"].update(branch="topic"), "from the branch topic"),
        (lambda record: record.pop("tests"), "malformed"),
    ],
)
def test_the_record_must_vouch_for_the_wheel(publish, out, tmp_path, change, why):
    edit_record(out, change)
    assert why in publish("--index", "index", *PLAIN, code=1).stderr
    assert not (tmp_path / "index").exists()


@pytest.mark.parametrize(
    ("accelerator", "channel"), [("cuda12.9", "cu129"), ("rocm6.4", "rocm6.4")]
)
def test_channels_are_named_after_accelerators(publish, out, tmp_path, accelerator, channel):
    def change(record):
        del record["channel"]
        record["variant"] = record["variant"].replace("plain", accelerator)
        record["recipe"]["matrix"].update(accelerator=accelerator)

    edit_record(out, change)
    publish("--index", "index", *PLAIN)
    assert os.listdir(tmp_path / "index") == [channel]


def test_other_bytes_are_refused_even_with_an_override(publish, out):
    (wheel,), (other,) = out.glob("*.whl"), out.glob("pending/*.whl")
    shutil.copyfile(other, wheel)
    assert "hash has changed" in publish("--index", "index", "--override", "x", code=1).stderr


def test_an_override_is_explicit_and_recorded(publish, out, tmp_path):
    publish("--index", "index", "--override", " ", code=2)
    assert "no index or repository" in publish(*PLAIN, code=2).stderr
    assert "leave no build" in publish("--index", "index", "--only", "none", code=2).stderr
    done = publish("--index", "index", "--override", "the GPUs are down", "--json")
    assert "warning: overridden" in done.stderr
    assert publications(out / "records") == [json.loads(done.stdout)]
    (record,) = publications(out / "records")
    assert (record["state"], record["override"]["reason"]) == ("done", "the GPUs are down")
    assert ["pending" in text for text in record["override"]["objections"]] == [True]
    assert len(list(tmp_path.glob("index/*/demo/*.whl"))) == 2


def test_a_shared_run_is_published_without_its_output_folder(built, publish, out, tmp_path):
    shutil.rmtree(out)
    store = shutil.copytree(built.out.parent / "store", tmp_path / "store")
    shared = ["--run", "one", "--store", store]
    publish(*shared, "--index", "index", code=1)
    built.felloe("test", *shared, env={**GPU, "BROKEN": "1"}, code=1)
    assert "-fast: it failed" in publish(*shared, "--index", "index", code=1).stderr
    assert not (tmp_path / "index").exists()
    built.felloe("test", *shared, env=GPU)
    publish(*shared, "--index", "index", "--symbols", "symbols")
    assert len(list(tmp_path.glob("index/*/demo/*.whl"))) == 2
    assert len(list(tmp_path.glob("symbols/buildid/*/debuginfo"))) == 2
    assert [record["override"] for record in publications(store)] == [None]


def test_the_recipe_names_the_places(project, tmp_path):
    project.recipe(
        'publish.index = "../index"\npublish.symbols = "{env:PLACE}"\nsign.key = "../key.pem"',
        expects(42),
    )
    run("openssl", "genpkey", "-algorithm", "ed25519", "-out", tmp_path / "key.pem")
    run("openssl", "pkey", "-in", "key.pem", "-pubout", "-out", "public.pem", cwd=tmp_path)
    project.build()
    project.felloe("publish", project.out, env={"PLACE": tmp_path / "symbols"})
    (wheel,) = tmp_path.glob("index/cpu/demo/*.whl")
    project.felloe("verify", "--key", tmp_path / "public.pem", wheel)
    assert list(tmp_path.glob("symbols/buildid/*/debuginfo"))


def test_symbols_follow_their_branches_and_expire(publish, out, tmp_path):
    symbols = tmp_path / "symbols"
    for name, ends in {
        "old": ["1"],
        "renewed": ["1", "9999999999"],
        "kept": ["1", "never"],
        "foreign": [],
    }.items():
        for file in [
            f"buildid/{name}/debuginfo",
            *(f"retention/buildid/{name}/{end}" for end in ends),
        ]:
            (symbols / file).parent.mkdir(parents=True, exist_ok=True)
            (symbols / file).touch()
    options = [*PLAIN, "--index", "index", "--symbols", symbols, "--retention", "30d"]
    before = listing(symbols)
    assert "would remove" in publish(*options, "--dry-run").stdout
    edit_record(out, lambda record: record["source"].update(branch="release/1"))
    assert "not in publish.symbol-branches" in publish(*options).stdout
    assert listing(symbols) == before

    edit_record(out, lambda record: record["source"].update(branch="main"))
    publish(*options)
    (binary,) = install(
        "uv", (tmp_path / "index/cpu-plain").as_uri(), "demo", tmp_path / "site"
    ).glob("demo/*.so")
    own = re.search(r"Build ID: (\w+)", run("readelf", "--notes", binary))[1]
    assert {path.name for path in symbols.glob("buildid/*")} == {own, "renewed", "kept", "foreign"}
    (mark,) = symbols.glob(f"retention/buildid/{own}/*")
    assert abs(int(mark.name) - mark.stat().st_mtime - 30 * 86400) < 60
    for file in (out / "symbols/buildid" / own).rglob("*"):
        sent = symbols / file.relative_to(out / "symbols")
        assert file.is_dir() or file.read_bytes() == sent.read_bytes()


def test_a_bucket_takes_the_index_and_the_symbols(publish, minio):
    places = ["--index", f"{minio.url}/whl", "--symbols", f"{minio.url}/symbols"]
    publish(*PLAIN, *places, env=minio.env)
    keys = re.findall(r"<Key>felloe/(.*?)</Key>", minio.curl("?list-type=2"))
    assert "whl/cpu-plain/demo/index.html" in keys
    assert [key for key in keys if key.endswith("/debuginfo")]


def test_a_machine_without_curl_is_told_so(publish, tmp_path):
    with pypiserver(tmp_path / "served") as url:
        options = ["--repository", url, "--dry-run", *PLAIN]
        said = publish(*options, env={"PATH": tmp_path / "empty"}, code=1).stderr
    assert "there is no curl on PATH" in said


def spy(folder, program, script):
    folder.mkdir(exist_ok=True)
    (folder / program).write_text(f'#!/bin/sh\necho "$@" >>"{folder}/calls"\n{script}\n')
    (folder / program).chmod(0o755)
    return f"{folder}:{os.environ['PATH']}"


@pytest.mark.needs("twine")
def test_uploads_pass_the_index_rules_and_replace_nothing(publish, out, tmp_path):
    password, served = uuid.uuid4().hex, tmp_path / "served"
    spy(tmp_path / "bin", "curl", f'exec {shutil.which("curl")} "$@"')
    path = spy(tmp_path / "bin", "twine", f'exec "{sys.executable}" -m twine "$@"')
    env = {"PATH": path, "TWINE_USERNAME": "tester", "TWINE_PASSWORD": password}
    with pypiserver(served, "--overwrite", password=password) as url:
        both = ["--repository", url, "--index", "index", "--override", "a test"]
        assert "FE3002" in publish(*both, env=env, code=1).stderr
        both += ["--exclude", "local-version:*:our server takes them"]
        assert (
            "answers 403" in publish(*both, env={**env, "TWINE_PASSWORD": "wrong"}, code=1).stderr
        )
        publish(*both, "--dry-run", env=env)
        assert not list(served.iterdir()) and not (tmp_path / "index").exists()

        publish("--repository", url, *PLAIN, env=env)
        (first,) = served.iterdir()
        assert first.read_bytes() == (out / first.name).read_bytes()
        before = listing(served)
        (tmp_path / ".pypirc").write_text(
            f"[distutils]\nindex-servers = ours\n[ours]\nrepository: {url}/\n"
            f"username = tester\npassword = {password}\n"
        )
        said = publish(*both, "--repository", "ours", env={"PATH": path}).stdout
        assert f"{first.name} is already in ours" in said
        assert len(listing(served)) == 2 and before.items() <= listing(served).items()

        first.write_bytes(b"other bytes")
        assert "with other bytes" in publish(*both, env=env, code=1).stderr
        assert first.read_bytes() == b"other bytes"
        inline = url.replace("://", f"://tester:{password}@")
        assert password not in publish("--repository", inline, *PLAIN, code=2).stderr
    calls = (tmp_path / "bin/calls").read_text()
    assert calls.count(" upload ") == 2
    assert password not in calls + json.dumps(publications(out / "records"))


@pytest.mark.needs("twine")
def test_a_failed_upload_is_carried_on_with_attestations(publish, out, tmp_path):
    """The signer is a stand-in, since the real one needs a CI service's identity."""
    served = tmp_path / "served"
    spy(tmp_path / "bin", "pypi-attestations", 'echo "{}" >"$2.publish.attestation"')
    path = spy(
        tmp_path / "bin", "twine", f'test -z "$DOWN" && exec "{sys.executable}" -m twine "$@"'
    )
    env = {"PATH": path, "TWINE_USERNAME": "any", "TWINE_PASSWORD": "anything"}
    with pypiserver(served, "--hash-algo", "md5") as url:
        options = ["--repository", url, "--attest", *PLAIN]
        assert "cannot upload" in publish(*options, env={**env, "DOWN": "1"}, code=1).stderr
        assert [record["state"] for record in publications(out / "records")] == ["started"]
        publish(*options, env=env)
        assert "is already in" in publish(*options, env=env).stdout
        assert (install("uv", f"{url}/simple", "demo", tmp_path / "site") / "demo").exists()
    assert ".whl.publish.attestation" in (tmp_path / "bin/calls").read_text()


@pytest.mark.needs("twine")
@pytest.mark.full
def test_twine_is_provisioned(built, tmp_path):
    tools = tmp_path / "bin"
    tools.mkdir()
    for program in ("sh", "curl", "micromamba"):
        (tools / program).symlink_to(shutil.which(program))
    env = {"PATH": tools, "TWINE_USERNAME": "any", "TWINE_PASSWORD": "anything"}
    with pypiserver(tmp_path / "served") as url:
        built.felloe("publish", built.out, "--repository", url, *PLAIN, env=env)
    assert len(list(tmp_path.glob("served/*.whl"))) == 1
