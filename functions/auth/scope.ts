import { DavitError } from '../../core/errors.ts';
import { checkAddress, type ReleaseAddress } from '../../core/release/address.ts';
import { parseRunId } from '../../core/run/run.ts';
import type { AppConfig } from '../config.ts';

type Scope = Pick<AppConfig, 'clusters' | 'namespaces'>;

/** Every release that a request names passes through here before the engine sees it. */
export function servedRelease({ clusters, namespaces }: Scope, release: ReleaseAddress): ReleaseAddress {
  const { cluster, namespace } = release;
  checkAddress(release);
  if (!clusters.includes(cluster)) throw new DavitError('unknown-cluster', `this server has no cluster ${cluster}`);
  if (!namespaces.some((pattern) => new RegExp(`^${pattern.replace(/\*+/g, '.*')}$`).test(namespace))) {
    throw new DavitError('namespace-not-served', `this server does not serve namespace ${namespace}`);
  }
  return release;
}

export function servedRun(scope: Scope, id: string): string {
  servedRelease(scope, parseRunId(id).release);
  return id;
}
