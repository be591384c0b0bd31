import { dirname } from 'node:path';
import type { Loose } from '../test/sandbox/api.ts';
import { until } from '../test/support/until.ts';
import { DAVIT, median, type Rig, type Sample, verdict } from './rig.ts';
import { appObjects, collectionOf, VERSION_LABEL, WORKS } from './workload.ts';

const TOOLS = ['davit', 'helm', 'kubectl', 'floor'] as const;
type Tool = (typeof TOOLS)[number];

/** How many times as fast as Helm each work is to be, 30 ms away. */
const SPEED_UPS = [6, 10, 25];

export async function apps(rig: Rig): Promise<void> {
  const { runs, rivalRuns } = rig.settings;
  for (const roundTrip of [30, 0] as const) {
    const rounds: Record<Tool, Sample[][]> = { davit: [], helm: [], kubectl: [], floor: [] };
    // The tools take turns, so that a slow spell of the machine does not fall on one of them.
    for (let run = 0; run < runs; run++) {
      for (const tool of TOOLS.filter((each) => run < rivalRuns || each === 'davit' || each === 'floor')) {
        rounds[tool].push(await round(rig, tool, roundTrip));
      }
    }
    for (const [index, { name }] of WORKS.entries()) {
      const figure = (tool: Tool, key: keyof Sample = 'seconds') =>
        median(rounds[tool].flatMap((samples) => samples[index]?.[key] ?? []));
      const what = `${name}, ${roundTrip} ms`;
      const rows = TOOLS.map((tool) => ({
        [what]: tool,
        seconds: Number(figure(tool).toFixed(2)),
        requests: figure(tool, 'requests'),
        'peak MB': Math.round(figure(tool, 'megabytes')),
      }));
      console.table(rows);
      verdict(
        `${what}, against Helm`,
        figure('helm') / figure('davit'),
        '>',
        roundTrip ? (SPEED_UPS[index] as number) : 1,
        'times',
      );
      if (!roundTrip) verdict(`${what}, against kubectl`, figure('kubectl') / figure('davit'), '>', 1, 'times');
      else if (index < 2) verdict(`${what}, over the floor`, figure('davit') - figure('floor'), '<', 1.5, 's');
      else verdict(what, figure('davit', 'requests'), '<', 40, 'requests');
    }
  }
}

export async function scale(rig: Rig): Promise<void> {
  const small = await rig.repeat(() => install(rig, 0));
  const peaks: number[] = [];
  const large = await rig.repeat(async () => {
    const [{ seconds, megabytes = Number.NaN }] = (await round(rig, 'davit', 0, {
      apps: rig.settings.apps * 10,
      works: 1,
    })) as [Sample];
    peaks.push(megabytes);
    return seconds;
  });
  verdict(`installing ten times the objects (${large.toFixed(1)} s)`, large / small, '<', 12, 'times as long');
  verdict('its peak memory', median(peaks), '<', 300, 'MB');
}

export async function budget(rig: Rig): Promise<void> {
  const timesOf = async (flags: string[]): Promise<number[]> => {
    const rounds: Sample[][] = [];
    while (rounds.length < rig.settings.runs) rounds.push(await round(rig, 'davit', 30, { flags, works: 2 }));
    return [0, 1].map((index) => median(rounds.flatMap((samples) => samples[index]?.seconds ?? [])));
  };
  const [free, budgeted] = [await timesOf([]), await timesOf(['--step-requests', '45'])];
  for (const [index, seconds] of budgeted.entries()) {
    verdict(
      `${WORKS[index]?.name} with 45 requests a step`,
      seconds / (free[index] as number),
      '<',
      2.5,
      'times as long',
    );
  }
}

export async function install(rig: Rig, roundTrip: 0 | 30, tool: Tool = 'davit'): Promise<number> {
  return ((await round(rig, tool, roundTrip, { works: 1 }))[0] as Sample).seconds;
}

/** Takes a new release through the first `works` of the works. */
async function round(
  rig: Rig,
  tool: Tool,
  roundTrip: 0 | 30,
  { apps: count = rig.settings.apps, works = WORKS.length, flags = [] as string[] } = {},
): Promise<Sample[]> {
  const namespace = await rig.namespace();
  const all = Array.from({ length: count }, (_, app) => app);
  const samples: Sample[] = [];
  for (const [index, { versionOf }] of WORKS.slice(0, works).entries()) {
    const objectsOf = (app: number): Loose[] => appObjects(app, versionOf(app));
    const objects = all.flatMap(objectsOf);
    const changed = all.filter((app) => versionOf(app) !== WORKS[index - 1]?.versionOf(app)).flatMap(objectsOf);
    // All three read the same file: for Helm it is a chart's only template.
    const manifest = rig.write('apps/templates/apps.yaml', objects);
    const chart = dirname(rig.write('apps/Chart.yaml', 'apiVersion: v2\nname: apps\nversion: 1.0.0\n'));
    const commands = {
      davit: [...DAVIT, 'deploy', 'apps', manifest, '--wait=hookOnly', ...flags],
      helm: ['helm', 'upgrade', '--install', 'apps', chart, '--wait=hookOnly'],
      kubectl: ['kubectl', 'apply', '--server-side', '-f', manifest],
    };
    samples.push(
      await (tool === 'floor'
        ? rig.floor(roundTrip, namespace, changed)
        : rig.command(roundTrip, [...commands[tool], '-n', namespace])),
    );
    await verify(rig, namespace, objects);
  }
  return samples;
}

/** A time counts only if the work was done. Then the controllers get to finish, before the next command is timed. */
export async function verify({ api }: Rig, namespace: string, objects: Loose[]): Promise<void> {
  const versions = new Map<string, string>();
  for (const collection of new Set(objects.map((object) => collectionOf(object, namespace)))) {
    for (const { metadata } of await api.list(collection)) {
      versions.set(`${collection}/${metadata.name}`, metadata.labels?.[VERSION_LABEL]);
    }
  }
  for (const object of objects) {
    const path = `${collectionOf(object, namespace)}/${object.metadata.name}`;
    const wanted = object.metadata.labels[VERSION_LABEL];
    if (versions.get(path) !== wanted) throw new Error(`${path} is not at ${wanted}.`);
  }
  const done = ({ metadata, status }: Loose): boolean =>
    status.observedGeneration === metadata.generation &&
    status.conditions?.some((condition: Loose) => condition.reason === 'NewReplicaSetAvailable');
  await until(async () => (await api.list(`/apis/apps/v1/namespaces/${namespace}/deployments`)).every(done), 600_000);
}
