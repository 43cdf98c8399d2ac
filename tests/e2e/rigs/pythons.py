"""Stand-ins for the Pythons that uv downloads: one for musl, PyPy, and other architectures.

Each is a real interpreter, made from Debian's sources or packages and served on loopback.
"""

import contextlib
import functools
import hashlib
import http.server
import json
import os
import shutil
import threading

from rigs import kept_folder, run
from rigs.debian import unpack_packages, unpack_sources

# By the name in wheel tags: Debian's name and release, the Python of that release, and uv's name.
# Debian 12 has no riscv64. The others run on the C libraries of the component "cross-libcs".
FOREIGN = {
    "i686": ("i386", "bookworm", "3.11", "i686", "gnu"),
    "armv7l": ("armhf", "bookworm", "3.11", "armv7", "gnueabihf"),
    "ppc64le": ("ppc64el", "bookworm", "3.11", "powerpc64le", "gnu"),
    "s390x": ("s390x", "bookworm", "3.11", "s390x", "gnu"),
    "riscv64": ("riscv64", "trixie", "3.13", "riscv64", "gnu"),
}


def pack(folder, implementation, version, family, libc):
    """Turns `folder`/python into the archive that uv downloads, with its entry of uv's list."""
    run("tar", "czf", "python.tar.gz", "python", cwd=folder)
    major, minor = map(int, version.split("."))
    entry = {"name": implementation, "arch": {"family": family, "variant": None}, "os": "linux"}
    entry |= {"libc": libc, "major": major, "minor": minor, "patch": 0, "prerelease": ""}
    entry["sha256"] = hashlib.sha256((folder / "python.tar.gz").read_bytes()).hexdigest()
    (folder / "entry.json").write_text(json.dumps(entry | {"variant": None, "build": "1"}))


def build_musl_python(folder):
    sources, libraries = folder / "sources", folder / "libraries"
    unpack_sources("trixie", ["python3.13", "zlib"], sources)
    unpack_sources("bookworm", ["libffi"], sources)  # The later one has no `configure`.
    (libraries / "include").mkdir(parents=True)
    for headers in ("linux", "asm-generic", "x86_64-linux-gnu/asm"):
        (libraries / "include" / os.path.basename(headers)).symlink_to(f"/usr/include/{headers}")
    compiler = folder / "cc"
    compiler.write_text(
        '#!/bin/sh\ncase "$1" in *-print-multiarch) echo x86_64-linux-musl; exit ;; esac\n'
        f'exec musl-gcc -isystem {libraries}/include -L{libraries}/lib "$@"\n'
    )
    compiler.chmod(0o755)
    env = {"CC": compiler, "CFLAGS": "-fPIC", "PKG_CONFIG_LIBDIR": "/nonexistent"}
    python = ["--disable-test-modules", "--without-static-libpython", "--without-mimalloc"]
    for name, prefix, options in (
        ("zlib", libraries, ["--static"]),
        (
            "libffi",
            libraries,
            ["--disable-shared", "--disable-docs", "--disable-multi-os-directory"],
        ),
        ("python3.13", folder / "python", [*python, "--without-ensurepip", "OPT=-O0 -DNDEBUG"]),
    ):
        run("./configure", f"--prefix={prefix}", *options, cwd=sources / name, env=env)
        run("make", f"-j{os.cpu_count()}", cwd=sources / name)
        run("make", "install", "COMPILEALL_OPTS=-x .", cwd=sources / name)
    shutil.rmtree(sources)
    pack(folder, "cpython", "3.13", "x86_64", "musl")


def musl_python():
    return kept_folder("musl-python", build_musl_python)


def musl_root(architecture="amd64"):
    """A folder with musl 1.2.5. On Debian 12's 1.2.3, published C++ wheels crash at import."""
    return kept_folder(
        f"musl-{architecture}", lambda root: unpack_packages("trixie", architecture, ["musl"], root)
    )


