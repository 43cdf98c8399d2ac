"""Crates for the tests of Rust: a registry on loopback, and those that Debian packages."""

import contextlib
import hashlib
import http.server
import io
import json
import tarfile
import threading

from rigs import kept_folder
from rigs.debian import Archive


def manifest(name, more=""):
    head = f'[package]\nname = "{name}"\nversion = "1.0.0"\nedition = "2021"\n'
    return f'{head}license = "MIT/Apache-2.0"\n{more}\n'


def pack(name, files):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        for path, text in files.items():
            member = tarfile.TarInfo(f"{name}-1.0.0/{path}")
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return data.getvalue()


@contextlib.contextmanager
def registry(crates, token):
    """Serves `crates`, a table of names and files, to those with the token. Yields its index."""
    pages = {}

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            page = pages.get(self.path) if self.headers["Authorization"] == token else None
            missing = 404 if self.headers["Authorization"] == token else 401
            self.send_response(200 if page else missing)
            self.send_header("Content-Length", str(len(page or b"")))
            self.end_headers()
            self.wfile.write(page or b"")

        def log_message(self, *arguments):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        settings = {"dl": address + "/files/{crate}", "auth-required": True}
        pages["/config.json"] = json.dumps(settings).encode()
        for name, files in crates.items():
            data = pages[f"/files/{name}"] = pack(name, files)
            entry = {"name": name, "vers": "1.0.0", "deps": [], "features": {}, "yanked": False}
            entry["cksum"] = hashlib.sha256(data).hexdigest()
            pages[f"/{name[:2]}/{name[2:4]}/{name}"] = json.dumps(entry).encode()
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"sparse+{address}/"
        finally:
            server.shutdown()


def debian_crates(package):
    """A folder of the crates that a Debian package holds and depends on. Nothing is installed."""

    def unpack(folder):
        with Archive("bookworm") as archive:
            names = archive.with_dependencies(package)
            archive.unpack([name for name in names if name.startswith("librust-")], folder)

    return kept_folder(package, unpack) / "usr/share/cargo/registry"
