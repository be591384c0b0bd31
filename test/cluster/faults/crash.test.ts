import { describe, expect } from 'vitest';
import { connect } from '../../../plugins/credentials/kubeconfig.ts';
import { freshNamespace, sandbox } from '../../support/cluster.ts';
import { test } from '../../support/release.ts';
import { SCENARIOS, Trial } from './trial.ts';

describe.concurrent.for(Object.entries(SCENARIOS))('%s', ([title, scenario]) => {
  test('ends the same after a crash at any write, resumed or started anew', { timeout: 400_000 }, async ({
    release,
    annotate,
  }) => {
    const connection = await connect({ kubeconfig: sandbox.kubeconfig }, {});
    release.onFinished(() => connection.close());
    const unharmed = new Trial(connection, release, scenario);
    const { writes } = await unharmed.play();
    const expected = await unharmed.state();
    expect(expected).toMatchObject({ live: title === 'uninstall' ? [] : ['deployed'], orphans: [] });
    expect(expected.objects.length > 0).toBe(title !== 'uninstall');

    for (let lastWrite = 0; lastWrite < writes.length; lastWrite++) {
      const crashes = (['resume', 'anew'] as const).map(async (how) => {
        const trial = new Trial(connection, release.neighbour('app', await freshNamespace()), scenario);
        const dead = await trial.play(lastWrite);
        const heir = await trial.recover(how);
        const point = `${how} after ${lastWrite} writes, the last ${dead.writes.at(-1)}`;
        const started = [...dead.hooks, ...heir.hooks];
        expect.soft(dead.hasDied, point).toBe(true);
        expect.soft(await trial.state(), point).toEqual(expected);
        expect.soft(started, point).toEqual([...new Set(started)]);
      });
      await Promise.all(crashes);
    }
    await annotate(`${writes.length} writes`);
  });
});
