import type { CallOptions } from './call.ts';
import type { KubeClient } from './client.ts';
import { isNotFound } from './errors.ts';
import type { ResourceType } from './object.ts';
import { groupVersionPath, segment } from './paths.ts';

interface ApiResourceList {
  resources: { name: string; kind: string; namespaced: boolean }[] | null;
}

interface ApiGroup {
  versions: { groupVersion: string }[];
  preferredVersion?: { groupVersion: string };
}

/** The types of one group version, without subresources. None when it is not served. */
export async function discover(client: KubeClient, apiVersion: string, options?: CallOptions): Promise<ResourceType[]> {
  const list = await client.json<ApiResourceList>(groupVersionPath(apiVersion), options).catch(unlessMissing);
  return (list?.resources ?? [])
    .filter(({ name }) => !name.includes('/'))
    .map(({ name, kind, namespaced }) => ({ apiVersion, kind, plural: name, namespaced }));
}

/** A group's apiVersions, the preferred one first. None when the group is unknown. */
export async function servedVersions(client: KubeClient, group: string, options?: CallOptions): Promise<string[]> {
  if (group === '') return (await client.json<{ versions: string[] }>('/api', options)).versions;
  const found = await client.json<ApiGroup>(`/apis/${segment('API group', group)}`, options).catch(unlessMissing);
  const versions = [found?.preferredVersion, ...(found?.versions ?? [])];
  return [...new Set(versions.flatMap((version) => version?.groupVersion || []))];
}

function unlessMissing(error: unknown): undefined {
  if (!isNotFound(error)) throw error;
}
