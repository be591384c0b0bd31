import { describe, expect } from 'vitest';
import { api } from '../../support/cluster.ts';
import { configMap, service } from '../../support/objects.ts';
import { changesOf, failureOf, succeeded, test } from '../../support/release.ts';
import { applying, STRATEGIES, savedOf } from './planning.ts';

const [before, after] = [configMap('edited'), configMap('edited', { key: 'planned' })];
const [same, old, added] = [configMap('same'), configMap('old'), configMap('added')];

describe.concurrent('a saved plan', () => {
  test('is refused by another cluster, but not for another address of its own', async ({ release }) => {
    const saved = await savedOf(release, [same]);
    expect(saved.cluster.uid).toBe((await api.find('/api/v1/namespaces/kube-system')).metadata.uid);
    const server = 'https://127.0.0.1:1';
    for (const cluster of [{ ...saved.cluster, uid: 'another' }, { server }]) {
      expect(await failureOf(applying(release, { ...saved, cluster }))).toContain('another cluster');
    }
    expect(await release.history()).toEqual([]);
    await succeeded(applying(release, { ...saved, cluster: { ...saved.cluster, server } }));
  });

  test('is refused after a newer revision, its own included, and after a reinstall', async ({ release }) => {
    const first = await savedOf(release, [before]);
    await succeeded(applying(release, first));
    expect(await failureOf(applying(release, first))).toMatch(/had no revision .* now has revision 1/);

    const second = await savedOf(release, [after]);
    await release.deploy([before, same]);
    expect(await failureOf(applying(release, second))).toMatch(/had revision 1 .* now has revision 2/);
    await release.uninstall();
    await release.deploy([before]);
    expect(await failureOf(applying(release, second))).toContain('installed again');
  });

  test.for(['edited', 'old', 'added', 'deleted'])('is refused once its object is %s', async (how, { release }) => {
    await release.deploy([before, old]);
    const saved = await savedOf(release, [after, added]);
    if (how === 'added') await release.create(added);
    else if (how === 'deleted') await api.delete(release.path(before));
    else await api.patch(release.path(configMap(how)), { metadata: { labels: { touched: 'yes' } } });
    const writes = release.recordWrites();

    const name = how === 'deleted' ? 'edited' : how;
    expect(await failureOf(applying(release, saved))).toContain(`/${name} it has changed since the plan was made`);
    expect(await writes()).toEqual([]);
    expect(await release.history()).toEqual(['1 deployed']);
  });

  test('outlasts a change of status', async ({ release }) => {
    await release.deploy([service('web')]);
    const saved = await savedOf(release, [service('web', 81)]);
    const condition = {
      type: 'Seen',
      status: 'True',
      reason: 'Test',
      message: '',
      lastTransitionTime: '2020-01-01T00:00:00Z',
    };
    await api.patch(`${release.path(service('web'))}/status`, { status: { conditions: [condition] } });
    expect((await release.live(service('web'))).status.conditions).toHaveLength(1);
    expect(changesOf(await succeeded(applying(release, saved)))).toEqual(['update web']);
  });

  test.for(STRATEGIES)('with %s leaves an object that it did not show', async (strategy, { release }) => {
    const gone = configMap('gone');
    await release.deploy([before, same, gone, old], { strategy });
    const saved = await savedOf(release, [after, same, gone, added], { strategy });
    await api.patch(release.path(same), { data: { key: 'drifted' } });
    await api.delete(release.path(gone));

    const run = await succeeded(applying(release, saved));

    expect(changesOf(run)).toEqual(['create added', 'delete old', 'update edited']);
    expect(run.warnings.toSorted()).toEqual(
      ['gone', 'same'].map((name) => expect.stringContaining(`/${name} has drifted since the plan was made`)),
    );
    expect((await release.live(same)).data).toEqual({ key: 'drifted' });
    expect(await release.present(gone, old, added)).toEqual(['added']);
  });
});
