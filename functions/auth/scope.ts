import type { Context } from 'hono';
import { DavitError } from '../../core/errors.ts';
import { checkAddress, checkLabel, type ReleaseAddress } from '../../core/release/address.ts';
import { coversNamespace } from '../../core/release/namespaces.ts';
import { parseRunId } from '../../core/run/run.ts';
import type { ClusterConfig, ServerConfig } from '../config.ts';
import { type Caller, grantedNamespaces, type Role } from './grants.ts';
import type { Authenticated } from './token.ts';

type Served = Pick<ServerConfig, 'clusters'>;

export function servedCluster({ clusters }: Served, name: string): ClusterConfig {
  checkLabel('cluster name', name);
  const cluster = Object.hasOwn(clusters, name) ? clusters[name] : undefined;
  if (!cluster) throw new DavitError('unknown-cluster', `this server has no cluster ${name}`);
  return cluster;
}

export function checkServed(config: Served, cluster: string, namespace: string): void {
  if (!coversNamespace(servedCluster(config, cluster).namespaces, namespace)) {
    throw new DavitError('namespace-not-served', `this server does not serve namespace ${namespace}`);
  }
}

/** Every release that a message or an event names passes through here before the engine sees it. */
export function servedRelease(config: Served, release: ReleaseAddress): ReleaseAddress {
  checkAddress(release);
  checkServed(config, release.cluster, release.namespace);
  return release;
}

export function checkGranted(caller: Caller, role: Role, cluster: string, namespace: string): void {
  if (!coversNamespace(grantedNamespaces(caller, role, cluster), namespace)) {
    throw notGranted(caller, role, `namespace ${namespace} of cluster ${cluster}`);
  }
}

export function notGranted({ name }: Caller, role: Role, place: string): DavitError {
  return new DavitError('not-granted', `${name} has no ${role} grant for ${place}`);
}

/** The release in a request's path, if the caller has the role there. */
export function releaseOf(config: Served, context: Context<Authenticated>, role: Role): ReleaseAddress {
  const { cluster = '', namespace = '', name = '' } = context.req.param();
  const release = servedRelease(config, { cluster, namespace, name });
  checkGranted(context.get('caller'), role, cluster, namespace);
  return release;
}

/** The run's id in a request's path, if the caller has the role for its release. */
export function runOf(config: Served, context: Context<Authenticated>, role: Role): string {
  const id = context.req.param('id') ?? '';
  const { cluster, namespace } = servedRelease(config, parseRunId(id).release);
  checkGranted(context.get('caller'), role, cluster, namespace);
  return id;
}
