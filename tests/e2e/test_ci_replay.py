"""Generated pipelines, replayed from a push to an index on machines that lack felloe."""

import hashlib
import json
import shlex
import shutil
import sys
import zipfile

import pytest

from conftest import ROOT
from manual import blocks
from projects import expects, use_backend
from rigs import conda_prefix, run
from rigs.ci import SERVICES, GitHub
from rigs.indexes import file_server, pypiserver
from tiers import first_is_quick

pytestmark = pytest.mark.needs("yaml")

RECIPE = """
environment.kind = "host"
matrix.platform = "manylinux_2_34"
matrix.flavour = ["plain", "fast"]
ci.gpu-runner = "gpus"
ci.felloe = "tools/felloe.whl"
publish.branches = "release/*"

[[when]]
match = { flavour = "fast" }
wheel.local-version = "fast"
build.outputs = "tool"
test.stages.gpu.needs = "gpu"
test.stages.gpu.pass = "BROKEN"
test.stages.gpu.command = ['{extras}/tool', 'test -z "$BROKEN"']
"""

RELEASED = ["felloe", "build", "test", "review", "publish"]


def pack_felloe(project, wheel):
    wheel.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.write(project.felloe.program, "felloe-0.data/scripts/felloe")
    return wheel


def felloe_repository(project, folder):
    """Its build script copies the program, and counts how often. test_packaging.py compiles."""
    for name in ("cmake", "data", "src", "scripts"):
        (folder / name).mkdir(parents=True)
    (folder / "CMakeLists.txt").touch()
    shutil.copy(ROOT / "action.yml", folder)
    program, count = shlex.quote(str(project.felloe.program)), shlex.quote(f"{folder}.compiles")
    (folder / "scripts/build").write_text(
        f'#!/bin/sh\necho >>{count}\nto=${{FELLOE_BUILD_DIR:-build}}/release\nmkdir -p "$to"\n'
        f'cp {program} "$to/felloe"\n'
    )
    (folder / "scripts/build").chmod(0o755)
    who = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for step in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "All"]):
        run("git", *who, *step, cwd=folder)
    return f"git+{folder.as_uri()}@{run('git', 'rev-parse', 'HEAD', cwd=folder).strip()}"


def pipeline_of(project, tmp_path, service, *more, env=()):
    project.commit()
    text = project.felloe("ci", service, *more, cwd=project.folder).stdout
    return SERVICES[service](text, project.folder, tmp_path, env)


def replay(project, tmp_path, service, *more, recipe="", env=()):
    project.write("tool", "#!/bin/sh\necho the tool ran\n").chmod(0o755)
    pack_felloe(project, project.folder / "tools/felloe.whl")
    project.recipe(f'publish.index = "{tmp_path}/index"', recipe, RECIPE)
    return pipeline_of(project, tmp_path, service, *more, env=env)


def passed(results):
    """Azure has one more job, which fails in the place of a build."""
    return [job for job, result in results.items() if result == "passed" and job != "check"]


def published(tmp_path):
    return sorted(path.parts[-3] for path in tmp_path.glob("index/*/*/*.whl"))


@pytest.mark.parametrize("service", SERVICES)
def test_the_steps_lead_from_a_checkout_to_an_index(project, tmp_path, service):
    step = {"github": "- run: {}", "azure": "- bash: {}", "gitlab": "- {}"}[service]
    project.write("after.yml", step.format('ls "$WORK/wheelhouse/records" && echo checked by us'))
    own_steps = (
        f"ci.steps.{service} = {{ after-build = 'after.yml', before-publish = 'after.yml' }}"
    )
    pipeline = replay(project, tmp_path, service, recipe=own_steps)
    assert passed(pipeline("release/1", 1)) == RELEASED, pipeline.log
    assert published(tmp_path) == ["cpu-fast", "cpu-plain"]
    assert pipeline.log.count("checked by us\n") == 3
    (report,) = pipeline.artifacts(1).rglob("report.html")
    assert "It may be published" in report.read_text()
    assert len(pipeline.sarif) == 2
    assert all(json.loads(file.read_text())["runs"][0]["results"] for file in pipeline.sarif)
    if service == "gitlab":
        return

    assert {"github": "::group::test ", "azure": "##[group]test "}[service] in pipeline.log
    assert passed(pipeline("release/1", 2, earlier=1)) == ["felloe", "test"], pipeline.log
    assert "  | the tool ran\n" in pipeline.log


