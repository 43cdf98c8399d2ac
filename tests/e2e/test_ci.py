"""`felloe ci`: the files, their steps replayed, and logs in each service."""

import json
import sys

import pytest

from projects import expects
from rigs import conda_prefix, run
from rigs.ci import Azure, GitHub

SERVICES = {"github": GitHub, "azure": Azure}

MATRIX = """
[matrix]
python = ["3.12", "3.13"]
accelerator = ["cpu", "cuda12.9"]

[[when]]
match = { accelerator = "cuda*" }
wheel.local-version = "cu129"
test.needs = "gpu"
"""

AWKWARD = """
environment.secrets = ["LICENCE_KEY", "VENDOR_*"]
ci.runner = ["big: 'one' #1", "${{ github.token }}"]
ci.install = ["echo '${{ secrets.OTHER }} @job@'", "if true; then\\n  echo yes\\nfi"]
ci.environment = "it's: live"
sign.key = "key.pem"
publish.repository = "https://index.example.org/"
publish.symbols = "s3://symbols/all"
publish.branches = ["it's", "v[0-9]*-lts"]
"""

POOLS = """
[[when]]
match = { python = "3.13" }
ci.runner = "newer"
ci.gpu-runner = "newer-gpus"
"""


def generate(project, service, *more, **options):
    return project.felloe("ci", service, *more, cwd=project.folder, **options)


@pytest.mark.needs("check-jsonschema", "conda")
@pytest.mark.parametrize("service", SERVICES)
def test_the_files_pass_the_services_checks(project, tmp_path, service):
    cases = [
        ("", []),
        ('publish.repository = "pypi"\nci.environment = "pypi"\n' + MATRIX, []),
        (AWKWARD + MATRIX + POOLS, ["--set", "build.env.A=$(b) ${{ c }}\n'd'"]),
        ('publish.index = "s3://wheels"\n' + MATRIX, ["--store", "s3://runs/demo"]),
    ]
    files = [tmp_path / f"{number}.yml" for number in range(len(cases))]
    for file, (recipe, more) in zip(files, cases, strict=True):
        project.recipe(recipe)
        generate(project, service, "-o", file, *more)
    schema = {"github": "github-workflows", "azure": "azure-pipelines"}[service]
    check = [sys.executable, "-m", "check_jsonschema", "--builtin-schema", f"vendor.{schema}"]
    if service == "azure":
        check += ["--data-transform", "azure-pipelines", "--regex-variant", "nonunicode"]
    run(*check, *files)
    if service == "github":
        actionlint = conda_prefix("actionlint") / "bin/actionlint"
        run(actionlint, "-ignore", 'label ".*" is unknown', *files)

    awkward = files[2].read_text()
    assert "${{ secrets.OTHER" not in awkward and "'${{' }} secrets.OTHER }} @job@" in awkward
    assert "${{ c" not in awkward.partition("\n")[2] and "$(b)" not in awkward.partition("\n")[2]
    assert str(tmp_path) not in awkward
    assert "LICENCE_KEY: $" in awkward and "FELLOE_KEY_PASSPHRASE: $" in awkward
    assert "artifact@" not in files[3].read_text().lower()


@pytest.mark.own_cache
@pytest.mark.needs("yaml")
def test_jobs_follow_variants_and_pools(project):
    import yaml

    project.recipe('publish.repository = "pypi"\nci.gpu-runner = ["self-hosted", "a100"]', MATRIX)
    jobs = yaml.safe_load(generate(project, "github").stdout)["jobs"]
    groups = {
        name: [entry["builds"] for entry in jobs[name]["strategy"]["matrix"]["include"]]
        for name in ("build", "test")
    }
    cpu, cuda = (f"cp3*-manylinux_2_28_x86_64-{name}" for name in ("cpu", "cuda12.9"))
    assert groups == {"build": [cpu, cuda], "test": [cuda]}
    assert jobs["test"]["runs-on"] == ["self-hosted", "a100"]
    assert jobs["publish"]["permissions"] == {"id-token": "write"}
    assert jobs["publish"]["steps"][-1]["run"].endswith("--attest\n")
    assert "TWINE_PASSWORD" in generate(project, "azure").stdout

    project.recipe(MATRIX, POOLS)
    jobs = yaml.safe_load(generate(project, "github", "--skip", "*cpu").stdout)["jobs"]
    assert list(jobs) == ["build", "build_2", "test", "test_2"]
    (entry,) = jobs["test_2"]["strategy"]["matrix"]["include"]
    assert entry["builds"] == "cp313-manylinux_2_28_x86_64-cuda12.9"
    assert [entry] == jobs["build_2"]["strategy"]["matrix"]["include"]


@pytest.mark.own_cache
def test_a_stale_file_is_noticed(project):
    generate(project, "github", "-o", "ci.yml")
    generate(project, "github", "-o", "ci.yml", "--check")
    project.recipe(MATRIX)
    assert "does not match" in generate(project, "github", "-o", "ci.yml", "--check", code=1).stderr
    assert "github and azure" in generate(project, "gitlab", code=2).stderr


