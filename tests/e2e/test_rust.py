"""Rust from conda-forge: cargo's settings, its caches, the SBOM, and both build backends."""

import json
import uuid

import pytest

from projects import expects
from rigs.crates import debian_crates, manifest, registry
from rigs.macos import assert_delocate_is_satisfied

NUMBER = {
    "Cargo.toml": manifest("number"),
    "LICENSE-MIT": "The licence of number.",
    "build.rs": "fn main() {}",
    "src/lib.rs": """
        pub fn get() -> i32 {
            assert!(std::env::var_os("UNSET").is_none());
            40 + option_env!("FELLOE_MORE").map_or(0, |text| text.len() as i32)
        }
    """,
}
SAME = {
    "Cargo.toml": manifest("same", "[lib]\nproc-macro = true"),
    "src/lib.rs": """
        use proc_macro::TokenStream;
        #[proc_macro] pub fn same(input: TokenStream) -> TokenStream { input }
    """,
}


def use_crates(project, addend=2):
    """The project's own script builds a Rust library, which its C module links."""
    project.code("")
    project.write(
        "Cargo.toml",
        manifest("answer", '[lib]\npath = "answer.rs"\ncrate-type = ["staticlib"]')
        + '[dependencies]\nnumber = "1"\nsame = "1"\n',
    )
    project.write(
        "answer.rs",
        f'#[no_mangle] pub extern "C" fn answer() -> i32 {{ same::same!(number::get() + {addend}) }}',
    )


def recipe(project, answer, *more):
    project.recipe(
        'build.before = "cargo build --release"',
        'build.env.LDFLAGS = "target/release/libanswer.a -pthread -ldl"',
        *more,
        expects(answer),
    )


def cargo_home(folder, config, credentials=""):
    folder.mkdir()
    (folder / "config.toml").write_text(config)
    (folder / "credentials.toml").write_text(credentials)
    return {"CARGO_HOME": folder}


def replacing_crates_io(folder):
    return f'[source.crates-io]\nreplace-with = "here"\n[source.here]\ndirectory = "{folder}"\n'


def sbom_of(project):
    (text,) = [data for name, data in project.members().items() if name.endswith("felloe.cdx.json")]
    return json.loads(text)


def assert_no_text(project, *texts):
    for name, data in project.members().items():
        for text in texts:
            assert str(text).encode() not in data, f"{name} holds {text}"


def cache_use(project):
    use = project.jobs("compile")[0]["ccache"]
    return use["hits"], use["misses"]


def test_a_private_mirror(project, tmp_path):
    token = uuid.uuid4().hex
    use_crates(project)
    recipe(project, 42, 'build.after = "env"', "environment.confine = true")
    with registry({"number": NUMBER, "same": SAME}, token) as index:
        config = f"""
            source.crates-io.replace-with = "mirror"
            registries.mirror.index = "{index}"
            registry.global-credential-providers = ["cargo:token"]
            build.rustflags = ["--no-such-option"]
        """
        secrets = f'registries.mirror.token = "{token}"\nregistry.token = "for-publishing"'
        env = cargo_home(tmp_path / "cargo", config, secrets)
        done = project.build("--verbose", env=env)
    logs = [path.read_text() for path in project.out.rglob("*") if path.suffix in (".log", ".json")]
    shown = "".join([done.stdout, done.stderr, *logs])
    assert "CARGO_REGISTRIES_MIRROR_TOKEN=" in shown
    assert token not in shown
    assert "for-publishing" not in shown
    assert_no_text(project, token, "127.0.0.1", project.felloe.cache, tmp_path)

    sbom = sbom_of(project)
    assert {c["name"]: (c["scope"], c.get("purl")) for c in sbom["components"]} == {
        "answer": ("required", None),
        "number": ("required", "pkg:cargo/number@1.0.0"),
        "same": ("excluded", "pkg:cargo/same@1.0.0"),
    }
    assert sbom["components"][1]["licenses"] == [{"expression": "MIT OR Apache-2.0"}]
    assert b"The licence of number." in project.members().values()
    assert "rust" in [tool["name"] for tool in sbom["formulation"][0]["components"]]

    # The mirror is gone. With no Cargo.lock the job runs again, from the caches alone.
    wheel = project.wheel().read_bytes()
    project.build("--offline", env=env)
    assert "compile" in project.ran()
    # Two C files, the macro and the library hit. In a confined job the build script's RPATH names
    # the job's folder, so it is not kept.
    assert cache_use(project) == (4, 1)
    assert project.wheel().read_bytes() == wheel


def test_a_cached_crate_is_never_stale(project, tmp_path):
    vendor = tmp_path / "vendor"
    for name, files in {"number": NUMBER, "same": SAME}.items():
        for path, text in {**files, ".cargo-checksum.json": '{"files": {}}'}.items():
            project.write(vendor / name / path, text)
    env = cargo_home(tmp_path / "cargo", replacing_crates_io("vendor"))
    use_crates(project)
    project.write(".cargo/config.toml", 'build.rustflags = ["-C", "target-cpu=native"]')
    recipe(project, 42)
    assert "left target-cpu=native out" in project.build(env=env).stderr
    assert_no_text(project, tmp_path)
    project.build(env=env)
    assert project.ran() == []

    # The crate changes outside the project, and keeps its version.
    project.write(vendor / "number/src/lib.rs", NUMBER["src/lib.rs"].replace("40", "50"))
    recipe(project, 52)
    project.build(env=env)

    # So do a variable that it reads, and the project's own code.
    use_crates(project, addend=3)
    recipe(project, 57, 'build.env.FELLOE_MORE = "four"')
    project.build(env=env)


