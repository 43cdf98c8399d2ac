"""Small projects for the tests of `felloe build`."""

import json
import os
import shutil
import subprocess
import textwrap
import uuid
import zipfile

from rigs import run

CP312 = "cp312-manylinux_2_28_x86_64"

MODULE = """
#include <Python.h>
int answer(void);
static PyObject* call(PyObject* self, PyObject* none) { return PyLong_FromLong(answer()); }
static PyMethodDef methods[] = {{"answer", call, METH_NOARGS, 0}, {0}};
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "_core", 0, 0, methods};
PyMODINIT_FUNC PyInit__core(void) { return PyModuleDef_Init(&module); }
"""

# It needs nothing installed, so a build takes about a second.
BACKEND = """
import base64, glob, hashlib, os, shlex, subprocess, sys, sysconfig, zipfile

def build_wheel(folder, config_settings=None, metadata_directory=None):
    words = lambda name, default="": shlex.split(os.environ.get(name, default))
    compilers = {".c": words("CC", "cc"), ".cpp": words("CXX", "c++"), ".f90": words("FC"),
                 ".cu": ["nvcc", "-Xcompiler"]}
    objects, linker = [], compilers[".c"]
    for source in sorted(glob.glob("src/*.*")):
        kind = os.path.splitext(source)[1]
        if kind in compilers:
            objects.append(source + ".o")
            include = ["-I" + sysconfig.get_path("include")] if "module" in source else []
            flags = words("CFLAGS") if kind in (".c", ".cpp") else []
            subprocess.check_call(
                [*compilers[kind], "-fPIC", *flags, *include, "-c", source, "-o", objects[-1]])
            linker = compilers[".cpp"] if kind in (".cpp", ".cu") else linker
    subprocess.check_call([*linker, "-shared", *objects, *words("LDFLAGS"), "-o", "core.so"])

    python = "cp%d%d" % sys.version_info[:2]
    abi, suffix = python + sys.abiflags, sysconfig.get_config_var("EXT_SUFFIX")
    if "ABI3" in os.environ:
        abi, suffix = "abi3", ".abi3.so"
    tag = f"{python}-{abi}-{sysconfig.get_platform().replace('-', '_')}"
    version = os.environ.get("VERSION", "1.0")
    info = f"demo-{version}.dist-info/"
    files = {name: open(name, "rb").read() for name in glob.glob("demo/*.*")}
    files["demo/settings.txt"] = repr(config_settings).encode()
    if "NO_BINARY" not in os.environ:
        files["demo/_core" + suffix] = open("core.so", "rb").read()
    files[info + "METADATA"] = (f"Metadata-Version: 2.1\\nName: demo\\nVersion: {version}\\n"
                                "Provides-Extra: more\\nRequires-Dist: six; extra == 'more'\\n").encode()
    files[info + "WHEEL"] = f"Wheel-Version: 1.0\\nRoot-Is-Purelib: false\\nTag: {tag}\\n".encode()
    digest = lambda data: base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode()[:-1]
    rows = [f"{name},sha256={digest(data)},{len(data)}\\n" for name, data in files.items()]
    files[info + "RECORD"] = "".join([*rows, info + "RECORD,,\\n"])
    name = f"demo-{version}-{tag}.whl"
    with zipfile.ZipFile(os.path.join(folder, name), "w") as archive:
        for member, data in files.items():
            archive.writestr(member, data)
    return name

def build_sdist(folder, config_settings=None):
    import tarfile
    with open("PKG-INFO", "w") as file:
        file.write("Metadata-Version: 2.2\\nName: demo\\nVersion: 1.0\\n")
    with tarfile.open(os.path.join(folder, "demo-1.0.tar.gz"), "w:gz") as archive:
        for name in glob.glob("*"):
            archive.add(name, "demo-1.0/" + name)
    return "demo-1.0.tar.gz"
"""

PYPROJECT = """
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]

[project]
name = "demo"
version = "1.0"
"""

CXX_ANSWER = '#include <string>\nextern "C" int answer() { return std::stoi(std::to_string(42)); }'

