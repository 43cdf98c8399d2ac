"""The project of the model test, whose files all follow from a few named settings.

A *route* says how the build or the test reaches something, such as a requirement. An *input* is
what it finds there. The wheel holds each input of the build, and the test writes each of its own
into a ledger, so whatever is stale shows. The value "bad" makes the step that reads it fail.
"""

import hashlib
import io
import json
import os
import shutil
import zipfile

from rigs import run

VALUES = ["0", "1", "2"]
MAY_FAIL = [*VALUES, "bad"]
MAY_LACK = ["none", *VALUES]
MODES = ["644", "755"]
REQUIREMENT_ROUTES = ["none", "inside", "outside", "nested", "constraint", "links", "file-links"]
TEST_COMMANDS = {
    "project": "python {project}/tests/check.py",
    "sources": "python tests/check.py",
    "recipe": "python {recipe}/tests/check.py",
    "cd": "cd {recipe} && python tests/check.py",
    "quoted": 'python "{recipe}/tests/smoke test.py"',
    "glob": "python {recipe}/tests/ch*.py",
}

# The first value of each setting is the one that a project starts with.
ROUTES = {
    "keep-dir": ["off", "on"],
    "dependencies": ["off", "on"],
    "sdk-route": ["off", "on"],
    "build-route": REQUIREMENT_ROUTES,
    "scan": ["on", "off", "bad"],
    "test-route": list(TEST_COMMANDS),
    "test-requires": [*REQUIREMENT_ROUTES, "self"],
    "data-route": ["off", "on"],
    "needs-gpu": ["off", "on"],
}
BUILD_INPUTS = {
    "code": MAY_FAIL,
    "header": VALUES,
    "shadow": MAY_LACK,
    "module": MAY_LACK,
    "module-name": ["a", "b"],
    "mode": MODES,
    "flag": VALUES,
    "config-setting": VALUES,
    "variable": MAY_LACK,
    "outside-header": VALUES,
    "outside-shadow": MAY_LACK,
    "third-party": VALUES,
    "dependencies-key": VALUES,
    "sdk": VALUES,
    "sdk-mode": MODES,
    "build-tool": VALUES,
    "local-version": MAY_LACK,
    "strip": ["on", "off"],
}
TEST_INPUTS = {
    "test-script": MAY_FAIL,
    "test-helper": MAY_FAIL,
    "test-mode": MODES,
    "test-key": MAY_FAIL,
    "test-tool": MAY_FAIL,
    "test-variable": MAY_FAIL,
    "test-data": MAY_FAIL,
}
SETTINGS = ROUTES | BUILD_INPUTS | TEST_INPUTS

# The test of the model can hold a job at a named moment, to kill felloe or edit a file there.
PAUSE = """
import os, time

def pause(moment):
    if os.path.exists(f"{CONTROL}/pause-{moment}"):
        open(f"{CONTROL}/paused", "w").close()
        while os.path.exists(f"{CONTROL}/pause-{moment}"):
            time.sleep(0.01)
"""

PACK = """
import zipfile

def pack(folder, name, tag, files, modes={}):
    info = f"{name}-1.dist-info/"
    files[info + "METADATA"] = f"Metadata-Version: 2.1\\nName: {name}\\nVersion: 1\\n"
    files[info + "WHEEL"] = f"Wheel-Version: 1.0\\nRoot-Is-Purelib: false\\nTag: {tag}\\n"
    files[info + "RECORD"] = "".join(f"{member},,\\n" for member in [*files, info + "RECORD"])
    with zipfile.ZipFile(f"{folder}/{name}-1-{tag}.whl", "w") as archive:
        for member, data in files.items():
            entry = zipfile.ZipInfo(member)
            entry.external_attr = modes.get(member, 0o100644) << 16
            archive.writestr(entry, data)
    return f"{name}-1-{tag}.whl"
"""

TOOL_BACKEND = """
def build_wheel(folder, config_settings=None, metadata_directory=None):
    return pack(folder, NAME, "py3-none-any", {NAME + ".py": open("value.txt").read()})
"""

