// A chart over time that follows its container's width and the colour scheme. Its legend shows the
// values under the pointer, and all charts of a page share one cursor.

import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import "./chart.css";
import { element, setText } from "./dom.ts";

export interface Series {
  label: string;
  /** A colour variable of theme.css, such as "--teal". */
  color: string;
  /** Stacked series pile up in the order given. */
  shape: "stacked" | "area" | "line" | "dashed";
  hideWhenZero?: boolean;
}

export interface ChartOptions {
  series: Series[];
  format: (value: number) => string;
  height?: number;
  /** Label times in UTC instead of the reader's zone. */
  utc?: boolean;
  /** With no pointer over the chart, the legend shows the last values. */
  live?: boolean;
}

/** Null is a gap. */
export type Values = (number | null)[];

const darkScheme = matchMedia("(prefers-color-scheme: dark)");
const [minute, hour, day] = [60, 3600, 86_400];
const timeLabels = [
  [day, "{MMM} {D}"],
  [minute, "{HH}:{mm}"],
  [0, "{HH}:{mm}:{ss}"],
] as const;

function colorOf(variable: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(variable);
}

function swatch(color: string): HTMLElement {
  const mark = element("i", "swatch");
  mark.style.color = `var(${color})`;
  return mark;
}

export class Chart {
  readonly root = element("div", "chart");
  private readonly plot: uPlot;
  private readonly options: ChartOptions;
  private readonly entries: { root: HTMLElement; value: HTMLElement }[];
  private readonly moment = element("span", "moment");
  private readonly resizes: ResizeObserver;
  private readonly repaint = (): void => this.plot.redraw(false, true);
  private values: Values[] = [];

  constructor(options: ChartOptions) {
    this.options = options;
    this.entries = options.series.map(({ label, color, shape }) => {
      const value = element("b");
      return { root: element("span", shape, swatch(color), label, value), value };
    });
    const canvas = element("div", "canvas");
    const legend = element("div", "legend", ...this.entries.map(({ root }) => root), this.moment);
    this.root.append(canvas, legend);
    this.plot = new uPlot(this.plotOptions(), [[], ...options.series.map(() => [])], canvas);
    this.resizes = new ResizeObserver(() => {
      if (canvas.clientWidth) this.plot.setSize({ width: canvas.clientWidth, height: this.height });
    });
    this.resizes.observe(canvas);
    darkScheme.addEventListener("change", this.repaint);
  }

  /** `times` are seconds since 1970, ascending; `values` has one list for each series. */
  draw(times: number[], values: Values[]): void {
    this.values = values;
    const pile = times.map(() => 0);
    const plotted = this.options.series.map(({ shape, hideWhenZero }, index) => {
      const own = values[index] ?? [];
      const hidden = Boolean(hideWhenZero) && !own.some(Boolean);
      const entry = this.entries[index];
      if (entry) entry.root.hidden = hidden;
      if (shape !== "stacked") return hidden ? own.map(() => null) : own;
      return own.map((value, at) => {
        if (value === null) return null;
        pile[at] = (pile[at] ?? 0) + value;
        return pile[at];
      });
    });
    this.plot.setData([times, ...plotted]);
    this.showValues(this.plot);
  }

  destroy(): void {
    darkScheme.removeEventListener("change", this.repaint);
    this.resizes.disconnect();
    this.plot.destroy();
  }

  private get height(): number {
    return this.options.height ?? 200;
  }

  private dateOf(seconds: number): Date {
    const date = new Date(seconds * 1000);
    return this.options.utc ? uPlot.tzDate(date, "Etc/UTC") : date;
  }

  private showValues({ cursor, data: [times] }: uPlot): void {
    const pointed = cursor.idx ?? null;
    const at = pointed ?? (this.options.live ? times.length - 1 : -1);
    this.entries.forEach(({ value }, index) => {
      const shown = this.values[index]?.[at] ?? null;
      setText(value, shown === null ? "" : this.options.format(shown));
    });
    const time = pointed === null ? undefined : times[pointed];
    const long = (times[times.length - 1] ?? 0) - (times[0] ?? 0) > 12 * hour;
    const spell = uPlot.fmtDate(`${long ? "{MMM} {D} " : ""}{HH}:{mm}:{ss}`);
    setText(this.moment, time === undefined ? "" : spell(this.dateOf(time)));
  }

  private plotOptions(): uPlot.Options {
    const { series, format } = this.options;
    const stacked = series.flatMap(({ shape }, index) => (shape === "stacked" ? [index + 1] : []));
    const axis: uPlot.Axis = {
      font: `11px ${colorOf("--font")}`,
      stroke: () => colorOf("--muted"),
      ticks: { show: false },
    };
    return {
      width: 300,
      height: this.height,
      padding: [10, 8, 0, 0],
      legend: { show: false },
      tzDate: (seconds) => this.dateOf(seconds),
      cursor: { y: false, points: { show: false }, drag: { x: false }, sync: { key: "page" } },
      hooks: { setCursor: [(plot) => this.showValues(plot)] },
      scales: { y: { range: (_plot, _least, most) => [0, most ? most * 1.08 : 1] } },
      axes: [
        {
          ...axis,
          size: 26,
          space: 76,
          grid: { show: false },
          values: (plot, ticks, _axis, _space, step) => {
            const spell = uPlot.fmtDate(timeLabels.find(([least]) => step >= least)?.[1] ?? "");
            const fits = (tick: number): boolean => plot.valToPos(tick, "x") < plot.width - 80;
            return ticks.map((tick) => (fits(tick) ? spell(this.dateOf(tick)) : ""));
          },
        },
        {
          ...axis,
          size: 54,
          space: 34,
          grid: { stroke: () => colorOf("--grid"), width: 1 },
          values: (_plot, ticks) => ticks.map(format),
        },
      ],
      series: [
        {},
        ...series.map((one, at) => plotSeries(one, () => !!this.entries[at]?.root.hidden)),
      ],
      bands: stacked.slice(1).map((upper, below) => ({ series: [upper, stacked[below] ?? 1] })),
    };
  }
}

function plotSeries({ color, shape }: Series, isHidden: () => boolean): uPlot.Series {
  const opacity = { stacked: "cc", area: "2e", line: "00", dashed: "00" }[shape];
  return {
    stroke: () => colorOf(color),
    fill: () => colorOf(color) + (isHidden() ? "00" : opacity),
    // An outline would trace series that are zero along the top of those below them.
    width: shape === "stacked" ? 0 : 1.5,
    dash: shape === "dashed" ? [5, 4] : [],
    // A value between two gaps has no line to be seen by.
    points: { show: false, size: 3, fill: () => colorOf(color), filter: lonePoints },
  };
}

function lonePoints(plot: uPlot, series: number): number[] {
  const values = Array.from(plot.data[series] ?? []);
  const isGap = (at: number): boolean => (values[at] ?? null) === null;
  return values.flatMap((_value, at) => (!isGap(at) && isGap(at - 1) && isGap(at + 1) ? [at] : []));
}
