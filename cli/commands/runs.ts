import { hostname } from 'node:os';
import type { DriveOptions } from '../../core/engine.ts';
import type { RunRequest } from '../../core/run/run.ts';
import type { RunView } from '../../core/run/view.ts';
import { parseInteger } from '../../functions/scalars.ts';
import { runOptionsOf, type Settings } from '../../functions/settings.ts';
import { withCluster } from '../cluster.ts';
import { type BudgetFlags, flagOf, type GlobalFlags, type OutputFlags } from '../flags.ts';
import { printAs } from '../formats.ts';
import { plainProgress, summaryOf } from '../progress.ts';
import { stopSignal } from '../signals.ts';
import { readSource } from '../source.ts';
import { printError, printNote, printResult } from '../terminal.ts';

type RunFlags = GlobalFlags & OutputFlags & BudgetFlags & Settings;
type Drive = (options: DriveOptions) => Promise<RunView>;

export async function deploy(flags: RunFlags, name: string, source: string): Promise<void> {
  await execute(flags, [name], { goal: { verb: 'deploy' }, bundle: await readSource(source) });
}

export async function rollback(flags: RunFlags, name: string, revision: string = '0'): Promise<void> {
  // To Helm, revision 0 is the one before the last.
  const to = parseInteger(revision, 'REVISION', 0) || undefined;
  await execute(flags, [name], { goal: { verb: 'rollback', to } });
}

export async function uninstall(flags: RunFlags & { keepHistory?: boolean }, names: string[]): Promise<void> {
  await execute(flags, [...new Set(names)], { goal: { verb: 'uninstall', keepHistory: flags.keepHistory } });
}

export async function resume(flags: RunFlags, name: string): Promise<void> {
  await withCluster(flags, ({ engine, release }) => follow(flags, [(drive) => engine.resume(release(name), drive)]));
}

async function execute(flags: RunFlags, names: string[], work: Pick<RunRequest, 'goal' | 'bundle'>): Promise<void> {
  const startedBy = [process.env.USER, hostname()].filter(Boolean).join('@');
  const request = { ...work, options: runOptionsOf(flags, flagOf), startedBy };
  await withCluster(flags, (cluster) => {
    const releases = names.map(cluster.release);
    return follow(
      flags,
      releases.map((release) => (drive) => cluster.engine.execute({ ...request, release }, drive)),
    );
  });
}

/** Drives runs one after another, and stops at the first that does not succeed. */
async function follow(flags: RunFlags, drives: Drive[]): Promise<void> {
  const limits = { seconds: flags.stepSeconds, requests: flags.stepRequests };
  const cancel = stopSignal();
  cancel.addEventListener('abort', () =>
    printNote('Cancelling. A second signal stops at once and leaves the run open.'),
  );
  for (const [index, drive] of drives.entries()) {
    if (cancel.aborted) return fail([{ message: 'cancelled before every release was done' }]);
    const onEvent = plainProgress(printNote);
    const run = await drive({ limits, cancel, onEvent });
    for (const message of run.warnings) onEvent({ type: 'warning', message });
    if (index > 0 && flags.output === 'yaml') printResult('---');
    printAs(flags.output, run, run.status === 'succeeded' ? [summaryOf(run)] : []);
    if (run.status === 'succeeded') continue;
    return fail(run.errors.length > 0 ? run.errors : [{ message: `run ${run.id} is ${run.status}` }]);
  }
}

function fail(errors: Parameters<typeof printError>[0][]): void {
  for (const error of errors) printError(error);
  process.exitCode = 1;
}
