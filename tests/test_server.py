"""`vicini serve`, and the guards that `vicini explore` shares with it."""

import json
import os
import random
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from web_fixtures import EXAMPLES, WORKED, listening, vicini

SHOWING_ROWS = ["/explain", "/neighbours"]
HOMES = [EXAMPLES / "homes.csv", "-k", "5"]


def connect(url):
    return closing(HTTPConnection(urlsplit(url).netloc, timeout=60))


def send(connection, path, body=None, **headers):
    text = body if body is None or isinstance(body, bytes) else json.dumps(body)
    connection.request("GET" if body is None else "POST", path, text, headers)
    response = connection.getresponse()
    return response.status, json.load(response)


def call(url, path, body=None, **headers):
    with connect(url) as connection:
        return send(connection, path, body, **headers)


@pytest.fixture(scope="module")
def worked(tmp_path_factory):
    model = tmp_path_factory.mktemp("models") / "worked.vicini"
    vicini("fit", *WORKED, "-o", model)
    with listening("serve", model) as (_, url):
        yield url


def test_the_worked_example(worked):
    assert worked.startswith("http://127.0.0.1:")
    for row in ({"a": 2, "b": 2}, [2, 2], {"B": "2", "a": 2.0, "other": []}):
        assert call(worked, "/predict", {"rows": [row]}) == (200, {"predictions": [65 / 3]})
    assert call(worked, "/predict", {"rows": []}) == (200, {"predictions": []})
    assert call(worked, "/predict", {"rows": [[2, 2]] * 5000})[1]["predictions"] == [65 / 3] * 5000
    assert 'missing cells in "b"' in call(worked, "/predict", {"rows": [[2, None]]})[1]["notes"][0]
    explained = json.loads(vicini("explain", *WORKED, "--at", "2,2", "--json").stdout)
    assert call(worked, "/explain", {"rows": [[2, 2]] * 20})[1] == {
        "explanations": [explained] * 20
    }
    model = call(worked, "/model")[1]
    assert (model["k"], model["inputs"][0]) == (3, {"name": "a", "type": "number"})
    assert call(worked, "/health") == (200, {"status": "ok"})


def test_neighbours_obey_the_filters(tmp_path):
    table = tmp_path / "shops.csv"
    table.write_text("shop_id,x,town,y\nA1,1.5,p,10.5\nA2,2.5,q,20.5\nA3,4.5,p,30.5\n")
    flags = ["--target", "y", "-k", "1", "--scale", "none", "--ignore", "town", "--same", "town"]
    rows = [{"x": 4, "town": "p"}, [4, "q"], [4, "new"]]
    with listening("serve", table, *flags) as (_, url):
        reply = call(url, "/neighbours", {"rows": rows, "n": 2})[1]
        assert reply["rows"] == [[2, 0], [1], []]
        assert reply["distances"] == [[0.5, 2.5], [1.5], []]
        assert reply["columns"]["shop_id"] == [["A3", "A1"], ["A2"], []]
        assert "no training row passes" in reply["notes"][0]
        assert call(url, "/predict", {"rows": rows})[1]["predictions"] == [30.5, 20.5, None]
        for request, status in [({"rows": [{"x": 4}]}, 422), ({"rows": rows, "n": 10**9}, 413)]:
            assert call(url, "/neighbours", request)[0] == status


def test_intervals_and_probabilities_are_the_commands():
    row = {"sold": "2024-03-01", "district": "Harbour", "rooms": 4, "area": 120, "built": 1990}
    row |= {"garden": True, "station_km": 1.5, "price": 400000}

    def predicted(target, *flags):
        at = ",".join(f"{name}={cell}" for name, cell in row.items() if name != target)
        output = vicini("predict", *HOMES, "--target", target, "--at", at, *flags).stdout
        return output.splitlines()[1].split(",")[7:]

    with listening("serve", *HOMES, "--target", "price") as (_, url):
        reply = call(url, "/predict", {"rows": [row], "interval": 0.8})[1]
    served = reply["predictions"] + reply["lower"] + reply["upper"]
    assert served == [float(cell) for cell in predicted("price", "--interval", "0.8")]
    with listening("serve", *HOMES, "--target", "district") as (_, url):
        reply = call(url, "/predict", {"rows": [row], "probabilities": True})[1]
    winner, *shares = predicted("district", "--probabilities")
    assert (reply["predictions"], reply["probabilities"]) == ([winner], [list(map(float, shares))])


