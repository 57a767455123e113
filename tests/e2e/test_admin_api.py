import hashlib
import json
import subprocess
import time

import pytest

from admin_api import ADMIN, TOKEN, with_api
from harness import SANITIZED, eventually, rules_for
from wire import response

ENDPOINTS = [
    "status",
    "history",
    "routes",
    "route?name=default",
    "upstreams",
    "upstream?name=app",
    "limits",
    "events",
    "rules",
    "switches",
]


def total(values):
    return round(sum(values))


def test_without_a_token_it_is_off_and_says_how_to_turn_it_on(new_proxy, service):
    proxy = with_api(new_proxy(), service, ADMIN_TOKEN="")
    for path in "/", "/api/status", "/api/rules":
        answer = proxy.admin(path, fields={"Authorization": "Bearer "})
        assert answer.status == 404 and b"admin: {token:" in answer.body
    proxy.reload(rules_for(service.url, f"admin: {{token: {TOKEN}}}"))
    proxy.api.switch("degrade", route="default")
    proxy.reload(rules_for(service.url))
    assert proxy.api.send("GET", "status")[0] == 404
    eventually(lambda: proxy.ask("/").status == 200)


def test_every_endpoint_needs_the_whole_token_and_the_probes_need_none(new_proxy, service):
    proxy = with_api(new_proxy(), service)
    for path in ENDPOINTS:
        assert TOKEN not in json.dumps(proxy.api.get(path))
    for path in *ENDPOINTS, "unknown", f"status?token={TOKEN}":
        assert proxy.admin(f"/api/{path}")["www-authenticate"].startswith("Bearer")
    for token in "", TOKEN[:-1], TOKEN + "x", TOKEN.upper():
        assert proxy.api.send("GET", "status", token=token)[0] == 401
        assert proxy.api.send("PUT", "rules", {}, token=token)[0] == 401
    assert proxy.admin("/api/status", fields={"authorization": f"bearer  {TOKEN}"}).status == 200
    assert {proxy.admin(path).status for path in ("/", "/metrics", "/healthz")} == {200}
    assert "default-src 'none'; script-src 'self';" in proxy.admin("/")["content-security-policy"]
    assert TOKEN not in proxy.log


def test_a_bad_request_is_told_its_fault(new_proxy, service):
    routes = "routes: [{name: probe, match: {path: /p}, exempt: true}]"
    api = with_api(new_proxy(), service, routes).api
    degrade = {"action": "degrade", "route": "default", "seconds": 5}
    for request, status, detail in [
        (("GET", "route?name=a+b%2Fc"), 404, 'no route "a b/c".'),
        (("GET", "routes?count=many"), 400, '"count" must be a number'),
        (("GET", "routes?serch=a"), 400, "expected only search"),
        (("GET", "routes?search=%zz"), 400, "percent-encoded"),
        (("GET", "fleet"), 404, "no cluster"),
        (("DELETE", "rules"), 405, "PUT"),
        (("DELETE", "switches?id=x"), 404, "No switch"),
        (("POST", "switches"), 400, "not JSON"),
        (("POST", "switches", []), 400, "JSON object"),
        (("POST", "switches", {"action": "degrade", "route": "default"}), 400, '"seconds" is'),
        (("POST", "switches", {**degrade, "seconds": 1e9}), 400, "from 1 to 86400"),
        (("POST", "switches", {**degrade, "route": "gone"}), 404, 'no route "gone"'),
        (("POST", "switches", {**degrade, "scope": "fleet"}), 422, "no cluster"),
        (("POST", "switches", {**degrade, "action": "drill"}), 400, "injects nothing"),
        (("POST", "switches", {**degrade, "action": "close_breaker"}), 422, "no breaker"),
        (
            ("POST", "switches", {**degrade, "action": "open_breaker", "route": "probe"}),
            422,
            "exempt",
        ),
    ]:
        code, problem = api.send(*request)
        assert code == status and detail in problem["detail"], request
    assert api.get("switches") == {"switches": []}


def test_no_endpoint_ignores_a_parameter(new_proxy, service):
    proxy = with_api(new_proxy(), service)
    reading = "status history routes route upstreams upstream limits limit events fleet rules"
    for method, path in [("GET", path) for path in reading.split()] + [
        ("GET", "switches"),
        ("PUT", "rules"),
        ("POST", "rules/check"),
        ("POST", "switches"),
        ("DELETE", "switches"),
    ]:
        code, problem = proxy.api.send(method, path + "?x=1")
        assert code == 400 and '"x" means nothing here' in problem["detail"], path
    proxy.reload(proxy.file.read_text())
    assert [event["kind"] for event in proxy.api.get("events?count=1")["events"]] == ["reload"]


def test_routes_are_described_as_check_does(new_proxy, service):
    proxy = with_api(new_proxy(), service)
    assert proxy.api.get("route?name=default")["match"] == "all requests"
    proxy.reload(proxy.file.read_text() + "routes: [{name: p, match: {path: /p}, exempt: true}]")
    matches = [route["match"] for route in proxy.api.get("routes?sort=file")["routes"]]
    assert matches[0].endswith("spelled exactly so") and matches[1] == "all other requests"


