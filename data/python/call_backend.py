"""Calls one hook of a PEP 517 backend. The request is JSON in a variable, the answer a file."""

import importlib
import json
import os
import sys
from typing import Any

import parallel_setuptools


def load_backend(name: str, folders: list[str]) -> Any:
    sys.path[:1] = [os.path.abspath(folder) for folder in folders]
    module, _, attributes = name.partition(":")
    backend = importlib.import_module(module)
    for attribute in filter(None, attributes.split(".")):
        backend = getattr(backend, attribute)
    return backend


def main(answer_file: str) -> None:
    request = json.loads(os.fsencode(os.environ.pop("FELLOE_BACKEND_REQUEST")))
    settings = {k: v[0] if len(v) == 1 else v for k, v in request["settings"].items()}
    backend = load_backend(request["backend"], request["backend_path"])
    if request["output"]:
        if not hasattr(backend, request["hook"]):
            sys.exit(f"error: the backend {request['backend']} has no {request['hook']}")
        jobs = int(os.environ.get("FELLOE_JOBS", "1"))
        if "setuptools" in sys.modules and jobs > 1:
            parallel_setuptools.install(jobs)
        answer = [getattr(backend, request["hook"])(request["output"], settings)]
    else:
        answer = list(getattr(backend, request["hook"], lambda _: [])(settings))
    with open(answer_file, "w", encoding="utf-8") as file:
        json.dump(answer, file)


if __name__ == "__main__":
    main(*sys.argv[1:])
