"""A test leaves as a bundle, runs where felloe does not, and its result comes back."""

import json
import shutil
import subprocess
import sys

import pytest

from projects import expects, use_backend
from rigs import conda_prefix
from rigs.arm import ARM_MACHINE


class Trip:
    """A run whose test has not passed, in a shared store."""

    def __init__(self, project, folder, *flags, python="3.12"):
        self.project, self.bundles, self.results = project, folder / "bundles", folder / "results"
        self.store = ["--store", folder / "store"]
        project.build(*self.store, "--run-id", "rc1", "--until", "scan", *flags, python=python)
        self.test("--export", self.bundles)
        [self.bundle] = self.bundles.iterdir()

    def test(self, *flags, **options):
        return self.project.felloe("test", *self.store, "--run", "rc1", *flags, **options)

    def run_with(self, *python, **options):
        command = [*python, self.bundle, "-o", self.results]
        return subprocess.run(command, capture_output=True, text=True, check=False, **options)

    def result(self):
        [file] = self.results.iterdir()
        return file

    def state(self):
        done = self.project.felloe("status", *self.store, "rc1", "--json", code=None)
        [build] = json.loads(done.stdout)["builds"]
        return build["result"]


@pytest.fixture
def python():
    return conda_prefix("python=3.12", "pip") / "bin/python"


def test_a_result_from_another_machine_counts(project, tmp_path, python):
    project.write("tests/check.py", "import demo, six\nassert demo.answer() == 42")
    project.recipe('[test]\nrequires = "six"\ncommand = "python {project}/tests/check.py"')
    trip = Trip(project, tmp_path)
    shutil.rmtree(project.folder)
    assert trip.state() != "passed"
    done = trip.run_with(python)
    assert done.returncode == 0, done.stdout + done.stderr
    trip.test("--import", trip.results)
    assert trip.state() == "passed"


def test_a_failure_comes_back_too(project, tmp_path, python):
    project.recipe(expects(41))
    trip = Trip(project, tmp_path)
    assert trip.run_with(python).returncode == 1
    assert "test.command" in trip.test("--import", trip.results, code=1).stderr
    assert trip.state() == "failed"


def test_a_module_that_does_not_load_fails_with_no_command(project, tmp_path, python):
    project.code("int lost(void);\nint answer(void) { return lost(); }")
    trip = Trip(project, tmp_path)
    trip.run_with(python)
    assert "lost" in trip.test("--import", trip.results, code=1).stderr


def test_a_result_holds_only_for_its_own_wheel_and_test(project, tmp_path, python):
    project.recipe(expects(42))
    first = Trip(project, tmp_path / "first")
    first.run_with(python)

    project.recipe(expects(42), 'before = "true"')
    second = Trip(project, tmp_path / "second")
    assert "another test" in second.test("--import", first.results, code=1).stderr

    project.recipe(expects(42))
    project.write("demo/more.py", "")
    third = Trip(project, tmp_path / "third")
    assert "another wheel" in third.test("--import", first.results, code=1).stderr
    assert "passed" not in (second.state(), third.state())

    first.result().write_text(first.result().read_text()[:100])
    assert first.result().name in first.test("--import", first.results, code=None).stderr
    assert first.state() != "passed"


def test_the_wrong_python_gives_no_result(project, tmp_path):
    assert sys.version_info[:2] != (3, 9)
    trip = Trip(project, tmp_path, python="3.9")
    done = trip.run_with(sys.executable)
    assert (done.returncode, trip.results.exists()) == (2, False)
    assert "it is for Python 3.9" in done.stderr


@pytest.mark.full
def test_the_trip_under_wine(project, tmp_path, wine):

    use_backend(project, "setuptools")
    project.write("check.py", "import demo, os\nassert (demo.answer(), os.name) == (42, 'nt')")
    project.recipe('test.command = "python {project}/check.py"')
    trip = Trip(project, tmp_path, "--platform", "win_amd64")
    done = trip.run_with("wine", wine.home / "python.exe", env=wine.env, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout + done.stderr
    trip.test("--import", trip.results)
    assert trip.state() == "passed"


@pytest.mark.full
@pytest.mark.needs("qemu", "cross-libcs", "namespaces")
def test_the_trip_under_qemu(project, tmp_path):

    use_backend(project, "setuptools")
    project.recipe(expects(42))
    trip = Trip(project, tmp_path, "--platform", "manylinux_2_28_aarch64")
    python = conda_prefix("python=3.12", "--platform=linux-aarch64") / "bin/python"
    done = trip.run_with(*ARM_MACHINE, python)
    assert done.returncode == 0, done.stdout + done.stderr
    trip.test("--import", trip.results)
    assert trip.state() == "passed"
