"""Has the program in FELLOE release a small project, and keeps its files in releases/VERSION."""

import json
import os
import re
import shutil
import sys
import tempfile
import textwrap
import zipfile
from pathlib import Path

from conftest import ROOT, Felloe
from released import NO_GPU, RELEASES, RUN, Release, commit, make_keys
from rigs import run
from surface import SURVEYS

RECIPE = """
    format = 1

    [matrix]
    python = ["3.12"]
    platform = ["manylinux_2_28", "win_amd64"]
    flavour = ["plain", "gpu"]

    [dependencies]
    command = "mkdir {prefix}/lib && $CC -shared $CFLAGS part.c -o {prefix}/lib/libpart.so"

    [build]
    env.CFLAGS = "-DFLAVOUR_{flavour}"

    [wheel]
    requires = ["six; extra == 'more'"]

    [[sbom.components]]
    library = "libpart*"
    name = "part"
    version = "2.0"
    license = "MIT"

    [sign]
    key = "../private/provenance.key"

    [test]
    sources = ["check.py"]
    pass = ["WANTED"]
    command = "python check.py {recipe}/answer.txt"

    [publish]
    index = "../index"
    channel = "stable"
    branches = ["main"]
    symbols = "../symbols"
    retention = "36500d"

    [[when]]
    match = { flavour = "gpu" }
    wheel.local-version = "gpu"
    test.needs = "gpu"

    [[when]]
    match = { platform = "win*" }
    dependencies.command = [
      "mkdir {prefix}/bin {prefix}/lib",
      "$CC -shared part.c -o {prefix}/bin/libpart.dll -Wl,--out-implib,{prefix}/lib/libpart.dll.a",
    ]
    symbols.level = "none"
    authenticode.key = "../private/authenticode.key"
    authenticode.certificate = "../private/authenticode.pem"
"""

PROJECT = {
    "felloe.toml": RECIPE,
    "pyproject.toml": """
        [build-system]
        requires = ["setuptools"]
        build-backend = "setuptools.build_meta"

        [project]
        name = "demo"
        version = "1.0"
        requires-python = ">=3.9"

        [tool.setuptools]
        py-modules = []
        ext-modules = [{ name = "demo", sources = ["demo.c"], libraries = ["part"] }]
    """,
    "demo.c": """
        #include <Python.h>
        int part(void);
        static PyObject* call(PyObject* self, PyObject* none) { return PyLong_FromLong(part()); }
        static PyMethodDef methods[] = {{"answer", call, METH_NOARGS, 0}, {0}};
        static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "demo", 0, 0, methods};
        PyMODINIT_FUNC PyInit_demo(void) { return PyModuleDef_Init(&module); }
    """,
    "part.c": "int part(void) { return 42; }\n",
    "answer.txt": "42\n",
    "check.py": """
        import os
        import sys
        from pathlib import Path

        import demo

        assert demo.answer() == int(os.environ.get("WANTED") or Path(sys.argv[1]).read_text())
    """,
}


def write_files(felloe, folder):
    """Locks, builds and publishes the project. The builds that need a GPU stay pending."""
    project = folder / "project"
    project.mkdir(parents=True)
    for name, text in PROJECT.items():
        (project / name).write_text(textwrap.dedent(text).lstrip())
    make_keys(folder / "private")
    options = {"cwd": project, "env": {**NO_GPU, "USER": "tester"}}
    felloe("lock", **options)
    commit(project)
    store = ["--store", "../store", "--run-id", RUN]
    felloe("build", "-o", "../output", *store, **options)
    felloe("publish", "../output", "--skip", "*-gpu", **options)
    felloe("build", "-o", "../raw", "--only", "*-plain", "--until", "compile", **options)

    (folder / "unrepaired").mkdir()
    for wheel in (folder / "raw").rglob("*.whl"):
        shutil.copy(wheel, folder / "unrepaired")
    (folder / "public").mkdir()
    for file in (folder / "private").glob("*.pem"):
        shutil.copy(file, folder / "public")
    for name in ("project/.git", "private", "raw"):
        shutil.rmtree(folder / name)


def check_portable(folder):
    """The lint checks this too, but it cannot see into wheels."""
    private = re.compile(f"{re.escape(str(ROOT))}/|{re.escape(str(Path.home()))}/".encode())
    for path in folder.rglob("*"):
        contents = [path.read_bytes()] if path.is_file() else []
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                contents += map(archive.read, archive.namelist())
        if any(map(private.search, contents)):
            sys.exit(f"error: {path.relative_to(folder)} holds a path of this machine")


def main():
    # Records name their folders, so these must say nothing about this machine.
    with tempfile.TemporaryDirectory(prefix="felloe-release-", dir="/tmp") as name:
        scratch = Path(name)
        felloe = Felloe(Path(os.environ.get("FELLOE_TEST_CACHE", scratch / "cache")))
        target = RELEASES / run(felloe.program, "--version").split()[-1]
        if target.exists():
            sys.exit(f"error: {target} exists, and the files of a release never change")
        write_files(felloe, scratch / "made")
        # The surveys must not find the files where the records say that they were made.
        files = (scratch / "made").rename(scratch / "files")
        check_portable(files)

        (files / "surface").mkdir()
        for topic, survey in SURVEYS.items():
            inventory = survey(Release(files, scratch / topic, felloe))
            text = json.dumps({name: sorted(facts) for name, facts in inventory.items()}, indent=1)
            (files / f"surface/{topic}.json").write_text(text + "\n")
        shutil.copytree(files, target)
    print(f"wrote {target}")


if __name__ == "__main__":
    main()
