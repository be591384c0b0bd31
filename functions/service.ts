import type { Hono } from 'hono';
import type { Container } from '../core/container.ts';
import { Engine } from '../core/engine.ts';
import { messageOf } from '../core/errors.ts';
import type { Connection } from '../core/kube/transport.ts';
import { MAX_BYTES } from '../core/manifest/limits.ts';
import type { Clusters, Scheduler, Store } from '../core/plugins.ts';
import type { Limits } from '../core/run/budget.ts';
import { parseRunId } from '../core/run/run.ts';
import { defaultContainer } from '../plugins/defaults.ts';
import { createApp } from './app.ts';
import { servedRelease } from './auth/scope.ts';
import { configuredClusters } from './clusters.ts';
import type { Access, ServerConfig } from './config.ts';
import type { Log } from './log.ts';
import type { AppConfig } from './route.ts';
import { invokeRun } from './steps/invocation.ts';

const TIDY_EVERY_MS = 3_600_000;

/** What differs from host to host. */
export interface HostParts {
  config: ServerConfig;
  /** Called once for each cluster, when it is first needed. */
  connect(access: Access): Promise<Connection>;
  store: Store;
  scheduler: Scheduler;
  /** Asked anew for each invocation, read and tick. */
  limits(): Limits;
  log: Log;
  /** False where replies are buffered: the event stream then returns what is new, and closes. */
  streams: boolean;
  /** In place of 64 MiB. */
  maxBodyBytes?: number;
  /** Aborted when the host shuts down. */
  handBack?: AbortSignal;
  /** In place of the standard set of plugins. */
  containerOf?(clusters: Clusters): Container;
}

export interface Service {
  app: Hono;
  /** One invocation, for the scheduler. If it rejects, the scheduler is to call again. */
  work(runId: string): Promise<void>;
  /** Restarts the runs that nobody is working on. It logs its errors, and does not reject. */
  sweep(): Promise<void>;
  /** What a schedule calls, about once a minute. It logs its errors, and does not reject. */
  tick(): Promise<void>;
}

export function createService(parts: HostParts): Service {
  const { store, scheduler, limits, log, streams, maxBodyBytes = MAX_BYTES, handBack } = parts;
  const container = (parts.containerOf ?? defaultContainer)(configuredClusters(parts.config, parts.connect));
  container
    .register('store', store)
    .register('scheduler', scheduler)
    .provide('choices', { ...container.service('choices'), store: store.name, scheduler: scheduler.name })
    .provide('served', parts.config.clusters);
  const engine = new Engine(container);
  const config: AppConfig = { ...parts.config, engine, limits, log, streams, maxBodyBytes, handBack };

  /** One cluster's trouble holds up no other. */
  const inEachCluster = async (task: string, act: (cluster: string) => Promise<unknown>): Promise<void> => {
    await Promise.all(
      Object.keys(config.clusters).map((cluster) =>
        act(cluster).catch((error: unknown) => log('error', messageOf(error), { task, cluster })),
      ),
    );
  };
  let tidiedAt = -Infinity;

  return {
    app: createApp(config),
    async work(runId: string): Promise<void> {
      servedRelease(config, parseRunId(runId).release);
      await invokeRun(config, runId);
    },
    sweep: (): Promise<void> =>
      inEachCluster('sweep', (cluster) =>
        engine.sweep(cluster, (run, error) => log('error', messageOf(error), { run })),
      ),
    async tick(): Promise<void> {
      if (Date.now() - tidiedAt < TIDY_EVERY_MS) return;
      tidiedAt = Date.now();
      await inEachCluster('remove old runs', (cluster) => engine.removeOldRuns(cluster));
    },
  };
}
