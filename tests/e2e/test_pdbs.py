"""Storing and indexing PDBs. llvm-pdbutil is the judge, on Clang's and on one of MSVC's."""

import re
import struct

import pytest

from archives import make_wheel, read_checked
from rigs import run
from rigs.windows import Linker, microsofts_build

pytestmark = pytest.mark.needs("llvm")

TAG = "cp312-cp312-win_amd64"
DEBUG = ["-g", "-gcodeview"]


def key_of(pdb):
    summary = run("llvm-pdbutil", "dump", "--summary", pdb)
    guid = re.search(r"GUID: \{(.*)\}", summary)[1].replace("-", "")
    return f"{guid}{int(re.search(r'Age: (.*)', summary)[1]):X}"


def stream(pdb, name, tmp_path):
    run("llvm-pdbutil", "export", f"--stream={name}", f"--out={tmp_path}/stream", pdb)
    return (tmp_path / "stream").read_bytes()


def commit_all(folder, remote):
    git = ["git", "-C", folder, "-c", "user.name=t", "-c", "user.email=t@example.org"]
    for arguments in (["init"], ["add", "*.c"], ["commit", "-m", "all"]):
        run(*git, *arguments)
    if remote:
        run(*git, "remote", "add", "origin", remote)
    return run(*git, "rev-parse", "HEAD").strip()


def blocks_marked_free(pdb):
    """Of those that a stream uses."""
    data = pdb.read_bytes()
    size, free_map = struct.unpack_from("<II", data, 32)
    listing = run("llvm-pdbutil", "dump", "--streams", "--stream-blocks", pdb)
    used = {int(n) for row in re.findall(r"Blocks: \[(.*)\]", listing) for n in row.split(",") if n}
    assert not {block % size for block in used} & {1, 2}
    return {block for block in used if data[free_map * size + block // 8] >> block % 8 & 1}


@pytest.fixture
def symbols(felloe, tmp_path):
    def call(files, *flags, code=0):
        wheel = make_wheel(tmp_path / "in", files, tag=TAG)
        done = felloe("symbols", wheel, "-w", tmp_path / "out", *flags, code=code)
        call.members = None if code else read_checked(tmp_path / "out" / wheel.name)
        return done.stderr

    return call


@pytest.mark.parametrize(
    ("remote", "fetched"),
    [
        ("git@github.com:me/demo.git", "https://raw.githubusercontent.com/me/demo/%var4%/%var3%"),
        ("https://me:s3cret@gitlab.example.org/a/b", "https://gitlab.example.org/a/b/-/raw/%var4%"),
        ("", "SRCSRVCMD=cmd /c git"),
    ],
)
def test_a_pdb_leaves_the_wheel_and_is_indexed(symbols, linker, tmp_path, remote, fetched):
    module = linker.module("m", "1", "/debug", compile=DEBUG)
    commit, original = commit_all(linker.folder, remote), module.with_suffix(".pdb")
    files = {"m.pyd": module.read_bytes(), "m.pdb": original.read_bytes(), "1abc.pdb": "ATOM 1"}
    assert "1 source file indexed" in symbols(files, "--store", tmp_path / "store")
    assert {"m.pdb", "1abc.pdb"} & set(symbols.members) == {"1abc.pdb"}

    stored = tmp_path / "store/m.pdb" / key_of(original) / "m.pdb"
    index = stream(stored, "srcsrv", tmp_path).decode()
    assert f"{linker.folder}/m.c*REPOSITORY0*m.c*{commit}\r\n" in index
    assert fetched in index
    assert "s3cret" not in index
    dump = ["llvm-pdbutil", "dump", "--symbols", "--globals", "--types", "-l"]
    assert run(*dump, stored) == run(*dump, original)
    assert key_of(stored) == key_of(original)
    assert not blocks_marked_free(stored)
    [binary] = (tmp_path / "store").glob("m.pyd/*/m.pyd")
    assert binary.read_bytes() == files["m.pyd"]


def test_an_edited_source_is_not_indexed(symbols, linker, tmp_path):
    module = linker.module("m", "1", "/debug", compile=DEBUG)
    commit_all(linker.folder, "")
    (linker.folder / "m.c").write_text("other")
    flags = ["--store", tmp_path / "store", "--pdb", linker.folder]
    assert "0 source files indexed" in symbols({"m.pyd": module.read_bytes()}, *flags)


def test_a_pdb_of_another_build_is_refused(symbols, linker, tmp_path):
    old = linker.module("m", "1", "/debug", compile=DEBUG).read_bytes()
    linker.module("m", "2", "/debug", compile=DEBUG)
    flags = ["--store", tmp_path / "store", "--pdb", f"{tmp_path}/**/*.pdb"]
    assert "m.pdb does not match m.pyd" in symbols({"m.pyd": old}, *flags, code=1)
    pdb = (linker.folder / "m.pdb").read_bytes()
    assert "cut short" in symbols({"m.pyd": old, "m.pdb": pdb[:9000]}, *flags, code=1)
    assert not (tmp_path / "store").exists()


def test_uploads_and_the_pdbs_of_bundled_dlls(felloe, tmp_path):
    linker = Linker(tmp_path / "a b")
    dep = linker.link("dep.dll", "API int dep(void) { return 1; }", "/debug", compile=DEBUG)
    module = linker.module("m", "dep()", dep, "/debug", compile=DEBUG)
    wheel = make_wheel(tmp_path, {"m.pyd": module.read_bytes()}, tag=TAG)
    flags = [
        wheel,
        "-w",
        tmp_path / "out",
        "--add-path",
        linker.folder,
        "--pdb",
        linker.folder / "m.*",
    ]
    felloe("repair", *flags, "--upload-command", f"cp {{pdb}} {tmp_path}/{{key}}.{{name}}")
    for pdb in linker.folder.glob("*.pdb"):
        assert (tmp_path / f"{key_of(pdb)}.{pdb.name}").read_bytes() == pdb.read_bytes()
    assert (
        "upload command exited" in felloe("repair", *flags, "--upload-command=false", code=1).stderr
    )


@pytest.mark.needs("conda")
def test_the_pdb_of_microsofts_compiler(symbols, tmp_path):
    original = microsofts_build() / "python312.pdb"
    # Its build cuts the top folder off each path.
    (tmp_path / "cpython/Objects").mkdir(parents=True)
    (tmp_path / "cpython/Objects/listobject.c").touch()
    commit = commit_all(tmp_path / "cpython", "")
    flags = ["--source-map", f"/={tmp_path}/cpython"]
    flags += ["--source-url", "https://example.org/{path}?at={commit}"]
    files = {"python312.dll": original.with_suffix(".dll").read_bytes()}
    symbols(files, "--store", tmp_path / "store", "--pdb", original, *flags)

    stored = tmp_path / "store/python312.pdb" / key_of(original) / "python312.pdb"
    index = stream(stored, "srcsrv", tmp_path).decode()
    assert f"*Objects/listobject.c*{commit}" in index
    assert "https://example.org/%var3%?at=%var4%" in index
    for name in ("/names", "2", "3"):
        assert stream(stored, name, tmp_path) == stream(original, name, tmp_path)
    assert blocks_marked_free(stored) == blocks_marked_free(original)
