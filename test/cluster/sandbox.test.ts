import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { connect } from 'node:http2';
import { connect as connectTcp } from 'node:net';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Api } from '../sandbox/api.ts';
import { startCommand } from '../sandbox/command.ts';
import { findPrograms } from '../sandbox/programs.ts';
import { api, audit, freshNamespace, kubeconfig, releasePod, sandbox } from '../support/cluster.ts';
import { helm, kubectl, ok } from '../support/commands.ts';
import { chartOf, manifestOf, tempDir } from '../support/files.ts';
import { distantCluster, faultProxy } from '../support/network.ts';
import { until } from '../support/until.ts';

function template(settings: Record<string, string> = {}, restartPolicy = 'Always', app = 'app') {
  const annotations = Object.fromEntries(Object.entries(settings).map(([k, v]) => [`sandbox.davit.dev/${k}`, v]));
  return {
    metadata: { name: app, labels: { app }, annotations },
    spec: { restartPolicy, containers: [{ name: 'main', image: 'app:1' }] },
  };
}

async function startPod(settings: Record<string, string>, restartPolicy?: string) {
  const namespace = await freshNamespace();
  const base = `/api/v1/namespaces/${namespace}`;
  await api.create(`${base}/pods`, template(settings, restartPolicy));
  const path = `${base}/pods/app`;
  const status = async () => (await api.get(path)).status;
  await until(async () => (await status()).containerStatuses);
  return { namespace, base, path, status };
}

describe('the simulated kubelet', () => {
  test('satisfies helm --wait for each kind of workload, and lets it be removed', async () => {
    const namespace = await freshNamespace();
    const object = (apiVersion: string, kind: string, spec: object) => ({
      apiVersion,
      kind,
      metadata: { name: kind.toLowerCase() },
      spec,
    });
    const manifest = manifestOf(
      ...['Deployment', 'StatefulSet', 'DaemonSet'].map((kind) =>
        object('apps/v1', kind, {
          selector: { matchLabels: { app: kind } },
          template: template({}, 'Always', kind),
        }),
      ),
      object('batch/v1', 'Job', { template: template({}, 'Never') }),
      object('v1', 'Service', { type: 'LoadBalancer', ports: [{ port: 80 }] }),
      object('v1', 'PersistentVolumeClaim', {
        accessModes: ['ReadWriteOnce'],
        resources: { requests: { storage: '1Gi' } },
      }),
    );
    const waiting = ['-n', namespace, '--wait', '--timeout=60s'];
    await ok(helm('install', 'app', chartOf(manifest), '--wait-for-jobs', ...waiting));

    const base = `/api/v1/namespaces/${namespace}`;
    const phases = (await api.list(`${base}/pods`)).map((pod) => pod.status.phase);
    expect(phases.sort()).toEqual(['Running', 'Running', 'Running', 'Succeeded']);
    expect((await api.get(`${base}/services/service`)).status.loadBalancer.ingress[0].ip).toBe('127.0.0.1');

    await ok(helm('uninstall', 'app', ...waiting));
    await until(async () => (await api.list(`${base}/pods`)).length === 0);
  });

  test.each([
    ['succeed', 'Succeeded'],
    ['fail', 'Failed'],
  ])('holds a pod until it is told to %s', async (outcome, phase) => {
    const { namespace, status } = await startPod({ outcome: 'hold' }, 'Never');
    expect(await status()).toMatchObject({ phase: 'Running', containerStatuses: [{ ready: false }] });
    await releasePod(namespace, outcome);
    await until(async () => (await status()).phase === phase);
  });

  test('keeps a pod unready during its delay', async () => {
    const slow = await startPod({ 'delay-ms': '600000' });
    const quick = await startPod({ 'delay-ms': '50' });
    await until(async () => (await quick.status()).containerStatuses[0].ready);
    expect((await slow.status()).containerStatuses[0].ready).toBe(false);
  });

  test('gives a crash loop its state, event and logs', async () => {
    const { base, path, status } = await startPod({ outcome: 'crash-loop', log: 'a\nb\nc', 'previous-log': 'boom' });
    expect((await status()).containerStatuses[0].state.waiting.reason).toBe('CrashLoopBackOff');
    expect(await api.list(`${base}/events`)).toMatchObject([{ type: 'Warning', reason: 'BackOff' }]);
    expect(await api.get(`${path}/log?tailLines=2`)).toBe('b\nc\n');
    expect(await api.get(`${path}/log?previous=true`)).toBe('boom\n');
  });

  test('gives a pull error an event and no log', async () => {
    const { base, path, status } = await startPod({ outcome: 'image-pull' });
    expect((await status()).containerStatuses[0].state.waiting.reason).toBe('ImagePullBackOff');
    expect(await api.list(`${base}/events`)).toMatchObject([{ type: 'Warning', reason: 'Failed' }]);
    await expect(api.get(`${path}/log`)).rejects.toMatchObject({ status: 400 });
  });
});

test('the audit log lists what a test asked for, in order, and nothing from controllers', async () => {
  const namespace = await freshNamespace();
  const requests = audit({ namespace });
  const pods = `/api/v1/namespaces/${namespace}/pods`;
  await api.create(pods, template());
  await api.find(`${pods}/absent`);
  const user = sandbox.users[0];
  const denied = await kubectl('get', 'secrets', {
    env: { KUBECONFIG: kubeconfig({ token: user?.token, namespace }) },
  });

  expect(denied.code).toBe(1);
  expect(await requests()).toMatchObject([
    { verb: 'create', resource: 'pods', user: 'admin', status: 201 },
    { verb: 'get', name: 'absent', status: 404 },
    { verb: 'list', resource: 'secrets', user: user?.name, status: 403 },
  ]);
});

