"""S3 on ordinary machines: old curls, faults on the way, regions and the AWS tool's credentials."""

import http.client
import http.server
import os
import socket
import struct
import threading
from urllib.parse import urlsplit

import pytest

from archives import make_wheel
from rigs import conda_prefix


@pytest.fixture
def index(felloe, minio, tmp_path):
    wheel = make_wheel(tmp_path, {"demo.py": ""}, version="1.0+cu1")

    def add(env=(), **options):
        done = felloe("index", minio.url, wheel, env={**minio.env, **dict(env)}, **options)
        if done.returncode == 0:
            assert wheel.name in minio.curl("/felloe/demo/index.html")
        return done

    return add


class Gateway(http.server.BaseHTTPRequestHandler):
    """Passes requests on to MinIO, but lets `server.faults` answer the first uploads."""

    protocol_version = "HTTP/1.1"

    def answer(self, status, body=b"", headers=()):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def handle_any(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.server.faults and self.command == self.server.method:
            self.server.faults.pop(0)(self)
            return
        behind = http.client.HTTPConnection(self.server.behind)
        headers = {name: value for name, value in self.headers.items() if name != "Expect"}
        behind.request(self.command, self.path, body, headers)
        response = behind.getresponse()
        self.answer(response.status, response.read())

    do_GET = do_HEAD = do_PUT = do_DELETE = handle_any

    def log_message(self, *arguments):
        pass


@pytest.fixture
def gateway(minio):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Gateway) as server:
        server.behind = urlsplit(minio.env["AWS_ENDPOINT_URL"]).netloc
        server.faults, server.method = [], "PUT"
        server.env = {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.server_port}"}
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


def conflict(request):
    request.answer(409, b"<Error><Code>ConditionalRequestConflict</Code></Error>")


def reset(request):
    request.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    request.close_connection = True


def busy(request):
    request.answer(503, b"<Error><Code>SlowDown</Code></Error>")


def stall(request):
    request.rfile.read(1)  # it returns once curl has given up
    request.close_connection = True


@pytest.mark.parametrize("version", ["7.76.1", "7.81.0"])
def test_the_curls_of_rhel_9_and_ubuntu_22_04(index, tmp_path, version):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/curl").symlink_to(conda_prefix(f"curl={version}") / "bin/curl")
    index({"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"})


def test_a_curlrc_has_no_effect(index, tmp_path):
    (tmp_path / ".curlrc").write_text("fail\ninclude\nproxy = 127.0.0.1:1\n")
    index({"HOME": tmp_path, "CURL_HOME": tmp_path})


@pytest.mark.parametrize(
    "faults", [[conflict, conflict], [reset, busy], pytest.param([stall], marks=pytest.mark.full)]
)
def test_an_upload_is_tried_again(index, gateway, faults):
    gateway.faults = list(faults)
    index(gateway.env)
    assert not gateway.faults


def test_a_wrong_region_is_named(index, gateway):
    def moved(request):
        request.answer(301, headers={"x-amz-bucket-region": "eu-north-1"})

    gateway.faults, gateway.method = [moved], "HEAD"
    said = index(gateway.env, code=1).stderr
    assert "is in the region eu-north-1, not in us-east-1" in said
    assert "hint: set AWS_REGION=eu-north-1" in said


@pytest.mark.full
def test_a_profile_is_read_by_the_aws_tool(index, minio, tmp_path):
    secret = minio.env["AWS_SECRET_ACCESS_KEY"]
    (tmp_path / "config").write_text(
        "[profile release]\nregion = us-east-1\n"
        f"aws_access_key_id = tester\naws_secret_access_key = {secret}\n"
    )
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/aws").symlink_to(conda_prefix("awscli>=2.9") / "bin/aws")
    env = dict.fromkeys(["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION"])
    env |= {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}", "AWS_CONFIG_FILE": tmp_path / "config"}
    assert "could not be found" in index({**env, "AWS_PROFILE": "other"}, code=2).stderr
    done = index({**env, "AWS_PROFILE": "release"})
    assert secret not in done.stdout + done.stderr
