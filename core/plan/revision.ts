import { emptyInput } from '../bundle.ts';
import { DavitError } from '../errors.ts';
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
import { appliesCrds, type Intent, intentOf } from './intent.ts';
import { crdNameOf } from './kinds.ts';
import { checkHelmIsIdle, expiredOf, holdingsOf, recallPast, repairsOf } from './past.ts';
import { type Action, type Plan, planOn, type Target } from './plan.ts';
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
  const intent = intentOf(stage.goal, revisions, workspace.run.stages.length > 1 ? { labels: {} } : options);
  if (intent.source?.status === 'failed') {
    workspace.warn(
      `revision ${intent.source.number} had failed; --last-good goes back to the last one that was deployed`,
    );
  }
  stage.source = intent.source?.number;
  stage.base = intent.base?.number;

  const past = await recallPast(workspace, revisions);
  const applyMethod = intent.source ? (await holdingsOf(workspace, intent.source)).applyMethod : past.applyMethod;
  stage.strategy = options.strategy ?? workspace.choices.strategy[applyMethod ?? 'ssa'];
  workspace.strategy.check?.(options);
  stage.ledger ??= past.ledger;

  const content = await workspace.content();
  for (const warning of content.warnings) workspace.warn(warning);
  const isWanted = (event: string): boolean => options.hooks && event.endsWith(`-${intent.action}`);
  checkRendering(workspace, content, (last?.number ?? 0) + 1);
  await workspace.kinds.require({ ...content, hooks: content.hooks.filter((hook) => hook.events.some(isWanted)) });
  await workspace.kinds.search(past.objects);

  const targets = new Targets(workspace);
  const objects = targets.documents(content, 'objects');
  const allCrds = targets.documents(content, 'crds');
  const parts: Parts = {
    objects,
    crds: appliesCrds(options, intent)
      ? allCrds.filter((crd) => !objects.some((object) => keyOf(object) === keyOf(crd)))
      : [],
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
    ...planOn(last, clock, targets.all, chain.operations),
    revision: (last?.number ?? 0) + 1,
    labels: intent.labels,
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
  const replaced = revisions.filter(
    (revision) =>
      revision.status === 'deployed' || (revision === last && last.status === 'uninstalled' && !intent.source),
  );
  chain.add(
    'finish',
    replaced.map(
      ({ number, uid }) => ({ type: 'mark-revision', revision: number, uid, status: 'superseded' }) as const,
    ),
  );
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

  const checks = preHooks.length > 0 ? fieldChecks(workspace, parts) : { early: [], late: [] };

  chain.add('plan', checks.early);
  chain.add('plan', { type: 'open-revision', status: `pending-${action}`, description: intent.underWay });
  if (!isSettled) addIdleWait(chain, 'pre-hooks', parts.hooks);
  addApplies(chain, preHooks.length > 0 ? 'pre-hooks' : 'apply', parts.crds, isCurrent);
  chain.add('pre-hooks', checks.late);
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

/**
 * Checks changed objects for unknown fields before a hook runs, so that a typo cannot strand a migration. An object
 * whose CRD changes can only be checked after that, which is too late unless the CRD is from a chart's `crds/`.
 */
function fieldChecks(workspace: Workspace, { objects, crds, hooks }: Parts): Record<'early' | 'late', Action[]> {
  const isChanging = (target: Target): boolean => !['current', 'left'].includes(workspace.findingOf(target) as string);
  const definitions = (targets: Target[]): Set<string> =>
    new Set(targets.filter((target) => isCrd(target) && isChanging(target)).map((crd) => crd.name));
  const before = definitions(crds);
  const after = definitions([...objects, ...hooks.map((hook) => hook.target)]);
  const checks: Record<'early' | 'late', Action[]> = { early: [], late: [] };
  for (const target of workspace.options.fieldValidation === 'Strict' ? objects.filter(isChanging) : []) {
    const crd = crdNameOf(workspace.kinds.typeOf(target));
    if (!after.has(crd)) checks[before.has(crd) ? 'late' : 'early'].push({ type: 'validate', target: target.index });
  }
  return checks;
}

/** Values that were reused from one revision would silently undo those of a later one. */
function checkRendering(workspace: Workspace, { chart }: Content, revision: number): void {
  if (chart?.revision === undefined || chart.revision === revision) return;
  const moved = `the bundle was rendered to become revision ${chart.revision}, and the next revision is ${revision}`;
  if (chart.reusedValues)
    throw new DavitError('release-moved', `${moved}. It reused the release's values, so render it again.`);
  workspace.warn(moved);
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
