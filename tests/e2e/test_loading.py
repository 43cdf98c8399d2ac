"""The load check: every binary loads, every module imports, and every entry point resolves."""

import json
import sys
import sysconfig

import pytest

from projects import MODULE

HOST = 'environment.kind = "host"\nmatrix.platform = "manylinux_2_34"\nbuild.ccache = false'
PYTHON = "{}.{}".format(*sys.version_info[:2])
SUFFIX = sysconfig.get_config_var("EXT_SUFFIX")
INCLUDE = "-I" + sysconfig.get_path("include")


def add_module(draft, name, code="", *flags, more="", entry=None):
    """`code` runs as the module is imported."""
    last = name.rpartition(".")[2]
    source = f"""
        #include <Python.h>
        {more}
        static struct PyModuleDef module = {{PyModuleDef_HEAD_INIT, "{last}", 0, -1}};
        PyMODINIT_FUNC PyInit_{entry or last}(void) {{ {code}; return PyModule_Create(&module); }}
    """
    return draft.library(name.replace(".", "/") + SUFFIX, source, INCLUDE, *flags, soname="")


def importing(name):
    return f'if (!PyImport_ImportModule("{name}")) return NULL'


def check(draft, *recipe, code=0):
    """Tests the draft's wheel, and gives what was said."""
    draft.tag = "cp{0}-cp{0}-linux_x86_64".format(PYTHON.replace(".", ""))
    folder = draft.root / "recipe"
    folder.mkdir(exist_ok=True)
    (folder / "felloe.toml").write_text("\n".join(['environment.kind = "host"', *recipe]))
    done = draft.felloe("test", draft.pack(), "--json", cwd=folder, code=code)
    draft.said = done.stderr
    (draft.build,) = json.loads(done.stdout)["builds"]
    return done.stderr


def faults(draft, *recipe):
    """The findings of a test that fails, as (rule, level, the file's stem or the entry point)."""
    check(draft, *recipe, code=1)
    return {
        (one["name"], one["level"], one["path"].split("/")[-1].split(".")[0]): one["message"]
        for one in draft.build["findings"]
    }


def test_each_kind_of_fault_is_named_beside_a_test_command(draft):
    add_module(draft, "demo.good")
    add_module(draft, "demo.removed", "PyGone_Function()", more="void PyGone_Function(void);")
    add_module(draft, "demo.crashes", "*(volatile int*)0 = 1")
    add_module(draft, "demo.quits", "exit(0)")
    add_module(draft, "demo.at_exit", "atexit(abort)")
    add_module(draft, "demo.lost_helper", importing("demo.helper"))
    add_module(draft, "demo.misnamed", entry="other")
    draft.library("demo/libraw.so", "void absent(void); void call(void) { absent(); }")
    unbound = ["void unbound(void); int main() { unbound(); }", "-Wl,-z,lazy"]
    dependency = draft.library("demo/libtool.so", "void unbound(void) {}")
    draft.program("demo/tool", *unbound, dependency, "-Wl,-rpath,$ORIGIN")
    draft.library("demo/libtool.so", "void renamed(void) {}")

    found = faults(draft, "test.command = 'true'")
    assert set(found) == {
        ("import-fails", "error", "removed"),
        ("import-fails", "error", "crashes"),
        ("import-fails", "error", "quits"),
        ("import-fails", "error", "at_exit"),
        ("import-fails", "error", "lost_helper"),
        ("no-module-entry", "error", "misnamed"),
        ("load-fails", "error", "libraw"),
        ("load-fails", "error", "tool"),
    }
    assert "undefined symbol: PyGone_Function" in found["import-fails", "error", "removed"]
    assert "signal 11" in found["import-fails", "error", "crashes"]
    assert "as it ended" in found["import-fails", "error", "at_exit"]
    assert "absent" in found["load-fails", "error", "libraw"]
    assert "unbound" in found["load-fails", "error", "tool"]


def test_a_hang_ends_at_its_limit(draft):
    add_module(draft, "demo.hangs", "for (;;) pause()")
    found = faults(draft, "test.load-timeout = '5s'")
    assert "hung" in found["import-fails", "error", "hangs"]


