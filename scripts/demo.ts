// Deploys and upgrades the example shop on a sandbox of its own, then lets Helm read the result.
import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { Command } from 'commander';
import { environment } from '../test/sandbox/command.ts';
import { startSandbox } from '../test/sandbox/sandbox.ts';

const STEPS: [title: string, command: string][] = [
  ['The shop has three tiers. This is their order.', 'davit graph examples/shop/v1.yaml'],
  [
    'Install it. The web tier waits for the API, and not for the slower worker.',
    'davit deploy shop examples/shop/v1.yaml -n shop',
  ],
  ['Upgrade it: migrate, roll out in order, then prune the banner.', 'davit deploy shop examples/shop/v2.yaml -n shop'],
  ['This is what runs now.', 'kubectl get deployments,services,configmaps -n shop'],
  ['Helm reads the same release.', 'helm history shop -n shop'],
];

const { keep } = new Command('npm run demo --')
  .option('--keep', 'leave the sandbox and the dashboard running until Ctrl-C')
  .parse()
  .opts<{ keep?: boolean }>();

console.log('Starting a Kubernetes control plane on this machine. Its pods are simulated.');
const { state, stop } = await startSandbox();
try {
  if (!(await play()) || (keep && !(await serve()))) process.exitCode = 1;
} finally {
  await stop();
  console.log('\nThe control plane is removed.');
}

function start(command: string, options: SpawnOptions): ChildProcess {
  const [program = '', ...args] = command.split(' ');
  const all = { ...options, env: { ...environment(state), ...options.env } };
  return program === 'davit' ? spawn(process.execPath, ['dist/davit.js', ...args], all) : spawn(program, args, all);
}

async function play(): Promise<boolean> {
  for (const [title, command] of STEPS) {
    console.log(`\n# ${title}\n$ ${command}`);
    const [code] = await once(start(command, { stdio: 'inherit' }), 'exit');
    if (code === 0) continue;
    console.error(`\nThe demo stopped, because this failed: ${command}`);
    return false;
  }
  return true;
}

/** Resolves when the server has ended, with whether it ever listened. */
async function serve(): Promise<boolean> {
  let hasListened = false;
  const token = randomBytes(16).toString('hex');
  const env = { DAVIT_TOKEN: token };
  const server = start('davit serve --port 0 --namespaces *', { env, stdio: ['ignore', 'inherit', 'pipe'] });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => server.kill('SIGKILL'));
  for await (const line of createInterface({ input: server.stderr as NodeJS.ReadableStream })) {
    const [, url] = /"url":"([^"]+)"/.exec(line) ?? [];
    if (!line.includes('"level":"info"')) console.error(line);
    if (!url) continue;
    hasListened = true;
    console.log(`\nThe dashboard is at ${url}\nSign in with the token ${token}`);
    console.log('\nTo deploy to this cluster from another shell:');
    console.log(`  export KUBECONFIG="${state.kubeconfig}" PATH="${state.bin}:$PATH"`);
    console.log('  dist/davit.js deploy shop examples/shop/v1.yaml -n shop\n\nCtrl-C removes it all.');
  }
  return hasListened;
}
