import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { expect } from 'vitest';
import type { Loose } from '../../sandbox/api.ts';
import { listen } from '../../sandbox/loopback.ts';
import { api, releasePod, sandbox } from '../../support/cluster.ts';
import { collectionOf, deployment, webhookConfiguration, widget, widgetCrd } from '../../support/objects.ts';
import { test } from '../../support/release.ts';
import { until } from '../../support/until.ts';

test('a webhook, its Deployment and an object that it checks install as one release', async ({ release }) => {
  const group = release.group();
  const checker = deployment('checker', { outcome: 'hold' });
  const checked = widget(group, 'checked');

  // No pod can be reached, so this answers in the Deployment's place, once that is ready.
  const admitted: string[] = [];
  const server = createServer({ cert: sandbox.ca, key: readFileSync(sandbox.keyFile) }, async (incoming, reply) => {
    const { request, ...review } = (await json(incoming)) as Loose;
    if (!(await release.live(checker))?.status.readyReplicas) return void reply.destroy();
    if (!request.dryRun) admitted.push(request.name);
    reply.setHeader('content-type', 'application/json');
    reply.end(JSON.stringify({ ...review, response: { uid: request.uid, allowed: true } }));
  });
  const { port, close } = await listen(server);
  release.onFinished(close);
  const webhook = webhookConfiguration(
    release.namespace,
    { url: `https://127.0.0.1:${port}`, caBundle: btoa(sandbox.ca) },
    [{ apiGroups: [group], apiVersions: ['*'], resources: ['widgets'], operations: ['CREATE'] }],
  );
  release.removeLater(webhook);

  // The API server takes a moment to use a new configuration, and the object must not slip in before that.
  const widgets = collectionOf(checked, release.namespace);
  const isEnforced = () =>
    api.create(`${widgets}?dryRun=All`, checked).then(
      () => false,
      (error) => /failed calling webhook/.test(error.message),
    );
  let enforced: Promise<unknown> | undefined;
  const proxy = await release.proxy(async ({ method, path }) => {
    if (method === 'GET' || !path.startsWith(widgets)) return;
    enforced ??= until(isEnforced);
    await enforced;
  });

  const host = await release.host({ kubeconfig: proxy.kubeconfig });
  const running = release.deploy([checked, webhook, checker, widgetCrd(group)], { host });
  const refusals = () => proxy.requests.filter(({ path, status }) => path.startsWith(widgets) && status === 500);
  await Promise.race([running, until(() => refusals().length >= 2)]);
  await releasePod(release.namespace, 'ready');
  await running;
  expect(admitted).toEqual(['checked']);
  expect(await release.history()).toEqual(['1 deployed']);
});
