"""Real Lmod, with a software stack of the test's own. Pass `lmod.env` to felloe."""

import json
from pathlib import Path

import pytest

from rigs import run

LMOD = Path("/usr/share/lmod/lmod")
# As EasyBuild writes them.
SEARCH_PATHS = {
    "PATH": "bin",
    "CPATH": "include",
    "LIBRARY_PATH": "lib",
    "LD_LIBRARY_PATH": "lib",
    "PKG_CONFIG_PATH": "lib/pkgconfig",
    "CMAKE_PREFIX_PATH": "",
}


class Stack:
    def __init__(self, root):
        assert (LMOD / "libexec/lmod").exists(), "Lmod is not installed"
        self.root = root
        self.software = root / "software"
        # What a login shell of the site has.
        self.env = {
            "MODULEPATH": root / "modules",
            "LMOD_CMD": LMOD / "libexec/lmod",
            "LMOD_PKG": LMOD,
            "MODULESHOME": LMOD,
            "LMOD_IGNORE_CACHE": "1",
        }

    def add(self, module, programs=(), depends=(), variables=None):
        """Adds "name/version", with links to `programs` in its bin, and returns its prefix."""
        prefix = self.software / module
        for folder in ("bin", "include", "lib"):
            (prefix / folder).mkdir(parents=True)
        for program in map(Path, programs):
            (prefix / "bin" / program.name).symlink_to(program)

        def call(function, *arguments):
            return f"{function}({', '.join(json.dumps(str(a)) for a in arguments)})\n"

        root = "EBROOT" + module.partition("/")[0].upper().replace("-", "MIN")
        lines = [call("depends_on", other) for other in depends]
        lines += [call("prepend_path", name, prefix / sub) for name, sub in SEARCH_PATHS.items()]
        lines += [call("setenv", *pair) for pair in {root: prefix, **(variables or {})}.items()]
        file = self.env["MODULEPATH"] / f"{module}.lua"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(lines))
        return prefix

    def add_library(self, module, name, source, header=""):
        """Adds a module with lib`name`.so.1, compiled from C, and `name`.h."""
        prefix = self.add(module)
        soname = f"lib{name}.so.1"
        output = ["-o", prefix / "lib" / soname, f"-Wl,-soname,{soname}"]
        run("gcc", "-shared", "-fPIC", "-xc", "-", *output, input=source)
        (prefix / f"lib/lib{name}.so").symlink_to(soname)
        (prefix / f"include/{name}.h").write_text(header)
        return prefix

    def shell(self, modules, command):
        """The output of `command`, run with `modules` loaded."""
        script = f'. {LMOD}/init/bash && module load "$@" && {command}'
        return run("bash", "-c", script, "bash", *modules, env=self.env)


@pytest.fixture
def lmod(tmp_path):
    return Stack(tmp_path / "stack")
