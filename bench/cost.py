"""CPU per request, memory and latency of each proxy, side by side. It needs two idle cores.

The proxy has core 0 to itself; the load and the service share core 1, so requests per second would
measure them, not the proxy. The figure is the proxy's own CPU time, user and kernel, per request.
Every proxy tracks a rate limit per API key and adds X-Forwarded-For. `floor` parses nothing: its
cost is the kernel's, which no proxy can avoid. Each round runs every proxy once; see rounds.py.
"""

import argparse
import contextlib
import functools
import json
import re
import socket
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import ContextManager

import load
import processes
from load import Stage
from processes import Server
from rounds import typical

IDLE_CONNECTIONS = 5000
Figures = dict[str, float]  # by unit


def cpu_per_request(proxy: Server, case: "Case", stage: Stage, seconds: int) -> Figures:
    url = f"http{'s' * case.tls}://127.0.0.1:{proxy.port}{case.path}"

    def run(duration: int) -> int:
        if case.http2:
            return load.h2load(url, duration, stage.folder / "message.grpc" if case.grpc else None)
        return load.wrk(url, duration, stage.folder, case.lua, case.refusing)

    if case.lua == load.ROTATE_KEYS:
        run(2)  # fills the key table
    before = proxy.cpu_nanoseconds()
    requests = run(seconds)
    return {"µs": (proxy.cpu_nanoseconds() - before) / requests / 1000}


def idle_memory(proxy: Server, case: "Case", stage: Stage, seconds: int) -> Figures:
    """Memory that is not file-backed, with keep-alive connections that each made one request."""
    with contextlib.ExitStack() as stack:
        for _ in range(IDLE_CONNECTIONS):
            client = stack.enter_context(socket.create_connection(("127.0.0.1", proxy.port), 5))
            client.sendall(b"GET / HTTP/1.1\r\nHost: app\r\nX-Api-Key: k0\r\n\r\n")
            if not client.recv(4096).startswith(b"HTTP/1.1 200"):
                raise RuntimeError("wrong answer on an idle connection")
        status = Path(f"/proc/{proxy.pid}/status").read_text()
    return {"MB": sum(map(int, re.findall(r"Rss(?:Anon|Shmem):\s+(\d+)", status))) / 1024}


def idle_cpu(proxy: Server, case: "Case", stage: Stage, seconds: int) -> Figures:
    time.sleep(0.5)
    before = proxy.cpu_nanoseconds()
    time.sleep(seconds)
    return {"% of a core": (proxy.cpu_nanoseconds() - before) / seconds / 1e7}


def latency(rate: int, proxy: Server, case: "Case", stage: Stage, seconds: int) -> Figures:
    fields = "".join(f"{name}: {value}\r\n" for name, value in load.BROWSER_HEADERS.items())
    command = [
        str(stage.folder / "pace"),
        str(proxy.port),
        str(rate),
        str(seconds),
        f"GET /api/items HTTP/1.1\r\nHost: app\r\n{fields}\r\n",
    ]
    p50, p99 = map(float, subprocess.check_output(processes.pinned("1", command)).split())
    return {"µs p50": p50, "µs p99": p99}


@dataclass
class Case:
    path: str = "/api/items"
    lua: str = ""
    per_minute: int = 60_000_000  # the limit for each key, and its burst
    has_floor: bool = True
    tls: bool = False
    http2: bool = False
    grpc: bool = False
    measure: Callable[[Server, "Case", Stage, int], Figures] = cpu_per_request

    @property
    def refusing(self) -> bool:
        return self.per_minute == 1


