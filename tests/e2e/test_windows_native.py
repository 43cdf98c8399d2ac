"""felloe.exe, cross-built by scripts/build-windows and run under wine."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from archives import make_wheel, read_checked
from rigs import conda_prefix, locked, run
from rigs.windows import mingw

pytestmark = [pytest.mark.full, pytest.mark.needs("conda")]

ROOT = Path(__file__).resolve().parents[2]


def spelled(path):
    return "Z:" + str(path).replace("/", "\\")


@pytest.fixture(scope="session")
def programs():
    """The folder of felloe.exe and unit_tests.exe."""
    if "FELLOE_WINDOWS" in os.environ:
        return Path(os.environ["FELLOE_WINDOWS"])
    with locked("felloe.exe"):
        run(ROOT / "scripts/build-windows", "felloe", "unit_tests")
    return Path(os.environ.get("FELLOE_BUILD_DIR", ROOT / "build")) / "windows"


class Native:
    """Runs felloe.exe with the Windows Python on PATH. Paths are given as Windows spells them."""

    def __init__(self, programs, wine, folder):
        self.program, self.wine = programs / "felloe.exe", wine
        self.packages = folder / "packages"
        self.env = {
            "FELLOE_CACHE_DIR": spelled(folder / "a cache"),
            "WINEPATH": spelled(wine.home),
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": spelled(self.packages),
        }

    def words(self, arguments):
        return [self.program, *(spelled(a) if isinstance(a, Path) else a for a in arguments)]

    def __call__(self, *arguments, code=0, env=None):
        done = self.wine(*self.words(arguments), env={**self.env, **(env or {})}, timeout=900)
        assert done.returncode == code, f"exit {done.returncode}\n{done.stdout}{done.stderr}"
        return done

    def offer(self, *requirements):
        run(sys.executable, "-m", "pip", "download", "--dest", self.packages, *requirements)


@pytest.fixture
def native(programs, wine, tmp_path):
    return Native(programs, wine, tmp_path)


def test_the_unit_tests_pass(programs, wine):
    done = wine(programs / "unit_tests.exe", timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "OK ] WindowsTree.EndsWithItsChild" in done.stdout


@pytest.mark.needs("pefile")
def test_a_whole_build_with_a_set_up_script(native, project, wine, tmp_path):
    import pefile

    gcc = conda_prefix("m2w64-gcc", "--platform=win-64") / "Library/mingw-w64/bin"
    native.offer("setuptools", "six")
    kit = tmp_path / "Program Files (x86)"
    kit.mkdir()
    (kit / "outside.c").write_text("__declspec(dllexport) int outside(void) { return 40; }")
    run(mingw("gcc"), "-shared", kit / "outside.c", "-o", kit / "outside.dll")
    (kit / "vars.bat").write_text(
        f'@echo off\necho ready for %1\nif not "%1"=="x64" exit /b 1\n'
        f'set "Path={spelled(gcc)};%~dp0;%Path%"\nset "Kit=%~dp0"\n',
        newline="\r\n",
    )
    project.code("int outside(void);\nint answer(void) { return outside() + MORE; }")
    project.write(
        "pyproject.toml",
        '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n'
        '[project]\nname = "demo"\nversion = "1.0"\n',
    )
    project.write("setup.cfg", "[build_ext]\ncompiler = mingw32\n")
    project.write(
        "setup.py",
        """
        import _winapi, os
        from setuptools import Extension, setup
        vars(_winapi).pop("CopyFile2", None)  # wine 8 lacks it
        setup(packages=["demo"], ext_modules=[Extension(
            "demo._core", ["src/module.c", "src/answer.c"], libraries=["outside"],
            library_dirs=[os.environ["KIT"]], define_macros=[("MORE", os.environ["MORE"])])])
        """,
    )
    project.write("check.py", "import sys, six, demo\nassert demo.answer() == int(sys.argv[1])\n")
    project.write(
        "felloe.toml",
        f"""
        [environment]
        setup = '"{spelled(kit / "vars.bat")}" x64'
        [build.env]
        more = "2"
        [test]
        requires = ["six"]
        command = "python {{project}}/check.py 42"
        """,
    )
    build = ["build", project.folder, "-o", project.out]
    native(*build)
    wheel = project.out / "demo-1.0-cp312-cp312-win_amd64.whl"
    members = read_checked(wheel)
    [dll] = [Path(name).name for name in members if name.startswith("demo.libs/outside-")]
    module = pefile.PE(data=members["demo/_core.cp312-win_amd64.pyd"])
    assert dll.encode() in [entry.dll for entry in module.DIRECTORY_ENTRY_IMPORT]
    code = "import demo; print(demo.answer())"
    assert wine.python(code, wheel, site=tmp_path / "site").stdout == "42\n"

    wheel.unlink()
    again = native(*build).stderr
    assert "compile" not in again, again
    assert read_checked(wheel) == members

    wrong = native(*build, "--set", "test.command=python {project}/check.py 41", code=1)
    assert "test.command exited with code 1" in wrong.stderr
    arm = f'environment.setup=call "{spelled(kit / "vars.bat")}" arm'
    failed = native(*build, "--set", arm, code=1).stderr
    assert "ready for arm" in failed
    assert "environment.setup" in failed


def test_a_killed_build_leaves_no_process(native, project, tmp_path):
    beats = tmp_path / "beats"
    loop = f'@echo off\n:again\necho x>>"{spelled(beats)}"\ngoto again\n'
    project.write("beat.bat", "").write_text(loop, newline="\r\n")
    project.write("felloe.toml", '[dependencies]\ncommand = "cmd /c beat.bat"\n')
    words = native.words(["build", project.folder, "-o", project.out])
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    env = {**native.wine.env, **native.env}
    with subprocess.Popen(["wine", *words], env=env, **quiet) as process:
        while not beats.exists():
            assert process.poll() is None
            time.sleep(0.1)
        process.kill()
    for _ in range(30):
        size = beats.stat().st_size
        time.sleep(2)
        if beats.stat().st_size == size:
            return
    pytest.fail("the batch file still runs")


def test_it_finishes_wheels_as_linux_does(native, felloe, linker, tmp_path):
    dep = linker.link("dep.dll", "API int value(void) { return 7; }")
    module = linker.module("core", "value()", dep, prelude="int value(void);")
    files = {"demo/__init__.py": "", "demo/core.pyd": module.read_bytes()}
    (tmp_path / "dist").mkdir()
    raw = make_wheel(tmp_path / "dist", files, tag="cp312-abi3-win_amd64")
    for program, out, wheel in [(felloe, "linux", raw), (native, "windows", raw.parent / "*.whl")]:
        program("repair", "--add-path", linker.folder, "-w", tmp_path / out, wheel)
    repaired = tmp_path / "windows" / raw.name
    assert read_checked(repaired) == read_checked(tmp_path / "linux" / raw.name)


def test_what_needs_linux_says_so(native, project):
    for flags, words in [
        (["--set", "environment.kind=conda"], 'kind = "conda" does not work on Windows'),
        (["--platform", "manylinux_2_28"], "on Windows, felloe does not build for manylinux"),
        (["--set", "environment.python=conda"], "on Windows, felloe installs no Python"),
    ]:
        assert words in native("build", project.folder, *flags, code=2).stderr
    assert "these need Linux" in native("doctor").stdout
