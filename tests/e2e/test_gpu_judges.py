"""The GPU code that `felloe audit` reports, judged by cuobjdump and clang-offload-bundler."""

import json
import os
import re
import zipfile
from collections import Counter
from pathlib import Path

import pytest

from archives import make_wheel
from rigs import conda_prefix, run

pytestmark = [pytest.mark.full, pytest.mark.needs("conda")]

KERNEL = "__global__ void NAME(float* x) { x[threadIdx.x] *= 2; }\n"


def audited(felloe, library, folder):
    files = {"demo/libgpu.so": library.read_bytes()}
    wheel = make_wheel(folder, files, tag="py3-none-linux_x86_64", method=zipfile.ZIP_STORED)
    found = json.loads(felloe("audit", "--json", wheel).stdout)["gpu"]
    wheel.unlink()
    return found[0] if found else {"cuda": None, "targets": []}


def column(code, name):
    return {target["name"]: target[name] for target in code["targets"]}


def section_size(library, names):
    rows = re.findall(rf" (?:{names}) +PROGBITS +\w+ \w+ (\w+)", run("readelf", "-SW", library))
    return sum(int(size, 16) for size in rows)


def cuobjdump_images(library):
    if not section_size(library, r"\.nv_fatbin|__nv_relfatbin"):
        return {}
    listing = run(
        conda_prefix("cuda-cuobjdump") / "bin/cuobjdump", "-all", "-lelf", "-lptx", library
    )
    images = re.findall(r"\.sm_(\w+)\.(cubin|ptx)$", listing, re.MULTILINE)
    return Counter(f"{'sm' if kind == 'cubin' else 'compute'}_{name}" for name, kind in images)


def as_cuobjdump_lists(code):
    """Its listing has no LTO IR, and drops the f of a family's target."""
    images = Counter()
    for name, count in column(code, "images").items():
        if not name.startswith("lto_"):
            images[name.removesuffix("f")] += count
    return images


def kernels(folder, suffix, header=""):
    for name in ("first", "second"):
        (folder / f"{name}{suffix}").write_text(header + KERNEL.replace("NAME", name))
    return [f"first{suffix}", f"second{suffix}"]


def test_the_libraries_of_a_cuda_toolkit(felloe, tmp_path):
    """CUDA_LIBRARIES names a whole toolkit's folder, in place of two libraries of conda-forge."""
    folder = os.environ.get("CUDA_LIBRARIES") or (
        conda_prefix("libcurand", "libnvjpeg", "cuda-version=12.9") / "lib"
    )
    images = 0
    for library in sorted({path.resolve() for path in Path(folder).glob("lib[cn]*.so.*")}):
        code = audited(felloe, library, tmp_path)
        found = as_cuobjdump_lists(code)
        assert found == cuobjdump_images(library), library
        size = section_size(library, r"\.nv_fatbin|__nv_relfatbin")
        counted = sum(column(code, "bytes").values())
        print(library.name, code["cuda"], found.total(), counted, size)
        assert 0.95 * size <= counted <= size, library
        images += found.total()
    assert images > 100


@pytest.mark.parametrize("version", ["12.9", "13.0"])
@pytest.mark.parametrize("compression", ["none", "speed", "size"])
def test_what_nvcc_makes(felloe, tmp_path, version, compression):
    toolkit = conda_prefix("cuda-nvcc-impl", "cuda-cudart-static", f"cuda-version={version}")
    targets = ["sm_80", "sm_90a", "sm_100f", "compute_90"]
    options = [f"-gencode=arch=compute_{name.partition('_')[2]},code={name}" for name in targets]
    options += [f"--compress-mode={compression}", "-Xfatbin=-compress-all", "-Xcompiler=-fPIC"]
    sources = kernels(tmp_path, ".cu")
    run(toolkit / "bin/nvcc", "-c", *options, *sources, cwd=tmp_path)
    run("g++", "-shared", "first.o", "second.o", "-o", "libgpu.so", cwd=tmp_path)

    code = audited(felloe, tmp_path / "libgpu.so", tmp_path)
    assert column(code, "images") == dict.fromkeys(targets, 2)
    assert code["cuda"] == version
    assert as_cuobjdump_lists(code) == cuobjdump_images(tmp_path / "libgpu.so")


@pytest.fixture(scope="module")
def hip(tmp_path_factory):
    """A library of two files from hipcc, and the code objects of the first as clang unpacks them."""
    folder = tmp_path_factory.mktemp("hip")
    targets = ["gfx90a:xnack-", "gfx1030"]
    sources = kernels(folder, ".hip", "#include <hip/hip_runtime.h>\n")
    options = [f"--offload-arch={target}" for target in targets]
    run("hipcc", "-fPIC", "-shared", *options, *sources, "-o", "libgpu.so", cwd=folder)
    run("objcopy", "-Obinary", "--only-section=.hip_fatbin", "libgpu.so", "bundle", cwd=folder)
    ids = ",".join(f"hipv4-amdgcn-amd-amdhsa--{target}" for target in targets)
    outputs = [f"--output={target}" for target in targets]
    bundler("--unbundle", "--input=bundle", f"--targets={ids}", *outputs, cwd=folder)
    return folder, targets, ids


def bundler(*arguments, **options):
    program = conda_prefix("clang-tools=19") / "bin/clang-offload-bundler"
    return run(program, "--type=bc", *arguments, **options)


@pytest.mark.needs("hipcc", "llvm")
def test_what_hipcc_makes(felloe, tmp_path, hip):
    folder, targets, _ = hip
    code = audited(felloe, folder / "libgpu.so", tmp_path)
    assert column(code, "images") == dict.fromkeys(targets, 2)
    for target, size in column(code, "bytes").items():
        assert size == pytest.approx(2 * (folder / target).stat().st_size, rel=0.01)


@pytest.mark.needs("hipcc", "llvm")
def test_compressed_bundles(felloe, tmp_path, hip):
    folder, targets, ids = hip
    bundle = tmp_path / "bundle"
    inputs = [f"--input={name}" for name in (os.devnull, *targets)]
    ids = "host-x86_64-unknown-linux-gnu," + ids
    bundler("--compress", f"--targets={ids}", *inputs, f"--output={bundle}", cwd=folder)
    assert bundle.read_bytes().startswith(b"CCOB") and b"gfx1030" not in bundle.read_bytes()
    section = '.section .hip_fatbin,"a"\n' + '.balign 4096\n.incbin "bundle"\n' * 2
    run("gcc", "-shared", "-xassembler", "-", "-o", "libgpu.so", input=section, cwd=tmp_path)

    code = audited(felloe, tmp_path / "libgpu.so", tmp_path)
    assert column(code, "images") == dict.fromkeys(targets, 2)
    assert sum(column(code, "bytes").values()) == 2 * bundle.stat().st_size
