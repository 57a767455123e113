// What the API answers, as docs/api.md describes it. Rates are per second.

import type { Values } from "../chart.ts";

export type Rates = Record<"admitted" | "refused" | "failed", number>;

export interface Traffic extends Rates {
  outcomes: Record<string, number>;
  p50_ms: number | null;
  p99_ms: number | null;
}

export interface LatencyHistory {
  end: number;
  p50_ms: Values;
  p99_ms: Values;
}

export interface TrafficHistory extends LatencyHistory {
  outcomes: Record<string, Values>;
  failed: Values;
}

export interface Breaker {
  state: "closed" | "open" | "half_open";
  forced: boolean;
  dry_run: boolean;
  trips: number;
}

export interface Route {
  name: string;
  match: string;
  upstream: string;
  exempt: boolean;
  degraded: boolean;
  drill: boolean;
  breaker: Breaker | null;
  traffic: Traffic;
  last_minute: { admitted: Values; refused: Values };
}

export interface RouteDetail extends Route {
  treatment: string[];
  limits: Limit[];
  history: TrafficHistory;
}

export interface Upstream {
  name: string;
  adaptive: boolean;
  in_flight: number;
  concurrency_limit: number | null;
  queue_depth: number;
  queue_size: number;
  breaker: Breaker | null;
  calls: number;
  p50_ms: number | null;
  p99_ms: number | null;
}

export interface UpstreamDetail extends Upstream {
  history: LatencyHistory &
    Record<"in_flight" | "concurrency_limit" | "queue_depth" | "breaker" | "calls", Values>;
}

export interface HeavyKey {
  key: string;
  requests: number;
  refused: number;
  usage: number;
}

export interface Limit {
  route: string;
  name: string;
  description: string;
  dry_run: boolean;
  usage: number;
  refused: number;
  keys: HeavyKey[] | null;
}

export interface LimitDetail extends Limit {
  history: { end: number; usage: Values; charged: Values; refused: Values };
}

export interface ProxyEvent {
  time: number;
  kind: string;
  level: "info" | "warn" | "error";
  text: string;
}

export type Action = "degrade" | "open_breaker" | "close_breaker" | "drill";

export interface Switch {
  id: string;
  description: string;
  scope: "fleet" | "replica";
  note: string;
  seconds_left: number;
}

export interface Status {
  version: string;
  uptime_seconds: number;
  ready: boolean;
  rules_version: string;
  reload_failure: string | null;
  cluster: { connected: boolean; replicas: number } | null;
  traffic: Traffic;
  switches: Switch[];
  events: ProxyEvent[];
  routes: Route[];
  route_count: number;
  upstreams: Upstream[];
  upstream_count: number;
  limits: Limit[];
  limit_count: number;
}

export interface RulesFile {
  file: string;
  text: string;
  version: string;
  in_force: boolean;
  read_only: string | null;
}

export interface Replica
  extends Record<keyof Rates | "p99_ms" | "uptime_seconds" | "switches", number | null> {
  id: string;
  address: string;
  is_this_one: boolean;
  health: "ready" | "draining" | "reload_failed" | "silent" | "unknown";
  rules_version: string;
}

export interface Fleet {
  connected: boolean;
  current: boolean;
  totals: Rates;
  replicas: Replica[];
  routes: (Rates & { name: string })[];
}
