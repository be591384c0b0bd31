import { randomUUID } from 'node:crypto';
import { inject } from 'vitest';
import { Api } from '../sandbox/api.ts';
import { type AuditedRequest, type AuditFilter, recordRequests } from '../sandbox/audit.ts';
import { type KubeconfigOptions, writeKubeconfig } from '../sandbox/state.ts';
import { until } from './until.ts';

export const sandbox = inject('sandbox');

/** Raw calls as the administrator. */
export const api = new Api(sandbox);

/** A name that no other test has, for cluster-scoped objects and namespaces that must not exist yet. */
export function uniqueName(prefix = 'test'): string {
  return `${prefix}-${randomUUID().slice(0, 8)}`;
}

/** It is left for the sandbox's end, because deleting a namespace costs the API server more than most tests do. */
export async function freshNamespace(name = uniqueName()): Promise<string> {
  await api.create('/api/v1/namespaces', { metadata: { name } });
  // Pods are refused until the account exists.
  await until(() => api.find(`/api/v1/namespaces/${name}/serviceaccounts/default`));
  return name;
}

/** The path of a kubeconfig that differs from the administrator's as given. */
export function kubeconfig(options: KubeconfigOptions): string {
  return writeKubeconfig(sandbox, options);
}

/** `const requests = audit({ namespace })`, act, then `await requests()`. Other test files run at the same time. */
export function audit(filter: AuditFilter): () => Promise<AuditedRequest[]> {
  return recordRequests(sandbox, filter);
}

/** Waits for a pod that has the outcome `hold`, and gives it another. */
export async function releasePod(namespace: string, outcome: string, labelSelector = ''): Promise<void> {
  const key = 'sandbox.davit.dev/outcome';
  const pods = `/api/v1/namespaces/${namespace}/pods`;
  const pod = await until(async () =>
    (await api.list(`${pods}?${new URLSearchParams({ labelSelector })}`)).find(
      ({ metadata }) => metadata.annotations?.[key] === 'hold' && !metadata.deletionTimestamp,
    ),
  );
  await api.patch(`${pods}/${pod.metadata.name}`, { metadata: { annotations: { [key]: outcome } } });
}
