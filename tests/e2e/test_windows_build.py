"""`felloe build` for win_amd64, with tests under wine."""

import shutil
import sys
from pathlib import Path

import pytest

from archives import read_checked
from projects import BACKENDS, use_backend
from rigs import run
from rigs.windows import certificate

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/windows"
WINDOWS = '[matrix]\npython = ["3.12"]\nplatform = ["win_amd64"]\n'
CHECK = "import demo, sys; assert (demo.answer(), sys.platform) == (42, 'win32')"
TEST = f"[test]\ncommand = '''python -c \"{CHECK}\" >log 2>&1'''\n"


def imports(data):
    import pefile

    return {entry.dll.decode() for entry in pefile.PE(data=data).DIRECTORY_ENTRY_IMPORT}


def build(project, recipe, *flags, code=0):
    project.write("felloe.toml", recipe)
    return project.felloe("build", project.folder, "-o", project.out, *flags, code=code)


@pytest.mark.needs("llvm", "pefile")
def test_the_example_is_signed_and_scanned_and_needs_its_repair(warm, wine, tmp_path):
    certificate(tmp_path, "ours")
    keys = {"SIGNING_KEY": tmp_path / "ours.key", "SIGNING_CERTIFICATE": tmp_path / "ours.pem"}
    upload = f"symbols.upload-command=echo {{name}} >>{tmp_path}/uploaded"
    warm("build", EXAMPLE, "-o", tmp_path / "out", "--set", upload, env=keys)
    [wheel] = (tmp_path / "out").glob("yamlinfo_nightly-1.0.0.dev2*-cp312-cp312-win_amd64.whl")
    members = read_checked(wheel)
    module = members["yamlinfo/_core.cp312-win_amd64.pyd"]
    [dll] = [name for name in members if name.endswith((".dll", ".pdb"))]
    assert imports(module) >= {Path(dll).name, "python312.dll"}
    verified = warm("verify", wheel, "--authenticode-ca", tmp_path / "ours.pem").stdout
    assert verified.count("is signed by ours") == 2

    [pdb] = (tmp_path / "out/symbols").glob("_core*.pdb/*/*.pdb")
    assert "PyInit__core" in run("llvm-pdbutil", "dump", "--publics", pdb)
    assert (tmp_path / "uploaded").read_text() == pdb.name + "\n"
    [dwarf] = (tmp_path / "out/symbols/buildid").glob(f"{pdb.parent.name[:32].lower()}/debuginfo")
    assert b"core.c" in dwarf.read_bytes()
    assert b".debug_info" not in module

    warm("build", EXAMPLE, "-o", tmp_path / "raw", "--until", "compile")
    [raw] = (tmp_path / "raw").rglob("*.whl")
    assert "DLL load failed" in wine.python("import yamlinfo", raw, site=tmp_path / "site").stderr
    assert wine.python("import yamlinfo", wheel, site=tmp_path / "site").returncode == 0


@pytest.mark.own_cache
@pytest.mark.parametrize(
    ("recipe", "words", "code"),
    [
        (WINDOWS.replace("amd64", "arm64"), "build the others on Windows", 2),
        (WINDOWS + '[environment]\nkind = "host"', "does not build for Windows", 2),
        (WINDOWS + '[authenticode]\nkey = "none.pem"', "none.pem does not exist", 1),
    ],
    ids=["arm64", "host", "key"],
)
def test_what_cannot_be_built_from_here_is_refused(project, recipe, words, code):
    said = build(project, recipe, code=code).stderr
    assert said.startswith("error: ") and words in said
    assert project.wheels() == []


@pytest.mark.own_cache
@pytest.mark.parametrize("setting", ["", "[environment]\nfortran = false"], ids=["unset", "false"])
def test_the_word_fortran_in_a_comment_does_not_block_a_build(project, setting):
    use_backend(project, "scikit-build-core")
    with (project.folder / "CMakeLists.txt").open("a") as file:
        file.write("# The solver was translated from Fortran.\n")
    project.recipe(WINDOWS + setting)
    [planned] = project.plan()["builds"]
    assert planned["id"] == "cp312-win_amd64"
    assert not planned["settings"].get("environment.fortran")


@pytest.mark.needs("wine")
@pytest.mark.full
@pytest.mark.parametrize("backend", BACKENDS)
def test_each_backend_builds_cxx(project, backend):
    use_backend(project, backend)
    build(project, WINDOWS + TEST)
    [wheel] = project.out.glob("demo-1.0-cp312-cp312-win_amd64.whl")
    assert any("libstdc++-6-" in name for name in read_checked(wheel))
    assert list(project.out.glob("symbols/_core*.pdb/*/*.pdb"))


