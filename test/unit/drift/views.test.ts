import { expect, test } from 'vitest';
import { driftLines } from '../../../cli/views/drift.ts';

const long = 'x'.repeat(100);

test.for<[string, unknown, unknown, string[]]>([
  ['types stay apart', 1, '1', ['1', '"1"']],
  ['a removed field', 'a', null, ['"a"', '(none)']],
  ['a line break stays in its cell', 'a\nb', 'a', ['"a\\nb"', '"a"']],
  ['a long value is cut', long, 'y', [`"${'x'.repeat(47)}...`, '"y"']],
  ['long values show where they part', `${long}1`, `${long}2`, [1, 2].map((end) => `...${'x'.repeat(12)}${end}"`)],
])('in the table, %s', ([, wanted, found, cells]) => {
  const fields = [{ path: '.spec.a', wanted, found, manager: null }];
  const objects = [{ kind: 'Widget', namespace: null, name: 'w', state: 'changed' as const, fields }];
  const report = { namespace: 'shop', release: 'app', revision: 1, reason: null, warnings: [], objects };
  const rows = driftLines([{ ...report, result: 'drifted' }]).slice(2);
  expect(rows.map((row) => row.trim().split(/ {3,}/))).toEqual([['Widget/w', '.spec.a', ...cells, '-']]);
});
