"""What each of Spillway's features costs, by the method of cost.py, beside no rules at all."""

import argparse
import os
import signal
import socket
import sys
import time
import urllib.request
from dataclasses import dataclass
from pathlib import Path
from typing import ContextManager

import load
import processes
from load import Stage
from processes import Server
from rounds import typical

AMPLE = "rate: 60000000/min"


def limit(keys: str) -> str:
    return f"routes: [{{name: all, limits: [{{{keys}}}]}}]"


def routes(count: int, match: str) -> str:
    """The last is the one that matches."""
    names = [*(f"other{number}" for number in range(count - 1)), "items"]
    return "routes:\n" + "".join(
        f"  - {{name: {name}, match: {{{match % name}}}, limits: [{{{AMPLE}}}]}}\n"
        for name in names
    )


@dataclass
class Feature:
    rules: str = ""
    upstream: str = ""
    path: str = "/api/items"
    lua: str = ""
    workers: int = 1


CHUNKED_UPLOAD = r"""local chunk = "400\r\n" .. string.rep("x", 1024) .. "\r\n"
    local head = wrk.format("POST"):sub(1, -3) .. "Transfer-Encoding: chunked\r\n\r\n"
    local whole = head .. string.rep(chunk, 16) .. "0\r\n\r\n"
    function request() return whole end"""
KEYED = 'per: "header:X-Api-Key"'
FEATURES = {
    "sliding-window": Feature(limit(AMPLE)),
    "fixed-window": Feature(limit(f"{AMPLE}, algorithm: fixed_window")),
    "token-bucket": Feature(limit(f"{AMPLE}, algorithm: token_bucket")),
    "leaky-bucket-pacing": Feature(limit("rate: 40000/s, algorithm: leaky_bucket")),
    "warm-up": Feature(limit(f"{AMPLE}, warm_up: 10s")),
    "named-limit": Feature(limit(f"{AMPLE}, name: plan")),
    "sliding-100k-keys": Feature(limit(f"{AMPLE}, {KEYED}"), lua=load.ROTATE_KEYS),
    "bulkhead": Feature(limit(f"concurrency: 100, {KEYED}")),
    "queuing": Feature(upstream="concurrency: 32"),
    "breaker-and-retry": Feature(
        "routes: [{name: all, retry: {attempts: 2}}]", "breaker: {error_ratio: 0.5}"
    ),
    "1000-routes": Feature(routes(1000, "prefix: /api/%s")),
    "10-regexes": Feature(routes(10, "regex: '^/(api|v[0-9]+)/%s$'")),
    "1000-regexes": Feature(routes(1000, "regex: '^/(api|v[0-9]+)/%s$'")),
    "1000-header-routes": Feature(
        routes(1000, "headers: {X-App: %s}"), lua='wrk.headers["X-App"] = "items"'
    ),
    "chunked-response": Feature(path="/chunked"),
    "upload-16k": Feature(lua='wrk.method = "POST"; wrk.body = string.rep("x", 16384)'),
    "chunked-upload-16k": Feature(lua='wrk.headers["Host"] = "app"\n' + CHUNKED_UPLOAD),
    "access-log": Feature("log: {access: true}"),
    "cluster-limit": Feature(
        'cluster: {redis: "redis://127.0.0.1:@REDIS@", name: bench}\n'
        + limit(f"{AMPLE}, scope: cluster")
    ),
    "two-workers": Feature(limit(f"{AMPLE}, algorithm: token_bucket"), workers=2),
}


def start(feature: Feature, upstream: int, redis: int = 0) -> ContextManager[Server]:
    rules = (
        f"workers: {feature.workers}\n"
        f'upstreams: {{app: {{url: "http://127.0.0.1:{upstream}", {feature.upstream}}}}}\n'
        + feature.rules.replace("@REDIS@", str(redis))
    )
    return processes.spillway(processes.free_port(), rules, "0")


