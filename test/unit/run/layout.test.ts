import { expect, test } from 'vitest';
import { layOut } from '../../../functions/dashboard/browser/run/layout.ts';
import { Random } from '../../support/random.ts';

test('in random graphs no two nodes share a cell, and each edge goes forward along a clear lane', () => {
  const random = new Random(10);
  for (let round = 0; round < 200; round++) {
    const nodes = Array.from({ length: 12 }, (_, index) => ({
      after: Array.from({ length: index }, (_, before) => before).filter(() => random.chance(0.2)),
    }));
    const cells = layOut(nodes);
    expect(new Set(cells.map((cell) => JSON.stringify(cell))).size).toBe(nodes.length);
    for (const [index, { after }] of nodes.entries()) {
      for (const from of after.map((before) => cells[before])) {
        const to = cells[index];
        expect(to.rank).toBeGreaterThan(from.rank);
        expect(cells.filter(({ lane, rank }) => lane === from.lane && rank > from.rank && rank < to.rank)).toEqual([]);
      }
    }
  }
});
