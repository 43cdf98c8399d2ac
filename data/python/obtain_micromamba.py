"""Downloads one pinned build of micromamba: obtain_micromamba.py FOLDER.

The archive comes from the user's conda-forge channel, and is opened only if it has the pinned hash.
On a failure the script prints two lines: the cause, and a hint.

Where the channel is given by name, its URL depends on the user's .condarc and on conda's default
server. conda's own libraries know both. They are installed, by hash too, into a throw-away folder,
with which this script runs again with --locate.
"""

from __future__ import annotations

import base64
import hashlib
import http.client
import importlib.util
import io
import json
import netrc
import os
import platform
import ssl
import subprocess
import sys
import tarfile
import tempfile
import time
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path
from typing import Any

ARCHIVE = "micromamba-2.9.0-0.tar.bz2"
# The channel's folder and the archive's SHA-256, for each machine.
BUILDS = {
    "x86_64": ("linux-64", "8761c382127e6363bd9e0a2451aa3ef90d071a79133f736e2f759a3bf13040dd"),
    "aarch64": (
        "linux-aarch64",
        "e705ffeed90ce0659eb546e4b1e1028c9eaf0bc9cc854867b19ac5ce0ba5852f",
    ),
}
# These are the last releases that run on Python 3.8.
LIBRARIES = """
py-rattler==0.25.0 \
    --hash=sha256:b642304155f492c7dd3eb772df5e8e97942bff445ab8e343dc7a173e3efbfcf1 \
    --hash=sha256:4520a66fa8d27d07e544275f76a3eef04e58ba83c37e505f6c2a5511837480ff
ruamel.yaml==0.18.16 --hash=sha256:048f26d64245bae57a4f9ef6feb5b552a386830ef7a826f235ffb804c59efbba
"""
MIRROR_HINT = (
    "set FELLOE_CONDA_CHANNEL to the URL of a mirror of conda-forge, or install micromamba"
)
SETTINGS_HINT = (
    "correct that file or its permissions, or set CONDARC to a file that is read in its place"
)


class Failure(Exception):
    """Its arguments are the cause and a hint."""


def settings_files() -> list[Path]:
    """The files that micromamba reads. A later one wins."""
    named = [os.environ[name] for name in ("CONDARC", "MAMBARC") if os.environ.get(name)]
    if named:
        return [Path(name).expanduser() for name in named]
    home = Path.home()
    own = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config")
    files = []
    for folder in (Path("/etc/conda"), Path("/var/lib/conda"), own / "conda", home / ".conda"):
        files += [folder / ".condarc", folder / "condarc", *sorted(folder.glob("condarc.d/*.y*ml"))]
    files.append(home / ".condarc")
    for folder in (own / "mamba", home / ".mamba"):
        files += [folder / ".mambarc", folder / "mambarc", *sorted(folder.glob("mambarc.d/*.y*ml"))]
    return [file for file in [*files, home / ".mambarc"] if os.path.isfile(file)]


def read_settings() -> dict[str, Any]:
    from ruamel.yaml import YAML  # type: ignore[import-not-found,unused-ignore]
    from ruamel.yaml.error import YAMLError  # type: ignore[import-not-found,unused-ignore]

    parser = YAML(typ="safe", pure=True)
    parser.allow_duplicate_keys = True
    settings: dict[str, Any] = {}
    for file in settings_files():
        # A parser's message quotes the file, which may hold a password.
        not_a_table = Failure(
            f"cannot read {file}: it is not a YAML table of settings", SETTINGS_HINT
        )
        try:
            content = parser.load(os.path.expandvars(file.read_text(encoding="utf-8"))) or {}
        except OSError as error:
            raise Failure(f"cannot read {file}: {error.strerror}", SETTINGS_HINT) from None
        except (YAMLError, UnicodeError):
            raise not_a_table from None
        if not isinstance(content, dict):
            raise not_a_table
        settings.update(content)
    return settings


def locate(name: str) -> dict[str, Any]:
    """The URL of the channel `name`, and the user's settings for reaching it."""
    from rattler import Channel  # type: ignore[import-not-found,unused-ignore]

    settings = read_settings()
    mirrors = (settings.get("mirrored_channels") or {}).get(name)
    server = (
        (settings.get("custom_channels") or {}).get(name)
        or os.environ.get("MAMBA_CHANNEL_ALIAS")
        or os.environ.get("CONDA_CHANNEL_ALIAS")
        or settings.get("channel_alias")
    )
    if mirrors:
        url = mirrors[0]
    elif server:
        url = f"{server.rstrip('/')}/{name}"
    else:
        url = Channel(name).base_url
    return {
        "url": url,
        "proxies": settings.get("proxy_servers"),
        "verify": settings.get("ssl_verify"),
    }


def python_with_pip(spare_folder: Path) -> str:
    """Debian has pip and the means to make a virtual environment in separate packages."""
    if importlib.util.find_spec("pip"):
        return sys.executable
    if subprocess.call([sys.executable, "-I", "-m", "venv", spare_folder], stdout=sys.stderr):
        raise Failure(
            f"{sys.executable} has no pip, and cannot make a virtual environment",
            f"install python3-pip, or {MIRROR_HINT}",
        )
    return str(spare_folder / "bin/python")


