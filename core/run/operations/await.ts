import { formatDuration } from '../../clock.ts';
import { DavitError } from '../../errors.ts';
import type { Unstructured } from '../../kube/object.ts';
import { nameOf } from '../../manifest/identity.ts';
import { byCollection } from '../../observe/survey.ts';
import type { OperationOf, Target } from '../../plan/plan.ts';
import type { WaitContext } from '../../plugins.ts';
import { settleAll } from '../../promises.ts';
import type { Verdict } from '../../readiness/verdict.ts';
import { CONDITIONS, type Condition } from './conditions.ts';
import { type OperationContext, reportWaiting, targetOf } from './context.ts';

type Awaited = Target & { index: number };

const UNSEEN = 'not looked at yet';

export function awaitObjects({ targets, until }: OperationOf<'await'>, context: OperationContext): Promise<void> {
  const { progress, workspace } = context;
  progress.waiting ??= Object.fromEntries(targets.map((index) => [index, UNSEEN]));
  const deadline = progress.startedAt + workspace.options.timeoutMs;
  return waitUntil(CONDITIONS[until], Object.keys(progress.waiting).map(Number), deadline, context);
}

/**
 * Waits until the targets all meet the condition at the same moment. When the budget cannot follow them all, it takes
 * them in batches, and what was ready when its batch or its invocation ended stays so.
 */
export async function waitUntil(
  condition: Condition,
  targets: number[],
  deadline: number,
  context: OperationContext,
): Promise<void> {
  const { budget } = context.workspace;
  const groups = [...byCollection(targets.map((index) => ({ ...targetOf(context, index), index }))).values()];
  while (groups.length > 0) {
    budget.require(1);
    // A list and a watch for each group, and one request to spare for what its judge needs.
    const size = Math.max(1, Math.floor(budget.remaining / 3));
    await waitForBatch(condition, groups.splice(0, size), deadline, context);
  }
}

async function waitForBatch(
  condition: Condition,
  groups: [Awaited, ...Awaited[]][],
  deadline: number,
  context: OperationContext,
): Promise<void> {
  const { workspace, progress } = context;
  const { kube, clock, options, budget } = workspace;
  const targets = groups.flat();
  const over = new AbortController();
  const signal = AbortSignal.any([context.signal, over.signal]);
  const waitContext: WaitContext = { kube, clock, waitForJobs: options.waitForJobs, signal };
  const verdicts = new Map<Awaited, Verdict>();
  const unready = new Set(targets);
  let isLate = false;
  let hasFailed = false;
  // A timeout or a failure waits for the first look at everything, so that the error is complete.
  const decide = (): void => {
    if (unready.size === 0 || (verdicts.size === targets.length && (isLate || hasFailed))) over.abort();
  };

  const report = async (target: Awaited, object: Unstructured | undefined): Promise<void> => {
    const last = verdicts.get(target);
    const verdict = await condition.judge(object, { target, last, context, waitContext });
    if (over.signal.aborted) return;
    verdicts.set(target, verdict);
    hasFailed ||= verdict.state === 'failed';
    if (verdict.state !== 'ready') {
      unready.add(target);
      reportWaiting(context, target.index, verdict.reason);
    } else if (unready.delete(target)) {
      const wasReported = (progress.waiting?.[target.index] ?? UNSEEN) !== UNSEEN;
      delete progress.waiting?.[target.index];
      budget.noteProgress();
      if (verdict.skipped) workspace.warn(`${nameOf(target)} was not waited for: ${verdict.reason}`);
      if (wasReported) workspace.emit({ type: 'ready', object: nameOf(target) });
    }
    decide();
  };

  const follow = async (group: [Awaited, ...Awaited[]]): Promise<void> => {
    const byName = new Map(group.map((target) => [target.name, target]));
    const tracked = {
      resource: workspace.resource(group[0]),
      names: [...byName.keys()],
      report: (name: string, object: Unstructured | undefined) => report(byName.get(name) as Awaited, object),
    };
    try {
      await (condition.track ?? workspace.waiter.track.bind(workspace.waiter))(tracked, waitContext);
    } catch (error) {
      if (over.signal.aborted) return;
      over.abort();
      throw error;
    }
  };
  const expire = (): void => {
    isLate = true;
    decide();
  };
  clock.sleep(Math.max(0, deadline - clock.now()), signal).then(expire, () => {});
  try {
    await settleAll(groups.map(follow));
  } finally {
    over.abort();
  }
  if (unready.size === 0) return;
  context.signal.throwIfAborted();

  const errors = [...unready].flatMap((target) => {
    const { state, reason } = verdicts.get(target) ?? { reason: UNSEEN };
    const object = nameOf(target);
    if (state === 'failed') return [new DavitError('failed', reason, { object })];
    const message = `${condition.unmet} after ${formatDuration(options.timeoutMs)}: ${reason}`;
    return hasFailed ? [] : [new DavitError('timeout', message, { object })];
  });
  throw new AggregateError(errors);
}
