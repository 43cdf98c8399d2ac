"""`felloe ci`: the files, and logs in each service. test_ci_replay.py runs their steps."""

import json
import sys

import pytest

from conftest import ROOT
from projects import expects
from rigs import conda_prefix, run
from rigs.ci import SERVICES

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

WINDOWS = f"""
matrix = {{ python = "3.12", platform = "win_amd64", tools = ["msvc", "mingw"] }}
ci = {{ felloe = "git+https://example.org/felloe.git@{"a" * 40}", schedule = "17 3 * * *" }}
publish = {{ repository = "pypi", tags = ["v*"] }}
authenticode = {{ key = "{{env:CODE_KEY}}", certificate = "{{env:CODE_CHAIN}}" }}

[[when]]
match.tools = "msvc"
environment.kind = "host"
"""

MACOS = """
matrix.platform = ["macosx_11_0_arm64", "macosx_10_13_x86_64", "musllinux_1_2", "manylinux_2_28_s390x"]
publish.repository = "pypi"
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
        (WINDOWS, ["--store", "s3://runs/demo", "--set", "ci.aws-role=arn:aws:iam::1:role/a"]),
        (MACOS, []),
        (MACOS, ["--store", "s3://runs/demo"]),
        (f"ci.felloe = 'https://example.org/a.whl#sha256={'0' * 64}'", []),
    ]
    files = [tmp_path / f"{number}.yml" for number in range(len(cases))]
    for file, (recipe, more) in zip(files, cases, strict=True):
        project.recipe(recipe)
        generate(project, service, "-o", file, *more)
    schema = {"github": "github-workflows", "azure": "azure-pipelines", "gitlab": "gitlab-ci"}
    check = [sys.executable, "-m", "check_jsonschema", "--builtin-schema"]
    if service == "github":
        run(*check, "vendor.github-actions", ROOT / "action.yml")
    check.append(f"vendor.{schema[service]}")
    if service == "gitlab":
        check += ["--regex-variant", "nonunicode"]
    if service == "azure":
        check += ["--data-transform", "azure-pipelines", "--regex-variant", "nonunicode"]
    run(*check, *files)
    if service == "github":
        actionlint = conda_prefix("actionlint") / "bin/actionlint"
        run(actionlint, "-ignore", 'label ".*" is unknown', *files)

    awkward = files[2].read_text()
    assert str(tmp_path) not in awkward
    if service == "gitlab":  # it has no expressions in scripts, and passes secrets by itself
        return
    assert "${{ secrets.OTHER" not in awkward and "'${{' }} secrets.OTHER }} @job@" in awkward
    assert "${{ c" not in awkward.partition("\n")[2] and "$(b)" not in awkward.partition("\n")[2]
    assert "LICENCE_KEY: $" in awkward and "FELLOE_KEY_PASSPHRASE: $" in awkward
    assert ".tar" not in files[3].read_text()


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
    assert jobs["publish"]["permissions"] == {"contents": "read", "id-token": "write"}
    assert jobs["publish"]["steps"][-1]["run"].endswith("--attest\n")
    assert "TWINE_PASSWORD" in generate(project, "azure").stdout

    project.recipe(MATRIX, POOLS)
    jobs = yaml.safe_load(generate(project, "github", "--skip", "*cpu").stdout)["jobs"]
    assert list(jobs) == ["build", "build_2", "test", "test_2"]
    (entry,) = jobs["test_2"]["strategy"]["matrix"]["include"]
    assert entry.pop("stages") == "main"
    assert entry["builds"] == "cp313-manylinux_2_28_x86_64-cuda12.9"
    assert [entry] == jobs["build_2"]["strategy"]["matrix"]["include"]


@pytest.mark.own_cache
def test_a_stale_file_is_noticed(project):
    assert "wrote ci.yml for" in generate(project, "github", "-o", "ci.yml").stderr
    generate(project, "github", "-o", "ci.yml", "--check")
    project.recipe(MATRIX)
    assert "does not match" in generate(project, "github", "-o", "ci.yml", "--check", code=1).stderr
    assert "github, azure and gitlab" in generate(project, "jenkins", code=2).stderr


@pytest.mark.own_cache
@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("felloe = 'felloe'", "felloe is on no public index"),
        ("felloe = 'git+https://example.org/felloe@v1'", "names no commit"),
        ("felloe = 'https://example.org/felloe.whl'", "a URL with no SHA-256"),
        ("felloe = 'tools/felloe.whl'", "there is no file tools/felloe.whl"),
        ("schedule = 'nightly'", "is not a cron line"),
        ("steps.before-built = 'steps.yml'", "the places are before-build"),
        ("steps.after-build = 'steps.yml'", "steps.yml:2: this file must be a YAML list"),
    ],
)
def test_a_setting_that_would_give_a_broken_pipeline_is_refused(project, setting, cause):
    project.write("steps.yml", "# Ours\nsteps:\n  - run: make\n")
    project.recipe(f"[ci]\n{setting}")
    assert cause in generate(project, "github", code=2).stderr


@pytest.mark.own_cache
def test_steps_as_people_save_them_give_the_same_pipeline(project):
    project.recipe("ci.steps.after-build = 'steps.yml'")
    clean = "- name: Sign\n  run: |\n    one\n\n    # two\n"
    project.write("steps.yml", clean)
    done = generate(project, "github")
    assert 'felloe = "git+URL@COMMIT"' in done.stderr
    indented = "".join("  " + line for line in clean.splitlines(keepends=True))
    for text in ["\ufeff" + clean.replace("\n", "\r\n"), "---\n# Ours\n" + indented, clean.strip()]:
        (project.folder / "steps.yml").write_bytes(text.encode())
        assert generate(project, "github").stdout == done.stdout


@pytest.mark.own_cache
@pytest.mark.needs("yaml")
def test_windows_builds_get_their_machines_and_programs(project):
    import yaml

    project.recipe(WINDOWS)
    jobs = yaml.safe_load(generate(project, "github").stdout)["jobs"]
    assert (jobs["build"]["runs-on"], jobs["build"]["needs"]) == (["windows-latest"], ["felloe"])
    assert "scripts/build-windows" in str(jobs["felloe"]) and "apt-get" not in str(jobs["build"])
    assert "for program in osslsigncode wine;" in str(jobs["build_2"])
    assert jobs["felloe"]["runs-on"] == jobs["publish"]["runs-on"] == "ubuntu-latest"
    assert jobs["build"]["timeout-minutes"] == 360
    assert '{vmImage: "windows-latest"}' in generate(project, "azure").stdout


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
