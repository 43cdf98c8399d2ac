"""An RFC 3161 timestamp server on loopback, which OpenSSL answers for."""

import contextlib
import hashlib
import http.server
import threading

from rigs import run
from rigs.windows import certificate


@contextlib.contextmanager
def timestamp_server(folder):
    """Its address. Its certificate is `clock.pem` in the folder."""
    certificate(folder, "clock", "critical,timeStamping")
    (folder / "tsa.cnf").write_text(
        f"[tsa]\ndefault_tsa = own\n[own]\nserial = {folder}/serial\nsigner_digest = sha256\n"
        f"signer_cert = {folder}/clock.pem\nsigner_key = {folder}/clock.key\n"
        "default_policy = 1.2.3\ndigests = sha256\n"
    )

    class Clock(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            query = self.rfile.read(int(self.headers["Content-Length"]))
            path = folder / hashlib.sha256(query).hexdigest()
            path.write_bytes(query)
            reply = ["-config", folder / "tsa.cnf", "-queryfile", path, "-out", f"{path}.r"]
            run("openssl", "ts", "-reply", *reply)
            answer = path.with_suffix(".r").read_bytes()
            self.send_response(200)
            self.send_header("Content-Type", "application/timestamp-reply")
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)

    with http.server.HTTPServer(("127.0.0.1", 0), Clock) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
