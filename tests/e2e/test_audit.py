"""What the audit finds, and the data behind it."""

import json
from pathlib import Path

import pytest
import tomllib

from binaries import Draft, function, offload_bundle, rpath, runpath
from conftest import ROOT
from rigs import run

GREETS = '#include <string>\nstd::string greet(const std::string& s) { return s + "!"; }'
CALLS = """#include <string>
    std::string greet(const std::string&);
    extern "C" int answer() { return greet("x").size(); }"""
OLD_ABI = "-D_GLIBCXX_USE_CXX11_ABI=0"


def found(report, kind):
    return [finding for finding in report["findings"] if finding["id"] == kind]


def module(draft, name, *uses):
    return draft.library(f"demo/{name}", function("PyInit_core", 0, *uses))


@pytest.mark.needs("auditwheel")
def test_the_policies_are_auditwheels(felloe):
    import auditwheel
    from auditwheel.architecture import Architecture
    from auditwheel.libc import Libc
    from auditwheel.policy import WheelPolicies

    ours = json.loads(felloe("policy", "--json").stdout)["policies"]
    theirs = {}
    for family in "manylinux", "musllinux":
        path = Path(auditwheel.__file__).parent / f"policy/{family}-policy.json"
        for policy in json.loads(path.read_text()):
            for architecture, versions in policy["symbol_versions"].items():
                theirs[f"{policy['name']}_{architecture}"] = (
                    [f"{name}_{architecture}" for name in (policy["name"], *policy["aliases"])],
                    {f"{prefix}_{version}" for prefix in versions for version in versions[prefix]},
                    set(policy["lib_whitelist"]) - {"libc.so"},
                    {library: set(symbols) for library, symbols in policy["blacklist"].items()},
                )
    assert ours.keys() == theirs.keys()
    for tag, policy in ours.items():
        libraries = {name for name in policy["libraries"] if not name.startswith("libc.musl-")}
        forbidden = {library: set(names) for library, names in policy["forbidden_symbols"].items()}
        assert (policy["tags"], set(policy["versions"]), libraries, forbidden) == theirs[tag], tag
        if tag.startswith("musllinux_1_2_"):
            architecture = Architecture(tag.removeprefix("musllinux_1_2_"))
            named = WheelPolicies(libc=Libc.MUSL, arch=architecture, musl_policy="musllinux_1_2")
            assert set(policy["libraries"]) == named.highest.whitelist


@pytest.mark.needs("abi3info")
def test_the_stable_abi_is_cpythons():
    import abi3info

    ours = {}
    for version, names in tomllib.loads((ROOT / "data/stable_abi.toml").read_text()).items():
        ours.update(dict.fromkeys(names.split(), version))
    elsewhere = {"MS_WINDOWS", "USE_STACKCHECK", "Py_REF_DEBUG"}
    assert ours == {
        item.symbol.name: str(item.added)
        for item in (*abi3info.FUNCTIONS.values(), *abi3info.DATAS.values())
        if not item.ifdef or item.ifdef.name not in elsewhere
    }


def test_each_older_tag_is_explained(draft):
    source = function("dep", "arc4random", "getrandom")
    draft.core(draft.library(draft.lib / "libdep.so.1", source))
    report = draft.audit()
    assert (report["overall_tag"], report["repaired_tag"]) == (
        "linux_x86_64",
        "manylinux_2_36_x86_64",
    )
    chain = ["demo/core.so", f"libdep.so.1 ({draft.lib})"]
    assert [(b["blocks"], b["chain"], b["symbols"]) for b in report["blockers"]] == [
        ("manylinux_2_35_x86_64", chain, ["arc4random"]),
        ("manylinux_2_24_x86_64", chain, ["getrandom"]),
    ]
    assert "GLIBC_2.25" not in draft.run("show", draft.pack()).stdout
    text = draft.run("show", "-v", draft.pack()).stdout
    assert (
        f"not manylinux_2_24_x86_64 or older:\n    {' → '.join(chain)} uses getrandom@GLIBC_2.25"
        in text
    )


@pytest.mark.needs("auditwheel")
def test_the_keys_that_auditwheel_has_agree(draft):
    draft.core(draft.library(draft.lib / "libdep.so.1", function("dep", "getrandom")))
    for wheel in draft.pack(), draft.repair().wheel:
        theirs = json.loads(
            run("auditwheel", "show", "--json", wheel, env={"LD_LIBRARY_PATH": draft.lib})
        )
        ours = json.loads(draft.run("show", "--json", wheel).stdout)
        for key in (
            "wheel",
            "pure",
            "overall_tag",
            "pyfpe",
            "ucs2",
            "unsupported_isa",
            "external_libs",
        ):
            assert ours[key] == theirs[key], key
    assert ours["findings"] == []


