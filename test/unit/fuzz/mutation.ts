import type { Random } from '../../support/random.ts';

const ODDITIES = [null, undefined, 0, -1, 1.5, '', 'k:{', 'k:null', 'f:', 'i:x', true, [], [null], {}, { '.': 7 }];

/** A copy with one place, chosen at random, replaced by something of another shape, or its key renamed. */
export function mutated(value: unknown, random: Random): unknown {
  const entries = typeof value === 'object' && value !== null ? Object.entries(value) : [];
  if (entries.length === 0 || random.chance(0.15)) return random.pick(ODDITIES);
  const [key, child] = random.pick(entries);
  if (Array.isArray(value)) return value.with(Number(key), mutated(child, random));
  const { [key]: _old, ...rest } = value as Record<string, unknown>;
  if (random.chance(0.1)) return { ...rest, [`${key.slice(0, random.int(0, key.length))}`]: child };
  return { ...rest, [key]: mutated(child, random) };
}
