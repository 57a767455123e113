// Every replica of the cluster, from the heartbeats that they leave in Redis.

import type { JSX } from "preact";
import { count, perSecond, span } from "../../format.ts";
import type { Fleet, Replica } from "../answers.ts";
import { usePoll } from "../api.ts";
import { Badge, Card, Missing, Tile, type Tone } from "../parts/basics.tsx";
import { type Column, latencyColumn, rateColumn, Table, wideOnly } from "../parts/table.tsx";
import { TroubleTiles } from "../parts/traffic-tiles.tsx";
import { linkTo } from "../place.ts";

const healths: Record<Replica["health"], [Tone, string]> = {
  ready: ["good", "ready"],
  draining: ["warn", "shutting down"],
  reload_failed: ["bad", "reload failed"],
  silent: ["bad", "silent"],
  unknown: ["muted", "no figures"],
};

const routeColumns: Column<Fleet["routes"][number]>[] = [
  {
    title: "Route",
    cell: ({ name }) => (
      <a class="name" href={linkTo("route", { name })}>
        {name}
      </a>
    ),
  },
  rateColumn("Admitted", ({ admitted }) => admitted),
  rateColumn("Refused", ({ refused }) => refused, "warn"),
  rateColumn("Failed", ({ failed }) => failed, "bad"),
];

export function FleetPage(): JSX.Element {
  const { answer: fleet, problem } = usePoll<Fleet>("fleet");
  if (!fleet) return <Missing problem={problem} />;
  if (!fleet.current) return <p class="card empty">Waiting for the replicas' heartbeats…</p>;
  const { replicas, totals } = fleet;
  const ready = replicas.filter(({ health }) => health === "ready").length;
  const versions = new Set(replicas.map(({ rules_version }) => rules_version)).size;
  return (
    <>
      <div class="tiles">
        <Tile
          label="Replicas ready"
          value={`${count(ready)} of ${count(replicas.length)}`}
          tone={ready < replicas.length && "warn"}
        >
          {versions > 1 ? (
            <b class="warn">{versions} versions of the rules</b>
          ) : (
            "with the same rules"
          )}
        </Tile>
        <Tile label="Admitted" value={perSecond(totals.admitted)}>
          over all replicas
        </Tile>
        <TroubleTiles {...totals} />
      </div>
      <Replicas replicas={replicas} />
      <Card title="Routes" hint="active ones, over all replicas">
        <Table columns={routeColumns} rows={fleet.routes} keyOf={({ name }) => name} />
        {fleet.routes.length === 0 && <p class="empty">No replica has requests just now.</p>}
      </Card>
    </>
  );
}

function Replicas({ replicas }: { replicas: Replica[] }): JSX.Element {
  const ownVersion = replicas.find(({ is_this_one }) => is_this_one)?.rules_version;
  const columns: Column<Replica>[] = [
    {
      title: "Replica",
      cell: (replica) => (
        <>
          <span class="name">{replica.address}</span>
          <Badge tone={healths[replica.health][0]}>{healths[replica.health][1]}</Badge>
          {replica.is_this_one && <Badge tone="muted">this one</Badge>}
          {replica.rules_version !== ownVersion && <Badge tone="warn">other rules</Badge>}
          <div class="detail">
            rules <code>{replica.rules_version}</code>
            {replica.uptime_seconds !== null && ` · up ${span(replica.uptime_seconds)}`}
          </div>
        </>
      ),
    },
    wideOnly({
      title: "Switches",
      class: "number",
      tone: ({ switches }) => (switches ? "warn" : "faint"),
      cell: ({ switches }) => switches ?? "–",
    }),
    rateColumn("Admitted", ({ admitted }) => admitted),
    rateColumn("Refused", ({ refused }) => refused, "warn"),
    wideOnly(rateColumn("Failed", ({ failed }) => failed, "bad")),
    wideOnly(latencyColumn("p99", ({ p99_ms }) => p99_ms)),
  ];
  return (
    <Card title="Replicas">
      <Table class="replicas" columns={columns} rows={replicas} keyOf={({ id }) => id} />
    </Card>
  );
}