REFUSED = {
    "not JSON": ("/predict", b"{rows", 400, "not JSON"),
    "deep": ("/predict", b'{"rows":' + b"[" * 100_000, 400, "recursion"),
    "no rows": ("/predict", {}, 422, "rows"),
    "a file": ("/predict", {"rows": [], "file": "worked.csv"}, 422, "unknown field"),
    "no value": ("/predict", {"rows": [[2, 2], {"a": 2}]}, 422, 'row 1: "b" has no value'),
    "short": ("/predict", {"rows": [[2]]}, 422, "needs a, b"),
    "text": ("/predict", {"rows": [[2, 2], [2, "two"]]}, 422, 'row 1: "b" must be a number'),
    "nested": ("/explain", {"rows": [[2, [2]]]}, 422, "single value"),
    "huge": ("/explain", {"rows": [[2, 1e300]]}, 422, "below 1e100"),
    "coverage": ("/predict", {"rows": [[2, 2]], "interval": 90}, 422, "between 0 and 1"),
    "no classes": ("/predict", {"rows": [], "probabilities": True}, 422, "classification"),
    "many": ("/predict", {"rows": [[2, 2]] * 100_001}, 413, "limit of 100000"),
    "many to explain": ("/explain", {"rows": [[2, 2]] * 1001}, 413, "limit of 1000"),
    "many, unparsed": ("/predict", {"rows": [0] * 100_001, "other": 1}, 413, "limit of 100000"),
    "many lists": ("/predict", {"rows": [[[]] * 500_000]}, 413, "lists and objects"),
    "brackets in text": ("/predict", {"rows": [[2, '"[' * 500_001]]}, 422, "must be a number"),
    "long": ("/predict", b" " * (17 << 20), 413, "16 MiB"),
    "method": ("/predict", None, 405, "GET"),
    "path": ("/other", None, 404, "/other"),
}


@pytest.mark.parametrize(("path", "body", "status", "cause"), REFUSED.values(), ids=REFUSED)
def test_a_bad_request_is_told_why(worked, path, body, status, cause):
    found, reply = call(worked, path, body)
    assert found == status
    assert cause in reply["error"]


def test_answers_stay_right_among_bad_requests(worked):
    grid = [[a / 2, b / 2] for a in range(20) for b in range(20)]
    expected = call(worked, "/predict", {"rows": grid})[1]["predictions"]
    assert len(set(expected)) > 5
    bad = [case for case in REFUSED.values() if len(str(case[1])) < 10_000]

    def client(seed):
        rng = random.Random(seed)
        with connect(worked) as connection:
            for _ in range(60):
                # The sizes are answered in place, on a thread, and in turns.
                chosen = rng.choices(range(len(grid)), k=rng.choice([1, 1, 50, 2000]))
                reply = send(connection, "/predict", {"rows": [grid[at] for at in chosen]})
                assert (reply[0], reply[1]["predictions"]) == (200, [expected[at] for at in chosen])
                path, body, status, cause = rng.choice(bad)
                found, reply = send(connection, path, body)
                assert (found, cause in reply["error"]) == (status, True)
                with connect(worked) as quitter:
                    quitter.request("POST", "/predict", '{"rows"', {"Content-Length": "99"})

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(client, range(8)))


def test_a_long_body_is_refused_before_it_is_sent(worked):
    with connect(worked) as connection:
        connection.request("POST", "/predict", headers={"Content-Length": str(1 << 40)})
        assert connection.getresponse().status == 413


def test_a_large_file_is_refused_by_the_page(playground_url):
    with connect(playground_url) as connection:
        headers = {"Content-Length": str((256 << 20) + 1)}
        connection.request("POST", "/api/data/file?name=a.csv", headers=headers)
        response = connection.getresponse()
        assert (response.status, "256 MiB" in json.load(response)["error"]) == (413, True)


def test_a_reply_that_would_be_too_large_is_refused(tmp_path):
    """Every row is a class of its own, and half of them tie for the first place."""
    table = tmp_path / "classes.csv"
    table.write_text("x,y\n" + "".join(f"{row % 2},c{row}\n" for row in range(2000)))
    with listening("serve", table, "--target=y", "--task=classify", "-k1") as (_, url):
        status, reply = call(url, "/predict", {"rows": [[0]] * 5001, "probabilities": True})
        assert (status, "limit of 10000000" in reply["error"]) == (413, True)
        status, reply = call(url, "/explain", {"rows": [[0]] * 201})
        assert (status, "limit of 200000" in reply["error"]) == (413, True)


def test_foreign_hosts_and_origins_are_refused(worked, playground_url):
    for url, path in [(worked, "/model"), (playground_url, "/api/data")]:
        assert call(url, path, Origin=url)[0] == 200
        for host in ("localhost", "LOCALHOST:1", "[::1]:80"):
            assert call(url, path, Host=host)[0] == 200
        for host in ("other.example", "localhost.example", "other.example@localhost", ""):
            assert call(url, path, Host=host)[0] == 403
        for origin in ("http://other.example", "null", "http://127.0.0.1:1"):
            assert call(url, path, Origin=origin)[0] == 403


def test_off_loopback_rows_need_a_token():
    ask, model = {"rows": [[2, 2]]}, ["serve", *WORKED, "--host", "0.0.0.0"]
    with listening(*model) as (_, url):
        assert call(url, "/predict", ask, Host="box:1", Origin="https://box:1")[0] == 200
        assert call(url, "/predict", ask, Host="box:1", Origin="http://other.example")[0] == 403
        for path in SHOWING_ROWS:
            status, reply = call(url, path, ask, Authorization="Bearer ")
            assert (status, "--token" in reply["error"]) == (403, True)
    # A token holds on loopback too, which a proxy may stand before.
    for server in (
        listening(*model, "--token", "s3cret"),
        listening("serve", *WORKED, env=os.environ | {"VICINI_TOKEN": "s3cret"}),
    ):
        with server as (_, url):
            assert call(url, "/predict", ask)[0] == 200
            for path in SHOWING_ROWS:
                assert call(url, path, ask)[0] == 401
                for token, status in [("s3cret", 200), ("s3cres", 401), ("s3cre", 401)]:
                    assert call(url, path, ask, Authorization=f"Bearer {token}")[0] == status
    assert vicini(*model, "--token", "", check=False).returncode == 2


