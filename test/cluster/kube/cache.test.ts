import { expect, onTestFinished, test } from 'vitest';
import { SECRETS } from '../../../core/kube/types.ts';
import { type CacheOptions, caching, isForbidden, isNotFound, kinds } from '../../../kube.ts';
import { freshNamespace } from '../../support/cluster.ts';
import { faultProxy } from '../../support/network.ts';
import { until } from '../../support/until.ts';
import { clientFor } from './connection.ts';

const secret = (name: string, labels = {}) =>
  ({ apiVersion: 'v1', kind: 'Secret', metadata: { name, labels } }) as const;

async function setUp(options: Omit<CacheOptions, 'signal'> = {}) {
  const [namespace, proxy] = await Promise.all([freshNamespace(), faultProxy()]);
  const stop = new AbortController();
  const client = (await clientFor({ kubeconfig: proxy.kubeconfig })).wrap(caching({ ...options, signal: stop.signal }));
  onTestFinished(() => stop.abort());
  const direct = (await clientFor()).resource(kinds.Secret, namespace);
  await direct.create(secret('a'));
  /** The requests that reached the server, apart from watches. */
  const sent = () =>
    proxy.requests.filter(({ watch }) => !watch).map(({ method, path }) => `${method} ${path.split('/').at(-1)}`);
  return { client, namespace, proxy, stop, direct, sent, cached: client.resource(kinds.Secret, namespace) };
}

test('one list serves all reads, writes go to the server, and changes come back', async () => {
  const { cached, direct, sent, stop } = await setUp();
  const [first, all] = await Promise.all([cached.get('a'), cached.list()]);
  expect([first]).toEqual(await direct.listAll());
  expect(all).toMatchObject({ items: [first], resourceVersion: expect.stringMatching(/^\d+$/) });
  first.metadata.name = 'changed';
  expect((await cached.get('a')).metadata.name).toBe('a');
  await expect(cached.get('b')).rejects.toSatisfy(isNotFound);

  await cached.create(secret('b'));
  await direct.delete('a');
  await until(async () => !(await cached.find('a')));
  expect(await cached.listAll()).toEqual(await direct.listAll());
  expect(await cached.metadata().get('b')).not.toHaveProperty('type');
  stop.abort();
  await cached.get('b');
  expect(sent()).toEqual(['GET secrets', 'POST secrets', 'GET secrets', 'GET b']);
});

test('selects by label as the server does, and leaves the rest to it', async () => {
  const { cached, direct, sent } = await setUp();
  await direct.create(secret('b', { x: '1', 'a.dev/y': '' }));
  await direct.create(secret('c', { x: '2', constructor: 'z' }));
  const common = [
    'x',
    '!x',
    'x=1',
    'x == 2',
    'x!=1',
    'a.dev/y=',
    'constructor',
    'x in (1, 2),!a.dev/y',
    ' x notin (2) ',
  ];
  for (const options of [
    ...common.map((labelSelector) => ({ labelSelector })),
    { labelSelector: 'x>1' },
    { fieldSelector: 'metadata.name=b' },
  ]) {
    expect(await cached.listAll(options), JSON.stringify(options)).toEqual(await direct.listAll(options));
  }
  await expect(cached.list({ labelSelector: 'x=1,' })).rejects.toMatchObject({ code: 'bad-request' });
  expect(sent()).toHaveLength(4);
});

test.each([
  [{}, false, 'GET a'],
  [{ unstructured: true }, false, 'GET secrets'],
  [{ unstructured: true, bypass: [kinds.Secret] }, false, 'GET a'],
  [{ bypass: [kinds.Secret] }, true, 'GET a'],
  [{ bypass: [kinds.Pod] }, true, 'GET secrets'],
])('with %j a read (typed: %s) sends %s', async (options, typed, request) => {
  const { client, namespace, cached, sent } = await setUp(options);
  await (typed ? cached : client.resource(SECRETS, namespace)).get('a');
  expect(sent()).toEqual([request]);
});

test('a refused feed fails the read, and is not remembered', async () => {
  const { cached, direct, proxy } = await setUp();
  proxy.decide = () => ({ action: 'answer', status: 403 });
  await expect(cached.get('a')).rejects.toSatisfy(isForbidden);
  proxy.decide = ({ watch }) => (watch ? { action: 'answer', status: 403 } : undefined);
  await cached.get('a');
  await direct.delete('a');
  await until(async () => !(await cached.find('a')));
});
