import { valueAt } from '../json.ts';
import type { KubeClient } from '../kube/client.ts';
import type { Unstructured } from '../kube/object.ts';
import { SECRETS } from '../kube/types.ts';
import { groupKind, type ObjectRef, statedRef } from '../manifest/identity.ts';
import { Redactor } from '../manifest/masking.ts';
import { MANAGED_BY } from '../manifest/ownership.ts';
import { judgeCustom } from '../readiness/custom.ts';
import { judge } from '../readiness/status.ts';
import { LiveObjects } from './resources.ts';

const WITHHELD = "[withheld: the release's Secrets cannot be read, so their values cannot be masked]";

export interface ObjectHealth {
  kind: string;
  namespace: string | null;
  name: string;
  /** `idle` is paused or suspended, and so would not be waited for. */
  state: 'ready' | 'pending' | 'failed' | 'missing' | 'idle';
  reason: string;
}

/** How ready `some` of a revision's objects are now. `all` has its hooks too. Missing ones come first. */
export async function healthOf(
  kube: KubeClient,
  namespace: string,
  { some, all }: Record<'some' | 'all', Unstructured[]>,
): Promise<{ objects: ObjectHealth[]; warnings: string[] }> {
  const live = new LiveObjects(kube, namespace);
  // A reason can quote a status, and that the live value of any of the release's Secrets.
  const secrets = all.filter((object) => groupKind(object) === 'Secret').map(statedRef);
  const readSecrets = (place: string): Promise<Unstructured[] | undefined> =>
    live.optional(`the Secrets of namespace ${place}`, async () => {
      const found = await kube.resource<Unstructured>(SECRETS, place).listAll({ labelSelector: `${MANAGED_BY}=Helm` });
      return found.filter(({ metadata }) => secrets.some(({ name }) => name === metadata.name));
    });
  const missing: ObjectRef[] = [];
  const [rows, ...lists] = await Promise.all([
    live.read(some, (ref) => missing.push(ref)),
    ...[...new Set(secrets.map((secret) => secret.namespace ?? namespace))].map(readSecrets),
  ]);
  const found = rows.map(({ object }) => object);
  const redactor = new Redactor([...all, ...found, ...lists.flatMap((list) => list ?? [])]);
  const entry = ({ kind, namespace, name }: ObjectRef, { state, reason }: Judgement): ObjectHealth => ({
    kind,
    namespace: namespace ?? null,
    name,
    state,
    reason: lists.includes(undefined) ? WITHHELD : redactor.redact(reason),
  });
  return {
    objects: [
      ...missing.map((ref) => entry(ref, { state: 'missing', reason: 'it does not exist' })),
      ...found.map((object) => entry(statedRef(object), judgementOf(object))),
    ],
    warnings: live.warnings,
  };
}

type Judgement = Pick<ObjectHealth, 'state' | 'reason'>;

/** What a deploy does not wait for is not ready for all that. */
function judgementOf(object: Unstructured): Judgement {
  const { state, reason, skipped } = judgeCustom(object) ?? judge(object, { waitForJobs: true });
  if (!skipped) return { state, reason };
  return { state: valueAt(object, 'status', 'phase') === 'Failed' ? 'failed' : 'idle', reason };
}