@pytest.mark.full
@pytest.mark.parametrize("service", SERVICES)
def test_a_runner_without_felloe_decides_through_a_bundle(project, tmp_path, service):
    pack_felloe(project, project.folder / "tools/felloe.whl")
    python = "{}.{}".format(*sys.version_info)

    def recipe(answer):
        project.recipe(
            f'matrix = {{ platform = "manylinux_2_34", python = "{python}" }}',
            'environment.kind = "host"',
            'ci = { felloe = "tools/felloe.whl", test-runner = "others" }',
            f'publish = {{ index = "{tmp_path}/index", branches = "release/*" }}',
            expects(answer),
        )

    recipe(41)
    pipeline = pipeline_of(project, tmp_path, service)
    assert "publish" not in passed(pipeline("release/1", 1))
    assert "test.command exited with code 1" in pipeline.log
    recipe(42)
    project.commit()
    assert "publish" in passed(pipeline("release/1", 2)), pipeline.log
    assert "its commands passed" in pipeline.log
    assert published(tmp_path) == ["cpu"]


@pytest.mark.full
@pytest.mark.parametrize("service", SERVICES)
def test_caches_outlast_a_failure_and_only_passed_releases_publish(project, tmp_path, service):
    pipeline = replay(project, tmp_path, service, recipe="test.command = 'test -e {project}/go'")
    assert pipeline("topic", 1) is None
    results = pipeline("main", 1)
    assert passed(results) == ["felloe"] and "failed" in results.values(), pipeline.log
    assert pipeline.restored == [] and len(pipeline.caches) == 2

    project.write("go", "")
    project.commit()
    pipeline.gpu["BROKEN"] = "yes"
    assert passed(pipeline("release/1", 2)) == ["felloe", "build"], pipeline.log
    assert ["release" in key for key in pipeline.restored] == [False, False]
    assert published(tmp_path) == []
    del pipeline.gpu["BROKEN"]
    assert passed(pipeline("release/1", 3)) == RELEASED, pipeline.log
    assert ["release" in key for key in pipeline.restored] == [True, True]


@pytest.mark.full
@pytest.mark.parametrize("service", SERVICES)
def test_a_bucket_takes_the_place_of_artifacts(project, tmp_path, service, minio):
    pipeline = replay(project, tmp_path, service, "--store", minio.url, env=minio.env)
    assert passed(pipeline("release/1", 1)) == RELEASED, pipeline.log
    assert published(tmp_path) == ["cpu-fast", "cpu-plain"]
    assert not list(pipeline.artifacts(1).rglob("*.tar"))
    pipeline.env = {}
    assert passed(pipeline("topic", 2, event="pull_request")) == RELEASED[:3], pipeline.log


@pytest.mark.full
@pytest.mark.parametrize("service", SERVICES)
def test_a_schedule_makes_nightlies_with_a_felloe_of_the_right_hash(project, tmp_path, service):
    wheel = pack_felloe(project, tmp_path / "served/felloe.whl")
    with file_server(wheel.parent) as server:
        project.recipe(f"""
            environment.kind = "host"
            matrix.platform = "manylinux_2_34"
            ci.schedule = "17 3 * * *"
            ci.felloe = "{server.url}/felloe.whl#sha256={hashlib.sha256(wheel.read_bytes()).hexdigest()}"

            [[when]]
            match.scheduled = true
            publish.index = "{tmp_path}/index"
        """)
        pipeline = pipeline_of(project, tmp_path, service)
        assert passed(pipeline("main", 1)) == ["felloe", "build"], pipeline.log
        assert "publish" in passed(pipeline("main", 2, event="schedule")), pipeline.log
        assert len(list(tmp_path.glob("index/cpu/demo/demo-1.0.dev20*.whl"))) == 1
        wheel.write_bytes(wheel.read_bytes() + b"more")
        assert passed(pipeline("main", 3)) == []


def follow_release_guide(project, tmp_path, service, url):
    """Its recipe, with this machine's felloe and index in the place of those that it makes up."""
    (_, recipe), *_ = blocks("docs/guides/releasing.md", "toml")
    source = felloe_repository(project, tmp_path / "felloe")
    recipe = recipe.replace('repository = "pypi"', f'repository = "{url}"')
    (made_up,) = [word for word in recipe.split('"') if word.startswith("git+")]
    project.recipe(recipe.replace(made_up, source))
    run("openssl", "genpkey", "-algorithm", "ed25519", "-out", tmp_path / "release.pem")
    secrets = {"TWINE_USERNAME": "tester", "TWINE_PASSWORD": "a password"}
    secrets["RELEASE_KEY"] = (tmp_path / "release.pem").read_text()
    project.felloe("lock", cwd=project.folder)
    return pipeline_of(project, tmp_path, service, env=secrets)


