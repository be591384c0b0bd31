import type { Operation } from 'fast-json-patch';
import type { ManagedFieldsEntry, Unstructured } from '../../core/kube/object.ts';
import type { Resource } from '../../core/kube/resource.ts';
import { FIELD_MANAGER } from '../../core/manifest/ownership.ts';

/** Changes who holds which fields. Replacing the resourceVersion, unlike testing it, makes a lost race a 409. */
export function rewriteManagers(
  resource: Resource<Unstructured>,
  { metadata }: Unstructured,
  entries: ManagedFieldsEntry[],
): Promise<Unstructured> {
  const body: Operation[] = [
    { op: 'add', path: '/metadata/managedFields', value: entries },
    { op: 'replace', path: '/metadata/resourceVersion', value: metadata.resourceVersion },
  ];
  return resource.patch(metadata.name ?? '', { type: 'json', body }, { fieldManager: FIELD_MANAGER });
}
