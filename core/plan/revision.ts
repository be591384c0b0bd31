import { emptyInput } from '../bundle.ts';
import { sameJson } from '../json.ts';
import type { HookEvent } from '../manifest/document.ts';
import { isCrd, keyOf } from '../manifest/identity.ts';
import { type Content, recordBody } from '../release/content.ts';
import type { Revision } from '../release/history.ts';
import type { Workspace } from '../run/workspace.ts';
import { surveyTargets } from './findings.ts';
import { Chain } from './graph.ts';
import type { PlacedHook } from './hooks.ts';
import { addHooks, addIdleWait, hooksFor } from './hooks.ts';
import { type Intent, intentOf } from './intent.ts';
import { checkHelmIsIdle, expiredOf, holdingsOf, recallPast, repairsOf } from './past.ts';
import type { Plan, Target } from './plan.ts';
import { reasonToKeep, Targets } from './targets.ts';
import { addApplies, addDeletes, indexes, type Placed } from './tiers.ts';

interface Parts {
  crds: Placed[];
  objects: Placed[];
  hooks: PlacedHook[];
  leftovers: Placed[];
}

/** Plans an install, an upgrade or a rollback. */
export async function planRevision(workspace: Workspace, revisions: Revision[]): Promise<Plan> {
  const { stage, options, clock } = workspace;
  const last = revisions.at(-1);
  const takeover = checkHelmIsIdle(last, options, clock);
  if (takeover) workspace.warn(takeover);
  const intent = intentOf(workspace, revisions);
  stage.source = intent.source?.number;
  stage.base = intent.base?.number;

  const past = await recallPast(workspace, revisions);
  const applyMethod = intent.source ? (await holdingsOf(workspace, intent.source)).applyMethod : past.applyMethod;
  stage.strategy = options.strategy ?? workspace.choices.strategy[applyMethod ?? 'ssa'];
  stage.ledger ??= past.ledger;

  const content = await workspace.content();
  for (const warning of content.warnings) workspace.warn(warning);
  const isWanted = (event: string): boolean => options.hooks && event.endsWith(`-${intent.action}`);
  const crds =
    options.crds === 'skip' || (options.crds === 'on-install' && intent.action !== 'install') ? [] : content.crds;
  await workspace.kinds.require({ ...content, hooks: content.hooks.filter((hook) => hook.events.some(isWanted)) });
  await workspace.kinds.search(past.objects);

  const targets = new Targets(workspace);
  const objects = targets.documents(content, 'objects');
  const allCrds = targets.documents(content, 'crds');
  const parts: Parts = {
    objects,
    crds: crds.length > 0 ? allCrds.filter((crd) => !objects.some((object) => keyOf(object) === keyOf(crd))) : [],
    hooks: targets.hooks(content, isWanted),
    leftovers: targets.leftovers(past.objects, [...objects, ...allCrds], (ref) =>
      reasonToKeep(ref, objects, workspace),
    ),
  };
  if (objects.length === 0 && parts.leftovers.length > 0 && !intent.source && !options.allowEmpty) {
    throw emptyInput(`the input holds no objects, so all ${parts.leftovers.length} of the release's would be deleted`);
  }
  workspace.inherit(past.deployed);
  await surveyTargets(workspace, [...parts.crds, ...objects, ...parts.leftovers]);

  const chain = new Chain();
  chain.add('plan', repairsOf(revisions));
  const plan: Plan = {
    version: 1,
    revision: (last?.number ?? 0) + 1,
    follows: last && { uid: last.uid, status: last.status },
    plannedAt: new Date(clock.now()).toISOString(),
    labels: intent.labels,
    targets: targets.all,
    operations: chain.operations,
    expired: expiredOf(revisions, options.historyMax),
  };
  if (
    last?.status === 'deployed' &&
    intent.verb === 'deploy' &&
    (await changesNothing(workspace, parts, content, last))
  ) {
    addWait(chain, workspace, objects);
    return { ...plan, revision: last.number, expired: [] };
  }
  addRevision(chain, workspace, intent, parts, last?.status === 'deployed' || !last);
  const deployed = revisions.findLast((revision) => revision.status === 'deployed');
  if (deployed) {
    chain.add('finish', { type: 'mark-revision', revision: deployed.number, uid: deployed.uid, status: 'superseded' });
  }
  chain.add(
    'finish',
    plan.expired.map(
      (expired) => ({ type: 'drop-revision', ...expired, checkpoint: intent.source !== undefined }) as const,
    ),
  );
  return plan;
}

function addRevision(chain: Chain, workspace: Workspace, intent: Intent, parts: Parts, isSettled: boolean): void {
  const { action } = intent;
  const pre: HookEvent = `pre-${action}`;
  const isCurrent = (target: Target): boolean => workspace.findingOf(target) === 'current';
  const preHooks = hooksFor(parts.hooks, pre);
  const prune = (): void => {
    if (parts.leftovers.length > 0) chain.add('prune', { type: 'check-history' });
    addDeletes(chain, 'prune', parts.leftovers);
  };

  chain.add('plan', { type: 'open-revision', status: `pending-${action}`, description: intent.underWay });
  if (!isSettled) addIdleWait(chain, 'pre-hooks', parts.hooks);
  addApplies(chain, preHooks.length > 0 ? 'pre-hooks' : 'apply', parts.crds, isCurrent);
  addHooks(chain, 'pre-hooks', preHooks, pre);
  // A hook may change or delete what was found before it ran.
  if (preHooks.length > 0) chain.add('apply', { type: 'survey' });
  addApplies(chain, 'apply', parts.objects, isCurrent);
  if (intent.verb !== 'deploy') prune();
  addWait(chain, workspace, parts.objects);
  if (intent.verb === 'deploy') prune();
  addHooks(chain, 'post-hooks', parts.hooks, `post-${action}`);
  chain.add('finish', { type: 'check-history', last: true });
  chain.add('finish', { type: 'close-revision', status: 'deployed', description: intent.done });
}

function addWait(chain: Chain, { waiter, kinds }: Workspace, objects: Placed[]): void {
  const awaited = objects.filter((target) => !isCrd(target) && waiter.covers(kinds.typeOf(target)));
  if (waiter.awaitsRelease && awaited.length > 0) {
    chain.add('wait', { type: 'await', targets: indexes(awaited), until: 'ready' });
  }
}

async function changesNothing(workspace: Workspace, parts: Parts, content: Content, last: Revision): Promise<boolean> {
  const isSettled = (target: Target): boolean => ['current', 'left'].includes(workspace.findingOf(target) as string);
  if (parts.leftovers.length > 0 || ![...parts.crds, ...parts.objects].every(isSettled)) return false;
  const before = await workspace.history.read(last.number);
  const after = recordBody(workspace.release.name, content);
  const essence = ({ hooks = [], config = {} }: typeof after): unknown => [
    hooks.map((hook) => hook.manifest).sort(),
    config,
  ];
  const isSameChart = !content.chart || sameJson(before.chart?.metadata, after.chart?.metadata);
  return isSameChart && sameJson(essence(before), essence(after));
}
