"""The ways to satisfy a library besides bundling it under a hashed name."""

import sys

import pytest

from binaries import DATA, Draft, Environment, dynamic, function, rpath, runpath
from rigs import KEPT, locked, run

OPENER = """#include <dlfcn.h>
    int answer(void) {
      void* library = dlopen("%s", RTLD_NOW);
      return library ? ((int (*)(void))dlsym(library, "plugin"))() : -1;
    }"""
READS_ITS_DATA = """#define _GNU_SOURCE
    #include <dlfcn.h>
    #include <stdio.h>
    #include <string.h>
    int dep(void);
    int plugin(void) {
      Dl_info self; char path[4096]; int value = 0;
      dladdr((void*)plugin, &self);
      strcpy(strrchr(strcpy(path, self.dli_fname), '/'), "/kernels/gfx90a/value.txt");
      FILE* file = fopen(path, "r");
      return file && fscanf(file, "%d", &value) ? value + dep() : -2;
    }"""


def test_the_summary_says_what_came_from_where(draft):
    dep = draft.dep()
    draft.core(dep)
    draft.repair()
    size = f"{dep.stat().st_size / 1000:.1f} kB"
    assert (
        draft.said == f"bundled libdep.so.1 ({size}) from {dep} as demo.libs/{draft.bundled[0]}\n"
    )


def test_an_included_library_is_opened_by_name_and_finds_its_data(draft):
    draft.library(draft.lib / "libplugin.so", READS_ITS_DATA, draft.dep(value=2))
    draft.write(draft.lib / "kernels/gfx90a/value.txt", "40")
    draft.library("demo/core.so", OPENER % "libplugin.so")
    draft.repair("--include", "libplugin.so", "--include", draft.lib / "kernels")
    assert draft.install().answer() == 42


@pytest.mark.parametrize("opened", ["libplugin.so", "libplugin.so.3", "libplugin.so.3.1"])
def test_each_name_of_an_included_library_opens_one_copy(draft, opened):
    script = draft.write(draft.root / "versions", "V3 { global: plugin; };")
    source = "int plugin(void) { static int calls = 40; return ++calls; }"
    real = draft.library(
        draft.lib / "libplugin.so.3.1",
        source,
        f"-Wl,--version-script,{script}",
        soname="libplugin.so.3",
    )
    for name in "libplugin.so", "libplugin.so.3":
        (draft.lib / name).symlink_to(real.name)
    opener = (OPENER % opened).replace("{", "{ int plugin(void); plugin();", 1)
    draft.library("demo/core.so", opener, real)
    draft.repair("--include", "libplugin.so*=demo/lib")
    assert draft.bundled == []
    assert draft.install().answer() == 42


def test_a_linked_library_can_be_included_under_a_bare_name(draft):
    dep = draft.dep()
    (draft.lib / "libdep.so").symlink_to(dep.name)
    draft.core(dep)
    assert draft.repair("--include", draft.lib / "libdep.so").bundled == ["libdep.so"]
    assert draft.install().answer() == 42


def test_a_bundled_library_can_open_an_included_one(draft):
    draft.library(draft.lib / "libplugin.so", function("plugin", 42))
    opener = (OPENER % "libplugin.so").replace("answer", "dep")
    draft.core(draft.library(draft.lib / "libdep.so.1", opener, runpath("/nowhere")))
    assert draft.repair("--include", "libplugin.so=demo/plugins/").install().answer() == 42


@pytest.mark.parametrize(
    ("request_", "words"),
    [
        ("libabsent.so", "cannot find libabsent.so"),
        ("libdep.so.1=../libdep.so.1", "../libdep.so.1"),
        ("libdep.so.1=demo/core.so", "another file"),
        ("libc.so.6", "part of the C library"),
    ],
)
def test_what_cannot_be_included(draft, request_, words):
    draft.core(draft.dep())
    assert words in draft.refusal("--include", request_)


@pytest.fixture
def peer(draft):
    """The distribution peer-libs, whose libdep needs its libleaf and has no path to it."""
    peer = Draft(draft.root / "peer", draft.felloe)
    (peer.tree / "demo/__init__.py").unlink()
    leaf = peer.library("peer/more/libleaf.so.1", function("leaf", 42))
    dep = peer.library("peer/lib/libdep.so.1", function("dep", "leaf"), leaf, runpath("/nowhere"))
    draft.dep(value=1)
    draft.core(dep)
    draft.metadata = "Requires-Dist: Peer_Libs>=1; sys_platform == 'linux'\n"
    return peer.pack("peer_libs")


