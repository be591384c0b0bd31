import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';

test('gzip bombs and an alias bomb are refused under a cap on memory', async () => {
  const program = fileURLToPath(new URL('bombs.ts', import.meta.url));
  const flags = ['--max-old-space-size=100', '--expose-gc', '--import=tsx'];
  const { codes, megabytes } = JSON.parse((await promisify(execFile)(process.execPath, [...flags, program])).stdout);
  expect(codes).toEqual({
    record: 'damaged-record',
    blob: 'damaged-data',
    body: 'limit-exceeded',
    aliases: 'limit-exceeded',
  });
  // Inflated bytes are outside the heap, so its cap alone proves nothing.
  expect(megabytes).toBeLessThan(900);
}, 120_000);
