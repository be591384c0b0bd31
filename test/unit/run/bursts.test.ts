import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { InProcessScheduler } from '../../../plugins/schedulers/in-process.ts';
import { sharingFinds } from '../../../plugins/stores/shared-finds.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function searching() {
  const searches: { resolve(found: unknown): void; reject(error: unknown): void }[] = [];
  const store = sharingFinds({ find: () => new Promise((resolve, reject) => searches.push({ resolve, reject })) });
  const find = async (cluster = 'a') => {
    const found = store.find({ cluster, namespaces: ['shop'] }, 'active').catch((error) => error);
    await vi.advanceTimersByTimeAsync(0);
    return { found };
  };
  return { searches, find };
}

test('those who ask during a search share the next one, and never get the earlier answer', async () => {
  const { searches, find } = searching();
  const asked = [await find(), await find(), await find()];
  expect(searches).toHaveLength(1);
  searches[0].reject('failed');
  await vi.advanceTimersByTimeAsync(0);
  searches[1].resolve('fresh');
  expect(await Promise.all(asked.map(({ found }) => found))).toEqual(['failed', 'fresh', 'fresh']);
  expect(searches).toHaveLength(2);
});

test('a search that stalls holds up the next for a second, and no other cluster', async () => {
  const { searches, find } = searching();
  for (const cluster of ['a', 'a', 'b']) await find(cluster);
  expect(searches).toHaveLength(2);
  await vi.advanceTimersByTimeAsync(1000);
  expect(searches).toHaveLength(3);
});

test.for([
  [true, 1],
  [false, 2],
])('a call asked for during one that ends with isOver %s makes %i in all', async ([isOver, count]) => {
  const invoke = vi.fn(() => new Promise((resolve) => setTimeout(resolve, 100, { isOver })));
  const scheduler = new InProcessScheduler(invoke, () => {});
  await scheduler.schedule('run', 0);
  await vi.advanceTimersByTimeAsync(50);
  await scheduler.schedule('run', 0);
  await vi.runAllTimersAsync();
  expect(invoke).toHaveBeenCalledTimes(count);
});
