import type { Unstructured } from '../kube/object.ts';
import { keyOf, type ObjectRef, statedRef } from '../manifest/identity.ts';
import { Redactor } from '../manifest/masking.ts';
import { diffOf } from '../observe/diff.ts';
import { requireContents } from './description.ts';
import type { HelmRecord } from './record.ts';

export interface RevisionChange {
  action: 'create' | 'update' | 'delete';
  kind: string;
  /** Null unless the manifest names another than the release's. */
  namespace: string | null;
  name: string;
  /** Unified, of the object as YAML, with no value of a Secret. */
  diff: string;
}

/** How the manifests and hooks of two revisions differ. The cluster's objects play no part. */
export function compareRevisions(from: HelmRecord, to: HelmRecord): { changes: RevisionChange[]; unchanged: number } {
  const [older, newer] = [allOf(from), allOf(to)];
  const redactor = new Redactor([...older, ...newer]);
  const refOf = (object: Unstructured): ObjectRef => {
    const ref = statedRef(object);
    return { ...ref, namespace: ref.namespace === to.namespace ? undefined : ref.namespace };
  };
  // Hooks of different events may have one name.
  const idOf = (object: Unstructured): string =>
    `${keyOf(refOf(object))} ${object.metadata.annotations?.['helm.sh/hook']}`;
  const byKey = (objects: Unstructured[]): Map<string, Unstructured> =>
    new Map(objects.map((object) => [idOf(object), object]));
  const [before, after] = [byKey(older), byKey(newer)];
  const all = new Map([...before, ...after]);
  const changes = [...all].flatMap(([key, object]): RevisionChange[] => {
    const diff = diffOf(before.get(key), after.get(key), redactor);
    const { kind, namespace = null, name } = refOf(object);
    const action = before.has(key) ? (after.has(key) ? 'update' : 'delete') : 'create';
    return diff ? [{ action, kind, namespace, name, diff }] : [];
  });
  return { changes, unchanged: all.size - changes.length };
}

function allOf(record: HelmRecord): Unstructured[] {
  const { objects, hooks } = requireContents(record);
  return [...objects, ...hooks];
}