def move_libraries(root, prefix):
    for library in [*root.glob("lib/*-linux-*/*.so.*"), *root.glob("usr/lib/*-linux-*/*.so.*")]:
        shutil.move(library, prefix / "lib")


def foreign_python(arch):
    """The folder also has `root`, with the C library that this Python was built for."""
    architecture, release, version, family, libc = FOREIGN[arch]

    def make(folder):
        parts = [
            f"python{version}-minimal",
            *(f"libpython{version}-{p}" for p in ("minimal", "stdlib", "dev")),
        ]
        unpacked = folder / "unpacked"
        unpack_packages(release, architecture, [*parts, "libexpat1", "zlib1g", "libffi8"], unpacked)
        prefix = folder / "python"
        for part in ("bin", f"lib/python{version}"):
            shutil.copytree(unpacked / "usr" / part, prefix / part, ignore_dangling_symlinks=True)
        move_libraries(unpacked, prefix)
        [config] = unpacked.glob("usr/include/*-linux-*/python3*/pyconfig.h")
        shutil.copy(config, folder)
        shutil.rmtree(unpacked)
        if release != "bookworm":
            unpack_packages(release, architecture, ["libc6", "libgcc-s1"], folder / "root")
        pack(folder, "cpython", version, family, libc)

    return kept_folder(f"python-{arch}", make)


def pypy():
    """PyPy 3.11. It needs a newer glibc than this machine may have, so it brings its own."""

    def make(folder):
        names = ["pypy3", "pypy3-lib", "pypy3-dev", "libexpat1", "zlib1g", "libffi8", "libbz2-1.0"]
        unpacked, prefix = folder / "unpacked", folder / "python"
        unpack_packages("trixie", "amd64", [*names, "libncursesw6", "libtinfo6"], unpacked)
        unpack_packages("trixie", "amd64", ["libc6", "libgcc-s1"], folder / "root")
        for part in ("bin", "lib/pypy3.11", "include"):
            shutil.copytree(unpacked / "usr" / part, prefix / part, ignore_dangling_symlinks=True)
        for library in unpacked.glob("usr/lib/**/libpypy*.so"):
            shutil.copy(library, prefix / "bin")
        move_libraries(unpacked, prefix)
        shutil.rmtree(unpacked)
        [libc] = folder.glob("root/usr/lib/*-linux-gnu")
        for program in prefix.glob("bin/pypy3*"):
            if program.read_bytes().startswith(b"\x7fELF"):
                run("patchelf", "--set-interpreter", libc / "ld-linux-x86-64.so.2", program)
                folders = f"$ORIGIN:$ORIGIN/../lib:{libc}"
                run("patchelf", "--force-rpath", "--set-rpath", folders, program)
        pack(folder, "pypy", "3.11", "x86_64", "gnu")

    return kept_folder("pypy", make)


def openmp_source():
    """LLVM's folders `openmp` and `cmake`, of the release that felloe would download."""
    name = "llvm-toolchain-19"
    members = ["*/openmp", "*/cmake"]
    return (
        kept_folder(name, lambda folder: unpack_sources("trixie", [name], folder, members)) / name
    )


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def serving(folder, *pythons):
    """Serves these Pythons alone. Yields the variable that makes uv look there."""
    folder.mkdir()
    handler = functools.partial(QuietHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        entries = {}
        for python in pythons:
            (folder / f"{python.name}.tar.gz").symlink_to(python / "python.tar.gz")
            entry = json.loads((python / "entry.json").read_text())
            entries[python.name] = entry | {"url": f"{address}/{python.name}.tar.gz"}
        (folder / "list.json").write_text(json.dumps(entries))
        threading.Thread(target=server.serve_forever).start()
        try:
            yield {"UV_PYTHON_DOWNLOADS_JSON_URL": f"{address}/list.json"}
        finally:
            server.shutdown()