def test_off_loopback_the_pages_address_holds_a_token():
    with listening("explore", *WORKED, "--no-open", "--host", "0.0.0.0") as (_, url):
        token = urlsplit(url).query.removeprefix("token=")
        assert call(url, "/api/data", Authorization=f"Bearer {token}")[0] == 200
        assert call(url, "/api/data")[0] == 401
        for path in ("file", "target", "row", "question"):
            assert call(url, f"/api/data/{path}", {})[0] == 401


STALLS = [
    b"",
    b"GET /health HTTP/1.1\r\nHo",
    b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n",
    b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{",
]


def stall(url, sent):
    client = socket.create_connection(("127.0.0.1", urlsplit(url).port), timeout=60)
    client.sendall(sent)
    return client


def test_stalled_connections_are_closed():
    with listening("serve", *WORKED, "--timeout", "1") as (_, url), ExitStack() as stack:
        clients = [stack.enter_context(stall(url, sent)) for sent in STALLS]
        statuses = [client.makefile("rb").read()[9:12] for client in clients]
    assert statuses == [b"", b"", b"200", b"408"]


@pytest.mark.skipif(sys.platform == "win32", reason="it limits descriptors as Unix does")
def test_stalled_connections_shut_no_one_out():
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (80, 80))

    server = listening("serve", *WORKED, "--timeout", "3600", preexec_fn=limit)
    with server as (_, url), ExitStack() as stack:
        for sent in STALLS * 22:
            stack.enter_context(stall(url, sent))
        assert call(url, "/predict", {"rows": [[2, 2]]}) == (200, {"predictions": [65 / 3]})


def test_a_replaced_model_is_served_with_no_failed_request(tmp_path):
    model, answers = tmp_path / "worked.vicini", {}
    vicini("fit", *WORKED, "-o", model)
    first = model.read_bytes()

    def ask_until(is_done):
        deadline = time.monotonic() + 60
        while not is_done(file := call(url, "/model")[1]["file"]):
            assert time.monotonic() < deadline
            with connect(url) as connection:
                connection.request("POST", "/predict", '{"rows": [[2, 2]]}')
                reply = connection.getresponse()
                predictions = json.load(reply)["predictions"]
                assert answers.setdefault(reply.headers["Vicini-Model"], predictions) == predictions
        return file["checksum"]

    with listening("serve", model, stderr=subprocess.PIPE) as (process, url):
        old = ask_until(lambda _: answers)
        vicini("remove", model, "--rows", "1")
        new = ask_until(lambda file: file["checksum"] != old)
        for damage, cause in [
            (lambda: model.write_bytes(first[:-9]), "cut short"),
            (model.unlink, "os error 2"),
        ]:
            damage()
            assert ask_until(lambda file, cause=cause: cause in (file["error"] or "")) == new
        model.write_bytes(first)
        assert ask_until(lambda file: file["error"] is None) == old
        process.kill()
        log = process.stderr.read()
    assert answers == {old: [65 / 3], new: [125 / 3]}
    assert f"serving model {new}, of 5 rows" in log
    assert f"still serving model {new}" in log


def test_the_pages_routes_refuse_bad_requests(playground_url):
    scene = {"view": "curve", "points": [[1, 2]], "k": 1, "weights": "uniform", "aggregate": "mean"}
    faults = [{"points": []}, {"points": [[1]]}, {"points": [[1, 2]] * 2001}, {"k": 0}, {"k": 51}]
    statuses = [call(playground_url, "/api/playground/picture", scene | each)[0] for each in faults]
    assert statuses == [422, 422, 413, 422, 413]
    assert call(playground_url, "/page/../Cargo.toml")[0] == 404
    assert call(playground_url, "/api/data/target", {"target": "y"})[0] == 422


@pytest.mark.skipif(sys.platform == "win32", reason="it sends Unix signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_stopping_finishes_the_request_in_progress(stop):
    body = b'{"rows": [[2, 2]]}'
    with listening("serve", *WORKED) as (process, url), connect(url) as slow:
        headers = {"Content-Length": str(len(body)), "Expect": "100-continue"}
        slow.request("POST", "/predict", headers=headers)
        assert slow.sock.recv(100).startswith(b"HTTP/1.1 100")
        assert call(url, "/health")[0] == 200
        process.send_signal(stop)
        slow.send(body)
        assert json.load(slow.getresponse()) == {"predictions": [65 / 3]}
        assert process.wait(60) == 0


def test_a_port_in_use_is_named(worked):
    second = vicini("serve", *WORKED, "--port", str(urlsplit(worked).port), check=False)
    assert (second.returncode, "choose another --port" in second.stderr) == (1, True)
