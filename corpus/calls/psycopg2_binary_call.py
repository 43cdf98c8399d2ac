"""Runs a query over TLS, against just enough of a PostgreSQL server on this machine."""

import socket
import ssl
import struct
import subprocess
import tempfile
import threading

import psycopg2


def message(kind: bytes, body: bytes) -> bytes:
    return kind + struct.pack("!I", len(body) + 4) + body


def serve(listener: socket.socket, context: ssl.SSLContext) -> None:
    plain, _ = listener.accept()
    plain.recv(8)  # the request for TLS
    plain.sendall(b"S")
    with context.wrap_socket(plain, server_side=True) as client:
        client.recv(4096)  # the user and the database
        settings = [b"client_encoding\0UTF8\0", b"DateStyle\0ISO\0"]
        greeting = [message(b"R", bytes(4)), *(message(b"S", one) for one in settings)]
        client.sendall(b"".join([*greeting, message(b"Z", b"I")]))
        assert b"select 42" in client.recv(4096)
        column = b"\0\1answer\0" + struct.pack("!IHIhiH", 0, 0, 23, 4, -1, 0)
        rows = message(b"T", column) + message(b"D", b"\0\1\0\0\0\x0242")
        client.sendall(rows + message(b"C", b"SELECT 1\0") + message(b"Z", b"I"))
        client.recv(4096)


with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as listener:
    key, certificate = f"{folder}/key.pem", f"{folder}/certificate.pem"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost"]
    subprocess.run([*request, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    threading.Thread(target=serve, args=(listener, context), daemon=True).start()

    connection = psycopg2.connect(
        host="localhost", hostaddr="127.0.0.1", port=listener.getsockname()[1], user="demo",
        sslmode="verify-full", sslrootcert=certificate, gssencmode="disable",
    )  # fmt: skip
    connection.autocommit = True
    cursor = connection.cursor()
    cursor.execute("select 42")
    assert cursor.fetchall() == [(42,)]
    assert connection.info.ssl_in_use
    connection.close()