BACKENDS = {
    "setuptools": (
        "setuptools.build_meta",
        "setup.py",
        "from setuptools import Extension, setup\n"
        "setup(packages=['demo'], ext_modules=[Extension('demo._core', ['src/module.c', 'src/answer.cpp'])])",
    ),
    "scikit-build-core": (
        "scikit_build_core.build",
        "CMakeLists.txt",
        """
        cmake_minimum_required(VERSION 3.20)
        project(demo C CXX)
        find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
        python_add_library(_core MODULE WITH_SOABI src/module.c src/answer.cpp)
        install(TARGETS _core DESTINATION demo)
        """,
    ),
    "meson-python": (
        "mesonpy",
        "meson.build",
        """
        project('demo', 'c', 'cpp')
        python = import('python').find_installation(pure: false)
        python.install_sources('demo/__init__.py', subdir: 'demo')
        python.extension_module('_core', 'src/module.c', 'src/answer.cpp', install: true, subdir: 'demo')
        """,
    ),
}


def use_backend(project, name):
    module, file, text = BACKENDS[name]
    project.write(file, text)
    project.code(CXX_ANSWER, ".cpp")
    project.write(
        "pyproject.toml",
        f'[build-system]\nrequires = ["{name}"]\nbuild-backend = "{module}"\n'
        '[project]\nname = "demo"\nversion = "1.0"\n',
    )


def expects(value):
    """A recipe's table for a test that checks what the module computes."""
    return f"[test]\ncommand = \"python -c 'import demo; assert demo.answer() == {value}'\"\n"


class Project:
    def __init__(self, folder, out, felloe):
        self.folder, self.out, self.felloe = folder, out, felloe
        self.write("pyproject.toml", PYPROJECT)
        self.write("backend.py", BACKEND)
        self.write("src/module.c", MODULE)
        self.write("demo/__init__.py", "from demo._core import answer\n")
        # So that no earlier test's results serve this one.
        self.write("demo/unique.txt", uuid.uuid4().hex)
        self.code("#ifndef ANSWER\n#define ANSWER 42\n#endif\nint answer(void) { return ANSWER; }")

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
        return path

    def code(self, text, suffix=".c"):
        """Replaces the file that defines `int answer(void)`."""
        for old in self.folder.glob("src/answer.*"):
            old.unlink()
        self.write("src/answer" + suffix, textwrap.dedent(text) + "\n")

    def recipe(self, *parts):
        return self.write("felloe.toml", "\n".join(map(textwrap.dedent, parts)))

    def git(self, *arguments):
        who = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        return run("git", *who, "-c", "protocol.file.allow=always", *arguments, cwd=self.folder)

    def commit(self):
        self.git("init", "-q", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "A change")

    def arguments(self, *more, python="3.12"):
        return [
            "build",
            self.folder,
            "-o",
            self.out,
            *(["--python", python] if python else []),
            *more,
        ]

    def build(self, *more, python="3.12", **options):
        return self.felloe(*self.arguments(*more, python=python), **options)

    def start(self, *more, python="3.12", env=None):
        command = [self.felloe.program, *self.arguments(*more, python=python)]
        return subprocess.Popen(
            list(map(str, command)),
            env=self.felloe.environment(env),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def plan(self, *more, **options):
        return json.loads(self.felloe("plan", self.folder, "--json", *more, **options).stdout)

    def last_run(self):
        return json.loads((self.out / "records/run.json").read_text())

    def results(self):
        return {build["id"]: build["result"] for build in self.last_run()["builds"]}

    def jobs(self, step):
        return [job for job in self.last_run()["jobs"] if job["step"] == step]

    def ran(self):
        """The steps that ran, apart from the check of the environment."""
        jobs = self.last_run()["jobs"]
        return [j["step"] for j in jobs if j["result"] == "ran" and j["step"] != "environment"]

    def wheels(self):
        return sorted(str(path.relative_to(self.out)) for path in self.out.rglob("*.whl"))

    def wheel(self):
        (name,) = self.wheels()
        return self.out / name

    def members(self):
        with zipfile.ZipFile(self.wheel()) as archive:
            return {name: archive.read(name) for name in archive.namelist()}

    def readelf(self, *options):
        (data,) = [data for name, data in self.members().items() if "/_core." in name]
        path = self.out.parent / "core.so"
        path.write_bytes(data)
        return run("readelf", "--wide", *options, path)

    def clear_output(self):
        shutil.rmtree(self.out)


def listing(folder):
    """Every file under a folder, with what changes when it is written."""
    return {path: (path.lstat().st_mtime_ns, path.lstat().st_size) for path in folder.rglob("*")}


def is_alive(process):
    try:
        os.kill(process, 0)
        with open(f"/proc/{process}/stat") as status:
            return status.read().rpartition(")")[2].split()[0] != "Z"
    except (ProcessLookupError, FileNotFoundError):
        return False
