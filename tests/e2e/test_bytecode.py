"""A project's jobs share the bytecode of its requirements, and never get that of other code."""

import shutil

import pytest

from projects import Project

# It says whether Python could use the file that it found, and so did not write another.
LOOK = """
import importlib.util, os, sys
spec = importlib.util.find_spec("six")
before = os.path.exists(spec.cached) and os.stat(spec.cached).st_ino
import six
with open(sys.argv[1], "w") as file:
    print("kept" if before == os.stat(spec.cached).st_ino else "compiled", six.PY3, file=file)
"""

# The new file has the old one's size and time, so Python could not tell their bytecode apart.
PATCH = """
import importlib.util, os, pathlib
source = pathlib.Path(importlib.util.find_spec("six").origin)
status, text = source.stat(), source.read_text()
source.unlink()
source.write_text(text.replace("PY3 = sys.version_info[0] == 3", "PY3 = sys.version_info[0] * 11"))
os.utime(source, ns=(status.st_atime_ns, status.st_mtime_ns))
"""


@pytest.fixture(params=["build", "test"])
def look(request, tmp_path):
    def build(project, *flags, patches=False):
        answer = tmp_path / "answer"
        answer.unlink(missing_ok=True)
        project.write("look.py", (PATCH if patches else "") + LOOK)
        with (project.folder / "demo/unique.txt").open("a") as file:
            file.write("0")
        step = request.param
        key = "before" if step == "build" else "command"
        command = f"python {{project}}/look.py {answer}"
        project.recipe(f"{step} = {{ requires = ['six'], {key} = '{command}' }}")
        project.build(*flags, env={"UV_LINK_MODE": "hardlink"})
        return answer.read_text().strip()

    return build


def test_only_the_same_project_gets_the_bytecode(project, look, tmp_path):
    assert look(project) == "compiled True"
    assert look(project) == "kept True"
    assert look(project, "--rebuild") == "compiled True"
    shutil.rmtree(project.out)
    assert look(Project(tmp_path / "other", project.out, project.felloe)) == "compiled True"


def test_bytecode_of_a_patched_requirement_is_not_kept(project, look):
    assert look(project, patches=True) == "compiled 33"
    assert look(project) == "compiled True"
