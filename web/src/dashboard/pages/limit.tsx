import type { JSX } from "preact";
import { percent } from "../../format.ts";
import type { HeavyKey, LimitDetail } from "../answers.ts";
import { usePoll, withQuery } from "../api.ts";
import { Badge, Card, Heading, Meter, Missing, sentence } from "../parts/basics.tsx";
import { LiveChart } from "../parts/charts.tsx";
import { type Column, rateColumn, Table, wideOnly } from "../parts/table.tsx";
import { limitTitle } from "../parts/tables.tsx";
import { linkTo } from "../place.ts";

export function LimitPage({ route, name }: { route: string; name: string }): JSX.Element {
  const { answer: limit, problem } = usePoll<LimitDetail>(withQuery("limit", { route, name }));
  if (!limit || problem?.status === 404) return <Missing problem={problem} />;
  const { history, keys } = limit;
  const refused = limit.dry_run ? "Would refuse" : "Refused";
  return (
    <>
      <Heading
        title={limitTitle(limit)}
        badges={limit.dry_run && <Badge tone="muted">dry run</Badge>}
        about={sentence(limit.description)}
      >
        {route && (
          <a class="button" href={linkTo("route", { name: route })}>
            Its route
          </a>
        )}
        <a class="button" href={linkTo("rules")}>
          Edit
        </a>
      </Heading>
      <div class="columns">
        <Card title="In use" hint={keys ? "by the key nearest to its limit" : "of what it allows"}>
          <LiveChart
            end={history.end}
            format={percent}
            series={[
              { label: "In use", color: "--teal", shape: "area", values: history.usage },
              {
                label: "Limit",
                color: "--slate",
                shape: "dashed",
                values: history.usage.map(() => 1),
              },
            ]}
          />
        </Card>
        <Card title={refused} hint="requests per second">
          <LiveChart
            key={refused}
            end={history.end}
            series={[{ label: refused, color: "--amber", shape: "area", values: history.refused }]}
          />
        </Card>
      </div>
      {keys && <HeavyKeys keys={keys} refused={refused} />}
    </>
  );
}

function HeavyKeys({ keys, refused }: { keys: HeavyKey[]; refused: string }): JSX.Element {
  const columns: Column<HeavyKey>[] = [
    { title: "Key", cell: ({ key }) => <code class="key">{key}</code> },
    wideOnly({ title: "In use", class: "gauge", cell: ({ usage }) => <Meter share={usage} /> }),
    rateColumn("Requests", (key) => key.requests),
    rateColumn(refused, (key) => key.refused, "warn"),
  ];
  return (
    <Card
      title="Heaviest keys"
      hint="estimated over about ten seconds; headers, cookies and queries are masked"
    >
      <Table columns={columns} rows={keys} keyOf={(_key, rank) => rank} />
      {keys.length === 0 && <p class="empty">No request has met this limit lately.</p>}
    </Card>
  );
}
