import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import * as node from '../../../kube.ts';
import * as web from '../../../kube.web.ts';

test('the compiler accepts and refuses what test/types says', { timeout: 120_000 }, () => {
  const { status, stdout } = spawnSync('node_modules/.bin/tsc', ['-p', 'test/types'], { encoding: 'utf8' });
  expect({ status, stdout }).toEqual({ status: 0, stdout: '' });
});

test('the entry points differ in connect alone', () => {
  expect(Object.keys(node).sort()).toEqual([...Object.keys(web), 'connect'].sort());
});
