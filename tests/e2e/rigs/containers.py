"""Podman with runc and a store of its own, and an image made from this machine's packages.

The `containers` fixture gives the podman client, and `docker` the Docker client against Podman's
service. Pass `.env` to felloe. Containers share the host's network unless told otherwise.
"""

import hashlib
import os
import re
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from rigs import KEPT, conda_prefix, locked, run

PACKAGES = (
    "base-files bash coreutils dash diffutils findutils g++ grep gzip libc-bin make mawk "
    "python3-dev python3-venv sed tar"
)
# What install scripts make, so that no package lists it.
MADE_FILES = (
    "/bin /lib /lib64 /sbin /usr/bin/awk /usr/bin/cc /usr/bin/c++ /usr/bin/sh /usr/bin/which "
    "/etc/alternatives/awk /etc/alternatives/cc /etc/alternatives/c++ /etc/alternatives/which "
    "/etc/ssl/certs/ca-certificates.crt /usr/lib/ssl/cert.pem"
)
UNWANTED = re.compile(
    r"^/usr/share/(doc|man|info|locale|perl)|/lib(a|hwa|l|t|ub)san\b|/lto1$|lto-dump|/libpython.*\.a$"
)

CONTAINERS_CONF = """
[containers]
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
netns = "host"
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
tmp_dir = "{folder}/tmp"
"""
STORAGE_CONF = """
[storage]
driver = "overlay"
graphroot = "{folder}/graph"
runroot = "{folder}/run"
"""


@dataclass
class Engine:
    client: str  # "podman" or "docker"
    env: dict
    image: str  # has sh, gcc, g++, make and python3, and this machine's glibc
    python: str  # the version of that python3: "3.11"

    def __call__(self, *arguments, **options):
        return run(self.client, *arguments, env=self.env, **options)

    def all_containers(self):
        return set(self("ps", "--all", "--quiet").split())


def installed_closure(names):
    fields = "${db:Status-Abbrev}\t${Package}\t${Provides}\t${Pre-Depends},${Depends}\n"
    needs = {}
    for line in run("dpkg-query", "--show", "--showformat", fields).splitlines():
        status, package, provides, depends = line.split("\t")
        if status.startswith("ii"):
            needs[package] = re.findall(r"(?:^|[,|])\s*([\w.+-]+)", depends)
            for virtual in re.findall(r"(?:^|,)\s*([\w.+-]+)", provides):
                needs.setdefault(virtual, None)
    found = list(names)
    for name in found:
        found.extend({n for n in needs[name] if needs.get(n) is not None} - set(found))
    return sorted(found)


def image_files(packages):
    listed = run("dpkg-query", "--listfiles", *packages).splitlines()
    paths = {Path(name) for name in listed + MADE_FILES.split() if name.startswith("/")}
    # With a merged /usr, packages still list /lib/x, which is a path through a link.
    real = {path.parent.resolve() / path.name for path in paths if os.path.lexists(path)}
    return sorted(str(path) for path in real if path.name and not UNWANTED.search(str(path)))


def make_image(env):
    files = "\n".join(image_files(installed_closure(PACKAGES.split())))
    image = "localhost/felloe-base:" + hashlib.sha256(files.encode()).hexdigest()[:12]
    if run("podman", "images", "--quiet", image, env=env):
        return image
    with tempfile.TemporaryDirectory(dir=KEPT) as scratch:
        archive = Path(scratch, "root.tar")
        listing = ["--no-recursion", "--ignore-failed-read", "--files-from=-"]
        run("tar", "--create", "--file", archive, *listing, input=files)
        variables = ("PATH=/usr/local/bin:/usr/bin:/usr/sbin",
                     "SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt")  # fmt: skip
        changes = [f"--change=ENV {variable}" for variable in variables]
        run("podman", "import", *changes, archive, image, env=env)
    return image


@pytest.fixture(scope="session")
def containers():
    folder = KEPT / "podman"
    env = {
        "CONTAINERS_CONF": folder / "containers.conf",
        "CONTAINERS_STORAGE_CONF": folder / "storage.conf",
        "DOCKER_CONFIG": folder,
        # Until the `docker` fixture starts the service, that client reaches nothing.
        "DOCKER_HOST": f"unix://{folder}/absent.sock",
    }
    with locked("podman"):
        folder.mkdir(exist_ok=True)
        env["CONTAINERS_CONF"].write_text(CONTAINERS_CONF.format(folder=folder))
        env["CONTAINERS_STORAGE_CONF"].write_text(STORAGE_CONF.format(folder=folder))
        (folder / "config.json").write_text("{}")
        image = make_image(env)
    python = run("/usr/bin/python3", "-c", "import sys; print('%d.%d' % sys.version_info[:2])")
    return Engine("podman", env, image, python.strip())


@pytest.fixture(scope="session")
def docker(containers):
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        socket = Path(folder, "podman.sock")
        env = {**containers.env, "DOCKER_HOST": f"unix://{socket}", "DOCKER_BUILDKIT": "0"}
        if not shutil.which("docker"):
            env["PATH"] = f"{os.environ['PATH']}:{conda_prefix('docker-cli')}/bin"
        service = subprocess.Popen(
            ["podman", "system", "service", "--time=0", env["DOCKER_HOST"]],
            env={**os.environ, **{name: str(value) for name, value in env.items()}},
        )
        try:
            deadline = time.monotonic() + 60
            while not socket.exists():
                assert service.poll() is None and time.monotonic() < deadline, "no podman service"
                time.sleep(0.05)
            yield Engine("docker", env, containers.image, containers.python)
        finally:
            service.terminate()
            service.wait()
