"""Libraries that a build takes from other wheels, and the [torch] table.

The torch here is a small one with the real one's shape: a library of its own, and a runtime that it
gets through an extra of a package with no files. scripts/corpus builds against the real one.
"""

import json
import zipfile
from pathlib import Path

import pytest

from archives import make_wheel
from binaries import Environment, function, rpath
from projects import BACKEND, expects
from rigs import run

TAG = "py3-none-manylinux_2_17_x86_64"
SITE = '$(python -c "import sysconfig; print(sysconfig.get_path(\\"platlib\\"))")'
LINK = f"""
    environment.kind = "host"
    matrix.platform = "linux"
    build.ccache = false
    build.before = '''ln -s {SITE} site'''
    build.env.LDFLAGS = "-Lsite/torch/lib -ltorch -Lruntime -l:libruntime.so.3"
"""
KERNEL = '__global__ void fill(int* out) { *out = 1; }\nextern "C" int answer() { return 1; }'
CUDA_EXTENSION = """
    matrix.accelerator = "cuda12.9"
    torch.version = "2.9.0"
    build.env.LDFLAGS = "-lcudart_static -lrt -ldl -pthread"
"""
CUDA_MODULE = """
def is_available():
    return False
def device_count():
    return 0
def get_device_capability(device=None):
    raise RuntimeError("Found no NVIDIA driver")
def what_torch_sees():
    return is_available()
"""


def library(folder, name, source, *flags):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "code.c").write_text(source)
    run(
        "gcc",
        "-shared",
        "-fPIC",
        folder / "code.c",
        f"-Wl,-soname,{name}",
        *flags,
        "-o",
        folder / name,
    )
    return folder / name


class Releases:
    def __init__(self, folder):
        self.scratch, self.folder = folder / "scratch", folder / "releases"
        self.runtime = library(self.scratch, "libruntime.so.3", function("runtime", 2))
        files = {"vendor/lib/libruntime.so.3": self.runtime.read_bytes()}
        make_wheel(self.folder, files, "vendor_runtime", "3.1", TAG)
        requires = (
            "Provides-Extra: runtime\nRequires-Dist: vendor-runtime==3.1; extra == 'runtime'\n"
        )
        requires += "Provides-Extra: other\nRequires-Dist: absent; extra == 'other'\n"
        make_wheel(self.folder, {}, "toolkit", "1", "py3-none-any", requires)

    def torch(self, version, answer, cuda="12.9", folder=None):
        code = function("torch", answer - 2, "runtime")
        made = library(
            self.scratch, "libtorch.so", code, self.runtime, rpath("$ORIGIN/../../vendor/lib")
        )
        files = {
            "torch/__init__.py": "from torch import cuda",
            "torch/cuda.py": CUDA_MODULE,
            "torch/version.py": f"__version__ = {version!r}\ncuda = {cuda!r}\nhip = None\n",
            "torch/lib/libtorch.so": made.read_bytes(),
        }
        requires = "Requires-Dist: toolkit[runtime]; platform_system == 'Linux'\n"
        requires += "Requires-Dist: absent; platform_system == 'Darwin'\n"
        return make_wheel(folder or self.folder, files, "torch", version, TAG, requires)


