import { type ConnectOptions, connect, type Davit } from 'davit';
import { onTestFinished } from 'vitest';
import { api, freshNamespace, sandbox } from '../../support/cluster.ts';

/** A Davit for a namespace of its own, which is closed when the calling test ends. */
export async function scene(options: ConnectOptions = {}) {
  const namespace = options.namespace ?? (await freshNamespace());
  const cluster = options.connection ? {} : { kubeconfig: sandbox.kubeconfig };
  const davit = await connect({ ...cluster, namespace, ...options });
  onTestFinished(() => davit.close());
  const dataOf = async (name: string) => (await api.find(`/api/v1/namespaces/${namespace}/configmaps/${name}`))?.data;
  return { davit, namespace, dataOf };
}

export async function advanceToEnd(davit: Davit, id: string) {
  for (;;) {
    const step = await davit.advance(id, { requests: 20 });
    if (step.outcome !== 'unfinished') return step;
  }
}
