"""Runs the commands that the manual shows. Each test sets out what one page takes for granted."""

import platform
import shutil
import sys

import pytest

from archives import make_wheel
from binaries import function
from conftest import ROOT
from manual import PAGES, Desk, script
from projects import PYPROJECT, use_backend
from rigs import run
from rigs.indexes import file_server
from rigs.timestamps import timestamp_server
from rigs.windows import certificate

DEMO = "demo-1.0-cp312-cp312-linux_x86_64.whl"
FOLLOWED = set()
# test_packaging.py runs the commands of this one, which compile felloe.
FOLLOWED.add("docs/development.md")


def follows(*pages):
    FOLLOWED.update(pages)
    return pytest.mark.parametrize("page", pages)


@pytest.fixture
def desk(project, tmp_path):
    project.write("tests/test_it.py", "import demo\ndef test_it(): assert demo.answer() == 42\n")
    project.write(".gitignore", "wheelhouse/\n")
    project.commit()
    return Desk(project.folder, tmp_path, project.felloe)


@pytest.fixture
def wheel(desk, draft):
    """An unrepaired wheel with debug information, as WHEEL, under its name, and in dist/."""
    draft.tag = "cp312-cp312-linux_x86_64"
    draft.metadata = "Requires-Dist: nvidia-cublas-cu12\nRequires-Dist: torch\n"
    draft.core("-g", draft.library(draft.lib / "libfoo.so.1", function("dep", 42), "-g"))
    packed = draft.pack()
    for folder in desk.folder, desk.folder / "dist":
        folder.mkdir(exist_ok=True)
        shutil.copy(packed, folder)
    desk.names["WHEEL"] = DEMO
    desk.env["LD_LIBRARY_PATH"] = draft.lib
    return packed


def test_every_page_with_commands_is_followed():
    assert {page for page in PAGES if script(page)} == FOLLOWED


@follows("README.md")
def test_readme(page, desk, wheel):
    desk.follow(page)
    assert len(list(desk.folder.glob("wheelhouse/demo-1.0-cp312-*manylinux*.whl"))) == 2


@pytest.mark.xdist_group("examples")
@pytest.mark.full
@follows("examples/README.md")
def test_examples(page, desk):
    shutil.copytree(ROOT / "examples", desk.folder / "examples")
    desk.follow(page)
    assert len(list(desk.folder.glob("wheelhouse/**/quad*.whl"))) == 2


@follows("docs/guides/first-wheel.md")
def test_first_wheel(page, desk):
    desk.follow(page)
    assert len(list(desk.folder.glob("wheelhouse/*.whl"))) == 2


@follows("docs/guides/from-cibuildwheel.md")
def test_from_cibuildwheel(page, desk, project):
    project.write("pyproject.toml", PYPROJECT + "[tool.cibuildwheel]\ntest-command = 'true'")
    desk.follow(page)
    assert 'command = "true"' in (desk.folder / "felloe.toml").read_text()
    assert len(list(desk.folder.glob("wheelhouse/*.whl"))) == 1


@follows("docs/guides/gpu.md")
def test_gpu(page, desk, project):
    project.write("kernel.cu", "__global__ void kernel() {}\n")
    backend = project.folder / "backend.py"
    use_kernel = (
        "if 'USE_CUDA' in os.environ:\n"
        "    os.system('cp kernel.cu src')\n"
        "    os.environ['LDFLAGS'] = '-lcudart_static -lrt -ldl -pthread'\n"
    )
    backend.write_text(backend.read_text() + use_kernel)
    assert "PTX compute_90" in desk.follow(page)
    assert len(list(desk.folder.glob("tested/**/demo-1.0+cu129-*.whl"))) == 1


@pytest.mark.alone  # `felloe status` with no id shows the last run of the shared cache.
@pytest.mark.full
@follows("docs/guides/hpc.md")
def test_hpc(page, desk, lmod, slurm):
    lmod.add("GCC/12", ["/usr/bin/gcc", "/usr/bin/g++"])
    lmod.add("Python/3", ["/usr/bin/python3"])
    lmod.add("OpenBLAS/0.3")
    desk.names = {"/shared/felloe-cache": desk.felloe.cache, **desk.names}
    desk.env |= lmod.env | slurm.env
    desk.follow(page)
    assert (desk.root / "installed/demo-1.0+mysite.dist-info").is_dir()


@pytest.mark.full
@follows("docs/guides/windows.md")
def test_windows_guide(page, desk, project, wine):
    use_backend(project, "setuptools")
    desk.follow(page)
    assert list(desk.folder.glob("wheelhouse/symbols/*.pdb"))


@follows("docs/guides/releasing.md")
def test_releasing(page, desk, project):
    """test_ci_replay.py does the rest, which happens on a CI service."""
    use_backend(project, "setuptools")
    project.commit()
    desk.names |= {"https://example.org/tools": "file:///tools"}
    with file_server(desk.root / "bin") as index:
        desk.names['"pypi"'] = f'"{index.url}"'
        assert "would publish demo-1.0.tar.gz" in desk.follow(page)


@pytest.mark.own_cache
@follows("docs/guides/from-auditwheel.md", "docs/identity.md", "docs/audit.md")
def test_pages_that_need_only_a_wheel(page, desk, wheel):
    desk.names["manylinux_2_39"] = "manylinux_" + platform.libc_ver()[1].replace(".", "_")
    assert "-1.0" in desk.follow(page)


