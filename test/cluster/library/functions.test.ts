import { createApp } from 'davit/functions';
import { Hono } from 'hono';
import { expect, test } from 'vitest';
import createOnly from '../../../examples/plugins/create-only.mjs';
import { manifestOf } from '../../support/files.ts';
import { configMap } from '../../support/objects.ts';
import { until } from '../../support/until.ts';
import { scene } from './setup.ts';

const headers = { authorization: 'Bearer sesame', 'content-type': 'application/yaml' };

test.each([
  ['/', ''],
  ['/api/v1', '/api/v1'],
  ['/teams/:team/', '/teams/a%20b'],
])('mounted at %s, the app deploys and leaves the routes of its host alone', async (mount, prefix) => {
  const { davit, namespace, dataOf } = await scene({ plugins: [createOnly] });
  const host = new Hono().route(mount, createApp(davit, { token: 'sesame', log: () => {} }));
  host.get('*', (context) => context.text('host'));
  const put = (target, sent = headers) =>
    host.request(`${prefix}/v1/clusters/default/namespaces/${target}/releases/app?strategy=create-only`, {
      method: 'PUT',
      headers: sent,
      body: manifestOf(configMap('a')),
    });

  expect((await put(namespace, {})).status).toBe(401);
  expect((await put('other')).status).toBe(403);
  const accepted = await put(namespace);
  const location = accepted.headers.get('location');
  expect([accepted.status, location]).toEqual([202, `${prefix}/v1/runs/${(await accepted.json()).id}`]);
  await until(async () => (await (await host.request(location, { headers })).json()).status === 'succeeded');
  expect(await dataOf('a')).toEqual({ key: 'value' });

  expect((await host.request(location, { method: 'PATCH', headers })).status).toBe(405);
  expect(await (await host.request(`${prefix}/v1/nothing`, { headers })).json()).toMatchObject({
    code: 'route-not-found',
  });
  expect(await (await host.request(`${prefix}/healthz`)).json()).toEqual({ status: 'ok' });
  for (const own of ['', '/page']) expect(await (await host.request(prefix + own || '/')).text()).toBe('host');
  const withPage = new Hono().route(mount, createApp(davit, { token: 'sesame', dashboard: true }));
  expect(await (await withPage.request(mount.replace(':team', 'a'))).text()).toContain('<title>Davit</title>');

  await davit.close();
  expect((await put(namespace)).status).toBe(503);
});

test('bad arguments are refused by name', async () => {
  const { davit } = await scene();
  expect(() => createApp(davit, {})).toThrow('token');
  expect(() => createApp(davit, { token: '' })).toThrow('token');
  expect(() => createApp(davit, { token: 't', namespace: 'a' })).toThrow('"namespace"');
  expect(() => createApp(Promise.resolve(davit), { token: 't' })).toThrow('connect()');
});
