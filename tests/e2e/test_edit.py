"""`felloe edit`, with installers and Python's own parsers as judges."""

import datetime
import email
import json
import subprocess
import sys
from pathlib import Path

import pytest
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import parse_wheel_filename

from archives import make_wheel, read_checked

FILES = {
    "demo/__init__.py": "ANSWER = 42\n",
    "demo.libs/libfoo-12345678.so": "not really a library",
    "{data}/scripts/demo-tool": "#!python\nprint('tool')\n",
    "{info}/licenses/LICENSE": "text",
}


@pytest.fixture
def edit(felloe, tmp_path):
    def run(*arguments, files=FILES, version="1.0", metadata="", **options):
        wheel = make_wheel(tmp_path / "in", files, version=version, metadata=metadata)
        return felloe("edit", "-w", tmp_path / "out", wheel, *arguments, **options)

    return run


def result(done):
    path = Path(done.stdout.strip())
    members = read_checked(path)
    (text,) = [body for name, body in members.items() if name.endswith("/METADATA")]
    return path, members, email.message_from_bytes(text)


@pytest.mark.parametrize("installer", [["pip", "install"], ["uv", "pip", "install"]])
def test_a_renamed_wheel_is_consistent_and_installs(edit, tmp_path, installer):
    done = edit("--name", "Demo-GPU", "--local-version", "ROCm-6.1", metadata="\nName: body\n")
    path, members, metadata = result(done)
    assert path.name == "demo_gpu-1.0+rocm.6.1-py3-none-any.whl"
    assert {name.split("/")[0] for name in members} == {
        "demo",
        "demo.libs",
        "demo_gpu-1.0+rocm.6.1.data",
        "demo_gpu-1.0+rocm.6.1.dist-info",
    }
    assert (metadata["Name"], metadata["Version"]) == ("Demo-GPU", "1.0+rocm.6.1")
    assert metadata.get_payload() == "Name: body\n"

    site = tmp_path / "site"
    options = ["--quiet", "--no-index", "--no-cache-dir", "--target", site]
    subprocess.run([sys.executable, "-m", *installer, *options, path], check=True)
    code = "import demo, importlib.metadata as m; print(demo.ANSWER, m.version('demo-gpu'))"
    seen = subprocess.check_output([sys.executable, "-c", code], cwd=site, text=True)
    assert seen == "42 1.0+rocm.6.1\n"
    assert (site / "bin/demo-tool").exists()


@pytest.mark.parametrize(
    ("before", "arguments", "after"),
    [
        ("1.0", "--version v2.0-RC1", "2.0rc1"),
        ("1.0", "--version 1.0.0", "1.0.0"),
        ("1.0", "--nightly 2026-03-01", "1.0.dev20260301"),
        ("2.4a0.dev3+gabc", "--nightly 7 --local-version +cu129", "2.4a0.dev7+cu129"),
        ("1!1.0+cpu", "--no-local-version", "1!1.0"),
        ("1.0+cpu", "--name other", "1.0+cpu"),
    ],
)
def test_versions(edit, before, arguments, after):
    path, members, metadata = result(edit(*arguments.split(), version=before))
    assert str(parse_wheel_filename(path.name)[1]) == metadata["Version"] == after
    assert list(members)[-1].endswith(f"-{after}.dist-info/RECORD")


def test_today_is_in_utc(edit):
    days = [datetime.datetime.now(datetime.timezone.utc)]
    version = result(edit("--nightly", "today", env={"TZ": "XXX-14"}))[2]["Version"]
    days.append(datetime.datetime.now(datetime.timezone.utc))
    assert version in [f"1.0.dev{day:%Y%m%d}" for day in days]


def test_a_build_tag_reaches_the_name_and_the_wheel_file(edit):
    path, members, _ = result(edit("--build-tag", "2site"))
    assert path.name == "demo-1.0-2site-py3-none-any.whl"
    assert b"Build: 2site\n" in members["demo-1.0.dist-info/WHEEL"]