def test_a_false_tag_fails_a_strict_audit(draft):
    draft.tag = "py3-none-manylinux2014_x86_64.manylinux_2_30_x86_64"
    draft.library("demo/core.so", function("answer", "getrandom"))
    (finding,) = draft.audit("--strict", code=1)["findings"]
    assert (
        finding["message"]
        == "it is tagged manylinux2014_x86_64, but fits only manylinux_2_26_x86_64"
    )


@pytest.mark.needs("llvm")
def test_a_read_only_dynamic_section_needs_a_new_loader_until_repaired(draft):
    draft.library("demo/core.so", function("answer", 42), "-fuse-ld=lld", "-Wl,-z,rodynamic")
    report = draft.audit()
    assert report["overall_tag"] == "manylinux_2_35_x86_64"
    repaired = json.loads(draft.run("audit", "--json", draft.repair().wheel).stdout)
    assert report["repaired_tag"] == repaired["overall_tag"] == "manylinux_2_5_x86_64"
    assert draft.install().answer() == 42


def test_libraries_that_are_missing_or_out_of_reach(draft):
    gone = draft.library(draft.root / "libgone.so", function("gone", 0))
    draft.core(draft.dep(folder=draft.tree / "demo/lib"), gone)
    report = draft.audit()
    assert report["external_libs"] == {"libgone.so": None}
    assert "libgone.so" in found(report, "missing-library")[0]["message"]
    assert "demo/lib/libdep.so.1" in found(report, "unreachable-library")[0]["message"]


def test_undefined_symbols(draft):
    weak = "__attribute__((weak)) int optional(void);"
    uses = function("answer", "dep", "nowhere", "optional", "PyLong_FromLong", "sibling", "cos")
    draft.library("demo/core.so", weak + uses, "-fno-builtin", draft.dep())
    draft.library("demo/other.so", function("sibling", 0))
    findings = found(draft.audit(), "undefined-symbol")
    assert [(f["level"], f["symbols"]) for f in findings] == [
        ("error", ["nowhere"]),
        ("warning", ["sibling"]),
    ]
    (draft.lib / "libdep.so.1").unlink()
    assert found(draft.audit("--exclude", "libdep*"), "undefined-symbol") == []


@pytest.mark.needs("llvm")
def test_undefined_symbols_on_another_architecture(draft):
    draft.compiler = ["clang", "--target=aarch64-linux-gnu", "-nostdlib", "-fuse-ld=lld"]
    draft.tag = "py3-none-manylinux2014_aarch64"
    draft.library("demo/core.so", function("answer", "nowhere", "getpid"))
    assert [finding["symbols"] for finding in draft.audit()["findings"]] == [["nowhere"]]


def test_a_new_function_linked_against_an_old_libc(draft):
    draft.tag = "py3-none-manylinux2014_x86_64"
    draft.library("demo/core.so", function("answer", "arc4random", "getpid"), "-nostdlib")
    (finding,) = found(draft.audit(), "unversioned-symbol")
    assert finding["symbols"] == ["arc4random"]


def test_the_string_abi_of_another_wheel(draft):
    peer = Draft(draft.root / "peer", draft.felloe)
    library = peer.library("peer/libgreet.so", GREETS, OLD_ABI, cxx=True)
    draft.library("demo/core.so", CALLS, library, runpath("$ORIGIN/../peer"), cxx=True)
    error, warning = found(draft.audit("--from-wheel", peer.pack("peer")), "string-abi")
    assert error["level"] == "error"
    assert "greet(std::" in error["message"]
    assert "libgreet.so (peer)" in warning["message"]
    both = json.loads(draft.run("audit", "--json", draft.pack(), peer.pack("peer")).stdout)
    assert [len(found(report, "string-abi")) for report in both] == [1, 1]
    draft.library("demo/core.so", CALLS, library, runpath("$ORIGIN/../peer"), OLD_ABI, cxx=True)
    assert draft.audit("--from-wheel", peer.pack("peer"))["findings"] == []
    draft.library("demo/new.so", GREETS, cxx=True)
    assert "demo/new.so" in found(draft.audit(), "string-abi")[0]["message"]


def test_the_stable_abi(draft):
    draft.tag = "cp39-abi3-linux_x86_64"
    module(draft, "core.abi3.so", "PyLong_FromLong", "PyType_GetName", "_PyObject_GetDictPtr")
    findings = found(draft.audit(), "stable-abi")
    assert [f["symbols"] for f in findings] == [["_PyObject_GetDictPtr"], ["PyType_GetName"]]
    assert "from Python 3.11" in findings[1]["message"]
    assert "outside the stable ABI" in draft.repair().said
    draft.tag = "cp311-cp311-linux_x86_64"
    assert draft.audit()["findings"] == []


