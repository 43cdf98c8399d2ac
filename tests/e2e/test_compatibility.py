"""What a release wrote can still be used, and what it offered is still offered."""

import hashlib
import shutil
import sys
import zipfile

import pytest

from archives import make_wheel
from released import GPU, PLATFORMS, RELEASES, RUN, VERSIONS, Release, read_json
from rigs import run
from rigs.indexes import install
from surface import SURVEYS, fields, missing

SYSTEMS = ["linux", pytest.param("windows", marks=pytest.mark.needs("wine"))]


@pytest.fixture(params=VERSIONS)
def release(request, tmp_path, felloe):
    """A copy of one release's files, and a felloe with an empty cache."""
    return Release(RELEASES / request.param, tmp_path / "release", felloe)


@pytest.fixture
def warm_release(release, warm):
    """The same with the shared cache, for what needs a toolchain or a Python."""
    release.felloe = warm
    return release


def build_id(system, flavour):
    return f"cp312-{PLATFORMS[system]}-{flavour}"


def results(record):
    return {build["id"]: build["result"] for build in record["builds"]}


def recorded_results():
    expected = {"plain": "passed", "gpu": "pending"}
    return {build_id(system, name): expected[name] for system in PLATFORMS for name in expected}


def pip_install(index, requirement, platform, target):
    """The names of the files that pip installs for Python 3.12 on that platform."""
    pip = [sys.executable, "-m", "pip", "--isolated", "install", "--no-cache-dir"]
    wanted = ["--python-version=3.12", f"--platform={platform}", "--only-binary=:all:"]
    run(*pip, *wanted, "--index-url", index.as_uri(), "--target", target, requirement)
    return {path.name for path in target.iterdir()}


def without_additions(new, old):
    """The fields of `new` that `old` has, at every depth."""
    if isinstance(old, dict):
        return {field: without_additions(new[field], old[field]) for field in old}
    if isinstance(old, list):
        return [without_additions(*pair) for pair in zip(new, old, strict=True)]
    return new


def check_survey(release, topic):
    promised = read_json(release.folder / f"surface/{topic}.json")
    assert promised
    lost = missing(promised, SURVEYS[topic](release))
    lines = [f"{name}: {fact}" for name, facts in lost.items() for fact in facts]
    assert not lines, "no longer offered:\n" + "\n".join(lines)


@pytest.mark.needs("twine")
@pytest.mark.parametrize("topic", [name for name in SURVEYS if not name.endswith("-build")])
def test_all_that_the_release_offered_is_offered(release, topic):
    check_survey(release, topic)


@pytest.mark.parametrize("system", SYSTEMS)
def test_new_records_have_the_fields_of_the_release(warm_release, system):
    check_survey(warm_release, f"{system}-build")


def test_the_inventory_notices_a_loss_and_allows_a_gain():
    promised = {"x": fields({"builds": [{"id": "a", "result": "passed"}], "size": 1, "tag": None})}
    gained = {"builds": [{"id": "b", "result": "passed", "new": 1}], "size": 2.5, "tag": "any"}
    assert missing(promised, {"x": fields(gained)}) == {}
    changed = {"builds": [{"result": "ok"}], "size": "1"}
    assert missing(promised, {"x": fields(changed)}) == {
        "x": ["builds[].id: text", "builds[].result = passed", "size: number", "tag"]
    }


def test_the_recipe_resolves_to_the_settings_that_were_recorded(release):
    release.prepare_to_build()
    planned = {build["id"]: build for build in release.json("plan")["builds"]}
    assert planned.keys() == recorded_results().keys()
    for path in release.output.glob("records/**/*.whl.json"):
        record = read_json(path)
        build = planned.pop(record["build"])
        assert {"matrix": build["axes"], **build["settings"]} == record["recipe"]
    assert not planned


@pytest.mark.parametrize("system", SYSTEMS)
def test_the_lock_file_gives_the_same_tools(warm_release, system):
    release = warm_release
    release.prepare_to_build()
    lock = (release.project / "felloe.lock").read_bytes()
    name = build_id(system, "plain")
    assert results(release.json("build", "-o", "../built", "--only", name)) == {name: "passed"}
    record = f"records/{release.wheel(system).name}.json"
    old, new = read_json(release.output / record), read_json(release.folder / "built" / record)
    assert old["toolchain"] and old["requirements"]
    for field in ("toolchain", "requirements"):
        assert new[field] == old[field]
    assert (release.project / "felloe.lock").read_bytes() == lock


@pytest.mark.parametrize("system", PLATFORMS)
def test_the_signature_verifies_until_the_wheel_changes(release, system):
    wheel = release.wheel(system)
    commit = read_json(release.output / f"records/{wheel.name}.json")["source"]["commit"]
    verify = ["verify", "--key", release.folder / "public/provenance.pem", "--commit", commit]
    (verdict,) = release.json(*verify, wheel)["wheels"]
    assert verdict["verified"] and verdict["build"] == build_id(system, "plain")
    assert verdict["sha256"] == hashlib.sha256(wheel.read_bytes()).hexdigest()
    with zipfile.ZipFile(wheel, "a") as archive:
        archive.comment = b"changed"
    assert not release.json(*verify, wheel, code=1)["wheels"][0]["verified"]


