import type { Engine } from '../engine.ts';
import type { KubeClient } from '../kube/client.ts';
import type { ObjectMeta } from '../kube/object.ts';
import type { ReleaseAddress } from '../release/address.ts';
import { type Scope, secretsIn } from '../release/scope.ts';
import { ROLE_LABEL } from '../release/secrets.ts';
import type { Limits } from '../run/budget.ts';
import type { RunRequest } from '../run/run.ts';
import type { RunView } from '../run/view.ts';
import { Allowance } from './allowance.ts';
import { type Note, noteOf } from './notes.ts';
import type { Notice } from './outbox.ts';
import type { Policy, StoredPolicy } from './policy.ts';

/** A store and a scheduler outside the cluster take about this many requests to queue a run. */
const SUBMIT_REQUESTS = 2;

export type Place = Pick<ReleaseAddress, 'cluster'> & Partial<ReleaseAddress>;

export interface Inventory {
  policies: StoredPolicy[];
  notices: Note<Notice>[];
  /** As `placeOf` names them. */
  locked: Set<string>;
}

export function placeOf({ cluster, namespace, name }: Place): string {
  return `${cluster}/${namespace}/${name}`;
}

/** One pass over a server's releases, within one budget, in which one release's trouble holds up no other. */
export class Round {
  readonly allowance: Allowance;
  /** Its requests count against the allowance. */
  readonly engine: Engine;
  readonly onError: (place: Place, error: unknown) => void;

  constructor(engine: Engine, limits: Limits, onError: Round['onError']) {
    this.allowance = new Allowance(limits);
    this.engine = engine.through(this.allowance.counting);
    this.onError = onError;
  }

  kube({ cluster, namespace }: ReleaseAddress): Promise<KubeClient> {
    return this.engine.kube(cluster, namespace);
  }

  each<Item extends { release: ReleaseAddress }>(items: Item[], work: (item: Item) => Promise<void>): Promise<void> {
    return this.allowance.each(items, (item) => work(item).catch((error) => this.onError(item.release, error)));
  }

  /** The run does nothing if its release is paused by the time that it starts. */
  submit(request: RunRequest): Promise<RunView> {
    this.allowance.spend(SUBMIT_REQUESTS);
    return this.engine.submit({ ...request, options: { ...request.options, unattended: true } }, 'scheduler');
  }

  /** The store may be outside the cluster, where its request would go uncounted. */
  run(id: string): Promise<RunView> {
    this.allowance.spend(1);
    return this.engine.run(id);
  }

  /** It takes one request for a cluster that is served by pattern, and otherwise one for each namespace. */
  async inventory(clusters: string[]): Promise<Inventory> {
    const found: Inventory = { policies: [], notices: [], locked: new Set() };
    const add = (cluster: string, metadata: ObjectMeta): void => {
      const place = { cluster, namespace: metadata.namespace, name: metadata.labels?.name };
      const role = metadata.labels?.[ROLE_LABEL];
      try {
        if (role === 'lock') found.locked.add(placeOf(place));
        else if (role === 'outbox') found.notices.push(noteOf<Notice>(cluster, metadata));
        else found.policies.push(noteOf<Policy>(cluster, metadata));
      } catch (error) {
        this.onError(place, error);
      }
    };
    const look = async (scope: Scope): Promise<void> => {
      const { cluster } = scope;
      const secrets = await secretsIn(scope, `owner=davit,${ROLE_LABEL} in (policy,outbox,lock)`).catch((error) =>
        this.onError({ cluster }, error),
      );
      for (const metadata of secrets ?? []) add(cluster, metadata);
    };
    await Promise.all(clusters.flatMap((cluster) => partsOf(this.engine.scope(cluster)).map(look)));
    found.policies.sort((a, b) => (placeOf(a.release) < placeOf(b.release) ? -1 : 1));
    return found;
  }
}

/** So that a namespace which cannot be read hides no other. */
function partsOf(scope: Scope): Scope[] {
  if (scope.namespaces.some((pattern) => pattern.includes('*'))) return [scope];
  return [...new Set(scope.namespaces)].map((namespace) => ({ ...scope, namespaces: [namespace] }));
}
