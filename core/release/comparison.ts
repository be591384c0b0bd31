import { DavitError } from '../errors.ts';
import type { Unstructured } from '../kube/object.ts';
import { holdsData, keyOf, type ObjectRef, statedRef } from '../manifest/identity.ts';
import { Redactor } from '../manifest/masking.ts';
import { diffOf } from '../observe/diff.ts';
import { objectsWithSecrets } from './description.ts';
import type { HelmRecord } from './record.ts';

export interface RevisionChange {
  action: 'create' | 'update' | 'delete';
  kind: string;
  /** Null unless the manifest names another than the release's. */
  namespace: string | null;
  name: string;
  /** Unified, of the object as YAML, with no value of a Secret. */
  diff: string;
  /** It drops a claim, volume, Namespace or CRD. */
  losesData: boolean;
}

/** How the manifests and hooks of two revisions differ. The cluster's objects play no part. */
export function compareRevisions(from: HelmRecord, to: HelmRecord): { changes: RevisionChange[]; unchanged: number } {
  const [older, newer] = [objectsOf(from), objectsOf(to)];
  const redactor = new Redactor([...older, ...newer]);
  const refOf = (object: Unstructured): ObjectRef => {
    const ref = statedRef(object);
    return { ...ref, namespace: ref.namespace === to.namespace ? undefined : ref.namespace };
  };
  const byKey = (objects: Unstructured[]): Map<string, Unstructured> =>
    new Map(objects.map((object) => [keyOf(refOf(object)), object]));
  const [before, after] = [byKey(older), byKey(newer)];
  const all = new Map([...before, ...after]);
  const changes = [...all].flatMap(([key, object]): RevisionChange[] => {
    const diff = diffOf(before.get(key), after.get(key), redactor);
    const { kind, namespace = null, name } = refOf(object);
    const action = before.has(key) ? (after.has(key) ? 'update' : 'delete') : 'create';
    return diff ? [{ action, kind, namespace, name, diff, losesData: action === 'delete' && holdsData(object) }] : [];
  });
  return { changes, unchanged: all.size - changes.length };
}

/** Nothing of a revision is shown unless all of its Secrets are known. */
export function objectsOf(record: HelmRecord): Unstructured[] {
  const objects = objectsWithSecrets(record);
  if (objects) return objects;
  const message = `the manifest of revision ${record.version} cannot be read whole, so its Secrets could not be masked`;
  throw new DavitError('unreadable-revision', message);
}
