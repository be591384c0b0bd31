import { Engine } from '../core/engine.ts';
import type { Connection } from '../core/kube/transport.ts';
import { checkAddress, type ReleaseAddress } from '../core/release/address.ts';
import { connect } from '../plugins/credentials/kubeconfig.ts';
import { defaultContainer } from '../plugins/defaults.ts';
import type { GlobalFlags } from './flags.ts';

export const CLUSTER = 'default';

/** The cluster and namespace that a command's flags choose. */
export interface Cluster {
  connection: Connection;
  engine: Engine;
  namespace: string;
  /** Throws if the name or the namespace is not valid. */
  release(name: string): ReleaseAddress;
}

export async function withCluster(flags: GlobalFlags, work: (cluster: Cluster) => Promise<void>): Promise<void> {
  const context = flags.kubeContext || process.env.HELM_KUBECONTEXT || undefined;
  const connection = await connect({ kubeconfig: flags.kubeconfig, context });
  const namespace = flags.namespace || process.env.HELM_NAMESPACE || connection.namespace;
  const engine = new Engine(defaultContainer({ connect: async () => connection }));
  const release = (name: string): ReleaseAddress => {
    const address = { cluster: CLUSTER, namespace, name };
    checkAddress(address);
    return address;
  };
  try {
    await work({ connection, engine, namespace, release });
  } finally {
    connection.close();
  }
}
