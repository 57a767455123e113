# A limit that refuses a client is doing its job, so it raises no alert. These tell of a service in
# trouble, and of protection that is weaker than the rules say.
groups:
  - name: spillway
    rules:
      - alert: SpillwayDown
        # Found by its metrics, so the job may have any name.
        expr: up == 0 and on (job, instance) max_over_time(spillway_build_info[1h])
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Spillway at {{ $labels.instance }} does not answer scrapes.

      - alert: SpillwaySheddingLoad
        expr: |
          sum by (job, route) (rate(spillway_requests_total{outcome=~"queue_full|queue_timeout|system_load"}[5m]))
            / sum by (job, route) (rate(spillway_requests_total[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The service is overloaded, and {{ $value | humanizePercentage }} of route {{ $labels.route }} is refused.

      - alert: SpillwayUpstreamFailing
        expr: |
          sum by (job, route) (rate(spillway_requests_total{outcome=~"upstream_error|upstream_timeout"}[5m]))
            / sum by (job, route) (rate(spillway_requests_total[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The service does not answer {{ $value | humanizePercentage }} of route {{ $labels.route }}.

      - alert: SpillwayBreakerOpen
        # A breaker that closes for a moment after each probe is still open most of the time.
        expr: max by (job, upstream, route) (avg_over_time((spillway_breaker_state > bool 0)[5m:15s])) > 0.5
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The breaker of {{ or $labels.route $labels.upstream }} keeps opening.

      - alert: SpillwayRouteSwitchedOff
        expr: sum by (job, route, outcome) (rate(spillway_requests_total{outcome=~"degraded|drill"}[5m])) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Route {{ $labels.route }} has answered "{{ $labels.outcome }}" for an hour. Was it forgotten?

      - alert: SpillwayRulesNotLoaded
        expr: spillway_config_last_reload_successful == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} runs older rules, and would not start with its present file."

      - alert: SpillwayRedisAway
        # Without `cluster`, Spillway is not connected either, but counts no replicas. The last line
        # is for version 0.1.0, which counts one.
        expr: |
          spillway_cluster_connected == 0 and on (job, instance) spillway_cluster_replicas > 0
            unless on (job, instance) spillway_cluster_outages_total == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has lost Redis, and keeps to its share of cluster limits."

      - alert: SpillwayKeyTableFull
        expr: rate(spillway_evicted_keys_total[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} forgets keys early. Raise bounds.keys."

      - alert: SpillwayClosingConnections
        expr: rate(spillway_connections_shed_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} closes connections to stay within bounds.{{ $labels.bound }}."
