"""Windows from Linux: conda-forge's Windows Python under wine, and two toolchains for it."""

import json
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from . import KEPT, conda_prefix, locked, run

TRIPLES = {"win_amd64": "x86_64", "win32": "i686", "win_arm64": "aarch64"}


def windows_python():
    return conda_prefix("python=3.12", "--platform=win-64")


def microsofts_build():
    """A folder with Python's binaries and PDBs as MSVC made them. Installing damages a PDB, as it
    replaces a path in it with one of another length."""
    folder = windows_python() / "as-built"
    with locked("as-built"):
        if not (folder / "python312.pdb").exists():
            (record,) = windows_python().glob("conda-meta/python-3*.json")
            package = Path(json.loads(record.read_text())["extracted_package_dir"])
            folder.mkdir(exist_ok=True)
            for name in "python.exe", "python.pdb", "python312.dll", "python312.pdb":
                shutil.copy(package / name, folder)
    return folder


class Wine:
    """Runs Windows programs. Their output must be a pipe: Python cannot start on a plain file."""

    def __init__(self):
        self.home = windows_python()
        self.env = {
            **os.environ,
            "WINEPREFIX": str(KEPT / "wine"),
            "WINEARCH": "win64",
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree=;mshtml=;winemenubuilder.exe=;winedbg.exe=;wbemprox=",
            "LC_ALL": "C.UTF-8",
        }
        with locked("wine"):
            if not (KEPT / "wine/.complete").exists():
                self.quietly("wine", "wineboot", "-i")
                self.quietly("wine", "winecfg", "-v", "win10")
                self.quietly("wineserver", "-w")
                (KEPT / "wine/.complete").touch()
        # Started now, the server and its services hold no pipe of a test open.
        self.quietly("wineserver", "-p60", check=False)
        self.quietly("wine", "cmd", "/c", "exit")

    def quietly(self, *command, check=True):
        nothing = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        subprocess.run(command, env=self.env, check=check, **nothing)

    def __call__(self, *command, env=None, **options):
        return subprocess.run(
            ["wine", *map(str, command)],
            env={**self.env, **{name: str(value) for name, value in (env or {}).items()}},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
            **options,
        )

    def python(self, code, *wheels, site):
        """Runs `code` with the wheels unpacked into `site`, as an installer lays them out."""
        shutil.rmtree(site, ignore_errors=True)
        for wheel in wheels:
            with zipfile.ZipFile(wheel) as archive:
                archive.extractall(site)
        for library in [*site.glob("*.data/platlib"), *site.glob("*.data/purelib")]:
            shutil.copytree(library, site, dirs_exist_ok=True)
            shutil.rmtree(library)
        return self(self.home / "python.exe", "-S", "-c", code, cwd=site)


@pytest.fixture(scope="session")
def wine():
    return Wine()


class Linker:
    """clang and lld-link, which make files as MSVC's linker does, with no C runtime."""

    def __init__(self, folder, platform="win_amd64"):
        self.folder, self.platform = folder, platform
        folder.mkdir(parents=True, exist_ok=True)

    def link(self, name, source, *inputs, compile=()):
        """Gives the file. Its import library lies beside it."""
        path = self.folder / name
        stem = path.name.partition(".")[0]
        code, compiled = path.with_name(stem + ".c"), path.with_name(stem + ".obj")
        path.parent.mkdir(parents=True, exist_ok=True)
        code.write_text("#define API __declspec(dllexport)\n" + source)
        target = f"--target={TRIPLES[self.platform]}-pc-windows-msvc"
        run("clang", target, "-O1", "-w", *compile, "-c", code, "-o", compiled)
        kind = ["/entry:main", "/subsystem:console"] if path.suffix == ".exe" else ["/dll"]
        kind += [] if "main(" in source else ["/noentry"]
        files = [item.with_suffix(".lib") if hasattr(item, "suffix") else item for item in inputs]
        run("lld-link", *kind, "/nodefaultlib", "/Brepro", f"/out:{path}", compiled, *files)
        return path

    def imports(self, dll, *functions):
        """An import library for a DLL that need not exist."""
        definition = self.folder / "imports" / f"{dll}.def"
        definition.parent.mkdir(exist_ok=True)
        definition.write_text(f"LIBRARY {dll}\nEXPORTS\n" + "\n".join(functions))
        machine = {"win_amd64": "i386:x86-64", "win32": "i386", "win_arm64": "arm64"}[self.platform]
        run("llvm-dlltool", "-m", machine, "-d", definition, "-l", definition.with_suffix(".lib"))
        return definition

    def module(self, name, expression, *inputs, prelude="", **options):
        """An extension module whose attribute `value` is the C expression."""
        python = self.imports("python3.dll", "PyModule_Create2", "PyModule_AddIntConstant")
        source = f"""{prelude}
            void* PyModule_Create2(void*, int);
            int PyModule_AddIntConstant(void*, const char*, long);
            static struct {{ void* base[5]; const char *name, *doc; void* rest[6]; }} module =
                {{{{(void*)1}}, "{name}", 0, {{(void*)-1}}}};
            API void* PyInit_{name}(void) {{
                void* made = PyModule_Create2(&module, 3);
                PyModule_AddIntConstant(made, "value", {expression});
                return made;
            }}"""
        return self.link(f"{name}.pyd", source, python, *inputs, **options)


@pytest.fixture
def linker(tmp_path):
    return Linker(tmp_path / "built")


def mingw(tool):
    return conda_prefix("gxx_impl_win-64=15") / "bin" / f"x86_64-w64-mingw32-{tool}"


def certificate(folder, name, usage="codeSigning", bits=2048):
    """Writes NAME.key and the self-signed NAME.pem."""
    files = ["-keyout", folder / f"{name}.key", "-out", folder / f"{name}.pem"]
    subject = ["-subj", f"/CN={name}", "-addext", f"extendedKeyUsage={usage}"]
    run("openssl", "req", "-x509", "-newkey", f"rsa:{bits}", "-nodes", *files, *subject)
