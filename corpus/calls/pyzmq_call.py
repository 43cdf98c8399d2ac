"""Sends a message through libzmq's own threads, encrypted by libsodium."""

import zmq

context = zmq.Context()
server, client = context.socket(zmq.PULL), context.socket(zmq.PUSH)
public, server.curve_secretkey = zmq.curve_keypair()
server.curve_server = True
client.curve_publickey, client.curve_secretkey = zmq.curve_keypair()
client.curve_serverkey = public
client.connect(f"tcp://127.0.0.1:{server.bind_to_random_port('tcp://127.0.0.1')}")
client.send(b"hello")
assert server.poll(60_000)
assert server.recv() == b"hello"
context.destroy(linger=0)
