import { execFileSync } from 'node:child_process';
import { cpus } from 'node:os';
import { Command, InvalidArgumentError } from 'commander';
import { Api, type Loose } from '../test/sandbox/api.ts';
import { type Relay, startRelay } from '../test/sandbox/relay.ts';
import { startSandbox } from '../test/sandbox/sandbox.ts';
import { until } from '../test/support/until.ts';
import { type Measurement, report } from './report.ts';
import { measure, TOOLS, type Tool } from './tools.ts';
import { appObjects, collectionOf, VERSION_LABEL, WORKS } from './workload.ts';

const options = new Command('npm run bench --')
  .option('--runs <count>', 'runs to take the median of', wholeNumber(1), 3)
  .option('--round-trips <ms,...>', 'round-trip times to the API server', listOf(wholeNumber(0)), [30, 0])
  .option('--tools <name,...>', 'what to time', listOf(toolName), [...TOOLS])
  .option('--apps <count>', 'apps of five objects each', wholeNumber(1), 100)
  .parse()
  .opts<{ runs: number; roundTrips: number[]; tools: Tool[]; apps: number }>();

if (options.tools.includes('davit')) execFileSync(process.execPath, ['scripts/build.mjs'], { stdio: 'inherit' });

// Always a sandbox of its own: other users of one would add to the times and to the counts of requests.
const { state, stop } = await startSandbox();
const api = new Api(state);
const measurements: Measurement[] = [];
try {
  for (const roundTrip of options.roundTrips) {
    const relay = await startRelay(state, roundTrip);
    try {
      // The tools take turns, so that a slow spell of the machine does not fall on one of them.
      for (let run = 1; run <= options.runs; run++) {
        for (const tool of options.tools) await round(tool, relay, roundTrip, run);
      }
    } finally {
      await relay.close();
    }
  }
  const { gitVersion } = await api.get('/version');
  const machine = `${cpus().length} x ${cpus()[0]?.model}, Node ${process.version}, Kubernetes ${gitVersion}`;
  console.log(`\n${options.apps * 5} objects, median of ${options.runs}; ${machine}\n\n${report(measurements)}`);
} finally {
  api.close();
  await stop();
}

/** Takes a new release through each work. Its namespace stays, since deleting it would load the next round. */
async function round(tool: Tool, relay: Relay, roundTrip: number, run: number): Promise<void> {
  const namespace = `${tool}-${roundTrip}ms-${run}`;
  await api.create('/api/v1/namespaces', { metadata: { name: namespace } });
  const apps = Array.from({ length: options.apps }, (_, app) => app);
  for (const [index, { name: work, versionOf }] of WORKS.entries()) {
    const objectsOf = (app: number): Loose[] => appObjects(app, versionOf(app));
    const objects = apps.flatMap(objectsOf);
    const changed = apps.filter((app) => versionOf(app) !== WORKS[index - 1]?.versionOf(app)).flatMap(objectsOf);
    const sample = await measure(tool, { state, relay, namespace, objects, changed });
    await verify(tool, namespace, objects);
    await settle(namespace);
    measurements.push({ ...sample, roundTrip, work, tool });
    console.error(`${roundTrip} ms, run ${run}, ${tool}, ${work}: ${sample.seconds.toFixed(2)} s`);
  }
}

/** A time counts only if the work was done. */
async function verify(tool: Tool, namespace: string, objects: Loose[]): Promise<void> {
  const versions = new Map<string, string>();
  for (const collection of new Set(objects.map((object) => collectionOf(object, namespace)))) {
    for (const { metadata } of await api.list(collection)) {
      versions.set(`${collection}/${metadata.name}`, metadata.labels?.[VERSION_LABEL]);
    }
  }
  for (const object of objects) {
    const path = `${collectionOf(object, namespace)}/${object.metadata.name}`;
    const wanted = object.metadata.labels[VERSION_LABEL];
    if (versions.get(path) !== wanted) throw new Error(`${tool} succeeded, but ${path} is not at ${wanted}.`);
  }
}

/** Lets the controllers finish with one command's writes before the next is timed. */
async function settle(namespace: string): Promise<void> {
  const done = ({ metadata, status }: Loose): boolean =>
    status.observedGeneration === metadata.generation &&
    status.conditions?.some((condition: Loose) => condition.reason === 'NewReplicaSetAvailable');
  await until(async () => (await api.list(`/apis/apps/v1/namespaces/${namespace}/deployments`)).every(done), 600_000);
}

function wholeNumber(least: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least) return Number(text);
    throw new InvalidArgumentError(`Give a whole number, ${least} or more.`);
  };
}

function toolName(text: string): Tool {
  const tool = TOOLS.find((name) => name === text);
  if (!tool) throw new InvalidArgumentError(`Choose from ${TOOLS.join(', ')}.`);
  return tool;
}

function listOf<T>(parse: (text: string) => T): (text: string) => T[] {
  return (text) => [...new Set(text.split(',').map(parse))];
}
