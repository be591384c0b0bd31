import { expect, test } from 'vitest';
import { withLastApplied } from '../../../core/manifest/last-applied.ts';
import { Redactor } from '../../../core/manifest/masking.ts';
import { diffOf } from '../../../core/observe/diff.ts';
import { configMap, secret, withMetadata } from '../../support/objects.ts';

const none = new Redactor([]);

test("a diff leaves out status and the server's metadata", () => {
  const live = { ...withMetadata(configMap('a'), { uid: 'u', managedFields: [{}] }), status: { seen: true } };
  expect(diffOf(live, configMap('a'), none)).toBe('');
});

test("a change to kubectl's annotation alone is named, and not shown", () => {
  const login = secret('login', { password: 'sesame' });
  expect(diffOf(login, withLastApplied(login), none)).toMatch(/^@@ only \S+last-applied\S+ changes @@$/);
});

test.each([['sesame'], [['sesame']], [{ key: { deep: 'sesame' } }]])('a Secret with the data %j is masked', (data) => {
  const diff = diffOf(undefined, { ...secret('login', {}), data }, none);
  expect(diff).toContain('(hidden)');
  expect(diff).not.toContain('sesame');
});

test.each(["it's: sesame", '"sesame" \\ #1', 'open\nsesame\n', 'sesame\tseed', 'sesame\x1bseed', 'sesame\u00a0seed'])(
  'the value %j is masked where another object repeats it',
  (value) => {
    const diff = diffOf(undefined, configMap('echo', { copy: `: ${value}` }), new Redactor([secret('a', { value })]));
    expect(diff).toContain('[redacted]');
    expect(diff).not.toContain('sesame');
  },
);

test('a rewrite of a large object is shown whole', () => {
  const text = (word: string) => Array.from({ length: 3000 }, (_, line) => `${word} ${line}\n`).join('');
  const diff = diffOf(configMap('a', { text: text('old') }), configMap('a', { text: text('new') }), none);
  expect([diff.match(/^- +old/gm)?.length, diff.match(/^\+ +new/gm)?.length]).toEqual([3000, 3000]);
});
