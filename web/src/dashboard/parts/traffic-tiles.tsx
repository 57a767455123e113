import type { JSX } from "preact";
import { percent, perSecond } from "../../format.ts";
import type { Rates, Traffic } from "../answers.ts";
import { latency, Tile } from "./basics.tsx";

export function TrafficTiles({ traffic }: { traffic: Traffic }): JSX.Element {
  const { admitted, refused } = traffic;
  const offered = admitted + refused;
  return (
    <div class="tiles">
      <Tile label="Admitted" value={perSecond(admitted)}>
        {offered ? `of ${perSecond(offered)} offered` : "no requests just now"}
      </Tile>
      <TroubleTiles {...traffic} />
      <Tile label="Latency, p99" value={latency(traffic.p99_ms)}>
        p50 {latency(traffic.p50_ms)}
      </Tile>
    </div>
  );
}

export function TroubleTiles({ admitted, refused, failed }: Rates): JSX.Element {
  return (
    <>
      <Tile label="Refused" value={perSecond(refused)} tone={refused > 0 && "warn"}>
        {percent(refused / (admitted + refused || 1))} of requests
      </Tile>
      <Tile label="Failed at the service" value={perSecond(failed)} tone={failed > 0 && "bad"}>
        {percent(failed / (admitted || 1))} of admitted
      </Tile>
    </>
  );
}
