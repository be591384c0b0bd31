import type { KubeClient } from '../../../core/kube/client.ts';

export const ADDRESS = { cluster: 'default', namespace: 'shop', name: 'app' };

/** As much of a client as reading one Secret takes. */
export function holding(dataOf: (name: string) => Record<string, Buffer>): KubeClient {
  const find = async (name: string) => ({
    metadata: { name, namespace: ADDRESS.namespace },
    data: Object.fromEntries(Object.entries(dataOf(name)).map(([key, bytes]) => [key, bytes.toString('base64')])),
  });
  return { resource: () => ({ find }) } as unknown as KubeClient;
}
