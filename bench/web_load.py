"""Loads for the server."""

from __future__ import annotations

import itertools
import json
import random
import selectors
import socket
import time
from collections.abc import Sequence
from contextlib import closing
from http.client import HTTPConnection


def latencies(port: int, bodies: Sequence[str], connections: int, seconds: float) -> list[float]:
    """Posts `bodies` to /predict in turn, one at a time on each connection, and times each.

    It uses bare sockets, since an HTTP library would be slower than the server.
    """
    head = "POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    requests = itertools.cycle(
        [f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode() for body in bodies]
    )
    sent: dict[socket.socket, float] = {}
    received: dict[socket.socket, bytes] = {}
    times: list[float] = []

    def send(connection: socket.socket) -> None:
        sent[connection], received[connection] = time.perf_counter(), b""
        connection.sendall(next(requests))

    with selectors.DefaultSelector() as selector:
        for _ in range(connections):
            connection = socket.create_connection(("127.0.0.1", port))
            selector.register(connection, selectors.EVENT_READ, connection)
            send(connection)
        end = time.perf_counter() + seconds
        while time.perf_counter() < end:
            for key, _ in selector.select(1):
                connection = key.data
                received[connection] += connection.recv(1 << 16)
                if received[connection].endswith(b"}"):
                    assert received[connection].startswith(b"HTTP/1.1 200"), received[connection]
                    times.append(time.perf_counter() - sent[connection])
                    send(connection)
    for connection in sent:
        connection.close()
    return times


def mixed(
    port: int, cases: Sequence[tuple[str, list[float] | None]], count: int, seed: int
) -> None:
    """Posts bodies at random, and checks their predictions. `None` marks one to be refused."""
    rng = random.Random(seed)
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        for body, expected in rng.choices(cases, k=count):
            if rng.random() < 0.02:
                # Hangs up before the body ends, or before the reply.
                length = len(body) + rng.choice([0, 1])
                connection.request("POST", "/predict", body, {"Content-Length": str(length)})
                connection.close()
            connection.request("POST", "/predict", body)
            response = connection.getresponse()
            reply = json.load(response)
            assert response.status // 100 == (2 if expected else 4), reply
            assert reply.get("predictions") == expected
