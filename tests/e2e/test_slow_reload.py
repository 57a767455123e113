"""A rules file that takes long to load. A pipe stands in for it, so the test says how long."""

import os
import signal

from harness import eventually, rules_for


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
