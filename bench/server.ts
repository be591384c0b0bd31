import { bundleOf } from '../core/bundle.ts';
import { parseConfig } from '../functions/config.ts';
import { createTasks } from '../functions/tasks.ts';
import { connect } from '../plugins/credentials/kubeconfig.ts';
import { clusterStore } from '../plugins/stores/cluster.ts';
import { recordRequests } from '../test/sandbox/audit.ts';
import { startCommand } from '../test/sandbox/command.ts';
import { until } from '../test/support/until.ts';
import { install, verify } from './apps.ts';
import { DAVIT, type Rig, verdict } from './rig.ts';
import { appObjects } from './workload.ts';

const TOKEN = 'bench';
const RELEASES_PER_NAMESPACE = 10;

const manifestOf = (app: number): string =>
  appObjects(app, 1)
    .map((object) => JSON.stringify(object))
    .join('\n');

/** Each app is a release of its own, and all are sent to one server at once. */
export async function burst(rig: Rig): Promise<void> {
  const apps = Array.from({ length: rig.settings.apps }, (_, app) => app);
  const seconds = await rig.repeat(async () => {
    const namespace = await rig.namespace();
    const [node = '', ...words] = [...DAVIT, 'serve', '--port', '0', '--namespaces', namespace];
    const env = { DAVIT_TOKEN: TOKEN, KUBECONFIG: rig.relays[30].kubeconfig };
    const server = startCommand(rig.state, node, words, { env });
    try {
      const [, url] = await until(() => /"url":"([^"]+)"/.exec(server.output.stderr));
      const headers = { authorization: `Bearer ${TOKEN}`, 'content-type': 'application/yaml' };
      const succeeded = (): number => new Set(server.output.stderr.match(/"run":"[^"]+","status":"succeeded"/g)).size;
      const sample = await rig.timed(async () => {
        const put = async (app: number): Promise<void> => {
          const path = `/v1/clusters/default/namespaces/${namespace}/releases/app-${app}?wait=hookOnly`;
          const response = await fetch(url + path, { method: 'PUT', headers, body: manifestOf(app) });
          if (response.status !== 202) throw new Error(await response.text());
        };
        await Promise.all(apps.map(put));
        await until(() => succeeded() === apps.length, 600_000);
      });
      await verify(
        rig,
        namespace,
        apps.flatMap((app) => appObjects(app, 1)),
      );
      console.log(`${sample.seconds.toFixed(1)} s, ${sample.requests} requests`);
      return sample.seconds;
    } finally {
      server.kill('SIGTERM');
      await server.done;
    }
  });
  const floor = await rig.repeat(() => install(rig, 30, 'floor'));
  verdict(
    `${apps.length} releases at once (${seconds.toFixed(1)} s), none lost`,
    seconds / floor,
    '<',
    5,
    'times the floor',
  );
}

/** It counts requests, which are the same in every run, so it runs once. */
export async function reconciler(rig: Rig): Promise<void> {
  const count = rig.settings.apps * 5;
  const tasksAt = async (roundTrip: 0 | 30) => {
    const connection = await connect({ kubeconfig: rig.relays[roundTrip].kubeconfig }, {});
    const tasks = createTasks({
      config: parseConfig({ DAVIT_TOKEN: TOKEN, DAVIT_NAMESPACES: 'watched-*' }),
      connect: async () => connection,
      store: clusterStore,
      scheduler: { name: 'none', schedule: () => Promise.reject(new Error('No run should start.')) },
      limits: () => ({}),
      log: (level, message) => level === 'error' && console.error(message),
      streams: false,
    });
    return { tasks, connection };
  };
  const near = await tasksAt(0);
  for (let first = 0; first < count; first += RELEASES_PER_NAMESPACE) {
    const namespace = await rig.namespace(`watched-${first}`);
    const deploys = Array.from({ length: Math.min(RELEASES_PER_NAMESPACE, count - first) }, (_, app) =>
      near.tasks.config.engine.execute({
        release: { cluster: 'default', namespace, name: `app-${app}` },
        goal: { verb: 'deploy' },
        bundle: bundleOf([{ name: 'app', text: manifestOf(app) }]),
        options: { waiter: 'hook-only', drift: 'correct' },
        startedBy: 'bench',
      }),
    );
    await Promise.all(deploys);
  }
  near.connection.close();

  const far = await tasksAt(30);
  const writes = recordRequests(rig.state, { writesOnly: true });
  const { seconds, requests } = await rig.timed(far.tasks.tick);
  far.connection.close();
  const written = await writes();
  const checked = new Set(written.filter(({ name }) => name?.startsWith('davit.policy.')).map(({ uri }) => uri));
  if (checked.size !== count) throw new Error(`The pass checked ${checked.size} of ${count} releases.`);
  verdict(`a pass over ${count} releases (${seconds.toFixed(0)} s)`, requests / count, '<', 10, 'requests each');
  verdict(
    'its writes to their objects',
    written.filter(({ name }) => !name?.startsWith('davit.')).length,
    '<',
    1,
    'writes',
  );
}
