import { RunError } from 'davit';
import { expect, test } from 'vitest';
import { api } from '../../support/cluster.ts';
import { configMap, pathOf } from '../../support/objects.ts';
import { scene } from '../library/setup.ts';

test('the library finds drift, corrects it, and rejects when it cannot', async () => {
  const { davit, namespace, dataOf } = await scene();
  const settings = configMap('settings');
  const path = `${pathOf(settings, namespace)}?fieldManager=editor`;
  await davit.deploy('app', { manifest: [settings] });
  await api.patch(path, { data: { key: 'edited' } });
  expect(await davit.drift('app')).toMatchObject({
    result: 'drifted',
    objects: [{ name: 'settings', fields: [{ path: '.data.key', found: 'edited', manager: 'editor' }] }],
  });
  expect((await davit.reconcile('app')).result).toBe('corrected');
  expect(await dataOf('settings')).toEqual(settings.data);

  await api.patch(path, { data: { key: 'edited' }, immutable: true });
  await expect(davit.reconcile('app')).rejects.toBeInstanceOf(RunError);
  expect((await davit.reconcile('app', { recreateImmutable: true })).result).toBe('corrected');
  expect((await davit.drift('app')).result).toBe('clean');
});
