import type { ReleaseDescription } from '../../core/release/description.ts';
import { type Listing, listReleases, listRevisions, showRevision } from '../../core/release/listing.ts';
import type { RecordHook, RevisionStatus } from '../../core/release/record.ts';
import { CLUSTER, withCluster } from '../cluster.ts';
import type { GlobalFlags, OutputFlags } from '../flags.ts';
import { calendarTime, printAs, table } from '../formats.ts';
import { oneLine, printNote } from '../terminal.ts';

const STATES = {
  deployed: ['deployed'],
  failed: ['failed'],
  pending: ['pending-install', 'pending-upgrade', 'pending-rollback'],
  superseded: ['superseded'],
  uninstalled: ['uninstalled'],
  uninstalling: ['uninstalling'],
} satisfies Record<string, RevisionStatus[]>;

type State = keyof typeof STATES;
type ReadFlags = GlobalFlags & OutputFlags;
type ListFlags = ReadFlags & Partial<Record<State | 'allNamespaces' | 'short', boolean>>;

export async function list(flags: ListFlags): Promise<void> {
  const statuses = (Object.keys(STATES) as State[]).flatMap((state) => (flags[state] ? STATES[state] : []));
  await withCluster(flags, async ({ engine, namespace }) => {
    const filter = { cluster: CLUSTER, namespace: flags.allNamespaces ? undefined : namespace, statuses };
    const releases = entriesOf(await listReleases(await engine.kube(CLUSTER), filter));
    const names = releases.map(({ name }) => name);
    if (flags.short) return printAs(flags.output, names, names);
    const heading = ['NAME', 'NAMESPACE', 'REVISION', 'UPDATED', 'STATUS', 'CHART', 'APP VERSION'];
    const rows = releases.map((it) => [
      it.name,
      it.namespace,
      it.revision,
      it.updated,
      it.status,
      it.chart,
      it.app_version,
    ]);
    printAs(flags.output, releases, table(heading, rows));
  });
}

export async function history(flags: ReadFlags & { max: number }, name: string): Promise<void> {
  await withCluster(flags, async ({ engine, release }) => {
    const revisions = entriesOf(await listRevisions(await engine.kube(CLUSTER), release(name), flags.max));
    const heading = ['REVISION', 'UPDATED', 'STATUS', 'CHART', 'APP VERSION', 'DESCRIPTION'];
    const rows = revisions.map((it) => [
      it.revision,
      calendarTime(it.updated),
      it.status,
      it.chart,
      it.app_version,
      it.description,
    ]);
    printAs(flags.output, revisions, table(heading, rows));
  });
}

export async function status(flags: ReadFlags & { revision?: number }, name: string): Promise<void> {
  await withCluster(flags, async ({ engine, release }) => {
    const description = await showRevision(await engine.kube(CLUSTER), release(name), flags.revision || undefined);
    printAs(flags.output, description, statusLines(description));
  });
}

function entriesOf<Entry>({ entries, damaged }: Listing<Entry>): Entry[] {
  for (const { message } of damaged) printNote(`Warning: ${message}`);
  return entries;
}

function statusLines({ name, namespace, version, info, hooks = [] }: ReleaseDescription): string[] {
  const tests = hooks.filter(({ events }) => events?.includes('test'));
  const fields = [
    `NAME: ${name}`,
    ...(info.last_deployed ? [`LAST DEPLOYED: ${calendarTime(info.last_deployed)}`] : []),
    `NAMESPACE: ${namespace}`,
    `STATUS: ${info.status}`,
    `REVISION: ${version}`,
    `DESCRIPTION: ${info.description ?? ''}`,
    ...(tests.length > 0 ? tests.flatMap(testLines) : ['TEST SUITE: None']),
  ];
  return [...fields.map(oneLine), ...(info.notes ? ['NOTES:', info.notes.trim()] : [])];
}

function testLines({ name, last_run }: RecordHook): string[] {
  if (!last_run?.started_at) return [];
  return [
    `TEST SUITE:     ${name}`,
    `Last Started:   ${calendarTime(last_run.started_at)}`,
    `Last Completed: ${calendarTime(last_run.completed_at)}`,
    `Phase:          ${last_run.phase}`,
  ];
}
