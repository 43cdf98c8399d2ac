"""Calls one hook of a PEP 517 backend. The request is JSON in a variable, the answer a file."""

import contextlib
import importlib
import itertools
import json
import os
import sys
import tempfile
from typing import Any

import parallel_setuptools


def load_backend(name: str, folders: list[str]) -> Any:
    sys.path[:1] = [os.path.abspath(folder) for folder in folders]
    module, _, attributes = name.partition(":")
    backend = importlib.import_module(module)
    for attribute in filter(None, attributes.split(".")):
        backend = getattr(backend, attribute)
    return backend


def number_temporary_folders() -> None:
    """scikit-build-core installs into a temporary folder, and CMake projects write that prefix into
    headers. With a random name, every file that includes one would be preprocessed in every job."""
    make_random = tempfile.mkdtemp
    numbers = itertools.count()

    def mkdtemp(suffix: Any = None, prefix: Any = None, dir: Any = None) -> Any:
        if (suffix, prefix, dir) == (None, None, None):
            folder = os.path.join(tempfile.gettempdir(), f"tmp{next(numbers):08}")
            with contextlib.suppress(FileExistsError):
                os.mkdir(folder, 0o700)
                return folder
        return make_random(suffix, prefix, dir)

    tempfile.mkdtemp = mkdtemp


def main(answer_file: str) -> None:
    request = json.loads(os.fsencode(os.environ.pop("FELLOE_BACKEND_REQUEST")))
    settings = {k: v[0] if len(v) == 1 else v for k, v in request["settings"].items()}
    number_temporary_folders()
    backend = load_backend(request["backend"], request["backend_path"])
    if request["output"]:
        if not hasattr(backend, request["hook"]):
            sys.exit(f"error: the backend {request['backend']} has no {request['hook']}")
        jobs = request["compiles"]
        if "setuptools" in sys.modules and jobs > 1:
            parallel_setuptools.install(jobs)
        answer = [getattr(backend, request["hook"])(request["output"], settings)]
    else:
        answer = list(getattr(backend, request["hook"], lambda _: [])(settings))
    with open(answer_file, "w", encoding="utf-8") as file:
        json.dump(answer, file)


if __name__ == "__main__":
    main(*sys.argv[1:])
