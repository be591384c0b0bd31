import { formatDuration } from '../../clock.ts';
import { DavitError } from '../../errors.ts';
import { isConflict, isExpired, isNotFound } from '../../kube/errors.ts';
import type { KubeObject, Unstructured } from '../../kube/object.ts';
import type { Hook } from '../../manifest/document.ts';
import { isCrd, nameOf, runsToEnd } from '../../manifest/identity.ts';
import { describeOwner, isOwnedBy, ownerOf } from '../../manifest/ownership.ts';
import { notOurs } from '../../plan/findings.ts';
import type { OperationOf, Target } from '../../plan/plan.ts';
import { hasReadiness, judge, judgeHook } from '../../readiness/status.ts';
import { byName, lastSighting } from '../../readiness/tracking.ts';
import type { Verdict } from '../../readiness/verdict.ts';
import { RUN_ANNOTATION } from '../../release/secrets.ts';
import type { HookProgress } from '../run.ts';
import { waitUntil } from './await.ts';
import { CONDITIONS } from './conditions.ts';
import { type OperationContext, reportWaiting, targetOf } from './context.ts';
import { removeExactly } from './delete.ts';
import { explain, isStale } from './refusals.ts';

/** Which of its run's occasions a hook was created for, since one object may serve several events. */
const OCCASION_ANNOTATION = 'davit.dev/hook';

type HookOperation = OperationOf<'hook'>;

/** An object, or its absence, and the version that a watch can go on from. */
interface Sighting {
  object: Unstructured | undefined;
  version: string;
}

export async function runHook(operation: HookOperation, context: OperationContext): Promise<void> {
  const { workspace, progress } = context;
  const target = targetOf(context, operation.target);
  const announce = (phase: 'Running' | 'Succeeded' | 'Failed'): void => {
    if (progress.hook) progress.hook.phase = phase;
    workspace.emit({ type: 'hook', object: nameOf(target), event: operation.event, phase });
  };
  const started = await new HookRunner(operation, context).start();
  if (runsToEnd(target)) announce('Running');
  const { state, reason } = await started.outcome();
  announce(state === 'ready' ? 'Succeeded' : 'Failed');
  if (state !== 'ready') throw new DavitError('hook-failed', `the ${operation.event} hook failed: ${reason}`);
}

/** Deletes a hook that this run created, and no other object of its name. */
export async function deleteHook({ hook }: OperationOf<'delete-hook'>, context: OperationContext): Promise<void> {
  const { workspace, plan } = context;
  const target = targetOf(context, (plan.operations[hook] as HookOperation).target);
  const uid = workspace.stage.progress[hook]?.hook?.uid;
  if (!uid) return;
  await workspace
    .resource(target)
    .delete(target.name, { uid, propagation: 'Background' })
    .catch((error: unknown) => {
      if (!isNotFound(error) && !isConflict(error)) throw error;
    });
}

class HookRunner {
  readonly #operation: HookOperation;
  readonly #context: OperationContext;
  readonly #target: Target;
  readonly #stamp: Record<string, string>;
  /** Creating a hook such as a ConfigMap starts nothing, so it needs no saved intent. */
  readonly #isActive: boolean;
  #seen: Sighting = { object: undefined, version: '' };

