"""A pytest plugin that turns what each test needs into marks, time limits and a list to install.

scripts/test collects the tests before it installs anything but pytest. A test therefore imports
any other package inside the function that uses it.
"""

import contextlib
import fcntl
import os
import shutil
import sys
from pathlib import Path

import pytest

from rigs import components
from rigs.components import BASICS, COMPONENTS, FIXTURES

MARKERS = [
    "full: slow; runs only under `scripts/test --full`",
    "needs(NAME...): uses these components of rigs/components.py",
    "network: fetches from conda-forge or a package index",
    "root: needs root, as for containers, Slurm and namespaces",
    "own_cache: `project` gets an empty cache, for a test that fetches nothing",
    "alone: looks at what any other test may change, so none runs beside it",
]
# These end a test that hangs, and leave room for a busy machine with empty caches. They are not in
# pyproject.toml, because the tests of examples/ read that too, and run without pytest's plugins.
TIME_LIMIT = 30 * 60
FULL_TIME_LIMIT = 2 * 3600


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the tests marked `full`")
    parser.addoption("--write-needs", metavar="FILE", help="list what the chosen tests need there")


def pytest_configure(config):
    for marker in MARKERS:
        config.addinivalue_line("markers", marker)
    if config.getoption("dist") not in ("no", "loadgroup"):
        raise pytest.UsageError("some tests share a server, so give --dist=loadgroup with -n")
    # The tools of this virtual environment are then found without activating it.
    os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    # With no credentials, the AWS tool would ask a cloud machine's metadata service for some.
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    sys.addaudithook(check_started_program)


def check_started_program(event, arguments):
    if event == "subprocess.Popen":
        components.require_program(os.fsdecode(arguments[0]))


def needs_of(item):
    names = {name for mark in item.iter_markers("needs") for name in mark.args}
    fixtures = set(item.fixturenames)
    # A parameter hides the fixture of its name.
    if hasattr(item, "callspec"):
        fixtures -= item.callspec.params.keys()
    if item.get_closest_marker("own_cache"):
        fixtures.discard("project")
    for fixture in fixtures:
        names.update(FIXTURES.get(fixture, []))
    if unknown := names - COMPONENTS.keys():
        raise pytest.UsageError(f"{item.nodeid}: rigs/components.py has no {sorted(unknown)}")
    return names


def add_marks(item):
    needed = [COMPONENTS[name] for name in needs_of(item)]
    for mark in {mark for component in needed for mark in component.marks}:
        item.add_marker(mark)
    for group in {component.group for component in needed if component.group}:
        item.add_marker(pytest.mark.xdist_group(group))
    # xdist would make a new group of the two, which would run beside both.
    if len({mark.args for mark in item.iter_markers("xdist_group")}) > 1:
        raise pytest.UsageError(f"{item.nodeid} is in two groups")
    if not item.get_closest_marker("timeout") and item.config.getoption("timeout") is None:
        limit = FULL_TIME_LIMIT if item.get_closest_marker("full") else TIME_LIMIT
        item.add_marker(pytest.mark.timeout(limit))


# The marks must be there before `-m` and xdist read them.
@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        add_marks(item)
    if not config.getoption("--full"):
        slow = [item for item in items if item.get_closest_marker("full")]
        config.hook.pytest_deselected(items=slow)
        items[:] = [item for item in items if not item.get_closest_marker("full")]


def chooses_tests(config):
    options = ("keyword", "markexpr", "deselect", "lf", "ignore", "ignore_glob")
    named_paths = config.args_source == config.ArgsSource.ARGS
    return named_paths or any(config.getoption(name, None) for name in options)


def pytest_collection_finish(session):
    """Writes the lines that `need_test_tools` reads."""
    file = session.config.getoption("--write-needs")
    if not file:
        return
    names = {name for item in session.items for name in needs_of(item)}
    lines = set()
    for component in [BASICS, *(COMPONENTS[name] for name in names)]:
        lines.update(f"program {entry}" for entry in component.programs.split())
        lines.update(f"python {entry}" for entry in component.python.split())
    if "conda" in names:
        lines.add("micromamba")
    if not chooses_tests(session.config):
        lines.add("all-tests")
    Path(file).write_text("".join(f"{line}\n" for line in sorted(lines)))


@contextlib.contextmanager
def only_what_is_declared(item):
    components.declared = needs_of(item)
    try:
        with pytest.MonkeyPatch.context() as patch:
            # A test that lacks the mark then fails on every machine, and not only offline.
            if not item.get_closest_marker("network"):
                for name in ("FELLOE_CONDA_CHANNEL", "PIP_INDEX_URL"):
                    patch.setenv(name, "file:///this-test-is-not-marked-network")
            yield
    finally:
        components.declared = None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item):
    with only_what_is_declared(item):
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    with only_what_is_declared(item):
        return (yield)


@pytest.fixture(autouse=True)
def installed_programs(request):
    """felloe passes over some missing programs in silence, so their absence is an error here."""
    for name in needs_of(request.node):
        for program in COMPONENTS[name].program_names():
            found = shutil.which(program, mode=os.F_OK)
            assert found, f"{program} is not installed; scripts/test installs it"


# The wait for a turn comes first, so that it does not count against the time limit.
@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_protocol(item):
    if not hasattr(item.config, "workerinput"):
        return (yield)
    # Each of xdist's workers has a folder in this one.
    folder = Path(item.config.option.basetemp).parent
    with (folder / "queue.lock").open("w") as queue, (folder / "turn.lock").open("w") as turn:
        # A test that waits to be alone holds the queue, so that no other overtakes it.
        fcntl.flock(queue, fcntl.LOCK_EX)
        fcntl.flock(turn, fcntl.LOCK_EX if item.get_closest_marker("alone") else fcntl.LOCK_SH)
        fcntl.flock(queue, fcntl.LOCK_UN)
        return (yield)
