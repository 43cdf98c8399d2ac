"""Pythons that came after the first release, and those that are still to come."""

import json

import pytest

from projects import PYPROJECT, expects


def pythons(project, *arguments):
    return [build["id"].split("-")[0] for build in project.plan(*arguments)["builds"]]


def test_python_3_15(project):
    project.recipe(expects(42))
    project.build(python="3.15")
    assert project.wheels() == ["demo-1.0-cp315-cp315-manylinux_2_28_x86_64.whl"]
    assert project.last_run()["builds"][0]["runtime"]["glibc"] == "2.28"


def test_a_python_that_the_channel_lacks(project):
    stderr = project.build(python="3.77t", code=1).stderr
    assert "the conda channel has no Python 3.77t for linux-64" in stderr


@pytest.mark.own_cache
@pytest.mark.parametrize(
    ("selector", "arguments", "expected"),
    [
        ("cp31[4-9]*", [], ["cp314", "cp314t", "cp315", "cp315t"]),
        ("cp3{14,15t,19}-*", [], ["cp314", "cp315t", "cp319"]),
        ("cp314-*", ["--python", "3.19"], ["cp319"]),
        ("cp31[45]-*", ["--platform", "win_amd64"], ["cp314", "cp315"]),
    ],
)
def test_cibuildwheels_selectors(project, selector, arguments, expected):
    table = f'[tool.cibuildwheel]\nbuild = "{selector}"\nskip = "*-musllinux*"'
    project.write("pyproject.toml", PYPROJECT + table)
    assert pythons(project, *arguments) == expected


@pytest.mark.parametrize("settings", ["", "[tool.cibuildwheel]\nskip = '*t-* *-musllinux*'"])
def test_an_older_lock_file_keeps_its_matrix(project, settings):
    head = 'requires-python = ">=3.12,!=3.13.*,!=3.14.*"\n'
    project.write("pyproject.toml", PYPROJECT + head + settings)
    project.felloe("lock", project.folder, "--python", "3.12")
    assert "no pins for Python 3.15, so it is left out" in project.build(python=None).stderr
    assert len(project.wheels()) == 1
    assert pythons(project, "--python", "3.12,3.15") == ["cp312", "cp315"]

    project.felloe("lock", project.folder)
    assert any(
        "=3.15." in r for r in json.loads((project.folder / "felloe.lock").read_text())["pins"]
    )
    assert pythons(project) == ["cp312", "cp315"]