@pytest.mark.full
@pytest.mark.needs("twine")
@pytest.mark.parametrize("service", SERVICES)
def test_the_release_guide_takes_markupsafe_from_a_tag_to_pip(project, tmp_path, service):
    shutil.rmtree(project.folder)
    download = ["pip", "download", "--no-deps", "--no-binary", "markupsafe", "markupsafe==3.0.3"]
    run(sys.executable, "-m", *download, cwd=tmp_path)
    run("tar", "--no-same-owner", "-xf", "markupsafe-3.0.3.tar.gz", cwd=tmp_path)
    (tmp_path / "markupsafe-3.0.3").rename(project.folder)
    with pypiserver(tmp_path / "served", password="a password") as url:
        pipeline = follow_release_guide(project, tmp_path, service, url)
        project.git("tag", "v3.0.3")
        assert passed(pipeline("tags/v3.0.3", 1)) == ["felloe", "build", "review", "publish"], (
            pipeline.log
        )
        assert "PRIVATE KEY" not in pipeline.log
        (report,) = pipeline.artifacts(1).rglob("report.md")
        assert report.read_text().count("| signed |") == 3
        assert sorted(file.suffix for file in (tmp_path / "served").iterdir()) == [
            ".gz",
            ".whl",
            ".whl",
        ]

        python = conda_prefix("python=3.12") / "bin/python"
        index = ["--index-url", url.replace("//", "//tester:a%20password@") + "/simple"]
        target = ["--only-binary", ":all:", "--no-cache-dir", "--target", tmp_path / "site"]
        run(python, "-m", "pip", "--isolated", "install", *index, *target, "markupsafe")
        run(python, "-c", "import markupsafe._speedups", cwd=tmp_path / "site")
    assert (tmp_path / "felloe.compiles").read_text() == "\n"


@pytest.mark.parametrize("service", first_is_quick(SERVICES))
def test_only_a_tag_is_released_and_its_provenance_reaches_the_index(project, tmp_path, service):
    run("openssl", "genpkey", "-algorithm", "ed25519", "-out", tmp_path / "key.pem")
    run("openssl", "pkey", "-in", tmp_path / "key.pem", "-pubout", "-out", tmp_path / "key.pub")
    use_backend(project, "setuptools")
    project.recipe(f"""
        environment.kind = "host"
        matrix.platform = "manylinux_2_34"
        build.sdist = true
        sign.key = "{{env:RELEASE_KEY}}"
        ci.felloe = "{felloe_repository(project, tmp_path / "felloe")}"
        publish = {{ index = "{tmp_path}/index", tags = "v*" }}
    """)
    pipeline = pipeline_of(project, tmp_path, service)
    project.git("tag", "v1.0")
    assert passed(pipeline("topic", 1, event="pull_request")) == ["felloe", "build"], pipeline.log
    assert passed(pipeline("tags/v1.0", 2)) == ["felloe"]
    assert "sign.key is {env:RELEASE_KEY}, and that variable is empty" in pipeline.log

    pipeline.env["RELEASE_KEY"] = run("base64", "--wrap=0", tmp_path / "key.pem")
    assert "publish" in passed(pipeline("tags/v1.0", 3)), pipeline.log
    files = [*tmp_path.glob("index/cpu/demo/*.whl"), tmp_path / "index/cpu/demo/demo-1.0.tar.gz"]
    project.felloe("verify", "--key", tmp_path / "key.pub", *files)
    assert (tmp_path / "felloe.compiles").read_text() == "\n"


def test_the_action_compiles_felloe_once_and_builds(project, tmp_path):
    project.recipe('environment.kind = "host"\nmatrix.platform = "manylinux_2_34"')
    project.commit()
    workflow = """
        "on": {push: {branches: [main]}}
        jobs:
          wheels:
            runs-on: ubuntu-latest
            steps:
              - uses: actions/checkout@v6
              - {uses: ./felloe, with: {output-dir: dist}}
              - run: felloe audit dist/*.whl
    """
    felloe_repository(project, tmp_path / "felloe")
    pipeline = GitHub(workflow, project.folder, tmp_path)
    pipeline.action = tmp_path / "felloe"
    for number in 1, 2:
        assert pipeline("main", number) == {"wheels": "passed"}, pipeline.log
    assert [key.partition(":")[0] for key in pipeline.restored] == [
        "felloe-program",
        "felloe-action",
    ]
    assert (tmp_path / "felloe.compiles").read_text() == "\n"
