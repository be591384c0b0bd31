import { dump, timestampTag } from 'js-yaml';
import { parseJson, stringifyJson } from '../core/json.ts';
import { KUBECTL_SCHEMA } from '../core/manifest/yaml-schema.ts';
import type { Format } from './flags.ts';
import { oneLine, printResult } from './terminal.ts';

/** `lines` is the form for people. */
export function printAs(format: Format, value: unknown, lines: string[]): void {
  if (format === 'json') printResult(stringifyJson(value));
  else if (format === 'yaml') printResult(yamlOf(value));
  else if (lines.length > 0) printResult(lines.join('\n'));
}

/** Through JSON and with sorted keys, as Helm makes it. */
function yamlOf(value: unknown): string {
  // Knowing timestamps makes it quote them, so that no reader takes one for a date.
  const schema = KUBECTL_SCHEMA.withTags(timestampTag);
  return dump(parseJson(stringifyJson(value)), { schema, lineWidth: -1, sortKeys: true }).slice(0, -1);
}

/** Helm's layout, which scripts cut at the tabs: every cell is padded to its column's width. */
export function table(heading: string[], rows: (string | number)[][]): string[] {
  const cells = [heading, ...rows].map((row) => row.map((cell) => oneLine(String(cell))));
  const widths = heading.map((_, column) => cells.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0));
  return cells.map((row) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('\t'));
}

/** `Fri Jan  2 03:04:05 2026`, by the clock that the time was written with, as Helm shows it. */
export function calendarTime(time: string | undefined): string {
  const date = new Date(`${String(time).slice(0, 19)}Z`);
  if (Number.isNaN(date.getTime())) return '-';
  const [weekday, day, month, year, clock] = date.toUTCString().split(/,? /);
  return `${weekday} ${month} ${day?.replace(/^0/, ' ')} ${clock} ${year}`;
}
