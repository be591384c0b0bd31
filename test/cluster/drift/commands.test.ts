import { describe, expect } from 'vitest';
import { api } from '../../support/cluster.ts';
import { davit, ok } from '../../support/commands.ts';
import { configMap, secret, service } from '../../support/objects.ts';
import { remove, test } from '../../support/release.ts';
import { edit } from './checks.ts';

const settings = configMap('settings');

describe.concurrent('the commands', () => {
  test('show drift with Secrets masked, and correct it', async ({ release }) => {
    const { namespace } = release;
    const run = (...words: string[]) => davit(...words, 'app', '-n', namespace);
    const login = secret('login', { password: 'wanted-password' });
    await release.deploy([settings, login, configMap('gone')]);
    await edit(release, settings, { data: { key: 'is found-password\u001b' } });
    await edit(release, login, { stringData: { password: 'found-password' } });
    await remove(release.path(configMap('gone')));

    const [table, json] = await Promise.all([ok(run('drift')), run('drift', '-o', 'json', '--detailed-exitcode')]);
    const [verdict, ...rows] = table.trim().split('\n');
    expect(verdict).toBe(`release "app" in namespace ${namespace} has drifted from revision 1: 3 objects`);
    expect(rows.map((row) => row.trim().split(/ {3,}/)).sort()).toEqual([
      [`ConfigMap/${namespace}/gone`, '-', '(present)', '(missing)', '-'],
      [`ConfigMap/${namespace}/settings`, '.data.key', '"value"', '"is [redacted]\\u001b"', 'editor'],
      ['OBJECT', 'FIELD', 'WANTED', 'FOUND', 'MANAGER'],
      [`Secret/${namespace}/login`, '.data.password', '"[redacted]"', '"[redacted]"', 'editor'],
    ]);
    expect(json.code).toBe(2);
    expect(JSON.parse(json.stdout)).toMatchObject({ release: 'app', revision: 1, result: 'drifted' });
    expect(json.stdout + json.stderr).not.toMatch(/-password|d2FudGVk|Zm91bmQt/);

    const corrected = await ok(run('reconcile', '--wait', '--step-requests', '20'));
    expect(corrected).toContain('was corrected to revision 1:');
    expect(corrected).toContain(`  created ConfigMap/${namespace}/gone`);
    expect(corrected).toContain(`  updated Secret/${namespace}/login`);
    const clean = `release "app" in namespace ${namespace} is clean: it matches revision 1\n`;
    expect(await ok(run('drift', '--detailed-exitcode'))).toBe(clean);
    expect(await ok(run('reconcile'))).toBe(clean);
  });

  test('never pass a skipped or damaged release for clean', async ({ release }) => {
    const run = (...words: string[]) => davit(...words, '-n', release.namespace);
    await release.deploy([settings]);
    await release.neighbour('failed').tryDeploy([service('bad', 99999)]);
    await release.neighbour('old').deploy([configMap('old')]);
    await release.neighbour('old').attempt({ verb: 'uninstall', keepHistory: true });
    const [all, skipped] = await Promise.all([
      run('drift', '--all', '--detailed-exitcode'),
      ok(run('reconcile', 'failed')),
    ]);
    expect(skipped).toContain('was skipped: its last revision, 1, failed');
    expect(all).toMatchObject({ code: 2, stdout: expect.stringContaining(skipped) });

    await release.neighbour('broken').deploy([configMap('other')]);
    await api.patch(release.path(secret('sh.helm.release.v1.broken.v1', {})), { stringData: { release: 'junk' } });
    const { code, stdout, stderr } = await run('drift', '--all', '--detailed-exitcode', '-o', 'json');
    expect([code, stderr]).toEqual([1, expect.stringContaining(`${release.namespace}/broken`)]);
    expect(JSON.parse(stdout)).toMatchObject([
      { release: 'app', result: 'clean' },
      { release: 'broken', result: 'skipped' },
      { release: 'failed', result: 'skipped' },
    ]);
  });

  test('check every namespace with -A', async ({ release }) => {
    await release.deploy([settings]);
    // Other tests' releases are refused, which keeps this quick and shows that they hide nothing.
    const proxy = await release.proxy(({ path }) =>
      path.includes('/namespaces/') && !path.includes(release.namespace)
        ? { action: 'answer', status: 403 }
        : undefined,
    );
    const { stdout } = await davit('drift', '--all', '-A', '--kubeconfig', proxy.kubeconfig);
    expect(stdout).toContain(`release "app" in namespace ${release.namespace} is clean`);
  });

  test.for([
    [['drift'], "either a release's NAME"],
    [['drift', 'app', '--all'], "either a release's NAME"],
    [['drift', 'absent'], 'not found'],
    [['reconcile', 'absent'], 'not found'],
  ] as const)('refuse %j', async ([words, message]) => {
    expect(await davit(...words)).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
  });
});