def test_the_history_adds_up_to_the_traffic_and_outlasts_a_reload(new_proxy, serve):
    def slow(peer, head):
        time.sleep(0.06)
        peer.send(response(500 if head.target == "/a/broken" else 200))

    routes = """routes:
      - {name: a, match: {prefix: /a}, limits: [{rate: 4/h}, {rate: 1/h, dry_run: true}]}"""
    service = serve(slow)
    proxy = with_api(new_proxy(), service, routes)
    assert proxy.statuses(1, "/a/broken") + proxy.statuses(3, "/a") == [500, 200, 200, 200]
    proxy.reload(
        rules_for(
            service.url,
            ADMIN
            + routes.replace("routes:", "routes:\n      - {name: first, match: {path: /first}}"),
        )
    )
    assert set(proxy.statuses(30, "/a")) == {429}
    eventually(lambda: total(proxy.api.get("history")["outcomes"].get("rate_limit", [])) == 30)

    route = proxy.api.get("route?name=a")
    history = route["history"]
    assert {name: total(rates) for name, rates in history["outcomes"].items()} == {
        "forwarded": 4,
        "rate_limit": 30,
    }
    assert total(history["failed"]) == 1
    assert min(filter(None, history["p50_ms"])) > 50, "refusals must not count as quick answers"
    assert total(proxy.api.get("upstream?name=app")["history"]["calls"]) == 4
    enforced, trial = (proxy.api.get(f"limit?route=a&name={name}") for name in (1, 2))
    assert enforced["history"]["usage"][-1] == 1
    assert total(enforced["history"]["refused"]) == 30
    assert trial["dry_run"] and total(trial["history"]["refused"]) == 33
    assert proxy.api.get("status")["routes"][0]["name"] == "a"


def test_an_upstream_shows_its_slots_and_queue(new_proxy, service):
    proxy = with_api(new_proxy(), service, upstream="concurrency: 2, queue: {max_wait: 30s}")
    for _ in range(5):
        proxy.connect().send(b"GET /hold HTTP/1.1\r\nHost: app\r\n\r\n")
    eventually(lambda: 3 in proxy.api.get("upstream?name=app")["history"]["queue_depth"])
    (upstream,) = proxy.api.get("upstreams")["upstreams"]
    assert upstream.items() >= {"in_flight": 2, "concurrency_limit": 2, "queue_depth": 3}.items()
    service.handle.release()


def test_keys_that_may_be_credentials_are_masked(new_proxy, service):
    proxy = with_api(
        new_proxy(),
        service,
        """
trusted_proxies: []
caller: header:Authorization
routes:
  - name: item
    match: {path: "/items/{id}"}
    limits:
      - {rate: 2/h, per: [caller, "header:X-Key", "cookie:id", "query:k", "param:id", ip]}""",
    )
    fields = {"Authorization": "secret-1", "X-Key": "secret-2", "Cookie": "id=secret-3"}
    proxy.statuses(3, "/items/caf%C3%A9%FF?k=secret-4", fields=fields)
    (key,) = proxy.api.get("limit?route=item&name=1")["keys"]
    masks = [f"sha256:{hashlib.sha256(b'secret-%d' % n).hexdigest()[:8]}…" for n in (1, 2, 3, 4)]
    assert key["key"] == ", ".join([*masks, "café", "127.0.0.1"])
    assert key["usage"] == 1 and 0 < key["refused"] < key["requests"]


def test_values_from_the_environment_stay_hidden_in_hosts_and_keys(new_proxy, service):
    proxy = with_api(
        new_proxy(),
        service,
        """
routes:
  - {name: site, match: {host: "${UNSET_HOST:-Hush}${UNSET_REST:-Host}.test"}}
  - name: hook
    match: {prefix: "/hook/${UNSET_HOOK:-Hush}${UNSET_REST:-Hook}"}
    limits: [{rate: 1/h, per: path}]""",
    )
    proxy.statuses(3, "/hook/HushHook/more")
    (key,) = proxy.api.get("limit?route=hook&name=1")["keys"]
    assert key["key"].startswith("sha256:")
    shown = json.dumps([proxy.api.get(path) for path in ("status", "routes", "limits")]).lower()
    assert "${unset_host" in shown and "hushho" not in shown


def test_lists_are_searched_and_paged(new_proxy, service):
    routes = "".join(f"\n  - {{name: r{n}, match: {{path: /{n}}}}}" for n in range(200))
    api = with_api(new_proxy(), service, "routes:" + routes).api
    assert len(api.get("routes")["routes"]) == 50
    found = api.get("routes?search=R19&sort=file&offset=1&count=2")
    assert found["total"] == 11
    assert [route["name"] for route in found["routes"]] == ["r190", "r191"]


@pytest.mark.skipif(SANITIZED, reason="a sanitizer slows every answer")
def test_the_admin_port_answers_while_the_proxy_is_saturated(new_proxy, node_service, cleanup):
    proxy = with_api(new_proxy(), node_service, "limits: [{rate: 200/s, per: path}]")
    load = subprocess.Popen(["wrk", "-t1", "-c64", "-d3s", proxy.url], stdout=subprocess.DEVNULL)
    cleanup.callback(load.wait)
    answers = []
    while load.poll() is None:
        assert proxy.admin("/readyz").status == 200
        answers.append(proxy.api.get("status"))
        time.sleep(0.05)
    assert answers[-1]["traffic"]["refused"] > 200
    assert answers[-1]["limits"][0]["keys"][0]["key"] == "/"