def find_channel(channel: str) -> dict[str, Any]:
    if "://" in channel:
        return {"url": channel}
    if channel.startswith(("/", ".", "~")):
        return {"url": Path(channel).expanduser().resolve().as_uri()}
    with tempfile.TemporaryDirectory() as scratch:
        python = python_with_pip(Path(scratch, "venv"))
        pins, libraries = Path(scratch, "pins.txt"), os.path.join(scratch, "libraries")
        pins.write_text(LIBRARIES, encoding="utf-8")
        install = [python, "-I", "-m", "pip", "install", "--target", libraries, "-r", str(pins)]
        options = ["--no-deps", "--require-hashes", "--only-binary=:all:", "--no-cache-dir"]
        # The user's settings for pip must not send the libraries elsewhere, or choose others.
        settings = {"PIP_USER": "0", "PIP_REQUIRE_VIRTUALENV": "0", "PIP_CONSTRAINT": os.devnull}
        if subprocess.call(install + options, stdout=sys.stderr, env={**os.environ, **settings}):
            raise Failure(f"pip cannot install the libraries that find {channel}", MIRROR_HINT)
        ask = [python, "-I", __file__, "--locate", channel, libraries]
        done = subprocess.run(ask, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        raise Failure(*(done.stdout.splitlines() or ["cannot read conda's settings", MIRROR_HINT]))
    return dict(json.loads(done.stdout))


def login_for(url: urllib.parse.SplitResult) -> str:
    """The "user:password" of the URL, else that of the user's .netrc. It may be empty."""
    if url.username:
        return urllib.parse.unquote(f"{url.username}:{url.password or ''}")
    try:
        entry = netrc.netrc(os.environ.get("NETRC")).authenticators(url.hostname or "")
    except (OSError, netrc.NetrcParseError):
        return ""
    return f"{entry[0]}:{entry[2]}" if entry else ""


def certificates(verify: object) -> ssl.SSLContext:
    """`verify` is conda's setting: a file of certificates, or a truth value."""
    verify = os.environ.get("MAMBA_SSL_VERIFY") or os.environ.get("CONDA_SSL_VERIFY") or verify
    context = ssl.create_default_context()
    for bundle in (verify, os.environ.get("CURL_CA_BUNDLE"), os.environ.get("REQUESTS_CA_BUNDLE")):
        if isinstance(bundle, str) and os.path.isfile(bundle):
            context.load_verify_locations(bundle)
    if str(verify).lower() in ("false", "<false>", "no", "0"):
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    return context


def download(channel: dict[str, Any], name: str) -> bytes:
    url = urllib.parse.urlsplit(f"{channel['url'].rstrip('/')}/{name}")
    server = url.netloc.rpartition("@")[2]
    request = urllib.request.Request(url._replace(netloc=server).geturl())
    request.add_header("User-Agent", "felloe")
    login = login_for(url)
    if login:
        encoded = base64.b64encode(login.encode()).decode()
        request.add_unredirected_header("Authorization", f"Basic {encoded}")
    opener = urllib.request.build_opener(
        urllib.request.ProxyHandler(channel.get("proxies")),
        urllib.request.HTTPSHandler(context=certificates(channel.get("verify"))),
    )
    problem = ""
    for pause in (0, 1, 4):
        time.sleep(pause)
        try:
            with opener.open(request, timeout=60) as answer:
                return bytes(answer.read())
        except (OSError, http.client.HTTPException) as error:
            problem = str(error)
            if isinstance(error, urllib.error.HTTPError) and error.code in (401, 403, 404):
                break
    # The path is not shown, since it may hold a token.
    raise Failure(f"{server or 'the channel'} does not give {name}: {problem}", MIRROR_HINT)


def obtain(folder: Path) -> None:
    if platform.machine() not in BUILDS:
        raise Failure(f"no build is pinned for {platform.machine()}", "install micromamba")
    subdir, pinned = BUILDS[platform.machine()]
    channel = find_channel(os.environ.get("FELLOE_CONDA_CHANNEL") or "conda-forge")
    archive = download(channel, f"{subdir}/{ARCHIVE}")
    found = hashlib.sha256(archive).hexdigest()
    if found != pinned:
        raise Failure(
            f"the channel's {ARCHIVE} has the SHA-256 hash {found}, not the pinned {pinned}",
            MIRROR_HINT,
        )
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        program = files.extractfile("bin/micromamba")
        assert program
        folder.mkdir(parents=True, exist_ok=True)
        partial = folder / "micromamba.partial"
        partial.write_bytes(program.read())
    partial.chmod(0o755)
    partial.replace(folder / "micromamba")


if __name__ == "__main__":
    try:
        if sys.argv[1] == "--locate":
            sys.path.insert(0, sys.argv[3])
            print(json.dumps(locate(sys.argv[2])))
        else:
            obtain(Path(sys.argv[1]))
    except Failure as failure:
        print(*failure.args, sep="\n")
        sys.exit(1)
