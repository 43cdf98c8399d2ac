"""Makes setuptools compile on several cores, with the commands that it would run one by one.

Only the waiting moves. All of setuptools' own code, and the project's, runs in one thread and in
its usual order. A step that a project has replaced may depend on the one before it, so such a step
runs as it would without this module.
"""

from __future__ import annotations

import functools
import importlib
import os
import threading
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, Callable

KNOWN_PACKAGES = ("setuptools", "distutils", "Cython")
# A Fortran source, for one, may need the module that the source before it makes.
INDEPENDENT_SOURCES = (".c", ".cc", ".cpp", ".cxx", ".m", ".mm")


def is_unchanged(owner: Any, *methods: str) -> bool:
    for name in methods:
        code = getattr(getattr(owner, name, None), "__globals__", {})
        if code.get("__name__", "").partition(".")[0] not in KNOWN_PACKAGES:
            return False
    return True


def is_main_thread() -> bool:
    """Other threads are the project's own, as under `build_ext --parallel`, and are left alone."""
    return threading.current_thread() is threading.main_thread()


def can_run_ahead(compiler: Any) -> bool:
    runs = [name for name in ("spawn", "call") if hasattr(compiler, name)]
    return is_main_thread() and is_unchanged(compiler, "_compile", *runs)


class Compiles:
    """Stands in for a compiler's `_compile`, which makes one object."""

    def __init__(self, compiler: Any, pool: ThreadPoolExecutor) -> None:
        self.compile_one = compiler._compile
        self.pool = pool
        self.started: list[Future[None]] = []

    def __call__(self, target: str, source: str, *more: Any) -> None:
        if not is_main_thread():
            self.compile_one(target, source, *more)
        elif os.path.splitext(source)[1] not in INDEPENDENT_SOURCES:
            self.finish()
            self.compile_one(target, source, *more)
        else:
            self.started.append(self.pool.submit(self.compile_one, target, source, *more))

    def finish(self) -> None:
        """Raises the error of the first source that failed, once nothing is running."""
        try:
            for compile_ in self.started:
                compile_.result()
        finally:
            for compile_ in self.started:
                compile_.cancel()
            wait(self.started)


def start_compiles(
    compiler: Any, pool: ThreadPoolExecutor, compile_all: Callable[[], Any]
) -> tuple[Any, Compiles]:
    compiles = compiler._compile = Compiles(compiler, pool)
    try:
        return compile_all(), compiles
    finally:
        del compiler._compile


class Extensions:
    """Starts the compiles of all extensions, and then links them in their order."""

    def __init__(self, command: Any, pool: ThreadPoolExecutor) -> None:
        self.command = command
        self.pool = pool
        self.links: list[tuple[Any, Compiles, Callable[[], None]]] = []

    def build(self) -> None:
        sources: set[str] = set()
        for extension in self.command.extensions:
            # Two extensions with one source write the same object, perhaps with other macros.
            own = {os.path.splitext(os.path.abspath(name))[0] for name in extension.sources}
            if own & sources:
                self.link()
            sources |= own
            with self.command._filter_build_errors(extension):
                self.start(extension)
        self.link()

    def start(self, extension: Any) -> None:
        compiler = self.command.compiler
        link, calls = compiler.link_shared_object, []
        compiler.link_shared_object = lambda *a, **k: calls.append(functools.partial(link, *a, **k))
        try:
            build = functools.partial(self.command.build_extension, extension)
            _, compiles = start_compiles(compiler, self.pool, build)
        finally:
            del compiler.link_shared_object
        self.links += [(extension, compiles, call) for call in calls]

    def link(self) -> None:
        links, self.links = self.links, []
        for extension, compiles, link in links:
            with self.command._filter_build_errors(extension):
                compiles.finish()
                link()


def install(jobs: int) -> None:
    # Since setuptools has been imported, these are its own copies.
    compiler_class = importlib.import_module("distutils.ccompiler").CCompiler
    build_ext = importlib.import_module("distutils.command.build_ext").build_ext
    library_class = importlib.import_module("setuptools.extension").Library
    pool = ThreadPoolExecutor(jobs)
    compile_in_turn, build_in_turn = compiler_class.compile, build_ext._build_extensions_serial

    @functools.wraps(compile_in_turn)
    def compile_sources(compiler: Any, *arguments: Any, **options: Any) -> Any:
        compile_all = functools.partial(compile_in_turn, compiler, *arguments, **options)
        if not can_run_ahead(compiler):
            return compile_all()
        objects, compiles = start_compiles(compiler, pool, compile_all)
        compiles.finish()
        return objects

    def build_extensions(command: Any) -> None:
        compiler = command.compiler
        if (
            can_run_ahead(compiler)
            and getattr(compiler.compile, "__func__", None) is compile_sources
            and is_unchanged(compiler, "link_shared_object")
            and is_unchanged(command, "build_extension", "swig_sources")
            and not any(isinstance(extension, library_class) for extension in command.extensions)
        ):
            Extensions(command, pool).build()
        else:
            build_in_turn(command)

    compiler_class.compile = compile_sources
    build_ext._build_extensions_serial = build_extensions
