import { expect, test } from 'vitest';
import { api, freshNamespace, kubeconfig, releasePod, sandbox, uniqueName } from '../../support/cluster.ts';
import { davit, kubectl, ok } from '../../support/commands.ts';
import { historyOf } from '../../support/history.ts';
import { configMap, deployment, pod } from '../../support/objects.ts';
import { expectProblem, releasePath, serve, TOKEN } from '../../support/server.ts';
import { until } from '../../support/until.ts';

const held = { objects: [pod('slow', { outcome: 'hold', pod: { restartPolicy: 'Always' } })] };

test.each([
  [[], undefined, 'DAVIT_TOKEN'],
  [['--namespaces', 'a,,b'], TOKEN, 'not a namespace'],
  [['--step-seconds', '1'], TOKEN, 'at least 5'],
])('it does not start with %j and the token %s', async (flags, DAVIT_TOKEN, message) => {
  const { code, stderr } = await davit('serve', '--port', '0', ...flags, { env: { DAVIT_TOKEN } });
  expect([code, stderr]).toEqual([1, expect.stringContaining(message)]);
});

test('two replicas finish runs with no further call, each run once, on loopback and in their own namespace alone', async () => {
  const namespace = await freshNamespace();
  const replicas = await Promise.all([0, 1].map(() => serve(['-n', namespace, '--step-requests', '20'])));
  const [{ url, call, ended }] = replicas;
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  await expectProblem(await call('PUT', releasePath(uniqueName()), held), 403, 'does not serve');
  const objects = Array.from({ length: 30 }, (_, n) => configMap(`c${n}`));
  const sent = { objects, headers: { 'idempotency-key': 'k' } };
  const [first, second] = await Promise.all(replicas.map(({ ask }) => ask('PUT', releasePath(namespace), sent)));
  const run = await ended(first);
  expect([run.id, run.status, run.changes.length]).toEqual([second.id, 'succeeded', 30]);
  expect(run.invocations).toBeGreaterThan(1);
  expect(await historyOf(namespace, 'shop')).toHaveLength(1);
  const third = await davit('serve', '--port', new URL(url).port, { env: { DAVIT_TOKEN: TOKEN } });
  expect(third).toMatchObject({ code: 1, stderr: expect.stringContaining('cannot listen') });
});

test('a run passes to a new replica after SIGTERM, and to a running one after SIGKILL', async () => {
  const namespace = await freshNamespace();
  const first = await serve(['-n', namespace]);
  const run = await first.ask('PUT', releasePath(namespace), held);
  await until(() => api.find(`/api/v1/namespaces/${namespace}/pods/slow`));
  const stream = await first.call('GET', `/v1/runs/${run.id}/events`);
  first.kill('SIGTERM');
  const { code, stderr } = await first.done;
  expect([code, await stream.text()]).toEqual([0, expect.stringContaining('event: run')]);
  const log = stderr
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(log).toContainEqual(expect.objectContaining({ run: run.id, status: 'running' }));

  const lock = async () =>
    (await api.find(`/api/v1/namespaces/${namespace}/secrets/davit.lock.shop`)).metadata.resourceVersion;
  const handedBack = await lock();
  const second = await serve(['-n', namespace]);
  await until(async () => (await lock()) !== handedBack);
  const third = await serve(['-n', namespace]);
  second.kill('SIGKILL');
  await second.done;
  await releasePod(namespace, 'ready');
  expect(await third.ended(run)).toMatchObject({ status: 'succeeded', revision: 1 });
});

test('clusters that say how they are reached need no kubeconfig of the server', async () => {
  const [near, far] = await Promise.all([freshNamespace(), freshNamespace()]);
  const clusters = {
    near: { namespaces: [near], access: { type: 'kubeconfig', file: sandbox.kubeconfig } },
    far: {
      namespaces: [far],
      access: { type: 'token', server: sandbox.server, ca: sandbox.ca, token: { env: 'FAR' } },
    },
  };
  const { ask, call, ended } = await serve([], {
    DAVIT_CONFIG: JSON.stringify({ clusters }),
    FAR: sandbox.token,
    KUBECONFIG: '/nonexistent',
  });
  const sent = { objects: [configMap('a')] };
  for (const [cluster, namespace] of Object.entries({ near, far })) {
    expect(await ended(await ask('PUT', releasePath(namespace, 'shop', cluster), sent))).toMatchObject({
      cluster,
      status: 'succeeded',
    });
  }
  await expectProblem(await call('PUT', releasePath(near, 'shop', 'far'), sent), 403, 'does not serve');
});

test("the example manifest applies, and its account and settings are enough for the server's work", async () => {
  const namespace = await freshNamespace();
  await ok(kubectl('create', 'secret', 'generic', 'davit', '-n', namespace, `--from-literal=token=${TOKEN}`));
  await ok(davit('deploy', 'davit', 'examples/server/davit.yaml', '-n', namespace));
  const { spec, status } = await api.find(`/apis/apps/v1/namespaces/${namespace}/deployments/davit`);
  expect(status.readyReplicas).toBe(2);
  // The sandbox runs no containers, so the pod's command is run here, on loopback.
  const [{ args, env }] = spec.template.spec.containers;
  const token = (await ok(kubectl('create', 'token', spec.template.spec.serviceAccountName, '-n', namespace))).trim();
  const { ask, ended, output } = await serve([...args.slice(1), '--host=127.0.0.1', '--port=0'], {
    ...Object.fromEntries(env.map(({ name, value = TOKEN }) => [name, value])),
    KUBECONFIG: kubeconfig({ token, namespace }),
  });
  expect((await ended(await ask('PUT', releasePath(namespace), { objects: [deployment('web')] }))).status).toBe(
    'succeeded',
  );
  expect((await ended(await ask('DELETE', releasePath(namespace)))).status).toBe('succeeded');
  expect(output.stderr).not.toContain('"level":"error"');
});
