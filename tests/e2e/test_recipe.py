"""Recipes and the matrix, as `felloe plan` shows them."""

import pytest

from projects import CP312, PYPROJECT, listing

pytestmark = pytest.mark.own_cache


def ids(plan):
    return [build["id"] for build in plan["builds"]]


def settings(plan, key):
    return [build["settings"].get(key) for build in plan["builds"]]


def test_without_a_recipe_every_admitted_python_is_built(project):
    project.write("pyproject.toml", PYPROJECT + 'requires-python = ">=3.11.2,!=3.12.*"\n')
    assert [i.split("-")[0] for i in ids(project.plan())] == [
        "cp311",
        "cp313",
        "cp314",
        "cp315",
        "cp313t",
        "cp314t",
    ]
    assert ids(project.plan())[0] == "cp311-manylinux_2_28_x86_64"
    assert (
        "requires Python"
        in project.felloe("plan", project.folder, "--python", "3.9", code=2).stderr
    )


def test_axes_excludes_and_whens(project):
    project.recipe("""
        [matrix]
        python = ["3.12", "3.13"]
        accelerator = ["cpu", "cuda12.9"]
        blas = ["mkl", "open blas"]
        exclude = [{ python = "<3.13", accelerator = "cuda*" }, { blas = "mkl", python = "cp313" }]
        [build]
        requires = ["a"]
        env.BLAS = "{blas}"
        before = "echo {blas} '{blas}' {{blas}} ${blas}"
        [[when]]
        match = { accelerator = "cuda*" }
        build.requires = ["...", "b"]
        build.env.USE_CUDA = 1
        wheel.local-version = "cu129"
    """)
    plan = project.plan()
    assert ids(plan) == [
        f"{CP312}-cpu-mkl",
        f"{CP312}-cpu-open_blas",
        "cp313-manylinux_2_28_x86_64-cpu-open_blas",
        "cp313-manylinux_2_28_x86_64-cuda12.9-open_blas",
    ]
    assert settings(plan, "build.requires") == [["a"], ["a"], ["a"], ["a", "b"]]
    assert settings(plan, "build.env")[3] == {"BLAS": "open blas", "USE_CUDA": "1"}
    assert settings(plan, "build.before")[1] == [
        "export felloe_value_blas='open blas'; "
        """echo "${felloe_value_blas}" ''"${felloe_value_blas}"'' {{blas}} ${blas}"""
    ]
    assert [b["folder"] for b in plan["builds"]] == [
        "cpu-mkl",
        "cpu-open_blas",
        "cpu-open_blas",
        "",
    ]
    assert ids(project.plan("--only", "cp313-*", "--skip", "*cuda*")) == [ids(plan)[2]]
    assert settings(project.plan("--set", "build.requires=c"), "build.requires")[3] == ["c"]


def test_when_matches_the_version_and_the_branch(project):
    project.recipe("""
        matrix.python = "3.12"
        [[when]]
        match = { version = "<2.4" }
        wheel.requires = ["numpy<2"]
        [[when]]
        match = { branch = "release/*" }
        build.type = "release"
    """)
    project.commit()
    assert settings(project.plan(), "wheel.requires") == [["numpy<2"]]
    assert settings(project.plan(), "build.type") == [None]
    project.write("pyproject.toml", PYPROJECT.replace('"1.0"', '"2.4.0.dev1"'))
    project.git("checkout", "-q", "-b", "release/2.4")
    assert settings(project.plan(), "wheel.requires") == [None]
    assert settings(project.plan(), "build.type") == ["release"]


def test_a_recipe_in_pyproject(project):
    project.write("pyproject.toml", PYPROJECT + '[tool.felloe.matrix]\npython = ["3.12"]\n')
    assert ids(project.plan()) == [CP312]
    project.recipe("")
    assert "keep one of them" in project.felloe("plan", project.folder, code=2).stderr


@pytest.mark.parametrize(
    "content",
    [
        b'\xef\xbb\xbf[matrix]\r\npython = ["3.10"]\r\n',
        b"[matrix]\npython = 3.10\n",
        'matrix = { own = "éäö", python = [3.10] }'.encode(),
        b"matrix.python = 'cp310'",
    ],
)
def test_files_as_people_save_them(project, content):
    (project.folder / "felloe.toml").write_bytes(content)
    assert [build["python"] for build in project.plan()["builds"]] == ["3.10"]


