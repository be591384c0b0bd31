import { DavitError } from '../errors.ts';
import { type ReleaseAddress, releaseNotFound } from '../release/address.ts';
import type { Revision } from '../release/history.ts';
import type { Goal } from '../run/run.ts';
import type { Workspace } from '../run/workspace.ts';

/** What a goal comes to, given the release's history. */
export interface Intent {
  verb: Goal['verb'];
  /** Chooses the hooks and the pending status. */
  action: 'install' | 'upgrade' | 'rollback';
  /** The revision that a rollback restores. */
  source?: Revision;
  /** The revision whose manifest the new one is compared with. */
  base?: Revision;
  labels: Record<string, string>;
  /** The record's description while the run works, and once it has succeeded. */
  underWay: string;
  done: string;
}

/** Refuses a goal that the history rules out. */
export function checkGoal(goal: Goal, revisions: Revision[], release: ReleaseAddress): void {
  if (goal.verb === 'deploy') return;
  if (revisions.length === 0) throw releaseNotFound(release);
  if (goal.verb === 'rollback') rollbackTarget(goal.to, revisions);
}

export function intentOf(workspace: Workspace, revisions: Revision[]): Intent {
  const { options, stage } = workspace;
  const { goal } = stage;
  const last = revisions.at(-1);
  if (goal.verb === 'rollback') {
    const source = rollbackTarget(goal.to, revisions);
    const done = options.description ?? `Rollback to ${source.number}`;
    return { verb: 'rollback', action: 'rollback', source, base: last, labels: source.labels, underWay: done, done };
  }

  const exists = last !== undefined && last.status !== 'uninstalled';
  const life = revisions.slice(revisions.findLastIndex((revision) => revision.status === 'uninstalled') + 1);
  // Until an install has succeeded its hooks may never have run, so `deploy` tries the install again.
  const hasWorked = life.some(({ status }) => status === 'deployed' || status === 'superseded');
  const installs = goal.verb === 'deploy' ? !hasWorked : !exists;
  return {
    verb: goal.verb,
    action: installs ? 'install' : 'upgrade',
    base: exists ? (life.findLast((revision) => revision.status === 'deployed') ?? last) : undefined,
    labels: { ...(exists && last.labels), ...options.labels },
    underWay: installs ? 'Initial install underway' : 'Preparing upgrade',
    done: options.description ?? (installs ? 'Install complete' : 'Upgrade complete'),
  };
}

function rollbackTarget(to: number | undefined, revisions: Revision[]): Revision {
  const last = revisions.at(-1) as Revision;
  const wanted = to || last.number - 1;
  const target = revisions.find((revision) => revision.number === wanted);
  if (target) return target;
  const known = revisions.map((revision) => revision.number).join(', ');
  const missing = wanted === 0 ? 'revision before the first' : `revision ${wanted}`;
  throw new DavitError('revision-not-found', `release ${last.release} has no ${missing}; its history holds ${known}`);
}
