import type { KubeClient } from '../kube/client.ts';
import type { Unstructured } from '../kube/object.ts';
import { type ObjectRef, statedRef } from '../manifest/identity.ts';
import type { Redactor } from '../manifest/masking.ts';
import { judgeCustom } from '../readiness/custom.ts';
import { judge } from '../readiness/status.ts';
import { LiveObjects } from './resources.ts';

export interface ObjectHealth {
  kind: string;
  namespace: string | null;
  name: string;
  state: 'ready' | 'pending' | 'failed' | 'missing';
  reason: string;
}

/** How ready the objects of a manifest are now, as a deploy would judge them. Missing ones come first. */
export async function healthOf(
  kube: KubeClient,
  namespace: string,
  objects: Unstructured[],
  redactor: Redactor,
): Promise<{ objects: ObjectHealth[]; warnings: string[] }> {
  const entry = ({ kind, namespace, name }: ObjectRef, state: ObjectHealth['state'], reason: string): ObjectHealth => ({
    kind,
    namespace: namespace ?? null,
    name,
    state,
    reason: redactor.redact(reason),
  });
  const live = new LiveObjects(kube, namespace);
  const missing: ObjectHealth[] = [];
  const rows = await live.read(objects, (ref) => missing.push(entry(ref, 'missing', 'it does not exist')));
  // A reason can quote a status, and that a Secret's live value.
  redactor.add(rows.map(({ object }) => object));
  const found = rows.map(({ object }) => {
    const { state, reason } = judgeCustom(object) ?? judge(object, { waitForJobs: true });
    return entry(statedRef(object), state, reason);
  });
  return { objects: [...missing, ...found], warnings: live.warnings };
}
