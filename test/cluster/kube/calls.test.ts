import { expect, onTestFinished, test } from 'vitest';
import {
  type api as Api,
  defineKind,
  dryRun,
  isExpired,
  isForbidden,
  isInvalid,
  type KubeObject,
  kinds,
  RestMapper,
  retryOnConflict,
} from '../../../kube.ts';
import { api, freshNamespace, uniqueName } from '../../support/cluster.ts';
import { faultProxy } from '../../support/network.ts';
import { until } from '../../support/until.ts';
import { clientFor } from './connection.ts';

const fieldManager = 'test';
const labels = { app: 'a' };
const containers = [{ name: 'c', image: 'i' }];
const namesOf = (items: KubeObject[]) => items.map(({ metadata }) => metadata.name);

async function setUp() {
  const [client, namespace] = await Promise.all([clientFor(), freshNamespace()]);
  return { client, namespace };
}

async function readyPod() {
  const { client, namespace } = await setUp();
  const pods = client.resource(kinds.Pod, namespace);
  const metadata = { name: 'p', labels, annotations: { 'sandbox.davit.dev/log': 'a\né\nc' } };
  await pods.create({ apiVersion: 'v1', kind: 'Pod', metadata, spec: { containers } });
  await until(async () => (await pods.get('p')).status?.phase === 'Running');
  return { client, namespace, pods };
}

test('a custom resource is mapped once its CRD is there, and has its status written', async () => {
  interface Widget extends KubeObject {
    spec: { size: number };
    status?: { a?: number; b?: number };
  }
  const { client, namespace } = await setUp();
  const group = `${uniqueName()}.example.com`;
  const type = { apiVersion: `${group}/v1`, kind: 'Widget', plural: 'widgets', namespaced: true as const };
  const { apiVersion, kind, plural } = type;
  const mapper = new RestMapper(client);
  await expect(mapper.resourceFor(type)).rejects.toMatchObject({ code: 'unknown-kind' });
  await expect(mapper.resourceFor({ group, kind })).rejects.toThrow(`does not serve Widget in the group "${group}"`);

  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = [{ name: 'v1', served: true, storage: true, schema, subresources: { status: {} } }];
  await client.resource(kinds.CustomResourceDefinition).create({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `widgets.${group}` },
    spec: { group, scope: 'Namespaced', names: { kind, plural }, versions },
  });
  onTestFinished(
    async () => void (await api.delete(`/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.${group}`)),
  );
  expect(await until(() => mapper.resourceFor(type).catch(() => undefined))).toEqual(type);
  expect(await until(() => mapper.resourceFor({ group, kind }).catch(() => undefined))).toEqual(type);

  const widgets = client.resource(defineKind<Widget>(type), namespace);
  const head = { apiVersion, kind, metadata: { name: 'w' } };
  const made = await widgets.apply({ ...head, spec: { size: 1 } }, { fieldManager });
  await widgets.updateStatus({ ...made, spec: { size: 9 }, status: { a: 1 } });
  await widgets.applyStatus({ ...head, status: { b: 2 } }, { fieldManager });
  await widgets.subresource('status').patch('w', { type: 'merge', body: { status: { a: 3 } } });
  expect(await widgets.subresource('status').get('w')).toMatchObject({ spec: { size: 1 }, status: { a: 3, b: 2 } });
});

test('the mapper asks once until it is reset, and agrees with the built-in kinds', async () => {
  const proxy = await faultProxy();
  const mapper = new RestMapper(await clientFor({ kubeconfig: proxy.kubeconfig }));
  for (const kind of ['Pod', 'Node', 'Pod']) await mapper.resourceFor({ apiVersion: 'v1', kind });
  expect(proxy.requests).toHaveLength(1);
  mapper.reset();
  expect(await mapper.resourceFor({ apiVersion: 'v1', kind: 'Node' })).toMatchObject({ namespaced: false });
  expect(proxy.requests).toHaveLength(2);
  const scaler = await mapper.resourceFor({ group: 'autoscaling', kind: 'HorizontalPodAutoscaler' });
  expect(kinds.HorizontalPodAutoscaler).toMatchObject(scaler);

  const { minor } = await api.get('/version');
  for (const kind of Object.values(kinds)) {
    // An older server lacks the newest kinds.
    const served = await mapper.resourceFor(kind).catch(() => (Number.parseInt(minor, 10) < 34 ? kind : undefined));
    expect({ ...served, typed: true }).toEqual(kind);
  }
});

