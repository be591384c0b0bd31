import { expect } from 'vitest';
import type { Loose } from '../../sandbox/api.ts';
import { api, audit } from '../../support/cluster.ts';
import { deployment, withMetadata } from '../../support/objects.ts';
import { remove, type TestRelease } from '../../support/release.ts';
import { until } from '../../support/until.ts';

const OUTCOME = 'sandbox.davit.dev/outcome';
const FINALIZER = 'example.com/paced';

/** A Deployment that is neither ready nor gone until `paced` lets it be. Its name has no hyphen. */
export function held(name: string, image = 'app:1'): Loose {
  return withMetadata(deployment(name, { outcome: 'hold', image }), { finalizers: [FINALIZER] });
}

/**
 * Does the work while letting each held Deployment become ready, or go, once it is seen to wait. Gives the audit log as
 * Davit's `write NAME` and `delete NAME`, among the `ready NAME` and `gone NAME` that allowed them.
 */
export async function paced(release: TestRelease, work: () => Promise<unknown>): Promise<string[]> {
  const { namespace } = release;
  const pods = `/api/v1/namespaces/${namespace}/pods`;
  const deployments = `/apis/apps/v1/namespaces/${namespace}/deployments`;
  release.onFinished(async () => {
    for (const { metadata } of await api.list(deployments)) {
      await api.patch(`${deployments}/${metadata.name}`, { metadata: { finalizers: null } }).catch(() => {});
      await remove(`${deployments}/${metadata.name}`);
    }
  });
  const requests = audit({ namespace, writesOnly: true });
  let isOver = false;
  const running = work().finally(() => {
    isOver = true;
  });
  const pacing = until(async () => {
    const wasOver = isOver;
    for (const { metadata } of await api.list(pods)) {
      if (metadata.annotations?.[OUTCOME] !== 'hold' || metadata.deletionTimestamp) continue;
      await api.patch(`${pods}/${metadata.name}`, { metadata: { annotations: { [OUTCOME]: 'ready' } } });
    }
    for (const { metadata } of await api.list(deployments)) {
      if (metadata.deletionTimestamp)
        await api.patch(`${deployments}/${metadata.name}`, { metadata: { finalizers: null } });
    }
    return wasOver;
  }, 150_000);
  await Promise.all([running, pacing]);
  return (await requests())
    .filter(({ resource, uri, status }) => resource !== 'secrets' && !uri.includes('dryRun') && status < 300)
    .map(({ userAgent, resource, verb, name = '' }) => {
      if (userAgent === 'sandbox') return resource === 'pods' ? `ready ${name.split('-')[0]}` : `gone ${name}`;
      return `${verb === 'delete' ? 'delete' : 'write'} ${name}`;
    });
}

export function expectBefore(log: string[], first: string, second: string): void {
  expect(log).toEqual(expect.arrayContaining([first, second]));
  expect(log.lastIndexOf(first), `${first} before ${second} in: ${log.join(', ')}`).toBeLessThan(log.indexOf(second));
}

export function expectDeployed(log: string[], pairs: string[][]): void {
  for (const [first, second] of pairs) expectBefore(log, `ready ${first}`, `write ${second}`);
}

export function expectDeleted(log: string[], pairs: string[][]): void {
  for (const [first, second] of pairs) expectBefore(log, `gone ${second}`, `delete ${first}`);
}
