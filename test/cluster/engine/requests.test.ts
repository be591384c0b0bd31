import { describe, expect } from 'vitest';
import { appObjects } from '../../../bench/workload.ts';
import type { Loose } from '../../sandbox/api.ts';
import type { ProxiedRequest } from '../../sandbox/proxy.ts';
import { configMap } from '../../support/objects.ts';
import { type TestRelease, test } from '../../support/release.ts';
import { until } from '../../support/until.ts';

const maps = (count: number, prefix = 'c') =>
  Array.from({ length: count }, (_, index) => configMap(`${prefix}${index}`));
const isApply = ({ method }: ProxiedRequest) => method === 'PATCH';

/** Without heartbeats, of which a slow machine would have more. */
async function requestsOf(release: TestRelease, objects: Loose[]): Promise<ProxiedRequest[]> {
  const proxy = await release.proxy();
  const host = await release.host({ kubeconfig: proxy.kubeconfig, hasHeartbeat: false });
  await release.deploy(objects, { host, waiter: 'hook-only' });
  return proxy.requests;
}

describe.concurrent('requests', () => {
  test('of 500 objects, are the writes that are needed and under 30 more', async ({ release }) => {
    // Without Deployments, whose controller would race with the next deploy.
    const apps = (versionOf: (app: number) => number) =>
      Array.from({ length: 125 }, (_, app) => appObjects(app, versionOf(app)).slice(0, 4)).flat();
    for (const [writes, objects] of [
      [500, apps(() => 1)],
      [500, apps(() => 2)],
      [4, apps((app) => (app ? 2 : 3))],
    ] as const) {
      const requests = await requestsOf(release, objects);
      expect(requests.filter(isApply)).toHaveLength(writes);
      expect(requests.length - writes).toBeLessThan(30);
    }
  });

  test('read a few objects one by one, and give up the list of a crowded namespace', async ({ release }) => {
    await Promise.all(maps(120, 'a').map((object) => release.create(object)));
    const lists = (requests: ProxiedRequest[]) => requests.filter(({ path }) => path.endsWith('/configmaps')).length;
    expect(lists(await requestsOf(release, maps(3)))).toBe(0);
    expect(lists(await requestsOf(release, maps(6)))).toBe(1);
  });

  test('in flight are bounded by the option', async ({ release }) => {
    let held = 0;
    let most = 0;
    const proxy = await release.proxy(async (request) => {
      if (!isApply(request)) return undefined;
      most = Math.max(most, ++held);
      // The first writes are held until all that may be sent together have come.
      await until(() => most >= 4);
      held--;
    });
    await release.deploy(maps(30), { concurrency: 4, host: await release.host({ kubeconfig: proxy.kubeconfig }) });
    expect(most).toBe(4);
  });
});
