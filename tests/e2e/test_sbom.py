"""The SBOM, held against CycloneDX's schema and the package managers themselves."""

import hashlib
import json
import shutil

import pytest

from archives import read_checked
from binaries import function
from conftest import ROOT
from rigs import conda_prefix, run

INFO = "demo-1.0.dist-info"
SBOM = f"{INFO}/sboms/felloe.cdx.json"


def licence_findings(draft, code):
    """The findings of an unknown licence, each with whether it fails the scan."""
    done = draft.run("scan", "--json", "--fail-on", "FE4001", draft.wheel, code=code)
    (scanned,) = json.loads(done.stdout)["wheels"]
    return [(f["rule"], f["blocking"]) for f in scanned["findings"] if f["rule"] == "FE4001"]


def checked(members):
    """The SBOM's components, each with its licence texts under `texts`."""
    from cyclonedx.schema import SchemaVersion
    from cyclonedx.validation.json import JsonStrictValidator

    text = members[SBOM].decode()
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(text) is None
    components = json.loads(text)["components"]
    for component in components:
        body = members[component["evidence"]["occurrences"][0]["location"]]
        assert component["hashes"] == [
            {"alg": "SHA-256", "content": hashlib.sha256(body).hexdigest()}
        ]
        files = [p["value"] for p in component["properties"] if p["name"] == "felloe:license-file"]
        component["texts"] = b"".join(members[f"{INFO}/{file}"] for file in files).decode()
    return components


@pytest.mark.needs("cyclonedx")
def test_a_library_from_dpkg(draft):
    draft.library("demo/core.so", function("answer", 42), "-l:libgomp.so.1", "-l:libbz2.so.1.0")
    bzip2, gomp = checked(draft.repair().members)
    version = run("dpkg-query", "--show", "--showformat=${Version}", "libgomp1:amd64")
    assert (gomp["name"], gomp["version"]) == ("libgomp1", version)
    assert gomp["purl"].startswith("pkg:deb/")
    assert "GCC RUNTIME LIBRARY EXCEPTION" in gomp["texts"]
    assert "GNU GENERAL PUBLIC LICENSE" in gomp["texts"]
    assert "Julian" in bzip2["texts"]
    assert SBOM not in draft.repair("--no-sbom").members


@pytest.mark.needs("conda", "cyclonedx")
def test_a_library_from_conda(draft):
    prefix = conda_prefix("yaml=0.2.5")
    draft.library("demo/core.so", function("answer", 42), prefix / "lib/libyaml.so")
    draft.repair("--tool", "gcc=14.2", env={"LD_LIBRARY_PATH": prefix / "lib"})
    (yaml,) = checked(draft.members)
    assert (yaml["name"], yaml["version"], yaml["licenses"]) == (
        "yaml",
        "0.2.5",
        [{"license": {"id": "MIT"}}],
    )
    assert yaml["purl"].startswith("pkg:conda/yaml@0.2.5?build=")
    assert "Kirill Simonov" in yaml["texts"]
    assert json.loads(draft.members[SBOM])["formulation"][0]["components"][0]["version"] == "14.2"
    assert str(prefix).encode() not in draft.members[SBOM]


@pytest.mark.needs("cyclonedx")
def test_a_channels_address_is_left_out(draft):
    draft.core(draft.dep())
    record = {
        "name": "dep",
        "version": "1+x",
        "build": "0",
        "subdir": "linux-64",
        "files": ["lib/libdep.so.1"],
    }
    record["channel"] = "https://user:hunter2@example.com/t/token/inhouse/linux-64"
    draft.write(draft.outside / "conda-meta/dep-1+x-0.json", json.dumps(record))
    (dep,) = checked(draft.repair().members)
    assert dep["purl"] == "pkg:conda/dep@1%2Bx?build=0&channel=inhouse&subdir=linux-64"


@pytest.mark.needs("cyclonedx", "rpm")
def test_a_library_from_rpm(draft):
    root, top = draft.outside / "root", draft.root / "rpm"
    dep = draft.dep(folder=root / "usr/lib64")
    licence = draft.write(root / "usr/share/licenses/dep/COPYING", "The terms of dep")
    spec = f"""Name: dep\nVersion: 1.2\nRelease: 3\nSummary: dep\nLicense: MIT OR Zlib\nAutoReqProv: no
        \n%global __os_install_post %{{nil}}\n%description\ndep\n%install\ncp -a {root}/usr %{{buildroot}}
        \n%files\n/{dep.relative_to(root)}\n%license /{licence.relative_to(root)}\n"""
    database = ["--dbpath", root / "var/lib/rpm"]
    run(
        "rpmbuild",
        "-bb",
        *database,
        "--define",
        f"_topdir {top}",
        draft.write(top / "dep.spec", spec),
    )
    run("rpm", *database, "--install", "--justdb", "--nodeps", *top.glob("RPMS/*/dep-1*.rpm"))
    draft.write(root / "etc/os-release", 'ID="almalinux"\n')
    draft.core(dep)
    (found,) = checked(draft.repair("--sysroot", root).members)
    assert found["purl"] == "pkg:rpm/almalinux/dep@1.2-3?arch=x86_64"
    assert (found["licenses"], found["texts"]) == (
        [{"expression": "MIT OR Zlib"}],
        "The terms of dep",
    )