test('the relay carries a whole conversation', async () => {
  const { kubeconfig } = await distantCluster(10);
  expect(await ok(kubectl('get', 'nodes', '-o', 'name', '--kubeconfig', kubeconfig))).toBe('node/sandbox\n');
});

describe.each(['1.1', '2.0'])('the proxy, over HTTP/%s', (httpVersion) => {
  async function setUp() {
    const path = `/api/v1/namespaces/${await freshNamespace()}/secrets`;
    const proxy = await faultProxy();
    const http1 = new Api({ ...sandbox, server: proxy.server });
    const session = connect(proxy.server, { ca: sandbox.ca }).on('error', () => {});
    onTestFinished(() => session.destroy());
    const http2 = async (method: string, url: string, body?: object) => {
      const stream = session.request({
        ':method': method,
        ':path': url,
        authorization: `Bearer ${sandbox.token}`,
        'content-type': 'application/json',
      });
      if (body) stream.end(JSON.stringify(body));
      let status: number | undefined;
      stream.on('response', (headers) => (status = headers[':status']));
      const reply = await text(stream);
      if (!status || status >= 300) throw Object.assign(new Error(reply), { status });
      return reply;
    };
    const create = (name: string) =>
      httpVersion === '2.0' ? http2('POST', path, { metadata: { name } }) : http1.create(path, { metadata: { name } });
    const watch = async () => {
      if (httpVersion === '2.0') {
        const lines = (await http2('GET', `${path}?watch=true&resourceVersion=0`)).trim().split('\n');
        return lines.map((line) => JSON.parse(line));
      }
      const events = [];
      for await (const event of http1.watch(path)) events.push(event);
      return events;
    };
    return { path, proxy, create, watch };
  }

  test('passes and records a request', async () => {
    const { path, proxy, create } = await setUp();
    await create('a');
    expect(await api.list(path)).toHaveLength(1);
    expect(proxy.requests).toMatchObject([{ method: 'POST', path, status: 201, httpVersion }]);
  });

  test('answers, resets and stalls with no effect, and loses a reply after the effect', async () => {
    const { path, proxy, create } = await setUp();
    proxy.decide = () => ({ action: 'answer', status: 429 });
    await expect(create('answered')).rejects.toMatchObject({ status: 429 });
    proxy.decide = () => ({ action: 'reset' });
    await expect(create('reset')).rejects.toThrow();
    proxy.decide = () => ({ action: 'lose-reply' });
    await expect(create('lost')).rejects.toThrow();
    proxy.decide = () => ({ action: 'stall' });
    const stalled = create('stalled');
    await until(() => proxy.requests.length === 4);
    proxy.disconnect();
    await expect(stalled).rejects.toThrow();

    expect(await api.list(path)).toMatchObject([{ metadata: { name: 'lost' } }]);
  });

  test('cuts a watch', async () => {
    const { proxy, create, watch } = await setUp();
    await create('a');
    await create('b');
    proxy.decide = () => ({ action: 'cut-watch', afterEvents: 1, how: 'end' });
    expect(await watch()).toMatchObject([{ type: 'ADDED' }]);
    proxy.decide = () => ({ action: 'cut-watch', afterEvents: 2, how: 'expire' });
    expect(await watch()).toMatchObject([{ type: 'ADDED' }, { type: 'ADDED' }, { object: { code: 410 } }]);
    proxy.decide = () => ({ action: 'cut-watch', afterEvents: 1 });
    await expect(watch()).rejects.toThrow();
  });
});

test('without programs or an installer, the error says what to install, and Helm 3 does not count', async () => {
  const dir = tempDir({ helm: '#!/bin/sh\necho v3.19.0', etcd: '', kubectl: '', 'kube-apiserver': '' });
  chmodSync(`${dir}/helm`, 0o755);
  await expect(findPrograms({ PATH: dir, XDG_CACHE_HOME: dir })).rejects.toThrow(
    /cannot find: kube-controller-manager, helm\..*micromamba.*kubernetes-server=1\.34/s,
  );
});

test.each(['SIGINT', 'SIGKILL'] as const)('servers and their folder go when their owner gets %s', async (signal) => {
  const script = `
    import { Workspace } from './test/sandbox/workspace.ts';
    const workspace = new Workspace();
    workspace.start(process.execPath, ['-e', "const s = net.createServer().listen(0, '127.0.0.1', () => fs.writeFileSync('port', String(s.address().port)))"]);
    console.log(workspace.dir);`;
  const owner = startCommand(sandbox, process.execPath, ['--import=tsx', '--input-type=module', '-e', script]);
  onTestFinished(() => owner.kill('SIGKILL'));
  const dir = await until(() => owner.output.stdout.trim());
  const port = await until(() => existsSync(`${dir}/port`) && Number(readFileSync(`${dir}/port`, 'utf8')));
  const connection = connectTcp(port, '127.0.0.1').on('error', () => {});
  await once(connection, 'connect');

  owner.kill(signal);
  await until(() => connection.closed && !existsSync(dir));
  expect((await owner.done).code).toBeGreaterThan(128);
});