@pytest.mark.parametrize(
    ("tag", "suffixes", "fine"),
    [
        ("cp312-cp312", ["cpython-312-x86_64-linux-gnu"], True),
        ("cp313-cp313t", ["cpython-313t-x86_64-linux-gnu"], True),
        ("cp315-abi3.abi3t", ["abi3t"], True),
        (
            "cp311.cp312-none",
            ["cpython-311-x86_64-linux-gnu", "cpython-312-x86_64-linux-gnu"],
            True,
        ),
        ("pp310-pypy310_pp73", ["pypy310-pp73-x86_64-linux-gnu"], True),
        ("cp312-cp312", ["cpython-311-x86_64-linux-gnu"], False),
        ("cp312-cp312", ["cpython-312-aarch64-linux-gnu"], False),
        ("cp312-cp312", ["cpython-312-x86_64-linux-musl"], False),
        ("cp39-abi3", ["cpython-39-x86_64-linux-gnu"], False),
        ("cp313-cp313t", ["abi3"], False),
        ("py3-none", ["cpython-312-x86_64-linux-gnu"], False),
    ],
)
def test_module_suffixes(draft, tag, suffixes, fine):
    draft.tag = f"{tag}-linux_x86_64"
    for suffix in suffixes:
        module(draft, f"core.{suffix}.so")
    assert (found(draft.audit(), "module-suffix") == []) == fine


def test_cpu_level_stack_and_build_paths(draft):
    flags = ["-Wl,-z,x86-64-v2,-z,execstack", rpath("/home/me/build", "$ORIGIN")]
    draft.library("demo/core.so", 'const char* file = "/home/me/src/core.c";', *flags)
    report = draft.audit()
    assert (report["overall_tag"], report["cpu_level"]) == ("linux_x86_64", "x86-64-v2")
    assert [(f["id"], f["level"]) for f in report["findings"]] == [
        ("executable-stack", "error"),
        ("cpu-level", "error"),
        ("build-path", "warning"),
        ("build-path", "note"),
    ]
    assert draft.audit("--disable-isa-ext-check")["overall_tag"] == "manylinux_2_5_x86_64"


def test_two_openmp_runtimes(draft):
    gnu = draft.library("demo/libgomp-0123abcd.so.1", function("dep", 0))
    draft.core(gnu, rpath("$ORIGIN"))
    assert found(draft.audit(), "openmp") == []
    draft.core(draft.library(draft.lib / "libiomp5.so", function("dep", 0)), path="demo/other.so")
    assert "libiomp5.so" in found(draft.audit(), "openmp")[0]["message"]


def test_what_takes_the_space(draft):
    draft.library("demo/core.so", "const char table[500000] = {1};", "-g")
    draft.write("demo/big.py", "#" * 100_000)
    size = draft.audit()["size"]
    assert list(size["kinds"])[:2] == ["data in binaries", "Python"]
    assert sum(size["kinds"].values()) == size["unpacked"]
    assert size["largest"][0]["file"] == "demo/core.so"


def test_a_bad_wheel_does_not_stop_the_others(draft):
    draft.core(draft.dep())
    broken = draft.write(draft.root / "bad-1.0-py3-none-any.whl", "not an archive")
    first, second = json.loads(draft.run("audit", "--json", broken, draft.pack(), code=1).stdout)
    assert broken.name in first["error"]
    assert second["repaired_tag"] == "manylinux_2_5_x86_64"


def test_a_pure_wheel_is_refused_unless_allowed(draft):
    assert "no Linux library" in draft.audit(code=1)["error"]
    assert draft.audit("--allow-pure-python-wheel")["pure"]


def test_gpu_targets_are_reported_and_required(draft):
    draft.library("demo/core.so", offload_bundle("gfx90a", "gfx1100"))
    (code,) = draft.audit("--gpu-targets", "gfx90a,gfx1100")["gpu"]
    assert [(t["name"], t["bytes"]) for t in code["targets"]] == [
        ("gfx90a", 1000),
        ("gfx1100", 1000),
    ]
    assert "GPU code for gfx90a, gfx1100" in draft.repair("--gpu-targets", "gfx90a").said
    assert "no binary has code for sm_90" in draft.refusal("--gpu-targets", "sm_90")
    draft.library("demo/more.so", offload_bundle("gfx1100"))
    (finding,) = draft.audit("--gpu-targets", "gfx90a", code=1)["findings"]
    assert finding["message"] == "demo/more.so has no code for gfx90a, only gfx1100"
