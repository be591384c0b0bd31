import type { Engine } from '../core/engine.ts';
import { DavitError } from '../core/errors.ts';
import { checkLimits, type Limits } from '../core/run/budget.ts';
import type { Log } from './log.ts';

/** What a host gives the app. */
export interface AppConfig {
  engine: Engine;
  token: string;
  /** Names, or patterns in which `*` stands for any run of characters. */
  namespaces: string[];
  /** The names that the engine's `Clusters` knows. */
  clusters: string[];
  /** For each invocation that a step's handler makes. */
  limits: Limits;
  log: Log;
  /** A host's own limit, in place of 64 MiB. */
  maxBodyBytes?: number;
  /** Aborted when the host shuts down. */
  handBack?: AbortSignal;
}

export function checkConfig({ token, namespaces, limits }: AppConfig): void {
  if (!/^[!-~]+$/.test(token)) {
    throw new DavitError('invalid-config', 'the bearer token must be printable ASCII, with no spaces');
  }
  const invalid = namespaces.find((pattern) => !/^[a-z0-9*-]{1,63}$/.test(pattern));
  if (invalid !== undefined) {
    throw new DavitError(
      'invalid-config',
      `${JSON.stringify(invalid)} is not a namespace or a pattern such as tenant-*`,
    );
  }
  checkLimits(limits);
}