def test_rustflags_beyond_the_tag_are_refused(project, tmp_path):
    project.code("")
    library = '[lib]\npath = "answer.rs"\ncrate-type = ["staticlib"]'
    project.write("Cargo.toml", manifest("answer", library))
    project.write("answer.rs", '#[no_mangle] pub extern "C" fn answer() -> i32 { 42 }')
    flags = 'build.env.RUSTFLAGS = "-C target-feature=+sse4.2"'
    recipe(project, 42, flags)
    stderr = project.build(code=1).stderr
    assert "FE7002" in stderr
    assert "sse4.2" in stderr

    # A level makes cargo name its target, and so changes the folder of its results.
    libraries = (
        'build.env.LDFLAGS = "target/x86_64-unknown-linux-gnu/release/libanswer.a -pthread -ldl"'
    )
    project.recipe(
        'build.before = "cargo build --release"',
        libraries,
        flags,
        'build.cpu-level = "x86-64-v2"',
        expects(42),
    )
    project.build()


def test_when_rust_is_added(project):
    def has_rust(*settings):
        builds = project.plan("--python", "3.12", *settings)["builds"]
        return builds[0]["settings"].get("environment.rust", False)

    assert not has_rust()
    project.write("pyproject.toml", '[build-system]\nrequires = ["Setuptools_Rust>=1"]')
    assert has_rust()
    assert not has_rust("--set", "environment.rust=false")

    project.write("felloe.lock", '{"format": 1, "pins": {}}')
    assert not has_rust()
    assert "pins no Rust" in project.felloe("plan", project.folder).stderr


PYO3_MODULE = """
use pyo3::prelude::*;
#[pyfunction] fn answer() -> i32 { 42 }
#[pyfunction] fn fail() { panic!("as asked") }
#[pymodule] fn _core(_: Python, module: &PyModule) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(answer, module)?)?;
    module.add_function(wrap_pyfunction!(fail, module)?)
}
"""
PYO3_CHECK = """
from demo._core import answer, fail
assert answer() == 42
try:
    fail()
except BaseException as error:
    assert "as asked" in str(error)
else:
    raise SystemExit("it did not panic")
"""
BACKEND_TABLES = {
    "maturin": 'build-backend = "maturin"\n[tool.maturin]\nmodule-name = "demo._core"',
    "setuptools-rust": """build-backend = "setuptools.build_meta"
        [tool.setuptools]
        packages = ["demo"]
        [[tool.setuptools-rust.ext-modules]]
        target = "demo._core"
    """,
}


def use_pyo3(project, backend):
    project.write(
        "pyproject.toml",
        '[project]\nname = "demo"\nversion = "1.0"\n'
        f'[build-system]\nrequires = ["{backend}"]\n{BACKEND_TABLES[backend]}',
    )
    project.write(
        "Cargo.toml",
        manifest("demo", '[lib]\nname = "_core"\ncrate-type = ["cdylib"]')
        + '[dependencies]\npyo3 = { version = "*", features = ["extension-module"] }\n'
        + "[profile.release]\nopt-level = 0\nstrip = true\n",
    )
    project.write("src/lib.rs", PYO3_MODULE)


@pytest.mark.full
@pytest.mark.needs("delocate", "llvm")
@pytest.mark.parametrize("backend", BACKEND_TABLES)
@pytest.mark.parametrize("arch", ["arm64", "universal2"])
def test_pyo3_for_macos(project, tmp_path, backend, arch):
    use_pyo3(project, backend)
    crates = debian_crates("librust-pyo3-dev")
    env = cargo_home(tmp_path / "cargo", replacing_crates_io(crates))
    project.build("--platform", f"macosx_11_0_{arch}", env=env)
    assert project.wheel().name == f"demo-1.0-cp312-cp312-macosx_11_0_{arch}.whl"
    assert_delocate_is_satisfied(project.wheel(), tmp_path / "judged")
    assert_no_text(project, project.felloe.cache, crates, tmp_path)


@pytest.mark.full
@pytest.mark.parametrize("backend", BACKEND_TABLES)
@pytest.mark.parametrize(
    "architecture", ["x86_64", pytest.param("aarch64", marks=pytest.mark.needs("qemu"))]
)
def test_pyo3_from_debians_crates(project, tmp_path, backend, architecture):
    crates = debian_crates("librust-pyo3-dev")
    use_pyo3(project, backend)
    project.write("check.py", PYO3_CHECK)
    project.build(
        *["--platform", f"manylinux_2_28_{architecture}"],
        *["--set", "test.sources=check.py", "--set", "test.command=python check.py"],
        env=cargo_home(tmp_path / "cargo", replacing_crates_io(crates)),
    )
    assert project.wheel().name == f"demo-1.0-cp312-cp312-manylinux_2_28_{architecture}.whl"
    assert "PATH" not in project.readelf("--dynamic")
    assert_no_text(project, project.felloe.cache, crates, tmp_path)
    scopes = {crate["name"]: crate["scope"] for crate in sbom_of(project)["components"]}
    assert (scopes["pyo3"], scopes["libc"], scopes["syn"]) == ("required", "required", "excluded")