@pytest.mark.parametrize("form", ["wheel", "wheels", "folder", "active", "library path"])
def test_a_library_from_another_wheel(draft, peer, form):
    built_in = Environment(draft.outside / "env", peer)
    source, env = {
        "wheel": (peer, {}),
        "wheels": (f"peer-libs={peer.parent}", {}),
        "folder": (f"peer-libs={built_in.site}", {}),
        "active": ("peer-libs", {"VIRTUAL_ENV": built_in.prefix}),
        "library path": ("peer.libs", {"LD_LIBRARY_PATH": built_in.site / "peer/lib"}),
    }[form]
    assert draft.repair("--from-wheel", source, env=env).bundled == []
    assert "to the distribution peer-libs" in draft.said
    assert draft.install(peer).answer() == 42


def test_a_wheel_for_the_machine_outranks_a_pure_one_beside_it(draft, peer):
    (peer.parent / "peer_libs-1.0-py3-none-any.whl").write_bytes(b"")
    assert draft.repair("--from-wheel", f"peer-libs={peer.parent}").bundled == []


def test_the_other_wheel_must_be_required(draft, peer):
    draft.metadata = "Requires-Dist: peer-libs-extra\n"
    assert 'add "peer-libs>=1.0,<2"' in draft.refusal("--from-wheel", peer)
    draft.metadata = "Requires-Dist: peer-libs; extra == 'gpu'\n"
    assert "only an extra requires peer-libs" in draft.repair("--from-wheel", peer).said
    assert "cannot find the distribution absent" in draft.refusal("--from-wheel", "absent")


def test_a_library_that_another_wheel_installs_beside_python(draft):
    peer = Draft(draft.root / "peer", draft.felloe)
    (peer.tree / "demo/__init__.py").unlink()
    draft.core(peer.dep(folder=peer.tree / DATA.replace("demo", "peer") / "data/lib"))
    draft.metadata = "Requires-Dist: peer\n"
    built_in = Environment(draft.outside / "env", peer.pack("peer"))
    draft.repair("--from-wheel", f"peer={built_in.site}")
    assert draft.install(peer.pack("peer")).answer() == 42


@pytest.mark.parametrize(
    "start",
    [
        "",
        "# no newline",
        '#!/bin/env python\nr"""Doc \\""" # (\n"""\nfrom __future__ import (\n  annotations,  # )\n)\n',
        "\ufeff'doc'\r\nfrom __future__ import annotations\r\n",
    ],
)
def test_preloading_reaches_another_folder_of_sys_path(draft, peer, start):
    uses = "\nimport ctypes\nvalue = ctypes.CDLL(__path__[0] + '/core.so').answer()\n"
    draft.write("demo/__init__.py", start + (uses if start.endswith("\n") else ""))
    elsewhere = Environment(draft.root / "elsewhere", peer)
    environment = draft.repair("--from-wheel", peer, "--preload").install()
    code = f"import sys; sys.path.append({str(elsewhere.site)!r}); import demo, ctypes; "
    assert (
        environment.run(code + "print(ctypes.CDLL(demo.__path__[0] + '/core.so').answer())") == "42"
    )
    assert environment.run(code + "print(bool(demo.__doc__))") == str("oc" in start)


@pytest.mark.network
def test_a_library_of_a_real_nvidia_wheel(draft):
    name, folder = "nvidia-cuda-runtime-cu12", KEPT / "nvidia-runtime"
    with locked(folder.name):
        if not list(folder.glob("*.whl")):
            run(
                sys.executable,
                "-m",
                "pip",
                "download",
                "--no-deps",
                "-d",
                folder,
                f"{name}==12.4.127",
            )
    built_in = Environment(draft.outside / "env", *folder.glob("*.whl"))
    runtime = built_in.site / "nvidia/cuda_runtime/lib/libcudart.so.12"
    source = """#include <Python.h>
        const char* cudaGetErrorName(int);
        static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "core"};
        PyMODINIT_FUNC PyInit_core(void) {
          PyObject* module = PyModule_Create(&definition);
          PyModule_AddStringConstant(module, "name", cudaGetErrorName(2));
          return module;
        }"""
    headers = built_in.run("import sysconfig; print(sysconfig.get_path('include'))")
    draft.library("demo/core.so", source, f"-I{headers}", runtime, rpath(runtime.parent))
    draft.metadata = f"Requires-Dist: {name}\n"
    assert draft.repair("--from-wheel", name, env={"VIRTUAL_ENV": built_in.prefix}).bundled == []
    draft.unpack()
    run(sys.executable, "-m", "venv", "--without-pip", draft.root / "fresh")
    python = draft.root / "fresh/bin/python"
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--no-index",
        "-f",
        folder,
        draft.wheel,
    )
    assert (
        run(python, "-I", "-c", "import demo.core; print(demo.core.name)")
        == "cudaErrorMemoryAllocation\n"
    )


