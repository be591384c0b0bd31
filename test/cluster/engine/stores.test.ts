import { randomBytes } from 'node:crypto';
import { describe, expect } from 'vitest';
import { KubeClient } from '../../../core/kube/client.ts';
import type { Runs } from '../../../core/plugins.ts';
import { resolveOptions } from '../../../core/run/options.ts';
import { newRunId, newStage, type Run } from '../../../core/run/run.ts';
import { connect } from '../../../plugins/credentials/kubeconfig.ts';
import { defaultContainer } from '../../../plugins/defaults.ts';
import { sandbox } from '../../support/cluster.ts';
import { hook, secret } from '../../support/objects.ts';
import { type TestRelease, test } from '../../support/release.ts';

const STALE = { code: 'stale-write' };

describe.concurrent.for(['memory', 'cluster'])('the %s store', (name) => {
  async function setUp(release: TestRelease) {
    const connection = await connect({ kubeconfig: sandbox.kubeconfig }, {});
    release.onFinished(() => connection.close());
    const container = defaultContainer({ connect: async () => connection });
    const store = container.plugin('store', name);
    const goal = { verb: 'deploy' } as const;
    return {
      open: (of = release): Runs => store.open(of.address, new KubeClient(connection.transport)),
      newRun: (time = 0, of = release): Run => ({
        version: 1,
        id: newRunId(of.address, time),
        status: 'running',
        driver: 'caller',
        options: resolveOptions(goal, {}, container.service('choices')),
        startedBy: 'test',
        startedAt: new Date(time).toISOString(),
        invocations: 0,
        stages: [newStage(goal)],
        warnings: ['naïve ✓'],
        errors: [],
      }),
    };
  }

  test('gives back a copy of what was saved, and nothing for an unknown run', async ({ release }) => {
    const { open, newRun } = await setUp(release);
    const run = newRun();
    const saved = structuredClone(run);
    expect(await open().load(run.id)).toBeUndefined();
    await open().save(run, undefined);
    run.warnings.push('after saving');
    (await open().load(run.id))?.run.warnings.push('after loading');
    expect((await open().load(run.id))?.run).toEqual(saved);
  });

  test('saves only over the current version', async ({ release }) => {
    const { open, newRun } = await setUp(release);
    const run = newRun();
    const first = await open().save(run, undefined);
    await expect(open().save({ ...run, invocations: 9 }, undefined)).rejects.toMatchObject(STALE);
    await open().save({ ...run, invocations: 1 }, first);
    await expect(open().save({ ...run, invocations: 9 }, first)).rejects.toMatchObject(STALE);
    const loaded = await open().load(run.id);
    expect(loaded?.run.invocations).toBe(1);

    const last = await open().save({ ...run, invocations: 2 }, loaded?.version);
    await open().remove([run.id]);
    await expect(open().save(run, last)).rejects.toMatchObject(STALE);
  });

  test.for([
    { size: 'small', bytes: 10 },
    { size: 'over 1 MiB', bytes: 1_200_000 },
  ])('lets one of several racing writers win, with runs $size', async ({ bytes }, { release }) => {
    const { open, newRun } = await setUp(release);
    const run = newRun();
    let version: unknown;
    for (const _ of ['create', 'update']) {
      const rivals = [1, 2, 3].map(() => ({ ...run, warnings: [randomBytes(bytes).toString('base64')] }));
      const results = await Promise.allSettled(rivals.map((rival) => open().save(rival, version)));
      expect(results.filter(({ status }) => status === 'rejected')).toMatchObject([
        { reason: STALE },
        { reason: STALE },
      ]);
      const loaded = await open().load(run.id);
      const stored = rivals.findIndex(({ warnings }) => warnings[0] === loaded?.run.warnings[0]);
      expect(results[stored]?.status).toBe('fulfilled');
      version = loaded?.version;
    }

    await open().save(run, version);
    expect((await open().load(run.id))?.run).toEqual(run);
    expect(await open().list()).toMatchObject([{ id: run.id, status: 'running' }]);
  });

  test("lists a release's own runs, oldest first, until they are removed", async ({ release }) => {
    const { open, newRun } = await setUp(release);
    const [oldest, middle, newest] = [newRun(35), newRun(36), newRun(Date.now())];
    const neighbour = release.neighbour('app.other');
    await open(neighbour).save(newRun(1, neighbour), undefined);
    await open().save(newest, undefined);
    await open().save({ ...oldest, status: 'failed' }, await open().save(oldest, undefined));
    await open().save(middle, undefined);
    expect(await open().list()).toMatchObject([
      { id: oldest.id, status: 'failed' },
      { id: middle.id, status: 'running' },
      { id: newest.id, status: 'running' },
    ]);

    await open().remove([oldest.id, middle.id, newRun().id]);
    expect(await open().list()).toMatchObject([{ id: newest.id, status: 'running' }]);
    expect(await open().load(oldest.id)).toBeUndefined();
    expect(await open(neighbour).list()).toHaveLength(1);
  });
});

test('a stored run holds no value from its manifests', async ({ release }) => {
  const connection = await connect({ kubeconfig: sandbox.kubeconfig }, {});
  release.onFinished(() => connection.close());
  const password = 'only-for-the-cluster';
  const { id } = await release.deploy([
    secret('login', { password }),
    hook(secret('early', { password }), 'pre-install'),
  ]);
  const store = defaultContainer({ connect: async () => connection }).plugin('store', 'cluster');
  const stored = JSON.stringify(await store.open(release.address, new KubeClient(connection.transport)).load(id));
  expect(stored).toContain('login');
  for (const form of [password, btoa(password)]) expect(stored).not.toContain(form);
});
