"""HTTP/2's own bounds, draining and connection pool, and its real clients and servers."""

import functools
import json
import os
import queue
import re
import signal
import subprocess
import threading
import time

import pytest

from frames import (
    CALM,
    CANCEL,
    CONTINUATION,
    DATA,
    END_HEADERS,
    END_STREAM,
    GOAWAY,
    HEADERS,
    NO_ERROR,
    PING,
    PRIORITY,
    PROTOCOL,
    REFUSED,
    RESET,
    SETTINGS,
    WINDOW,
    FrameClient,
    block,
    frame,
    headers,
    pseudo,
    word,
)
from harness import PROGRAMS, eventually, free_port
from streams import Http2Service, answer, http2_client
from wire import CHUNKED, PATIENCE, chunk, request, response

ODD = range(1, 20_000, 2)
FLOODS = {
    "instant resets": b"".join(headers(stream=n) + frame(RESET, 0, n, word(CANCEL)) for n in ODD),
    "provoked resets": b"".join(headers(pseudo() + [("X", "")], n) for n in ODD),
    "unknown frames": frame(0xF0) * 10_000,
    "pings": frame(PING, payload=b"12345678") * 10_000,
    "settings": frame(SETTINGS) * 10_000,
    "priorities": frame(PRIORITY, 0, 1, word(0) + b"\0") * 10_000,
    "window updates": frame(WINDOW, payload=word(1)) * 10_000,
    "empty data": headers(pseudo(method="POST"), end=False) + frame(DATA, 0, 1) * 10_000,
    "continuations": frame(HEADERS, 0, 1) + frame(CONTINUATION, 0, 1) * 10_000,
    "field bomb": frame(
        HEADERS, 5, 1, block(pseudo()) + b"\x40\1a\x7f\xa1\x1e" + b"x" * 4000 + b"\xbe" * 10_000
    ),
}


@pytest.fixture
def serve2(serve):
    return functools.partial(serve, kind=Http2Service)


def test_a_flood_loses_its_own_connection_and_nothing_else(front, service):
    proxy = front(service, "workers: 1")
    bystander = http2_client(proxy)
    for name, raw in FLOODS.items():
        client = FrameClient(proxy).send(raw)
        assert client.until(GOAWAY).payload[4:8] == word(
            PROTOCOL if name == "provoked resets" else CALM
        ), name
        assert client.is_closed()
        assert bystander.stream().send_head("GET /fine").receive().status == 200
    assert service.targets.count("/") < 10


def test_a_client_may_give_up_on_any_number_of_requests(front, service):
    proxy = front(service, "limits: [{concurrency: 1, max_wait: 60s}]")
    proxy.connect().send(request("/hold"))
    proxy.await_metric("in_flight", 1)
    client = FrameClient(proxy)
    for batch in (ODD[i : i + 200] for i in range(0, 2000, 200)):
        client.send(b"".join(headers(stream=n) for n in batch) + frame(PING, payload=b"12345678"))
        client.until(PING)
        time.sleep(0.02)
        client.send(b"".join(frame(RESET, 0, n, word(CANCEL)) for n in batch))
    proxy.await_metric("requests_total", 2000, outcome="client_left")
    service.handle.release()
    assert client.send(headers(stream=5001)).status() == 200


def test_window_updates_for_small_reads_are_no_flood(front, serve):
    size = 16 << 20
    client = FrameClient(front(serve(lambda peer, head: peer.send(response(body=b"x" * size)))))
    client.send(headers())
    while size > 0:
        got = len(client.until(DATA).payload)
        size -= got
        client.send(
            b"".join(
                frame(WINDOW, 0, stream, word(min(1024, got - at)))
                for at in range(0, got, 1024)
                for stream in (0, 1)
            )
        )
    assert client.send(frame(PING, payload=b"12345678")).until(PING, GOAWAY).kind == PING


def test_trailers_beside_a_length_reach_an_http_1_1_client_that_wants_them(front, serve2):
    proxy = front(
        serve2(
            lambda stream, head: stream.send_head(200, [("content-length", 2)])
            .write(b"ok")
            .end([("sum", "1")])
        )
    )
    assert proxy.ask(fields={"TE": "trailers"}).trailers == [("sum", "1")]
    assert proxy.ask()["content-length"] == "2"


def test_resets_do_not_lift_the_bound_on_work_under_way(front, service):
    proxy = front(service, "bounds: {streams: 2}", "concurrency: 100")
    client = FrameClient(proxy)
    for count, stream in enumerate(ODD[:8], 1):
        client.send(headers(pseudo("/hold"), stream))
        proxy.await_metric("in_flight", count)
        client.send(frame(RESET, 0, stream, word(CANCEL)))
    assert client.send(headers(stream=101)).error() == (RESET, REFUSED)


def test_a_large_head_gets_431_and_the_connection_goes_on(front, service):
    client = http2_client(front(service))
    for size, status in (30_000, 200), (35_000, 431), (1, 200):
        assert (
            client.stream().send_head("GET /", [("x", "a" * size)] * 2).receive().status == status
        )


