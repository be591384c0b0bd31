import { describe, expect, test } from 'vitest';
import { mergeThreeWay, mergeTwoWay, type Shape } from '../../../plugins/strategies/merge.ts';
import { patchBetween } from '../../../plugins/strategies/patch.ts';
import type { Loose } from '../../sandbox/api.ts';
import { Random } from '../../support/random.ts';

const shape: Shape = {
  fields: {
    env: { list: { mergeKey: 'name', keys: { name: null } } },
    ports: { list: { mergeKey: 'port', keys: { port: null, protocol: 'TCP' } } },
    finalizers: { list: {} },
    strategy: { retainKeys: true },
    selector: { replace: true },
  },
};
const env = (names: string) => ({ env: [...names].map((name) => ({ name })) });
const [TCP, UDP] = [
  { port: 53, protocol: 'TCP' },
  { port: 53, protocol: 'UDP' },
];

describe('a three-way merge', () => {
  test.for<[string, Loose, Loose, Loose, Loose]>([
    ['reverts drift and keeps what others set', { a: 1 }, { a: 1 }, { a: 9, b: 9 }, { a: 1, b: 9 }],
    ['removes what was dropped', { a: 1, m: { a: 1 } }, {}, { a: 1, m: { a: 1, b: 9 } }, {}],
    ['clears with a null', {}, { a: null, m: { b: null } }, { a: 9 }, { m: {} }],
    ['removes nothing with no previous', undefined, { a: 1 }, { b: 9 }, { a: 1, b: 9 }],
    ['replaces a plain list', { l: [1] }, { l: [1] }, { l: [1, 9] }, { l: [1] }],
    ['merges a keyed list', env('AB'), env('CA'), env('ABL'), env('CAL')],
    ["keeps another's item ahead", env('AB'), env('AB'), env('ALB'), env('ALB')],
    ['collapses what live repeats', env('A'), env('A'), env('ALA'), env('AL')],
    ['keeps what the manifest repeats', env('A'), env('AA'), env('A'), env('AA')],
    ['tells UDP from TCP', { ports: [UDP] }, { ports: [{ port: 53 }] }, { ports: [UDP, TCP] }, { ports: [TCP] }],
    [
      'merges scalars',
      { finalizers: ['a'] },
      { finalizers: ['b'] },
      { finalizers: ['a', 'l'] },
      { finalizers: ['b', 'l'] },
    ],
    ['clears the rest of a union', {}, { strategy: { a: 1 } }, { strategy: { b: 9 } }, { strategy: { a: 1 } }],
    ['leaves a union that is not stated', {}, { strategy: {} }, { strategy: { b: 9 } }, { strategy: { b: 9 } }],
    [
      'replaces a selector',
      {},
      { selector: { m: { a: 1 } } },
      { selector: { m: { b: 9 } } },
      { selector: { m: { a: 1 } } },
    ],
    ['keeps long integers', {}, { a: 2n ** 60n }, { a: 1 }, { a: 2n ** 60n }],
  ])('%s', ([, previous, desired, live, merged]) => {
    expect(mergeThreeWay(previous, desired, live, shape)).toEqual(merged);
  });

  test('takes the names of built-in properties as any other keys', () => {
    const desired = JSON.parse('{"__proto__":{"a":1},"constructor":"x"}');
    const merged = mergeThreeWay({}, desired, { toString: 'y' }, shape) as Loose;
    expect(JSON.stringify(merged)).toBe('{"toString":"y","__proto__":{"a":1},"constructor":"x"}');
    expect(JSON.stringify(patchBetween({ toString: 'y' }, merged, shape)?.body)).toBe(JSON.stringify(desired));
  });
});

describe('a patch', () => {
  test.for<[string, Loose, Loose, string, Loose]>([
    ['nulls a key', { a: 1, b: 1 }, { b: 1 }, 'strategic', { a: null }],
    [
      'adds, deletes and orders items',
      env('AB'),
      env('CA'),
      'strategic',
      { env: [{ name: 'C' }, { $patch: 'delete', name: 'B' }], '$setElementOrder/env': env('CA').env },
    ],
    ['only orders', env('AB'), env('BA'), 'strategic', { '$setElementOrder/env': env('BA').env }],
    [
      'deletes scalars',
      { finalizers: ['a', 'l'] },
      { finalizers: ['l'] },
      'strategic',
      { '$deleteFromPrimitiveList/finalizers': ['a'], '$setElementOrder/finalizers': ['l'] },
    ],
    [
      'sends all of a selector',
      { selector: { a: 1 } },
      { selector: { a: 1, b: 1 } },
      'strategic',
      { selector: { a: 1, b: 1 } },
    ],
    ['is not strategic for twin ports', { ports: [TCP] }, { ports: [TCP, UDP] }, 'merge', { ports: [TCP, UDP] }],
    ['is not strategic for an item with no key', env('A'), { env: [{}] }, 'merge', { env: [{}] }],
  ])('%s', ([, live, target, type, body]) => {
    expect(patchBetween(live, target, shape)).toEqual({ type, body });
  });
});

describe('on random objects', () => {
  const random = new Random(1);
  const some = (keys: string) => random.shuffle([...keys]).filter(() => random.chance(0.6));
  const map = (depth = 2): Loose =>
    Object.fromEntries(
      some('abc').map((key) => [key, depth && random.chance(0.5) ? map(depth - 1) : random.pick([1, 2, [1], []])]),
    );
  const object = () => ({ ...map(), env: some('ABCD').map((name) => ({ name, ...map(1) })) });
  const triples = Array.from({ length: 500 }, () => [object(), object(), object()]);

  /** RFC 7386. */
  function patched(value: Loose, patch: Loose): Loose {
    if (typeof patch !== 'object' || Array.isArray(patch)) return patch;
    const result = typeof value === 'object' && !Array.isArray(value) ? { ...value } : {};
    for (const key of Object.keys(patch)) {
      if (patch[key] === null) delete result[key];
      else result[key] = patched(result[key], patch[key]);
    }
    return result;
  }

  test('a second merge has nothing to send, and an untouched object becomes the manifest', () => {
    for (const [previous, desired, live] of triples) {
      const merged = mergeThreeWay(previous, desired, live, shape) as Loose;
      expect(patchBetween(merged, mergeThreeWay(desired, desired, merged, shape) as Loose, shape)).toBeUndefined();
      expect(mergeThreeWay(previous, desired, previous, shape)).toEqual(desired);
    }
  });

  test('a merge patch leads to its target, and a two-way merge is the patch between the manifests', () => {
    for (const [previous, desired, live] of triples) {
      const patch = patchBetween(previous, desired)?.body ?? {};
      expect(patched(previous, patch)).toEqual(desired);
      expect(mergeTwoWay(previous, desired, live)).toEqual(patched(live, patch));
    }
  });
});
