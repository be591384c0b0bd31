import { describe, expect, onTestFinished, test } from 'vitest';
import { bundleOf } from '../../core/bundle.ts';
import { Engine } from '../../core/engine.ts';
import { createApp } from '../../functions/app.ts';
import { connect } from '../../plugins/credentials/kubeconfig.ts';
import { defaultContainer } from '../../plugins/defaults.ts';
import { api, freshNamespace, releasePod, sandbox, uniqueName } from '../support/cluster.ts';
import { davit, ok, spawnDavit } from '../support/commands.ts';
import { manifestOf } from '../support/files.ts';
import { until } from '../support/until.ts';

const token = 'the-token';
const authorization = `Bearer ${token}`;
const manifest = manifestOf({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a' } });
const bundle = bundleOf([{ name: 'a.yaml', text: manifest }]);

const releasePath = (namespace: string, name = 'shop', cluster = 'default') =>
  `/v1/clusters/${cluster}/namespaces/${namespace}/releases/${name}`;
const put = (type: string, body: BodyInit) => ({
  method: 'PUT',
  body,
  headers: { authorization, 'content-type': type },
});
const putYaml = (body: BodyInit = manifest) => put('application/yaml', body);
const putJson = (body: unknown) => put('application/json; charset=utf-8', JSON.stringify(body));
const get = { headers: { authorization } };
const post = { ...get, method: 'POST' };

/** Answers each request from a new app on a new container. */
async function appServing(...namespaces: string[]) {
  const connection = await connect({ kubeconfig: sandbox.kubeconfig }, {});
  onTestFinished(() => connection.close());
  return async (path: string, request?: RequestInit) => {
    const engine = new Engine(defaultContainer({ connect: async () => connection }));
    const config = { engine, token, namespaces, clusters: ['default'], limits: {}, maxBodyBytes: 4096, log() {} };
    return createApp(config).request(path, request);
  };
}

async function expectProblem(response: Response, status: number, detail: string) {
  expect(response.headers.get('content-type')).toBe('application/problem+json');
  const problem = await response.json();
  expect(problem).toMatchObject({ status, detail: expect.stringContaining(detail) });
  expect(response.status).toBe(status);
  expect(problem.detail).not.toContain('sesame');
}

async function serve(...flags: string[]) {
  const running = spawnDavit('serve', '--port', '0', ...flags, { env: { DAVIT_TOKEN: token } });
  await until(() => running.output.stderr.includes('\n'));
  return { ...running, url: JSON.parse(running.output.stderr).url as string };
}

describe('routes', () => {
  test('a caller drives a run through the step handlers', async () => {
    const namespace = await freshNamespace();
    const call = await appServing('other', 'test-*');
    const response = await call(
      `${releasePath(namespace)}?driver=caller`,
      putJson({ bundle, options: { wait: false } }),
    );
    let run = await response.json();
    expect([response.status, run.status, run.step]).toEqual([202, 'queued', 'plan']);
    const location = `/v1/runs/${run.id}`;
    expect(response.headers.get('location')).toBe(location);

    const early = await (await call(`${location}/steps/prune`, post)).json();
    expect(early).toEqual({ run, againInMs: expect.any(Number) });
    await until(async () => {
      const result = await (await call(`${location}/steps/${run.step}`, post)).json();
      run = result.run;
      return result.againInMs === null;
    });
    expect(run).toMatchObject({ status: 'succeeded', revision: 1, changes: [{ action: 'create', name: 'a' }] });
    expect(await (await call(location, get)).json()).toEqual(run);
  });

  test('all but health need the token and a served namespace', async () => {
    const call = await appServing('shop', 'tenant-*');
    expect((await call('/healthz')).status).toBe(200);
    const routes = (namespace: string): [string, RequestInit][] => [
      [releasePath(namespace), putYaml()],
      [`/v1/runs/default.${namespace}.shop.abc`, get],
      [`/v1/runs/default.${namespace}.shop.abc/steps/plan`, post],
    ];
    for (const [path, request] of routes('shop')) {
      for (const wrong of ['', 'Bearer', `${authorization}x`, 'Bearer the-toke', `Basic ${token}`]) {
        const response = await call(path, { ...request, headers: wrong ? { authorization: wrong } : {} });
        expect(response.headers.get('www-authenticate')).toMatch(/^Bearer/);
        await expectProblem(response, 401, 'token');
      }
    }
    for (const [path, request] of ['shop2', 'my-tenant-a'].flatMap(routes)) {
      await expectProblem(await call(path, request), 403, 'does not serve');
    }
  });

  test('bad input gets a 4xx and stores nothing', async () => {
    const namespace = uniqueName();
    const call = await appServing(namespace);
    const release = releasePath(namespace);
    const run = `/v1/runs/default.${namespace}.shop.abc`;
    const cases: [string, RequestInit, number, string][] = [
      [releasePath(namespace, 'a%2Fb'), putYaml(), 400, 'not a valid release name'],
      [releasePath(namespace, 'shop', 'other'), putYaml(), 404, 'no cluster other'],
      [`${release}?wiat=true`, putYaml(), 400, 'wiat'],
      [`${release}?timeout=5`, putYaml(), 400, 'timeout must be a duration'],
      [`${release}?wait=true&wait=false`, putYaml(), 400, 'more than once'],
      [`${release}?skipCrds&upgradeCrds`, putYaml(), 400, 'cannot be used together'],
      [`${release}?strategy=none`, putYaml(), 400, 'no strategy named'],
      [`${release}?driver=local`, putYaml(), 400, 'driver'],
      [`${release}?noHooks=true`, putJson({ bundle }), 400, 'belongs in its options'],
      [release, putJson({ bundle, options: { dryRun: true } }), 400, 'dryRun'],
      [release, putJson({ bundle, options: { noHooks: 'sesame' } }), 400, 'options.noHooks'],
      [release, putJson(null), 400, 'expected object'],
      [release, put('application/json', '{"a": sesame}'), 400, 'not valid JSON'],
      [release, put('text/plain', manifest), 415, 'application/yaml'],
      [release, putYaml(new Uint8Array([0xff])), 400, 'UTF-8'],
      [release, putYaml('#'.repeat(4097)), 413, 'size limit'],
      [release, putYaml('kind: ['), 422, 'request body:'],
      [release, putYaml(''), 422, 'allow'],
      [release, post, 405, 'takes PUT'],
      [run, get, 404, 'no run'],
      ['/v1/runs/nonsense', get, 404, 'no run'],
      [`${run}/steps/plan`, post, 404, 'no run'],
      [`${run}/steps/dance`, post, 404, 'no route'],
    ];
    for (const [path, request, status, detail] of cases) await expectProblem(await call(path, request), status, detail);
    expect(await api.find(`/api/v1/namespaces/${namespace}`)).toBeUndefined();
  });
});

describe('davit serve', () => {
  test.each([
    [[], undefined, 'DAVIT_TOKEN'],
    [['--namespaces', 'a,,b'], token, 'not a namespace'],
    [['--step-seconds', '1'], token, 'at least 5'],
  ])('does not start with %j and the token %s', async (flags, DAVIT_TOKEN, message) => {
    const { code, stderr } = await spawnDavit('serve', '--port', '0', ...flags, { env: { DAVIT_TOKEN } }).done;
    expect([code, stderr]).toEqual([1, expect.stringContaining(message)]);
  });

  test('finishes a run with no further call, on loopback and in its own namespace alone', async () => {
    const namespace = await freshNamespace();
    const { url } = await serve('-n', namespace, '--step-requests', '20');
    expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
    await expectProblem(await fetch(url + releasePath(uniqueName()), putYaml()), 403, 'does not serve');
    const objects = Array.from({ length: 30 }, (_, n) => ({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: `c${n}` },
    }));
    const response = await fetch(`${url}${releasePath(namespace)}?timeout=1m`, putYaml(manifestOf(...objects)));
    const run = await until(async () => {
      const current = await (await fetch(`${url}${response.headers.get('location')}`, get)).json();
      return current.finishedAt && current;
    });
    expect([run.status, run.changes.length]).toEqual(['succeeded', 30]);
    expect(run.invocations).toBeGreaterThan(1);

    const second = await davit('serve', '--port', new URL(url).port, { env: { DAVIT_TOKEN: token } });
    expect(second).toMatchObject({ code: 1, stderr: expect.stringContaining('cannot listen') });
  });

  test('hands its run back on SIGTERM, for resume to finish', async () => {
    const namespace = await freshNamespace();
    const { url, kill, done } = await serve('--namespaces', `other,${namespace}`);
    const pod = manifestOf({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'slow', annotations: { 'sandbox.davit.dev/outcome': 'hold' } },
      spec: { containers: [{ name: 'app', image: 'app' }] },
    });
    const { id } = await (await fetch(url + releasePath(namespace), putYaml(pod))).json();
    await until(() => api.find(`/api/v1/namespaces/${namespace}/pods/slow`));
    kill('SIGTERM');
    const { code, stderr } = await done;
    expect(code).toBe(0);
    expect(
      stderr
        .trimEnd()
        .split('\n')
        .map((line) => JSON.parse(line)),
    ).toContainEqual(expect.objectContaining({ run: id, status: 'running' }));
    await releasePod(namespace, 'ready');
    const run = JSON.parse(await ok(davit('resume', 'shop', '-n', namespace, '-o', 'json')));
    expect(run).toMatchObject({ id, status: 'succeeded', revision: 1 });
  });
});
