import { expect, test } from 'vitest';
import { configMap, service } from '../../support/objects.ts';
import { scene } from '../library/setup.ts';

test('the library plans, applies once, previews a rollback and checks first', async () => {
  const { davit, dataOf } = await scene();
  await davit.deploy('app', { manifest: [configMap('settings', { key: 'one' })] });

  const { view, saved } = await davit.plan('app', { manifest: [configMap('settings', { key: 'two' })] });
  expect(view.changes[0]?.diff).toContain('-  key: one\n+  key: two');
  expect(await dataOf('settings')).toEqual({ key: 'one' });

  const stored = JSON.parse(JSON.stringify(saved));
  expect(await davit.apply(stored)).toMatchObject({ revision: 2 });
  expect(await dataOf('settings')).toEqual({ key: 'two' });
  await expect(davit.apply(stored)).rejects.toMatchObject({ code: 'stale-plan' });
  await expect(davit.apply(view as never)).rejects.toThrow('not a saved plan');

  const back = await davit.planRollback('app');
  expect(back.changes[0]?.diff).toContain('-  key: two\n+  key: one');
  expect(back).not.toHaveProperty('record');

  const refused = davit.deploy('app', { manifest: [service('web', 99999)] }, { preflight: true });
  await expect(refused).rejects.toMatchObject({ code: 'preflight-failed' });
});