def test_the_signed_binaries_verify(release):
    trusted = ["--authenticode-ca", release.folder / "public/authenticode.pem"]
    shown = release("verify", *trusted, release.wheel("windows")).stdout
    assert shown.count("is signed by tester") == 2


def test_a_build_record_is_signed_again(release):
    release.prepare_to_build()
    wheel, keys = release.wheel("linux"), release.folder / "private"
    release("sign", "--key", keys / "provenance.key", wheel)
    (verdict,) = release.json("verify", "--key", keys / "provenance.pem", wheel)["wheels"]
    record = read_json(release.output / f"records/{wheel.name}.json")
    assert (verdict["build"], verdict["commit"]) == (record["build"], record["source"]["commit"])


def test_the_output_folder_is_reported(release):
    release("report", release.output)
    page = (release.output / "records/report.html").read_text()
    summary = release("report", release.output, "--markdown").stdout
    for text in (page, summary.replace("\\", "")):
        assert "2 passed" in text and "2 pending" in text
        assert all(name in text for name in recorded_results())


def test_the_output_folder_is_published_where_its_records_say(release):
    publications = release.output / "records/publications"
    (earlier,) = publications.iterdir()
    assert "cannot be published" in release("publish", release.output, code=1).stderr
    again = release.json("publish", release.output, "--skip", "*-gpu")
    assert [wheel["index"]["was_there"] for wheel in again["wheels"]] == [True, True]
    assert [wheel["sha256"] for wheel in again["wheels"]] == [
        wheel["sha256"] for wheel in read_json(earlier)["wheels"]
    ]
    assert earlier.exists() and len(list(publications.iterdir())) == 2


def test_symbols_that_the_release_published_are_kept(release):
    kept = list(release.folder.glob("symbols/buildid/*/debuginfo"))
    # A publication removes the symbols that no note under retention/ asks for any longer.
    release("publish", release.output, "--only", "*linux*-gpu", "--override", "for its symbols")
    assert kept and all(path.exists() for path in kept)


def test_a_pending_wheel_of_the_output_folder_is_tested_and_published(warm_release):
    release = warm_release
    name = build_id("linux", "gpu")
    tested = release.json("test", release.wheel("linux", "output/pending"), env=GPU)
    assert results(tested) == {name: "passed"}
    assert release.json("publish", release.output, "--only", name)["state"] == "done"


def test_the_store_shows_its_run_and_gives_its_wheels(release):
    assert release("status", "--store", release.store).stdout == f"{RUN}\n"
    shown = release.json("status", "--store", release.store, RUN, "-o", "../fetched")
    assert results(shown) == recorded_results()
    for build in read_json(release.output / "records/run.json")["builds"]:
        fetched = release.folder / "fetched"
        wheel, record = build["wheel"], build["record"]
        assert (fetched / wheel).read_bytes() == (release.output / wheel).read_bytes()
        old, new = read_json(release.output / record), read_json(fetched / record)
        # The version is that of the program that wrote the record.
        del old["felloe"]
        # A shared store is not told how the binaries were signed.
        old["recipe"] = {
            key: old["recipe"][key] for key in old["recipe"] if "authenticode" not in key
        }
        assert without_additions(new, old) == old


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_pending_test_runs_from_the_store_and_the_wheel_is_published(warm_release, system):
    release = warm_release
    shutil.rmtree(release.project)
    release.project.mkdir()
    name = build_id(system, "gpu")
    shared = ["--store", release.store, "--run", RUN, "--only", name]
    release("publish", *shared, code=1)
    assert results(release.json("test", *shared)) == {name: "pending"}
    wrong = release("test", *shared, env={**GPU, "WANTED": 41}, code=1)
    assert "AssertionError" in wrong.stderr
    assert results(release.json("test", *shared, env=GPU)) == {name: "passed"}
    shown = release.json("status", "--store", release.store, RUN)
    assert results(shown) == {**recorded_results(), name: "passed"}

    release("publish", *shared)
    for version in ("1.0+gpu", "1.0"):
        target = release.folder / version
        installed = pip_install(release.index, f"demo==={version}", PLATFORMS[system], target)
        assert f"demo-{version}.dist-info" in installed


def test_the_index_takes_new_wheels_and_keeps_the_old(release, tmp_path):
    before = read_json(release.index / "demo/index.json")["files"]
    newer = make_wheel(tmp_path, {"demo.py": ""}, version="2.0")
    release("index", release.index, newer, make_wheel(tmp_path, {"other.py": ""}, name="other"))
    after = read_json(release.index / "demo/index.json")["files"]
    assert len(after) == len(before) + 1 and all(file in after for file in before)
    for name in ("demo", "other"):
        site = install("pip", release.index.as_uri(), name, tmp_path / name)
        assert (site / f"{name}.py").exists()
    for platform in PLATFORMS.values():
        installed = pip_install(release.index, "demo==1.0", platform, tmp_path / platform)
        assert "demo-1.0.dist-info" in installed


def test_a_wheel_in_the_index_is_never_replaced(release, tmp_path):
    published = release.wheel("linux", "index/stable/demo")
    before = published.read_bytes()
    other = shutil.copy(published, tmp_path)
    with zipfile.ZipFile(other, "a") as archive:
        archive.comment = b"changed"
    assert published.name in release("index", release.index, other, code=1).stderr
    assert published.read_bytes() == before