def test_an_unfinished_head_and_an_idle_connection_time_out(front, service):
    proxy = front(service, "bounds: {header_timeout: 500ms, idle_timeout: 2s}")
    idle, stuck = FrameClient(proxy), FrameClient(proxy)
    stuck.send(headers(pseudo("/hold")) + frame(HEADERS, END_STREAM, 3, block(pseudo())))
    assert stuck.error() == (GOAWAY, NO_ERROR)
    assert idle.send(frame(HEADERS, END_STREAM | END_HEADERS, 1, block(pseudo()))).status() == 200
    assert idle.error() == (GOAWAY, NO_ERROR)
    assert idle.is_closed()


def test_draining_says_goaway_twice_and_finishes_accepted_streams(front, service):
    proxy = front(service)
    client = FrameClient(proxy).send(headers(pseudo("/hold")))
    proxy.await_metric("in_flight", 1)
    proxy.process.send_signal(signal.SIGINT)
    assert [client.until(GOAWAY).payload for _ in range(2)] == [
        word(2**31 - 1) + word(NO_ERROR),
        word(1) + word(NO_ERROR),
    ]
    service.handle.release()
    assert client.status() == 200
    assert client.is_closed()
    assert proxy.process.wait(PATIENCE) == 0


def test_requests_share_a_connection_until_the_service_allows_no_more(front, serve2):
    gathered = threading.Barrier(9, timeout=PATIENCE)
    service = serve2(lambda stream, head: (gathered.wait(), answer(stream, head)), most_streams=3)
    proxy = front(service, "workers: 1", "concurrency: 100")
    clients = [proxy.connect().send(request("/", "POST", body=b"x")) for _ in range(9)]
    assert [client.receive().status for client in clients] == [200] * 9
    assert (service.connections, len(service.requests)) == (3, 9)


def test_a_post_that_a_goaway_refused_goes_to_a_new_connection(front, serve2):
    def handle(stream, head):
        if len(service.requests) != 2:
            return answer(stream, head)
        with stream.connection.acting() as state:
            state.close_connection(last_stream_id=1)

    service = serve2(handle)
    client = front(service).connect()
    assert [client.ask("/", "POST", body=b"pay").status for _ in range(3)] == [200] * 3
    assert (service.connections, service.requests[2].body) == (2, b"pay")


def test_a_post_lost_with_its_connection_is_not_sent_again(front, serve2):
    service = serve2(
        lambda stream, head: stream.connection.close()
        if head.method == "POST"
        else answer(stream, head)
    )
    client = front(service).connect()
    assert [client.ask("/", method).status for method in ("GET", "POST", "GET")] == [200, 502, 200]
    assert len(service.requests) == 3


def test_a_response_counts_though_the_write_before_its_read_fails(front, serve2):
    streams = queue.Queue()
    proxy = front(serve2(lambda stream, head: streams.put((stream, stream.read()))))
    client = proxy.connect().send(request("/", "POST", CHUNKED) + chunk(b"first"))
    stream, _ = streams.get(timeout=PATIENCE)
    time.sleep(0.1)  # until the proxy has no more reason to read from the service
    proxy.process.send_signal(signal.SIGSTOP)
    os.waitpid(proxy.process.pid, os.WUNTRACED)
    client.send(chunk(b"more"))
    stream.send_head(204)
    stream.connection.reset()
    eventually(lambda: stream.connection.socket.fileno() == -1)
    proxy.process.send_signal(signal.SIGCONT)
    assert client.receive().status == 204


def test_a_service_that_does_not_speak_http_2_is_named(front, serve):
    proxy = front(serve().url.replace("http:", "h2c:"), upstream="connect_timeout: 1s")
    assert proxy.ask().status in (502, 504)
    eventually(lambda: "HTTP/2" in proxy.log)


def test_curl_nghttp_and_h2load(front, node_service, tmp_path):
    proxy = front(node_service, upstream="queue: {max_wait: 20s}")
    (upload := tmp_path / "upload").write_bytes(bytes(range(256)) * 8000)
    for command in (
        ["curl", "-sSf", "--http2-prior-knowledge", "--data-binary", f"@{upload}"],
        ["nghttp", "-d", upload],
    ):
        assert subprocess.check_output([*command, proxy.url + "/echo"]) == upload.read_bytes()
    report = subprocess.check_output(["h2load", "-n5000", "-c4", "-m20", proxy.url], text=True)
    assert re.search(r"5000 succeeded.*\n.*5000 2xx", report), report


def test_nodes_http2_on_both_sides_while_its_server_restarts(front, program):
    port = free_port()
    program(port, "node", PROGRAMS / "node_http2.js", "serve", port)
    proxy = front(f"h2c://127.0.0.1:{port}", upstream="queue: {max_wait: 20s}")
    tally = subprocess.check_output(["node", PROGRAMS / "node_http2.js", "ask", str(proxy.port)])
    assert json.loads(tally) == {"200 echoed": 1000}
