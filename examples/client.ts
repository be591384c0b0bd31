// Deploys one Deployment to the namespace of the current context, waits for it, and removes it.
import { connect, createClient, dryRun, isNotFound, kinds, reportingWarnings, retryOnConflict } from 'davit/kube';

const connection = await connect();
const client = createClient(connection.transport).wrap(reportingWarnings(console.warn));
const deployments = client.resource(kinds.Deployment, connection.namespace);
const pods = client.resource(kinds.Pod, connection.namespace);
const name = 'davit-example';
const labels = { app: name };

const applied = await deployments.apply(
  {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name },
    spec: {
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers: [{ name: 'web', image: 'nginx:1.27' }] } },
    },
  },
  { fieldManager: 'example' },
);

const scale = deployments.subresource('scale');
await retryOnConflict(async () => scale.update(name, { ...(await scale.get(name)), spec: { replicas: 2 } }));

const { resourceVersion } = applied.metadata;
const signal = AbortSignal.timeout(120_000);
for await (const { object } of deployments.watch({ fieldSelector: `metadata.name=${name}`, resourceVersion, signal })) {
  if (object.status?.readyReplicas === 2) break;
}

const { rows } = await pods.listTable({ labelSelector: `app=${name}` });
for (const { cells } of rows) console.log(cells.slice(0, 3).join('  '));

await client.wrap(dryRun).resource(kinds.Deployment, connection.namespace).delete(name);
console.log(`after a dry run: ${(await deployments.get(name)).spec?.replicas} replicas`);

await deployments.delete(name);
try {
  await deployments.get(name);
} catch (error) {
  if (!isNotFound(error)) throw error;
  console.log('deleted');
}
connection.close();