def micros_per_request(feature: Feature, stage: Stage, redis: int, seconds: int) -> float:
    with start(feature, stage.port, redis) as proxy:
        url = f"http://127.0.0.1:{proxy.port}{feature.path}"
        before = proxy.cpu_nanoseconds()
        requests = load.wrk(url, seconds, stage.folder, feature.lua)
        return (proxy.cpu_nanoseconds() - before) / requests / 1000


def print_feature_cost(name: str, stage: Stage, redis: int, rounds: int, seconds: int) -> None:
    samples: dict[str, list[float]] = {"plain": [], name: []}
    for _ in range(rounds):
        samples["plain"].append(micros_per_request(Feature(), stage, redis, seconds))
        samples[name].append(micros_per_request(FEATURES[name], stage, redis, seconds))
    plain, micros = typical(samples).values()
    print(f"{name:24}{micros:8.2f} µs  {micros / plain:.2f}× no rules", flush=True)


def print_operations(stage: Stage) -> None:
    began = time.monotonic()
    with start(FEATURES["1000-routes"], stage.port) as proxy:
        print(f"{'start, 1000 routes':24}{(time.monotonic() - began) * 1000:8.1f} ms")
        time.sleep(0.1)
        began = time.monotonic()
        urllib.request.urlopen(f"http://127.0.0.1:{proxy.admin_port}/metrics").read()
        print(f"{'scrape, 1000 routes':24}{(time.monotonic() - began) * 1000:8.1f} ms")
        before = proxy.cpu_nanoseconds()
        os.kill(proxy.pid, signal.SIGHUP)
        time.sleep(1)
        print(f"{'reload, 1000 routes':24}{(proxy.cpu_nanoseconds() - before) / 1e6:8.1f} ms")


def print_tunnel_cost(folder: Path, round_trips: int = 20_000) -> None:
    """The proxy does not parse WebSocket frames, so any small messages stand for them."""
    os.sched_setaffinity(0, [1])
    upgrade = b"Connection: upgrade\r\nUpgrade: websocket\r\n\r\n"
    for name in "floor", "spillway":
        with socket.create_server(("127.0.0.1", 0)) as listener:
            port, upstream = processes.free_port(), listener.getsockname()[1]
            floor = [processes.compile_tool("floor", folder), str(port), str(upstream)]
            relay = processes.serving(floor, port, "0")
            with relay if name == "floor" else start(Feature(), upstream) as proxy:
                if name == "floor":
                    listener.accept()  # what it opened for the check that it had started
                client = socket.create_connection(("127.0.0.1", proxy.port))
                client.sendall(b"GET / HTTP/1.1\r\nHost: app\r\n" + upgrade)
                service = listener.accept()[0]
                service.recv(4096)
                service.sendall(b"HTTP/1.1 101 Switching Protocols\r\n" + upgrade)
                client.recv(4096)
                before = proxy.cpu_nanoseconds()
                for _ in range(round_trips):
                    client.sendall(b"x" * 100)
                    service.sendall(service.recv(4096))
                    client.recv(4096)
                micros = (proxy.cpu_nanoseconds() - before) / round_trips / 1000
        print(f"{'websocket, ' + name:24}{micros:8.2f} µs")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default=",".join([*FEATURES, "operations", "websocket"]))
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--seconds", type=int, default=1)
    args = parser.parse_args()
    chosen, redis = args.only.split(","), processes.free_port()
    if unknown := set(chosen) - {*FEATURES, "operations", "websocket"}:
        sys.exit(f"unknown features: {unknown}")
    redis_command = ["redis-server", "--bind", "127.0.0.1", "--port", str(redis), "--save", ""]
    with load.stage() as stage, processes.serving(redis_command, redis, "1"):
        for name in chosen:
            if name in FEATURES:
                print_feature_cost(name, stage, redis, args.rounds, args.seconds)
        if "operations" in chosen:
            print_operations(stage)
        if "websocket" in chosen:
            print_tunnel_cost(stage.folder)


if __name__ == "__main__":
    main()