@pytest.fixture
def releases(tmp_path, monkeypatch, project):
    made = Releases(tmp_path)
    made.torch("2.8.0", 40)
    made.torch("2.9.0", 50)
    for name in ("PIP_EXTRA_INDEX_URL", "PIP_CONSTRAINT"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PIP_FIND_LINKS", str(made.folder))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    # The runtime is also where a toolkit would have it, outside any wheel.
    library(project.folder / "runtime", "libruntime.so.3", function("runtime", 1000))
    project.code(function("answer", "torch", "runtime"))
    return made


def require(project, requirement):
    line = "Provides-Extra: more"
    project.write("backend.py", BACKEND.replace(line, f"Requires-Dist: {requirement}\\n{line}"))


def build(project, *more, **options):
    return project.build(*more, python=None, **options)


def requirements(project):
    lines = project.members()["demo-1.0.dist-info/METADATA"].decode().splitlines()
    return [line.partition(" ")[2] for line in lines if line.startswith("Requires-Dist: torch")]


def bundled(project):
    return [name for name in project.members() if name.startswith("demo.libs/")]


def test_a_linked_requirement_needs_no_naming_and_is_tested_at_its_version(project, releases):
    require(project, "torch")
    project.recipe(LINK, 'build.requires = ["torch==2.8.0"]', expects(42))
    said = build(project).stderr
    assert bundled(project) == []
    assert 'its requirement "torch" also allows versions that may not fit' in said

    hinted = said.partition('hint: require "')[2].partition('"')[0]
    assert hinted == "torch==2.8.*"
    project.clear_output()
    assert (
        "its requirement" not in build(project, "--set", f"wheel.replace-requires={hinted}").stderr
    )
    assert "compile" not in project.ran()


def test_a_requirement_that_the_recipe_adds_counts_too(project, releases):
    project.recipe(
        LINK, 'build.requires = ["torch==2.8.0"]', 'wheel.requires = ["torch"]', expects(42)
    )
    build(project)
    assert bundled(project) == []


def test_a_test_may_ask_for_another_version_and_is_told(project, releases):
    require(project, "torch")
    project.recipe(
        LINK, 'build.requires = ["torch==2.8.0"]', expects(52), 'requires = ["torch>=2.9"]'
    )
    assert "linked to torch 2.8.0, but tested against 2.9.0" in build(project).stderr


def test_a_requirement_that_rules_the_linked_version_out_is_named(project, releases):
    require(project, "torch>=2.9")
    project.recipe(LINK, 'build.requires = ["torch==2.8.0"]')
    assert '"torch>=2.9" rules that version out' in build(project).stderr


@pytest.mark.parametrize("is_removed", [False, True])
def test_libraries_of_what_the_wheel_does_not_require_are_bundled_and_listed(
    project, releases, is_removed
):
    if is_removed:
        require(project, "torch")
    removal = 'wheel.remove-requires = ["torch"]' if is_removed else ""
    project.recipe(LINK, 'build.requires = ["torch==2.8.0"]', removal)
    said = build(project).stderr
    assert len(bundled(project)) == 2
    (line,) = [line for line in said.splitlines() if line.startswith("bundled: ")]
    assert "matches no library" not in Path(project.jobs("finish")[0]["log"]).read_text()
    assert "libtorch.so (" in line and "libruntime.so.3 (" in line


def test_the_torch_table_follows_an_axis_and_an_index(project, releases, tmp_path, monkeypatch):
    monkeypatch.delenv("PIP_NO_INDEX")
    (tmp_path / "empty").mkdir()
    monkeypatch.setenv("PIP_INDEX_URL", (tmp_path / "empty").as_uri())
    folder = tmp_path / "cpu/torch"
    wheels = [releases.torch(f"2.{n}.1+cpu", n, None, folder) for n in (7, 8)]
    (folder / "index.html").write_text("".join(f'<a href="{w.name}">{w.name}</a>' for w in wheels))
    require(project, "torch>=1")
    project.recipe(
        LINK,
        f"""
        matrix.torch = ["2.7", "2.8.1"]
        torch = {{ version = "{{torch}}", index = "{tmp_path.as_uri()}/{{accelerator-tag}}" }}
        wheel.local-version = "pt{{torch}}"
        """,
        expects('2 + int(\\"{torch}\\"[2])'),
    )
    assert "warning" not in build(project).stderr
    pins = []
    for name in project.wheels():
        with zipfile.ZipFile(project.out / name) as archive:
            (metadata,) = [member for member in archive.namelist() if member.endswith("/METADATA")]
            pins += [w for w in archive.read(metadata).decode().split() if w.startswith("torch")]
    assert pins == ["torch==2.7.*", "torch==2.8.1"]


def test_a_build_script_sees_the_variants_gpus(project, releases):
    probe = "import torch.cuda as c; print(c.is_available(), c.device_count(), c.get_device_capability(1), c.what_torch_sees())"
    project.code(KERNEL, ".cu")
    project.recipe(
        CUDA_EXTENSION,
        'build.gpu-targets = ["sm_80", "sm_90"]',
        f"""build.before = "python -c '{probe}' > demo/seen.txt" """,
    )
    project.build(env={"CUDA_VISIBLE_DEVICES": ""})
    assert project.members()["demo/seen.txt"] == b"True 2 (9, 0) False\n"
    assert requirements(project) == ["torch==2.9.0"]

    releases.torch("2.10.0", 1, cuda="13.0")
    refusal = project.build("--set", "torch.version=2.10.0", code=1).stderr
    assert "torch 2.10.0 is built for cuda13.0, and this build is for cuda12.9" in refusal


def test_the_sdist_sees_the_variants_gpus_too(project, releases):
    """Many a setup.py lists its .cu files only where it sees a GPU, and an sdist packs that list."""
    probe = "import tarfile, torch; assert torch.cuda.get_device_capability() == (8, 0)"
    project.write("backend.py", BACKEND.replace("import tarfile", probe))
    project.code(KERNEL, ".cu")
    project.recipe(CUDA_EXTENSION, 'build.gpu-targets = ["sm_80"]', "build.sdist = true")
    project.build(env={"CUDA_VISIBLE_DEVICES": ""})
    assert (project.out / "demo-1.0.tar.gz").exists()


def test_an_audit_needs_no_flags_and_checks_what_is_installed(project, releases, tmp_path):
    project.recipe(LINK, 'torch.version = "2.8.0"')
    build(project)

    def audit(*flags):
        report = json.loads(project.felloe("audit", "--json", project.wheel(), *flags).stdout)
        places = {
            one["name"]: one["place"] for one in report["libraries"] if one["source"] != "system"
        }
        return places, [one["id"] for one in report["findings"] if one["id"] != "build-path"]

    places = {"libtorch.so": "torch", "libruntime.so.3": "vendor-runtime"}
    assert audit() == (places, ["unchecked-library"])
    others = [path for path in releases.folder.iterdir() if not path.name.startswith("torch-2.9")]
    installed = Environment(tmp_path / "installed", *others)
    assert audit("--site-packages", installed.site) == (places, [])

    library(installed.site / "torch/lib", "libtorch.so", function("renamed", 1))
    assert audit("--site-packages", installed.site) == (places, ["undefined-symbol"])


def test_an_audit_follows_the_requirements_of_a_wheel_that_others_made(felloe, releases, tmp_path):
    def levels(wheel):
        report = json.loads(felloe("audit", "--json", wheel).stdout)
        return {one["id"]: one["level"] for one in report["findings"] if one["id"] != "wrong-tag"}

    torch = releases.scratch / "libtorch.so"
    files = {"demo/lib/libtorch.so": torch.read_bytes()}
    for requirement, expected in [
        ("vendor-runtime", {"unchecked-library": "note"}),
        ("vendor-runtime; sys_platform == 'win32'", {"missing-library": "error"}),
        ("numpy", {"missing-library": "error"}),
    ]:
        wheel = make_wheel(tmp_path, files, tag=TAG, metadata=f"Requires-Dist: {requirement}\n")
        assert levels(wheel) == expected

    # Like the real one, this torch exports a function that newer releases of libstdc++ have too.
    newer = "_ZSt28__throw_bad_array_new_lengthv"
    torch = library(tmp_path / "newer", "libtorch.so", function(newer, 1))
    code = function("answer", newer)
    user = library(tmp_path / "user", "core.so", code, torch, "-Wl,--no-as-needed", "-lstdc++")
    files = {"demo/core.so": user.read_bytes()}
    wheel = make_wheel(tmp_path, files, tag=TAG, metadata="Requires-Dist: torch\n")
    assert levels(wheel) == {"unchecked-library": "note"}
    shown = felloe("audit", wheel).stdout
    assert shown.startswith("Verdict: no errors, no warnings\n") and '"manylinux_' in shown


@pytest.mark.parametrize(
    ("file", "text", "version", "cuda"),
    [
        ("setup.py", "from torch.utils.cpp_extension import CUDAExtension", "2.16.0", "13.2"),
        ("pyproject.toml", "[build-system]\nrequires = ['torch==2.7.0']", "2.7.0", "12.6"),
        ("pyproject.toml", "[build-system]\nrequires = ['Torch<2.9']", "2.8.0", "12.8"),
    ],
)
def test_init_recognises_an_extension(project, file, text, version, cuda):
    project.write(file, text)
    project.write("src/kernel.cu", "")
    project.felloe("init", project.folder, "--python", "3.12")
    (planned,) = project.plan()["builds"]
    assert planned["id"].endswith(f"cuda{cuda}")
    assert planned["settings"]["torch.version"] == version


def test_a_gpu_extension_must_name_its_targets(project):
    project.recipe('matrix.accelerator = "cuda12.9"\ntorch.version = "2.9"')
    assert 'build.gpu-targets = ["sm_80"]' in project.felloe("plan", project.folder, code=2).stderr
