// The small pieces that pages are made of.

import type { ComponentChildren, JSX } from "preact";
import { milliseconds, percent } from "../../format.ts";
import type { Breaker } from "../answers.ts";
import type { Problem } from "../api.ts";

export type Tone = "good" | "warn" | "bad" | "muted";

interface Parent {
  children?: ComponentChildren;
}

export function Card(
  props: Parent & { title: string; hint?: string; aside?: ComponentChildren },
): JSX.Element {
  return (
    <section class="card">
      <header>
        <h2>{props.title}</h2>
        {props.hint && <span class="hint">{props.hint}</span>}
        {props.aside && <div class="aside">{props.aside}</div>}
      </header>
      {props.children}
    </section>
  );
}

export function Tile(
  props: Parent & { label: string; value: string; tone?: Tone | false },
): JSX.Element {
  return (
    <div class="card tile">
      {props.label}
      <strong class={props.tone || ""}>{props.value}</strong>
      <span>{props.children}</span>
    </div>
  );
}

export function Heading(
  props: Parent & { title: string; badges?: ComponentChildren; about: ComponentChildren },
): JSX.Element {
  return (
    <div class="heading">
      <div>
        <h1>
          {props.title} {props.badges}
        </h1>
        <p class="muted">{props.about}</p>
      </div>
      <div class="aside">{props.children}</div>
    </div>
  );
}

export function Badge({ tone, children }: Parent & { tone: Tone }): JSX.Element {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function Notice({ tone, children }: Parent & { tone: Tone }): JSX.Element {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : undefined}>
      {children}
    </div>
  );
}

/** Stands in for a page whose answer has not come. */
export function Missing({ problem }: { problem?: Problem }): JSX.Element | null {
  return problem ? <p class="card empty">{problem.message}</p> : null;
}

export function BreakerBadge({
  breaker,
  prefix = "",
}: {
  breaker: Breaker;
  prefix?: string;
}): JSX.Element {
  const tone = ({ closed: "good", open: "bad", half_open: "warn" } as const)[breaker.state];
  return (
    <Badge tone={breaker.forced && tone === "good" ? "warn" : tone}>
      {prefix}
      {breaker.forced && "forced "}
      {breaker.state.replace("_", "-")}
      {breaker.dry_run && " (dry run)"}
    </Badge>
  );
}

/** How much of an allowance is in use. */
export function Meter({
  share,
  label = percent(share),
}: {
  share: number;
  label?: string;
}): JSX.Element {
  return (
    <span class="meter">
      <span class="track">
        <i class={share >= 0.9 ? "full" : ""} style={{ width: `${Math.min(share, 1) * 100}%` }} />
      </span>
      {label}
    </span>
  );
}

export function latency(value: number | null): string {
  if (value === null) return "–";
  // The histogram's first bucket tells no more than this.
  return value <= 0.5 ? "≤0.5 ms" : milliseconds(value);
}

export function sentence(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
