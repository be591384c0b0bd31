import { DavitError } from '../errors.ts';
import type { KubeClient } from '../kube/client.ts';
import { type BlobId, Blobs, unlessStale } from '../release/blobs.ts';
import { parseRunId, type Run } from './run.ts';
import type { RunView } from './view.ts';
import type { Workspace } from './workspace.ts';

/** The last lines of a container's log, with Secret values removed. */
export interface Excerpt {
  /** The hook or workload that the pod belongs to, as `Kind/namespace/name`. */
  object: string;
  pod: string;
  container: string;
  /** They are from the container's run before its last restart. */
  previous: boolean;
  text: string;
}

/** Logs can hold anything, so they stay in a Secret while the run and its errors may be stored elsewhere. */
interface Report {
  version: 1;
  /** `after` counts the errors that the run already had, since a rollback can fail on the same object again. */
  excerpts: (Excerpt & { after: number })[];
}

/** Keeps the lines that explain errors about to be recorded. It can be repeated. */
export async function keepInReport({ run, blobs }: Workspace, excerpts: Excerpt[]): Promise<void> {
  if (excerpts.length === 0) return;
  const after = run.errors.length;
  const objects = new Set(excerpts.map(({ object }) => object));
  const write = async (stored?: Awaited<ReturnType<typeof blobs.read<Report>>>): Promise<void> => {
    const earlier = stored?.value.excerpts.filter((kept) => kept.after < after || !objects.has(kept.object)) ?? [];
    const report: Report = { version: 1, excerpts: [...earlier, ...excerpts.map((added) => ({ ...added, after }))] };
    await blobs.write(idOf(run.id), report, { replacing: stored?.version });
  };
  await write().catch(async (error: unknown) => {
    unlessStale(error);
    await write(await blobs.read<Report>(idOf(run.id)));
  });
  run.hasReport = true;
}

/** Empty if the run has no report, or no longer has one. */
export async function readReport(kube: KubeClient, runId: string): Promise<Report['excerpts']> {
  const stored = await new Blobs(kube, parseRunId(runId).release).read<Report>(idOf(runId));
  return stored?.value.excerpts ?? [];
}

/** The view with the log lines added to the errors that they explain. If they cannot be read, it does without. */
export async function withReport(view: RunView, run: Run, kube: KubeClient): Promise<RunView> {
  if (!run.hasReport) return view;
  const excerpts = await readReport(kube, run.id).catch((error: unknown) => {
    if (error instanceof DavitError) return [];
    throw error;
  });
  const errors = view.errors.map((error) => ({ ...error }));
  for (const { object, after, pod, container, previous, text } of excerpts) {
    const error = errors.slice(after).find((candidate) => candidate.object === object);
    const heading = `last lines of container ${container} in pod ${pod}${previous ? ', before it restarted' : ''}`;
    if (error) error.message += `\n${heading}:\n${text.replace(/^/gm, '  ')}`;
  }
  return { ...view, errors };
}

function idOf(runId: string): BlobId {
  return { role: 'report', suffix: parseRunId(runId).suffix };
}
