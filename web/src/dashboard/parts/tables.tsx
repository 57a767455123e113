// Routes, upstreams, limits and events as lists.

import type { JSX } from "preact";
import { clock, count, perSecond } from "../../format.ts";
import { outcomeSeries } from "../../outcomes.ts";
import type { Limit, ProxyEvent, Route, Upstream } from "../answers.ts";
import { linkTo } from "../place.ts";
import { Badge, BreakerBadge, Meter, sentence } from "./basics.tsx";
import { Sparkline } from "./charts.tsx";
import { type Column, latencyColumn, rateColumn, Table, wideOnly } from "./table.tsx";

const notRefusals = ["forwarded", "client_left", "upstream_error", "upstream_timeout"];

export function RouteBadges({ route }: { route: Route }): JSX.Element {
  const { breaker } = route;
  return (
    <>
      {route.degraded && <Badge tone="bad">degraded</Badge>}
      {route.drill && <Badge tone="warn">drill</Badge>}
      {route.exempt && <Badge tone="muted">exempt</Badge>}
      {breaker && (breaker.forced || breaker.state !== "closed") && (
        <BreakerBadge breaker={breaker} prefix="breaker " />
      )}
    </>
  );
}

/** "POST requests at or under /cart" becomes "POST /cart/…". */
function briefly(match: string): string {
  return match
    .replace(/requests for |requests (?=with|to|whose)/, "")
    .replace(/requests at or under (\S*?)\/?(?= |$)/, "$1/…");
}

function Reasons({ outcomes }: { outcomes: Record<string, number> }): JSX.Element {
  const refusals = Object.entries(outcomes).filter(([name]) => !notRefusals.includes(name));
  return (
    <div class="reasons">
      {refusals
        .sort(([, a], [, b]) => b - a)
        .map(([name, rate]) => {
          const { label, color } = outcomeSeries(name);
          return (
            <span key={name} title={perSecond(rate)}>
              <i class="swatch" style={{ color: `var(${color})` }} />
              {label}
            </span>
          );
        })}
    </div>
  );
}

const routeColumns: Column<Route>[] = [
  {
    title: "Route",
    cell: (route) => (
      <>
        <a class="name" href={linkTo("route", { name: route.name })}>
          {route.name}
        </a>
        <RouteBadges route={route} />
        <div class="detail" title={route.match}>
          {briefly(route.match)}
        </div>
      </>
    ),
  },
  wideOnly({
    title: "Last minute",
    class: "trend",
    cell: (route) => <Sparkline {...route.last_minute} />,
  }),
  rateColumn("Admitted", ({ traffic }) => traffic.admitted),
  rateColumn("Refused", ({ traffic }) => traffic.refused, "warn"),
  wideOnly({
    title: "Why",
    class: "why",
    cell: ({ traffic }) => <Reasons outcomes={traffic.outcomes} />,
  }),
  wideOnly(rateColumn("Failed", ({ traffic }) => traffic.failed, "bad")),
  wideOnly(latencyColumn("p50", ({ traffic }) => traffic.p50_ms)),
  latencyColumn("p99", ({ traffic }) => traffic.p99_ms),
];

export function RouteTable({ routes }: { routes: Route[] }): JSX.Element {
  return <Table columns={routeColumns} rows={routes} keyOf={({ name }) => name} />;
}

const upstreamColumns: Column<Upstream>[] = [
  {
    title: "Upstream",
    cell: ({ name, breaker }) => (
      <>
        <a class="name" href={linkTo("upstream", { name })}>
          {name}
        </a>
        {breaker && <BreakerBadge breaker={breaker} prefix="breaker " />}
      </>
    ),
  },
  {
    title: "In flight",
    class: "gauge",
    cell: ({ in_flight, concurrency_limit: limit }) => (
      <Meter
        share={limit ? in_flight / limit : 0}
        label={`${count(in_flight)} of ${limit ? count(limit) : "∞"}`}
      />
    ),
  },
  {
    title: "Queue",
    class: "number short",
    tone: ({ queue_depth }) => (queue_depth ? "warn" : "faint"),
    cell: ({ queue_depth }) => count(queue_depth),
  },
  wideOnly(rateColumn("Calls", ({ calls }) => calls)),
  wideOnly(latencyColumn("p99", ({ p99_ms }) => p99_ms)),
];

export function UpstreamTable({ upstreams }: { upstreams: Upstream[] }): JSX.Element {
  return <Table columns={upstreamColumns} rows={upstreams} keyOf={({ name }) => name} />;
}

export function limitTitle({ route, name }: Limit): string {
  return `${route || "All routes"} / ${/^\d+$/.test(name) ? `limit ${name}` : name}`;
}

const limitColumns: Column<Limit>[] = [
  {
    title: "Limit",
    cell: (limit) => (
      <>
        <a class="name" href={linkTo("limit", { route: limit.route, name: limit.name })}>
          {limitTitle(limit)}
        </a>
        {limit.dry_run && <Badge tone="muted">dry run</Badge>}
        <div class="detail" title={limit.description}>
          {sentence(limit.description)}
        </div>
        {!!limit.keys?.length && (
          <div class="keys">
            {limit.keys.map(({ key, requests, refused }, rank) => (
              <span key={rank} class={refused >= 0.05 ? "warn" : "muted"}>
                <code title={key}>{key.replaceAll("sha256:", "")}</code>
                {perSecond(requests)}
              </span>
            ))}
          </div>
        )}
      </>
    ),
  },
  { title: "In use", class: "gauge", cell: ({ usage }) => <Meter share={usage} /> },
  {
    title: "Refused",
    class: "number",
    tone: ({ refused, dry_run }) => (!refused ? "faint" : dry_run ? undefined : "warn"),
    cell: ({ refused, dry_run }) => (
      <>
        {perSecond(refused)}
        {dry_run && refused > 0 && <div class="detail">would be</div>}
      </>
    ),
  },
];

export function LimitTable({ limits }: { limits: Limit[] }): JSX.Element {
  if (limits.length === 0) return <p class="empty">No limits apply.</p>;
  return (
    <Table columns={limitColumns} rows={limits} keyOf={({ route, name }) => `${route}\n${name}`} />
  );
}

export function EventList({ events }: { events: ProxyEvent[] }): JSX.Element {
  const today = new Date().toDateString();
  return (
    <ol class="events">
      {events.map(({ time, level, text }, at) => {
        const date = new Date(time * 1000);
        const day = date.toLocaleDateString("en", { month: "short", day: "numeric" });
        return (
          <li key={events.length - at} class={`level-${level}`}>
            <time dateTime={date.toISOString()}>
              {date.toDateString() !== today && `${day} `}
              {clock(time)}
            </time>
            <span>{sentence(text)}</span>
          </li>
        );
      })}
    </ol>
  );
}