def test_a_letter_after_a_joined_line_is_kept(project):
    project.recipe('build.env.A = """caf\\\n  é"""')
    assert settings(project.plan(), "build.env")[0] == {"A": "café"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[test]\ncomand = 'x'", ["felloe.toml:2", "test.comand", "did you mean command?"]),
        ("\n[enviroment]\nkind = 'host'", ["felloe.toml:2", "did you mean environment?"]),
        ("[build]\npackages = ['x']", ["felloe.toml:2", "environment.packages"]),
        ("[environment]\nkind = 'hots'", ["felloe.toml:2", "did you mean host?"]),
        ("[matrix]\npyhton = ['3.12']", ["felloe.toml:2", "did you mean python?"]),
        ("[matrix]\npython = [\n'3.12',\n'2.7']", ["felloe.toml:4", "not a supported Python"]),
        ("matrix.platform = 'manylinux_2_28_x86-64'", ["did you mean manylinux_2_28_x86_64?"]),
        ("build.env = 'A=1'", ["felloe.toml:1", "must be a table"]),
        ("test.command = 3", ["felloe.toml:1", "text in quotes"]),
        ("build.hardening = 'yes'", ["true or false"]),
        ("test.timeout = 'soon'", ["not a length of time"]),
        ("test.command = 'pytest {projcet}'", ["did you mean {project}?"]),
        (
            "[[when]]\nmatch = { python = '3.9', accelerator = 'cuda*' }\ntest.needz = 1",
            [":3", "needs"],
        ),
        ("[[when]]\nmatch = { pyton = '3.9' }", [":2", "did you mean python?"]),
        ("[when]\nmatch = {}", ["two brackets"]),
        ("a = = 1", ["felloe.toml:1", "not valid TOML"]),
        ("[\nbuild]", ["felloe.toml:1", "not valid TOML"]),
        ("format = 2", ["upgrade felloe"]),
        (
            "matrix.accelerator = 'cuda12.9'\nenvironment.compiler = 'gcc15'",
            [":2", "too new for CUDA"],
        ),
        (
            "matrix.accelerator = 'cuda13.0'\nbuild.gpu-targets = ['sm_70']",
            [":2", "cannot compile"],
        ),
        ("matrix.accelerator = 'cuda12.9'\nbuild.gpu-targets = ['gfx90a']", ["not a target"]),
        ("matrix.accelerator = 'cuda11.8'", ["environment.toolkit"]),
        ("matrix.accelerator = 'rocm6.1'", ["environment.toolkit"]),
        ("matrix.platform = 'manylinux2014'\nbuild.cxx11-abi = true", ["C++11 ABI"]),
        ("matrix.platform = 'musllinux_1_1'", ["container"]),
        ("matrix.platform = 'manylinux_2_28_aarch64'\nbuild.cpu-level = 'avx2'", ["aarch64"]),
        ("environment.modules = ['GCC']", ['kind = "modules"']),
        ("wheel.local-version = 'cu 12'", ["not a local version"]),
    ],
)
def test_a_wrong_recipe_is_refused(project, text, words):
    project.recipe(text)
    error = project.felloe("plan", project.folder, code=2).stderr
    assert all(word in error for word in words), error


def test_an_older_cuda_gets_an_older_compiler(project):
    project.recipe("[matrix]\npython = '3.12'\naccelerator = ['cuda12.4', 'cuda13.0']")
    assert settings(project.plan(), "environment.compiler") == ["gcc13", "gcc14"]


def test_a_dry_run_shows_commands_and_changes_nothing(project, felloe, tmp_path):
    project.recipe("dependencies.command = 'make deps'\ntest.command = 'pytest -x'")
    before = listing(tmp_path)
    shown = felloe(*project.arguments("--dry-run", python="3.12,3.13")).stdout
    assert shown.count("$ make deps") == 1
    assert shown.count("$ pytest -x") == 2
    assert listing(tmp_path) == before


def test_a_source_that_is_no_project_is_refused(felloe, tmp_path):
    assert "neither a pyproject.toml" in felloe("plan", tmp_path, code=2).stderr
    assert "neither a folder nor an sdist" in felloe("plan", tmp_path / "absent", code=2).stderr
    (tmp_path / "x.tar.gz").write_text("not an archive")
    assert "x.tar.gz cannot be unpacked" in felloe("plan", tmp_path / "x.tar.gz", code=1).stderr
