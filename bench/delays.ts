import { execFileSync } from 'node:child_process';
import { recordRequests } from '../test/sandbox/audit.ts';
import { annotated, configMap, pod } from '../test/support/objects.ts';
import { until } from '../test/support/until.ts';
import { DAVIT, type Rig, verdict } from './rig.ts';

const LAMBDA_SETTINGS = {
  DAVIT_TOKEN: 'bench',
  DAVIT_CONFIG: '{clusters: {default: {namespaces: [a], access: {type: eks, name: a, region: eu-west-1}}}}',
  DAVIT_TABLE: 'runs',
  DAVIT_QUEUE_URL: 'http://127.0.0.1:1/queue',
  AWS_REGION: 'eu-west-1',
  AWS_ACCESS_KEY_ID: 'none',
  AWS_SECRET_ACCESS_KEY: 'none',
  AWS_ENDPOINT_URL: 'http://127.0.0.1:1',
};

/** From the write that makes a dependency ready to the next group's first, both by the API server's audit log. */
export async function ordered(rig: Rig): Promise<void> {
  const gate = annotated(pod('gate'), {
    'helm.sh/resource-group': 'first',
    'helm.sh/readiness-success': '["{.reason} == Open"]',
    'helm.sh/readiness-failure': '["{.reason} == Broken"]',
  });
  const file = rig.write('ordered.yaml', [gate, configMap('second')]);
  const gap = await rig.repeat(async () => {
    const namespace = await rig.namespace();
    const requests = recordRequests(rig.state, { namespace });
    const deploying = rig.command(30, [...DAVIT, 'deploy', 'app', file, '-n', namespace]);
    const path = `/api/v1/namespaces/${namespace}/pods/gate`;
    await until(async () => (await requests()).some(({ verb }) => verb === 'watch'));
    await until(async () => (await rig.api.get(path)).status.phase === 'Succeeded');
    await rig.api.patch(`${path}/status`, { status: { reason: 'Open' } });
    await deploying;
    const patches = (await requests()).filter(({ verb }) => verb === 'patch');
    const [opened, started] = [({ subresource }) => subresource === 'status', ({ name }) => name === 'second'].map(
      (matches) => Date.parse(patches.find(matches)?.receivedAt ?? ''),
    );
    return ((started as number) - (opened as number)) / 1000;
  });
  verdict('a group starts after its dependency is ready, 30 ms', gap, '<', 0.3, 's');
}

export async function startup(rig: Rig): Promise<void> {
  execFileSync(process.execPath, ['scripts/build-lambda.mjs']);
  const timeOf = (...args: string[]): Promise<number> =>
    rig.repeat(async () => {
      const start = performance.now();
      execFileSync(process.execPath, args, { env: LAMBDA_SETTINGS });
      return performance.now() - start;
    }, 15);
  const bare = await timeOf('-e', '0');
  verdict('davit --help', (await timeOf('dist/davit.js', '--help')) / bare, '<', 3, 'times bare Node');
  for (const name of ['api', 'workers']) {
    verdict(
      `loading Lambda's ${name} bundle`,
      (await timeOf(`dist/lambda/${name}.mjs`)) / bare,
      '<',
      6,
      'times bare Node',
    );
  }
}
