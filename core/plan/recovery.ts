import type { Stage } from '../run/run.ts';
import { Chain } from './graph.ts';
import type { Action, Plan } from './plan.ts';

/**
 * Adds to a plan what follows its failure. These operations are tried even when one before them fails.
 * A run that was stopped from outside only marks its record: a hook may still be running, and time is short.
 */
export function addRecovery(plan: Plan, stage: Stage, wasStopped: boolean): void {
  const chain = new Chain(plan.operations);
  const mayHaveOpened = plan.operations.some(({ type }, id) => type === 'open-revision' && stage.progress[id]);
  const isOpen = plan.operations.some(
    ({ type }, id) => type === 'open-revision' && stage.progress[id]?.state === 'done',
  );
  if (!wasStopped) chain.add('recover', hookCleanup(plan, stage));
  if (mayHaveOpened) chain.add('recover', { type: 'fail-revision' });
  // Older records go only once the new one's ledger has taken over what they knew.
  if (isOpen && !wasStopped) {
    chain.add(
      'recover',
      plan.expired.map((expired) => ({ type: 'drop-revision', ...expired }) as const),
    );
  }
}

/** As Helm: the failed hook goes if its policy says so, and so do those of its event that succeeded before it. */
function hookCleanup({ operations }: Plan, { progress }: Stage): Action[] {
  const failed = operations.find(({ type }, id) => type === 'hook' && progress[id]?.state === 'failed');
  if (failed?.type !== 'hook') return [];
  // One that timed out is still running, and may need the others.
  const hasEnded = progress[operations.indexOf(failed)]?.hook?.phase !== 'Running';
  return operations.flatMap((operation, id): Action[] => {
    if (operation.type !== 'hook' || operation.event !== failed.event || !progress[id]) return [];
    const outcome = operation === failed ? 'failure' : 'success';
    const isDue = operation.deleteOn.includes(outcome) && (hasEnded || failed.deleteOn.includes('failure'));
    return isDue ? [{ type: 'delete-hook', hook: id }] : [];
  });
}
