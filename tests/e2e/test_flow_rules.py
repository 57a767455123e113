"""Limits as clients meet them. The control laws themselves are tested in virtual time."""

import collections
import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from wire import chunk, request, response


def limited(limit, route=""):
    return f"trusted_proxies: [127.0.0.9]\nroutes: [{{name: r, limits: [{limit}], {route}}}]"


def test_a_refusal_explains_itself(front, serve):
    service = serve(lambda peer, head: peer.send(response(fields={"RateLimit": '"own";r=9'})))
    proxy = front(service, limited("{name: plan, rate: 2/min}"))
    first, _, refused = (proxy.ask() for _ in range(3))
    assert first["ratelimit-policy"] == '"plan";q=2;w=60'
    assert [value.split(";t=")[0] for value in first.all("ratelimit")] == [
        '"own";r=9',
        '"plan";r=1',
    ]
    assert (refused.status, refused.reason) == (429, "rate_limit")
    assert 50 <= int(refused["retry-after"]) <= 62
    assert refused["ratelimit"].startswith('"plan";r=0;t=')
    assert refused["cache-control"] == "no-store"
    assert refused["content-type"] == "application/problem+json"
    assert json.loads(refused.body)["title"] == "Too Many Requests"
    assert proxy.metric("limit_refusals_total", route="r", limit="plan", dry_run="false") == 1


@pytest.mark.parametrize(
    "algorithm", ["sliding_window", "fixed_window", "token_bucket", "leaky_bucket"]
)
def test_a_client_that_waits_exactly_retry_after_is_admitted(front, service, algorithm):
    client = front(service, limited(f"{{rate: 0.5/s, algorithm: {algorithm}}}")).connect()
    refused = next(answer for _ in range(9) if (answer := client.ask()).status == 429)
    time.sleep(int(refused["retry-after"]))
    assert client.ask().status == 200


def test_a_hundred_connections_on_four_workers_get_exactly_the_limit(front, service):
    proxy = front(service, "workers: 4\n" + limited("{rate: 50/min}"))
    clients = [proxy.connect() for _ in range(100)]
    with ThreadPoolExecutor(100) as pool:
        statuses = collections.Counter(pool.map(lambda client: client.ask().status, clients))
    assert statuses == {200: 50, 429: 50}
    assert len(service.requests) == 50


def test_uniform_queuing_delays_what_fits_max_wait_and_refuses_the_rest(front, service):
    proxy = front(service, limited("{rate: 1/s, algorithm: leaky_bucket, max_wait: 2100ms}"))
    clients = [proxy.connect() for _ in range(6)]
    start = time.monotonic()
    for client in clients:
        client.send(request())
    assert sorted(client.receive().status for client in clients) == [200] * 3 + [429] * 3
    assert time.monotonic() - start >= 2


def test_a_cold_limit_admits_its_cold_share(front, service):
    proxy = front(service, limited("{rate: 30/h, warm_up: 10h}"))
    assert proxy.statuses(30).count(200) == 10


def test_every_spelling_of_a_path_shares_a_bucket(front, service):
    proxy = front(service, limited("{rate: 1/h}", "match: {path: /api/login, host: app}"))
    assert proxy.ask("/api/login").status == 200
    for target in (
        "//api/login",
        "/API/login/",
        "/x/../api/login",
        "/api/%6cogin",
        "/api/login;a",
        "/api/login?x",
        "http://APP:80/api/login",
    ):
        assert proxy.ask(target).status == 429, target
    assert proxy.ask("/api/login#x").status in (400, 429)
    assert proxy.ask("/api/logins").status == 200


def test_only_a_trusted_proxy_chooses_the_client_address(front, service):
    proxy = front(service, limited("{rate: 1/h, per: ip}"))

    def status(source, claimed):
        return proxy.ask(source=source, fields={"X-Forwarded-For": claimed}).status

    assert [status("127.0.0.2", claimed) for claimed in ("192.0.2.1", "192.0.2.2")] == [200, 429]
    assert status("127.0.0.9", "192.0.2.1") == 200
    assert status("127.0.0.9", "192.0.2.7, [::ffff:192.0.2.1]:5000") == 429


def test_a_header_keys_a_limit(front, service):
    proxy = front(service, limited('{rate: 1/h, per: "header:Key", overrides: {gold: 3/h}}'))
    assert [proxy.ask(fields={"Key": key}).status for key in "aba"] == [200, 200, 429]
    assert proxy.statuses(4, fields={"Key": "gold"}) == [200, 200, 200, 429]
    assert proxy.ask(fields=[("Key", "c"), ("Key", "d")]).status == 400
    assert proxy.metric("tracked_keys") == 3


