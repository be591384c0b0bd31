import { describe, expect } from 'vitest';
import type { Loose } from '../../sandbox/api.ts';
import { kubectl, ok } from '../../support/commands.ts';
import { manifestOf } from '../../support/files.ts';
import { configMap } from '../../support/objects.ts';
import { type TestRelease, test } from '../../support/release.ts';
import { listed, planOf, STRATEGIES } from './planning.ts';

const ANNOTATION = 'kubectl.kubernetes.io/last-applied-configuration';
const settings = (data: Record<string, string>) => configMap('settings', data);

async function kubectlApply({ namespace }: TestRelease, object: Loose): Promise<void> {
  const applied = kubectl('apply', '-n', namespace, '-f', '-', { input: manifestOf(object) });
  await ok(applied);
  expect((await applied).stderr).not.toContain('missing the');
}

async function stateOf(release: TestRelease) {
  const { data, metadata } = await release.live(settings({}));
  const text = metadata.annotations[ANNOTATION];
  return { data, recorded: text && JSON.parse(text).data, owner: metadata.annotations['meta.helm.sh/release-name'] };
}

describe.concurrent.for(STRATEGIES)('with %s', (strategy) => {
  const options = { strategy, recordLastApplied: true };

  test('--record-last-applied takes turns with kubectl apply', async ({ release }) => {
    const expectOnly = async (data: Loose) =>
      expect(await stateOf(release)).toEqual({ data, recorded: data, owner: 'app' });
    await release.deploy([settings({ a: '1', b: '1' })], options);
    await expectOnly({ a: '1', b: '1' });
    expect((await planOf(release, [settings({ a: '1', b: '1' })], options)).view.action).toBe('none');

    await kubectlApply(release, settings({ a: '2' }));
    await expectOnly({ a: '2' });

    const force = strategy === 'server-side' ? 'always' : 'never';
    await release.deploy([settings({ a: '3', c: '3' })], { ...options, force });
    await expectOnly({ a: '3', c: '3' });

    await kubectlApply(release, settings({ a: '4' }));
    await expectOnly({ a: '4' });
  });

  test('an object that outgrows the annotation gets a warning, and keeps no stale one', async ({ release }) => {
    await release.deploy([settings({ a: '1' })], options);
    const run = await release.deploy([settings({ a: 'x'.repeat(270_000) })], options);
    expect(run.warnings).toEqual([expect.stringContaining("/settings is too large for kubectl's last-applied")]);
    expect((await stateOf(release)).recorded).toBeUndefined();
  });
});

test.concurrent.for(['csa-upgrade', 'three-way-merge'])(
  'adopting with %s drops what kubectl applied, and nothing else',
  async (strategy, { release }) => {
    await kubectlApply(release, settings({ a: '1', dropped: '1' }));
    const patch = ['--field-manager', 'operator', '-p', '{"data":{"theirs":"1"}}'];
    await ok(kubectl('patch', 'configmap', 'settings', '-n', release.namespace, ...patch));
    const options = { strategy, takeOwnership: true };

    const { view } = await planOf(release, [settings({ a: '2' })], options);
    expect(listed(view)).toEqual(['update ConfigMap/settings']);
    expect(view.changes[0]?.diff.match(/^-.*/gm)).toEqual(['-  a: "1"', '-  dropped: "1"']);

    await release.deploy([settings({ a: '2' })], options);
    expect((await stateOf(release)).data).toEqual({ a: '2', theirs: '1' });
  },
);
