# promtool test rules alerts_test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: A proxy that stops answering is down, and another program is not our concern
    interval: 1m
    input_series:
      - {series: 'up{job="shop", instance="a"}', values: 1 1 0x10}
      - {series: 'spillway_build_info{job="shop", instance="a", version="1"}', values: 1 1 stale}
      - {series: 'up{job="database", instance="b"}', values: 0x12}
    alert_rule_test:
      - {eval_time: 3m, alertname: SpillwayDown}
      - eval_time: 10m
        alertname: SpillwayDown
        exp_alerts:
          - exp_labels: {severity: critical, job: shop, instance: a}
            exp_annotations: {summary: Spillway at a does not answer scrapes.}

  - name: Lasting overload and failure alert, but a burst and a rate limit do not
    interval: 1m
    input_series:
      - {series: 'spillway_requests_total{route="cart", outcome="forwarded"}', values: 0+700x20}
      - {series: 'spillway_requests_total{route="cart", outcome="queue_timeout"}', values: 0+200x20}
      - {series: 'spillway_requests_total{route="cart", outcome="upstream_error"}', values: 0+100x20}
      - {series: 'spillway_requests_total{route="api", outcome="forwarded"}', values: 0+700x20}
      - {series: 'spillway_requests_total{route="api", outcome="rate_limit"}', values: 0+900x20}
      - {series: 'spillway_requests_total{route="api", outcome="queue_full"}', values: 0x10 900x10}
    alert_rule_test:
      - {eval_time: 4m, alertname: SpillwaySheddingLoad}
      - eval_time: 16m
        alertname: SpillwaySheddingLoad
        exp_alerts:
          - exp_labels: {severity: critical, route: cart}
            exp_annotations: {summary: "The service is overloaded, and 20% of route cart is refused."}
      - eval_time: 16m
        alertname: SpillwayUpstreamFailing
        exp_alerts:
          - exp_labels: {severity: critical, route: cart}
            exp_annotations: {summary: The service does not answer 10% of route cart.}

  - name: A breaker that flaps alerts, and one that opened once does not
    interval: 1m
    input_series:
      - {series: 'spillway_breaker_state{upstream="bank"}', values: 1 1 2 0 1 1 2 0 1 1 2 0 1}
      - {series: 'spillway_breaker_state{upstream="app", route="a"}', values: 0x8 2 2 0 0}
    alert_rule_test:
      - eval_time: 12m
        alertname: SpillwayBreakerOpen
        exp_alerts:
          - exp_labels: {severity: critical, upstream: bank}
            exp_annotations: {summary: The breaker of bank keeps opening.}

  - name: A route that stays degraded is pointed out after an hour
    interval: 1m
    input_series:
      - {series: 'spillway_requests_total{route="cart", outcome="degraded"}', values: 0+5x70}
    alert_rule_test:
      - {eval_time: 50m, alertname: SpillwayRouteSwitchedOff}
      - eval_time: 65m
        alertname: SpillwayRouteSwitchedOff
        exp_alerts:
          - exp_labels: {severity: warning, route: cart, outcome: degraded}
            exp_annotations: {summary: 'Route cart has answered "degraded" for an hour. Was it forgotten?'}

  - name: Only the replica whose protection is weakened alerts
    interval: 1m
    input_series:
      - {series: 'spillway_config_last_reload_successful{instance="a"}', values: 0x20}
      - {series: 'spillway_config_last_reload_successful{instance="b"}', values: 1x20}
      - {series: 'spillway_cluster_connected{instance="a"}', values: 0x20}
      - {series: 'spillway_cluster_replicas{instance="a"}', values: 3x20}
      - {series: 'spillway_cluster_outages_total{instance="a"}', values: 1x20}
      - {series: 'spillway_cluster_connected{instance="b"}', values: 0x20}
      - {series: 'spillway_cluster_replicas{instance="b"}', values: 0x20}
      - {series: 'spillway_cluster_outages_total{instance="b"}', values: 0x20}
      # Version 0.1.0 without `cluster`.
      - {series: 'spillway_cluster_connected{instance="c"}', values: 0x20}
      - {series: 'spillway_cluster_replicas{instance="c"}', values: 1x20}
      - {series: 'spillway_cluster_outages_total{instance="c"}', values: 0x20}
      - {series: 'spillway_evicted_keys_total{instance="a"}', values: 0+9x20}
      - {series: 'spillway_evicted_keys_total{instance="b"}', values: 9x20}
      - {series: 'spillway_connections_shed_total{instance="a", bound="memory"}', values: 0+9x20}
      - {series: 'spillway_connections_shed_total{instance="b", bound="memory"}', values: 9x20}
    alert_rule_test:
      - eval_time: 20m
        alertname: SpillwayRulesNotLoaded
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "a runs older rules, and would not start with its present file."}
      - eval_time: 20m
        alertname: SpillwayRedisAway
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "a has lost Redis, and keeps to its share of cluster limits."}
      - eval_time: 20m
        alertname: SpillwayKeyTableFull
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: a forgets keys early. Raise bounds.keys.}
      - eval_time: 20m
        alertname: SpillwayClosingConnections
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, bound: memory}
            exp_annotations: {summary: a closes connections to stay within bounds.memory.}
