import type { KubeClient } from './client.ts';
import type { ResourceType } from './object.ts';

/** What Helm's `.Capabilities` is made from. */
export interface Capabilities {
  version: { major: string; minor: string; gitVersion: string };
  /** Within a group, the preferred version comes first. A subresource's `plural` is `PARENT/NAME`. */
  types: ResourceType[];
}

interface Served {
  responseKind?: { kind: string };
}

interface GroupList {
  items: {
    metadata: { name?: string };
    versions?: {
      version: string;
      resources?: (Served & { resource: string; scope: string; subresources?: (Served & { subresource: string })[] })[];
    }[];
  }[];
}

/** Aggregated discovery lists every type in one reply. It is `v2beta1` from Kubernetes 1.27, and `v2` from 1.30. */
const accept = ['v2', 'v2beta1']
  .map((v) => `application/json;g=apidiscovery.k8s.io;v=${v};as=APIGroupDiscoveryList`)
  .join();

export async function capabilitiesOf(kube: KubeClient): Promise<Capabilities> {
  const groupsAt = (path: string): Promise<GroupList> => kube.json<GroupList>(path, { accept });
  const [{ major, minor, gitVersion }, ...lists] = await Promise.all([
    kube.json<Capabilities['version']>('/version'),
    groupsAt('/api'),
    groupsAt('/apis'),
  ]);
  const types: ResourceType[] = [];
  for (const { metadata, versions = [] } of lists.flatMap(({ items }) => items)) {
    for (const { version, resources = [] } of versions) {
      const apiVersion = metadata.name ? `${metadata.name}/${version}` : version;
      for (const { resource, scope, responseKind, subresources = [] } of resources) {
        const add = (plural: string, kind: string | undefined): unknown =>
          kind && types.push({ apiVersion, kind, plural, namespaced: scope === 'Namespaced' });
        add(resource, responseKind?.kind);
        for (const each of subresources) add(`${resource}/${each.subresource}`, each.responseKind?.kind);
      }
    }
  }
  return { version: { major, minor, gitVersion }, types };
}
