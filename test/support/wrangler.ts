import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { sandbox } from './cluster.ts';
import { until } from './until.ts';

export const WRANGLER = resolve('node_modules/.bin/wrangler');

/** Keeps wrangler offline, and its state in `dir`. */
export function wranglerEnvironment(dir: string): NodeJS.ProcessEnv {
  return {
    PATH: process.env.PATH,
    HOME: dir,
    NODE_EXTRA_CA_CERTS: sandbox.certFile,
    WRANGLER_LOG_PATH: join(dir, 'logs'),
    WRANGLER_SEND_METRICS: 'false',
    WRANGLER_SEND_ERROR_REPORTS: 'false',
    WRANGLER_HIDE_BANNER: 'true',
    CLOUDFLARE_CF_FETCH_ENABLED: 'false',
  };
}

/** Runs a Worker in workerd. `/__scheduled` fires its cron trigger. */
export async function startWorker(config: object): Promise<{ url: string; output(): string; stop(): Promise<void> }> {
  const dir = mkdtempSync(join(tmpdir(), 'davit-worker-'));
  writeFileSync(join(dir, 'wrangler.json'), JSON.stringify(config));
  const args = ['dev', '--ip=127.0.0.1', '--port=0', '--inspector-port=0', '--test-scheduled'];
  const wrangler = spawn(WRANGLER, args, { cwd: dir, env: wranglerEnvironment(dir), detached: true });
  const closed = once(wrangler, 'close');
  const stop = async (): Promise<void> => {
    // Its own process group, which holds workerd and esbuild too.
    if (wrangler.pid && wrangler.exitCode === null) process.kill(-wrangler.pid, 'SIGKILL');
    await closed;
    rmSync(dir, { recursive: true, force: true });
  };
  let output = '';
  for (const stream of [wrangler.stdout, wrangler.stderr]) stream.on('data', (text) => (output += text));
  const url = await until(() => {
    if (wrangler.exitCode !== null || output.includes('ERROR')) throw new Error(output);
    return /Ready on .*?(http:\/\/127\.0\.0\.1:\d+)/.exec(output)?.[1];
  }, 120_000).catch(async (error) => {
    await stop();
    throw error;
  });
  return { url, output: () => output, stop };
}
