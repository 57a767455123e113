"""The command line."""

import re

import pytest

from certificates import Authority
from harness import ROOT, free_port, rules_for, spillway


def test_run_needs_only_an_upstream(new_proxy, service):
    proxy = new_proxy().start(["--upstream", service.url])
    assert proxy.ask().status == 200
    assert proxy.metric("requests_total", route="default", outcome="forwarded") == 1


@pytest.mark.parametrize("command", [["check"], ["run", "--config"]])
def test_bad_rules_give_file_line_column_and_cause(tmp_path, command):
    file = tmp_path / "bad.yaml"
    file.write_text(
        rules_for("http://127.0.0.1:1", "routes:\n  - name: a\n    limits: [{rate: 100}]")
    )
    result = spillway(*command, file)
    assert result.returncode == 1
    assert re.match(rf"{file}:5:21: .*100/s", result.stderr)


def test_a_missing_file_is_named(tmp_path):
    result = spillway("check", tmp_path / "none.yaml")
    assert result.returncode == 1 and "none.yaml" in result.stderr


def test_a_port_in_use_is_named(service):
    result = spillway(
        "run",
        "--upstream",
        "http://127.0.0.1:1",
        "--listen",
        f"127.0.0.1:{service.port}",
        "--admin-listen",
        f"127.0.0.1:{free_port()}",
    )
    assert result.returncode == 1
    assert f"cannot listen on 127.0.0.1:{service.port}: Address already in use" in result.stderr


def test_forwarding_to_its_own_address_is_refused():
    result = spillway("run", "--upstream", "http://localhost:8080")
    assert result.returncode == 1 and "Spillway's own address" in result.stderr


@pytest.mark.parametrize("arguments", [[], ["run"], ["frob"], ["check"]])
def test_a_wrong_call_exits_with_2_and_points_to_help(arguments):
    result = spillway(*arguments)
    assert result.returncode == 2 and "--help" in result.stderr


def test_check_restates_the_rules():
    result = spillway("check", ROOT / "config/login-protection.yaml")
    assert result.returncode == 0 and "login" in result.stdout


@pytest.mark.parametrize(
    "rest, cause",
    [
        ("tls: {cert: nope, key: nope}", "nope"),
        ("envoy: {listen: ':1', tls: {cert: nope, key: nope}}", "nope"),
        ("  other: {url: 'https://a.test', ca: nope}", "nope"),
        ("cluster: {redis: 'rediss://a.test', name: a, ca: nope}", "nope"),
        ("system: {cpu: 0.8, cgroup: /nope}", "/nope"),
        ("listen: 127.0.0.1:1", "Spillway's own address"),
    ],
)
def test_only_check_here_fails_for_what_this_machine_lacks(tmp_path, rest, cause):
    file = tmp_path / "rules.yaml"
    file.write_text(rules_for("http://127.0.0.1:1", rest))
    assert spillway("check", file).returncode == 0
    result = spillway("check", "--here", file)
    assert result.returncode == 1 and cause in result.stderr


def test_check_here_finds_files_beside_the_rules_and_heeds_the_listen_option(tmp_path):
    Authority(tmp_path).issue("a")
    file = tmp_path / "rules.yaml"
    file.write_text(rules_for("http://127.0.0.1:8080", "tls: {cert: a.crt, key: a.key}"))
    result = spillway("check", "--here", "--listen", ":80", file)
    assert (result.returncode, result.stdout) == (0, spillway("check", file).stdout)


def test_explain_names_the_route_and_the_key(tmp_path):
    file = tmp_path / "rules.yaml"
    file.write_text(
        rules_for(
            "http://127.0.0.1:1",
            """routes:
  - {name: item, match: {path: "/items/{id}", headers: {A: b}},
     limits: [{rate: 5/s, per: "param:id"}]}""",
        )
    )
    result = spillway("explain", "--config", file, "-H", "A: b", "GET", "http://shop/Items/Xy7")
    assert result.returncode == 0 and "item" in result.stdout and "Xy7" in result.stdout


def test_the_demo_shows_admissions_refusals_and_lines_to_try():
    result = spillway("demo", "--seconds", 7)
    assert result.returncode == 0, result.stderr
    assert re.search(r"curl -i http://127.0.0.1:\d+/hello", result.stdout)
    searches = re.findall(r"^/search .* (\d+) +(\d+)  \d+ rate_limit$", result.stdout, re.M)
    assert 200 < sum(int(admitted) for admitted, _ in searches) <= 400
    assert "breaker_open" in result.stdout