  constructor(operation: HookOperation, context: OperationContext) {
    this.#operation = operation;
    this.#context = context;
    this.#target = targetOf(context, operation.target);
    this.#stamp = {
      [RUN_ANNOTATION]: context.workspace.run.id,
      [OCCASION_ANNOTATION]: `${operation.event}/${context.plan.revision}`,
    };
    this.#isActive = hasReadiness(this.#target);
  }

  /** Makes sure that the hook has been created, exactly once. */
  async start(): Promise<this> {
    const { progress, workspace } = this.#context;
    await workspace.content();
    for (await this.#look(); !this.#isOurs(this.#seen.object); ) {
      if (progress.hook && this.#isActive && (await this.#recall(progress.hook))) break;
      if (await this.#clearTheWay()) await this.#create();
      else await this.#look();
    }
    progress.hook ??= { since: this.#seen.version, startedAt: workspace.clock.now(), phase: 'Running' };
    progress.hook.uid ??= this.#seen.object?.metadata.uid;
    return this;
  }

  async outcome(): Promise<Verdict> {
    const { workspace, progress, signal } = this.#context;
    const { clock, options } = workspace;
    const late = new AbortController();
    const watching = AbortSignal.any([signal, late.signal]);
    const remaining = (progress.hook?.startedAt ?? 0) + options.timeoutMs - clock.now();
    clock.sleep(Math.max(0, remaining), watching).then(
      () => late.abort(),
      () => {},
    );
    try {
      return await this.#watch(watching);
    } catch (error) {
      if (!late.signal.aborted) throw error;
      const message = `the ${this.#operation.event} hook has not ended after ${formatDuration(options.timeoutMs)}`;
      throw new DavitError('timeout', `${message}: ${this.#verdict().reason}`);
    } finally {
      late.abort();
    }
  }

  async #watch(signal: AbortSignal): Promise<Verdict> {
    const resource = this.#context.workspace.resource(this.#target);
    while (this.#verdict().state === 'pending') {
      // Without a version, it is gone and this was the last that was seen of it.
      if (!this.#seen.version) throw unknownOutcome();
      reportWaiting(this.#context, this.#operation.target, this.#verdict().reason);
      try {
        const options = { ...byName(this.#target.name), resourceVersion: this.#seen.version, signal };
        for await (const { type, object } of resource.watch(options)) {
          this.#seen = { object, version: type === 'DELETED' ? '' : (object.metadata.resourceVersion ?? '') };
          if (type === 'DELETED' || this.#verdict().state !== 'pending') break;
          reportWaiting(this.#context, this.#operation.target, this.#verdict().reason);
        }
      } catch (error) {
        if (!isExpired(error)) throw error;
        await this.start();
      }
    }
    return this.#verdict();
  }

  #verdict(): Verdict {
    const object = this.#seen.object as Unstructured;
    return isCrd(object) ? judge(object, { waitForJobs: false }) : judgeHook(object);
  }

  async #look(): Promise<void> {
    const resource = this.#context.workspace.resource(this.#target);
    const { name } = this.#target;
    const page = this.#isActive ? await resource.list(byName(name)) : undefined;
    this.#seen = { object: page ? page.items[0] : await resource.find(name), version: page?.resourceVersion ?? '' };
  }

  #isOurs(object: KubeObject | undefined): boolean {
    return Object.entries(this.#stamp).every(([key, value]) => object?.metadata.annotations?.[key] === value);
  }

  /** The intent was saved and the hook is not there. False if the cluster's history proves that it never was. */
  async #recall({ since, uid }: HookProgress): Promise<boolean> {
    const { workspace, signal } = this.#context;
    const isOurs = (object: KubeObject): boolean => this.#isOurs(object);
    const object = await lastSighting(workspace.resource(this.#target), this.#target.name, since, signal, isOurs);
    if (object === 'expired' || (!object && uid)) throw unknownOutcome();
    if (object) this.#seen = { object, version: '' };
    return object !== undefined;
  }

  /** Deals with an object that has the hook's name. False if there is reason to look again. */
  async #clearTheWay(): Promise<boolean> {
    const { object } = this.#seen;
    if (!object) return true;
    const { workspace, progress } = this.#context;
    const target = this.#target;
    const owner = foreignOwner(object, this.#context);
    if (owner && !workspace.options.takeOwnership) throw notOurs(target, owner);
    const wait = (until: 'idle' | 'gone'): Promise<void> =>
      waitUntil(
        CONDITIONS[until],
        [this.#operation.target],
        progress.startedAt + workspace.options.timeoutMs,
        this.#context,
      );

    const { deletePolicies } = (await workspace.documentOf(target)) as Hook;
    const isReplaced =
      !isCrd(target) && (deletePolicies.length === 0 || deletePolicies.includes('before-hook-creation'));
    if (!object.metadata.deletionTimestamp) {
      const isRunning = runsToEnd(target) && judgeHook(object).state === 'pending';
      if (!isReplaced) {
        if (runsToEnd(target) && !isRunning) {
          workspace.warn(`${nameOf(target)} has ended before and does not run again, since its delete policy keeps it`);
        }
        return true;
      }
      if (isRunning) await wait('idle');
      const version = isRunning ? { ...object, metadata: { ...object.metadata, resourceVersion: undefined } } : object;
      await removeExactly(workspace.resource(target), version, 'Background');
    } else await wait('gone');
    return false;
  }

  async #create(): Promise<void> {
    const { workspace, progress, unretried, checkpoint } = this.#context;
    const live = this.#seen.object;
    if (this.#isActive && !progress.hook) {
      workspace.budget.require(3);
      progress.hook = { since: this.#seen.version, startedAt: workspace.clock.now(), phase: 'Running' };
      workspace.budget.noteProgress();
    }
    if (this.#isActive) await checkpoint();
    const subject = await workspace.subjectOf(this.#target, live);
    const { metadata } = subject.desired;
    const desired = {
      ...subject.desired,
      metadata: { ...metadata, annotations: { ...metadata.annotations, ...this.#stamp } },
    };
    // Sent again after a lost reply, the request could start a hook that has already run and been deleted.
    const resource = this.#isActive ? workspace.resource(this.#target, unretried) : subject.resource;
    try {
      const object = await workspace.strategy.apply({ ...subject, desired, resource }, workspace.strategyContext);
      if (!this.#isOurs(object)) throw new DavitError('hook-failed', "the cluster removed the hook's annotations");
      this.#seen = { object, version: live ? this.#seen.version : (object.metadata.resourceVersion ?? '') };
    } catch (error) {
      if (!isStale(error, live)) throw explain(error, await workspace.documentOf(this.#target));
      await this.#context.confirmLock();
      await this.#look();
    }
  }
}

/** Hooks carry no marks of their release, so one that Helm created counts as ours. An object that is no hook does not. */
function foreignOwner(object: KubeObject, { workspace: { release } }: OperationContext): string | undefined {
  if (isOwnedBy(object, release)) return undefined;
  const { annotations = {} } = object.metadata;
  if (ownerOf(object) || !annotations['helm.sh/hook']) return `${describeOwner(object)}, and is no hook`;
  const creator = /^[^.]+\.([^.]+)\.(.+)\.[^.]+$/
    .exec(annotations[RUN_ANNOTATION] ?? '')
    ?.slice(1)
    .join('/');
  const isOurs = creator === undefined || creator === `${release.namespace}/${release.name}`;
  return isOurs ? undefined : `is a hook of release ${creator}`;
}

function unknownOutcome(): DavitError {
  return new DavitError(
    'hook-outcome-unknown',
    'the hook is gone and its outcome cannot be learned, so it counts as failed. Check what it did, then deploy again.',
  );
}
