import { execFile } from 'node:child_process';
import { resolve } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { freshNamespace, kubeconfig, sandbox } from '../../support/cluster.ts';
import { faultProxy } from '../../support/network.ts';
import { until } from '../../support/until.ts';
import { startWorker } from '../../support/wrangler.ts';

test('examples/client.ts runs', async () => {
  const KUBECONFIG = kubeconfig({ namespace: await freshNamespace() });
  // That configuration maps `davit/kube` to its source, so no build is needed.
  const env = { ...process.env, KUBECONFIG, TSX_TSCONFIG_PATH: 'test/types/tsconfig.json' };
  const { stdout } = await promisify(execFile)(process.execPath, ['--import=tsx', 'examples/client.ts'], {
    env,
    timeout: 150_000,
  });
  expect(stdout).toMatch(/^(davit-example-\S+ {2}1\/1 {2}Running\n){2}after a dry run: 2 replicas\ndeleted\n$/);
});

test("the web entry runs in workerd without Node's modules, six requests at a time", async () => {
  const namespace = await freshNamespace();
  // Writes are held until six have come, and a seventh would then find none answered.
  let unanswered = 0;
  const writes = () => proxy.requests.filter(({ method }) => method === 'PATCH');
  const proxy = await faultProxy(async ({ method, path }) => {
    if (path.endsWith('/moved')) return { action: 'answer', status: 307, headers: { location: '/version' } };
    if (path.endsWith('/stalled')) return { action: 'stall' };
    if (method !== 'PATCH') return undefined;
    unanswered = Math.max(unanswered, writes().filter(({ status }) => !status).length);
    await until(() => writes().length >= 6);
  });
  const worker = await startWorker({
    name: 'client',
    main: resolve('test/cluster/kube/worker.ts'),
    compatibility_date: '2026-04-01',
    vars: { SERVER: proxy.server, TOKEN: sandbox.token, NAMESPACE: namespace },
  });
  onTestFinished(worker.stop);

  const reply = await fetch(worker.url);
  expect(reply.status, worker.output()).toBe(200);
  expect(await reply.json()).toEqual({
    runtime: 'Cloudflare-Workers',
    event: 'ADDED',
    cached: 20,
    accounts: 1,
    missing: true,
    redirected: 307,
    stalled: 'request-timeout',
  });
  expect(unanswered).toBe(6);
  expect(proxy.requests.map(({ path }) => path)).not.toContain('/version');
  expect(proxy.requests[0]?.headers['user-agent']).toMatch(/^davit\//);
});