def test_requirements_keep_their_markers_and_extras(edit):
    before = ["NumPy (>=1.20)", 'numpy; extra == "a"', "onnx[x]>=1 ; os_name=='posix'", "six"]
    done = edit(
        *("--replace-requirement", "numpy < 2", "--replace-requirement", "onnx -> onnx-gpu==2"),
        *("--remove-requirement", "Six", "--remove-requirement", "absent"),
        *("--add-requirement", "numpy<2", "--add-requirement", "cupy; extra == 'GPU_x'"),
        metadata="Provides-Extra: a\n" + "".join(f"Requires-Dist: {r}\n" for r in before),
    )
    metadata = result(done)[2]
    assert metadata.get_all("Requires-Dist") == [
        "numpy<2",
        'numpy<2; extra == "a"',
        "onnx-gpu[x]==2; os_name=='posix'",
        "cupy; extra == 'GPU_x'",
    ]
    assert metadata.get_all("Provides-Extra") == ["a", "gpu-x"]
    assert "no requirement absent to remove" in done.stderr


def test_extras_that_require_the_wheel_itself_follow_it(edit):
    lines = 'Requires-Dist: demo[a]==1.0; extra == "all"\nRequires-Dist: demo-data==1.0\n'
    metadata = result(edit("--name", "demo-nightly", "--nightly", "5", metadata=lines))[2]
    expected = ['demo-nightly[a]==1.0.dev5; extra == "all"', "demo-data==1.0"]
    assert metadata.get_all("Requires-Dist") == expected


def test_the_sbom_follows(edit):
    own, other = "pkg:pypi/demo@1.0?file_name=demo-1.0-py3-none-any.whl", "pkg:pypi/demos@1.0"
    sbom = {
        "bomFormat": "CycloneDX",
        "metadata": {"component": {"name": "demo", "version": "1.0", "purl": own, "bom-ref": own}},
        "dependencies": [{"ref": own, "dependsOn": [other]}],
    }
    files = {"{info}/sboms/a.cdx.json": json.dumps(sbom)}
    members = result(edit("--name", "b", "--local-version", "x", files=files))[1]
    sbom = json.loads(members["b-1.0+x.dist-info/sboms/a.cdx.json"])
    own = "pkg:pypi/b@1.0%2Bx?file_name=b-1.0%2Bx-py3-none-any.whl"
    component = {"name": "b", "version": "1.0+x", "purl": own, "bom-ref": own}
    assert sbom["metadata"]["component"] == component
    assert sbom["dependencies"] == [{"ref": own, "dependsOn": [other]}]


def test_code_that_looks_up_the_old_name_gets_a_warning(edit):
    files = {"demo/__init__.py": "import importlib.metadata as m\nV = m.version('demo')\n"}
    assert "demo/__init__.py calls version('demo')" in edit("--name", "b", files=files).stderr


@pytest.mark.parametrize(
    "text",
    [
        "a.b_c[x, y] >=1, !=1.5.* ; (os_name=='a' or 'b' not in sys_platform) and extra=='z'",
        "a @ file:///x;y ; python_version<'4'",
        "a[]",
        "a 1.0",
        "a>=1+local",
        "a[x",
        "a;",
        "a; python_version",
        "a; python_versoin < '3'",
        "a; python_version < 3",
        "a; (os_name == 'a'",
        "a; os_name == 'a') or (os_name == 'b'",
        "a; os_name = 'a'",
        "a @",
        "a\nName: b",
    ],
)
def test_requirements_are_judged_as_installers_judge_them(edit, text):
    try:
        expected = Requirement(text)
    except InvalidRequirement:
        assert "the requirement 'a" in edit("--add-requirement", text, code=2).stderr
    else:
        assert Requirement(result(edit("--add-requirement", text))[2]["Requires-Dist"]) == expected


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("", 2, "no change"),
        ("--name ../x", 2, "not a valid name"),
        ("--version one", 2, "'one'"),
        ("--local-version a/b", 2, "the local version 'a/b'"),
        ("--nightly soon", 2, "the nightly stamp 'soon'"),
        ("--build-tag x1", 2, "must start with a digit"),
        ("--replace-requirement numpi<2", 1, "did you mean numpy?"),
    ],
)
def test_a_wrong_request_writes_nothing(edit, tmp_path, arguments, code, message):
    assert message in edit(*arguments.split(), code=code, metadata="Requires-Dist: numpy\n").stderr
    assert not list(tmp_path.glob("out/*"))


def test_no_wheel_is_overwritten(felloe, tmp_path):
    first, second = (make_wheel(tmp_path, version=version) for version in ("1.0", "2.0"))
    before = first.read_bytes()
    done = felloe("edit", "-w", tmp_path, "--add-requirement", "a", first, code=1)
    assert "would overwrite the input" in done.stderr
    done = felloe("edit", "-w", tmp_path, "--version", "1.0", second, first, code=1)
    assert "would both become" in done.stderr
    assert first.read_bytes() == before
