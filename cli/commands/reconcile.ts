import type { Reconciliation } from '../../core/run/view.ts';
import { withCluster } from '../cluster.ts';
import { skippedLine } from '../drift-views.ts';
import { printAs } from '../formats.ts';
import { objectOf } from '../progress.ts';
import { type RunFlags, succeeded, withProgress, workOf } from '../runner.ts';
import { oneLine } from '../terminal.ts';

export async function reconcile(flags: RunFlags, name: string): Promise<void> {
  const work = workOf(flags, { verb: 'reconcile' });
  await withCluster(flags, async ({ engine, namespace, release }) => {
    const drive = withProgress(flags);
    const outcome = await engine.reconcile({ ...work, release: release(name) }, drive);
    for (const message of outcome.run?.warnings ?? []) drive.onEvent({ type: 'warning', message });
    printAs(flags.output, outcome, linesOf(outcome, namespace, name));
    if (outcome.result === 'failed' && outcome.run) succeeded(outcome.run);
  });
}

function linesOf({ result, reason, run }: Reconciliation, namespace: string, name: string): string[] {
  if (result === 'skipped' || !run) return [skippedLine(namespace, name, reason)];
  if (result === 'failed') return [];
  const subject = `release "${name}" in namespace ${namespace}`;
  if (result === 'clean') return [`${subject} is clean: it matches revision ${run.revision}`];
  return [
    `${subject} was corrected to revision ${run.revision}:`,
    ...run.changes.map((change) => oneLine(`  ${change.action}d ${objectOf(change)}`)),
  ];
}