@pytest.mark.needs("cyclonedx")
def test_a_library_from_apk(draft):
    root = draft.outside / "root"
    draft.core(draft.dep(folder=root / "usr/lib"))
    packages = "P:other\nF:lib\nR:libdep.so.1\n\nP:dep\nV:1.2-r0\nA:x86_64\nL:ISC\nF:usr/lib\nR:libdep.so.1\n\n"
    draft.write(root / "lib/apk/db/installed", packages)
    draft.write(root / "etc/os-release", "ID=alpine\n")
    (found,) = checked(draft.repair("--sysroot", root).members)
    assert found["purl"] == "pkg:apk/alpine/dep@1.2-r0?arch=x86_64"


@pytest.mark.needs("cyclonedx")
@pytest.mark.parametrize(
    ("stated", "given"),
    [
        ("Expat", {"license": {"id": "MIT"}}),
        ("BSD-3-clause or GPL-2+", {"expression": "BSD-3-Clause OR GPL-2.0-or-later"}),
        ("custom and MIT", {"license": {"name": "custom and MIT"}}),
    ],
)
def test_debians_names_for_licences(draft, stated, given):
    root = draft.outside / "root"
    draft.core(draft.dep(folder=root / "usr/lib"))
    draft.write(root / "var/lib/dpkg/info/dep:amd64.list", "/.\n/usr/lib/libdep.so.1\n")
    draft.write(
        root / "var/lib/dpkg/status", "Package: dep\nArchitecture: amd64\nVersion: 1:2-3\n\n"
    )
    stanzas = f"Format: 1.0\n\nFiles: debian/*\nLicense: GPL-3\n\nFiles: *\nLicense: {stated}\n The terms.\n"
    draft.write(root / "usr/share/doc/dep/copyright", stanzas)
    assert checked(draft.repair("--sysroot", root).members)[0]["licenses"] == [given]


@pytest.mark.needs("cyclonedx")
def test_a_library_of_unknown_licence_is_a_finding_until_it_is_declared(draft):
    draft.core(draft.dep())
    assert SBOM not in draft.repair().members
    assert "licenses" not in checked(draft.repair("--sbom").members)[0]
    assert licence_findings(draft, code=1) == [("FE4001", True)]
    terms = draft.write(draft.outside / "COPYING", "The terms of dep")
    declared = f"files=libdep.so*;name=dep;version=1.2;license=Apache-2.0 WITH LLVM-exception;license-file={terms}"
    (dep,) = checked(draft.repair("--declare", declared).members)
    assert (dep["version"], dep["texts"]) == ("1.2", "The terms of dep")
    assert dep["licenses"] == [{"expression": "Apache-2.0 WITH LLVM-exception"}]
    assert licence_findings(draft, code=0) == []
    assert "no key 'licence'" in draft.refusal("--declare", "files=x;licence=MIT", code=2)


@pytest.mark.needs("cyclonedx")
def test_a_binary_with_several_libraries_linked_into_it(draft):
    draft.library("demo/core.so", function("answer", 42))
    terms = draft.write(draft.outside / "COPYING", "The terms of one")
    fields = ["name=own;license=MIT", f"name=one;license-file={terms}", "name=two;license=Zlib"]
    draft.repair(*(f"--declare=files=core.so;{each}" for each in fields))
    (own,) = checked(draft.members)
    assert [own["name"], *(part["name"] for part in own["components"])] == ["own", "one", "two"]
    assert draft.members[f"{INFO}/licenses/bundled/declared-one/COPYING"] == b"The terms of one"
    assert "matches no library" not in draft.said


@pytest.mark.needs("auditwheel", "cyclonedx")
def test_alone_on_a_wheel_that_auditwheel_repaired(draft):
    draft.core(draft.dep(), "-l:libgomp.so.1")
    run(
        "auditwheel",
        "repair",
        "-w",
        draft.root / "theirs",
        draft.pack(),
        env={"LD_LIBRARY_PATH": draft.lib},
    )
    (theirs,) = (draft.root / "theirs").iterdir()
    draft.run("sbom", "-w", draft.root / "out", theirs)
    members = read_checked(draft.root / "out" / theirs.name)
    assert [component["name"] for component in checked(members)] == ["libdep.so.1", "libgomp1"]
    assert f"{INFO}/sboms/auditwheel.cdx.json" in members
    assert draft.run("sbom", theirs).stdout == members[SBOM].decode()


def test_a_library_of_the_same_name_is_not_taken_for_the_source(draft):
    fake = draft.library(draft.lib / "libgomp.so.1.0.0", function("dep", 42))
    draft.core(fake)
    draft.repair()
    shutil.rmtree(draft.outside)
    assert "purl" not in json.loads(draft.run("sbom", draft.wheel).stdout)["components"][0]


@pytest.mark.needs("cyclonedx")
def test_splitting_symbols_keeps_the_hashes_true(draft):
    draft.core(draft.dep("-g"))
    before = checked(draft.repair("--sbom").members)
    draft.run("symbols", "-w", draft.root / "split", "--store", draft.root / "store", draft.wheel)
    assert checked(read_checked(draft.root / "split" / draft.wheel.name)) != before


@pytest.mark.needs("cyclonedx")
def test_the_licence_names_are_spdxs():
    from cyclonedx.spdx import is_supported_id

    lines = (ROOT / "data/licences.txt").read_text().splitlines()
    names = [name for line in lines if not line.startswith("#") for name in line.split()]
    assert len(names) > 50
    assert [name for name in names if not is_supported_id(name)] == []
