"""Compiles small libraries, packs them as a wheel, repairs it, and lets the real loader judge."""

import json
import re
import shutil
import sys
import zipfile

import pytest

from archives import make_wheel, read_checked
from rigs import run

DATA = "demo-1.0.data"
SITE = f"lib/python3.{sys.version_info.minor}/site-packages"
MAIN = '#include <stdio.h>\nint dep(void); int main(void) { printf("%d", dep()); return 0; }'


def function(name, *terms):
    """C source of `name`, which adds up numbers and the results of other functions."""
    calls = [term for term in terms if isinstance(term, str)]
    body = " + ".join(f"{term}()" if term in calls else str(term) for term in terms)
    return (
        "".join(f"int {call}(void);" for call in calls) + f"int {name}(void) {{ return {body}; }}"
    )


def offload_bundle(*targets):
    """The assembly of a .hip_fatbin section as clang lays it out, with 1000 bytes a target."""
    lines = [
        '.section .hip_fatbin,"a"',
        'start: .ascii "__CLANG_OFFLOAD_BUNDLE__"',
        f".quad {len(targets)}",
    ]
    for i, target in enumerate(targets):
        name = f"hipv4-amdgcn-amd-amdhsa--{target}"
        lines += [f".quad code{i} - start, 1000, {len(name)}", f'.ascii "{name}"']
    lines += [f"code{i}: .fill 1000, 1, 1" for i in range(len(targets))]
    return "__asm__(" + json.dumps("\n".join([*lines, ".text"])) + ");"


def rpath(*folders):
    return "-Wl,--disable-new-dtags,-rpath," + ":".join(map(str, folders))


def runpath(*folders):
    return "-Wl,--enable-new-dtags,-rpath," + ":".join(map(str, folders))


def dynamic(path, tag):
    """The values of a dynamic entry such as NEEDED, as readelf gives them."""
    return re.findall(rf"\({tag}\) .*?\[(.*)\]", run("readelf", "-dW", path))


def members(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return archive.namelist()


class Environment:
    """A fresh virtual environment, with wheels installed by uv."""

    def __init__(self, prefix, *wheels):
        self.prefix, self.site, self.python = prefix, prefix / SITE, prefix / "bin/python"
        shutil.rmtree(prefix, ignore_errors=True)
        run("uv", "venv", "--quiet", "--no-config", "--python", sys.executable, prefix)
        install = ["uv", "pip", "install", "--no-config", "--no-cache", "--no-index", "--no-deps"]
        run(*install, "--python", self.python, *wheels)

    def run(self, code):
        return run(self.python, "-I", "-c", code).strip()

    def answer(self, library="demo/core.so"):
        """What answer() returns when the library is all that a process loads."""
        return int(
            self.run(f"import ctypes; print(ctypes.CDLL({str(self.site / library)!r}).answer())")
        )


class Draft:
    """`tree` becomes the wheel. `outside` stands for the build machine, and goes before an install."""

    def __init__(self, root, felloe):
        self.root, self.felloe = root, felloe
        self.tree, self.outside = root / "tree", root / "outside"
        self.lib = self.outside / "lib"
        self.lib.mkdir(parents=True)
        self.compiler = ["gcc"]
        self.tag, self.metadata = "py3-none-linux_x86_64", ""
        self.write("demo/__init__.py", "")

    def write(self, path, content, mode=0o644):
        """A relative path is one in the wheel, here and below."""
        path = self.tree / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        path.chmod(mode)
        return path

    def program(self, path, source, *flags, cxx=False):
        path = self.tree / path
        path.parent.mkdir(parents=True, exist_ok=True)
        language = ["-xc++" if cxx else "-xc", "-", "-xnone", "-Wl,--no-as-needed"]
        run(*(["g++"] if cxx else self.compiler), "-o", path, *language, *flags, input=source)
        return path

    def library(self, path, source, *flags, soname=None, cxx=False):
        name = (self.tree / path).name if soname is None else soname
        naming = [f"-Wl,-soname,{name}"] if name else []
        return self.program(path, source, "-shared", "-fPIC", *naming, *flags, cxx=cxx)

    def dep(self, *flags, folder=None, value=42):
        return self.library((folder or self.lib) / "libdep.so.1", function("dep", value), *flags)

    def core(self, *flags, path="demo/core.so"):
        return self.library(path, function("answer", "dep"), *flags)

    def pack(self, name="demo"):
        paths = {
            str(p.relative_to(self.tree)): p for p in sorted(self.tree.rglob("*")) if p.is_file()
        }
        return make_wheel(
            self.root / "in",
            {member: path.read_bytes() for member, path in paths.items()},
            name=name,
            tag=self.tag,
            metadata=self.metadata,
            modes={member: path.stat().st_mode for member, path in paths.items()},
        )

    def run(self, *arguments, env=None, **options):
        return self.felloe(*arguments, env={"LD_LIBRARY_PATH": self.lib, **(env or {})}, **options)

    def repair(self, *flags, env=None):
        """Every repair must give a sound archive, which a second repair leaves as it is."""
        first, second = self.root / "out", self.root / "again"
        for folder in first, second:
            shutil.rmtree(folder, ignore_errors=True)
        self.said = self.run("repair", "-w", first, *flags, self.pack(), env=env).stderr
        (self.wheel,) = first.iterdir()
        self.members = read_checked(self.wheel)
        self.run("repair", "-w", second, *flags, self.wheel, env=env)
        assert read_checked(second / self.wheel.name) == self.members
        assert (second / self.wheel.name).read_bytes() == self.wheel.read_bytes()
        return self

    def refusal(self, *flags, env=None, code=1):
        folder = self.root / "refused"
        said = self.run("repair", "-w", folder, *flags, self.pack(), env=env, code=code).stderr
        assert not list(folder.glob("*"))
        assert said.count("error:") == 1
        return said

    def audit(self, *flags, env=None, code=0):
        return json.loads(
            self.run("audit", "--json", *flags, self.pack(), env=env, code=code).stdout
        )

    @property
    def bundled(self):
        return sorted(name.split("/")[1] for name in self.members if name.startswith("demo.libs/"))

    @property
    def platforms(self):
        return self.wheel.stem.split("-")[-1].split(".")

    def install(self, *others):
        shutil.rmtree(self.outside, ignore_errors=True)
        return Environment(self.root / "venv", self.wheel, *others)

    def unpack(self):
        """For a wheel that this machine's installers would refuse."""
        shutil.rmtree(self.outside)
        run("unzip", "-q", self.wheel, "-d", self.root / "unpacked")
        return self.root / "unpacked"


@pytest.fixture
def draft(tmp_path, felloe):
    return Draft(tmp_path, felloe)
