"""Starts and stops the programs that a benchmark compares, all on loopback."""

import contextlib
import ctypes
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import ContextManager

HERE = Path(__file__).resolve().parent
SPILLWAY = os.path.abspath(os.environ.get("SPILLWAY", HERE.parent / "build/spillway"))


@dataclass
class Server:
    pid: int
    port: int
    admin_port: int = 0

    def cpu_nanoseconds(self) -> int:
        """Of all its threads, those that have ended too."""
        clock = ctypes.c_int()
        if error := ctypes.CDLL(None).clock_getcpuclockid(self.pid, ctypes.byref(clock)):
            raise OSError(error, os.strerror(error))
        return time.clock_gettime_ns(clock.value)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def compile_tool(name: str, folder: Path) -> str:
    tool = str(folder / name)
    subprocess.check_call(["cc", "-O2", str(HERE / f"{name}.c"), "-o", tool, "-lm"])
    return tool


def pinned(cpus: str | None, command: list[str]) -> list[str]:
    return command if cpus is None else ["taskset", "-c", cpus, *command]


def _accepts(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def serving(command: list[str], port: int, cpus: str | None = None) -> Iterator[Server]:
    """Runs `command` until the block ends; enters once `port` accepts connections."""
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(pinned(cpus, command), stdout=subprocess.DEVNULL, stderr=log)
        try:
            give_up = time.monotonic() + 10
            while not _accepts(port):
                if process.poll() is not None or time.monotonic() > give_up:
                    log.seek(0)
                    raise RuntimeError(f"{command[0]} did not start: {log.read()[-400:]!r}")
                time.sleep(0.002)
            yield Server(process.pid, port)
        finally:
            process.kill()
            process.wait()


@contextlib.contextmanager
def _configured(command: list[str], text: str, port: int, cpus: str | None) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "config")
        path.write_text(text.replace("@DIR@", folder))
        with serving([*command, str(path)], port, cpus) as server:
            yield server


def nginx(port: int, http: str, cpus: str | None = None) -> ContextManager[Server]:
    text = f"""daemon off; master_process off; pid @DIR@/pid; error_log /dev/null emerg;
        events {{ worker_connections 12000; }}
        http {{ access_log off; keepalive_requests 1000000000; client_max_body_size 0;
                client_body_temp_path @DIR@; proxy_temp_path @DIR@; fastcgi_temp_path @DIR@;
                uwsgi_temp_path @DIR@; scgi_temp_path @DIR@; {http} }}"""
    return _configured(["/usr/sbin/nginx", "-e", "stderr", "-c"], text, port, cpus)


NGINX_PASS = """proxy_pass http://app; proxy_http_version 1.1; proxy_buffering off;
    proxy_request_buffering off; proxy_buffer_size 64k; proxy_buffers 4 64k;
    client_body_buffer_size 64k; proxy_set_header Connection "";
    proxy_set_header X-Forwarded-For $remote_addr;"""


def nginx_proxy(
    port: int, upstream: int, zones: str, location: str, listen: str = "", cpus: str | None = None
) -> ContextManager[Server]:
    return nginx(
        port,
        f"""{zones} limit_req_status 429;
        upstream app {{ server 127.0.0.1:{upstream}; keepalive 512;
                        keepalive_requests 1000000000; }}
        server {{ listen 127.0.0.1:{port} backlog=4096 {listen}; server_name app;
                  location / {{ {location} }} }}""",
        cpus,
    )


def haproxy(
    port: int,
    upstream: int,
    frontend: str,
    backend: str = "",
    server: str = "",
    bind: str = "",
    cpus: str | None = None,
) -> ContextManager[Server]:
    text = f"""global
          nbthread 1
          maxconn 9000
        defaults
          mode http
          timeout client 60s
          timeout server 60s
          timeout connect 5s
        frontend in
          bind 127.0.0.1:{port} {bind}
          option forwardfor
          {frontend}
          default_backend app
        backend app
          http-reuse always
          {backend}
          server app 127.0.0.1:{upstream} {server}
"""
    return _configured(["/usr/sbin/haproxy", "-db", "-f"], text, port, cpus)


@contextlib.contextmanager
def spillway(port: int, rules: str, cpus: str | None = None, admin: str = "") -> Iterator[Server]:
    admin_port = free_port()
    text = f"listen: 127.0.0.1:{port}\nadmin:\n  listen: 127.0.0.1:{admin_port}\n  {admin}\n{rules}"
    with _configured([SPILLWAY, "run", "--config"], text, port, cpus) as server:
        server.admin_port = admin_port
        yield server