BACKEND = """
import glob, importlib.util, shlex, subprocess, sys

def build_wheel(folder, config_settings=None, metadata_directory=None):
    compiler = [*shlex.split(os.environ.get("CC", "cc")), "-fPIC"]
    flags = [*shlex.split(os.environ.get("CFLAGS", "")), "-DVARIABLE=" + os.getenv("VARIABLE", "x")]
    os.makedirs("build", exist_ok=True)
    # Like make, this trusts the times of the files in a kept folder.
    time_of = lambda name: os.stat(name).st_mtime_ns if os.path.exists(name) else 0
    if time_of("build/code.o") <= time_of("src/code.c"):
        subprocess.check_call([*compiler, *flags, "-c", "src/code.c", "-o", "build/code.o"])
    subprocess.check_call([*compiler, *flags, "-c", "src/headers.c", "-o", "build/headers.o"])
    subprocess.check_call(
        [*compiler, "-shared", "-nostdlib", "build/code.o", "build/headers.o", "-o", "build/core.so"])

    names = sorted(glob.glob("demo/*.*"))
    files = {name: open(name, "rb").read() for name in names}
    files["demo/libcore.so"] = open("build/core.so", "rb").read()
    files["demo/settings.txt"] = repr(config_settings)
    files["demo/git.txt"] = subprocess.getoutput("git describe --tags --always --dirty --long")
    if importlib.util.find_spec("build_tool"):
        files["demo/tool.txt"] = importlib.import_module("build_tool").VALUE
    if os.path.exists("sdk.txt"):
        files["demo/sdk.txt"] = open("sdk.txt").read() + str(os.access("sdk.txt", os.X_OK))
    pause("compile")
    tag = "cp{0}{1}-cp{0}{1}-linux_{2}".format(*sys.version_info[:2], os.uname().machine)
    return pack(folder, "demo", tag, files, {name: os.stat(name).st_mode for name in names})
"""

TEXT_MACRO = "#define QUOTE(x) #x\n#define TEXT(x) QUOTE(x)\n"
# It also compiles without the recipe's flags, as it must when a test requires the project.
HEADERS = """
#if __has_include(<inside.h>)
#include <inside.h>
#include <outside.h>
#endif
#if __has_include(<third_party.h>)
#include <third_party.h>
#endif
const char headers[] = TEXT(INSIDE OUTSIDE THIRD_PARTY DEPENDENCIES_KEY);
"""

CHECK = """
import hashlib, importlib.util, json, sys, zipfile
import demo

helper = os.path.join(os.path.dirname(__file__), "helper.txt")
seen = {
    "test-script": SCRIPT,
    "test-helper": open(helper).read(),
    "test-mode": "755" if os.access(helper, os.X_OK) else "644",
    "test-key": os.environ["TEST_KEY"],
    "test-variable": os.environ["TEST_VARIABLE"],
}
if importlib.util.find_spec("test_tool"):
    seen["test-tool"] = importlib.import_module("test_tool").VALUE
if os.path.exists(sys.argv[2] + "/data"):
    seen["test-data"] = open(sys.argv[2] + "/data/value.txt").read()
site = os.path.dirname(demo.__path__[0])
with zipfile.ZipFile(sys.argv[1]) as wheel:
    names = [name for name in wheel.namelist() if name.startswith("demo/") and name[-1] != "/"]
    installed = all(os.path.exists(f"{site}/{name}") and
                    wheel.read(name) == open(f"{site}/{name}", "rb").read() for name in names)
pause("test")
digest = hashlib.sha256(open(sys.argv[1], "rb").read()).hexdigest()
with open(f"{CONTROL}/ledger", "a") as ledger:
    print(json.dumps({"wheel": digest if installed else "other files", "seen": seen}), file=ledger)
sys.exit("bad" in seen.values())
"""

PYPROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'


