"""The rate-limit service, called by a real gRPC client with Envoy's published field numbers."""

import resource
import socket
import time

import grpc
import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from harness import SANITIZED, eventually, free_port
from replicas import Redis, await_fleet

METHOD = "/envoy.service.ratelimit.v3.RateLimitService/ShouldRateLimit"
OK, OVER_LIMIT = 1, 2
MINUTE = 2
# From Envoy's rls.proto and ratelimit.proto, not from Spillway's copy. A list is a repeated field.
MESSAGES = {
    "Entry": {"key": (1, "string"), "value": (2, "string")},
    "UInt64Value": {"value": (1, "uint64")},
    "Duration": {"seconds": (1, "int64"), "nanos": (2, "int32")},
    "Descriptor": {"entries": [1, "Entry"], "hits_addend": (3, "UInt64Value")},
    "Request": {
        "domain": (1, "string"),
        "descriptors": [2, "Descriptor"],
        "hits_addend": (3, "uint32"),
    },
    "RateLimit": {"requests_per_unit": (1, "uint32"), "unit": (2, "int32"), "name": (3, "string")},
    "Status": {
        "code": (1, "int32"),
        "current_limit": (2, "RateLimit"),
        "limit_remaining": (3, "uint32"),
        "duration_until_reset": (4, "Duration"),
    },
    "Response": {
        "overall_code": (1, "int32"),
        "statuses": [2, "Status"],
        "response_headers_to_add": [3, "Entry"],
    },
}


def message_classes():
    file = descriptor_pb2.FileDescriptorProto(name="rls.proto", syntax="proto3")
    for name, fields in MESSAGES.items():
        message = file.message_type.add(name=name)
        for field_name, shape in fields.items():
            field = message.field.add(name=field_name, number=shape[0])
            field.label = field.LABEL_REPEATED if isinstance(shape, list) else field.LABEL_OPTIONAL
            if shape[1] in MESSAGES:
                field.type, field.type_name = field.TYPE_MESSAGE, shape[1]
            else:
                field.type = getattr(field, "TYPE_" + shape[1].upper())
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    factory = message_factory.MessageFactory(pool)
    return [factory.GetPrototype(pool.FindMessageTypeByName(n)) for n in ("Request", "Response")]


Request, Response = message_classes()


def descriptor(hits=None, **entries):
    return {
        "entries": [{"key": key, "value": value} for key, value in entries.items()],
        "hits_addend": None if hits is None else {"value": hits},
    }


class Envoy:
    def __init__(self, proxy, channel):
        self.proxy, self.channel = proxy, channel

    def send(self, message, method=METHOD, timeout=20):
        return Response.FromString(self.channel.unary_unary(method)(message, timeout=timeout))

    def ask(self, *descriptors, domain="edge", hits=0, **options):
        request = Request(domain=domain, descriptors=descriptors, hits_addend=hits)
        return self.send(request.SerializeToString(), **options)

    def codes(self, count, *descriptors, **options):
        return [self.ask(*descriptors, **options).overall_code for _ in range(count)]


@pytest.fixture
def envoy(front, service, cleanup):
    def start(rules):
        address = f"127.0.0.1:{free_port()}"
        proxy = front(service, f"envoy: {{listen: '{address}'}}\ntrusted_proxies: []\n{rules}")
        channel = grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)])
        return Envoy(proxy, cleanup.enter_context(channel))

    return start


