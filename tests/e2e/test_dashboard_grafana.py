import json
import re
import subprocess
from urllib.parse import urlencode, urlsplit
from urllib.request import ProxyHandler, build_opener

from admin_api import running_demo
from harness import ROOT, eventually, free_port, rules_for

PROMETHEUS = ROOT / "docker/prometheus"


def test_the_alert_rules_pass_their_tests():
    for command in ["test", "rules", "alerts_test.yml"], ["check", "config", "prometheus.yml"]:
        subprocess.run(["promtool", *command], cwd=PROMETHEUS, check=True)


def test_the_redis_alert_follows_what_a_real_proxy_reports(front, service, tmp_path):
    def note(instance):
        text = proxy.admin("/metrics").body.decode()
        found = dict(re.findall(r"^(spillway_cluster_\w+) (\S+)$", text, re.M))
        for name, value in found.items():
            series.append({"series": f'{name}{{instance="{instance}"}}', "values": f"{value}x10"})
        return {name: float(value) for name, value in found.items() if name.endswith("_total")}

    proxy, series = front(service), []
    note("plain")
    cluster = f"cluster: {{redis: 'unix:{tmp_path}/none', name: shop}}"
    proxy.reload(rules_for(service.url, cluster + "\nlimits: [{rate: 9/s, scope: cluster}]"))
    proxy.await_metric("cluster_outages_total", 1)
    assert proxy.ask().status == 200
    counters = note("away")
    assert counters["spillway_cluster_share_decisions_total"] > 0
    proxy.reload(rules_for(service.url))
    assert note("left") == counters

    alert = {
        "exp_labels": {"severity": "warning", "instance": "away"},
        "exp_annotations": {
            "summary": "away has lost Redis, and keeps to its share of cluster limits."
        },
    }
    expected = {"eval_time": "9m", "alertname": "SpillwayRedisAway", "exp_alerts": [alert]}
    case = {"interval": "1m", "input_series": series, "alert_rule_test": [expected]}
    file = tmp_path / "test.yml"
    file.write_text(json.dumps({"rule_files": [str(PROMETHEUS / "alerts.yml")], "tests": [case]}))
    subprocess.run(["promtool", "test", "rules", file], check=True)


def grafana_queries():
    dashboard = json.loads((ROOT / "docker/grafana/dashboards/spillway.json").read_text())
    queries = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    for variable in dashboard["templating"]["list"]:
        if found := re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]):
            queries.append(f"count by ({found[2]}) ({found[1]})")
    return [
        re.sub(r"\$(job|instance|route)", ".*", query).replace("$__rate_interval", "1m")
        for query in queries
    ]


def test_every_grafana_query_has_data_from_a_prometheus_that_scrapes_the_demo(program, tmp_path):
    def has_data(query):
        url = f"http://127.0.0.1:{port}/api/v1/query?{urlencode({'query': query})}"
        with build_opener(ProxyHandler({})).open(url) as answer:
            return any(row["value"][1] != "NaN" for row in json.load(answer)["data"]["result"])

    port, waiting = free_port(), grafana_queries()
    assert len(waiting) > 20
    with running_demo() as link:
        settings = (PROMETHEUS / "prometheus.yml").read_text()
        settings = settings.replace("spillway:9901", urlsplit(link).netloc).replace("5s", "500ms")
        (tmp_path / "prometheus.yml").write_text(settings)
        with (tmp_path / "log").open("w") as log:
            program(
                port,
                "prometheus",
                f"--web.listen-address=127.0.0.1:{port}",
                stderr=log,
                *["--config.file=prometheus.yml", "--storage.tsdb.path=data"],
                cwd=tmp_path,
            )
        eventually(lambda: "ready to receive" in (tmp_path / "log").read_text(), 30)
        for query in waiting:
            print(query)
            eventually(lambda: has_data(query), 40)
