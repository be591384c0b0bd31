import { isNotFound } from '../kube/errors.ts';
import type { Unstructured } from '../kube/object.ts';
import { keyOf, nameOf } from '../manifest/identity.ts';
import { sameValues } from '../observe/observation.ts';
import { settleAll } from '../promises.ts';
import type { HelmRecord } from '../release/record.ts';
import { recordFailure } from '../run/failure.ts';
import { mayRecreate } from '../run/operations/apply.ts';
import { reasonToSpare } from '../run/operations/delete.ts';
import { explain, isImmutable } from '../run/operations/refusals.ts';
import { recordOf } from '../run/operations/revisions.ts';
import type { ChangeAction, RunError } from '../run/run.ts';
import { type Change, changeOf } from '../run/view.ts';
import type { Workspace } from '../run/workspace.ts';
import type { Plan, Target } from './plan.ts';
import { plan } from './planner.ts';

/** What a run would do. */
export interface Preview {
  /** The record that it would store, or the one that it would act on. Nothing in it is masked. */
  record: HelmRecord | undefined;
  changes: Change[];
  warnings: string[];
  errors: RunError[];
}

/** With `server`, the API server tries each write. The workspace's client must make every write a dry run. */
export async function preview(workspace: Workspace, check: 'client' | 'server'): Promise<Preview> {
  const { run, budget } = workspace;
  const result = (record?: HelmRecord, changes: Change[] = []): Preview => ({
    record,
    changes,
    warnings: run.warnings,
    errors: run.errors,
  });
  let graph: Plan;
  try {
    graph = await plan(workspace);
  } catch (error) {
    if (!(error instanceof AggregateError)) throw error;
    recordFailure(workspace, error);
    return result();
  }
  const foresee = async (target: Target): Promise<Change[]> => {
    try {
      const action = await (target.role === 'leftover'
        ? foreseeDelete(workspace, target)
        : foreseeApply(workspace, target, check));
      return action ? [changeOf(action, target)] : [];
    } catch (error) {
      recordFailure(workspace, error, nameOf(target));
      return [];
    }
  };
  const written = graph.operations.flatMap((operation) =>
    operation.type === 'apply' || operation.type === 'delete' ? (graph.targets[operation.target] ?? []) : [],
  );
  const changes = (await settleAll(written.map((target) => budget.turn(() => foresee(target))))).flat();
  const opening = graph.operations.find((operation) => operation.type === 'open-revision');
  const record = opening
    ? await recordOf(workspace, graph, { ...opening, description: 'Dry run complete' })
    : await workspace.history.read(graph.revision);
  return result(record, changes);
}

async function foreseeDelete(workspace: Workspace, target: Target): Promise<ChangeAction | undefined> {
  const live = workspace.memory.live.get(keyOf(target));
  const reason = live && reasonToSpare(workspace, target, live);
  if (reason) workspace.warn(`${nameOf(target)} would be kept because ${reason}`);
  return live && (reason ? 'keep' : 'delete');
}

async function foreseeApply(
  workspace: Workspace,
  target: Target,
  check: 'client' | 'server',
): Promise<ChangeAction | undefined> {
  const finding = workspace.findingOf(target);
  if (finding === 'current' || finding === 'left') return undefined;
  const live = workspace.memory.live.get(keyOf(target));
  if (check === 'client') return live ? 'update' : 'create';
  let reply: Unstructured;
  try {
    reply = await workspace.strategy.apply(await workspace.subjectOf(target, live), workspace.strategyContext);
  } catch (error) {
    // Its namespace or its CRD is not there yet.
    if (!live && isNotFound(error)) return 'create';
    if (live && isImmutable(error) && mayRecreate(workspace, target, live)) return 'recreate';
    throw explain(error, await workspace.documentOf(target));
  }
  if (!live) return 'create';
  return sameValues(live, reply) ? undefined : 'update';
}