CLOSE = 'wrk.headers["Connection"] = "close"'
CASES = {
    "forward": Case(),
    "refuse": Case(per_minute=1),
    "100k-keys": Case(lua=load.ROTATE_KEYS, per_minute=30),
    "download-256k": Case(path="/large"),
    "upload-64k": Case(lua='wrk.method = "POST"; wrk.body = string.rep("x", 65536)'),
    "new-connection": Case(lua=CLOSE, has_floor=False),
    "http2": Case(http2=True, has_floor=False),
    "grpc": Case(path="/message.grpc", http2=True, grpc=True, has_floor=False),
    "tls": Case(tls=True, has_floor=False),
    "tls-http2": Case(tls=True, http2=True, has_floor=False),
    "tls-download-256k": Case(path="/large", tls=True, has_floor=False),
    "tls-new-connection": Case(lua=CLOSE, tls=True, has_floor=False),
    "idle-memory": Case(measure=idle_memory, has_floor=False),
    "idle-cpu": Case(measure=idle_cpu, has_floor=False),
    "latency-1000": Case(measure=functools.partial(latency, 1000)),
    "latency-20000": Case(measure=functools.partial(latency, 20_000)),
}


def start_proxy(name: str, case: Case, stage: Stage) -> ContextManager[Server]:
    port, rate, pem = processes.free_port(), case.per_minute, stage.folder / "tls.pem"
    upstream = stage.h2_port if case.grpc else stage.port
    match name:
        case "floor":
            target = [] if case.refusing else [str(upstream)]
            return processes.serving([str(stage.folder / "floor"), str(port), *target], port, "0")
        case "nginx":
            tls = f"ssl_protocols TLSv1.3; ssl_certificate {pem}; ssl_certificate_key {pem};"
            grpc = "grpc_pass grpc://app; grpc_set_header X-Forwarded-For $remote_addr;"
            return processes.nginx_proxy(
                port,
                upstream,
                f"limit_req_zone $http_x_api_key zone=keys:16m rate={rate}r/m; {tls * case.tls}",
                f"limit_req zone=keys burst={rate} nodelay;"
                + (grpc if case.grpc else processes.NGINX_PASS),
                "ssl " * case.tls + "http2" * case.http2,
                cpus="0",
            )
        case "haproxy":
            return processes.haproxy(
                port,
                upstream,
                "stick-table type string size 200k expire 60s store http_req_rate(60s)\n"
                "http-request track-sc0 req.hdr(x-api-key)\n"
                f"http-request return status 429 if {{ sc_http_req_rate(0) gt {rate} }}",
                server="proto h2" * case.grpc,
                bind=f"ssl crt {pem} alpn h2,http/1.1" * case.tls,
                cpus="0",
            )
        case "spillway":
            return processes.spillway(
                port,
                f"tls: {{cert: {pem}, key: {pem}}}" * case.tls
                + f"""
workers: 1
upstreams:
  app:
    url: {"h2c" if case.grpc else "http"}://127.0.0.1:{upstream}
routes:
  - name: all
    limits:
      - {{rate: {rate}/min, algorithm: token_bucket, per: "header:X-Api-Key"}}
""",
                cpus="0",
            )
    raise ValueError(f"unknown proxy: {name}")


def compare(
    case: Case, proxies: list[str], stage: Stage, rounds: int, seconds: int
) -> dict[str, dict[str, float]]:
    """Each proxy's figures, by unit."""
    samples: dict[str, list[Figures]] = {p: [] for p in proxies if p != "floor" or case.has_floor}
    for _ in range(rounds):
        for name, figures in samples.items():
            with start_proxy(name, case, stage) as proxy:
                figures.append(case.measure(proxy, case, stage, seconds))

    return {
        unit: typical({name: [one[unit] for one in figures] for name, figures in samples.items()})
        for unit in samples[proxies[-1]][0]
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--only", default=",".join(CASES))
    parser.add_argument("--proxies", default="floor,nginx,haproxy,spillway")
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--seconds", type=int, default=1)
    parser.add_argument("--json", action="store_true", help="one JSON object a line")
    args = parser.parse_args()
    with load.stage() as stage:
        for tool in "floor", "pace":
            processes.compile_tool(tool, stage.folder)
        for name in args.only.split(","):
            table = compare(CASES[name], args.proxies.split(","), stage, args.rounds, args.seconds)
            for unit, figures in table.items():
                text = "".join(f"  {proxy} {figure:7.2f}" for proxy, figure in figures.items())
                print(
                    json.dumps({"case": name, "unit": unit, **figures})
                    if args.json
                    else f"{name:19}{text}  {unit}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
