import { expect, test } from 'vitest';
import { api, freshNamespace, releasePod } from '../../support/cluster.ts';
import { davit, ok, spawnDavit } from '../../support/commands.ts';
import { manifestOf, tempFile } from '../../support/files.ts';
import { annotated, configMap, hook, pod, secret } from '../../support/objects.ts';
import { until } from '../../support/until.ts';

/** A release at revision 1, and commands in its namespace. */
async function installed(...objects: unknown[]) {
  const namespace = await freshNamespace();
  const run = (line: string) => davit(...line.split(' '), '-n', namespace);
  const json = async (line: string) => JSON.parse(await ok(run(`${line} -o json`)));
  await ok(run(`install shop ${tempFile(manifestOf(configMap('a'), ...objects))} --wait`));
  const heldUpgrade = async (held: unknown) => {
    const running = spawnDavit('upgrade', 'shop', '-', '--atomic', '-n', namespace, {
      input: manifestOf(configMap('a'), held),
    });
    await until(() => api.find(`/api/v1/namespaces/${namespace}/pods/slow`));
    return running;
  };
  const statuses = async () => (await json('history shop')).map(({ status }: { status: string }) => status);
  return { namespace, run, json, heldUpgrade, statuses };
}

const slow = pod('slow', { outcome: 'hold' });

test.each(['SIGINT', 'SIGTERM'] as const)(
  '%s fails the revision, frees the lock, leaves the hook to finish and starts no rollback',
  async (signal) => {
    const { namespace, json, heldUpgrade, statuses } = await installed();
    const running = await heldUpgrade(hook(slow, 'pre-upgrade', { policy: 'hook-failed' }));
    running.kill(signal);
    expect(await running.done).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringMatching(/^Error: .*cancel/m),
    });
    expect(await statuses()).toEqual(['deployed', 'failed']);
    expect(await api.find(`/api/v1/namespaces/${namespace}/secrets/davit.lock.shop`)).toBeUndefined();
    expect(await json('runs shop')).toMatchObject([{ status: 'cancelled' }, { status: 'succeeded' }]);
    await releasePod(namespace, 'succeed');
    await until(
      async () => (await api.find(`/api/v1/namespaces/${namespace}/pods/slow`))?.status.phase === 'Succeeded',
    );
  },
);

test('cancel and rollback --now stop a run of another process', async () => {
  const { run, heldUpgrade, statuses } = await installed();
  const first = await heldUpgrade(slow);
  expect(await ok(run('cancel shop'))).toMatch(/^run \S+ cancelled\n$/);
  expect((await first.done).code).toBe(1);
  expect((await run('cancel shop')).code).toBe(1);

  const second = await heldUpgrade(slow);
  await until(() => second.output.stderr.includes('waiting for Pod'));
  expect(await ok(run('rollback shop --last-good --now'))).toContain('Rollback was a success');
  expect((await second.done).code).toBe(1);
  expect(await statuses()).toEqual(['superseded', 'failed', 'failed', 'deployed']);
  expect(await ok(run('runs shop'))).toMatch(/^RUN .*\n\S+\trollback\t4 +\tsucceeded.*\n.*cancelled/);
});

test("logs shows pods and what a failed run kept, without any revision's Secrets", async () => {
  const logging = (name: string, outcome: string, log: string) =>
    annotated(pod(name, { outcome }), { 'sandbox.davit.dev/log': log, 'sandbox.davit.dev/previous-log': 'before\n' });
  const web = logging('web', 'ready', 'one\nold-sesame\x1b[2J\n');
  const { run } = await installed(secret('login', { key: 'old-sesame' }), web);
  const migration = hook(logging('migrate', 'fail', 'denied new-sesame\n'), 'post-upgrade', { policy: 'hook-failed' });
  const next = manifestOf(secret('login', { key: 'new-sesame' }), web, logging('loop', 'crash-loop', ''), migration);
  expect((await run(`upgrade shop ${tempFile(next)}`)).code).toBe(1);

  const logs = await ok(run('logs shop'));
  expect(logs).toMatch(/^\[web\/\w+\] one\n\[web\/\w+\] \[redacted\]\\u001b\[2J$/m);
  expect(logs).toMatch(/==> kept from failed run \S+\n\[migrate\/\w+\] denied \[redacted\]\n$/);
  expect(await ok(run('logs shop --tail 1'))).not.toContain('] one');
  await until(async () => /^\[loop\/\w+\] before\n==>/.test(await ok(run('logs shop --previous'))));
});
