import type { Container } from '../container.ts';
import { DavitError } from '../errors.ts';
import type { KubeClient } from '../kube/client.ts';
import { isAlreadyExists, isConflict, isForbidden, isNotFound } from '../kube/errors.ts';
import { NAMESPACES } from '../kube/types.ts';
import { isNamespace } from '../manifest/identity.ts';
import { FIELD_MANAGER, withOwner } from '../manifest/ownership.ts';
import { pinnedTo } from '../observe/pinning.ts';
import { checkGoal } from '../plan/intent.ts';
import { Kinds } from '../plan/kinds.ts';
import { settleAll } from '../promises.ts';
import { checkAddress } from '../release/address.ts';
import { Blobs, unlessStale } from '../release/blobs.ts';
import { type Content, contentOfBundle } from '../release/content.ts';
import { History } from '../release/history.ts';
import { Lock } from '../release/lock.ts';
import { Budget } from './budget.ts';
import { resolveOptions } from './options.ts';
import { type Driver, newRunId, newStage, parseRunId, type Run, type RunRequest } from './run.ts';

/** A run that has been checked, and is stored nowhere yet. */
export interface Prepared {
  run: Run;
  content: Content | undefined;
}

/** Refuses all that can be refused without the lock. It writes nothing. */
export async function prepare(
  container: Container,
  request: RunRequest,
  driver: Driver,
  connect: () => Promise<KubeClient>,
): Promise<Prepared> {
  const { release, goal, bundle, startedBy } = request;
  checkAddress(release);
  const options = resolveOptions(goal, request.options ?? {}, container.service('choices'));
  container.plugin('waiter', options.waiter);
  if (options.strategy) container.plugin('strategy', options.strategy);
  const content = bundle && contentOfBundle(bundle, options.allowEmpty);

  const kube = await connect();
  const stage = newStage(goal);
  const [revisions] = await settleAll([
    new History(kube, release, kube.clock).list(),
    content && new Kinds(stage.kinds, kube, new Budget()).require(content),
  ]);
  // While a run holds the lock, or once it has died holding it, the history is not the last word.
  try {
    checkGoal(goal, revisions, release);
  } catch (error) {
    if (!(await new Lock(kube, release).read())) throw error;
  }
  const now = kube.clock.now();
  const run: Run = {
    version: 1,
    id: newRunId(release, now),
    status: 'queued',
    driver,
    options,
    startedBy,
    startedAt: new Date(now).toISOString(),
    invocations: 0,
    stages: [stage],
    warnings: [],
    errors: [],
  };
  return { run, content };
}

export async function storeInput(kube: KubeClient, { run, content }: Prepared): Promise<void> {
  const { release, suffix } = parseRunId(run.id);
  if (content) await new Blobs(kube, release).write({ role: 'input', suffix }, content).catch(unlessStale);
}

/** Makes the first write of a run. The Namespace is only thought of if that fails, since few accounts may read it. */
export async function inNamespace<T>(kube: KubeClient, prepared: Prepared, write: () => Promise<T>): Promise<T> {
  try {
    return await write();
  } catch (error) {
    if (isForbidden(error) && error.causes.some(({ reason }) => reason === 'NamespaceTerminating')) {
      const { namespace } = parseRunId(prepared.run.id).release;
      throw new DavitError('namespace-terminating', `namespace ${namespace} is being deleted`, { transient: true });
    }
    if (!isNotFound(error)) throw error;
  }
  await createNamespace(kube, prepared);
  return write();
}

async function createNamespace(kube: KubeClient, { run, content }: Prepared): Promise<void> {
  const { release } = parseRunId(run.id);
  const name = release.namespace;
  const own = content?.objects.findLast(({ object }) => isNamespace(object) && object.metadata.name === name)?.object;
  if (!own && !run.options.createNamespace) {
    throw new DavitError(
      'namespace-not-found',
      `namespace ${name} does not exist. Pass --create-namespace to create it.`,
    );
  }
  const namespaces = kube.resource(NAMESPACES);
  const options = { fieldManager: FIELD_MANAGER, fieldValidation: run.options.fieldValidation };
  try {
    if (own) await namespaces.apply(pinnedTo(undefined, withOwner(own, release)), options);
    else
      await namespaces.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels: { name } } }, options);
    run.createdNamespace = own !== undefined;
  } catch (error) {
    if (!isAlreadyExists(error) && !isConflict(error)) throw error;
  }
}
