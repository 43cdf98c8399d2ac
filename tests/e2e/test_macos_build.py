"""macOS wheels that are built on Linux. None can run here, so LLVM and delocate judge them."""

import json

import pytest

from projects import BACKENDS, expects, use_backend
from rigs import run
from rigs.macos import assert_delocate_is_satisfied, load_commands, slices_of

pytestmark = [pytest.mark.full, pytest.mark.needs("delocate", "llvm")]

MODULE = "demo/_core.cpython-312-darwin.so"


def built(project, platform, **options):
    """The file of the module, from a wheel that delocate has passed."""
    project.build("--platform", platform, **options)
    assert project.results() == {f"cp312-{platform}": "pending"}
    assert project.wheel().name.endswith(f"-{platform}.whl")
    assert_delocate_is_satisfied(project.wheel(), project.out.with_name("judged"))
    module = project.out.with_name("module.so")
    module.write_bytes(project.members()[MODULE])
    return module


@pytest.mark.parametrize("backend", BACKENDS)
def test_each_backend_makes_a_universal_wheel(project, backend):
    use_backend(project, backend)
    project.recipe(expects(42))
    module = built(project, "macosx_11_0_universal2")
    assert len(slices_of(module.read_bytes())) == 2
    assert ("LC_LOAD_DYLIB", "/usr/lib/libc++.1.dylib") in load_commands(module)
    assert str(project.felloe.cache).encode() not in module.read_bytes()


@pytest.mark.parametrize("arch", ["arm64", "x86_64"])
def test_a_library_of_conda_forge_is_bundled_and_symbols_are_kept(project, arch):
    use_backend(project, "setuptools")
    project.code("#include <yaml.h>\nint answer(void) { return *yaml_get_version_string(); }")
    project.write("src/answer.cpp", "")
    setup = (project.folder / "setup.py").read_text()
    project.write("setup.py", setup.replace("answer.cpp']", "answer.c'], libraries=['yaml']"))
    project.recipe('environment.packages = ["yaml"]')
    module = built(project, f"macosx_11_0_{arch}")
    assert ("LC_LOAD_DYLIB", "@loader_path/.dylibs/libyaml-0.2.dylib") in load_commands(module)
    [sbom] = [data for name, data in project.members().items() if name.endswith(".cdx.json")]
    assert "yaml" in [component["name"] for component in json.loads(sbom)["components"]]

    uuid = run("llvm-dwarfdump", "--uuid", module).split()[1].replace("-", "").lower()
    debug = project.out / f"symbols/buildid/{uuid}/debuginfo"
    assert "answer.c" in run("llvm-dwarfdump", "--debug-line", debug)


def test_a_symbol_that_nothing_supplies_fails_the_build(project):
    use_backend(project, "setuptools")
    project.code(
        'extern "C" { int lost(); int PyLong_FromNowhere();\n'
        "int answer() { return lost() + PyLong_FromNowhere(); } }",
        ".cpp",
    )
    stderr = project.build("--platform", "macosx_11_0_arm64", code=1).stderr
    assert "FE7035" in stderr
    assert "PyLong_FromNowhere" in stderr
    assert "lost" in stderr


def test_the_users_sdk_supplies_frameworks(project, tmp_path):
    use_backend(project, "setuptools")
    project.recipe('build.before = \'cp -rL "$SDKROOT" "$COPY"\'', 'environment.pass = "COPY"')
    sdk = tmp_path / "MacOSX.sdk"
    built(project, "macosx_11_0_arm64", env={"COPY": sdk})
    framework = sdk / "System/Library/Frameworks/Answers.framework"
    project.write(framework / "Headers/Answers.h", 'extern "C" int AnswersGet();')
    name = "/System/Library/Frameworks/Answers.framework/Answers"
    project.write(
        framework / "Answers.tbd",
        f"--- !tapi-tbd\ntbd-version: 4\ntargets: [ arm64-macos ]\ninstall-name: {name}\n"
        "exports:\n  - targets: [ arm64-macos ]\n    symbols: [ _AnswersGet ]\n...\n",
    )
    project.code(
        '#include <Answers/Answers.h>\nextern "C" int answer() { return AnswersGet(); }', ".cpp"
    )
    project.recipe('build.env.LDFLAGS = "-framework Answers"')
    assert "environment.sdk" in project.build("--platform", "macosx_11_0_arm64", code=1).stderr

    project.clear_output()
    project.recipe('build.env.LDFLAGS = "-framework Answers"', f'environment.sdk = "{sdk}"')
    assert ("LC_LOAD_DYLIB", name) in load_commands(built(project, "macosx_11_0_arm64"))
