from urllib.parse import quote

import pytest

from admin_api import fleet_of, with_api
from harness import eventually
from replicas import Redis


@pytest.fixture
def redis(tmp_path, cleanup):
    server = Redis(tmp_path)
    cleanup.callback(server.kill)
    return server.start()


def test_each_replica_sees_the_others_health_rules_and_traffic(new_proxy, service, redis):
    first, second, third = fleet_of(3, new_proxy, service, redis, "routes: [{name: a}]")
    version = second.api.edit("[{name: a}]", "[{name: b, degraded: true}]")[1]["version"]
    third.reload("routes: [", "failure")

    def sees_it_all():
        assert (first.ask("/").status, second.ask("/").status) == (200, 503)
        fleet = first.api.get("fleet")
        seen = {
            int(replica["address"].split(":")[1]): (
                replica["health"],
                replica["rules_version"] == version,
                replica["is_this_one"],
            )
            for replica in fleet["replicas"]
        }
        return (
            fleet["current"]
            and len(fleet["routes"]) == 2
            and seen
            == {
                first.port: ("ready", False, True),
                second.port: ("ready", True, False),
                third.port: ("reload_failed", False, False),
            }
            and fleet
        )

    fleet = eventually(sees_it_all)
    refusing, admitting = fleet["routes"]
    assert (refusing["name"], admitting["name"]) == ("b", "a")
    assert fleet["totals"]["refused"] == refusing["refused"] > 0
    assert fleet["totals"]["admitted"] == admitting["admitted"] > 0


def test_a_switch_reaches_every_replica_and_expires_without_redis(new_proxy, service, redis):
    first, second = fleet_of(2, new_proxy, service, redis)
    made = first.api.switch("degrade", route="default")
    assert first.ask("/").reason == "degraded"
    eventually(lambda: second.ask("/").reason == "degraded")
    second.api.succeed("DELETE", "switches?id=" + quote(made["id"]))
    eventually(lambda: first.ask("/").status == 200)

    first.api.switch("drill", route="default", status=418, scope="replica")
    first.api.switch("open_breaker", upstream="app", seconds=5)
    eventually(lambda: second.ask("/").reason == "breaker_open")
    redis.kill()
    eventually(lambda: second.ask("/").status == 200 and first.ask("/").status == 418)
    eventually(lambda: "Redis is away" in second.api.events())
    events = second.api.events()
    assert events.count("on every replica: route default is degraded") == 1
    assert events.count("on every replica: the breaker") == 1 and "switch expired" in events
    assert "Redis is away" in second.api.switch("degrade", route="default")["warning"]
    redis.start()
    eventually(lambda: first.ask("/").reason == "degraded")


def test_a_reload_that_mends_the_cluster_keeps_its_outages_and_reports_no_new_one(
    new_proxy, service, redis, tmp_path
):
    absent = f"unix:{tmp_path}/none"
    proxy = with_api(new_proxy(), service, f"cluster: {{redis: '{absent}', name: shop}}")
    eventually(lambda: "Redis is away" in proxy.api.events())
    proxy.reload(proxy.file.read_text().replace(absent, redis.url))
    eventually(lambda: "connected to Redis" in proxy.api.events())
    assert proxy.api.events().count("Redis is away") == 1
    assert proxy.metric("cluster_outages_total") == 1
