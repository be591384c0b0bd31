import { onTestFinished } from 'vitest';
import { KubeClient } from '../../../core/kube/client.ts';
import { type ConnectOptions, connect } from '../../../plugins/credentials/kubeconfig.ts';
import { sandbox } from '../../support/cluster.ts';

export const CONFIG_MAPS = { apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps', namespaced: true };

export function configMap(name: string, data: Record<string, unknown> = {}) {
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data };
}

/** A client without retries, which is closed when the calling test ends. */
export async function clientFor(options: ConnectOptions = {}): Promise<KubeClient> {
  const connection = await connect({ kubeconfig: sandbox.kubeconfig, ...options }, {});
  onTestFinished(() => connection.close());
  return new KubeClient(connection.transport);
}
