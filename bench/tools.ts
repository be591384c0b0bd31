import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dump } from 'js-yaml';
import type { Loose } from '../test/sandbox/api.ts';
import { recordRequests } from '../test/sandbox/audit.ts';
import { startCommand } from '../test/sandbox/command.ts';
import type { Relay } from '../test/sandbox/relay.ts';
import type { SandboxState } from '../test/sandbox/state.ts';
import { applyBare } from './floor.ts';

export const TOOLS = ['davit', 'helm', 'kubectl', 'floor'] as const;
export type Tool = (typeof TOOLS)[number];

export interface Job {
  state: SandboxState;
  relay: Relay;
  namespace: string;
  objects: Loose[];
  changed: Loose[];
}

export interface Sample {
  seconds: number;
  requests: number;
  /** Peak resident memory. The floor is no process of its own, and has none. */
  megabytes?: number;
}

// Node cannot learn a child's peak memory. GNU time can.
const HAS_GNU_TIME = spawnSync('time', ['-f', '%M', 'true']).status === 0;

export async function measure(tool: Tool, job: Job): Promise<Sample> {
  const run = tool === 'floor' ? prepareFloor(job) : prepareCommand(tool, job);
  const requests = recordRequests(job.state);
  const start = performance.now();
  const megabytes = await run();
  const seconds = (performance.now() - start) / 1000;
  return { seconds, megabytes, requests: (await requests()).length };
}

function prepareFloor({ state, relay, namespace, changed }: Job): () => Promise<undefined> {
  return () => applyBare({ ...state, server: relay.server }, namespace, changed).then(() => undefined);
}

function prepareCommand(tool: Exclude<Tool, 'floor'>, job: Job): () => Promise<number | undefined> {
  const { state, relay, namespace, objects } = job;
  // All three read the same file: for Helm it is a chart's only template.
  const chart = join(state.dir, 'chart');
  const manifest = join(chart, 'templates', 'apps.yaml');
  mkdirSync(join(chart, 'templates'), { recursive: true });
  writeFileSync(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: apps\nversion: 1.0.0\n');
  writeFileSync(manifest, objects.map((object) => `---\n${dump(object)}`).join(''));

  const command = {
    davit: [process.execPath, 'dist/davit.js', 'deploy', 'apps', manifest, '--wait=hookOnly'],
    helm: ['helm', 'upgrade', '--install', 'apps', chart, '--wait=hookOnly'],
    kubectl: ['kubectl', 'apply', '--server-side', '-f', manifest],
  }[tool];
  const peakFile = join(state.dir, 'peak-kilobytes');
  const wrapper = HAS_GNU_TIME ? ['time', '-f', '%M', '-o', peakFile] : [];
  const [program = '', ...args] = [...wrapper, ...command, '-n', namespace];

  return async () => {
    const { code, stderr } = await startCommand(state, program, args, { env: { KUBECONFIG: relay.kubeconfig } }).done;
    if (code !== 0) throw new Error(`${tool} exited with ${code}:\n${stderr}`);
    return HAS_GNU_TIME ? Number(readFileSync(peakFile, 'utf8')) / 1024 : undefined;
  };
}
