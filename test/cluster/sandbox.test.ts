import { describe, expect, test } from 'vitest';
import { api, audit, freshNamespace, kubeconfig, releasePod, sandbox } from '../support/cluster.ts';
import { helm, kubectl, ok } from '../support/commands.ts';
import { chartOf, manifestOf } from '../support/files.ts';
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
