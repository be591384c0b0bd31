// Deploys and upgrades the example shop on a sandbox of its own, then lets Helm read the result.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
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

console.log('Starting a Kubernetes control plane on this machine. Its pods are simulated.');
const { state, stop } = await startSandbox();
try {
  for (const [title, command] of STEPS) {
    console.log(`\n# ${title}\n$ ${command}`);
    const [program = '', ...args] = command.split(' ');
    const options = { env: environment(state), stdio: 'inherit' } as const;
    const child =
      program === 'davit'
        ? spawn(process.execPath, ['dist/davit.js', ...args], options)
        : spawn(program, args, options);
    const [code] = await once(child, 'exit');
    if (code !== 0) {
      console.error(`\nThe demo stopped, because this failed: ${command}`);
      process.exitCode = 1;
      break;
    }
  }
} finally {
  await stop();
  console.log('\nThe control plane is removed.');
}