def test_a_full_key_table_serves_new_clients_and_shows_the_pressure(front, service):
    rules = "bounds: {keys: 1000}\n" + limited(
        '{rate: 3/h, algorithm: token_bucket, per: "header:Key"}'
    )
    proxy = front(service, rules)
    client = proxy.connect()
    assert proxy.statuses(4, fields={"Key": "greedy"})[-1] == 429
    assert {client.ask(fields={"Key": f"{i:01024}"}).status for i in range(2000)} == {200}
    assert client.ask(fields={"Key": "greedy"}).status == 429
    assert proxy.metric("tracked_keys") <= 1000 <= proxy.metric("evicted_keys_total")


def test_exempt_routes_skip_limits_and_refusals_carry_cors_fields(front, service):
    proxy = front(
        service,
        """refusal_headers: {Access-Control-Allow-Origin: "*"}
limits: [{rate: 1/h}]
routes: [{name: preflight, match: {methods: [OPTIONS]}, exempt: true}]""",
    )
    assert [proxy.ask()["access-control-allow-origin"] for _ in range(2)] == [None, "*"]
    assert proxy.statuses(3, method="OPTIONS") == [200] * 3


def test_an_allow_list_refuses_a_request_that_names_no_caller(front, service):
    proxy = front(service, 'caller: "header:Who"\nroutes: [{name: r, allow: {callers: [ann]}}]')
    answers = [proxy.ask(fields=fields) for fields in ({"Who": "ann"}, {"Who": "bob"}, {})]
    assert [(a.status, a.reason) for a in answers] == [(200, None), *[(403, "denied")] * 2]


def test_a_dry_run_counts_and_refuses_nothing(front, service):
    proxy = front(service, limited("{name: trial, rate: 1/h, dry_run: true}"))
    assert [(a.status, a["ratelimit"]) for a in (proxy.ask(), proxy.ask())] == [(200, None)] * 2
    assert proxy.metric("limit_refusals_total", limit="trial", dry_run="true") == 1


@pytest.mark.parametrize(
    "raw",
    [response(fields={"Used": 150}), response(body=None) + chunk(b"a") + b"0\r\nUsed: 150\r\n\r\n"],
    ids=["header", "trailer"],
)
def test_a_cost_in_the_response_is_paid_by_later_requests(front, serve, raw):
    proxy = front(
        serve(lambda peer, head: peer.send(raw)),
        limited('{rate: 100/h, algorithm: token_bucket, cost: "response_header:Used"}'),
    )
    assert proxy.statuses(2) == [200, 429]


def test_the_advertised_quota_counts_the_cost_in_the_same_head(front, serve):
    proxy = front(
        serve(lambda peer, head: peer.send(response(fields={"Used": 30}))),
        limited('{name: t, rate: 100/h, algorithm: token_bucket, cost: "response_header:Used"}'),
    )
    assert '"t";r=70;' in proxy.ask("/")["ratelimit"]


@pytest.mark.parametrize("up, down", [(300_000, 0), (0, 300_000)])
def test_bandwidth_paces_bodies_without_timing_them_out(front, serve, up, down):
    service = serve(
        lambda peer, head: (peer.read_body(head), peer.send(response(body=b"x" * down)))
    )
    proxy = front(service, limited("{bandwidth: 100KiB/s}"), "timeout: 1s")
    start = time.monotonic()
    assert len(proxy.ask("/", "POST", body=b"x" * up).body) == down
    assert time.monotonic() - start > 1.5
    assert len(service.requests[0].body) == up


def test_a_call_chains_entry_reaches_the_next_proxy(front, service):
    inner = front(service, limited("{rate: 1/h, when: {entry: report}}"))
    outer = front(inner, "routes: [{name: report, match: {path: /report}, mark_entry: true}]")
    assert outer.statuses(2, "/report", fields={"baggage": "user=7"}) == [200, 429]
    assert outer.statuses(2, "/other") == [200, 200]
    assert "user=7" in service.requests[0]["baggage"]


def test_a_bulkhead_keeps_a_slow_route_from_the_others(front, service):
    proxy = front(service, limited("{concurrency: 2}", "match: {prefix: /hold}"), "concurrency: 3")
    held = [proxy.connect().send(request("/hold")) for _ in range(2)]
    proxy.await_metric("in_flight", 2)
    refused = proxy.ask("/hold")
    assert (refused.status, refused.reason) == (429, "concurrency_limit")
    assert proxy.ask("/other").status == 200
    service.handle.release()
    assert [client.receive().status for client in held] + proxy.statuses(1, "/hold") == [200] * 3