test('scales, and wins a race by retrying', async () => {
  const { client, namespace } = await setUp();
  const deployments = client.resource(kinds.Deployment, namespace);
  await deployments.create({
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'd' },
    spec: {
      replicas: 0,
      paused: true,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers } },
    },
  });
  const scale = deployments.subresource('scale');
  let attempts = 0;
  const result = await retryOnConflict(async () => {
    const read = await scale.get('d');
    if (++attempts === 1) await scale.patch('d', { type: 'merge', body: { spec: { replicas: 5 } } });
    return scale.update('d', { ...read, spec: { replicas: (read.spec?.replicas ?? 0) + 1 } });
  });
  expect(result).toMatchObject({ apiVersion: 'autoscaling/v1', kind: 'Scale', spec: { replicas: 6 } });
  expect((await deployments.get('d')).spec?.replicas).toBe(6);
});

test('evicts, unless it is a dry run or a budget forbids it', async () => {
  const { client, namespace, pods } = await readyPod();
  const eviction: Api.policyV1.Eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name: 'p' } };
  await client.wrap(dryRun).resource(kinds.Pod, namespace).subresource('eviction').create('p', eviction);
  expect((await pods.get('p')).metadata.deletionTimestamp).toBeUndefined();

  const budgets = client.resource(kinds.PodDisruptionBudget, namespace);
  const spec = { minAvailable: 1, selector: { matchLabels: labels } };
  await budgets.create({ apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', metadata: { name: 'b' }, spec });
  const refusal = { code: 'too-many-requests', transient: false, causes: [{ reason: 'DisruptionBudget' }] };
  await expect(pods.subresource('eviction').create('p', eviction)).rejects.toMatchObject(refusal);
  await budgets.delete('b');
  expect(await pods.subresource('eviction').create('p', eviction)).toMatchObject({ status: 'Success' });
  await until(async () => !(await pods.find('p')));
});

test("makes a service account's token, which has that account's rights", async () => {
  const { client, namespace } = await setUp();
  const { status } = await client
    .resource(kinds.ServiceAccount, namespace)
    .subresource('token')
    .create('default', {
      apiVersion: 'authentication.k8s.io/v1',
      kind: 'TokenRequest',
      metadata: {},
      spec: { audiences: [] },
    });
  const error = await (await clientFor({ token: status?.token }))
    .resource(kinds.Pod, namespace)
    .list()
    .catch((thrown) => thrown);
  expect(error).toSatisfy(isForbidden);
  expect(error.message).toContain(`system:serviceaccount:${namespace}:default`);
});

test('reads tables and streams a log', async () => {
  const { pods } = await readyPod();
  const table = await pods.getTable('p');
  expect(table.columns.slice(0, 3).map(({ name }) => name)).toEqual(['Name', 'Ready', 'Status']);
  expect(table.rows[0]?.cells.slice(0, 3)).toEqual(['p', '1/1', 'Running']);
  expect((await pods.listTable()).rows).toMatchObject([
    { object: { apiVersion: 'v1', kind: 'Pod', spec: { containers } } },
  ]);
  expect((await pods.listTable({ labelSelector: 'app=b' })).rows).toEqual([]);
  const lines: string[] = [];
  for await (const line of pods.streamLogs('p', { follow: true, tailLines: 2 })) lines.push(line);
  expect(lines).toEqual(['é', 'c']);
});

test('deletes what a selector picks, or all, and nothing in a dry run', async () => {
  const { client, namespace } = await setUp();
  const secrets = client.resource(kinds.Secret, namespace);
  for (const name of 'abc')
    await secrets.create({ apiVersion: 'v1', kind: 'Secret', metadata: { name, labels: { name } } });
  const first = await secrets.listTable({ limit: 2 });
  expect((await secrets.listTable({ continue: first.continue })).rows).toMatchObject([
    { object: { metadata: { name: 'c' } } },
  ]);
  await client.wrap(dryRun).resource(kinds.Secret, namespace).deleteCollection({ all: true });
  await secrets.deleteCollection({ labelSelector: 'name=a' });
  expect(namesOf(await secrets.listAll())).toEqual(['b', 'c']);
  await secrets.deleteCollection({ fieldSelector: 'metadata.name=b' });
  const patched = await secrets.metadata().patch('c', { type: 'merge', body: { metadata: { labels } } });
  expect(patched).toEqual({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: expect.objectContaining({ labels: { ...labels, name: 'c' } }),
  });
  expect(namesOf(await secrets.listAll())).toEqual(['c']);
  await secrets.deleteCollection({ all: true });
  expect(await secrets.listAll()).toEqual([]);
});

