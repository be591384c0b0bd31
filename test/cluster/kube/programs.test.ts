import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { freshNamespace, kubeconfig, sandbox } from '../../support/cluster.ts';
import { tempDir } from '../../support/files.ts';
import { faultProxy } from '../../support/network.ts';
import { until } from '../../support/until.ts';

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
  const dir = tempDir({
    'wrangler.json': JSON.stringify({
      name: 'client',
      main: resolve('test/cluster/kube/worker.ts'),
      compatibility_date: '2026-04-01',
      vars: { SERVER: proxy.server, TOKEN: sandbox.token, NAMESPACE: namespace },
    }),
  });
  const env = {
    PATH: process.env.PATH,
    HOME: dir,
    NODE_EXTRA_CA_CERTS: sandbox.certFile,
    WRANGLER_LOG_PATH: join(dir, 'logs'),
    WRANGLER_SEND_METRICS: 'false',
    WRANGLER_SEND_ERROR_REPORTS: 'false',
    WRANGLER_HIDE_BANNER: 'true',
    CLOUDFLARE_CF_FETCH_ENABLED: 'false',
  };
  const args = ['dev', '--ip=127.0.0.1', '--port=0', '--inspector-port=0'];
  const wrangler = spawn(resolve('node_modules/.bin/wrangler'), args, { cwd: dir, env, detached: true });
  const closed = once(wrangler, 'close');
  onTestFinished(async () => {
    // Its own process group, which holds workerd and esbuild too.
    if (wrangler.pid && wrangler.exitCode === null) process.kill(-wrangler.pid, 'SIGKILL');
    await closed;
  });
  let output = '';
  for (const stream of [wrangler.stdout, wrangler.stderr]) stream.on('data', (text) => (output += text));
  const address = await until(() => {
    if (wrangler.exitCode !== null || output.includes('ERROR')) throw new Error(output);
    return /Ready on .*?(http:\/\/127\.0\.0\.1:\d+)/.exec(output)?.[1];
  }, 120_000);

  const reply = await fetch(address);
  expect(reply.status, output).toBe(200);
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
