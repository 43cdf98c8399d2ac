"""On a fresh machine, Pythons and build requirements are fetched before a compile job asks."""

import pytest

from archives import make_wheel
from projects import expects
from rigs.indexes import Files, file_server

pytestmark = [pytest.mark.own_cache, pytest.mark.network, pytest.mark.full]


def test_the_requirements_of_each_python_arrive_before_any_compile_starts(project, tmp_path):
    """The dependencies wait for both downloads, and every compile job waits for them."""
    served = tmp_path / "served"
    served.mkdir()
    (tmp_path / "index/helper").mkdir(parents=True)
    for python in ("cp312", "cp313"):
        make_wheel(tmp_path / "index/helper", name="helper", tag=f"{python}-none-any")

    class Noting(Files):
        def do_GET(self):
            super().do_GET()
            if self.path.endswith(".whl"):
                (served / self.path.split("-")[2]).touch()

    with file_server(tmp_path / "index", Noting) as server:
        project.recipe(
            f"""
            environment.index = "{server.url}"
            build.requires = ["helper"]
            dependencies.command = "until ls {served}/cp312 {served}/cp313; do sleep 0.2; done"
            dependencies.timeout = "5m"
            """,
            expects(42),
        )
        project.build(python="3.12,3.13")
    assert list(project.results().values()) == ["passed", "passed"]
