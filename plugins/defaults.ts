import { Container } from '../core/container.ts';
import type { Clusters } from '../core/plugins.ts';
import { clusterStore } from './stores/cluster.ts';
import { MemoryStore } from './stores/memory.ts';
import { serverSide } from './strategies/server-side.ts';
import { hookOnly } from './waiters/hook-only.ts';
import { watcher } from './waiters/watcher.ts';

/** The standard set of plugins. A host that advances runs by itself adds its scheduler. */
export function defaultContainer(clusters: Clusters): Container {
  return new Container()
    .provide('clusters', clusters)
    .provide('choices', {
      strategy: { ssa: serverSide.name, csa: serverSide.name },
      waiter: { deploy: watcher.name, helm: hookOnly.name },
      store: clusterStore.name,
      scheduler: 'in-process',
    })
    .register('strategy', serverSide)
    .register('waiter', watcher)
    .register('waiter', hookOnly)
    .register('store', clusterStore)
    .register('store', new MemoryStore());
}