def test_what_only_looks_like_a_fault_passes(draft):
    draft.write("demo/__init__.py", "from . import host")
    add_module(draft, "demo.host", more="int from_host(void) { return 1; }")
    draft.library("demo/_for_ctypes.abi3.so", "int cipher(void) { return 1; }")
    draft.library("demo/plugins/libone.so", "int from_host(void); int f() { return from_host(); }")
    draft.program("demo/server", "int from_server() { return 1; } int main() {}", "-rdynamic")
    draft.library("demo/plugins/libtwo.so", "int from_server(); int f() { return from_server(); }")
    draft.program(
        "demo/tool", f'#include <stdio.h>\nint main() {{ fopen("{draft.root}/ran", "w"); }}'
    )
    draft.library("demo/sample.so", "void absent(void); void call(void) { absent(); }")
    # Only its wrapper can import it.
    add_module(draft, "demo.circular", 'if (!getenv("WRAPPED")) return PyErr_NoMemory()')
    draft.write("demo/wrapper.py", "import os\nos.putenv('WRAPPED', '1')\nfrom . import circular")
    # Either may be imported, but not both.
    claim = 'if (getenv("CLAIMED")) abort(); setenv("CLAIMED", "1", 1)'
    add_module(draft, "demo.variants.plain", claim)
    add_module(draft, "demo.variants.fast", claim)
    assert "FE6" not in check(draft, "repair.ignore = 'demo/sample.so'")
    assert not (draft.root / "ran").exists()


def test_risks_are_warnings_in_the_summary(draft):
    add_module(draft, "demo.for_pandas", importing("no_such_pandas.frames"))
    # NumPy's import_array() prints the cause and raises another error.
    hidden = """if (!PyImport_ImportModule("no_such_numpy")) {
        PyErr_Print(); return PyErr_Format(PyExc_ImportError, "failed"); }"""
    add_module(draft, "demo.for_numpy", hidden)
    draft.write("demo/tests/__init__.py", "import no_such_psutil")
    add_module(draft, "demo.tests.helper")
    add_module(draft, "demo.first", 'setenv("READY", "1", 1)')
    add_module(draft, "demo.second", 'if (!getenv("READY")) return PyErr_NoMemory()')
    driver = draft.library(draft.lib / "libvendor.so.1", "int vendor(void) { return 1; }")
    add_module(draft, "demo.accelerated", "vendor()", driver, more="int vendor(void);")
    add_module(draft, "demo.flushes", "_mm_setcsr(0x9fc0)", more="#include <xmmintrin.h>")

    said = check(draft, "repair.exclude = 'libvendor*'")
    lines = {line.split(" (FE")[-1][:4]: line for line in said.splitlines() if " (FE" in line}
    assert sorted(lines) == ["6005", "6006", "6007", "6009"]
    assert all(f"no_such_{name}" in lines["6005"] for name in ("pandas", "numpy", "psutil"))
    assert "libvendor.so.1" in lines["6006"]
    assert "demo.second" in lines["6007"]
    assert "demo/flushes" in lines["6009"]
    assert len(draft.build["warnings"]) == 4

    found = faults(draft, "scan.fail-on = ['optional-package']")
    assert "libvendor" in found["import-fails", "error", "accelerated"]


def test_a_standard_module_that_fails_is_the_wheels_fault_only_if_it_loads_alone(draft):
    add_module(draft, "demo.packer", importing("_bz2"))
    hollow = draft.library(draft.lib / "libbz2.so.1.0", "int nothing;")
    said = check(draft, f"test.env.LD_LIBRARY_PATH = '{draft.lib}'")
    assert "this machine lacks what Python's own _bz2 needs" in said

    draft.write("demo/__init__.py", f"import ctypes; ctypes.CDLL('{hollow}')")
    said = check(draft)
    assert "demo.packer can only be imported without its package" in said and "_bz2" in said
    assert "this machine lacks" not in said


def test_a_module_behind_an_optional_package_must_still_bind(draft):
    draft.write("demo/extra/__init__.py", "import no_such_package")
    add_module(draft, "demo.extra.core", "absent()", more="void absent(void);")
    assert list(faults(draft)) == [("import-fails", "error", "core")]


def test_entry_points(draft):
    add_module(draft, "demo.core")
    draft.write("demo/cli.py", "def main(): pass\nVALUE = 1")
    draft.write("demo/web.py", "import no_such_flask")
    draft.write(
        "demo-1.0.dist-info/entry_points.txt",
        "[console_scripts]\ngood = demo.cli:main\nrenamed = demo.cli:run\nvalue = demo.cli:VALUE\n"
        "web = demo.web:main [web]\n[host.plugins]\nmoved = demo.plugin\nhosted = demo.web\n",
    )
    draft.metadata = "Provides-Extra: web\n"
    check(draft, code=1)
    levels = {one["message"].split(" = ")[0]: one["level"] for one in draft.build["findings"]}
    assert {name.split()[-1]: level for name, level in levels.items()} == {
        "renamed": "error",
        "value": "error",
        "moved": "error",
        "web": "note",
        "hosted": "note",
    }


