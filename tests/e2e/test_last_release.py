"""What a wheel has lost since an earlier release."""

import json
import os

from archives import make_wheel
from binaries import offload_bundle
from rigs.indexes import file_server

HOST = 'environment.kind = "host"\nmatrix.platform = "manylinux_2_34"\nbuild.ccache = false'
SCRIPTS = "{info}/entry_points.txt"


def lost(felloe, old, new, *options, code=1, **more):
    done = felloe("diff", old, new, "--lost", "--json", *options, code=code, **more)
    return sorted((one["name"], one["message"]) for one in json.loads(done.stdout)["findings"])


def test_each_kind_of_loss(draft, felloe, tmp_path):
    def library(source):
        return draft.library("built.so", source).read_bytes()

    before = {
        "demo/__init__.py": "",
        "demo/grown.py": "",
        "demo/removed.py": "",
        "demo/py.typed": "",
        "demo/core.abi3.so": library("void PyInit_core() {} void helper() {}"),
        "demo/fast.abi3.so": library("void PyInit_fast() {}"),
        "demo/libapi.so.1": library("void api_open() {} void api_close() {}"),
        "demo/libkernels.so": library(offload_bundle("gfx90a", "gfx942")),
        "demo.libs/libold-0123abcd.so.1": library(""),
        SCRIPTS: "[console_scripts]\ndemo = demo:main\ndemo-old = demo:old\n",
    }
    after = {
        "demo/__init__.py": "",
        "demo/grown/__init__.py": "",
        "demo/table.bin": os.urandom(300_000),
        "demo/core.cpython-312-x86_64-linux-gnu.so": library("void PyInit_core() {}"),
        "demo/fast.py": "",
        "demo/libapi.so.2": library("void api_open() {}"),
        "demo/libkernels.so": library(offload_bundle("gfx942")),
        SCRIPTS: "[console_scripts]\ndemo = demo.cli:main\n",
    }
    old = make_wheel(tmp_path, before, tag="cp39-abi3-manylinux2014_x86_64")
    new = make_wheel(tmp_path, after, version="1.1", tag="cp312-cp312-manylinux_2_28_x86_64")

    *losses, (rule, size) = lost(felloe, old, new)
    assert losses == [
        ("lost-entry-point", "1.0 had the entry point demo-old in console_scripts, which is gone"),
        ("lost-export", "1.0 exported api_close, and this does not"),
        ("lost-file", "1.0 had this file, which is gone"),
        ("lost-gpu-target", "1.0 had code for gfx90a, which is gone"),
        ("lost-module", "1.0 had the extension module demo.fast, which is only Python code now"),
        ("lost-module", "1.0 had the module demo.removed, which is gone"),
        ("lost-tag", "1.0 was cp39-abi3, and this is cp312-cp312"),
        ("lost-tag", "1.0 was manylinux_2_17_x86_64, and this is manylinux_2_28_x86_64"),
    ]
    assert rule == "size-jump" and "demo/table.bin" in size
    assert "lost: demo/py.typed: 1.0 had this file" in felloe("diff", old, new, code=1).stdout
    assert len(json.loads(felloe("diff", old, new, "--json", code=1).stdout)["findings"]) == 9
    felloe("diff", old, new, "--lost", "--exclude", "release:*:a new design")
    assert lost(felloe, new, new, code=0) == []


def publish(folder, version, tag, module):
    return make_wheel(folder, {f"demo/{module}.py": ""}, version=version, tag=tag)


def index_variables(server):
    unset = {name: None for name in os.environ if name.startswith(("PIP_", "UV_"))}
    own = {"PIP_INDEX_URL": server.url, "PIP_CONFIG_FILE": os.devnull, "no_proxy": "127.0.0.1"}
    return {**unset, **own}


def test_the_wheel_for_the_same_users_is_chosen(felloe, tmp_path):
    folder = tmp_path / "index/demo"
    tag = "cp312-cp312-manylinux_2_28_x86_64"
    publish(folder, "0.9+cpu", tag, "older")
    publish(folder, "1.0+cpu", tag, "wanted")
    publish(folder, "1.0+rocm", tag, "other_variant")
    publish(folder, "1.0+cpu", tag.replace("312", "311"), "other_python")
    publish(folder, "1.0+cpu", tag.replace("x86_64", "aarch64"), "other_machine")
    publish(folder, "2.0+cpu", tag, "later")
    new = publish(tmp_path, "1.1+cpu", tag, "new")
    wanted = [("lost-module", "1.0+cpu had the module demo.wanted, which is gone")]

    assert lost(felloe, folder, new) == wanted
    with file_server(folder.parent) as server:
        env = index_variables(server)
        assert lost(felloe, "demo", new, env=env) == wanted
        assert "demo.older" in lost(felloe, "demo==0.9", new, env=env)[0][1]
        assert (
            "no such wheel of demo==0.1" in felloe("diff", "demo==0.1", new, env=env, code=1).stderr
        )


def test_the_recipe_names_the_last_release(project, tmp_path):
    publish(project.folder / "released", "0.9", "py3-none-manylinux_2_34_x86_64", "removed")
    project.recipe(HOST, "scan.last-release = 'released/'")
    assert "0.9 had the module demo.removed" in project.build(python=None).stderr
    publish(project.folder / "released", "0.9", "py3-none-manylinux_2_34_x86_64", "__init__")
    assert "FE91" not in project.build(python=None).stderr

    project.recipe(HOST, "scan = { last-release = 'demo', fail-on = 'lost-module' }")
    (tmp_path / "index").mkdir()
    with file_server(tmp_path / "index") as server:
        env = index_variables(server)
        assert "was not compared with demo" in project.build(python=None, env=env).stderr
        publish(tmp_path / "index/demo", "0.9", "py3-none-manylinux_2_17_x86_64", "removed")
        assert "demo.removed" in project.build(python=None, env=env, code=1).stderr

    project.recipe(HOST, "scan.last-release = 'demo 0.9'")
    assert "scan.last-release" in project.build(python=None, code=2).stderr