test('an orphaning delete leaves what the object owned', async () => {
  const { client, namespace } = await setUp();
  const secrets = client.resource(kinds.Secret, namespace);
  const head = { apiVersion: 'v1', kind: 'Secret' } as const;
  const { uid = '' } = (await secrets.create({ ...head, metadata: { name: 'owner' } })).metadata;
  await secrets.create({ ...head, metadata: { name: 'owned', ownerReferences: [{ ...head, name: 'owner', uid }] } });
  const deletion = secrets.watch({ resourceVersion: (await secrets.list()).resourceVersion });
  await secrets.delete('owner', { propagation: 'Orphan' });
  for await (const { object } of deletion) {
    expect(object.metadata).toMatchObject({ name: 'owner', finalizers: ['orphan'] });
    break;
  }
  expect(await secrets.find('owned')).toBeDefined();
});

test('an invalid object comes back with its causes, and an old version as expired', async () => {
  const { client, namespace } = await setUp();
  const pods = client.resource(kinds.Pod, namespace);
  const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'p' }, spec: { containers: [{ name: 'c' }] } };
  const error = await pods.create(pod as Api.coreV1.Pod).catch((thrown) => thrown);
  expect(error).toSatisfy(isInvalid);
  expect(error.causes).toMatchObject([{ reason: 'FieldValueRequired', field: 'spec.containers[0].image' }]);

  const proxy = await faultProxy(() => ({ action: 'cut-watch', afterEvents: 0, how: 'expire' }));
  const events = (await clientFor({ kubeconfig: proxy.kubeconfig }))
    .resource(kinds.Pod, namespace)
    .watch({ resourceVersion: '0' });
  await expect(events[Symbol.asyncIterator]().next()).rejects.toSatisfy(isExpired);
});

test.each([
  ['is served', undefined, 1],
  ['is refused', { action: 'answer', status: 422 }, 2],
  ['ends early', { action: 'cut-watch', afterEvents: 1, how: 'end' }, 2],
  ['never ends', { action: 'cut-watch', afterEvents: 1, how: 'stall' }, 2],
] as const)('a watch-list that %s gives what a list gives', async (what, verdict, count) => {
  const { client, namespace } = await setUp();
  const direct = client.resource(kinds.ServiceAccount, namespace);
  for (const name of 'ba')
    await direct.create({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name, labels } });
  const proxy = await faultProxy(({ watch }) => (watch ? verdict : undefined));
  const accounts = (await clientFor({ kubeconfig: proxy.kubeconfig })).resource(kinds.ServiceAccount, namespace);
  const options = { labelSelector: 'app=a', watchList: true, timeoutMs: what === 'never ends' ? 5000 : undefined };
  const { items, resourceVersion } = await accounts.list(options);
  expect(items).toEqual(await direct.listAll({ labelSelector: 'app=a' }));
  expect(Number(resourceVersion)).toBeGreaterThanOrEqual(Number(items[0]?.metadata.resourceVersion));
  expect(proxy.requests.map(({ watch }) => watch)).toEqual([true, false].slice(0, count));
});

test('a watch-list works for metadata, and for a kind that the watch cache may refuse', async () => {
  const { client, namespace } = await setUp();
  const accounts = await client.resource(kinds.ServiceAccount, namespace).metadata().listAll({ watchList: true });
  expect(accounts).toMatchObject([{ kind: 'ServiceAccount', metadata: { name: 'default' } }]);
  const secrets = client.resource(kinds.Secret, namespace);
  const secret = await secrets.create({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'a' } });
  expect(await secrets.listAll({ watchList: true })).toEqual([secret]);
});
