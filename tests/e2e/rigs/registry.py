"""Debian's image registry on loopback, with an image that has dnf, apt and a C compiler.

Neither the registry nor dnf is installed on this machine: their packages are only unpacked.
"""

import json
import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from rigs import KEPT, conda_prefix, locked, run
from rigs.containers import image_files, installed_closure
from rigs.servers import free_ports, listens, serving, wait_for

INSTALLED = (
    "apt base-files bash coreutils dash diffutils gcc grep libc-bin make python3-dev sed tar"
)
ACCOUNTS = {
    "passwd": "root:x:0:0::/root:/bin/sh\n_apt:x:42:65534::/nonexistent:/bin/false\n",
    "group": "root:x:0:\nmail:x:8:\n",
}


def unpack_packages(names, folder):
    """Unpacks Debian packages into a folder with a merged /usr."""
    for name in ("bin", "lib", "sbin"):
        (folder / "usr" / name).mkdir(parents=True)
        (folder / name).symlink_to(f"usr/{name}")
    with tempfile.TemporaryDirectory() as scratch:
        run("apt-get", "download", *names, cwd=scratch)
        for package in Path(scratch).glob("*.deb"):
            unpack = 'dpkg-deb --fsys-tarfile "$0" | tar -x --keep-directory-symlink -C "$1"'
            run("sh", "-c", unpack, package, folder)


def dnf_packages():
    """What dnf needs: the packages that this machine has, and the others."""
    plan = ["apt-get", "install", "--simulate", "--no-install-recommends", "dnf"]
    needed = re.findall(r"^Inst (\S+)", run(*plan, "-o", "Dir::State::status=/dev/null"), re.M)
    missing = {"dnf", *re.findall(r"^Inst (\S+)", run(*plan), re.M)}
    states = run("dpkg-query", "--show", "--showformat", "${db:Status-Abbrev}${Package}\n")
    installed = set(re.findall(r"^ii (\S+)", states, re.M))
    return sorted(installed & set(needed)), sorted(missing)


@dataclass
class Registry:
    host: str
    python: str  # the version of the image's python3

    @property
    def image(self):
        return f"{self.host}/base:1"

    def crane(self, *arguments):
        return run(conda_prefix("crane") / "bin/crane", *arguments)

    def push(self, name, *layers, base=None):
        """Makes the image `name` from tar files, and gives its full name."""
        start = ["--base", base] if base else ["--oci-empty-base"]
        files = [f"--new_layer={layer}" for layer in layers]
        self.crane("append", *start, *files, "--new_tag", f"{self.host}/{name}")
        return f"{self.host}/{name}"

    def push_base(self):
        present, missing = dnf_packages()
        files = image_files(sorted({*installed_closure(INSTALLED.split()), *present}))
        with tempfile.TemporaryDirectory(dir=KEPT) as name:
            first, second, root = (Path(name, part) for part in ("1.tar", "2.tar", "root"))
            listing = ["--no-recursion", "--ignore-failed-read", "--files-from=-"]
            run("tar", "--create", "--file", first, *listing, input="\n".join(files))
            unpack_packages(missing, root)
            for file, text in ACCOUNTS.items():
                (root / "etc" / file).write_text(text)
            # As in Red Hat's images, even root's own mode bits forbid writing here.
            (root / "usr/lib").chmod(0o555)
            run("tar", "--create", "--file", second, "-C", root, ".")
            self.push("base:1", first, second)
        self.crane("mutate", "--env", "FROM_IMAGE=a b", self.image)


@pytest.fixture(scope="session")
def registry(tmp_path_factory):
    folder, scratch = KEPT / "registry", tmp_path_factory.mktemp("registry")
    (port,) = free_ports(1)
    settings = {
        "version": 0.1,
        "log": {"level": "error"},
        "storage": {"filesystem": {"rootdirectory": str(folder / "data")}},
        "http": {"addr": f"127.0.0.1:{port}"},
    }
    (scratch / "settings.yml").write_text(json.dumps(settings))
    python = run("/usr/bin/python3", "-c", "import sys; print('%d.%d' % sys.version_info[:2])")
    made = Registry(f"127.0.0.1:{port}", python.strip())
    program, complete = folder / "program/usr/bin/docker-registry", folder / ".complete"
    with locked("registry"):
        if not complete.exists():
            shutil.rmtree(folder, ignore_errors=True)
            unpack_packages(["docker-registry"], folder / "program")
        with serving(program, "serve", scratch / "settings.yml", env={}, log=scratch / "log"):
            wait_for(lambda: listens(port), 60)
            if not complete.exists():
                made.push_base()
                complete.touch()
            yield made