def test_ok_until_the_limit_and_then_over_it(envoy):
    client = envoy("limits: [{name: plan, rate: 3/min, per: ip}, {name: all, rate: 90/10s}]")
    alice = descriptor(remote_address="192.0.2.1")
    first = client.ask(alice)
    assert first.overall_code == OK and not first.response_headers_to_add
    [status] = first.statuses
    limit = status.current_limit
    assert (status.code, status.limit_remaining) == (OK, 2)
    assert (limit.name, limit.requests_per_unit, limit.unit) == ("plan", 3, MINUTE)
    assert client.codes(3, alice) == [OK, OK, OVER_LIMIT]

    both = client.ask(descriptor(remote_address="192.0.2.2"), alice)
    assert both.overall_code == OVER_LIMIT
    assert [(s.code, s.limit_remaining) for s in both.statuses] == [(OK, 3), (OVER_LIMIT, 0)]
    assert 40 < both.statuses[1].duration_until_reset.seconds <= 60
    [field] = both.response_headers_to_add
    assert field.key == "retry-after" and 40 < int(field.value) <= 60
    assert client.proxy.metric("envoy_calls_total", result="ok") == 3
    assert client.proxy.metric("envoy_calls_total", result="over_limit") == 2
    assert client.proxy.metric("limit_refusals_total", limit="plan") == 2


def test_a_limit_without_a_name_is_reported_too(envoy):
    [status] = envoy("limits: [{rate: 3/min}]").ask(descriptor(a="b")).statuses
    assert (status.current_limit.requests_per_unit, status.limit_remaining) == (3, 2)
    assert status.duration_until_reset.seconds > 0


@pytest.mark.parametrize("scope", ["", ", scope: cluster"])
def test_a_call_that_one_descriptor_refuses_charges_no_other(envoy, tmp_path, cleanup, scope):
    redis = Redis(tmp_path)
    cleanup.callback(redis.kill)
    client = envoy(
        f"cluster: {{redis: '{redis.start().url}', name: edge, timeout: 2s}}\n"
        f"limits: [{{rate: 3/h, per: 'header:user'{scope}}}]"
    )
    await_fleet([client.proxy])
    spent, other = descriptor(user="spent"), descriptor(user="other")
    assert client.codes(4, descriptor(user="third"), spent) == [OK, OK, OK, OVER_LIMIT]
    assert client.codes(3, other, spent) + client.codes(3, spent, other) == [OVER_LIMIT] * 6
    assert client.codes(4, other) == [OK, OK, OK, OVER_LIMIT]


def test_a_descriptor_meets_the_routes_and_counts_that_a_request_would(envoy):
    client = envoy(
        """
routes:
  - name: item
    match: {host: shop.test, path: "/items/{id}", methods: [POST]}
    deny: {ips: [203.0.113.0/24]}
    limits: [{rate: 2/h, per: ["param:id", "header:tenant"]}]
  - name: inner
    match: {headers: {domain: mesh, generic_key: slow}}
    limits: [{rate: 1/h}]"""
    )
    item = {"host": "Shop.test:443", "method": "POST", "path": "/items/7?x", "tenant": "a"}
    assert client.codes(3, descriptor(**item)) == [OK, OK, OVER_LIMIT]
    for change in {"tenant": "b"}, {"path": "/items/8"}, {"method": "GET"}, {"host": "other"}:
        assert client.codes(1, descriptor(**item | change)) == [OK]
    denied = item | {"tenant": "c", "remote_address": "203.0.113.9"}
    assert client.codes(1, descriptor(**denied)) == [OVER_LIMIT]
    assert client.codes(2, descriptor(generic_key="slow")) == [OK, OK]
    assert client.codes(2, descriptor(generic_key="slow"), domain="mesh") == [OK, OVER_LIMIT]
    assert client.proxy.ask("/", fields={"domain": "mesh", "generic_key": "slow"}).status == 429


def test_hits_multiply_the_cost_and_a_descriptors_own_come_first(envoy):
    client = envoy("limits: [{name: tokens, rate: 100/h, cost: 2}]")

    def left(*args, **options):
        return client.ask(*args, **options).statuses[0].limit_remaining

    assert client.codes(1, descriptor(a="b"), hits=51) == [OVER_LIMIT]
    assert left(descriptor(a="b")) == 98
    assert left(descriptor(a="b"), hits=10) == 78
    assert left(descriptor(4, a="b"), hits=10) == 70
    assert left(descriptor(0, a="b")) == 70
    assert client.codes(1, descriptor(2**64 - 1, a="b")) == [OVER_LIMIT]
    assert left(descriptor(a="b")) == 68


