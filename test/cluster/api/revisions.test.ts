import { expect, test } from 'vitest';
import { api, freshNamespace } from '../../support/cluster.ts';
import { helm, ok } from '../../support/commands.ts';
import { chartOf, manifestOf } from '../../support/files.ts';
import { historyOf } from '../../support/history.ts';
import { configMap, deployment, grouped, hook, job, pathOf, pod, secret, service } from '../../support/objects.ts';
import { expectProblem, releasePath, serviceOf } from '../../support/server.ts';
import { until } from '../../support/until.ts';

async function scene(parts = {}) {
  const namespace = await freshNamespace();
  return { namespace, path: releasePath(namespace), ...(await serviceOf({ DAVIT_NAMESPACES: namespace }, parts)) };
}

test("a diff of Helm's revisions masks the Secrets of both, hooks included", async () => {
  const { namespace, path, ask, call } = await scene();
  const upgrade = (...objects) =>
    ok(helm('upgrade', '--install', 'shop', chartOf(manifestOf(...objects)), '-n', namespace, '--no-hooks'));
  await upgrade(hook(secret('setup', { key: 'from-a-hook' }), 'test'), configMap('a', { key: 'from-a-hook' }));
  await upgrade(secret('login', { key: 'open-sesame' }), configMap('a', { key: 'open-sesame', more: 'plain' }));
  const { changes, ...rest } = await ask('GET', `${path}/diff?from=1`);
  expect(rest).toEqual({ from: 1, to: 2, unchanged: 0 });
  expect(changes.map(({ action, name }) => `${action} ${name}`)).toEqual(['update a', 'delete setup', 'create login']);
  expect(changes[0].diff).toContain('+  more: plain');
  expect(JSON.stringify(changes)).not.toMatch(/from-a-hook|open-sesame/);
  await expectProblem(await call('GET', `${path}/diff?from=9`), 404, 'no revision 9');
  await expectProblem(await call('GET', `${path}/diff`), 400, 'from');
});

test('objects come in pages that keep to the budget, each with its readiness', async () => {
  const { path, ask, finish, requests } = await scene({ limits: { requests: 20 } });
  const objects = [
    deployment('web', { outcome: 'hold' }),
    ...Array.from({ length: 20 }, (_, at) => configMap(`c${at}`)),
  ];
  await finish(await ask('PUT', `${path}?wait=hookOnly`, { objects }));
  const found = [];
  for (let query = ''; query !== undefined; ) {
    const before = requests.count;
    const page = await ask('GET', `${path}/objects${query}`);
    expect(requests.count - before).toBeLessThanOrEqual(20);
    found.push(...page.objects);
    query = page.continue ? `?continue=${page.continue}` : undefined;
  }
  expect(found.map(({ name }) => name).sort()).toEqual(objects.map(({ metadata }) => metadata.name).sort());
  expect(found.filter(({ state }) => state !== 'ready')).toMatchObject([{ name: 'web', state: 'pending' }]);
});

test('a diff tells hooks of one name apart, and masks a misspelt field of a Secret', async () => {
  const { path, ask, finish } = await scene();
  const put = async (key: string) => {
    const hooks = [hook(configMap('h', { key }), 'test'), hook(configMap('h'), 'pre-delete')];
    const objects = [...hooks, { ...secret('login', {}), stringdata: { key: `sesame-${key}` } }];
    await finish(await ask('PUT', path, { objects }));
  };
  await put('one');
  await put('two');
  const { changes, unchanged } = await ask('GET', `${path}/diff?from=1&to=2`);
  expect([changes.map(({ name }) => name).sort(), unchanged]).toEqual([['h', 'login'], 1]);
  expect(JSON.stringify(changes)).not.toContain('sesame');
});

test("a failed Pod is not ready, and no reason shows the live value of another page's Secret", async () => {
  const { namespace, path, ask, finish } = await scene();
  const objects = [
    deployment('web', { spec: { paused: true } }),
    pod('once', { outcome: 'fail' }),
    secret('login', {}),
  ];
  await finish(await ask('PUT', `${path}?wait=hookOnly`, { objects }));
  await until(async () => (await api.get(pathOf(objects[1], namespace))).status.phase === 'Failed');
  expect((await ask('GET', `${path}/objects`)).objects.map(({ state }) => state)).toEqual(['idle', 'failed', 'ready']);
  await api.patch(pathOf(objects[2], namespace), { stringData: { key: 'is paused' } });
  expect((await ask('GET', `${path}/objects?limit=1`)).objects).toMatchObject([{ reason: 'it [redacted]' }]);
});

test("a rollback's plan has what a failed revision left to prune, and writes nothing", async () => {
  const { namespace, path, ask, call, deploy } = await scene();
  await deploy(path, configMap('a'));
  await deploy(path, configMap('a'), configMap('extra'));
  await deploy(path, configMap('a'), service('refused', 99999));
  const { changes } = await ask('POST', `${path}/rollback/plan`, { json: { to: 1 } });
  expect(changes).toMatchObject([{ action: 'delete', name: 'extra' }]);
  expect(await historyOf(namespace, 'shop')).toEqual(['1 superseded', '2 deployed', '3 failed']);
  await expectProblem(await call('POST', `${path}/rollback/plan`, { json: { to: 9 } }), 404, '9');
});

test("a run's graph has its hooks, groups, failure and rollback, in order and in time", async () => {
  const { path, ask, finish, deploy } = await scene();
  await deploy(path, configMap('old'));
  const objects = [
    hook(job('migrate'), 'pre-upgrade'),
    grouped(configMap('a'), 'store'),
    grouped(deployment('web', { outcome: 'image-pull' }), 'web', 'store'),
    grouped(deployment('slow', { outcome: 'hold' }), 'worker', 'store'),
  ];
  const run = await finish(await ask('PUT', `${path}?failFast=true&rollbackOnFailure=true`, { objects }));
  const { nodes } = await ask('GET', `/v1/runs/${run.id}/graph`);
  const lines = nodes.map(({ name, state, after }) => `${name} ${state} < ${after.map((at) => nodes[at].name).sort()}`);
  expect(lines.slice(0, 9)).toEqual([
    'plan done < ',
    'migrate done < plan',
    'store done < migrate',
    'web failed < store',
    'worker stopped < store',
    'prune not-started < web,worker',
    'finish not-started < prune',
    'recover done < web,worker',
    'plan the rollback done < recover',
  ]);
  expect(lines.at(-1)).toMatch(/^finish done/);
  for (const { state, startedAt, endedAt } of nodes.flatMap(({ spans }) => spans)) {
    if (state === 'not-started') expect([startedAt, endedAt]).toEqual([null, null]);
    else expect(endedAt).toBeGreaterThanOrEqual(startedAt);
  }
});