def replay(project, tmp_path, service, *more, env=()):
    project.write("tool", "#!/bin/sh\necho the tool ran\n").chmod(0o755)
    project.recipe(f"""
        environment.kind = "host"
        matrix.platform = "manylinux_2_34"
        matrix.flavour = ["plain", "fast"]
        ci.gpu-runner = "gpus"
        ci.install = "felloe --version"
        publish.index = "{tmp_path}/index"
        publish.branches = "release/*"

        [[when]]
        match = {{ flavour = "fast" }}
        wheel.local-version = "fast"
        build.outputs = "tool"
        test.needs = "gpu"
        test.pass = "BROKEN"
        test.command = ['{{extras}}/tool', 'test -z "$BROKEN"']
    """)
    project.commit()
    text = generate(project, service, *more).stdout
    return SERVICES[service](text, project.folder, tmp_path, project.felloe.program, env)


def published(tmp_path):
    return sorted(path.parts[-3] for path in tmp_path.glob("index/*/*/*.whl"))


ALL_PASS = {"build": "passed", "test": "passed", "publish": "passed"}


@pytest.mark.needs("yaml")
@pytest.mark.parametrize("service", SERVICES)
def test_the_steps_lead_from_a_checkout_to_an_index(project, tmp_path, service):
    pipeline = replay(project, tmp_path, service)
    assert pipeline("release/1", 1) == ALL_PASS, pipeline.log
    assert published(tmp_path) == ["cpu-fast", "cpu-plain"]
    assert "  | the tool ran\n" in pipeline.log
    assert {"github": "::group::test ", "azure": "##[group]test "}[service] in pipeline.log
    assert len(pipeline.sarif) == 2
    assert all(json.loads(file.read_text())["runs"][0]["results"] for file in pipeline.sarif)

    again = pipeline("release/1", 2, earlier=1)
    assert again == {"build": "skipped", "test": "passed", "publish": "skipped"}, pipeline.log
    assert "  | the tool ran\n" in pipeline.log


@pytest.mark.needs("yaml")
@pytest.mark.full
@pytest.mark.parametrize("service", SERVICES)
def test_caches_fall_back_and_only_passed_releases_publish(project, tmp_path, service):
    pipeline = replay(project, tmp_path, service)
    assert pipeline("topic", 1) == {**ALL_PASS, "publish": "skipped"}, pipeline.log
    assert pipeline.restored == []
    pipeline.gpu["BROKEN"] = "yes"
    assert pipeline("release/1", 2) == {"build": "passed", "test": "failed", "publish": "skipped"}
    assert ["release/1" in key for key in pipeline.restored] == [False, False]
    assert published(tmp_path) == []
    project.commit()
    del pipeline.gpu["BROKEN"]
    assert pipeline("release/1", 3) == ALL_PASS, pipeline.log
    assert ["release/1" in key for key in pipeline.restored] == [True, True]
    assert not any(pipeline.commit() in key for key in pipeline.restored)


@pytest.mark.needs("yaml")
@pytest.mark.full
@pytest.mark.parametrize("service", SERVICES)
def test_a_bucket_takes_the_place_of_artifacts(project, tmp_path, service, minio):
    pipeline = replay(project, tmp_path, service, "--store", minio.url, env=minio.env)
    assert pipeline("release/1", 1) == ALL_PASS, pipeline.log
    assert published(tmp_path) == ["cpu-fast", "cpu-plain"]
    assert not pipeline.artifacts(1).exists()


@pytest.mark.parametrize(
    ("env", "marks"),
    [
        (
            {"GITHUB_ACTIONS": "true"},
            ["::group::test ", "::endgroup::", "::error title=cp312-manylinux_2_28_x86_64::"],
        ),
        (
            {"GITHUB_ACTIONS": None, "TF_BUILD": "True"},
            ["##[group]test ", "##[endgroup]", "##vso[task.logissue type=error]cp312-"],
        ),
    ],
)
def test_logs_fold_and_failures_are_annotated(project, env, marks):
    project.write(
        "noise.txt", "::error::forged\nbar\r::error::forged\n##vso[task.complete]forged\n"
    )
    project.recipe(expects(0), 'before = "cat {project}/noise.txt"')
    lines = project.build(env=env, code=1).stderr.splitlines()
    assert all(any(line.startswith(mark) for line in lines) for mark in marks)
    forged = [line for line in lines if "forged" in line]
    assert forged and all(line.startswith("  | ") and "##vso" not in line for line in forged)


def test_sarif_has_what_failed_a_scan(project):
    project.recipe('scan.fail-on = "BA4002"')
    project.build(code=1)
    sarif = json.loads(project.felloe("report", project.out, "--sarif").stdout)
    results = sarif["runs"][0]["results"]
    assert {result["ruleId"] for result in results if result["properties"]["blocking"]} == {
        "BA4002"
    }