@pytest.mark.needs("wine")
@pytest.mark.full
@pytest.mark.parametrize(
    ("python", "compiler"), [("3.9", "gcc13"), ("3.13t", "gcc14"), ("3.14", "gcc15")]
)
def test_other_pythons_and_compilers(project, python, compiler):
    use_backend(project, "setuptools")
    build(
        project, WINDOWS.replace("3.12", python) + f'[environment]\ncompiler = "{compiler}"\n{TEST}'
    )
    assert list(project.out.glob("*-win_amd64.whl"))


@pytest.mark.needs("pefile", "wine")
@pytest.mark.full
def test_the_stable_abi_and_a_dll_that_the_build_makes(project):
    use_backend(project, "scikit-build-core")
    project.write(
        "CMakeLists.txt",
        """
        cmake_minimum_required(VERSION 3.26)
        project(demo C CXX)
        find_package(Python REQUIRED COMPONENTS Interpreter Development.SABIModule)
        add_library(answer SHARED src/answer.cpp)
        python_add_library(_core MODULE USE_SABI 3.12 WITH_SOABI src/module.c)
        target_link_libraries(_core PRIVATE answer)
        install(TARGETS _core DESTINATION demo)
        """,
    )
    build(project, WINDOWS + '[build.config-settings]\n"wheel.py-api" = "cp312"\n' + TEST)
    members = read_checked(project.out / "demo-1.0-cp312-abi3-win_amd64.whl")
    assert {n for n in imports(members["demo/_core.pyd"]) if "python" in n} == {"python3.dll"}
    assert list(project.out.glob("symbols/libanswer.pdb/*/libanswer.pdb"))


@pytest.mark.needs("llvm", "wine")
@pytest.mark.full
def test_clang_gives_pdbs_with_lines_and_an_index(project, tmp_path):
    use_backend(project, "setuptools")
    git = ["git", "-C", project.folder, "-c", "user.name=t", "-c", "user.email=t@example.org"]
    for words in ("init", "add .", "commit -m all", "remote add origin git@github.com:me/demo"):
        run(*git, *words.split())
    build(project, WINDOWS + '[environment]\ncompiler = "clang"\n' + TEST)
    [pdb] = project.out.glob("symbols/_core*.pdb/*/*.pdb")
    run("llvm-pdbutil", "export", "--stream=srcsrv", f"--out={tmp_path}/index", pdb)
    commit = run(*git, "rev-parse", "HEAD").strip()
    assert f"*src/answer.cpp*{commit}" in (tmp_path / "index").read_text()


@pytest.mark.needs("wine")
@pytest.mark.full
def test_numpys_headers_are_those_of_windows(project):
    use_backend(project, "setuptools")
    project.code(
        '#include <numpy/numpyconfig.h>\nextern "C" int answer() { return 38 + NPY_SIZEOF_LONG; }',
        ".cpp",
    )
    setup = (project.folder / "setup.py").read_text()
    project.write(
        "setup.py",
        setup.replace("setup(", "setup(include_dirs=[__import__('numpy').get_include()], "),
    )
    build(project, WINDOWS + '[build]\nrequires = ["numpy"]\n' + TEST)


@pytest.mark.needs("wine")
@pytest.mark.full
@pytest.mark.parametrize(
    ("release", "tests"), [("markupsafe==3.0.2", "tests"), ("kiwisolver==1.4.8", "py/tests")]
)
def test_real_projects_pass_their_own_tests(warm, tmp_path, release, tests):
    name = release.partition("=")[0]
    download = ["download", "--no-deps", "--no-binary", name, "--dest", tmp_path, release]
    run(sys.executable, "-m", "pip", *download)
    [sdist] = tmp_path.glob("*.tar.gz")
    shutil.unpack_archive(sdist, tmp_path)
    [folder] = tmp_path.glob("*/")
    recipe = f'[test]\nrequires = ["pytest"]\ncommand = "pytest {{project}}/{tests}"\n'
    (folder / "felloe.toml").write_text(WINDOWS + recipe)
    warm("build", folder, "-o", tmp_path / "out")
    [wheel] = (tmp_path / "out").glob("*-cp312-cp312-win_amd64.whl")
    assert any(member.endswith(".cp312-win_amd64.pyd") for member in read_checked(wheel))
