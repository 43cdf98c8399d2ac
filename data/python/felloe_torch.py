"""Lets a project's build scripts see the GPUs that the wheel is for, and not this machine's.

Many a setup.py compiles its kernels only if `torch.cuda.is_available()`, and chooses them by
`torch.cuda.get_device_capability()`. A .pth file of the build's virtual environment calls
`answer_for`. torch's own code still gets the true answers.

As a script, this prints what the given torch/version.py says, with no import of torch itself.
"""

import functools
import importlib.machinery
import sys
from collections.abc import Callable
from typing import Any


def for_project(true_function: Callable[..., Any], answer: Callable[..., Any]) -> Any:
    @functools.wraps(true_function)
    def function(*arguments: Any, **keywords: Any) -> Any:
        caller = sys._getframe(1).f_globals.get("__name__", "")
        chosen = true_function if caller.partition(".")[0] == "torch" else answer
        return chosen(*arguments, **keywords)

    return function


def replace_functions(cuda: Any, targets: list[str]) -> None:
    numbers = [target.partition("_")[2].rstrip("af") for target in targets if "_" in target]
    capabilities = sorted({divmod(int(number), 10) for number in numbers})
    count = len(capabilities) or len(targets)

    def get_device_capability(device: Any = None) -> tuple[int, int]:
        return capabilities[device if isinstance(device, int) else 0]

    cuda.is_available = for_project(cuda.is_available, lambda: count > 0)
    cuda.device_count = for_project(cuda.device_count, lambda: count)
    if capabilities:
        cuda.get_device_capability = for_project(cuda.get_device_capability, get_device_capability)


class Finder:
    """Finds torch as usual, and replaces the functions once it has been imported."""

    def __init__(self, targets: list[str]) -> None:
        self.targets = targets

    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        spec: Any = importlib.machinery.PathFinder.find_spec(name) if name == "torch" else None
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def exec_module(module: Any) -> None:
            execute(module)
            replace_functions(module.cuda, self.targets)

        spec.loader.exec_module = exec_module
        return spec


def answer_for(targets: list[str]) -> None:
    # Python may read the .pth files of a virtual environment twice.
    if not any(isinstance(finder, Finder) for finder in sys.meta_path):
        sys.meta_path.insert(0, Finder(targets))


def describe(version_file: str) -> None:
    import json
    import runpy

    found = runpy.run_path(version_file)
    # The releases of ROCm and of its HIP may differ, and older torch names only the latter.
    hip = found.get("rocm") or found.get("hip") or ""
    print(json.dumps({"version": found["__version__"], "cuda": found["cuda"] or "", "hip": hip}))


if __name__ == "__main__":
    describe(sys.argv[1])