def test_a_hidden_fault_stops_the_build_until_it_is_accepted(project, tmp_path):
    """The package falls back to Python code, so its own test passes."""
    project.code("void PyGone_Function(void); int answer(void) { PyGone_Function(); return 42; }")
    project.write(
        "demo/__init__.py", "try:\n from ._core import answer\nexcept ImportError:\n pass"
    )
    test = "test.command = 'python -c \"import demo\"'"
    project.recipe(HOST, test, "scan.fail-on = 'never'")
    said = project.build(python=None, code=1).stderr
    (error,) = [line for line in said.splitlines() if line.startswith("error:")]
    assert "PyGone_Function" in error and 'rule = "import-fails"' in said

    accepted = '{ rule = "import-fails", reason = "it has a fallback" }'
    project.recipe(HOST, test, f"scan.exclude = [{accepted}]")
    project.build(python=None)
    record = json.loads((project.out / f"records/{project.wheel().name}.json").read_text())
    (finding,) = [one for one in record["findings"] if one["rule"] == "FE6001"]
    assert finding["state"] == "excluded"

    project.recipe(HOST, test, f'scan.exclude = [{accepted}, {{ rule = "BA*", reason = "old" }}]')
    project.build(python=None)
    assert project.ran() == ["scan"]

    baseline = {"version": 1, "findings": [{**finding, "state": "open"}]}
    (tmp_path / "baseline.json").write_text(json.dumps(baseline))
    project.recipe(HOST, test, f"scan.baseline = '{tmp_path}/baseline.json'")
    project.build(python=None)


def test_a_module_that_turns_the_gil_on(project):
    project.recipe("test.env.PYTHON_GIL = 0")
    assert "turns the GIL back on (FE6008" in project.build(python="3.14t").stderr
    slots = "static PyModuleDef_Slot slots[] = {{Py_mod_gil, Py_MOD_GIL_NOT_USED}, {0}};\n"
    declared = MODULE.replace("static struct", slots + "static struct")
    project.write("src/module.c", declared.replace("methods};", "methods, slots};"))
    assert "GIL" not in project.build(python="3.14t").stderr


def claim_python_3_9(project):
    project.write("src/module.c", "#define Py_LIMITED_API 0x03090000\n" + MODULE)
    backend = (project.folder / "backend.py").read_text()
    project.write("backend.py", backend.replace('f"{python}-{abi}', 'f"cp39-{abi}'))


def test_an_abi3_wheel_is_tested_on_the_oldest_python_that_it_claims(project):
    claim_python_3_9(project)
    project.recipe("build.env.ABI3 = 1\ntest.command = 'python -c \"zip(strict=True)\"'")
    said = project.build().stderr
    assert "claims Python 3.9, but was built with the headers of 3.12" in said
    assert "on Python 3.9, which the wheel claims, test.command exited" in said

    project.write("demo/__init__.py", "from demo._core import answer\nzip(strict=True)")
    project.recipe("build.env.ABI3 = 1")
    assert "on Python 3.9, demo cannot be imported: TypeError" in project.build(code=1).stderr


@pytest.mark.full
def test_an_abi3_wheel_that_the_oldest_python_builds_gets_no_warning(project):
    claim_python_3_9(project)
    project.recipe("build.env.ABI3 = 1")
    assert "FE702" not in project.build(python="3.9,3.12").stderr


def test_an_abi3_wheel_says_where_its_oldest_python_cannot_be_had(project):
    claim_python_3_9(project)
    project.recipe(HOST, f"build.env.ABI3 = 1\nenvironment.python = '{sys.executable}'")
    assert "was not tested on Python 3.9" in project.build(python=None).stderr


def test_an_abi3_tag_on_a_module_for_one_python(project):
    backend = (project.folder / "backend.py").read_text()
    project.write("backend.py", backend.replace("{python}-{abi}", "{python}-abi3"))
    project.recipe(HOST)
    assert "limited API" in project.build(python=None, code=1).stderr
