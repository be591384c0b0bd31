import { describe, expect } from 'vitest';
import { api, audit } from '../../support/cluster.ts';
import { davit, ok } from '../../support/commands.ts';
import { manifestOf } from '../../support/files.ts';
import { configMap, deployment, hook, secret, service } from '../../support/objects.ts';
import { changesOf, failureOf, remove, succeeded, test } from '../../support/release.ts';

const version = (n: number) => [configMap('settings', { n: `${n}` })];

describe.concurrent('history', () => {
  test('a failed first install can be corrected', async ({ release }) => {
    await failureOf(release.tryDeploy([...version(1), service('web', 99999)]));
    expect(await release.history()).toEqual(['1 failed']);
    await release.deploy([...version(1), service('web')]);
    expect((await release.history()).at(-1)).toBe('2 deployed');
    expect(await release.present(service('web'))).toEqual(['web']);
  });

  test('--history-max drops the oldest, and never the deployed one', async ({ release }) => {
    for (const n of [1, 2, 3]) await release.deploy(version(n), { historyMax: 0 });
    expect(await release.history()).toHaveLength(3);
    await ok(
      davit('deploy', 'app', '-', '-n', release.namespace, '--history-max', '2', { input: manifestOf(...version(4)) }),
    );
    expect(await release.history()).toEqual(['3 superseded', '4 deployed']);
    for (const port of [99998, 99999]) await failureOf(release.tryDeploy([service('web', port)], { historyMax: 2 }));
    expect(await release.history()).toEqual(['4 deployed', '6 failed']);
  });

  test('a rollback is a new revision, of the one before or the one named', async ({ release }) => {
    for (const n of [1, 2, 3]) await release.deploy(version(n));
    await release.rollback();
    expect((await release.live(configMap('settings'))).data).toEqual({ n: '2' });
    await release.rollback(1);
    expect((await release.live(configMap('settings'))).data).toEqual({ n: '1' });
    expect((await release.records()).slice(3).map(({ info }) => [info.status, info.description])).toEqual([
      ['superseded', 'Rollback to 2'],
      ['deployed', 'Rollback to 1'],
    ]);
  });

  test('a rollback with nowhere to go changes nothing', async ({ release }) => {
    await release.deploy(version(1));
    await failureOf(release.attempt({ verb: 'rollback' }));
    expect(await failureOf(release.attempt({ verb: 'rollback', to: 7 }))).toContain('7');
    expect(await release.history()).toEqual(['1 deployed']);
    expect(await release.present(...version(1))).toEqual(['settings']);
  });

  test('--keep-history lets a release come back, by rollback or by deploy', async ({ release }) => {
    await release.deploy(version(1));
    await ok(davit('uninstall', 'app', '-n', release.namespace, '--keep-history'));
    expect(await release.history()).toEqual(['1 uninstalled']);
    expect(await release.present(...version(1))).toEqual([]);
    await release.rollback(1);
    expect(await release.present(...version(1))).toEqual(['settings']);

    await succeeded(release.attempt({ verb: 'uninstall', keepHistory: true }));
    expect((await release.deploy(version(1))).revision).toBe(3);
    expect(await release.present(...version(1))).toEqual(['settings']);
  });

  test.for(['rollback', 'uninstall', 'status', 'history', 'resume'])(
    '%s of an unknown release fails, naming it',
    async (verb, { release }) => {
      const { code, stdout, stderr } = await davit(verb, 'missing', '-n', release.namespace);
      expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
      expect(stderr).toContain('missing');
    },
  );
});

describe.concurrent('work follows the change', () => {
  const objects = (value: string) => [
    configMap('changing', { value }),
    configMap('steady'),
    secret('login', { password: 'steady' }),
    service('web'),
    deployment('web', { container: { resources: { requests: { cpu: 0.5, memory: '1024Mi' } } } }),
  ];

  test('the same input again makes no revision, runs no hook and writes no object', async ({ release }) => {
    const input = [...objects('1'), hook(configMap('hooked'), 'pre-install,pre-upgrade')];
    await release.deploy(input);
    const writes = release.recordWrites();
    expect(await release.deploy(input)).toMatchObject({ revision: 1, changes: [] });
    expect(await writes()).toEqual([]);
    expect(await release.history()).toEqual(['1 deployed']);
  });

  test('only the changed object is written', async ({ release }) => {
    await release.deploy(objects('1'));
    for (const value of ['2', '3']) {
      const requests = audit({ namespace: release.namespace, writesOnly: true });
      expect(changesOf(await release.deploy(objects(value)))).toEqual(['update changing']);
      const names = (await requests()).map(({ name = '' }) => name);
      expect(names.filter((name) => /^(changing|steady|login|web)$/.test(name))).toEqual(['changing']);
    }
  });

  test('skipping hides neither a deleted object nor a removed field', async ({ release }) => {
    await release.deploy(objects('1'));
    await remove(release.path(configMap('steady')));
    await api.patch(release.path(configMap('changing')), { data: { value: null } });
    expect(changesOf(await release.deploy(objects('1')))).toEqual(['create steady', 'update changing']);
    expect((await release.live(configMap('changing'))).data).toEqual({ value: '1' });
  });

  test("someone else's field on our object is no reason to write", async ({ release }) => {
    await release.deploy(objects('1'));
    await api.patch(release.path(configMap('steady')), { data: { theirs: 'value' } });
    expect(await release.deploy(objects('1'))).toMatchObject({ revision: 1, changes: [] });
  });

  test("going back to the deployed input undoes a failed revision's changes", async ({ release }) => {
    await release.deploy(version(1));
    await failureOf(release.tryDeploy([configMap('settings', { n: '1', added: 'value' }), service('web', 99999)]));
    await release.deploy(version(1));
    expect((await release.live(configMap('settings'))).data).toEqual({ n: '1' });
    expect(await release.history()).toEqual(['1 superseded', '2 failed', '3 deployed']);
  });
});
