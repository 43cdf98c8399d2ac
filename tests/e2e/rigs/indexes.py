"""Package indexes on loopback, and the installers that judge them."""

import contextlib
import functools
import http.server
import os
import sys
import threading

from rigs import run
from rigs.servers import free_ports, listens, serving, wait_for


class Files(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        super().do_GET()

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def file_server(folder, handler=Files):
    """`.url` serves the folder, and `.asked` lists the paths that were fetched."""
    handler = functools.partial(handler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.url, server.asked = f"http://127.0.0.1:{server.server_port}", []
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextlib.contextmanager
def pypiserver(folder, *options, password=None):
    """Its address. With a password, the user `tester` alone may read and upload."""
    (port,) = free_ports(1)
    folder.mkdir()
    access = ["--authenticate", ".", "--passwords", "."]
    if password:
        users = folder.with_suffix(".users")
        users.write_text(f"tester:{run('openssl', 'passwd', '-apr1', '-stdin', input=password)}")
        access = ["--authenticate", "update,list,download", "--passwords", users]
    command = [sys.executable, "-m", "pypiserver", "run", "--host", "127.0.0.1", "--port", port]
    command += ["--disable-fallback", "--backend", "simple-dir", *access, *options, folder]
    with serving(*command, env={}, log=folder.with_suffix(".log")):
        wait_for(lambda: listens(port), 60)
        yield f"http://127.0.0.1:{port}"


def install(installer, index, requirement, target):
    """Installs with "pip" or "uv" from this index and no other."""
    start = {
        "pip": ["pip", "--isolated", "--disable-pip-version-check", "install", "--no-cache-dir"],
        "uv": ["uv", "pip", "install", "--no-config", "--no-cache", "--python", sys.executable],
    }[installer]
    unset = [f"--unset={name}" for name in os.environ if name.startswith(("PIP_", "UV_"))]
    alone = ["env", *unset, "PIP_CONFIG_FILE=/dev/null", "no_proxy=127.0.0.1", sys.executable]
    run(*alone, "-m", *start, "--index-url", index, "--target", target, requirement)
    return target
