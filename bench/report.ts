import type { Sample, Tool } from './tools.ts';

export interface Measurement extends Sample {
  roundTrip: number;
  work: string;
  tool: Tool;
}

const HEADINGS = ['Round trip', 'Work', 'Tool', 'Seconds', 'Speed vs Helm', 'Over floor', 'Requests', 'Peak MB'];

/** A Markdown table of medians. */
export function report(measurements: Measurement[]): string {
  const rows = groups(measurements, ({ roundTrip, work }) => `${roundTrip} ${work}`).flatMap((comparable) => {
    const secondsOf = (tool: Tool): number | undefined =>
      median(comparable.filter((one) => one.tool === tool).map((one) => one.seconds));
    const [helm, floor] = [secondsOf('helm'), secondsOf('floor')];
    return groups(comparable, ({ tool }) => tool).map((runs) => {
      const { roundTrip, work, tool } = runs[0] as Measurement;
      const seconds = secondsOf(tool) as number;
      return [
        `${roundTrip} ms`,
        work,
        tool,
        seconds.toFixed(2),
        helm === undefined ? '-' : `${(helm / seconds).toFixed(1)}x`,
        floor === undefined ? '-' : `${(seconds - floor).toFixed(2)} s`,
        String(median(runs.map((run) => run.requests))),
        median(runs.flatMap((run) => run.megabytes ?? []))?.toFixed(0) ?? '-',
      ];
    });
  });
  const widths = HEADINGS.map((title, column) =>
    Math.max(title.length, ...rows.map((row) => row[column]?.length ?? 0)),
  );
  return [HEADINGS, widths.map((width) => '-'.repeat(width)), ...rows]
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`)
    .join('\n');
}

function groups<T>(items: T[], keyOf: (item: T) => string): T[][] {
  return [...new Set(items.map(keyOf))].map((key) => items.filter((item) => keyOf(item) === key));
}

function median(values: number[]): number | undefined {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  const [low, high] = [sorted[Math.floor(middle)], sorted[Math.ceil(middle)]];
  return low === undefined || high === undefined ? undefined : (low + high) / 2;
}
