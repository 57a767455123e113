"""A rules file that takes long to load. A pipe stands in for it, so the test says how long."""

import json
import os
import signal
import socket

import pytest

from admin_api import TOKEN, with_api
from harness import eventually, rules_for
from wire import PATIENCE, Peer, request


def answering(service, word):
    return rules_for(
        service.url, f"routes: [{{name: r, degraded: true, fallback: {{body: {word}}}}}]"
    )


def test_probes_are_answered_meanwhile_and_a_later_change_is_not_lost(front, service):
    proxy = front(service)
    proxy.file.unlink()
    os.mkfifo(proxy.file)
    proxy.process.send_signal(signal.SIGHUP)
    with proxy.file.open("w") as pipe:
        assert proxy.admin("/readyz").status == 200
        proxy.file.unlink()
        proxy.file.write_text(answering(service, "second"))
        proxy.process.send_signal(signal.SIGHUP)
        assert proxy.metric("config_reloads_total") == 0
        pipe.write(answering(service, "first"))
    eventually(lambda: proxy.metric("config_reloads_total", result="success") == 2)
    assert proxy.ask("/").body == b"second"


@pytest.fixture
def held(new_proxy, service, cleanup):
    """A proxy that is reloading its first text, and goes on until `finish_reload()`."""

    def finish_reload():
        pipe.write(proxy.text)
        pipe.close()

    def submit(method, path, **body):
        client = Peer(socket.create_connection(("127.0.0.1", proxy.admin_port), PATIENCE))
        cleanup.callback(client.close)
        fields = {"Authorization": f"Bearer {TOKEN}"}
        client.send(request(f"/api/{path}", method, fields, json.dumps(body).encode()))
        return client

    def edit(word):
        return submit("PUT", "rules", text=proxy.text.replace("first", word), version=version)

    routes = "routes: [{name: r, degraded: true, fallback: {body: first}}]"
    proxy = with_api(new_proxy(), service, routes)
    proxy.text, version = proxy.file.read_text(), proxy.api.get("rules")["version"]
    proxy.file.unlink()
    os.mkfifo(proxy.file)
    proxy.process.send_signal(signal.SIGHUP)
    pipe = cleanup.enter_context(proxy.file.open("w"))
    proxy.file.unlink()
    proxy.file.write_text(proxy.text)
    proxy.finish_reload, proxy.submit, proxy.edit = finish_reload, submit, edit
    return proxy


def test_an_edit_waits_its_turn_without_holding_up_probes_and_is_not_overwritten(held):
    second = held.edit("second")
    eventually(lambda: "second" in held.file.read_text())
    third = held.edit("third")
    assert held.admin("/readyz").status == 200 and second.is_quiet_for(0.05)
    held.finish_reload()
    answer = second.receive()
    assert (answer.status, answer["Cache-Control"]) == (200, "no-store")
    assert held.ask("/").body == b"second"
    assert third.receive().status == 409 and "second" in held.file.read_text()


def test_waiting_edits_are_bounded_and_outlast_their_clients(held):
    held.edit("second").close()
    eventually(lambda: "second" in held.file.read_text())
    checks = [held.submit("POST", "rules/check", text=held.text) for _ in range(16)]
    eventually(lambda: not all(check.is_quiet_for(0.001) for check in checks))
    held.finish_reload()
    assert sorted(check.receive().status for check in checks) == [200] * 15 + [503]
    assert held.ask("/").body == b"second"


def test_a_shutdown_does_not_wait_for_the_answer_to_an_edit(held):
    client = held.edit("second")
    eventually(lambda: "second" in held.file.read_text())
    held.process.send_signal(signal.SIGINT)
    assert client.is_closed()
    held.finish_reload()
    assert held.process.wait(PATIENCE) == 0
