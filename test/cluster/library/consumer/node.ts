import { connect, DavitError, type Run } from 'davit';
import { createApp } from 'davit/functions';
import { type api, connect as connectCluster, createClient, isNotFound, kinds } from 'davit/kube';
import { Hono } from 'hono';

const configMap = (name: string): api.coreV1.ConfigMap => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name } });

const connection = await connectCluster();
const davit = await connect({ connection });
const run: Run = await davit.deploy('library', { manifest: [configMap('library')] });
// @ts-expect-error The declarations must not have decayed to `any`.
run.status satisfies number;

const configMaps = createClient(connection.transport).resource(kinds.ConfigMap, connection.namespace);
const found = await configMaps.get('library');
const missing: unknown = await configMaps.get('missing').catch((error: unknown) => error);

const host = new Hono().route('/davit', createApp(davit, { token: 'sesame' }));
const path = `/davit/v1/clusters/default/namespaces/${connection.namespace}/releases/served?driver=caller`;
const response = await host.request(path, {
  method: 'PUT',
  headers: { authorization: 'Bearer sesame', 'content-type': 'application/yaml' },
  body: JSON.stringify(configMap('served')),
});
await davit.advance(((await response.json()) as Run).id);

const isShared = missing instanceof DavitError && isNotFound(missing);
console.log(`deployed ${run.revision}, found ${found.metadata.name}, served ${response.status}, one copy ${isShared}`);
await davit.close();
connection.close();