@pytest.mark.own_cache
@follows("docs/scan.md")
def test_scan(page, desk, wheel):
    report = '{"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "x"}}, "results": []}]}'
    desk.program("grype", f"touch scanned; echo '{report}'")
    desk.follow(page)
    assert (desk.folder / "scanned").exists() and (desk.folder / "scan.sarif").exists()


@pytest.mark.own_cache
@follows("docs/diff.md")
def test_diff(page, desk):
    for folder, version in ("old", "1.0"), ("new", "1.1"):
        make_wheel(desk.folder / folder, version=version, tag="py3-none-linux_x86_64")
    assert "+ Version: 1.1" in desk.follow(page)


@pytest.mark.full
@follows("docs/gpu-code.md")
def test_gpu_code(page, desk):
    download = ["pip", "download", "--no-deps", "nvidia-nvjpeg-cu12==12.3.1.117"]
    run(sys.executable, "-m", *download, cwd=desk.folder)
    assert "382.9 kB" in desk.follow(page)


@pytest.mark.own_cache
@follows("docs/repair.md")
def test_repair(page, desk, draft, wheel):
    for name in "librocblas.so.4", "libplugin.so":
        draft.library(draft.lib / name, function("other", 1))
    draft.write(draft.outside / "rocblas/kernels.dat", "data")
    desk.names["/opt/rocm/lib"] = draft.outside
    others = [make_wheel(desk.root, name=name) for name in ("nvidia_cublas_cu12", "torch")]
    run("uv", "venv", "--no-config", "--python", sys.executable, desk.root / "venv")
    desk.env["VIRTUAL_ENV"] = desk.root / "venv"
    run("uv", "pip", "install", "--no-index", *others, env={"VIRTUAL_ENV": desk.root / "venv"})
    assert "bundled libfoo.so.1" in desk.follow(page)


@pytest.mark.own_cache
@follows("docs/sbom.md")
def test_sbom(page, desk, project, wheel):
    project.write("foo/COPYING", "The licence")
    assert '"bomFormat": "CycloneDX"' in desk.follow(page)


@pytest.mark.own_cache
@pytest.mark.needs("gdb")
@follows("docs/symbols.md")
def test_symbols(page, desk, project, wheel):
    project.write("crash.py", "")
    desk.names["https://symbols.example.com"] = '"file://$PWD/tree"'
    desk.follow(page)
    assert len(list(desk.folder.glob("tree/buildid/*/debuginfo"))) == 2


@pytest.mark.own_cache
@follows("docs/provenance.md")
def test_provenance(page, desk, wheel):
    shutil.copytree(desk.folder / "dist", desk.folder / "wheelhouse")
    desk.follow(page)
    assert (desk.folder / f"{DEMO}.intoto.jsonl").exists()


@pytest.mark.own_cache
@follows("docs/ci.md")
def test_ci(page, desk):
    desk.follow(page)
    assert (desk.folder / "azure-pipelines.yml").exists()


@follows("docs/distributed.md")
def test_distributed(page, desk, project):
    project.recipe('matrix.python = "3.12"')
    desk.follow(page)
    assert (desk.root / "shared/felloe/runs/nightly-412").is_dir()


@follows("docs/report.md")
def test_report(page, desk, project):
    for folder in "wheelhouse", "dist":
        project.out = desk.folder / folder
        project.build()
    desk.follow(page)
    assert "passed" in (desk.root / "summary.md").read_text()


@follows("docs/publishing.md")
def test_publishing(page, desk, project, minio):
    project.recipe(f"publish = {{ index = '{desk.root}/whl', channel = 'cu129' }}")
    shared = ["--store", desk.root / "shared/store", "--run-id", "412"]
    for folder, options in ("wheelhouse", shared), ("out", []), ("dist", []):
        project.out = desk.folder / folder
        project.build(*options, python=f"3.{sys.version_info.minor}")
    desk.names |= {"s3://acme": minio.url, "https://wheels.example.org": f"file://{desk.root}/whl"}
    desk.env |= minio.env
    desk.follow(page)
    assert (desk.root / "installed/demo/__init__.py").exists()


@pytest.mark.own_cache
@pytest.mark.needs("osslsigncode")
@follows("docs/windows.md")
def test_windows(page, desk, linker):
    module = linker.module("core", "42", "/debug", compile=["-g", "-gcodeview"])
    shutil.copytree(linker.folder, desk.folder / "build/Release")
    made = make_wheel(desk.folder, {"core.pyd": module.read_bytes()}, tag="cp312-cp312-win_amd64")
    certificate(desk.root, "ours")
    for name, copy in ("ours.key", "key.pem"), ("ours.pem", "chain.pem"), ("ours.pem", "root.pem"):
        shutil.copy(desk.root / name, desk.folder / copy)
    signer = f"osslsigncode sign -key {desk.root}/ours.key -certs {desk.root}/ours.pem"
    desk.program("corp-sign", f'shift; for f; do {signer} -in "$f" -out t && mv t "$f"; done')
    desk.program("upload", f'cp "$1" {desk.root}/uploaded')
    with timestamp_server(desk.root) as address:
        desk.names |= {"WHEEL": made.name, " URL": f" {address}"}
        desk.follow(page)
    assert (desk.root / "uploaded").exists()
