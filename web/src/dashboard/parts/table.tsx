// A table that is given by its columns, and the kinds of column that several pages share.

import type { ComponentChildren, JSX } from "preact";
import { perSecond } from "../../format.ts";
import { latency, type Tone } from "./basics.tsx";

export interface Column<Row> {
  title: string;
  /** For the heading and every cell. */
  class?: string;
  tone?: (row: Row) => Tone | "faint" | undefined;
  cell: (row: Row) => ComponentChildren;
}

interface TableProps<Row> {
  class?: string;
  columns: Column<Row>[];
  rows: Row[];
  keyOf: (row: Row, rank: number) => string | number;
}

export function Table<Row>({ columns, rows, keyOf, ...props }: TableProps<Row>): JSX.Element {
  return (
    <table class={`fixed ${props.class ?? ""}`}>
      <thead>
        <tr>
          {columns.map((column) => (
            <th key={column.title} class={column.class}>
              {column.title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, rank) => (
          <tr key={keyOf(row, rank)}>
            {columns.map((column) => (
              <td key={column.title} class={`${column.class ?? ""} ${column.tone?.(row) ?? ""}`}>
                {column.cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** `tone` is that of a rate above zero. */
export function rateColumn<Row>(
  title: string,
  rateOf: (row: Row) => number | null,
  tone?: Tone,
): Column<Row> {
  return {
    title,
    class: "number",
    tone: (row) => (rateOf(row) ? tone : "faint"),
    cell: (row) => {
      const rate = rateOf(row);
      return rate === null ? "–" : perSecond(rate);
    },
  };
}

export function latencyColumn<Row>(
  title: string,
  millisecondsOf: (row: Row) => number | null,
): Column<Row> {
  return { title, class: "number", cell: (row) => latency(millisecondsOf(row)) };
}

/** Left out on a narrow screen. */
export function wideOnly<Row>(column: Column<Row>): Column<Row> {
  return { ...column, class: `${column.class ?? ""} wide-only` };
}