def test_only_rate_limits_apply_and_no_wait_outlasts_the_deadline(envoy):
    client = envoy(
        """
routes:
  - {name: paced, match: {path: /paced}, limits: [{rate: 1/30s, max_wait: 1min}]}
  - {name: soon, match: {path: /soon}, limits: [{rate: 1/300ms, max_wait: 1min}]}
  - {name: default, degraded: true, limits: [{concurrency: 1}, {rate: 1/h, dry_run: true}]}"""
    )
    assert client.codes(3, descriptor(path="/")) == [OK] * 3
    assert client.codes(2, descriptor(path="/paced")) == [OK, OVER_LIMIT]
    began = time.monotonic()
    assert client.codes(2, descriptor(path="/soon")) == [OK, OK]
    assert time.monotonic() - began >= 0.3


def test_bad_calls_get_a_status_and_use_up_nothing(envoy):
    client = envoy("limits: [{rate: 1/h}]")
    code, good = grpc.StatusCode, descriptor(a="b")
    for expected, call in [
        (code.INVALID_ARGUMENT, lambda: client.ask()),
        (code.INVALID_ARGUMENT, lambda: client.ask(good, domain="")),
        (code.INVALID_ARGUMENT, lambda: client.ask(good, descriptor(remote_address="nobody"))),
        (code.INVALID_ARGUMENT, lambda: client.ask(*[good] * 257)),
        (code.RESOURCE_EXHAUSTED, lambda: client.ask(descriptor(a="b" * 300_000))),
        (code.INTERNAL, lambda: client.send(b"\xff\xff")),
        (code.UNIMPLEMENTED, lambda: client.ask(good, method=METHOD.replace("v3", "v2"))),
    ]:
        with pytest.raises(grpc.RpcError) as error:
            call()
        assert error.value.code() == expected
    assert client.proxy.metric("envoy_calls_total", result="invalid") == 7
    assert client.codes(2, descriptor(path="no slash")) == [OK, OVER_LIMIT]

    client.proxy.reload(client.proxy.file.read_text().replace("1/h", "2/h"))
    assert client.codes(2, good) == [OK, OVER_LIMIT]


def test_replicas_answer_from_one_cluster_limit(envoy, tmp_path, cleanup):
    redis = Redis(tmp_path)
    cleanup.callback(redis.kill)
    rules = (
        f"cluster: {{redis: '{redis.start().url}', name: edge, replicas: 2, timeout: 2s}}\n"
        "limits: [{rate: 7/h, per: 'header:user', scope: cluster}]"
    )
    a, b = envoy(rules), envoy(rules)
    await_fleet([a.proxy, b.proxy])
    user = descriptor(user="u")
    assert a.codes(1, descriptor(0, user="u")) + a.codes(1, user, hits=8) == [OK, OVER_LIMIT]
    assert a.codes(1, user, hits=5) + b.codes(1, user, hits=3) == [OK, OVER_LIMIT]
    assert b.codes(3, user) + a.codes(1, user) == [OK, OK, OVER_LIMIT, OVER_LIMIT]


@pytest.mark.skipif(resource.getrlimit(resource.RLIMIT_NOFILE)[1] < 11_000, reason="ulimit -n")
@pytest.mark.skipif(SANITIZED, reason="the first calls would time out before the last is made")
def test_a_connection_beyond_ten_thousand_busy_ones_is_closed(front, service, cleanup):
    port = free_port()
    front(service, f"envoy: {{listen: '127.0.0.1:{port}'}}")
    head = f"POST {METHOD} HTTP/1.1\r\nHost: a\r\nContent-Type: application/grpc\r\n"

    def begin_call():
        client = cleanup.enter_context(socket.create_connection(("127.0.0.1", port)))
        client.sendall(head.encode() + b"Content-Length: 9\r\n\r\n")
        return client

    def is_closed(client):
        client.settimeout(0.2)
        try:
            return client.recv(1) == b""
        except OSError as error:
            return isinstance(error, ConnectionResetError)

    for _ in range(10_000):
        begin_call()
    assert eventually(lambda: is_closed(begin_call()), 5)