@pytest.mark.parametrize("name", ["libcuda.so.1", "libnvidia-ml.so.1"])
def test_a_driver_is_never_bundled(draft, name):
    driver = draft.library(draft.lib / name, function("driver", 42))
    draft.core(draft.library(draft.lib / "libdep.so.1", function("dep", "driver"), driver))
    assert len(draft.repair().bundled) == 1
    assert f"left {name} to the driver" in draft.said
    assert "manylinux_2_5_x86_64" in draft.platforms
    assert "belongs to the driver" in draft.refusal("--include", name)
    driver.unlink()
    assert len(draft.repair().bundled) == 1


def test_libraries_of_the_site_stay_there(draft):
    site = draft.root / "software"
    leaf = draft.library(site / "leaf/1.0/lib/libleaf.so.1", function("leaf", 40))
    mpi = draft.library(
        site / "mpi/4/lib/libmpi.so.40", function("mpi", "leaf"), leaf, runpath("/nowhere")
    )
    draft.library("demo/core.so", function("answer", "mpi", "dep"), mpi, draft.dep(value=2))
    draft.repair("--site", site, env={"LD_LIBRARY_PATH": f"{mpi.parent}:{leaf.parent}:{draft.lib}"})
    assert (draft.platforms, len(draft.bundled)) == (["linux_x86_64"], 1)
    assert draft.install().answer() == 42


def test_the_sites_compiler_runtime_is_kept(draft):
    runtime = draft.library(draft.root / "gcc/lib64/libstdc++.so.6", function("dep", 42))
    draft.core(runtime)
    draft.repair("--site", draft.root / "gcc")
    assert draft.install().answer() == 42


def test_exclusion_by_name_or_path_covers_what_lies_below(draft):
    leaf = draft.library(draft.lib / "libleaf.so.1", function("leaf", 42))
    dep = draft.library(draft.lib / "libdep.so.1", function("dep", "leaf"), leaf)
    draft.core(dep, runpath("$ORIGIN/../peer", draft.lib))
    for pattern in "libdep.so.*", f"{draft.lib}/libd*":
        assert draft.repair("--exclude", pattern).bundled == []
        assert draft.said == "excluded libdep.so.1\n"
    assert dynamic(draft.unpack() / "demo/core.so", "RUNPATH") == ["$ORIGIN/../peer"]


def test_a_bundled_library_reaches_an_excluded_one_by_the_modules_path(draft):
    peer = draft.library(draft.root / "libpeer.so.3", function("peer", 42))
    dep = draft.library(draft.lib / "libdep.so.1", function("dep", "peer"), peer, runpath("/build"))
    draft.core(dep, runpath("$ORIGIN/../peer"))
    environment = draft.repair("--exclude", "libpeer*").install()
    draft.write(environment.site / "peer" / peer.name, peer.read_bytes())
    assert environment.answer() == 42


def test_an_exclusion_that_matches_nothing_warns(draft):
    draft.core(draft.dep())
    assert "libdep.so matches no library" in draft.repair("--exclude", "libdep.so").said


@pytest.mark.parametrize(
    ("name", "words"), [("libmkl_rt.so.2", "--include"), ("libcrypto.so.3", "FIPS")]
)
def test_doubtful_libraries_are_bundled_with_a_warning(draft, name, words):
    draft.core(draft.library(draft.lib / name, function("dep", 42)))
    assert words in draft.repair().said


def test_the_link_to_libpython_is_dropped(draft):
    script = draft.write(draft.root / "versions", "PY { global: Py_IsInitialized; };")
    python = draft.library(
        draft.lib / "libpython3.11.so.1.0",
        function("Py_IsInitialized", 7),
        f"-Wl,--version-script,{script}",
    )
    source = function("answer", "Py_IsInitialized", "dep")
    draft.library("demo/core.so", source, python, draft.dep(value=41))
    draft.program("demo/tool", function("main", "Py_IsInitialized"), python)
    assert "demo/tool needs libpython3.11.so.1.0" in draft.refusal()
    (draft.tree / "demo/tool").unlink()
    assert draft.repair().install().answer() == 42
