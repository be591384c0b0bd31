import type { Unstructured } from '../kube/object.ts';
import { keyOf, nameOf } from '../manifest/identity.ts';
import { describeOwner, isOwnedBy, ownerOf } from '../manifest/ownership.ts';
import type { Difference } from '../observe/differences.ts';
import { describeDrift, driftOf, type FieldDrift, mayBeGone } from '../observe/drift.ts';
import { survey } from '../observe/survey.ts';
import { mapMembers, type Order } from '../order/order.ts';
import { settleAll } from '../promises.ts';
import type { Revision } from '../release/history.ts';
import { Interruption } from '../run/interruption.ts';
import type { Workspace } from '../run/workspace.ts';
import type { Finding } from './findings.ts';
import { Chain } from './graph.ts';
import { addGroups } from './groups.ts';
import { holdingsOf } from './past.ts';
import { type Plan, planOn, type Target } from './plan.ts';
import { addWait } from './sequence.ts';
import { Targets } from './targets.ts';
import { addApplies, type Placed } from './tiers.ts';

export interface ObjectDrift {
  kind: string;
  namespace: string | null;
  name: string;
  /** One that is being deleted counts as missing. */
  state: 'missing' | 'changed';
  fields: FieldDrift[];
}

/** Why a release cannot be compared with its deployed revision, if it cannot. */
export function reasonToSkip(last: Revision): string | undefined {
  if (last.status === 'deployed') return undefined;
  return last.status === 'failed'
    ? `its last revision, ${last.number}, failed`
    : `its last revision, ${last.number}, is ${last.status}`;
}

export function busyWith(run: string): string {
  return `it is busy with run ${run}`;
}

/** Puts drifted objects back as the deployed revision has them, with no new revision and no hooks. */
export async function planReconcile(workspace: Workspace, revisions: Revision[]): Promise<Plan> {
  const last = revisions.at(-1) as Revision;
  const skipped = reasonToSkip(last);
  if (skipped) throw new Interruption('skipped', skipped);
  const { targets, objects, order } = await placeDeployed(workspace, last);
  await survey(workspace, workspace.stage.survey, objects, async (target, live): Promise<Finding> => {
    const found = await inspect(workspace, target, live);
    if (!live || found === 'missing') return found === 'missing' ? 'missing' : 'left';
    if (found.length === 0) return 'left';
    if (ownerOf(live) && !isOwnedBy(live, workspace.release)) {
      workspace.warn(`${nameOf(target)} was left as it is, because it ${describeOwner(live)}`);
      return 'left';
    }
    if (!ownerOf(live)) workspace.stage.unmarked.push(keyOf(target));
    workspace.memory.live.set(keyOf(target), live);
    return 'outdated';
  });

  const drifted = new Map(
    objects.filter((target) => workspace.findingOf(target) !== 'left').map((target) => [keyOf(target), target]),
  );
  const chain = new Chain();
  if (order && drifted.size > 0) {
    addGroups(
      chain,
      workspace,
      mapMembers(order, (key) => drifted.get(key)),
      workspace.waiter.awaitsRelease,
    );
  } else {
    addApplies(chain, 'apply', [...drifted.values()], workspace);
    addWait(chain, workspace, [...drifted.values()]);
  }
  chain.add('finish', { type: 'check-history', last: true });
  return planOn(last, workspace.clock, targets.all, chain.operations);
}

/** What `planReconcile` would correct. It writes nothing. */
export async function findDrift(workspace: Workspace, last: Revision): Promise<ObjectDrift[]> {
  const { objects } = await placeDeployed(workspace, last);
  const seen = new Map<Target, { live: Unstructured | undefined; found: 'missing' | Difference[] }>();
  await survey(workspace, { findings: {}, cursors: {} }, objects, async (target, live) => {
    const found = await inspect(workspace, target, live);
    if (found.length > 0) seen.set(target, { live, found });
  });
  // Only now does the redactor know the live values of every Secret.
  return objects.flatMap((target): ObjectDrift[] => {
    const { live, found } = seen.get(target) ?? {};
    const { kind, namespace = null, name } = target;
    if (!found) return [];
    if (!live || found === 'missing') return [{ kind, namespace, name, state: 'missing', fields: [] }];
    return [
      { kind, namespace, name, state: 'changed', fields: found.map((each) => describeDrift(workspace, live, each)) },
    ];
  });
}

async function inspect(
  workspace: Workspace,
  target: Target,
  live: Unstructured | undefined,
): Promise<'missing' | Difference[]> {
  if (live && !live.metadata.deletionTimestamp) return driftOf(workspace, target, live);
  return (await mayBeGone(workspace, target)) ? [] : 'missing';
}

async function placeDeployed(
  workspace: Workspace,
  last: Revision,
): Promise<{ targets: Targets; objects: Placed[]; order?: Order<string> }> {
  const { stage, choices, options } = workspace;
  stage.source = last.number;
  stage.base = last.number;
  const [content, holdings] = await settleAll([workspace.content(), holdingsOf(workspace, last)]);
  stage.strategy = choices.strategy[holdings.applyMethod];
  stage.ledger = holdings.leftovers && last;
  await workspace.kinds.require({ objects: content.objects, hooks: [], crds: [] });
  const targets = new Targets(workspace);
  const order = options.ordered === false ? undefined : holdings.order;
  return { targets, objects: targets.documents(content, 'objects'), order };
}