def tool_wheel(name, version, value):
    info = f"{name}-{version}.dist-info/"
    files = {
        f"{name}.py": f"VALUE = {value!r}\n",
        info + "METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        info + "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[info + "RECORD"] = "".join(f"{member},,\n" for member in [*files, info + "RECORD"])
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for member, text in files.items():
            archive.writestr(zipfile.ZipInfo(member), text)
    return data.getvalue()


class Checkout:
    """A git work tree, with folders beside it and others that every checkout shares."""

    def __init__(self, top, name):
        self.folder = top / name / "project"
        self.shared, self.control = top / "shared", top / "control"
        self.out = self.folder / "wheelhouse"
        self.settings = {name: values[0] for name, values in SETTINGS.items()}
        # Each commit, with the settings that it was made from.
        self.commits = []

    def inputs(self, table):
        """The inputs of `table` that the routes now lead to."""
        now = self.settings
        unread = {
            "header": now["shadow"] != "none",
            "outside-header": now["outside-shadow"] != "none",
            "module-name": now["module"] == "none",
            "third-party": now["dependencies"] == "off",
            "dependencies-key": now["dependencies"] == "off",
            "sdk": now["sdk-route"] == "off",
            "sdk-mode": now["sdk-route"] == "off",
            "build-tool": now["build-route"] == "none",
            "test-tool": now["test-requires"] in ("none", "self"),
            "test-data": now["data-route"] == "off",
        }
        return {name: now[name] for name in table if not unread.get(name)}

    def variables(self):
        variable = self.settings["variable"]
        return {
            "VARIABLE": None if variable == "none" else variable,
            "TEST_VARIABLE": self.settings["test-variable"],
            "PIP_FIND_LINKS": self.shared / "links",
        }

    def requirement(self, name, route, value, files):
        """Adds the files that lead to the tool `name`, and returns the entries for the recipe."""
        if route in ("none", "self"):
            return ["."] if route == "self" else []
        if route in ("inside", "outside"):
            folder = (self.folder if route == "inside" else self.shared) / name
            files[folder / "pyproject.toml"] = (
                f'{PYPROJECT}[project]\nname = "{name}"\nversion = "1"\n'
            )
            files[folder / "backend.py"] = f"NAME = {name!r}\n{PACK}{TOOL_BACKEND}"
            files[folder / "value.txt"] = f"VALUE = {value!r}\n"
            return [f"./{name}" if route == "inside" else f"{name} @ {folder.as_uri()}"]
        if route == "links":
            # This wheel is built again under the same version, as one of a sister project is.
            wheel = self.shared / f"links/{name}-9-py3-none-any.whl"
            files[wheel] = tool_wheel(name, 9, value)
            return [f"{name}==9"]

        links = self.shared / ("other-links" if route == "file-links" else "links")
        for version, each in enumerate(MAY_FAIL, 1):
            files[links / f"{name}-{version}-py3-none-any.whl"] = tool_wheel(name, version, each)
        lines = {
            "nested": "-r more/{name}.txt\n",
            "constraint": "-c more/{name}.txt\n{name}\n",
            "file-links": "--find-links {links}\n-r more/{name}.txt\n",
        }
        files[self.folder / f"requirements/{name}.txt"] = lines[route].format(
            name=name, links=links
        )
        files[self.folder / f"requirements/more/{name}.txt"] = (
            f"{name}=={MAY_FAIL.index(value) + 1}\n"
        )
        return [f"-r requirements/{name}.txt"]

    def recipe(self, files):
        now = self.settings
        includes = f"-Ifirst -Isecond -I{self.shared}/first -I{self.shared}/second"
        keys = {
            "matrix.platform": ["manylinux_2_28"],
            "environment.kind": "host",
            "environment.pass": ["VARIABLE"],
            "build.env.CFLAGS": f"{includes} -DFLAG={now['flag']}",
            "build.config-settings.value": now["config-setting"],
            "build.keep-dir": now["keep-dir"] == "on",
            "build.requires": self.requirement(
                "build_tool", now["build-route"], now["build-tool"], files
            ),
            "repair.strip": now["strip"] == "on",
            "scan.enabled": now["scan"] != "off",
            "test.runtime": "native",
            "test.command": f'start=$PWD; {TEST_COMMANDS[now["test-route"]]} {{wheel}} "$start"',
            "test.env.TEST_KEY": now["test-key"],
            "test.pass": ["TEST_VARIABLE"],
            "test.requires": self.requirement(
                "test_tool", now["test-requires"], now["test-tool"], files
            ),
        }
        if now["dependencies"] == "on":
            keys["dependencies.inputs"] = ["third_party/*"]
            keys["dependencies.command"] = [
                "mkdir -p {prefix}/include && cp third_party/*.h {prefix}/include",
                f"echo '#define DEPENDENCIES_KEY {now['dependencies-key']}'"
                " >>{prefix}/include/third_party.h",
            ]
        if now["sdk-route"] == "on":
            keys["build.inputs"] = ["../sdk"]
            keys["build.before"] = "cd {recipe} && cp -p ../sdk/sdk.txt {project}"
        if now["local-version"] != "none":
            keys["wheel.local-version"] = "v" + now["local-version"]
        if now["scan"] == "bad":
            keys["scan.command"] = "exit 1"
        if now["test-route"] == "sources":
            keys["test.sources"] = ["tests"]
        if now["data-route"] == "on":
            keys["test.data"] = ["../data"]
        if now["needs-gpu"] == "on":
            keys["test.needs"] = "gpu"
        return "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())

    def files(self):
        now, project = self.settings, self.folder
        pause = f"CONTROL = {str(self.control)!r}\n{PAUSE}"
        check = f"SCRIPT = {now['test-script']!r}\n{pause}{CHECK}"
        code = f"{TEXT_MACRO}const char code[] = TEXT({now['code']} FLAG VARIABLE);\n"
        files = {
            project / ".gitignore": "wheelhouse\n__pycache__\n",
            project / "pyproject.toml": PYPROJECT,
            project / "backend.py": pause + PACK + BACKEND,
            project / "src/code.c": "#error bad\n" if now["code"] == "bad" else code,
            project / "src/headers.c": TEXT_MACRO + HEADERS,
            project / "first/unused.h": "",
            project / "second/inside.h": f"#define INSIDE {now['header']}\n",
            project / "third_party/third_party.h": f"#define THIRD_PARTY {now['third-party']}\n",
            project / "demo/__init__.py": "",
            project / "demo/tool.sh": "#!/bin/sh\n",
            project / "tests/check.py": check,
            project / "tests/smoke test.py": check,
            project / "tests/helper.txt": now["test-helper"],
            project.parent / "sdk/sdk.txt": now["sdk"],
            project.parent / "data/value.txt": now["test-data"],
            self.shared / "first/unused.h": "",
            self.shared / "second/outside.h": f"#define OUTSIDE {now['outside-header']}\n",
            self.shared / "links/unused.txt": "",
        }
        if now["shadow"] != "none":
            files[project / "first/inside.h"] = f"#define INSIDE 1{now['shadow']}\n"
        if now["outside-shadow"] != "none":
            files[self.shared / "first/outside.h"] = f"#define OUTSIDE 1{now['outside-shadow']}\n"
        if now["module"] != "none":
            files[project / f"demo/{now['module-name']}.py"] = f"VALUE = {now['module']}\n"
        files[project / "felloe.toml"] = self.recipe(files)
        return files

    def present_files(self):
        for top in (self.folder.parent, self.shared):
            for folder, folders, names in os.walk(top):
                folders[:] = sorted(set(folders) - {".git", "wheelhouse", "__pycache__"})
                yield from (top / folder / name for name in sorted(names))

    def write(self, keep_times=False):
        """Touches only what differs. `keep_times` acts as `cp -p` or an unpacked archive may."""
        files = self.files()
        modes = {"tool.sh": "mode", "sdk.txt": "sdk-mode", "helper.txt": "test-mode"}
        for path in set(self.present_files()) - files.keys():
            path.unlink()
        for path, content in files.items():
            data = content.encode() if isinstance(content, str) else content
            before = path.stat() if path.exists() else None
            if not before or path.read_bytes() != data:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)
                if before and keep_times:
                    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
            mode = int(self.settings[modes[path.name]], 8) if path.name in modes else 0o644
            if path.stat().st_mode & 0o777 != mode:
                path.chmod(mode)

    def git(self, *arguments):
        # Fixed dates give a replay the same commits.
        date = f"{1_700_000_000 + 100 * len(self.commits)} +0000"
        who = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        dates = {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
        return run("git", *who, *arguments, cwd=self.folder, env=dates)

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "A change")
        self.commits.append((self.git("rev-parse", "HEAD").strip(), dict(self.settings)))

    def check_out(self, back):
        commit, settings = self.commits[-1 - back % len(self.commits)]
        self.git("checkout", "-q", "--force", "-B", f"back-{back}", commit)
        self.settings = dict(settings)
        self.write()

    def copy_from(self, other):
        shutil.rmtree(self.folder.parent, ignore_errors=True)
        without_output = shutil.ignore_patterns("wheelhouse")
        shutil.copytree(other.folder.parent, self.folder.parent, ignore=without_output)
        self.settings, self.commits = dict(other.settings), list(other.commits)

    def digest(self):
        """A hash of all that a command could read, taken from the disk and not from felloe."""
        state = [
            self.variables(),
            (self.folder / ".git/HEAD").read_text(),
            self.git("show-ref", "--head"),
            self.git("ls-files", "--stage"),
            [(path, path.stat().st_mode, path.read_bytes()) for path in self.present_files()],
        ]
        return hashlib.sha256(repr(state).encode()).hexdigest()
